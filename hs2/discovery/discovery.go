// Package discovery registers a server in ZooKeeper, where clients with serviceDiscoveryMode=zooKeeper look.
package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"skep/conf"
	"skep/session"
)

const retryPause = time.Second

// Registration is a node that lives as long as the server takes new sessions.
type Registration struct {
	conn      *zk.Conn
	log       *slog.Logger
	namespace string
	name      string // without its sequence number
	data      string
	stop      context.CancelFunc
	stopped   chan struct{}
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// Register returns once the server at address is registered, and registers it again whenever its node is lost.
func Register(settings conf.Settings, address *net.TCPAddr, log *slog.Logger) (*Registration, error) {
	host, err := advertisedHost(settings, address)
	if err != nil {
		return nil, err
	}
	var servers []string
	for _, server := range settings.List(conf.ZooKeeperQuorum) {
		if !strings.Contains(server, ":") {
			server += ":" + settings.Get(conf.ZooKeeperPort)
		}
		servers = append(servers, server)
	}
	timeout := settings.Duration(conf.ZooKeeperTimeout)
	conn, _, err := zk.Connect(servers, timeout, zk.WithLogger(quiet{}))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", conf.ZooKeeperQuorum, err)
	}
	port := strconv.Itoa(address.Port)
	r := &Registration{
		conn: conn, log: log, namespace: "/" + strings.Trim(settings.Get(conf.ZooKeeperNamespace), "/"), stopped: make(chan struct{}),
		name: fmt.Sprintf("serverUri=%s;version=%s;sequence=", net.JoinHostPort(host, port), session.SparkVersion), data: published(settings, host, port),
	}
	giveUp := time.AfterFunc(timeout, conn.Close)
	node, err := r.create()
	if giveUp.Stop(); err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot register in ZooKeeper; check %s: %w", conf.ZooKeeperQuorum, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	go r.keep(ctx, node)
	return r, nil
}

func advertisedHost(settings conf.Settings, address *net.TCPAddr) (string, error) {
	if host := settings.Get(conf.AdvertisedHost); host != "" || !address.IP.IsUnspecified() {
		return cmp.Or(host, settings.Get(conf.BindHost)), nil
	}
	return os.Hostname()
}

// published returns the settings from which Hive's driver completes its URL.
func published(settings conf.Settings, host, port string) string {
	mode, portKey := "binary", conf.Port
	if settings.Get(conf.TransportMode) == "http" {
		mode, portKey = "http", conf.HTTPPort
	}
	methods := strings.ToUpper(strings.Join(settings.List(conf.Authentication), ","))
	pairs := []string{
		"hive.server2.instance.uri=" + net.JoinHostPort(host, port), conf.BindHost + "=" + host, conf.TransportMode + "=" + mode, portKey + "=" + port,
		conf.Authentication + "=" + methods, conf.UseTLS + "=" + settings.Get(conf.UseTLS),
	}
	if mode == "http" {
		pairs = append(pairs, conf.HTTPPath+"="+settings.Get(conf.HTTPPath))
	}
	// Given a principal, the driver would not send a password.
	if methods == "KERBEROS" {
		pairs = append(pairs, conf.KerberosPrincipal+"="+settings.Get(conf.KerberosPrincipal))
	}
	return strings.Join(pairs, ";")
}

func (r *Registration) create() (node string, err error) {
	parent := ""
	for part := range strings.SplitSeq(r.namespace[1:], "/") {
		parent += "/" + part
		if _, err := r.conn.Create(parent, nil, 0, zk.WorldACL(zk.PermAll)); err != nil && !errors.Is(err, zk.ErrNodeExists) && !errors.Is(err, zk.ErrNoAuth) {
			return "", err
		}
	}
	return r.conn.Create(r.namespace+"/"+r.name, []byte(r.data), zk.FlagEphemeralSequential, zk.WorldACL(zk.PermRead))
}

func (r *Registration) keep(ctx context.Context, node string) {
	defer close(r.stopped)
	for ctx.Err() == nil {
		exists, _, changed, err := r.conn.ExistsW(node)
		var retry <-chan time.Time
		if err == nil && !exists {
			if created, err := r.create(); err == nil {
				r.log.Info("registered in ZooKeeper again", "node", created)
				node = created
				continue
			}
		}
		if !exists {
			retry = time.After(retryPause)
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// Close ends the ZooKeeper session, and with it the node.
func (r *Registration) Close() {
	r.stop()
	r.conn.Close()
	<-r.stopped
}
