// Package pgtest starts a throwaway Postgres for a test, from the installed binaries.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Server is an empty database that ends with the test.
type Server struct {
	URL string
	// Restart drops every connection, and returns when the server answers again.
	Restart func()
}

// Start returns the URL of a new Server.
func Start(t testing.TB) string { return StartServer(t).URL }

// StartServer skips the test without Postgres, or fails it if SKEP_REQUIRE_POSTGRES is 1.
func StartServer(t testing.TB) Server {
	t.Helper()
	bin := binaries()
	if bin == "" && os.Getenv("SKEP_REQUIRE_POSTGRES") == "1" {
		t.Fatal("Postgres is required and is not installed")
	} else if bin == "" {
		fmt.Fprintf(os.Stderr, "!!! SKIPPING %s: Postgres is not installed, so that metastore is UNTESTED\n", t.Name())
		t.Skip("Postgres is not installed")
	}
	dir, err := os.MkdirTemp("", "pgtest") // t.TempDir's parent is closed to other users
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	owner := ownerOf(t, dir)
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(bin, program), append([]string{"-D", filepath.Join(dir, "data")}, args...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		if out, err := cmd.CombinedOutput(); err != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Fatalf("%s: %v\n%s%s", program, err, out, log)
		}
	}
	port := freePort(t)
	run("initdb", "--no-sync", "--auth=trust", "--username=skep", "--encoding=UTF8", "--locale=C")
	run("pg_ctl", "start", "--wait", "-l", filepath.Join(dir, "log"),
		"-o", fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off -c shared_buffers=16MB", port))
	t.Cleanup(func() { run("pg_ctl", "stop", "--wait", "--mode=immediate") })
	return Server{
		URL:     fmt.Sprintf("postgres://skep:swordfish@127.0.0.1:%d/postgres?sslmode=disable", port),
		Restart: func() { run("pg_ctl", "restart", "--wait", "--mode=fast", "-l", filepath.Join(dir, "log")) },
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// binaries returns the folder of initdb, or "". Debian keeps it off the PATH.
func binaries() string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(paths) > 0 {
		return filepath.Dir(paths[len(paths)-1])
	}
	return ""
}

// ownerOf gives dir to nobody if this is root, as whom Postgres does not run.
func ownerOf(t testing.TB, dir string) *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	check(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	check(t, err)
	check(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
