package journal

import (
	"context"
	"errors"
	"syscall"
	"time"

	"skep/metastore"
	"skep/storage"
)

const (
	sweepEvery = 5 * time.Second
	// deadAfter is how long a server may be silent before others undo its unfinished writes.
	deadAfter = 2 * time.Minute
	// clockSkew is how far apart the clocks of two machines may be.
	clockSkew = time.Minute
)

func (j *Journal) sweepUntilDone(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		err := j.store.Update(ctx, func(tx *metastore.Tx) error { return tx.PutServer(ctx, j.heartbeat()) })
		if err == nil {
			err = j.Sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			j.log.Warn("could not clean up after writes; will try again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (j *Journal) alive(s metastore.Server) bool {
	if s.Host == j.self.Host && errors.Is(syscall.Kill(s.PID, 0), syscall.ESRCH) {
		return false
	}
	return time.Since(time.UnixMilli(s.SeenMs)) < deadAfter
}

// census returns the live servers, and a time before which none of their statements started. It signs off the dead.
func (j *Journal) census(ctx context.Context) (live map[string]bool, readingMs int64, err error) {
	live, readingMs = map[string]bool{j.self.ID: true}, j.heartbeat().ReadingMs
	servers, err := j.store.Servers(ctx)
	for _, s := range servers {
		switch {
		case s.ID == j.self.ID:
		case !j.alive(s):
			err = errors.Join(err, j.store.Update(ctx, func(tx *metastore.Tx) error { return tx.DeleteServer(ctx, s.ID) }))
		case s.Host == j.self.Host:
			live[s.ID], readingMs = true, min(readingMs, s.ReadingMs)
		default:
			live[s.ID], readingMs = true, min(readingMs, s.ReadingMs-clockSkew.Milliseconds())
		}
	}
	return live, readingMs, err
}

// Sweep finishes committed writes, undoes abandoned ones and those of dead servers, and deletes replaced files that nobody reads.
func (j *Journal) Sweep(ctx context.Context) error {
	commits, err := j.store.Commits(ctx)
	if err != nil {
		return err
	}
	// Servers are read second, so the owner of every record above is among them.
	live, readingMs, err := j.census(ctx)
	if err != nil {
		return err
	}
	var over []metastore.Commit
	for _, c := range commits {
		_, abandoned := j.abandoned.LoadAndDelete(c.ID)
		switch {
		case c.State == metastore.Committed:
			err = errors.Join(err, j.apply(ctx, c))
		case c.State == metastore.Staging && (abandoned || !live[c.ServerID]):
			root, locateErr := storage.Locate(c.Location)
			if err = errors.Join(err, locateErr); locateErr == nil {
				err = errors.Join(err, j.Abort(ctx, storage.Stage{Root: root, ID: c.ID}))
			}
		case c.State == metastore.Aborted, c.State == metastore.Applied && c.ChangedMs < readingMs:
			over = append(over, c)
		}
	}
	return errors.Join(err, j.forget(ctx, over...))
}
