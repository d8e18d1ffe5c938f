package orc

import (
	"context"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

type split struct{ file, stripe int }

type scan struct {
	storage.Undivided
	Options
	files  []storage.File
	tails  []*tail
	schema []types.Field
	req    *storage.Request
	splits []split
	rows   int64
}

// Scan has a split for each stripe whose statistics allow a row within the request's bounds.
func (f *orcFormat) Scan(ctx context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	all, err := tails.LoadAll(ctx, files, readTail)
	if err != nil {
		return nil, err
	}
	s := &scan{Options: f.Options, files: files, tails: all, schema: schema, req: req}
	for i, tail := range all {
		for k, stripe := range tail.stripes {
			if stripe.rows > 0 && !slices.ContainsFunc(req.Bounds, func(b storage.Bound) bool { return s.excludes(b, tail, stripe) }) {
				s.splits, s.rows = append(s.splits, split{i, k}), s.rows+stripe.rows
			}
		}
	}
	return s, nil
}

func (s *scan) excludes(b storage.Bound, tail *tail, stripe stripe) bool {
	n, t := tail.column(s.schema, b.Column, s.CaseSensitive), s.schema[b.Column].Type
	if n == nil || n.id >= len(stripe.stats) {
		return false
	}
	stats := stripe.stats[n.id]
	lo, hi := stats.extremes(n, t)
	return stats.counted && stats.values == 0 || b.Excludes(t, lo, hi)
}

func (s *scan) Splits() int        { return len(s.splits) }
func (s *scan) Rows() int64        { return s.rows }
func (s *scan) File(split int) int { return s.splits[split].file }

func (s *scan) NewReader() storage.Reader {
	r := &reader{scan: s, columns: make([]column, len(s.req.Columns))}
	for i, at := range s.req.Columns {
		r.columns[i].all, r.columns[i].taken = vector.New(s.schema[at].Type), vector.New(s.schema[at].Type)
	}
	return r
}

type reader struct {
	storage.Undivided
	scan       *scan
	split      split
	stripe     stripe
	file       storage.RangeReader
	streams    *streamSet // nil until a column needs them
	base, next int64      // the batch's rows within the stripe
	columns    []column
}

// column is the state of one requested column. Each is opened when a stripe first needs it.
type column struct {
	decoder    *decoder
	next       int64 // the first row not yet decoded
	all, taken *vector.Vector
}

func (r *reader) Open(ctx context.Context, i int) (err error) {
	split := r.scan.splits[i]
	if r.file == nil || split.file != r.split.file {
		r.Close()
		file := r.scan.files[split.file]
		if r.file, err = file.FS.Open(ctx, file.Path); err != nil {
			return storage.ReadError(file, "NO_HINT", err)
		}
	}
	r.split, r.stripe, r.streams, r.next = split, r.scan.tails[split.file].stripes[split.stripe], nil, 0
	for i := range r.columns {
		r.columns[i].decoder, r.columns[i].next = nil, 0
	}
	return nil
}

func (r *reader) Next() (int, error) {
	r.base, r.next = r.next, min(r.next+int64(r.scan.req.BatchRows), r.stripe.rows)
	return int(r.next - r.base), nil
}

func (r *reader) Column(i int, rows []int32) (*vector.Vector, error) {
	if err := r.decode(i); err != nil {
		return nil, storage.ReadError(r.scan.files[r.split.file], "NO_HINT", err)
	}
	return storage.Narrow(r.columns[i].taken, r.columns[i].all, rows), nil
}

// decode reads a column up to the batch's end. Rows can be found only by reading all before them in the stripe.
func (r *reader) decode(i int) (err error) {
	defer storage.BlameFile(&err)
	c, tail, at := &r.columns[i], r.scan.tails[r.split.file], r.scan.req.Columns[i]
	if r.streams == nil {
		r.streams = openStripe(r.file, tail, r.stripe, r.scan.Options)
	}
	if c.decoder == nil {
		c.decoder = r.streams.newDecoder(tail.column(r.scan.schema, at, r.scan.CaseSensitive), c.all.Type, r.scan.req.Parts[at], true)
	}
	for c.next < r.next {
		n := min(int64(r.scan.req.BatchRows), r.next-c.next)
		c.all.Reset()
		c.decoder.read(c.all, int(n))
		c.next += n
	}
	return nil
}

func (r *reader) Bytes() (size int64) {
	for _, c := range r.columns {
		size += 2*c.all.Bytes() + c.taken.Bytes()
	}
	if r.streams != nil {
		size += r.streams.dictionaryBytes
		for _, s := range r.streams.opened {
			size += s.bytes()
		}
	}
	return size
}

func (r *reader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
