package types

import (
	"math"
	"strings"
)

// Stats estimates a table's contents. It guides the optimiser and never decides an answer.
type Stats struct {
	Rows    float64
	Groups  float64       // of rows, which a scan can read best first; 0 if it cannot
	Columns []ColumnStats // by position in the schema; may be empty
}

// ColumnStats estimates one column.
type ColumnStats struct {
	Min, Max Value   // NULL when unknown
	Distinct float64 // 0 when unknown
	Nulls    float64
}

// Compare orders two values of t that are not NULL. It reports false for the types
// that statistics do not order: nested ones, collated strings, calendar intervals.
func Compare(t *Type, a, b Value) (order int, ok bool) {
	switch {
	case t.IsCounted() || t.Kind == KindBoolean || t.Kind == KindDecimal:
		return a.Decimal().Cmp(b.Decimal()), true
	case t.IsFloating():
		return CompareFloats(a.Float(), b.Float()), true
	case t.Kind == KindBinary || t.Kind == KindString && t.Collation == "":
		return strings.Compare(a.text, b.text), true
	}
	return 0, false
}

// CompareFloats orders as Spark does: the zeros are equal, and NaN equals itself and exceeds all else.
func CompareFloats(a, b float64) int {
	return above(a, b) - above(b, a)
}

// above is 1 if a exceeds b. It does not branch.
func above(a, b float64) int { return count(!(a <= b)) &^ count(math.IsNaN(b)) }

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
