// Package format holds the functions that print and read values by a format.
package format

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Func("format_string printf", formatString),
		fn.Func("format_number", formatNumber),
		fn.Func("to_number", toNumber),
		fn.Func("try_to_number", fn.OrNull(toNumber)),
		fn.Func("to_char to_varchar", toChar),
	}
}

var specifier = regexp.MustCompile(`^%(?:(\d{1,4})\$)?([-#+ 0,(<]*)(\d{0,6})(?:\.(\d{1,3}))?([a-zA-Z%])`)

func formatString(c *fn.Call) *plan.Expr {
	c.Arity(1, fn.Many)
	c.Coerce(0, coerce.Type(types.String))
	return c.Rows(types.String, 0, func(out *vector.Vector, args []vector.Cell) (err error) {
		if args[0].IsNull() {
			return fn.ErrNull
		}
		out.Data, err = appendFormatted(out.Data, args[0].Str(), args[1:])
		out.EndRow()
		return err
	})
}

// appendFormatted follows java.util.Formatter.
func appendFormatted(dst []byte, format string, args []vector.Cell) ([]byte, error) {
	for next, at := 0, -1; ; {
		plain := strings.IndexByte(format, '%')
		if plain < 0 {
			return append(dst, format...), nil
		}
		m := specifier.FindStringSubmatch(format[plain:])
		if m == nil {
			return dst, sqlerr.Unclassified.Errorf("The format has a %% that starts no conversion, at '%.20s'. Write %%%% for a percent sign.", format[plain:])
		}
		dst, format = append(dst, format[:plain]...), format[plain+len(m[0]):]
		switch position, _ := strconv.Atoi(m[1]); {
		case m[5] == "%" || m[5] == "n":
			dst = append(dst, strings.Replace(m[5], "n", "\n", 1)...)
			continue
		case m[1] != "" && position == 0:
			return dst, fn.InvalidParameter("ZERO_INDEX", "The arguments of a format are counted from 1.")
		case position > 0:
			at = position - 1
		case !strings.Contains(m[2], "<"):
			at, next = next, next+1
		}
		if at < 0 || at >= len(args) {
			return dst, sqlerr.Unclassified.Errorf("The format has no argument for %s.", m[0])
		}
		spec := conversion{flags: m[2], precision: -1, verb: m[5][0]}
		if spec.width, _ = strconv.Atoi(m[3]); m[4] != "" {
			spec.precision, _ = strconv.Atoi(m[4])
		}
		text, ok := spec.text(args[at])
		if !ok {
			return dst, sqlerr.Unsupported("the conversion %s for a value of %s", m[0], args[at].Type())
		}
		dst = spec.pad(dst, text)
	}
}

type conversion struct {
	flags            string
	width, precision int
	verb             byte
}

func (s conversion) has(flag string) bool { return strings.Contains(s.flags, flag) }

func (s conversion) text(c vector.Cell) (string, bool) {
	switch t, verb := c.Type(), s.verb|0x20; {
	case verb == 'b':
		return strconv.FormatBool(!c.IsNull() && (t.Kind != types.KindBoolean || c.Bool())), true
	case verb == 's' || c.IsNull():
		text := string(cast.Printer{}.Append(nil, c))
		if t.IsCounted() && !c.IsNull() {
			text = strconv.FormatInt(c.Int(), 10)
		}
		if s.precision >= 0 {
			text = fmt.Sprintf("%.*s", s.precision, text)
		}
		return text, true
	case t.IsFloating() && (verb == 'f' || verb == 'e'):
		return s.float(c.Float()), true
	case !t.IsCounted():
	case verb == 'd':
		return s.signed(strconv.FormatInt(c.Int(), 10)), true
	case verb == 'c':
		return string(rune(c.Int())), true
	case verb == 'x' || verb == 'o':
		spare := 64 - 8*c.Vec.Width()
		return fmt.Sprintf("%"+map[bool]string{true: "#"}[s.has("#")]+string(verb), uint64(c.Int())<<spare>>spare), true
	}
	return "", false
}

// float rounds the shortest text half up, as Java does.
func (s conversion) float(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return string(types.AppendFloat(nil, f, 64))
	}
	if s.precision < 0 {
		s.precision = 6
	}
	style := s.verb | 0x20
	shortest, _, _ := strings.Cut(strconv.FormatFloat(f, style, -1, 64), "e")
	if _, fraction, _ := strings.Cut(shortest, "."); len(fraction) == s.precision+1 && fraction[s.precision] == '5' {
		f = math.Nextafter(f, 2*f)
	} else if style == 'f' && len(fraction) < s.precision {
		return s.signed(shortest + "."[min(len(fraction), 1):] + strings.Repeat("0", s.precision-len(fraction)))
	}
	return s.signed(strconv.FormatFloat(f, style, s.precision, 64))
}

func (s conversion) signed(text string) string {
	text, negative := strings.CutPrefix(text, "-")
	if s.has(",") {
		text = group(text, 3)
	}
	switch {
	case negative && s.has("("):
		return "(" + text + ")"
	case negative:
		return "-" + text
	case s.has("+"):
		return "+" + text
	case s.has(" "):
		return " " + text
	}
	return text
}

func (s conversion) pad(dst []byte, text string) []byte {
	if s.verb < 'a' {
		text = strings.ToUpper(text)
	}
	missing := max(0, s.width-utf8.RuneCountInString(text))
	switch {
	case s.has("-"):
		return append(dst, text+strings.Repeat(" ", missing)...)
	case s.has("0") && strings.ContainsAny(text, "0123456789abcdefABCDEF"):
		digits := strings.TrimLeft(text, "+- (")
		return append(dst, text[:len(text)-len(digits)]+strings.Repeat("0", missing)+digits...)
	}
	return append(dst, strings.Repeat(" ", missing)+text...)
}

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
		case x.Type().IsFloating() && math.IsNaN(x.Float()):
			return "NaN", nil
		case x.Type().IsFloating() && math.IsInf(x.Float(), 0):
			return strings.NewReplacer("+", "", "Inf", "∞").Replace(fixed(x, 0)), nil
		case how.Type().Kind == types.KindString:
			if how.Str() != "" {
				pattern = how.Str()
			}
		case how.Int() < 0:
			return "", fn.ErrNull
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
