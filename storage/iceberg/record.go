package iceberg

import (
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"

	"skep/sql/decimal"
	"skep/sql/types"
	"skep/storage"
)

// Record is the storage.Record of a snapshot's data file.
type Record struct {
	*entry
	table   *shape
	index   *deleteIndex
	deletes []*entry
}

// PartitionID is the same for the files of one partition of one spec.
func (r *Record) PartitionID() string { return r.partitionID }

// Outdated reports whether the table's partitioning has changed since the file was written.
func (r *Record) Outdated() bool { return int(r.file.SpecID()) != r.table.meta.DefaultPartitionSpec() }

// Constant returns the value that a column has in all rows, if the file is partitioned by that column.
func (r *Record) Constant(column int) (types.Value, bool) {
	return r.identity(r.table.fields[column].ID)
}

func (e *entry) identity(id int) (types.Value, bool) {
	for i, f := range e.fields {
		if f.SourceID() == id && f.Transform.Equals(ice.IdentityTransform{}) {
			return e.partition[i], true
		}
	}
	return types.Null, false
}

func (r *Record) Excludes(bounds []storage.Bound) bool {
	return slices.ContainsFunc(bounds, func(b storage.Bound) bool {
		if b.Column >= len(r.table.fields) {
			return false
		}
		field, t := r.table.fields[b.Column], r.table.definition.Columns[b.Column].Type
		for i, f := range r.fields {
			if len(f.SourceIDs) == 1 && f.SourceID() == field.ID && partitionExcludes(f.Transform, r.partition[i], field.Type, t, b) {
				return true
			}
		}
		if nulls, counted := r.nulls[field.ID]; counted && !t.IsNested() && nulls == r.file.Count() {
			return true
		}
		return b.Excludes(t, boundOf(field.Type, r.lower[field.ID]), boundOf(field.Type, r.upper[field.ID]))
	})
}

// partitionExcludes reports whether no value that a transform takes to p is within b.
func partitionExcludes(transform ice.Transform, p types.Value, stored ice.Type, t *types.Type, b storage.Bound) bool {
	switch transform := transform.(type) {
	case ice.IdentityTransform:
		return p.IsNull() || b.Excludes(t, p, p)
	case ice.BucketTransform:
		bucket, known := transformed(transform, stored, b.Min).(ice.Int32Literal)
		return p.IsNull() || known && b.Min.Identical(b.Max) && int64(bucket) != p.Int()
	case ice.TruncateTransform:
		if p.IsNull() {
			return true
		} else if t.Kind == types.KindString || t.Kind == types.KindBinary {
			return b.Excludes(t, p, types.Null) || b.Excludes(t, types.Null, p) && !strings.HasPrefix(b.Min.Str(), p.Str())
		}
		wrapped := t.IsIntegral() && p.Int()%int64(transform.Width) != 0 // from below the type's least value
		return !wrapped && b.Excludes(t, p, types.DecimalValue(p.Decimal().Add(decimal.FromInt64(int64(transform.Width-1)))))
	case ice.TimeTransform:
		first := p.Int()
		if first <= 0 { // early writers put some times before 1970 one period late
			first--
		}
		return p.IsNull() || b.Excludes(t, periodStart(transform, first, t, 0), periodStart(transform, p.Int()+1, t, -1))
	}
	return false
}

// periodStart returns the first value of type t in the n-th period since 1970, plus offset, or NULL if t has none.
func periodStart(transform ice.Transform, n int64, t *types.Type, offset int64) types.Value {
	var year, month, day, hour int
	switch transform.(type) {
	case ice.YearTransform:
		year = int(n)
	case ice.MonthTransform:
		month = int(n)
	case ice.DayTransform:
		day = int(n)
	default:
		hour = int(n)
	}
	const maxYear = 290_000 // about where microseconds overflow
	start := time.Date(1970+year, time.Month(1+month), 1+day, hour, 0, 0, 0, time.UTC)
	if start.Year() > maxYear || start.Year() < -maxYear {
		return types.Null
	} else if t.Kind == types.KindDate {
		return types.IntValue(start.Unix()/(24*60*60) + offset)
	}
	return types.IntValue(start.UnixMicro() + offset)
}
