package storage

import (
	"context"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"skep/exec/vector"
)

// Record is what a table format knows of a file without opening it.
type Record interface {
	// Excludes reports whether the file has no row within all bounds.
	Excludes(bounds []Bound) bool
	// DeletionsID names the set of the file's rows that are deleted. It is empty if none are.
	DeletionsID() string
	// Deletions returns their positions.
	Deletions(ctx context.Context) (*roaring64.Bitmap, error)
}

// DeletionsID is empty unless some of the file's rows are deleted.
func (f File) DeletionsID() string {
	if f.Record == nil {
		return ""
	}
	return f.Record.DeletionsID()
}

// liveScan leaves out deleted rows. Its inner readers are Positioned.
type liveScan struct {
	FileScan
	files []File

	mu     sync.Mutex
	file   int // whose deletions were loaded last; its splits follow each other
	loaded *roaring64.Bitmap
}

func (s *liveScan) NewReader() Reader { return &liveReader{Reader: s.FileScan.NewReader(), scan: s} }

func (s *liveScan) deletions(ctx context.Context, file int) (deleted *roaring64.Bitmap, err error) {
	s.mu.Lock()
	if s.file == file {
		deleted = s.loaded
	}
	s.mu.Unlock()
	if deleted != nil || s.files[file].DeletionsID() == "" {
		return deleted, nil
	}
	if deleted, err = s.files[file].Record.Deletions(ctx); err != nil {
		return nil, ReadError(s.files[file], "NO_HINT", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file, s.loaded = file, deleted
	return deleted, nil
}

type liveReader struct {
	Reader
	scan       *liveScan
	deleted    roaring64.IntPeekable64 // or nil
	live, rows []int32
}

func (r *liveReader) Open(ctx context.Context, split int) error {
	deleted, err := r.scan.deletions(ctx, r.scan.File(split))
	if r.deleted = nil; err != nil {
		return err
	} else if deleted != nil {
		r.deleted = deleted.Iterator()
	}
	return r.Reader.Open(ctx, split)
}

func (r *liveReader) Next() (int, error) {
	for {
		n, err := r.Reader.Next()
		if err != nil || n == 0 || r.deleted == nil {
			return n, err
		}
		first, from := uint64(r.Reader.(Positioned).Position()), 0
		r.live = r.live[:0]
		for r.deleted.AdvanceIfNeeded(first); r.deleted.HasNext() && r.deleted.PeekNext() < first+uint64(n); {
			gone := int(r.deleted.Next() - first)
			r.live, from = append(r.live, vector.Identity(n)[from:gone]...), gone+1
		}
		if r.live = append(r.live, vector.Identity(n)[from:]...); len(r.live) > 0 {
			return len(r.live), nil
		}
	}
}

func (r *liveReader) Column(i int, rows []int32) (*vector.Vector, error) {
	if r.deleted != nil {
		r.rows = vector.Compose(r.rows, r.live, rows)
		rows = r.rows
	}
	return r.Reader.Column(i, rows)
}
