package exec

import (
	"math"
	"regexp"
	"slices"
	"sync"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/types"
	"skep/storage"
)

// boundThrough turns a bound on an expression that rises or falls steadily with a stored value, such as
// from_unixtime(millis / 1000, 'yyyyMM'), into a test of that value's range: the expression is computed at both ends.
func boundThrough(b bound) (bound, bool) {
	c, e := &chain{}, b.of
	for {
		if _, _, stored := storedAt(e); stored {
			break
		}
		at, ok := steadyOperand(e)
		if !ok {
			return b, false
		}
		c.links, e = append(c.links, link{expr: e, at: at}), e.Args[at]
	}
	slices.Reverse(c.links)
	return bound{e, storage.Bound{Misses: func(lo, hi types.Value) bool {
		lo, hi, known := c.follow(lo, hi)
		return known && b.Excludes(b.of.Type, lo, hi)
	}}}, true
}

// steadyCalls gives the number of leading operands in any one of which a function is monotone, and NULL with it.
var steadyCalls = map[string]int{
	"+": 2, "-": 2, "*": 2, "/": 1, "div": 1, "negative": 1, "floor": 1, "ceil": 1, "ceiling": 1, "round": 1, "bround": 1,
	"date_add": 2, "dateadd": 2, "date_sub": 2, "datediff": 2, "date_diff": 2, "add_months": 1, "year": 1, "trunc": 1,
	"unix_date": 1, "date_from_unix_date": 1, "timestamp_seconds": 1, "timestamp_millis": 1, "timestamp_micros": 1,
	"unix_seconds": 1, "unix_millis": 1, "unix_micros": 1, "whole seconds": 1,
	"from_utc_timestamp": 1, "to_utc_timestamp": 1, "date_format": 1,
}

// sortablePattern matches the patterns whose texts sort as their times do.
var sortablePattern = regexp.MustCompile(`^yyyy([-/]?MM([-/]?dd( ?HH(:?mm(:?ss)?)?)?)?)?$`)

// steadyOperand returns the only operand of e that is no constant, if e is monotone in it.
func steadyOperand(e *plan.Expr) (at int, ok bool) {
	varies := func(arg *plan.Expr) bool { return arg.Op != plan.OpLiteral }
	if at = slices.IndexFunc(e.Args, varies); at < 0 || slices.ContainsFunc(e.Args[at+1:], varies) {
		return 0, false
	}
	from := e.Args[at].Type
	switch {
	case !from.IsNumeric() && !from.IsDatetime():
		return 0, false
	case e.Op == plan.OpCast:
		return at, e.Type.IsNumeric() || e.Type.IsDatetime() || from.IsDatetime() && e.Type.Equal(types.String)
	case e.Op != plan.OpCall || at >= steadyCalls[e.Name]:
		return 0, false
	case e.Name == "div":
		return at, from.IsIntegral() // a quotient of decimals wraps around in any mode
	case e.Name == "date_format":
		return at, isPlainText(e.Type) && sortablePattern.MatchString(e.Args[1].Value.Str())
	}
	// Months take several days to a month's last, and so mix up their times of day.
	return at, !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool {
		return arg.Type.Kind == types.KindInterval || arg.Type.Kind == types.KindYearMonth && from.Kind != types.KindDate
	})
}

// chain is an expression's steps, from the stored value up. Workers share it.
type chain struct {
	mu    sync.Mutex
	links []link
}

// link is one step of a chain, in its operand at.
type link struct {
	expr *plan.Expr
	at   int

	program *eval.Program // nil until it is needed
	ends    *vector.Batch
}

// follow returns a range that holds the chain's results for all values from lo to hi, if none of those can raise or be NULL.
func (c *chain) follow(lo, hi types.Value) (_, _ types.Value, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known = true
	for i := 0; i < len(c.links) && known; i++ {
		lo, hi, known = c.links[i].follow(lo, hi)
	}
	return lo, hi, known
}

// clockSlack is more than any change of the clocks, so local times keep the order of instants that are this far apart.
const clockSlack = 2 * datetime.Day

func (l *link) follow(lo, hi types.Value) (_, _ types.Value, known bool) {
	from := l.expr.Args[l.at].Type
	if !isOrdinary(from, lo) || !isOrdinary(from, hi) || l.program == nil && l.compile() != nil {
		return lo, hi, false
	}
	if from.IsDatetime() && from.Kind != types.KindDate && !l.expr.Type.IsNumeric() {
		lo, hi = types.IntValue(lo.Int()-clockSlack), types.IntValue(hi.Int()+clockSlack)
	}
	l.ends.Reset()
	for i, end := range []types.Value{lo, hi} {
		if l.ends.Cols[0].AppendValue(end); !l.ends.Cols[0].Cell(i).Value().Identical(end) { // a table format's range may pass the type's
			return lo, hi, false
		}
	}
	l.ends.N = 2
	results, err := l.program.Run(l.ends)
	if err != nil {
		return lo, hi, false
	}
	lo, hi = results.Cols[0].Cell(0).Value(), results.Cols[0].Cell(1).Value()
	order, ordered := types.Compare(l.expr.Type, lo, hi)
	if order > 0 {
		lo, hi = hi, lo
	}
	return lo, hi, ordered && isOrdinary(l.expr.Type, lo) && isOrdinary(l.expr.Type, hi)
}

// compile takes the step as ANSI mode would, so that an overflow raises where it might wrap around.
func (l *link) compile() (err error) {
	operand, e := plan.Column{Type: l.expr.Args[l.at].Type}, new(*l.expr)
	e.Args = slices.Clone(e.Args)
	if e.Args[l.at] = operand.Ref(); e.Op == plan.OpCast {
		e.Mode = plan.CastANSI
	} else if e.Type.IsIntegral() && operand.Type.IsIntegral() && !e.Env.ANSI {
		strict := *e.Env
		strict.ANSI = true
		if e, err = strict.Call(e.Name, e.Args...); err != nil {
			return err
		}
	}
	l.ends = vector.NewBatch([]*types.Type{operand.Type})
	l.program, err = eval.Compile([]*plan.Expr{e}, []plan.Column{operand})
	return err
}

// isOrdinary reports whether v is finite, or a time whose year has four digits in any zone. Sums of such days cannot wrap around.
func isOrdinary(t *types.Type, v types.Value) bool {
	switch {
	case v.IsNull():
		return false
	case t.IsFloating():
		return math.Abs(v.Float()) <= math.MaxFloat64
	case !t.IsDatetime():
		return true
	}
	day := v.Int()
	if t.Kind != types.KindDate {
		day /= datetime.Day
	}
	return day >= datetime.Days(1000, 1, 10) && day < datetime.Days(9999, 12, 20)
}
