package textual

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

const (
	splitBytes = 4 << 20
	// batchBytes ends a batch of long records early.
	batchBytes = 4 << 20
	// fieldBytes is a guess at the text of one value, for estimates.
	fieldBytes = 10
)

// Decoder turns records into rows for one worker.
type Decoder interface {
	// Start says that the next record is the first of a split, and whether that is the start of its file.
	Start(file storage.File, atStart bool)
	// Decode appends the record's rows, usually one, to each column of out. It returns a *Malformed
	// for a record that does not fit, after appending what could be read of it.
	Decode(record string, out *vector.Batch) error
}

// Malformed says why a record does not fit its schema.
type Malformed struct{ Reason string }

func (m *Malformed) Error() string { return m.Reason }

// Malformedf returns a *Malformed.
func Malformedf(format string, args ...any) error { return &Malformed{fmt.Sprintf(format, args...)} }

// Tolerance applies a Mode to the records that a Decoder could not read whole.
type Tolerance struct {
	Mode    Mode
	Corrupt int // the column for such a record's text, or -1
}

// NewTolerance finds the corrupt-record column among those that are read.
func NewTolerance(o *Options, columns []types.Field) (Tolerance, error) {
	t := Tolerance{Mode: o.Mode(), Corrupt: slices.IndexFunc(columns, func(f types.Field) bool { return f.Name == o.CorruptColumn })}
	if t.Corrupt >= 0 && columns[t.Corrupt].Type.Kind != types.KindString {
		return t, sqlerr.InvalidCorruptRecordType.Errorf("The column %s takes the text of malformed records, so it must be a STRING.", o.CorruptColumn)
	}
	return t, nil
}

// Apply deals with the rows of out from first on, which came from a malformed record.
func (t Tolerance) Apply(out *vector.Batch, first int, record string, fault *Malformed) error {
	switch {
	case t.Mode == FailFast:
		return sqlerr.MalformedRecordInParsing.Sub("WITHOUT_SUGGESTION").Errorf(
			"The record %.200q is malformed: %w. Use the mode PERMISSIVE to get NULLs.", record, fault)
	case t.Mode == DropMalformed:
		for _, col := range out.Cols {
			col.Truncate(first)
		}
		out.N = first
	case t.Corrupt >= 0:
		out.Cols[t.Corrupt].Truncate(first)
		for range out.N - first {
			out.Cols[t.Corrupt].AppendStr(record)
		}
	}
	return nil
}

// Stats guesses the rows of text files from their size.
func Stats(files []storage.File, schema []types.Field) *types.Stats {
	stats := &types.Stats{}
	for _, file := range files {
		stats.Rows += float64(file.Size) / float64(fieldBytes*max(len(schema), 1))
	}
	return stats
}

type span struct {
	file   int
	lo, hi int64
}

type scan struct {
	storage.Undivided
	layout     Layout
	options    *Options
	tolerance  Tolerance
	files      []storage.File
	columns    []types.Field
	batchRows  int
	splits     []span
	rows       int64
	newDecoder func() Decoder
	warning    sync.Once
}

// NewScan returns a scan whose decoders give the request's columns.
func NewScan(o *Options, l Layout, files []storage.File, schema []types.Field, req *storage.Request, newDecoder func(columns []types.Field) Decoder) (storage.FileScan, error) {
	s := &scan{layout: l, options: o, files: files, batchRows: req.BatchRows, rows: int64(Stats(files, schema).Rows)}
	for _, at := range req.Columns {
		s.columns = append(s.columns, schema[at])
	}
	s.newDecoder = func() Decoder { return newDecoder(s.columns) }
	for i, file := range files {
		size := file.Size
		if l.divisible(file) {
			size = splitBytes
		}
		for lo := int64(0); lo < file.Size; lo += size {
			s.splits = append(s.splits, span{i, lo, min(lo+size, file.Size)})
		}
	}
	var err error
	s.tolerance, err = NewTolerance(o, s.columns)
	return s, err
}

func (s *scan) Splits() int        { return len(s.splits) }
func (s *scan) Rows() int64        { return s.rows }
func (s *scan) File(split int) int { return s.splits[split].file }

func (s *scan) NewReader() storage.Reader {
	columns := types.StructOf(s.columns...).Children()
	return &reader{scan: s, decoder: s.newDecoder(), batch: vector.NewBatch(columns), taken: vector.NewBatch(columns)}
}

type reader struct {
	storage.Undivided
	scan         *scan
	decoder      Decoder
	file         storage.File
	records      *Records
	batch, taken *vector.Batch
}

func (r *reader) Open(ctx context.Context, split int) (err error) {
	r.Close()
	span := r.scan.splits[split]
	r.file = r.scan.files[span.file]
	r.decoder.Start(r.file, span.lo == 0)
	r.records, err = r.scan.layout.Open(ctx, r.file, span.lo, span.hi)
	return storage.ReadError(r.file, "NO_HINT", err)
}

func (r *reader) Next() (int, error) {
	r.batch.Reset()
	for bytes := 0; r.batch.N == 0 || r.batch.N < r.scan.batchRows && bytes < batchBytes; {
		record, ok, err := r.records.Next()
		if ok {
			err, bytes = r.decode(record), bytes+len(record)
		}
		if err != nil {
			return 0, storage.ReadError(r.file, "NO_HINT", err)
		}
		if !ok {
			break
		}
	}
	return r.batch.N, nil
}

func (r *reader) decode(record string) error {
	s, first := r.scan, r.batch.N
	err := r.decoder.Decode(record, r.batch)
	fault, malformed := errors.AsType[*Malformed](err)
	if !malformed {
		return err
	}
	if s.tolerance.Mode == FailFast {
		return fmt.Errorf("its record %.200q is malformed: %w", record, fault)
	}
	s.warning.Do(func() {
		s.options.Warn(fmt.Sprintf("%s has malformed records, which give NULLs or are dropped. The first is %.200q: %s.", r.file.Path, record, fault))
	})
	return s.tolerance.Apply(r.batch, first, record, fault)
}

func (r *reader) Column(i int, rows []int32) (*vector.Vector, error) {
	return storage.Narrow(r.taken.Cols[i], r.batch.Cols[i], rows), nil
}

func (r *reader) Bytes() int64 { return r.batch.Bytes() + r.taken.Bytes() }

func (r *reader) Close() {
	if r.records != nil {
		r.records.Close()
		r.records = nil
	}
}
