package analyzer

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (c *context) datetime(e *ast.DatetimeLiteral) *plan.Expr {
	zone, keyword := datetime.ZoneOf(c.env.Zone), e.Keyword
	stamp, _ := datetime.ScanTimestamp(e.Text)
	if keyword == "TIMESTAMP" && stamp.Zone == nil && ParserOptions(c.env).TimestampNTZ {
		keyword = "TIMESTAMP_NTZ"
	}
	switch keyword {
	case "TIME":
		fail(e, sqlerr.UnsupportedTimeType, "There is no TIME type. Its literal stands only in CAST and make_timestamp. Use TIMESTAMP_NTZ or an interval.")
	case "DATE":
		days, ok := datetime.SpecialDate(e.Text, zone, c.env.Now)
		if !ok {
			days, ok = datetime.ParseDate(e.Text)
		}
		if ok {
			return plan.Literal(types.Date, types.IntValue(int64(days)))
		}
	case "TIMESTAMP_NTZ":
		wall, ok := datetime.SpecialWall(e.Text, zone, c.env.Now)
		if !ok {
			wall, ok = datetime.ParseTimestampNTZ(e.Text)
		}
		if ok {
			return plan.Literal(types.TimestampNTZ, types.IntValue(wall))
		}
	default:
		instant, ok := datetime.SpecialInstant(e.Text, zone, c.env.Now)
		if !ok {
			instant, ok = datetime.ParseTimestamp(e.Text, zone)
		}
		if ok {
			return c.env.Timestamp(instant)
		}
	}
	fail(e, sqlerr.InvalidTypedLiteral, "'%s' is not a %s. Write the year first, as in '2024-01-31' or '2024-01-31 13:45:00'.", e.Text, e.Keyword)
	return nil
}

// asTime returns a TIME literal as the interval since midnight, under the name TIME, or nil for anything else.
// As in Spark, the type is switched off, and only what consumes the literal at once takes it.
func asTime(e ast.Expr) *plan.Expr {
	written, ok := e.(*ast.DatetimeLiteral)
	if !ok || written.Keyword != "TIME" {
		return nil
	}
	text := strings.TrimPrefix(strings.TrimSpace(written.Text), "T")
	stamp, ok := datetime.ScanTimestamp("1970-01-01 " + text)
	if !ok || stamp.Zone != nil || !strings.Contains(text, ":") {
		fail(e, sqlerr.InvalidTypedLiteral, "'%s' is not a TIME. Write one such as '13:45:00'.", written.Text)
	}
	clock := plan.Literal(types.DayTime, types.IntValue(stamp.Clock))
	clock.Name, clock.Label = "TIME", func() string { return "TIME '" + clockText(stamp.Clock) + "'" }
	return clock
}

func clockText(micros int64) string {
	_, text, _ := strings.Cut(string(datetime.AppendTimestamp(nil, micros)), " ")
	return text
}

// castTime gives a TIME's text, or its seconds since midnight.
func (c *context) castTime(at *ast.Cast, clock *plan.Expr, mode plan.CastMode) *plan.Expr {
	var value *plan.Expr
	switch micros := clock.Value.Int(); {
	case at.Type.Kind == types.KindString:
		value = plan.String(clockText(micros))
	case at.Type.Kind == types.KindDecimal:
		value = plan.Literal(types.DecimalOf(11, 6), types.IntValue(micros))
	case at.Type.IsIntegral():
		value = plan.BigInt(micros / datetime.Second)
		if mode == plan.CastLegacy {
			mode = plan.CastTry // it does not wrap around
		}
	default:
		fail(at, sqlerr.DatatypeMismatch.Sub("CAST_WITHOUT_SUGGESTION"), "A TIME cannot be cast to %s.", at.Type)
	}
	written := plan.Cast(clock, at.Type.Unbound(), map[bool]plan.CastMode{true: plan.CastTry}[at.Try], c.env)
	return plan.Cast(value, written.Type, mode, c.env).Labelled(func() string { return plan.Pretty(written) })
}
