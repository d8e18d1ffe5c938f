package textual

import (
	"cmp"
	"fmt"

	"skep/sql/datetime"
	"skep/sql/types"
)

// Times converts dates and timestamps by the options' patterns. Without one, text is read as a cast reads it.
type Times struct {
	Zone     datetime.Zone
	inferred *types.Type
	patterns [types.KindTimestampNTZ + 1]timePattern
}

type timePattern struct {
	*datetime.Pattern
	given bool
}

func newTimes(o *Options) Times {
	pattern := func(option, usual string) timePattern {
		p, err := datetime.CompilePattern(o.Text(option, usual), false)
		o.Fail(err)
		return timePattern{p, o.Text(option, "") != ""}
	}
	return Times{Zone: o.Zone, inferred: cmp.Or(o.Timestamp, types.Timestamp), patterns: [...]timePattern{
		types.KindDate:         pattern("dateFormat", "yyyy-MM-dd"),
		types.KindTimestamp:    pattern("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]"),
		types.KindTimestampNTZ: pattern("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS]"),
	}}
}

func (s *Times) parseTime(t *types.Type, text string) (types.Value, bool) {
	p := s.patterns[t.Kind]
	var x int64
	var stamp datetime.Stamp
	var ok bool
	switch {
	case p.given:
		stamp, ok = p.Parse(text)
	case t.Kind == types.KindDate:
		stamp.Days, ok = datetime.ParseDate(text)
	case t.Kind == types.KindTimestamp:
		x, ok = datetime.ParseTimestamp(text, s.Zone)
		return types.IntValue(x), ok
	default:
		stamp, ok = datetime.ScanTimestamp(text)
		ok = ok && !stamp.TimeOnly && stamp.Zone == nil
	}
	inRange := true
	switch {
	case t.Kind == types.KindDate:
		x = int64(stamp.Days)
	case t.Kind == types.KindTimestampNTZ:
		x, inRange = datetime.Join(int64(stamp.Days), stamp.Clock)
	case stamp.Zone != nil:
		x, inRange = datetime.ZoneOf(stamp.Zone).At(stamp.Days, stamp.Clock)
	default:
		x, inRange = s.Zone.At(stamp.Days, stamp.Clock)
	}
	return types.IntValue(x), ok && inRange
}

// InferTime returns the date or timestamp type of which text is a value, or nil. A date must match its pattern exactly.
func (s *Times) InferTime(text string, dates bool) *types.Type {
	if _, ok := s.patterns[types.KindDate].Parse(text); ok && dates {
		return types.Date
	}
	for _, t := range []*types.Type{s.inferred, types.Timestamp} {
		if _, ok := s.parseTime(t, text); ok {
			return t
		}
	}
	return nil
}

func (s *Times) appendTime(dst []byte, t *types.Type, x int64) []byte {
	var zone datetime.Zone
	switch t.Kind {
	case types.KindDate:
		if year0, year10000 := int64(-719528), int64(2932897); x >= year0 && x < year10000 && !s.patterns[t.Kind].given {
			return datetime.AppendDate(dst, int32(x))
		}
		x *= datetime.Day
	case types.KindTimestamp:
		zone = s.Zone
	}
	dst, err := s.patterns[t.Kind].Append(dst, x, zone)
	if err != nil { // only the name of a zone can be missing, and its offset says the same
		return fmt.Appendf(dst, "GMT%+03d:%02d", zone.Offset(x)/datetime.Hour, max(zone.Offset(x), -zone.Offset(x))/datetime.Minute%60)
	}
	return dst
}
