package storage

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Tolerant is a Format that skips the files it cannot read. As in Spark, the rows before the damage are kept.
type Tolerant struct {
	Format
	Corrupt, Missing bool
	Warn             func(message string)

	warned sync.Map
}

// ignores reports whether err is of a kind to skip a file for. A schema that does not fit is not.
func (t *Tolerant) ignores(ctx context.Context, err error) bool {
	missing := sqlerr.FailedReadFile.Sub("FILE_NOT_EXIST").Has(err)
	_, mismatch := errors.AsType[*MismatchError](err)
	outOfReach := errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrUnreachable)
	if missing && !t.Missing || !missing && !t.Corrupt || mismatch || outOfReach || !sqlerr.FailedReadFile.Has(err) || ctx.Err() != nil {
		return false
	}
	if _, again := t.warned.LoadOrStore(err.Error(), true); !again {
		t.Warn("The rest of a file was skipped: " + err.Error())
	}
	return true
}

// onReadable runs work on all files or, if that fails, on those for which it succeeds alone. It returns their positions.
func (t *Tolerant) onReadable(ctx context.Context, files []File, work func([]File) error) (kept []int, err error) {
	failure := work(files)
	if failure != nil && !t.ignores(ctx, failure) {
		return nil, failure
	}
	var readable []File
	for i, file := range files {
		if failure != nil {
			err = work(files[i : i+1])
		}
		if err == nil {
			kept, readable = append(kept, i), append(readable, file)
		} else if !t.ignores(ctx, err) {
			return nil, err
		}
	}
	if failure == nil {
		return kept, nil
	}
	return kept, work(readable)
}

// InferSchema finds the columns of the files that can be read.
func (t *Tolerant) InferSchema(ctx context.Context, files []File) (schema []types.Field, err error) {
	_, err = t.onReadable(ctx, files, func(files []File) (err error) {
		if len(files) == 0 {
			return sqlerr.UnableToInferSchema.Errorf("None of the files can be read. Give the columns.")
		}
		schema, err = t.Format.InferSchema(ctx, files)
		return err
	})
	return schema, err
}

// Stats estimates the files that can be read.
func (t *Tolerant) Stats(ctx context.Context, files []File, schema []types.Field) (stats *types.Stats, err error) {
	_, err = t.onReadable(ctx, files, func(files []File) (err error) {
		if stats = (&types.Stats{}); len(files) > 0 {
			stats, err = t.Format.Stats(ctx, files, schema)
		}
		return err
	})
	return stats, err
}

// Scan reads whole batches, since a column that fails cannot take back the rows that the others gave.
func (t *Tolerant) Scan(ctx context.Context, files []File, schema []types.Field, req *Request) (_ FileScan, err error) {
	s, req := &tolerantScan{format: t}, new(*req)
	req.Lead = nil // what comes before the damage depends on the order
	req.Parts = maps.Clone(req.Parts)
	for _, at := range req.Columns {
		if s.columns = append(s.columns, schema[at].Type); !schema[at].Type.IsNested() {
			delete(req.Parts, at) // only reading it shows its damage
		}
	}
	s.kept, err = t.onReadable(ctx, files, func(files []File) (err error) {
		s.FileScan, err = t.Format.Scan(ctx, files, schema, req)
		return err
	})
	return s, err
}

type tolerantScan struct {
	FileScan
	format  *Tolerant
	kept    []int
	columns []*types.Type
}

func (s *tolerantScan) File(split int) int { return s.kept[s.FileScan.File(split)] }

// Parts is 1, so that what is skipped after damage does not depend on how workers shared the split.
func (s *tolerantScan) Parts(int) int { return 1 }

func (s *tolerantScan) NewReader() Reader {
	taken := vector.NewBatch(s.columns).Cols
	return &tolerantReader{Reader: s.FileScan.NewReader(), format: s.format, all: slices.Clone(taken), taken: taken}
}

type tolerantReader struct {
	Reader
	ctx        context.Context
	format     *Tolerant
	failed     bool
	all, taken []*vector.Vector
}

func (r *tolerantReader) settle(err error) error {
	if r.failed = err != nil; r.failed && r.format.ignores(r.ctx, err) {
		return nil
	}
	return err
}

func (r *tolerantReader) Open(ctx context.Context, split int) error {
	r.ctx = ctx
	return r.settle(r.Reader.Open(ctx, split))
}

func (r *tolerantReader) Confine(int) {}

func (r *tolerantReader) Next() (int, error) {
	if r.failed {
		return 0, nil
	}
	n, err := r.Reader.Next()
	for i := 0; i < len(r.all) && n > 0 && err == nil; i++ {
		r.all[i], err = r.Reader.Column(i, vector.Identity(n))
	}
	if err != nil {
		return 0, r.settle(err)
	}
	return n, nil
}

func (r *tolerantReader) Column(i int, rows []int32) (*vector.Vector, error) {
	return Narrow(r.taken[i], r.all[i], rows), nil
}

func (r *tolerantReader) Position() int64 { return r.Reader.(Positioned).Position() }
