// Package storage defines how tables are scanned and written, and lays them over file systems.
// Each file format is a package beneath it.
package storage

import (
	"context"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
)

// Table is data that a query can scan.
type Table interface {
	Schema() []types.Field
	Stats() (*types.Stats, error)
	Scan(ctx context.Context, req *Request) (Scan, error)
}

// Request says what a scan needs.
type Request struct {
	Selection
	Columns   []int               // positions in the schema
	Parts     map[int]types.Parts // by position; a scan may give NULL for the other fields, and any value where only NULL counts
	BatchRows int
}

// Selection is what holds in every row that the query wants. A scan may use it to skip data; the executor still checks each row.
type Selection struct {
	Bounds     []Bound
	Conditions []Condition
	Hints      []Hint
	Lead       *Lead // or nil
}

// IsAll reports whether s skips no partition.
func (s Selection) IsAll() bool { return len(s.Bounds) == 0 && len(s.Conditions) == 0 }

// Allows reports whether a partition may have wanted rows. value returns a column's value there, if that is known.
func (s Selection) Allows(value func(column int) (*types.Type, types.Value, bool)) bool {
	return !slices.ContainsFunc(s.Bounds, func(b Bound) bool {
		t, v, known := value(b.Column)
		return known && (v.IsNull() || b.Excludes(t, v, v))
	}) && !slices.ContainsFunc(s.Conditions, func(c Condition) bool {
		values := make([]types.Value, len(c.Columns))
		for i, column := range c.Columns {
			var known bool
			if _, values[i], known = value(column); !known {
				return false
			}
		}
		return !c.Allows(values)
	})
}

// Lead says that only the first rows in a column's order are wanted. A scan may then deal its splits in any order.
type Lead struct {
	Column           int
	Desc, NullsFirst bool
	// Wanted returns the range of the values, other than NULL, that are still of use. It narrows as rows are read.
	Wanted func() Bound
}

// Condition is a test of some columns' values that no Bound expresses. It serves one goroutine at a time.
type Condition struct {
	Columns []int
	Allows  func(values []types.Value) bool
}

// Bound is a range that a column's value lies in. So that value is not NULL.
type Bound struct {
	Column   int         // position in the schema
	Min, Max types.Value // inclusive; NULL is unbounded
	Pieces   []Bound     // if there are any, each value is within one of them too
	// Misses, if set, reports whether no value from lo to hi is wanted, though Min and Max allow some. Neither end is NULL.
	Misses func(lo, hi types.Value) bool
}

// Hint is what only the statistics within a file can test: a Bound on a field of a struct, or that a value is NULL.
type Hint struct {
	Bound
	Path   []int // the fields from the column down
	IsNull bool  // in place of a range
}

// Excludes reports whether no value of type t from lo to hi is within b. A NULL end is unknown.
func (b Bound) Excludes(t *types.Type, lo, hi types.Value) bool {
	before := func(x, y types.Value) bool {
		if x.IsNull() || y.IsNull() {
			return false
		}
		order, ok := types.Compare(t, x, y)
		return ok && order < 0
	}
	return before(hi, b.Min) || before(b.Max, lo) || b.Misses != nil && !lo.IsNull() && !hi.IsNull() && b.Misses(lo, hi) ||
		len(b.Pieces) > 0 && !slices.ContainsFunc(b.Pieces, func(piece Bound) bool { return !piece.Excludes(t, lo, hi) })
}

// Scan is a table cut into splits, which workers read independently.
type Scan interface {
	Splits() int
	// Parts returns the number of runs of a split's rows, at any of which a reader can start cheaply.
	Parts(split int) int
	// Rows estimates the rows of all splits.
	Rows() int64
	// NewReader returns a reader for one worker.
	NewReader() Reader
}

// Reader reads splits a batch at a time, and decodes only the columns and rows that it is asked for.
type Reader interface {
	// Open moves to the start of a split.
	Open(ctx context.Context, split int) error
	// Confine moves on to a part of the split, and makes the split end where that part does.
	Confine(part int)
	// Next moves to the next batch and returns its number of rows, or 0 at the split's end.
	Next() (int, error)
	// Column returns the given ascending rows of the request's i-th column in this batch. It is called
	// at most once for each column of a batch, and the vector is good until Next.
	Column(i int, rows []int32) (*vector.Vector, error)
	// Bytes estimates the memory that the reader holds.
	Bytes() int64
	Close()
}

// Undivided completes a Scan, and its Reader, whose splits can be read only from their starts.
type Undivided struct{}

// Parts is always 1.
func (Undivided) Parts(int) int { return 1 }

// Confine has nothing to do, as the only part is the split.
func (Undivided) Confine(int) {}

// Narrow returns the given ascending rows of all, in spare unless they are all of them.
func Narrow(spare, all *vector.Vector, rows []int32) *vector.Vector {
	if len(rows) == all.Len() {
		return all
	}
	spare.Take(all, rows)
	return spare
}

// Versioned is a Table whose rows may be kept for as long as its Version stays the same.
type Versioned interface {
	Version() (string, error)
}

// Positioned is a Reader that knows where in its file the batch in hand starts, counted in rows.
type Positioned interface {
	Position() int64
}
