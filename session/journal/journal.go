// Package journal makes writes whole or absent, across crashes and across servers that share a metastore.
//
// A write stages hidden files, then records in one transaction the renames that publish them, together with its
// change to the catalog. From then on it has happened: the writer, any reader, or the next start makes the renames.
// A reader lists files between two looks at the records, and lists again if a commit came between.
package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"skep/metastore"
	"skep/storage"
)

// Journal is one server's access to the record of writes.
type Journal struct {
	store *metastore.Store
	log   *slog.Logger
	self  metastore.Server
	stop  func()

	abandoned sync.Map // the ids of writes that ended while the metastore was away

	mu         sync.Mutex
	statements map[int64]int // how many running statements started in each millisecond
}

// Open finishes the writes that a crash interrupted, and starts to sweep up after writes in the background.
func Open(ctx context.Context, store *metastore.Store, log *slog.Logger) (*Journal, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	j := &Journal{store: store, log: log, statements: map[int64]int{}}
	j.self = metastore.Server{ID: uuid.NewString(), Host: host, PID: os.Getpid()}
	if err := j.Sweep(ctx); err != nil {
		log.Warn("could not finish or clean up earlier writes; will try again", "error", err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var sweeper sync.WaitGroup
	sweeper.Go(func() { j.sweepUntilDone(ctx) })
	j.stop = func() { cancel(); sweeper.Wait() }
	return j, nil
}

// Close signs the server off. Its statements must have ended.
func (j *Journal) Close(ctx context.Context) error {
	j.stop()
	err := j.store.Update(ctx, func(tx *metastore.Tx) error { return tx.DeleteServer(ctx, j.self.ID) })
	return errors.Join(err, j.Sweep(ctx))
}

// Enter keeps the files that a statement may list until it calls leave.
func (j *Journal) Enter() (leave func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	start := time.Now().UnixMilli()
	j.statements[start]++
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.statements[start]--; j.statements[start] == 0 {
			delete(j.statements, start)
		}
	}
}

func (j *Journal) heartbeat() metastore.Server {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := j.self
	s.SeenMs = time.Now().UnixMilli()
	s.ReadingMs = s.SeenMs
	for start := range j.statements {
		s.ReadingMs = min(s.ReadingMs, start)
	}
	return s
}

// settle applies the committed writes to a location, and returns them with those applied before.
func (j *Journal) settle(ctx context.Context, root storage.Location) ([]metastore.Commit, error) {
	commits, err := j.store.CommitsAt(ctx, root.String())
	for _, c := range commits {
		if err == nil && c.State == metastore.Committed {
			err = j.apply(ctx, c)
		}
	}
	return commits, err
}

// overtaken reports whether a write to root has committed that is not among seen. None can have come and gone:
// a record stays for as long as a statement that is older than it.
func overtaken(ctx context.Context, r metastore.Reader, root storage.Location, seen []metastore.Commit) (bool, error) {
	commits, err := r.CommitsAt(ctx, root.String())
	return slices.ContainsFunc(commits, func(c metastore.Commit) bool {
		return !slices.ContainsFunc(seen, func(s metastore.Commit) bool { return s.ID == c.ID })
	}), err
}

// Snapshot calls list until it has run with no write to root half done.
func (j *Journal) Snapshot(ctx context.Context, root storage.Location, list func() error) error {
	_, err := j.Observe(ctx, root, list)
	return err
}

// Observe is Snapshot, and returns the recent writes that list saw.
func (j *Journal) Observe(ctx context.Context, root storage.Location, list func() error) ([]metastore.Commit, error) {
	for ctx.Err() == nil {
		seen, err := j.settle(ctx, root)
		if err != nil {
			return nil, err
		}
		listErr := list()
		if again, err := overtaken(ctx, j.store.Reader, root, seen); err != nil || !again {
			return seen, errors.Join(err, listErr)
		}
	}
	return nil, context.Cause(ctx)
}

// Added returns the files that were published between two of a statement's observations. It reports false if any were replaced or moved.
func Added(before, now []metastore.Commit) (map[string]bool, bool) {
	added := map[string]bool{}
	for _, c := range now {
		if slices.ContainsFunc(before, func(old metastore.Commit) bool { return old.ID == c.ID }) {
			continue
		}
		_, moves, err := decode(c)
		if err != nil || len(moves.Retire)+len(moves.Prune) > 0 {
			return nil, false
		}
		for _, move := range moves.Publish {
			added[move.To] = true
		}
	}
	return added, true
}

// Begin records a write before its first file exists. End it with Commit or Abort.
func (j *Journal) Begin(ctx context.Context, root storage.Location) (storage.Stage, error) {
	id, err := uuid.NewV7() // ordered by time, so that files list in the order of their writes
	if err != nil {
		return storage.Stage{}, err
	}
	err = j.store.Update(ctx, func(tx *metastore.Tx) error {
		beat := j.heartbeat()
		if err := tx.PutServer(ctx, beat); err != nil {
			return err
		}
		return tx.PutCommit(ctx, &metastore.Commit{
			ID: id.String(), Location: root.String(), ServerID: beat.ID, State: metastore.Staging, ChangedMs: beat.SeenMs, Moves: "{}",
		})
	})
	if err != nil {
		j.abandoned.Store(id.String(), true) // only the answer may have been lost
	}
	return storage.Stage{Root: root, ID: id.String()}, err
}

// Change alters the catalog for a write, and returns what the write does to files.
// No other write commits while it runs, and none to the same location is half done.
type Change func(*metastore.Tx) (*storage.Moves, error)

// Commit makes a write happen.
func (j *Journal) Commit(ctx context.Context, stage storage.Stage, change Change) error {
	record, err := j.Record(ctx, stage, change)
	if err != nil {
		return err
	}
	if err := j.apply(context.WithoutCancel(ctx), *record); err != nil {
		j.log.Warn("a committed write's files are not all in place; the next reader will move them", "error", err)
	}
	return nil
}

// Record is the first half of Commit: it leaves the files where they are.
func (j *Journal) Record(ctx context.Context, stage storage.Stage, change Change) (record *metastore.Commit, err error) {
	if err := stage.Sync(ctx); err != nil {
		return nil, err
	}
	for record == nil && err == nil {
		if _, err = j.settle(ctx, stage.Root); err == nil {
			err = j.store.Update(ctx, func(tx *metastore.Tx) (err error) {
				record, err = commit(ctx, tx, stage, change)
				return err
			})
		}
	}
	return record, err
}

// commit returns nil if another write to the location has to be applied first.
func commit(ctx context.Context, tx *metastore.Tx, stage storage.Stage, change Change) (*metastore.Commit, error) {
	others, err := tx.CommitsAt(ctx, stage.Root.String())
	if err != nil || slices.ContainsFunc(others, func(c metastore.Commit) bool { return c.State == metastore.Committed }) {
		return nil, err
	}
	record, err := tx.Commit(ctx, stage.ID)
	if err != nil {
		return nil, err
	}
	if record == nil || record.State != metastore.Staging {
		return nil, errors.New("another server took this one for dead and undid the write; run the statement again")
	}
	moves, err := change(tx)
	if err == nil {
		err = stage.Prepare(ctx, moves)
	}
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(moves)
	if err != nil {
		return nil, err
	}
	record.State, record.Moves, record.ChangedMs = metastore.Committed, string(text), time.Now().UnixMilli()
	return record, tx.PutCommit(ctx, record)
}

// Abort deletes a write's files, unless it has committed.
func (j *Journal) Abort(ctx context.Context, stage storage.Stage) error {
	ctx = context.WithoutCancel(ctx)
	record, err := j.advance(ctx, stage.ID, metastore.Staging, metastore.Aborted)
	switch {
	case err != nil:
		j.abandoned.Store(stage.ID, true)
		return err
	case record == nil:
		return stage.Discard(ctx, &storage.Moves{})
	case record.State == metastore.Aborted:
		return j.forget(ctx, *record)
	}
	return nil
}

// advance changes a record's state if it is from, and returns the record as it then is, or nil.
func (j *Journal) advance(ctx context.Context, id string, from, to metastore.CommitState) (record *metastore.Commit, err error) {
	err = j.store.Update(ctx, func(tx *metastore.Tx) error {
		if record, err = tx.Commit(ctx, id); err != nil || record == nil || record.State != from {
			return err
		}
		record.State, record.ChangedMs = to, time.Now().UnixMilli()
		return tx.PutCommit(ctx, record)
	})
	return record, err
}

func decode(c metastore.Commit) (storage.Stage, *storage.Moves, error) {
	root, err := storage.Locate(c.Location)
	moves := &storage.Moves{}
	return storage.Stage{Root: root, ID: c.ID}, moves, errors.Join(err, json.Unmarshal([]byte(c.Moves), moves))
}

func (j *Journal) apply(ctx context.Context, c metastore.Commit) error {
	stage, moves, err := decode(c)
	if err == nil {
		err = stage.Apply(ctx, moves)
	}
	if err != nil {
		return fmt.Errorf("finishing a committed write to %s: %w", c.Location, err)
	}
	_, err = j.advance(ctx, c.ID, metastore.Committed, metastore.Applied)
	return err
}

// forget deletes writes' hidden files, and then their records.
func (j *Journal) forget(ctx context.Context, commits ...metastore.Commit) (failed error) {
	var ids []string
	for _, c := range commits {
		stage, moves, err := decode(c)
		if err == nil {
			err = stage.Discard(ctx, moves)
		}
		if failed = errors.Join(failed, err); err == nil {
			ids = append(ids, c.ID)
		}
	}
	if len(ids) == 0 {
		return failed
	}
	return errors.Join(failed, j.store.Update(ctx, func(tx *metastore.Tx) error {
		for _, id := range ids {
			if err := tx.DeleteCommit(ctx, id); err != nil {
				return err
			}
		}
		return nil
	}))
}
