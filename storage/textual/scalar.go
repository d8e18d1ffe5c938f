package textual

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
)

// Scalars converts between text and values that are not nested.
type Scalars struct {
	Times
	nan, positiveInf, negativeInf string
	digits                        *strings.Replacer // from the locale's form of a decimal
	localized, preferDate         bool
}

// NewScalars reads the options that bear on single values.
func NewScalars(o *Options) *Scalars {
	s := &Scalars{
		Times: newTimes(o), preferDate: o.Flag("preferDate", true), digits: strings.NewReplacer(",", ""),
		nan: o.Text("nanValue", "NaN"), positiveInf: o.Text("positiveInf", "Inf"), negativeInf: o.Text("negativeInf", "-Inf"),
	}
	if locale := o.Text("locale", ""); locale != "" {
		if sample := []rune(message.NewPrinter(language.Make(locale)).Sprintf("%.1f", 12345.6)); len(sample) == 8 {
			s.localized = true
			s.digits = strings.NewReplacer(string(sample[2]), "", string(sample[6]), ".")
		}
	}
	return s
}

// Parse appends text as a value of out's type, and reports whether it is one.
func (s *Scalars) Parse(out *vector.Vector, text string) bool {
	if x, ok := s.parsePlain(out.Type, text); ok && !out.Wide {
		out.AppendInt(x)
		return true
	}
	var value types.Value
	ok := false
	switch t := out.Type; {
	case t.Kind == types.KindString || t.Kind == types.KindBinary:
		out.AppendStr(text)
		return true
	case t.IsIntegral():
		x, err := strconv.ParseInt(text, 10, 8*out.Width())
		value, ok = types.IntValue(x), err == nil
	case t.IsFloating():
		value, ok = s.float(text, 8*out.Width())
	case t.Kind == types.KindDecimal:
		d, err := decimal.Parse(s.digits.Replace(text), t.Precision, t.Scale)
		value, ok = types.DecimalValue(d), err == nil
	case t.Kind == types.KindBoolean:
		value, ok = types.BoolValue(strings.EqualFold(text, "true")), isBoolean(text)
	case t.IsDatetime():
		value, ok = s.parseTime(t, text)
	case t.IsANSIInterval():
		x, err := datetime.ParseANSIInterval(text, t)
		value, ok = types.IntValue(x), err == nil
	case t.Kind == types.KindInterval:
		x, err := datetime.ParseInterval(text)
		value, ok = types.IntervalValue(x), err == nil
	case t.Kind == types.KindVoid:
		ok = true
	}
	if ok {
		out.AppendValue(value)
	}
	return ok
}

// parsePlain is the short way for a BIGINT, INT or DECIMAL that is only digits, a minus and a point, and needs no rounding.
func (s *Scalars) parsePlain(t *types.Type, text string) (x int64, ok bool) {
	whole, scale := 0, 0 // the most digits of each part
	switch {
	case t.Kind == types.KindBigInt:
		whole = 18
	case t.Kind == types.KindInt:
		whole = 9
	case t.Kind == types.KindDecimal && !s.localized:
		whole, scale = min(t.Precision, 18)-t.Scale, t.Scale
	}
	if whole <= 0 {
		return 0, false
	}
	digits, point := strings.TrimPrefix(text, "-"), -1
	for i := range len(digits) {
		if c := digits[i] - '0'; c <= 9 {
			x = 10*x + int64(c)
		} else if digits[i] != '.' || point >= 0 || scale == 0 {
			return 0, false
		} else {
			point = i
		}
	}
	if point < 0 {
		point = len(digits)
	} else {
		scale -= len(digits) - point - 1
	}
	for range scale {
		x *= 10
	}
	if len(digits) < len(text) {
		x = -x
	}
	return x, point > 0 && point <= whole && scale >= 0
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// float accepts what Java's parseDouble does, and the options' names for what is not finite.
func (s *Scalars) float(text string, bits int) (types.Value, bool) {
	switch text = datetime.Trim(text); text {
	case s.nan, "NaN":
		return types.FloatValue(math.NaN()), true
	case s.positiveInf, "Infinity", "+Infinity":
		return types.FloatValue(math.Inf(1)), true
	case s.negativeInf, "-Infinity":
		return types.FloatValue(math.Inf(-1)), true
	}
	if n := len(text); n > 1 && strings.IndexByte("dDfF", text[n-1]) >= 0 {
		text = text[:n-1]
	}
	f, err := strconv.ParseFloat(text, bits)
	return types.FloatValue(f), (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(text, "_nN")
}

// Append appends the text of a value that is neither nested nor NULL.
func (s *Scalars) Append(dst []byte, c vector.Cell) []byte {
	switch t := c.Type(); {
	case t.Kind == types.KindBoolean:
		return strconv.AppendBool(dst, c.Bool())
	case t.IsIntegral():
		return strconv.AppendInt(dst, c.Int(), 10)
	case t.IsFloating():
		return types.AppendFloat(dst, c.Float(), 8*c.Vec.Width())
	case t.Kind == types.KindDecimal:
		return decimal.AppendScientific(dst, c.Decimal(), t.Scale)
	case t.IsDatetime():
		return s.appendTime(dst, t, c.Int())
	case t.IsANSIInterval():
		return datetime.AppendANSIInterval(dst, c.Int(), t)
	case t.Kind == types.KindInterval:
		return datetime.AppendInterval(dst, c.Interval())
	}
	return append(dst, c.Str()...)
}

// Infer returns the narrowest type of which text is a value.
func (s *Scalars) Infer(text string) *types.Type {
	if x, err := strconv.ParseInt(text, 10, 64); err == nil && x == int64(int32(x)) {
		return types.Int
	} else if err == nil {
		return types.BigInt
	}
	if _, precision, scale, err := decimal.ParseExact(text); err == nil && scale == 0 && !strings.ContainsAny(text, "eE") {
		return types.DecimalOf(precision, 0)
	}
	if _, ok := s.float(text, 64); ok {
		return types.Double
	}
	if t := s.InferTime(text, s.preferDate); t != nil {
		return t
	}
	if isBoolean(text) {
		return types.Boolean
	}
	return types.String
}
