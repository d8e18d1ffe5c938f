package parquet

import (
	"context"
	"errors"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

const (
	// partBatches is small beside a page, so that workers end together.
	partBatches = 4
	// nestedPartBatches is larger, since a nested column is read from the start of its row group.
	nestedPartBatches = 16
	// wholeBatches is the size below which a row group is left to one worker.
	wholeBatches = 32
	// maxParts bounds the parts of a row group, whatever its footer claims.
	maxParts = 1 << 16
)

// split is a row group.
type split struct {
	file, group int
	rows        int64
	first       int64       // its first row in the file
	best        types.Value // of the request's Lead, or NULL if unknown
}

type scan struct {
	Options
	files       []storage.File
	footers     []*footer
	tests       [][]leafTest  // by file
	columns     []types.Field // as requested
	parts       []types.Parts // of each
	batchRows   int
	partBatches int
	shelves     shelves
	splits      []split
	rows        int64
	passed      func(split) bool // whether a split is no longer wanted; or nil
}

// Scan leaves out the row groups whose statistics put them outside the request's bounds.
func (f *parquetFormat) Scan(ctx context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	s := &scan{Options: f.Options, files: files, batchRows: req.BatchRows, partBatches: partBatches}
	s.shelves.bySplit = map[int]*shelf{}
	for _, at := range req.Columns {
		if s.columns, s.parts = append(s.columns, schema[at]), append(s.parts, req.Parts[at]); schema[at].Type.IsNested() {
			s.partBatches = nestedPartBatches
		}
	}
	var err error
	if s.footers, err = footers.LoadAll(ctx, files, decodeFooter); err != nil {
		return nil, err
	}
	for i, footer := range s.footers {
		s.tests = append(s.tests, footer.leafTests(schema, req.Selection, f.Options))
		first := int64(0)
		for g := range footer.RowGroups {
			group := &footer.RowGroups[g]
			if group.NumRows > 0 && !slices.ContainsFunc(s.tests[i], func(t leafTest) bool { return t.excludesGroup(group) }) {
				s.splits, s.rows = append(s.splits, split{file: i, group: g, rows: group.NumRows, first: first}), s.rows+group.NumRows
			}
			first += group.NumRows
		}
	}
	if req.Lead != nil {
		s.follow(req.Lead, schema[req.Lead.Column])
	}
	return s, nil
}

func (s *scan) partRows(group split) int64 {
	if group.rows < int64(wholeBatches*s.batchRows) {
		return group.rows
	}
	return max(int64(s.partBatches*s.batchRows), group.rows/maxParts)
}

func (s *scan) Parts(split int) int {
	return int((s.splits[split].rows-1)/s.partRows(s.splits[split])) + 1
}

func (s *scan) Splits() int        { return len(s.splits) }
func (s *scan) Rows() int64        { return s.rows }
func (s *scan) File(split int) int { return s.splits[split].file }

func (s *scan) NewReader() storage.Reader {
	return &reader{scan: s, columns: make([]column, len(s.columns))}
}

type reader struct {
	scan      *scan
	split     split
	number    int                 // of split
	shelf     *shelf              // of split, or nil
	file      storage.RangeReader // of split, or nil
	start     int64               // the first row of split that it was given, or -1
	base      int64               // the batch's first row
	next, end int64
	unwanted  []rowRange // of split, by their starts, less those that it has passed
	columns   []column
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
		r.closeFile()
		file := r.scan.files[split.file]
		if r.file, err = file.FS.Open(ctx, file.Path); err != nil {
			return storage.ReadError(file, "NO_HINT", err)
		}
	}
	shelf := r.scan.shelves.enter(i, len(r.columns)) // first, as it may be the one in use
	r.leaveSplit()
	r.split, r.number, r.shelf, r.start, r.next, r.end = split, i, shelf, -1, 0, split.rows
	if shelf.unwanted.Load() == nil {
		unwanted, err := r.unwantedRows()
		if err != nil {
			return storage.ReadError(r.scan.files[split.file], "NO_HINT", err)
		}
		shelf.unwanted.Store(&unwanted)
	}
	r.unwanted = *shelf.unwanted.Load()
	return nil
}

func (r *reader) leaveSplit() {
	for i := range r.columns {
		if r.columns[i].read = nil; r.columns[i].flat != nil {
			r.columns[i].flat.close()
		}
	}
	if r.shelf != nil {
		r.scan.shelves.leave(r.number)
		r.shelf = nil
	}
}

