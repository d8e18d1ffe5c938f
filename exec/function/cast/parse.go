package cast

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (k caster) fromString(to *types.Type) Converter {
	var parse func(out *vector.Vector, s string) error
	switch {
	case to.Kind == types.KindBoolean:
		parse = parseBoolean
	case to.IsIntegral():
		parse = k.parseInteger
	case to.IsFloating():
		parse = parseFloat
	case to.Kind == types.KindDecimal:
		parse = parseDecimal
	case to.IsDatetime():
		parse = k.parseDatetime
	case to.IsANSIInterval():
		parse = parseANSIInterval
	case to.Kind == types.KindInterval:
		parse = parseInterval
	default:
		return nil
	}
	return func(out *vector.Vector, c vector.Cell) error { return parse(out, datetime.Trim(c.Str())) }
}

func parseBoolean(out *vector.Vector, s string) error {
	switch strings.ToLower(s) {
	case "t", "true", "y", "yes", "1":
		vector.Append(out, true)
	case "f", "false", "n", "no", "0":
		vector.Append(out, false)
	default:
		return errInvalid
	}
	return nil
}

func (k caster) parseInteger(out *vector.Vector, s string) error {
	if k.mode == plan.CastLegacy {
		if whole, fraction, found := strings.Cut(s, "."); found && strings.Trim(fraction, "0123456789") == "" {
			if s = whole; s == "" || s == "-" || s == "+" {
				s = "0"
			}
		}
	}
	x, err := strconv.ParseInt(s, 10, 8*out.Width())
	if err != nil {
		return errInvalid
	}
	return putInt(out, x)
}

// ParseFloat reads a float of 32 or 64 bits in any of Java's and Spark's spellings.
func ParseFloat(s string, bits int) (float64, bool) {
	switch n := len(s); {
	case s == "+NaN" || s == "-NaN":
		return math.NaN(), true
	case n > 1 && strings.IndexByte("dDfF", s[n-1]) >= 0 && s[n-2] <= '9':
		s = s[:n-1]
	}
	f, err := strconv.ParseFloat(s, bits)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(s, "_")
}

func parseFloat(out *vector.Vector, s string) error {
	f, ok := ParseFloat(s, 8*out.Width())
	if !ok {
		return errInvalid
	}
	out.AppendFloat(f)
	return nil
}

func parseDecimal(out *vector.Vector, s string) error {
	text, ok := decimal.Scan(s)
	if !ok {
		return errInvalid
	}
	if precision, scale := text.Shape(); precision-scale > decimal.MaxDigits {
		return sqlerr.NumericOutOfSupportedRange.Errorf("'%.200s' has more than 38 digits before its point, which no DECIMAL holds.", s)
	}
	x, ok := text.At(out.Type.Scale)
	if !ok {
		return errOverflow
	}
	return putDecimal(out, x, out.Type.Scale)
}

func (k caster) parseDatetime(out *vector.Vector, s string) error {
	var x int64
	var ok bool
	special := datetime.SpecialWall
	switch out.Type.Kind {
	case types.KindDate:
		days, parsed := datetime.ParseDate(s)
		if !parsed && k.constant {
			days, parsed = datetime.SpecialDate(s, k.zone, k.env.Now)
		}
		x, ok, special = int64(days), parsed, nil
	case types.KindTimestamp:
		x, ok = datetime.ParseTimestamp(s, k.zone)
		special = datetime.SpecialInstant
	default:
		x, ok = datetime.ParseTimestampNTZ(s)
	}
	if !ok && k.constant && special != nil {
		x, ok = special(s, k.zone, k.env.Now)
	}
	if !ok {
		return errInvalid
	}
	return putInt(out, x)
}

func parseANSIInterval(out *vector.Vector, s string) error {
	x, err := datetime.ParseANSIInterval(s, out.Type)
	if err != nil {
		return err
	}
	return putInt(out, x)
}

func parseInterval(out *vector.Vector, s string) error {
	x, err := datetime.ParseInterval(s)
	if err != nil {
		return function.ErrNull
	}
	vector.Append(out, x)
	return nil
}
