package parquet

import (
	"context"
	"errors"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// minSplitRows is the smallest part of a row group that is worth decoding its dictionaries again for.
const minSplitRows = 40_000

// split is rows lo to hi-1 of a row group.
type split struct {
	file, group int
	lo, hi      int64
	first       int64 // the group's first row in its file
}

type scan struct {
	Options
	files     []storage.File
	footers   []*footer
	columns   []types.Field // as requested
	batchRows int
	splits    []split
	rows      int64
}

// Scan leaves out the row groups whose statistics put them outside the request's bounds.
func (f *parquetFormat) Scan(ctx context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	s := &scan{Options: f.Options, files: files, batchRows: req.BatchRows}
	for _, at := range req.Columns {
		s.columns = append(s.columns, schema[at])
	}
	var err error
	if s.footers, err = footers.LoadAll(ctx, files, decodeFooter); err != nil {
		return nil, err
	}
	for i, footer := range s.footers {
		excluded := footer.excluder(schema, req.Bounds, f.Options)
		first := int64(0)
		for g := range footer.RowGroups {
			group := &footer.RowGroups[g]
			if group.NumRows > 0 && !excluded(group) {
				s.splits, s.rows = append(s.splits, split{i, g, 0, group.NumRows, first}), s.rows+group.NumRows
			}
			first += group.NumRows
		}
	}
	s.subdivide(max(req.Workers, 1))
	return s, nil
}

// subdivide cuts the row groups that would take a worker past its share of the scan, so that all end together.
func (s *scan) subdivide(workers int) {
	share, loads := (s.rows+int64(workers)-1)/int64(workers), make([]int64, workers)
	var splits []split
	for _, rest := range s.splits {
		for rest.lo < rest.hi {
			idlest := slices.Index(loads, slices.Min(loads)) // takes the next split
			part := rest
			if end := rest.lo + max(share-loads[idlest], minSplitRows); rest.hi-end >= minSplitRows {
				part.hi = end
			}
			splits, rest.lo = append(splits, part), part.hi
			loads[idlest] += part.hi - part.lo
		}
	}
	s.splits = splits
}

func (s *scan) Splits() int        { return len(s.splits) }
func (s *scan) Rows() int64        { return s.rows }
func (s *scan) File(split int) int { return s.splits[split].file }

func (s *scan) NewReader() storage.Reader {
	return &reader{scan: s, columns: make([]column, len(s.columns))}
}

type reader struct {
	scan    *scan
	split   split
	file    storage.RangeReader // of split, or nil
	base    int64               // the batch's first row
	next    int64
	columns []column
}

// column is the state of one requested column. Each is opened when a split first needs it.
type column struct {
	read   func(base int64, rows []int32) (*vector.Vector, error) // nil until then
	flat   *flatColumn                                            // kept between splits, for its memory
	nested *nestedColumn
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
	r.split, r.next = split, split.lo
	for i := range r.columns {
		r.columns[i].read = nil
	}
	return nil
}

func (r *reader) Next() (int, error) {
	r.base, r.next = r.next, min(r.next+int64(r.scan.batchRows), r.split.hi)
	return int(r.next - r.base), nil
}

func (r *reader) Position() int64 { return r.split.first + r.base }

func (r *reader) Column(i int, rows []int32) (*vector.Vector, error) {
	v, err := r.decode(i, rows)
	if err == nil {
		return v, nil
	}
	subclass := "NO_HINT"
	if _, ok := errors.AsType[*storage.MismatchError](err); ok {
		subclass = "PARQUET_COLUMN_DATA_TYPE_MISMATCH"
	}
	return nil, storage.ReadError(r.scan.files[r.split.file], subclass, err)
}

func (r *reader) decode(i int, rows []int32) (_ *vector.Vector, err error) {
	defer storage.BlameFile(&err)
	c := &r.columns[i]
	if c.read == nil {
		if err := r.openColumn(c, r.scan.columns[i]); err != nil {
			return nil, err
		}
	}
	return c.read(r.base, rows)
}

func (r *reader) openColumn(c *column, field types.Field) error {
	footer, size := r.scan.footers[r.split.file], r.scan.files[r.split.file].Size
	chunks := footer.RowGroups[r.split.group].Columns
	n, err := footer.column(field.Name, r.scan.Options)
	switch {
	case err != nil:
		return err
	case n == nil || field.Type.Kind == types.KindVoid: // the column was added after this file was written
		null, out := vector.Of(field.Type, types.Null), vector.New(field.Type)
		c.read = func(_ int64, rows []int32) (*vector.Vector, error) {
			out.Repeat(null.Cell(0), len(rows))
			return out, nil
		}
	case n.leaf != nil && !field.Type.IsNested():
		convert, err := n.leaf.conversionTo(field.Type, r.scan.Options)
		if err != nil {
			return err
		}
		if c.flat == nil {
			c.flat = &flatColumn{chunkReader: newChunkReader(field.Type), out: vector.New(field.Type)}
		}
		c.flat.open(r.file, size, n.leaf, convert, &chunks[n.leaf.index].MetaData)
		c.flat.first, c.read = 0, c.flat.read
	default:
		if c.nested, err = newNestedColumn(n, field.Type, r.scan.Options); err != nil {
			return err
		}
		for _, s := range c.nested.streams {
			s.open(r.file, size, s.leaf, s.convert, &chunks[s.leaf.index].MetaData)
		}
		c.read = c.nested.read
	}
	return nil
}

func (r *reader) Bytes() (size int64) {
	for _, c := range r.columns {
		if c.flat != nil {
			size += c.flat.bytes() + c.flat.out.Bytes()
		}
		if c.nested != nil {
			size += 2 * c.nested.all.Bytes()
			for _, s := range c.nested.streams {
				size += s.bytes()
			}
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
