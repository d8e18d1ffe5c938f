package iceberg

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"skep/sql/sqlerr"
	"skep/storage/lake"
)

// A commit that others keep overtaking is tried so often, with pauses that grow by up to so much.
const (
	maxAttempts = 50
	backOff     = 4 * time.Millisecond
)

// retry runs attempt on s, and then on each later version for as long as another commit comes first.
func (s *Snapshot) retry(ctx context.Context, attempt func(latest *Snapshot) error) error {
	latest := s
	for tries := 1; ; tries++ {
		err := attempt(latest)
		if !errors.Is(err, ErrStale) {
			return err
		} else if tries == maxAttempts {
			return sqlerr.IcebergCommitFailed.Errorf("Other commits to %s came first %d times. Nothing was changed; run the statement again.", s.root, tries)
		}
		time.Sleep(rand.N(time.Duration(tries) * backOff))
		if latest, err = Open(ctx, s.root, s.catalog); err != nil {
			return err
		}
	}
}

func (t *Transaction) Commit(ctx context.Context, change lake.Change) (version int64, err error) {
	added := make([]ice.DataFile, len(change.Added))
	if len(added) > 0 {
		r, err := t.router()
		prefix := newDrafts(t.base.root, t.meta.Location()).prefix
		for i := 0; i < len(added) && err == nil; i++ {
			added[i], err = t.describe(ctx, prefix+change.Added[i].Place(), change.Added[i], r)
		}
		if err != nil {
			return 0, err
		}
	}
	id := 1 + rand.Int64N(1<<63-1)
	var files *drafts // of the last attempt
	err = t.base.retry(ctx, func(latest *Snapshot) (err error) {
		if latest.metadata != nil && latest.meta.SnapshotByID(id) != nil { // a retry of the request met its first attempt
			return nil
		} else if files != nil {
			files.discard(ctx)
		}
		files = newDrafts(t.base.root, t.meta.Location())
		if latest != t.base {
			if err := t.checkConflict(ctx, latest, change); err != nil {
				return err
			}
		}
		c := t.redefinition(latest.metadata)
		if version, err = t.moveMain(ctx, c, &producer{shape: t.shape, tx: t, onto: latest, id: id, files: files, added: added, change: change}); err != nil || len(c.updates) == 0 {
			return err
		}
		next, err := c.apply()
		if err != nil {
			return err
		}
		shape, err := newShape(next, next.CurrentSchema())
		if err != nil {
			return err
		}
		c.Definition = shape.definition
		return t.base.catalog.Commit(ctx, c)
	})
	if err != nil && !errors.Is(err, lake.ErrUncertain) {
		files.discard(ctx)
	}
	return version, err
}

// moveMain adds to c the step of the main branch, if there is one, and returns the version that is then current.
func (t *Transaction) moveMain(ctx context.Context, c *Commit, p *producer) (version int64, err error) {
	to := t.restored
	if len(p.added)+len(p.change.Removed) > 0 || t.edits.afresh && p.onto.at != nil {
		if to, err = p.snapshot(ctx); err != nil {
			return 0, err
		}
		c.updates = append(c.updates, table.NewAddSnapshotUpdate(to))
	}
	if to == nil || to.SnapshotID == p.onto.Version() {
		return max(p.onto.Version(), 0), nil
	}
	var main table.SnapshotRef // it keeps its rules of retention
	if c.Base != nil {
		var from *int64
		if p.onto.at != nil {
			from, main = &p.onto.at.SnapshotID, maps.Collect(p.onto.meta.Refs())[table.MainBranch]
		}
		c.requirements = append(c.requirements, table.AssertRefSnapshotID(table.MainBranch, from))
	}
	c.updates = append(c.updates, table.NewSetSnapshotRefUpdate(
		table.MainBranch, to.SnapshotID, table.BranchRef, orElse(main.MaxRefAgeMs, 0), orElse(main.MaxSnapshotAgeMs, 0), orElse(main.MinSnapshotsToKeep, 0)))
	return to.SnapshotID, nil
}

func orElse[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}
