package orc

import (
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/storage/julian"
)

// maxStatisticBytes is the longest string that goes into a footer.
const maxStatisticBytes = 256

// statistics describes a column in a stripe or a file. A decimal's range is text.
type statistics struct {
	values   int64 // that are not NULL
	counted  bool
	hasNull  bool
	min, max types.Value
}

func parseStatistics(m message, isJulian, trustStrings bool) statistics {
	s := statistics{values: m.count(statsValues), counted: m.has(statsValues)}
	whole := func(part message) bool { return part.has(statsMin) && part.has(statsMax) }
	texts := m.part(statsDecimals)
	if texts == nil && trustStrings {
		texts = m.part(statsStrings)
	}
	switch integers, dates := m.part(statsIntegers), m.part(statsDates); {
	case whole(integers):
		s.min, s.max = types.IntValue(integers.signed(statsMin)), types.IntValue(integers.signed(statsMax))
	case whole(dates) && isJulian:
		s.min, s.max = types.IntValue(julian.Days(dates.signed(statsMin))), types.IntValue(julian.Days(dates.signed(statsMax)))
	case whole(dates):
		s.min, s.max = types.IntValue(dates.signed(statsMin)), types.IntValue(dates.signed(statsMax))
	case whole(texts):
		s.min, s.max = types.StringValue(string(texts.part(statsMin))), types.StringValue(string(texts.part(statsMax)))
	}
	return s
}

// extremes returns the least and greatest value as type t, or NULLs if they cannot be trusted.
func (s statistics) extremes(n *node, t *types.Type) (lo, hi types.Value) {
	switch from := n.leaf; {
	case from == nil || s.min.IsNull() || n.kind == kindChar || from.Kind == types.KindTimestamp:
	case from.Kind == types.KindDecimal:
		// Some versions of the Java writer got the ranges of decimals of up to 18 digits wrong.
		least, minErr := decimal.Parse(s.min.Str(), t.Precision, t.Scale)
		greatest, maxErr := decimal.Parse(s.max.Str(), t.Precision, t.Scale)
		if from.Equal(t) && from.Precision > 18 && minErr == nil && maxErr == nil {
			return types.DecimalValue(least), types.DecimalValue(greatest)
		}
	case from.Kind == t.Kind && (t.IsCounted() || t.Kind == types.KindString) || from.IsIntegral() && t.IsIntegral() && t.Kind > from.Kind:
		return s.min, s.max
	}
	return types.Null, types.Null
}

// further returns whichever of two values lies in the direction, -1 or 1. NULL is no value.
func further(t *types.Type, a, b types.Value, direction int) types.Value {
	if a.IsNull() {
		return b
	}
	if order, _ := types.Compare(t, b, a); order == direction && !b.IsNull() {
		return b
	}
	return a
}

func (s *statistics) add(t *types.Type, other statistics) {
	s.values, s.hasNull = s.values+other.values, s.hasNull || other.hasNull
	s.min, s.max = further(t, s.min, other.min, -1), further(t, s.max, other.max, 1)
}

func (s statistics) encode(k kind) message {
	m := message{}.withCount(statsValues, s.values)
	numbers := message{}.withSigned(statsMin, s.min.Int()).withSigned(statsMax, s.max.Int())
	switch {
	case s.min.IsNull():
	case k == kindDate:
		m = m.withPart(statsDates, numbers)
	case k != kindString:
		m = m.withPart(statsIntegers, numbers)
	case max(len(s.min.Str()), len(s.max.Str())) <= maxStatisticBytes:
		m = m.withPart(statsStrings, message{}.withPart(statsMin, []byte(s.min.Str())).withPart(statsMax, []byte(s.max.Str())))
	}
	return m.withCount(statsNull, types.BoolValue(s.hasNull).Int())
}
