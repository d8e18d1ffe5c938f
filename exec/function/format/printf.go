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
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var specifier = regexp.MustCompile(`^%(?:(\d{1,4})\$)?([-#+ 0,(<]*)(\d{0,6})(?:\.(\d{1,3}))?([a-zA-Z%])`)

func formatString(c *fn.Call) *plan.Expr {
	c.Arity(1, fn.Many)
	c.Coerce(0, coerce.Type(types.String))
	return c.RowsWith(types.String, 0, func() fn.RowFunc {
		var templates fn.Patterns[template]
		return func(out *vector.Vector, args []vector.Cell) error {
			if args[0].IsNull() {
				return fn.ErrNull
			}
			t, err := templates.Get(args[0].Str(), parseTemplate)
			if err == nil {
				out.Data, err = t.append(out.Data, args[1:])
			}
			out.EndRow()
			return err
		}
	})
}

// template is a format of java.util.Formatter.
type template struct {
	conversions []conversion
	end         string
}

type conversion struct {
	before, source   string
	argument         int
	flags            string
	width, precision int
	verb             byte
}

func parseTemplate(format string) (t template, _ error) {
	var text strings.Builder
	for next, at := 0, -1; ; {
		plain := strings.IndexByte(format, '%')
		if plain < 0 {
			t.end = text.String() + format
			return t, nil
		}
		m := specifier.FindStringSubmatch(format[plain:])
		if m == nil {
			return t, sqlerr.Unclassified.Errorf("The format has a %% that starts no conversion, at '%.20s'. Write %%%% for a percent sign.", format[plain:])
		}
		text.WriteString(format[:plain])
		format = format[plain+len(m[0]):]
		switch position, _ := strconv.Atoi(m[1]); {
		case m[5] == "%" || m[5] == "n":
			width, _ := strconv.Atoi(m[3])
			text.Write(conversion{flags: m[2], width: width}.pad(nil, strings.Replace(m[5], "n", "\n", 1)))
			continue
		case m[1] != "" && position == 0:
			return t, fn.InvalidParameter("ZERO_INDEX", "The arguments of a format are counted from 1.")
		case position > 0:
			at = position - 1
		case !strings.Contains(m[2], "<"):
			at, next = next, next+1
		}
		spec := conversion{before: text.String(), source: m[0], argument: at, flags: m[2], precision: -1, verb: m[5][0]}
		if spec.width, _ = strconv.Atoi(m[3]); m[4] != "" {
			spec.precision, _ = strconv.Atoi(m[4])
		}
		t.conversions = append(t.conversions, spec)
		text.Reset()
	}
}

func (t template) append(dst []byte, args []vector.Cell) ([]byte, error) {
	for _, spec := range t.conversions {
		if spec.argument < 0 || spec.argument >= len(args) {
			return dst, sqlerr.Unclassified.Errorf("The format has no argument for %s.", spec.source)
		}
		text, ok := spec.text(args[spec.argument])
		if !ok {
			return dst, sqlerr.Unsupported("the conversion %s for a value of %s", spec.source, args[spec.argument].Type())
		}
		dst = spec.pad(append(dst, spec.before...), text)
	}
	return append(dst, t.end...), nil
}

func (s conversion) has(flag string) bool { return strings.Contains(s.flags, flag) }

func (s conversion) text(c vector.Cell) (string, bool) {
	switch t, verb := c.Type(), s.verb|0x20; {
	case verb == 'b':
		return s.shortened(strconv.FormatBool(!c.IsNull() && (t.Kind != types.KindBoolean || c.Bool()))), true
	case verb == 's' || c.IsNull():
		var text string
		switch {
		case t.IsCounted() && !c.IsNull():
			text = strconv.FormatInt(c.Int(), 10)
		case t.Kind == types.KindString && !c.IsNull():
			text = c.Str()
		default:
			text = string(cast.Printer{Scientific: true}.Append(nil, c))
		}
		return s.shortened(text), true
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

func (s conversion) shortened(text string) string {
	if s.precision < 0 {
		return text
	}
	return fmt.Sprintf("%.*s", s.precision, text)
}

// float rounds the shortest text half up, as Java does.
func (s conversion) float(f float64) string {
	if math.IsNaN(f) {
		return "NaN"
	} else if math.IsInf(f, 0) {
		s.flags = strings.ReplaceAll(s.flags, ",", "")
		return s.signed(string(types.AppendFloat(nil, f, 64)))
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
	text := strconv.FormatFloat(f, style, s.precision, 64)
	if s.precision == 0 && s.has("#") {
		point := strings.IndexByte(text+"e", 'e')
		text = text[:point] + "." + text[point:]
	}
	return s.signed(text)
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
		return append(append(dst, text...), strings.Repeat(" ", missing)...)
	case s.has("0") && !strings.ContainsAny(text, "nN"): // not NaN, Infinity or null
		digits := strings.TrimLeft(text, "+- (")
		if s.verb|0x20 == 'x' && s.has("#") {
			digits = digits[len("0x"):]
		}
		return append(append(append(dst, text[:len(text)-len(digits)]...), strings.Repeat("0", missing)...), digits...)
	}
	return append(append(dst, strings.Repeat(" ", missing)...), text...)
}
