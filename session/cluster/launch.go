package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf16"

	"google.golang.org/grpc/connectivity"

	"skep/sql/sqlerr"
)

// Launch says how to start a Connect server.
type Launch struct {
	Home     string            // Spark's
	Flags    []string          // for spark-submit
	Settings map[string]string // which go through a file, since a command line is public
	Dir      string            // for that file
	LogFile  string            // for the server's output
	Patience time.Duration     // of a statement, while the server starts
	Log      *slog.Logger
}

const (
	serverClass = "org.apache.spark.sql.connect.service.SparkConnectServer"
	portSetting = "spark.connect.grpc.binding.port"
	// derbyToLog keeps derby.log out of the working directory.
	derbyToLog = "-Dderby.stream.error.field=java.lang.System.err"

	// A server that keeps dying is started again after ever longer pauses.
	firstPause, longestPause = time.Second, time.Minute
	// grace is the time that the server gets to give its executors back.
	grace = 15 * time.Second
)

// server keeps a Connect server running.
type server struct {
	Launch
	client  *Client
	command []string
	token   string
	file    string // of its settings
	cancel  context.CancelFunc
	stopped chan struct{}

	mu    sync.Mutex
	start *attempt
}

// attempt is one start of the server.
type attempt struct {
	settled chan struct{} // closed once the server listens or has ended
	err     error         // why it has ended; guarded by the server's lock
}

// Start launches a Connect server on loopback that takes only this client's token. It does not wait for it.
func Start(l Launch) (*Client, error) {
	submit := filepath.Join(l.Home, "bin", "spark-submit")
	if _, err := os.Stat(submit); err != nil {
		return nil, fmt.Errorf("SPARK_HOME must be the folder of a Spark 4 installation: %w", err)
	}
	settings := maps.Clone(l.Settings)
	if settings[portSetting] == "" {
		probe, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		_, settings[portSetting], _ = net.SplitHostPort(probe.Addr().String())
		probe.Close()
	}
	// The server takes the setting before the token in its environment.
	s := &server{Launch: l, token: rand.Text(), stopped: make(chan struct{}), start: &attempt{settled: make(chan struct{})}}
	delete(settings, "spark.connect.authenticate.token")
	settings["spark.connect.grpc.binding.address"], settings["spark.connect.grpc.port.maxRetries"] = "127.0.0.1", "0"
	address, err := ParseAddress("sc://127.0.0.1:" + settings[portSetting] + "/;token=" + s.token)
	if err != nil {
		return nil, fmt.Errorf("%s is not a port", portSetting)
	}
	s.file = filepath.Join(l.Dir, "spark-connect.properties")
	if err := errors.Join(os.MkdirAll(l.Dir, 0o750), os.MkdirAll(filepath.Dir(l.LogFile), 0o750), os.WriteFile(s.file, properties(settings), 0o600)); err != nil {
		return nil, err
	}
	s.command = slices.Concat([]string{submit, "--class", serverClass, "--properties-file", s.file, "--load-spark-defaults"}, l.Flags, []string{"spark-internal"})
	if s.client, err = Dial(address); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.client.server = s
	go s.supervise(ctx)
	return s.client, nil
}

// properties writes settings in Java's syntax.
func properties(settings map[string]string) (text []byte) {
	escape := func(s string) {
		for _, unit := range utf16.Encode([]rune(s)) {
			if unit <= ' ' || unit > '~' || strings.ContainsRune(`\=:#!`, rune(unit)) {
				text = fmt.Appendf(text, `\u%04x`, unit)
			} else {
				text = append(text, byte(unit))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		escape(key)
		text = append(text, '=')
		escape(settings[key])
		text = append(text, '\n')
	}
	return text
}

func (s *server) supervise(ctx context.Context) {
	defer close(s.stopped)
	runtime.LockOSThread() // Linux signals the child when the thread that started it ends
	for pause, start := time.Duration(0), s.start; ; {
		began := time.Now()
		err := s.run(ctx, start)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > longestPause {
			pause = 0
		}
		s.Log.Error("the Spark Connect server has ended, and will be started again", "error", err, "after", pause, "log", s.LogFile)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		pause, start = min(max(2*pause, firstPause), longestPause), &attempt{settled: make(chan struct{})}
		s.mu.Lock()
		s.start = start
		s.mu.Unlock()
	}
}

// run returns when the server has ended.
func (s *server) run(ctx context.Context, start *attempt) (err error) {
	alive, died := context.WithCancel(ctx)
	settle := sync.OnceFunc(func() { close(start.settled) })
	defer func() {
		died()
		s.mu.Lock()
		defer s.mu.Unlock()
		if start.err = err; err == nil {
			start.err = errors.New("exit status 0")
		}
		settle()
	}()
	output, err := os.OpenFile(s.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	cmd.Env = append(os.Environ(), "SPARK_HOME="+s.Home, "SPARK_CONNECT_AUTHENTICATE_TOKEN="+s.token,
		"SPARK_SUBMIT_OPTS="+os.Getenv("SPARK_SUBMIT_OPTS")+" "+derbyToLog)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = output, output, childAttributes(), grace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	s.Log.Info("starting a Spark Connect server", "pid", cmd.Process.Pid, "address", s.client.Name(), "log", s.LogFile)
	go func() {
		if s.connected(alive) {
			s.Log.Info("the Spark Connect server is ready", "pid", cmd.Process.Pid)
			settle()
		}
	}()
	return cmd.Wait()
}

// connected waits for a connection that is newer than the call, since that to the last server may not have failed yet.
func (s *server) connected(ctx context.Context) bool {
	conn := s.client.conn
	for state := conn.GetState(); ; {
		if state == connectivity.Idle {
			conn.Connect()
		}
		if !conn.WaitForStateChange(ctx, state) {
			return false
		} else if state = conn.GetState(); state == connectivity.Ready {
			return true
		}
	}
}

func (s *server) await(ctx context.Context, waiting func()) error {
	s.mu.Lock()
	start := s.start
	s.mu.Unlock()
	select {
	case <-start.settled:
	default:
		waiting()
		select {
		case <-start.settled:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(s.Patience):
			return sqlerr.ClusterUnavailable.Errorf("The Spark Connect server has not started within %v. Its log is %s.", s.Patience, s.LogFile)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if start.err != nil {
		return sqlerr.ClusterUnavailable.Errorf("The Spark Connect server has ended (%v), and will be started again. Its log is %s.", start.err, s.LogFile)
	}
	return nil
}

func (s *server) stop() {
	s.cancel()
	<-s.stopped
	os.Remove(s.file)
}
