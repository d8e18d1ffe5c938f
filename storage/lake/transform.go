package lake

import (
	"fmt"
	"strings"

	"skep/sql/types"
)

// Identity is the name of the Transform that keeps a value as it is.
const Identity = "identity"

// Transform gives a row's partition from a column, or from a field of a struct.
type Transform struct {
	Name   string
	Number int // of buckets, or the width to truncate to; else 0
	Column []string
	As     string // the partition field's name; empty leaves it to the format
}

// String spells it as PARTITIONED BY does.
func (t Transform) String() string {
	parts := make([]string, len(t.Column))
	for i, part := range t.Column {
		parts[i] = types.QuoteIfNeeded(part)
	}
	column := strings.Join(parts, ".")
	if t.Number != 0 {
		return fmt.Sprintf("%s(%d, %s)", t.Name, t.Number, column)
	} else if t.Name != Identity {
		return t.Name + "(" + column + ")"
	}
	return column
}
