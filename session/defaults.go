package session

import (
	"cmp"
	"fmt"
	"slices"

	"skep/metastore"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// collate gives a table's default collation to the strings of its columns that state none.
func collate(columns []metastore.Column, collation string) {
	for i, c := range columns {
		columns[i].Type = c.Type.MapLeaves(func(leaf *types.Type) *types.Type {
			if leaf.Kind != types.KindString || leaf.Collation != "" || collationName(collation) == collationName("") {
				return leaf
			}
			collated := *leaf
			collated.Collation = collation
			return &collated
		})
	}
}

// setBackfills fixes, for good, what the columns with a DEFAULT are in those of t's files that lack them.
func (r *run) setBackfills(t *metastore.Table, columns []metastore.Column) error {
	for i, c := range columns {
		if c.Default == "" {
			continue
		}
		if !takesBackfills(t) {
			return sqlerr.Unsupported("adding a column with a DEFAULT to a table of plain or Hive text, whose old rows would have to show it")
		}
		e, err := r.evaluateDefault(c.Name, c.Default, c.Type)
		if err != nil {
			return err
		}
		if columns[i].Backfill, err = r.constantText(e, c.Default); err != nil {
			return err
		}
	}
	return nil
}

func takesBackfills(t *metastore.Table) bool {
	return slices.Contains([]string{"parquet", "orc", "csv", "json"}, cmp.Or(serdeOf(t).source, formatName(t.Provider)))
}

// constantText returns SQL for a literal that means the same on any day and in any session. That of a nested one is its source.
func (r *run) constantText(e *plan.Expr, source string) (string, error) {
	switch {
	case e.Value.IsNull():
		return "", nil
	case e.Type.IsNested() || e.Type.Kind == types.KindVariant || e.Type.Kind == types.KindBinary:
		return source, nil
	case e.Type.Kind == types.KindTimestamp:
		return fmt.Sprintf("timestamp_micros(%d)", e.Value.Int()), nil
	}
	text, err := r.cast(e, types.String)
	return fmt.Sprintf("CAST(X'%x' AS STRING)", text.Str()), err
}

// backfilled gives a format the values of t's columns in the records that lack them. For one
// in which only whole files can, it returns the values by position instead.
func (r *run) backfilled(t *metastore.Table, format storage.Format) (storage.Format, map[int]types.Value, error) {
	byName, byPosition := map[string]types.Value{}, map[int]types.Value{}
	for i, c := range t.Columns {
		if c.Backfill == "" {
			continue
		}
		e, err := r.evaluateDefault(c.Name, c.Backfill, c.Type)
		if err != nil {
			return nil, nil, err
		}
		byName[c.Name], byPosition[i] = e.Value, e.Value
	}
	if _, ok := format.(storage.Describer); ok {
		return format, byPosition, nil
	}
	if backfiller, ok := format.(storage.Backfiller); ok && len(byName) > 0 {
		format = backfiller.WithBackfill(byName)
	}
	return format, nil, nil
}
