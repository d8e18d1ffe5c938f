package analyzer

import (
	"slices"
	"unicode/utf8"

	"skep/sql/plan"
	"skep/sql/types"
)

// padsChars is the operators under which a CHAR column and a constant are padded to one length. BETWEEN is not one in Spark.
var padsChars = map[string]bool{"=": true, "!=": true, "<": true, "<=": true, ">": true, ">=": true, "<=>": true, "in": true}

// keepChars makes the columns of r CHARs where those that they stand for are.
func (c *context) keepChars(r relation, sources []plan.Column) relation {
	for i, source := range sources {
		if length := c.padded[source.ID]; length > 0 && r.cols[i].Type.Equal(source.Type) {
			c.padded[r.cols[i].ID] = length
		}
	}
	return r
}

// compare binds a comparison that the text only implies.
func (c *context) compare(at placed, operator string, pair ...*plan.Expr) *plan.Expr {
	c.padChars(at, pair)
	return c.call(at, operator, pair...)
}

// padCompared pads the arguments that a function compares: the first, and every other one from the second on.
func (c *context) padCompared(at placed, in *plan.Invocation) {
	last := len(in.Args) - 1
	if in.Name == "decode" {
		last--
	}
	if in.Name != "decode" && in.Name != "equal_null" || last < 1 || slices.Contains(in.Args, nil) {
		return
	}
	compared := []*plan.Expr{in.Args[0]}
	for i := 1; i <= last; i += 2 {
		compared = append(compared, in.Args[i])
	}
	c.padChars(at, compared)
	for i, arg := range compared {
		in.Args[max(0, 2*i-1)] = arg
	}
}

// padChars pads CHAR columns and the constants compared with them to one length.
func (c *context) padChars(at placed, args []*plan.Expr) {
	if c.padded[args[0].Col] == 0 && c.padded[args[len(args)-1].Col] == 0 {
		return
	}
	lengths, longest := make([]int, len(args)), 0
	for i, arg := range args {
		if lengths[i] = c.padded[arg.Col]; lengths[i] == 0 {
			if !arg.Foldable() || arg.Type.Kind != types.KindString && arg.Type.Kind != types.KindVoid {
				return
			}
			lengths[i] = utf8.RuneCountInString(c.fold(at, arg).Str())
		}
		longest = max(longest, lengths[i])
	}
	for i, arg := range args {
		if lengths[i] < longest {
			args[i] = c.call(at, "rpad", arg, plan.Int(longest)).Labelled(func() string { return plan.Pretty(arg) })
		}
	}
}
