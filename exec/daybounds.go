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

// daysBeneath turns a bound on such as year(d) or to_date(ts) into the days of that argument.
func daysBeneath(b bound) (_ days, arg *plan.Expr, ok bool) {
	switch e := b.of; {
	case e.Op == plan.OpCall && e.Name == "year" && e.Args[0].Type.Kind == types.KindDate:
		start := func(year int64) int64 { return datetime.Days(int(min(max(year, -1e6), 1e6)), 1, 1) }
		first, last := ends(b)
		return days{start(first), start(min(last, 1e6)+1) - 1}, e.Args[0], true
	case !e.Type.IsDatetime():
	case e.Op == plan.OpCast && e.Args[0].Type.IsDatetime():
		return daysOf(b).widened(1, 1), e.Args[0], true // no zone is a day from UTC
	case e.Op == plan.OpCall && e.Name == "trunc":
		return daysOf(b).untruncated(e.Args[1]), e.Args[0], true
	case e.Op == plan.OpCall && e.Name == "date_trunc":
		return daysOf(b).untruncated(e.Args[0]), e.Args[1], true
	}
	return days{}, nil, false
}

func ends(b bound) (first, last int64) {
	if first, last = math.MinInt64, math.MaxInt64; !b.Min.IsNull() {
		first = b.Min.Int()
	}
	if !b.Max.IsNull() {
		last = b.Max.Int()
	}
	return first, last
}

func daysOf(b bound) days {
	first, last := ends(b)
	if b.of.Type.Kind != types.KindDate {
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

// boundOn returns the bound on a date or timestamp that falls on these days.
func (d days) boundOn(e *plan.Expr) bound {
	perDay := datetime.Day
	if e.Type.Kind == types.KindDate {
		perDay = 1
	}
	b := bound{of: e}
	if d.first > -openDay {
		b.Min = types.IntValue(min(d.first, openDay) * perDay)
	}
	if d.last < openDay {
		b.Max = types.IntValue((max(d.last, -openDay)+1)*perDay - 1)
	}
	return b
}
