package exec

import (
	"strings"
	"unicode/utf8"

	"skep/sql/plan"
	"skep/sql/types"
)

func isPlainText(t *types.Type) bool { return t.Kind == types.KindString && t.Collation == "" }

// prefixRange is rangeOf for startswith, and for a LIKE whose pattern starts with plain text.
func prefixRange(e *plan.Expr) (b bound, ok bool) {
	if len(e.Args) < 2 || !isPlainText(e.Args[0].Type) || !isPlainText(e.Args[1].Type) {
		return b, false
	}
	prefix := e.Args[1].Value.Str()
	switch {
	case e.Name == "startswith":
	case e.Name == "like" && e.Fn.Total: // or else the pattern is faulty, and rows must raise
		special := `%_\` + string(utf8.RuneError) // a byte that is no UTF-8 is not matched as it is
		if len(e.Args) > 2 {
			special += e.Args[2].Value.Str()
		}
		if end := strings.IndexAny(prefix, special); end >= 0 {
			prefix = prefix[:end]
		}
	default:
		return b, false
	}
	return between(e.Args[0], types.StringValue(prefix), pastPrefix(prefix)), true
}

// pastPrefix returns a string above all that start with prefix, or NULL if there is none.
func pastPrefix(prefix string) types.Value {
	for last := len(prefix) - 1; last >= 0; last-- {
		if prefix[last] < 0xff {
			return types.StringValue(prefix[:last] + string([]byte{prefix[last] + 1}))
		}
	}
	return types.Null
}

// boundOnWholeText turns a bound on the first characters of a string into one on the string.
func boundOnWholeText(b bound) (whole bound, ok bool) {
	e := b.of
	if e.Op != plan.OpCall || e.Name != "substr" && e.Name != "substring" || len(e.Args) < 3 || !isPlainText(e.Type) {
		return b, false
	}
	start, length := e.Args[1], e.Args[2]
	if start.Op != plan.OpLiteral || length.Op != plan.OpLiteral || start.Value.Int()>>1 != 0 || length.Value.Int() < 1 {
		return b, false
	}
	for i, piece := range b.asPieces() {
		greatest := piece.Max.Str() // cut to bytes in place of characters, which only widens the range
		own := between(e.Args[0], piece.Min, pastPrefix(greatest[:min(int64(len(greatest)), length.Value.Int())]))
		if i == 0 {
			whole = own
		} else {
			whole = whole.around(own)
		}
	}
	return whole, true
}
