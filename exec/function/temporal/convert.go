package temporal

import (
	"errors"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// exactly refuses the implicit casts of a function's one argument.
func exactly(t *types.Type, bind fn.Binder) fn.Binder {
	return fn.Rewrite(1, func(c *fn.Call) *plan.Expr {
		c.Require(0, coerce.Type(t))
		return bind(c)
	})
}

func sinceEpoch(unit int64) fn.Binder {
	return exactly(types.Timestamp, fn.Map1(func(t fn.Timestamp) int64 { return datetime.FloorDiv(int64(t), unit) }))
}

func fromEpoch(unit int64) fn.Binder {
	return fn.Rewrite(1, func(c *fn.Call) *plan.Expr {
		c.Require(0, coerce.Integral)
		return fn.Try1(func(n int64) (fn.Timestamp, error) {
			micros, ok := datetime.MulExact(n, unit)
			return fn.Timestamp(micros), inRange(ok)
		})(c)
	})
}

func fromSeconds(c *fn.Call) *plan.Expr {
	c.Arity(1, 1)
	switch t := c.Require(0, coerce.Numeric); {
	case t.IsIntegral():
		return fromEpoch(datetime.Second)(c)
	case t.IsFloating():
		return plan.Cast(c.Args[0], types.Timestamp, plan.CastLegacy, c.Env)
	}
	return fn.Try1(func(seconds vector.Cell) (fn.Timestamp, error) {
		low, ok := decimal.Rescale(seconds.Decimal(), seconds.Type().Scale, 6, decimal.Floor)
		if high, _ := decimal.Rescale(seconds.Decimal(), seconds.Type().Scale, 6, decimal.Ceiling); low != high {
			return 0, sqlerr.Unclassified.Errorf("A timestamp holds no fraction of a microsecond. Round the seconds to 6 digits.")
		}
		return fn.Timestamp(low.Lo), inRange(ok && low.IsInt64())
	})(c)
}

// patterned binds a function whose second argument is a datetime pattern.
func patterned(c *fn.Call, t *types.Type, parsing bool, f func(*vector.Vector, *datetime.Pattern, []vector.Cell) error) *plan.Expr {
	if c.Env.Setting("spark.sql.legacy.timeParserPolicy") == "LEGACY" {
		c.Fail(sqlerr.Unsupported("datetime patterns under spark.sql.legacy.timeParserPolicy=LEGACY"))
	}
	return fn.Compiled(c, t, 1, func(s string) (*datetime.Pattern, error) {
		p, err := datetime.CompilePattern(s, parsing)
		// No older Spark had this type, so there is no older reading of the pattern to point to.
		if t.Kind == types.KindTimestampNTZ && sqlerr.InconsistentBehaviorCrossVersion.Sub("DATETIME_PATTERN_RECOGNITION").Has(err) {
			err = sqlerr.InvalidDatetimePattern.Sub("WITH_SUGGESTION").Errorf("%w", errors.Unwrap(err))
		}
		return p, err
	}, f)
}

func dateFormat(c *fn.Call) *plan.Expr {
	c.Takes(types.Timestamp, types.String)
	if pattern, ok := c.Literal(1); ok && datetime.PrintsOnlyDate(pattern.Str()) {
		c.Args[0] = c.To(c.Args[0], types.Date) // days are few, so each is printed once
		return patterned(c, types.String, false, func(out *vector.Vector, p *datetime.Pattern, args []vector.Cell) (err error) {
			out.Data, err = p.AppendDate(out.Data, int32(args[0].Int()))
			out.EndRow()
			return err
		})
	}
	z := c.Zone()
	return patterned(c, types.String, false, func(out *vector.Vector, p *datetime.Pattern, args []vector.Cell) (err error) {
		out.Data, err = p.Append(out.Data, args[0].Int(), z)
		out.EndRow()
		return err
	})
}

func fromUnixTime(c *fn.Call) *plan.Expr {
	c.Takes(types.BigInt, types.String)
	return c.Call("date_format", c.Call("timestamp_seconds", c.Args[0]), c.Args[1])
}

// parseAs reads the first argument by the pattern in the second. A date or timestamp needs no reading.
func parseAs(c *fn.Call, t *types.Type) *plan.Expr {
	c.Want(coerce.Type(types.String, types.Date, types.Timestamp, types.TimestampNTZ), coerce.Type(types.String))
	if !c.Is(0, types.KindString) {
		return c.To(c.Args[0], t)
	}
	session := c.ZoneFor(t)
	return c.Step("parse by pattern"+map[bool]string{true: " or null"}[c.NullOnError], fn.Lenient(func(c *fn.Call) *plan.Expr {
		return patterned(c, t, true, func(out *vector.Vector, p *datetime.Pattern, args []vector.Cell) error {
			st, ok := p.Parse(args[0].Str())
			z := session
			if st.Zone != nil && t.Kind == types.KindTimestamp {
				z = datetime.ZoneOf(st.Zone)
			}
			x, fits := z.At(st.Days, st.Clock)
			if !ok || !fits {
				return sqlerr.CannotParseTimestamp.Errorf("'%.200s' does not match the pattern '%s', or is no real time. Use try_to_timestamp to get NULL.", args[0].Str(), args[1].Str())
			}
			out.AppendInt(x)
			return nil
		})
	}), c.Args...)
}

func castArgument(c *fn.Call, t *types.Type) *plan.Expr {
	if c.NullOnError {
		return plan.Cast(c.Args[0], t, plan.CastLegacy, c.Env)
	}
	return c.To(c.Args[0], t)
}

func toTimestamp(fixed *types.Type) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		t := orDefault(c, fixed)
		if c.Arity(1, 2); len(c.Args) == 2 {
			return parseAs(c, t)
		}
		want := coerce.Type(types.String, types.Date, types.Timestamp, types.TimestampNTZ)
		if t.Kind == types.KindTimestamp {
			want = coerce.OneOf(want, coerce.Numeric)
		}
		c.Coerce(0, want)
		return castArgument(c, t)
	}
}

func toDate(c *fn.Call) *plan.Expr {
	if c.Arity(1, 2); len(c.Args) == 2 {
		return c.To(parseAs(c, types.Timestamp), types.Date)
	}
	c.Coerce(0, coerce.Type(types.String, types.Date, types.Timestamp, types.TimestampNTZ))
	return castArgument(c, types.Date)
}

func unixTimestamp(c *fn.Call) *plan.Expr {
	c.Defaults(0, c.Call("current_timestamp"), plan.String("yyyy-MM-dd HH:mm:ss"))
	c.Require(0, coerce.Type(types.String, types.Date, types.Timestamp, types.TimestampNTZ))
	c.Require(1, coerce.Type(types.String))
	t := types.Timestamp
	if c.Is(0, types.KindTimestampNTZ) {
		t = types.TimestampNTZ
	}
	return c.Step("whole seconds", fn.Map1(func(t vector.Cell) int64 { return t.Int() / datetime.Second }), parseAs(c, t))
}
