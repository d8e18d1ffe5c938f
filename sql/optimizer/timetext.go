package optimizer

import (
	"slices"

	"skep/sql/plan"
	"skep/sql/types"
)

// datedPatterns are those from whose text a cast reads the date back.
var datedPatterns = []string{"yyyy-MM-dd", "yyyy-MM-dd HH:mm", "yyyy-MM-dd HH:mm:ss"}

// withoutText casts a time straight to its date where a query goes by way of text, as to_date(from_unixtime(x)) does.
func withoutText(cast *plan.Expr) *plan.Expr {
	text := cast.Args[0]
	formatted := text.Op == plan.OpCall && text.Name == "date_format" && text.Args[1].Op == plan.OpLiteral && slices.Contains(datedPatterns, text.Args[1].Value.Str())
	switch {
	case !formatted && (text.Op != plan.OpCast || !text.Type.Equal(types.String) || !text.Args[0].Type.IsDatetime()):
		return cast
	case text.Args[0].Type.Kind == types.KindDate:
		return text.Args[0]
	}
	return plan.Cast(text.Args[0], types.Date, cast.Mode, text.Env)
}
