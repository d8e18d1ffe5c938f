package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"skep/metastore"
	"skep/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a table of two files that say "old", and a metastore.
type world struct {
	*testing.T
	store *metastore.Store
	root  storage.Location
}

func newWorld(t *testing.T) *world {
	store, err := metastore.OpenMemory(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	w := &world{t, store, storage.Location{FS: storage.Local{}, Path: t.TempDir()}}
	w.put(w.root.Join("p=1", "a").Path, "old")
	w.put(w.root.Join("p=2", "b").Path, "old")
	return w
}

func (w *world) put(path, text string) {
	must(w.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)))
}

// start returns a server's journal, which sweeps only when told to.
func (w *world) start() *Journal {
	j, err := Open(w.Context(), w.store, slog.New(slog.DiscardHandler))
	must(w.T, err)
	j.stop()
	return j
}

// stage stages two files that say text, and returns the change that overwrites the table with them.
func (w *world) stage(j *Journal, text string) (storage.Stage, Change) {
	stage, err := j.Begin(w.Context(), w.root)
	must(w.T, err)
	var publish []storage.Move
	for _, folder := range []string{"p=2", "p=3"} {
		from := w.root.Join(storage.WorkFolder, stage.ID, folder).Path
		w.put(from, text)
		publish = append(publish, storage.Move{From: from, To: w.root.Join(folder, stage.ID).Path})
	}
	return stage, func(*metastore.Tx) (*storage.Moves, error) {
		files, err := storage.List(w.Context(), w.root)
		return &storage.Moves{Retire: storage.Retire(w.root, files), Publish: publish}, err
	}
}

func (w *world) list(j *Journal) (files []storage.File) {
	must(w.T, j.Snapshot(w.Context(), w.root, func() (err error) {
		files, err = storage.List(w.Context(), w.root)
		return err
	}))
	storage.Outlast(w.root, files)
	return files
}

func (w *world) read(files []storage.File) (texts []string) {
	for _, f := range files {
		r, err := f.FS.Open(w.Context(), f.Path)
		must(w.T, err)
		text, err := io.ReadAll(io.NewSectionReader(r, 0, f.Size))
		must(w.T, errors.Join(err, r.Close()))
		texts = append(texts, string(text))
	}
	return texts
}

// expectOnly checks every file under the table, hidden or not, after a sweep.
func (w *world) expectOnly(j *Journal, want string) {
	w.Helper()
	time.Sleep(2 * time.Millisecond) // the journal's clock counts milliseconds
	must(w.T, j.Sweep(w.Context()))
	var texts []string
	must(w.T, filepath.WalkDir(w.root.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		texts = append(texts, string(text))
		return err
	}))
	if commits, _ := w.store.Commits(w.Context()); !slices.Equal(texts, []string{want, want}) || len(commits) > 0 {
		w.Errorf("the files say %v and the journal holds %v; want two files that say %s", texts, commits, want)
	}
}

// crash makes a server look dead to others.
func (w *world) crash(j *Journal) {
	must(w.T, w.store.Update(w.Context(), func(tx *metastore.Tx) error { return tx.PutServer(w.Context(), metastore.Server{ID: j.self.ID}) }))
}

func TestCrashBeforeTheCommitKeepsTheOldRows(t *testing.T) {
	w := newWorld(t)
	j := w.start()
	stage, change := w.stage(j, "new")
	w.start() // another server's start leaves a live one's write alone
	if _, err := os.Stat(w.root.Join(storage.WorkFolder, stage.ID).Path); err != nil {
		t.Fatal(err)
	}
	w.crash(j)
	w.expectOnly(w.start(), "old")
	if err := j.Commit(t.Context(), stage, change); err == nil {
		t.Error("a write that was undone could still commit")
	}
}

func TestCrashAfterAnyRenameGivesTheNewRows(t *testing.T) {
	for done := range 5 {
		t.Run(fmt.Sprint(done, " renames"), func(t *testing.T) {
			w := newWorld(t)
			j := w.start()
			stage, change := w.stage(j, "new")
			record, err := j.Record(t.Context(), stage, change)
			must(t, err)
			_, moves, err := decode(*record)
			must(t, err)
			for _, m := range slices.Concat(moves.Retire, moves.Publish)[:done] {
				must(t, w.root.FS.Rename(t.Context(), m.From, m.To))
			}
			w.crash(j)
			w.expectOnly(w.start(), "new")
		})
	}
}

func TestReplacedFilesOutliveTheirReader(t *testing.T) {
	w := newWorld(t)
	reader, writer := w.start(), w.start()
	leave := reader.Enter()
	must(t, w.store.Update(t.Context(), func(tx *metastore.Tx) error { return tx.PutServer(t.Context(), reader.heartbeat()) }))
	files := w.list(reader)
	stage, change := w.stage(writer, "new")
	must(t, writer.Commit(t.Context(), stage, change))
	time.Sleep(2 * time.Millisecond)
	must(t, writer.Sweep(t.Context()))
	if got := w.read(files); !slices.Equal(got, []string{"old", "old"}) {
		t.Errorf("the reader saw %v", got)
	}
	leave()
	must(t, reader.Close(t.Context()))
	w.expectOnly(writer, "new")
}

func TestReadersBesideOverwritesSeeOneWrite(t *testing.T) {
	w := newWorld(t)
	j := w.start()
	var work sync.WaitGroup
	for _, name := range strings.Fields("ann bob") {
		work.Go(func() {
			for i := range 10 {
				leave := j.Enter()
				stage, change := w.stage(j, fmt.Sprint(name, i))
				must(t, j.Commit(t.Context(), stage, change))
				leave()
				must(t, j.Sweep(t.Context()))
			}
		})
		work.Go(func() {
			for range 100 {
				leave := j.Enter()
				if got := w.read(w.list(j)); len(got) != 2 || got[0] != got[1] {
					t.Errorf("a reader saw %v", got)
				}
				leave()
			}
		})
	}
	work.Wait()
}
