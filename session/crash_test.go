package session_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"skep/metastore"
	"skep/session"
	"skep/session/sessiontest"
	"skep/storage"
)

// faultyDisk is the local file system under the scheme faulty:. It calls fault before each change.
type faultyDisk struct {
	storage.Local
	fault *func() error
}

func mountFaulty(fault func() error) {
	storage.Mount("faulty", func(string) (storage.FileSystem, error) { return faultyDisk{fault: &fault}, nil })
}

func (faultyDisk) URI(path string) string { return "faulty:" + path }

func (d faultyDisk) after(change func() error) error {
	if err := (*d.fault)(); err != nil {
		return err
	}
	return change()
}

func (d faultyDisk) Create(ctx context.Context, path string) (file io.WriteCloser, err error) {
	err = d.after(func() error {
		file, err = d.Local.Create(ctx, path)
		return err
	})
	return file, err
}

func (d faultyDisk) MakeDir(ctx context.Context, path string) error {
	return d.after(func() error { return d.Local.MakeDir(ctx, path) })
}

func (d faultyDisk) Rename(ctx context.Context, from, to string) error {
	return d.after(func() error { return d.Local.Rename(ctx, from, to) })
}

// SyncDir only counts: what a killed process wrote is still there.
func (d faultyDisk) SyncDir(context.Context, string) error { return (*d.fault)() }

func (d faultyDisk) RemoveAll(ctx context.Context, path string) error {
	return d.after(func() error { return d.Local.RemoveAll(ctx, path) })
}

const (
	overwrite = "INSERT OVERWRITE t VALUES ('new', 2), ('new', 3)"
	oldRows   = "v:STRING | p:INT\nold | 1\nold | 2"
	newRows   = "v:STRING | p:INT\nnew | 2\nnew | 3"
)

// withServer runs work on an engine over the metastore in dir, from its start to its stop.
func withServer(t *testing.T, dir string, work func(sql func(string) string)) {
	config := sessiontest.Config(t)
	var err error
	if config.Store, err = metastore.OpenFile(t.Context(), filepath.Join(dir, "metastore")); err != nil {
		t.Fatal(err)
	}
	defer config.Store.Close()
	engine, err := session.NewEngine(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	work(runner(t, engine))
	time.Sleep(2 * time.Millisecond) // the journal's clock counts milliseconds
	_ = engine.Close(t.Context())    // a fault may strike its sweep too
}

// runner returns a function that runs statements in one new session.
func runner(t testing.TB, engine *session.Engine) func(string) string {
	s := engine.Open("tester")
	return func(sql string) string {
		text, _ := output(t, s, sql)
		return text
	}
}

// interruptEachStep lets interrupt stop an overwrite at its first change to the disk, its second, and so on until one gets through.
func interruptEachStep(t *testing.T, interrupt func(dir string, step int) (reached bool)) {
	dir, outcomes := t.TempDir(), ""
	for step, reached := 1, true; reached; step++ {
		mountFaulty(func() error { return nil })
		withServer(t, dir, func(sql func(string) string) {
			sql("CREATE TABLE IF NOT EXISTS t (v STRING) PARTITIONED BY (p INT) LOCATION 'faulty:" + dir + "/t'")
			sql("INSERT OVERWRITE t VALUES ('old', 1), ('old', 2)")
		})
		reached = interrupt(dir, step)
		mountFaulty(func() error { return nil })
		withServer(t, dir, func(sql func(string) string) {
			rows := sql("SELECT * FROM t")
			if rows != oldRows && rows != newRows {
				t.Fatalf("after step %d the table holds\n%s", step, rows)
			}
			outcomes += map[string]string{oldRows: "o", newRows: "n"}[rows]
		})
		var files []string
		_ = filepath.WalkDir(dir+"/t", func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				files = append(files, path)
			}
			return nil
		})
		if len(files) != 2 {
			t.Fatalf("after step %d the files are %q", step, files)
		}
	}
	if !strings.Contains(outcomes, "oooonnnn") || strings.Contains(outcomes, "no") {
		t.Errorf("the steps left the old or new rows as %s; want one point of commit among them", outcomes)
	}
}

const killVariable = "SKEP_TEST_KILL_AT"

// killAt runs the test again as a child that dies at a step of the faulty disk. It reports false past the last step.
func killAt(t *testing.T, step int, dir string) bool {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), fmt.Sprintf("%s=%d %s", killVariable, step, dir), "TMPDIR="+dir, "GORACE=atexit_sleep_ms=0")
	out, err := child.CombinedOutput()
	if err != nil && child.ProcessState.ExitCode() != -1 {
		t.Fatalf("step %d: %v\n%s", step, err, out)
	}
	return err != nil
}

// doomed reports whether this process is a child of killAt, and if so sets its death up.
func doomed() (dir string, isChild bool) {
	step, dir, isChild := strings.Cut(os.Getenv(killVariable), " ")
	if isChild {
		var steps atomic.Int64
		mountFaulty(func() error {
			if strconv.FormatInt(steps.Add(1), 10) == step {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
			return nil
		})
	}
	return dir, isChild
}

func TestKillAtEachStepOfAnOverwrite(t *testing.T) {
	if dir, isChild := doomed(); isChild {
		withServer(t, dir, func(sql func(string) string) { sql(overwrite) })
		return
	}
	interruptEachStep(t, func(dir string, step int) bool { return killAt(t, step, dir) })
}

func TestFullDiskAtEachStepOfAnOverwrite(t *testing.T) {
	interruptEachStep(t, func(dir string, step int) bool {
		var steps atomic.Int64
		mountFaulty(func() error {
			if steps.Add(1) == int64(step) {
				return syscall.ENOSPC
			}
			return nil
		})
		withServer(t, dir, func(sql func(string) string) {
			failed := sql(overwrite) != ""
			if rows := sql("SELECT * FROM t"); failed != (rows == oldRows) {
				t.Errorf("at step %d the write failed: %t, and the table holds\n%s", step, failed, rows)
			}
		})
		return steps.Load() >= int64(step)
	})
}
