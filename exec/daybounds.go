package exec

import (
	"math"
	"strings"

	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/types"
)

// days is a range of dates. An end past any date is open.
type days struct{ first, last int64 }

// openDay is further from 1970 than the dates that get a bound, and near enough for a timestamp.
const openDay = 100_000_000

// unitDays is the length of the units that dates and times are truncated to, rounded up.
var unitDays = map[string]int64{
	"year": 366, "yyyy": 366, "yy": 366, "quarter": 92, "month": 31, "mon": 31, "mm": 31, "week": 7,
	"day": 1, "dd": 1, "hour": 1, "minute": 1, "second": 1,
}

// boundBeneath turns a bound on e, such as year(d) or to_date(ts), into one on the column that e follows.
func boundBeneath(e *plan.Expr, b bound) (bound, bool) {
	switch {
	case e.Op == plan.OpColumn:
		b.col = e.Column()
		return b, true
	case e.Op == plan.OpCall && e.Name == "year" && e.Args[0].Type.Kind == types.KindDate:
		start := func(year int64) int64 { return datetime.Days(int(min(max(year, -1e6), 1e6)), 1, 1) }
		first, last := ends(b)
		return days{start(first), start(min(last, 1e6)+1) - 1}.beneath(e.Args[0])
	case !e.Type.IsDatetime():
	case e.Op == plan.OpCast && e.Args[0].Type.IsDatetime():
		return daysOf(e.Type, b).widened(1, 1).beneath(e.Args[0]) // no zone is a day from UTC
	case e.Op == plan.OpCall && e.Name == "trunc":
		return daysOf(e.Type, b).untruncated(e.Args[1]).beneath(e.Args[0])
	case e.Op == plan.OpCall && e.Name == "date_trunc":
		return daysOf(e.Type, b).untruncated(e.Args[0]).beneath(e.Args[1])
	}
	return b, false
}

func ends(b bound) (first, last int64) {
	if first, last = math.MinInt64, math.MaxInt64; !b.min.IsNull() {
		first = b.min.Int()
	}
	if !b.max.IsNull() {
		last = b.max.Int()
	}
	return first, last
}

func daysOf(t *types.Type, b bound) days {
	first, last := ends(b)
	if t.Kind != types.KindDate {
		first, last = datetime.FloorDiv(first, datetime.Day), datetime.FloorDiv(last, datetime.Day)
	}
	return days{min(max(first, -2*openDay), 2*openDay), min(max(last, -2*openDay), 2*openDay)}
}

func (d days) widened(before, after int64) days { return days{d.first - before, d.last + after} }

// untruncated returns the days that may be truncated to one of d. A change of the clocks can move either end by a day.
func (d days) untruncated(unit *plan.Expr) days {
	if unit.Op == plan.OpLiteral && !unit.Value.IsNull() {
		if length, known := unitDays[strings.ToLower(unit.Value.Str())]; known {
			return d.widened(1, length+1)
		}
	}
	return d.widened(1, 4*openDay)
}

// beneath is boundBeneath for a date or timestamp that falls on these days.
func (d days) beneath(e *plan.Expr) (bound, bool) {
	perDay := datetime.Day
	if e.Type.Kind == types.KindDate {
		perDay = 1
	}
	b := bound{min: types.Null, max: types.Null}
	if d.first > -openDay {
		b.min = types.IntValue(min(d.first, openDay) * perDay)
	}
	if d.last < openDay {
		b.max = types.IntValue((max(d.last, -openDay)+1)*perDay - 1)
	}
	return boundBeneath(e, b)
}
