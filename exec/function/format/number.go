package format

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// group puts commas among the digits before the point.
func group(number string, size int) string {
	end := strings.IndexByte(number+".", '.')
	for at := end - size; at > 0; at -= size {
		number = number[:at] + "," + number[at:]
	}
	return number
}

// fixed returns a number's text with so many places, rounded half to even.
func fixed(c vector.Cell, places int) string {
	t := c.Type()
	if t.IsFloating() {
		if whole, fraction, _ := strings.Cut(strconv.FormatFloat(c.Float(), 'f', -1, 64), "."); len(fraction) <= places {
			return strings.TrimSuffix(whole+"."+fraction+strings.Repeat("0", places-len(fraction)), ".") // Java has no more digits than the shortest text
		}
		return strconv.FormatFloat(c.Float(), 'f', places, 64)
	}
	digits, kept := c.Value().Decimal(), min(places, t.Scale)
	rounded, _ := decimal.Rescale(digits.Abs(), t.Scale, kept, decimal.HalfEven)
	text := "-"[:max(0, -digits.Sign())] + string(decimal.Append(nil, rounded, kept))
	if kept == 0 && places > 0 {
		text += "."
	}
	return text + strings.Repeat("0", places-kept)
}

// decimalPattern is the part of java.text.DecimalFormat's patterns that is built: a prefix, digits and a suffix.
var decimalPattern = regexp.MustCompile(`^([^#0,.;%'E\x{2030}\x{a4}]*)([#,]*[0,]*)(?:\.(0*)(#*))?([^#0,.;%'E\x{2030}\x{a4}]*)$`)

func formatNumber(c *fn.Call) *plan.Expr {
	c.Want(coerce.Numeric, coerce.Type(types.Int, types.String))
	return fn.Try2(func(x, how vector.Cell) (string, error) {
		const mostPlaces = 340
		pattern := "#,##0"
		switch {
		case how.Type().Kind != types.KindString && how.Int() < 0:
			return "", fn.ErrNull
		case x.Type().IsFloating() && math.IsNaN(x.Float()):
			return "NaN", nil
		case x.Type().IsFloating() && math.IsInf(x.Float(), 0):
			return "-"[:vector.Count(x.Float() < 0)] + "∞", nil
		case how.Type().Kind == types.KindString:
			if how.Str() != "" {
				pattern = how.Str()
			}
		default:
			return conversion{flags: ","}.signed(fixed(x, min(int(how.Int()), mostPlaces))), nil
		}
		return byDecimalPattern(x, pattern)
	})(c)
}

func byDecimalPattern(x vector.Cell, pattern string) (string, error) {
	m := decimalPattern.FindStringSubmatch(pattern)
	if m == nil || strings.HasSuffix(m[2], ",") {
		return "", sqlerr.Unsupported("the number pattern '%s'", pattern)
	}
	text, negative := strings.CutPrefix(fixed(x, len(m[3])+len(m[4])), "-")
	whole, fraction, _ := strings.Cut(text, ".")
	fraction = fraction[:len(m[3])] + strings.TrimRight(fraction[len(m[3]):], "0")
	least := strings.Count(m[2], "0")
	if whole == "0" && least == 0 && m[3] != "" {
		whole = ""
	}
	whole = strings.Repeat("0", max(0, least-len(whole))) + whole
	if comma := strings.LastIndexByte(m[2], ','); comma >= 0 {
		whole = group(whole, len(m[2])-comma-1)
	}
	if negative {
		m[1] = "-" + m[1]
	}
	return m[1] + strings.TrimSuffix(whole+"."+fraction, ".") + m[5], nil
}
