package format

import (
	"regexp"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/decimal"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// picture is a number format such as S$999,990.00, with G and D turned into their marks.
type picture struct {
	front, back     string // S, MI or PR, or empty
	dollar          string
	whole, fraction string
	point           string
	typ             *types.Type
}

var pictureSyntax = regexp.MustCompile(`^(S|MI)?(\$?)((?:[09]+(?:,[09]+)*)?)(?:(\.)([09]*))?(S|MI|PR)?$`)

func compilePicture(c *fn.Call) picture {
	c.Coerce(1, coerce.Type(types.String))
	written := c.Const(1)
	if written.IsNull() {
		return picture{typ: types.DecimalOf(10, 0)}
	}
	m := pictureSyntax.FindStringSubmatch(strings.NewReplacer("G", ",", "D", ".").Replace(strings.ToUpper(written.Str())))
	if m == nil || m[3]+m[5] == "" || m[1] == m[6] && m[1] != "" {
		c.Fail(sqlerr.InvalidFormat.Sub("UNEXPECTED_TOKEN").Errorf(
			"'%s' is not a number format. Its order is [MI|S] [$] digits 0 or 9 with , or G [. or D, digits] [PR|MI|S].", written.Str()))
	}
	precision := len(m[3]) - strings.Count(m[3], ",") + len(m[5])
	if precision > types.MaxPrecision {
		c.Fail(sqlerr.DecimalPrecisionExceedsMaxPrecision.Errorf("A number format has at most 38 digits, not %d.", precision))
	}
	return picture{front: m[1], dollar: m[2], whole: m[3], point: m[4], fraction: m[5], back: m[6], typ: types.DecimalOf(precision, len(m[5]))}
}

// cutSigns removes the signs that the picture allows.
func (p picture) cutSigns(s string) (rest string, negative bool) {
	if inner, ok := strings.CutPrefix(s, "<"); ok && p.back == "PR" {
		if inner, ok = strings.CutSuffix(inner, ">"); ok {
			s, negative = inner, true
		}
	}
	allows := func(mark string, sign byte) bool {
		return sign == '-' && mark == "MI" || (sign == '-' || sign == '+') && mark == "S"
	}
	if s != "" && allows(p.front, s[0]) {
		s, negative = s[1:], negative != (s[0] == '-')
	}
	if last := len(s) - 1; last >= 0 && allows(p.back, s[last]) {
		s, negative = s[:last], negative != (s[last] == '-')
	}
	return s, negative
}

func (p picture) parse(s string) (decimal.Int128, bool) {
	s, negative := p.cutSigns(strings.Join(strings.Fields(s), ""))
	s, ok := strings.CutPrefix(s, p.dollar)
	whole, fraction, pointed := strings.Cut(s, ".")
	if !ok || pointed && p.point == "" || len(fraction) > len(p.fraction) || len(whole) > len(p.whole) || strings.Trim(fraction, "0123456789") != "" {
		return decimal.Int128{}, false
	}
	// The digits align at the point. A group that starts with 0 must be whole.
	unused, shape := p.whole[:len(p.whole)-len(whole)], p.whole[len(p.whole)-len(whole):]
	for i := range len(whole) {
		ok = ok && (shape[i] == ',' && whole[i] == ',' || shape[i] != ',' && whole[i]-'0' <= 9)
	}
	if !ok || strings.HasPrefix(unused, "0") || strings.Contains(unused, ",0") {
		return decimal.Int128{}, false
	}
	x, err := decimal.Parse(strings.ReplaceAll(whole, ",", "")+"."+fraction, p.typ.Precision, p.typ.Scale)
	if negative {
		x = x.Neg()
	}
	return x, err == nil
}

func toNumber(c *fn.Call) *plan.Expr {
	c.Takes(types.String, types.String)
	p := compilePicture(c)
	return c.Rows(p.typ, fn.Strict, func(out *vector.Vector, args []vector.Cell) error {
		x, ok := p.parse(args[0].Str())
		if !ok {
			return sqlerr.InvalidFormat.Sub("MISMATCH_INPUT").Errorf("'%.200s' does not match the number format '%s'.", args[0].Str(), args[1].Str())
		}
		out.AppendDecimal(x)
		return nil
	})
}

// digits lays a number's digits over the picture's. Where they do not fit, it gives #.
func (p picture) digits(x decimal.Int128, scale int) string {
	whole, fraction, _ := strings.Cut(string(decimal.Append(nil, x.Abs(), scale)), ".")
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	if len(whole) > p.typ.Precision-p.typ.Scale {
		whole = strings.Repeat("#", p.typ.Precision-p.typ.Scale)
		fraction = strings.Repeat("#", p.typ.Scale)
	}
	if len(fraction) > p.typ.Scale {
		whole, fraction = strings.Repeat("#", p.typ.Precision-p.typ.Scale), strings.Repeat("#", p.typ.Scale)
	}
	var laid []byte
	missing := p.typ.Precision - p.typ.Scale - len(whole)
	for i, mark := range []byte(p.whole) {
		switch {
		case mark == ',' && laid[i-1]-'0' <= 9:
		case mark == ',':
			mark = ' '
		case missing == 0:
			mark, whole = whole[0], whole[1:]
		case p.whole[1+strings.LastIndexByte(p.whole[:i], ',')] == '0': // each group has its own filling
			mark, missing = '0', missing-1
		default:
			mark, missing = ' ', missing-1
		}
		laid = append(laid, mark)
	}
	return string(laid) + p.point + fraction + strings.Repeat("0", len(p.fraction)-len(fraction))
}

func (p picture) print(x decimal.Int128, scale int) string {
	marks := map[string][2]string{"S": {"+", "-"}, "MI": {" ", "-"}, "PR": {"  ", ">"}}
	negative := max(0, -x.Sign())
	front := marks[p.front][negative]
	if p.back == "PR" && negative == 1 {
		front = "<" + front
	}
	text := p.dollar + p.digits(x, scale)
	number := strings.TrimLeft(text, " ") // a sign stays next to the number
	text = text[:len(text)-len(number)] + front + number
	text, lonePoint := strings.CutSuffix(strings.Replace(text, " .", "0.", 1), ".")
	back := marks[p.back][negative] + " "[:vector.Count(lonePoint)]
	if trimmed := strings.TrimRight(text, " "); back != "" && back[0] != ' ' {
		return trimmed + back + text[len(trimmed):]
	}
	return text + back
}

func toChar(c *fn.Call) *plan.Expr {
	c.Arity(2, 2)
	switch {
	case c.Type(0).IsDatetime():
		return relabelled(c, c.Call("date_format", c.Args...))
	case c.Is(0, types.KindBinary):
		e := binaryToChar(c)
		if c.Name == "to_char" {
			return relabelled(c, e)
		}
		c.Label = func() string { return plan.PrettyCall(c.Name, e.Args...) }
		return e
	}
	c.Coerce(0, coerce.AnyDecimal)
	p := compilePicture(c)
	c.Shown = "to_char"
	return fn.Map2(func(x vector.Cell, _ string) string { return p.print(x.Decimal(), x.Type().Scale) })(c)
}

// relabelled names the column after the function that does the work.
func relabelled(c *fn.Call, e *plan.Expr) *plan.Expr {
	c.Label = func() string { return plan.Pretty(e) }
	return e
}

func binaryToChar(c *fn.Call) *plan.Expr {
	if !c.Is(1, types.KindString) || !c.Args[1].Foldable() {
		c.Fail(sqlerr.NonFoldableArgument.Errorf("The format of %s must be a constant string.", c.Name))
	}
	switch format := strings.ToLower(strings.TrimSpace(c.Const(1).Str())); format {
	case "hex", "base64":
		return c.Call(format, c.Args[0])
	case "utf-8":
	default:
		c.Fail(fn.InvalidParameter("BINARY_FORMAT", "The format of a BINARY is hex, base64 or utf-8, not '%s'.", format))
	}
	return c.Call("decode", c.Args[0], plan.String("utf-8"))
}