func (r *reader) Confine(part int) {
	size := r.scan.partRows(r.split)
	if r.next = int64(part) * size; r.start < 0 {
		r.start = r.next
	}
	if r.end = r.next + min(size, r.split.rows-r.next); r.scan.passed != nil && r.scan.passed(r.split) {
		r.end = r.next
	}
}

func (r *reader) Next() (int, error) {
	for len(r.unwanted) > 0 && r.unwanted[0].start <= r.next {
		if r.next = max(r.next, r.unwanted[0].end); r.next > r.end {
			r.next = r.end // the rest of the range is in later parts
			break
		}
		r.unwanted = r.unwanted[1:]
	}
	r.base, r.next = r.next, min(r.next+int64(r.scan.batchRows), r.end)
	if len(r.unwanted) > 0 {
		r.next = max(r.base, min(r.next, r.unwanted[0].start))
	}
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
		if err := r.openColumn(i); err != nil {
			return nil, err
		}
	}
	return c.read(r.base, rows)
}

// lookAhead begins the batch's pages of other columns, for as long as one waits for another reader.
func (r *reader) lookAhead(waiting *flatColumn) {
	for i := 0; i < len(r.columns) && waiting.waits(); i++ {
		if r.scan.columns[i].Type.IsNested() || r.beginColumn(i) == nil {
			continue
		}
		if c := &r.columns[i]; c.flat != nil { // it starts over, and fails again, only if a row needs it
			c.read = nil
			c.flat.close()
		}
	}
}

func (r *reader) beginColumn(i int) (err error) {
	defer storage.BlameFile(&err)
	c := &r.columns[i]
	if c.read == nil {
		err = r.openColumn(i)
	}
	if err == nil && c.flat != nil && c.flat.shared != nil && c.flat.isBefore(r.base) {
		err = c.flat.begin(r.base)
	}
	return err
}

func (r *reader) openColumn(i int) error {
	c, field := &r.columns[i], r.scan.columns[i]
	footer, size := r.scan.footers[r.split.file], r.scan.files[r.split.file].Size
	chunks := footer.RowGroups[r.split.group].Columns
	n, err := footer.column(field.Name, r.scan.Options)
	switch {
	case err != nil:
		return err
	case n == nil || field.Type.Kind == types.KindVoid: // the column was added after this file was written
		c.repeat(field.Type, types.Null)
	case n.leaf != nil && !field.Type.IsNested():
		convert, err := n.leaf.conversionTo(field.Type, r.scan.Options)
		if err != nil {
			return err
		}
		if parts := r.scan.parts[i]; parts != nil && len(parts) == 0 && n.leaf.hasNoNulls(&chunks[n.leaf.index].MetaData) {
			c.repeat(field.Type, types.IntValue(0)) // which is also an empty string
			return nil
		}
		if c.flat == nil {
			c.flat = &flatColumn{chunkReader: &chunkReader{typ: field.Type, flat: true}, meanwhile: r.lookAhead, out: vector.New(field.Type)}
		}
		c.flat.open(r.file, size, n.leaf, convert, &chunks[n.leaf.index].MetaData, &r.shelf.chunks[i])
		c.flat.start, c.flat.first, c.read = r.start, 0, c.flat.read
	default:
		c.nested.recycle()
		if c.nested, err = newNestedColumn(n, field.Type, r.scan.parts[i], r.scan.Options); err != nil {
			return err
		}
		for _, s := range c.nested.streams {
			s.open(r.file, size, s.leaf, s.convert, &chunks[s.leaf.index].MetaData, new(sharedChunk))
		}
		c.read = c.nested.read
	}
	return nil
}

func (c *column) repeat(t *types.Type, value types.Value) {
	one, out := vector.Of(t, value), vector.New(t)
	c.read = func(_ int64, rows []int32) (*vector.Vector, error) {
		out.Repeat(one.Cell(0), len(rows))
		return out, nil
	}
}

func (r *reader) Bytes() (size int64) {
	var page int64 // one is in use at a time
	for _, c := range r.columns {
		if c.flat != nil {
			size, page = size+c.flat.bytes()+c.flat.out.Bytes(), max(page, c.flat.pages.largest)
		}
		if c.nested != nil {
			size += 2 * c.nested.all.Bytes()
			for _, s := range c.nested.streams {
				size, page = size+s.bytes(), max(page, s.pages.largest)
			}
		}
	}
	return size + page
}

func (r *reader) Close() {
	r.closeFile()
	r.leaveSplit()
	for _, c := range r.columns {
		if c.flat != nil {
			c.flat.recycle()
		}
		c.nested.recycle()
	}
}

func (r *reader) closeFile() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
