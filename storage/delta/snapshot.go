package delta

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"skep/sql/sqlerr"
	"skep/storage"
	"skep/storage/lake"
)

// state is the result of replaying a log.
type state struct {
	protocol   protocol
	metadata   *metadata
	adds       map[fileKey]*add
	tombstones map[fileKey]*remove
	txns       map[string]*txn
	domains    map[string]*domain
}

func newState() state {
	return state{adds: map[fileKey]*add{}, tombstones: map[fileKey]*remove{}, txns: map[string]*txn{}, domains: map[string]*domain{}}
}

func (s state) clone() state {
	s.adds, s.tombstones, s.txns, s.domains = maps.Clone(s.adds), maps.Clone(s.tombstones), maps.Clone(s.txns), maps.Clone(s.domains)
	return s
}

func (s *state) apply(a *action) error {
	switch {
	case a.Add != nil:
		s.adds[a.Add.key()] = a.Add
		delete(s.tombstones, a.Add.key())
	case a.Remove != nil:
		s.tombstones[a.Remove.key()] = a.Remove
		delete(s.adds, a.Remove.key())
	case a.Metadata != nil:
		s.metadata = a.Metadata
	case a.Protocol != nil:
		s.protocol = *a.Protocol
	case a.Txn != nil:
		s.txns[a.Txn.AppID] = a.Txn
	case a.Domain != nil && a.Domain.Removed:
		delete(s.domains, a.Domain.Domain)
	case a.Domain != nil:
		s.domains[a.Domain.Domain] = a.Domain
	}
	return nil
}

type snapshot struct {
	*shape
	log     log
	state   state
	version int64
	stamp   string
	files   []*add // oldest first
}

// Open returns the latest version of the table at root.
func Open(ctx context.Context, root storage.Location) (lake.Snapshot, error) {
	l, known := log{root}, recent.get(root.String())
	if known != nil {
		if stamp, err := l.stamp(ctx, known.version); err != nil {
			return nil, err
		} else if stamp != known.stamp {
			known = nil
		} else if next, err := l.stamp(ctx, known.version+1); err != nil || next == "" {
			return known, err
		}
	}
	found, err := l.list(ctx)
	if err != nil {
		return nil, err
	} else if found.latest() == lake.Absent {
		return &snapshot{shape: &shape{}, log: l, state: newState(), version: lake.Absent}, nil
	}
	s, err := l.load(ctx, found, known, found.latest())
	if err != nil {
		return nil, err
	}
	if s.stamp, err = l.stamp(ctx, s.version); s.stamp != "" {
		recent.put(root.String(), s)
	}
	return s, err
}

func (s *snapshot) At(ctx context.Context, version int64) (lake.Snapshot, error) {
	if version == s.version {
		return s, nil
	} else if version < 0 || version > s.version {
		return nil, sqlerr.DeltaVersionNotFound.Errorf("%s has no version %d. The latest is %d.", s.log.root, version, s.version)
	}
	found, err := s.log.list(ctx)
	if err != nil {
		return nil, err
	}
	return s.log.load(ctx, found, nil, version)
}

// checkpointWorth is how many commits a checkpoint must save to be read in place of a version that is in memory.
const checkpointWorth = 100

// load replays the log up to a version, from known if that is not nil, or else from the last checkpoint.
func (l log) load(ctx context.Context, found contents, known *snapshot, version int64) (*snapshot, error) {
	start := checkpoint{version: lake.Absent}
	for _, c := range found.checkpoints {
		if c.version <= version {
			start = c
		}
	}
	s := newState()
	if known != nil && known.version <= version && known.version+checkpointWorth > start.version {
		s, start = known.state.clone(), checkpoint{version: known.version}
	}
	for _, part := range start.parts {
		if err := l.readCheckpoint(ctx, part, s.apply); err != nil {
			return nil, err
		}
	}
	for next := start.version + 1; next <= version; next++ {
		if err := readActions(ctx, l.commit(next), s.apply); errors.Is(err, fs.ErrNotExist) {
			return nil, sqlerr.DeltaTruncatedLog.Errorf(
				"Version %d of %s cannot be read: commit %d is gone from the log, and no checkpoint stands in for it.", version, l.root, next)
		} else if err != nil {
			return nil, err
		}
	}
	if s.metadata == nil || s.protocol.Reader == 0 {
		return nil, sqlerr.DeltaStateRecoverError.Errorf("The Delta log of %s has no metadata or no protocol at version %d.", l.root, version)
	}
	if err := s.protocol.checkReadable(); err != nil {
		return nil, err
	}
	shape, err := newShape(s.protocol, *s.metadata)
	files := slices.SortedFunc(maps.Values(s.adds), func(a, b *add) int {
		return cmp.Or(cmp.Compare(a.ModificationTime, b.ModificationTime), cmp.Compare(a.Path, b.Path))
	})
	return &snapshot{shape: shape, log: l, state: s, version: version, files: files}, err
}

func (s *snapshot) Version() int64 { return s.version }

func (s *snapshot) Files(context.Context) (*storage.Discovery, error) { return s.discover(s.files) }

func (s *snapshot) discover(adds []*add) (*storage.Discovery, error) {
	found := &storage.Discovery{Columns: s.metadata.PartitionColumns}
	for _, a := range adds {
		at, err := locate(s.log.root, a.Path)
		if err != nil {
			return nil, err
		}
		values := make([]string, len(s.partition))
		for k, column := range s.partition {
			if value := a.PartitionValues[s.physical(column)]; value != nil {
				values[k] = *value
			}
		}
		file := storage.File{FS: at.FS, Path: at.Path, Size: a.Size, Modified: time.UnixMilli(a.ModificationTime), Record: record{a, s}}
		found.Add([]storage.File{file}, values)
	}
	return found, nil
}

func (s *snapshot) Detail() lake.Detail {
	detail := lake.Detail{ID: s.metadata.ID, ReaderVersion: int(s.protocol.Reader), WriterVersion: int(s.protocol.Writer), Features: s.protocol.features()}
	if created := s.metadata.CreatedTime; created != nil {
		detail.Created = time.UnixMilli(*created)
	}
	return detail
}

// recentFiles bounds the files of all snapshots that are kept. A table counts for tableWeight more.
const recentFiles, tableWeight = 100_000, 100

// recent saves replaying a log that has not changed, or has only grown.
var recent snapshotCache

type snapshotCache struct {
	mu     sync.Mutex
	tables map[string]*snapshot
	weight int
}

func (s *snapshot) weight() int { return tableWeight + len(s.files) + len(s.state.tombstones) }

func (c *snapshotCache) get(root string) *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tables[root]
}

func (c *snapshotCache) put(root string, s *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.tables[root]; old != nil {
		c.weight -= old.weight()
		delete(c.tables, root)
	} else if c.tables == nil {
		c.tables = map[string]*snapshot{}
	}
	if s.weight() > recentFiles {
		return
	}
	for other, old := range c.tables {
		if c.weight+s.weight() <= recentFiles {
			break
		}
		c.weight -= old.weight()
		delete(c.tables, other)
	}
	c.tables[root], c.weight = s, c.weight+s.weight()
}
