package parser

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"skep/sql/ast"
	"skep/sql/decimal"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func stringLiteral(at ast.At, s string) *ast.Literal {
	return &ast.Literal{At: at, Type: types.String, Value: types.StringValue(s)}
}

func boolLiteral(at ast.At, b bool) *ast.Literal {
	return &ast.Literal{At: at, Type: types.Boolean, Value: types.BoolValue(b)}
}

func (p *parser) isMarker(n int) bool {
	return p.peek(n).key == "?" || p.peek(n).key == ":" && p.peek(n+1).kind == tWord
}

// marker reads ? or :name, and returns its value.
func (p *parser) marker() *ast.Literal {
	at, t := p.here(), p.next()
	if p.markers != "" && p.markers != t.key {
		p.failAt(at, sqlerr.InvalidQueryMixedQueryParameters.Errorf("A statement uses either ? or :name for its parameters, not both."))
	}
	p.markers, p.marked = t.key, p.at-1
	index, name := int(t.link), "?"
	if t.key == ":" {
		name = p.word()
		if slices.ContainsFunc(p.Params, func(param Param) bool { return param.Name == "" }) {
			p.failAt(at, sqlerr.AllParametersMustBeNamed.Errorf("The statement names its parameters, so each value in USING needs AS name."))
		}
		index = slices.IndexFunc(p.Params, func(param Param) bool { return param.Name == name })
	}
	if index < 0 || index >= len(p.Params) {
		p.failAt(at, sqlerr.UnboundSQLParameter.Errorf("The parameter %s has no value. Give one with EXECUTE IMMEDIATE ... USING.", name))
	}
	literal := *p.Params[index].Value
	literal.At = at
	return &literal
}

// isString reports whether a string, or a marker that may stand for one, is n tokens ahead.
func (p *parser) isString(n int) bool {
	return p.peek(n).kind == tString || len(p.Params) > 0 && p.isMarker(n)
}

// str reads adjacent strings as one.
func (p *parser) str() string {
	if p.peek(0).kind != tString && !p.isMarker(0) {
		p.unexpected("a string in single quotes")
	}
	var joined strings.Builder
	for more := true; more; more = p.isString(0) {
		if p.peek(0).kind == tString {
			joined.WriteString(p.unquote(p.text(p.next())))
			continue
		}
		literal := p.marker()
		if literal.Type.Kind != types.KindString || literal.Value.IsNull() {
			p.failAt(literal.At, sqlerr.ParseSyntaxError.Errorf("This parameter must be a string."))
		}
		joined.WriteString(literal.Value.Str())
	}
	return joined.String()
}

func (p *parser) unquote(text string) string {
	if text[0] == 'r' || text[0] == 'R' {
		return text[2 : len(text)-1]
	}
	quote, s := text[0], text[1:len(text)-1]
	if p.KeepEscapes {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		size := 1
		switch s[0] {
		case quote:
			if size = 2; !p.QuotesJoin {
				out = append(out, quote)
			}
		case '\\':
			out, size = appendEscape(out, s)
		default:
			out = append(out, s[0])
		}
		s = s[size:]
	}
	return string(out)
}

var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// appendEscape appends what the escape that starts s stands for, and returns how long the escape is.
func appendEscape(out []byte, s string) ([]byte, int) {
	if r, ok := codePoint(s, `\u`, 4, 16); ok {
		if low, ok := codePoint(s[6:], `\u`, 4, 16); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf8.AppendRune(out, utf16.DecodeRune(r, low)), 12
		}
		if utf16.IsSurrogate(r) {
			r = '?'
		}
		return utf8.AppendRune(out, r), 6
	}
	if r, ok := codePoint(s, `\U`, 8, 16); ok {
		return utf8.AppendRune(out, r), 10
	}
	if r, ok := codePoint(s, `\`, 3, 8); ok && r < utf8.RuneSelf {
		return append(out, byte(r)), 4
	}
	if text, ok := escapes[s[1]]; ok {
		return append(out, text...), 2
	}
	return append(out, s[1]), 2
}

func codePoint(s, prefix string, digits, base int) (rune, bool) {
	rest, ok := strings.CutPrefix(s, prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], base, 31)
	return rune(n), err == nil
}

// integer reads a whole number without a sign, such as a type's length.
func (p *parser) integer() int {
	if p.isMarker(0) {
		literal := p.marker()
		if !literal.Type.IsIntegral() || literal.Value.IsNull() || literal.Value.Int() < 0 {
			p.failAt(literal.At, sqlerr.ParseSyntaxError.Errorf("This parameter must be a whole number that is not negative."))
		}
		return int(literal.Value.Int())
	}
	n, err := strconv.ParseUint(p.text(p.peek(0)), 10, 31)
	if err != nil {
		p.unexpected("a whole number")
	}
	p.at++
	return int(n)
}

func (p *parser) isNumber() bool {
	return p.peek(0).kind == tNumber || p.is("-") && p.peek(1).kind == tNumber
}

// number reads a numeric literal, of which a minus sign is part, so that the least integers can be written.
func (p *parser) number() *ast.Literal {
	literal := &ast.Literal{At: p.here()}
	text := p.acceptAny("-") + strings.ToUpper(p.text(p.next()))
	digits := strings.TrimRight(text, "LSYBDF")
	var err error
	switch suffix := text[len(digits):]; {
	case suffix == "Y":
		err = setInteger(literal, digits, types.TinyInt, 8)
	case suffix == "S":
		err = setInteger(literal, digits, types.SmallInt, 16)
	case suffix == "L":
		err = setInteger(literal, digits, types.BigInt, 64)
	case suffix == "F":
		err = setFloat(literal, digits, types.Float, 32)
	case suffix == "D", suffix == "" && strings.Contains(digits, "E"):
		err = setFloat(literal, digits, types.Double, 64)
	case suffix == "BD", strings.Contains(digits, "."):
		err = setDecimal(literal, digits)
	case setInteger(literal, digits, types.Int, 32) != nil && setInteger(literal, digits, types.BigInt, 64) != nil:
		err = setDecimal(literal, digits)
	}
	p.check(literal.At, err)
	return literal
}

func outOfRange(digits string, t *types.Type) error {
	return sqlerr.InvalidNumericLiteralRange.Errorf("The number %.60s does not fit %s. Use a wider type.", digits, t)
}

func setInteger(literal *ast.Literal, digits string, t *types.Type, bits int) error {
	n, err := strconv.ParseInt(digits, 10, bits)
	if err != nil {
		return outOfRange(digits, t)
	}
	literal.Type, literal.Value = t, types.IntValue(n)
	return nil
}

func setFloat(literal *ast.Literal, digits string, t *types.Type, bits int) error {
	f, err := strconv.ParseFloat(digits, bits)
	if err != nil {
		return outOfRange(digits, t)
	}
	literal.Type, literal.Value = t, types.FloatValue(f)
	return nil
}

func setDecimal(literal *ast.Literal, text string) error {
	mantissa, exponent, _ := strings.Cut(strings.TrimPrefix(text, "-"), "E")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	shift, _ := strconv.ParseInt(exponent, 10, 32) // 0 if absent; the nearest limit if too large
	scale := len(fraction) - int(shift)
	precision := max(len(digits), 1, scale)
	if scale < 0 {
		precision -= scale
	}
	if precision > types.MaxPrecision {
		return tooPrecise(precision)
	}
	unscaled, _ := new(big.Int).SetString("0"+digits+strings.Repeat("0", max(0, -scale)), 10)
	value := decimal.Int128{Hi: new(big.Int).Rsh(unscaled, 64).Int64()}
	value.Lo = unscaled.And(unscaled, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	if text[0] == '-' {
		value = value.Neg()
	}
	literal.Type, literal.Value = types.DecimalOf(precision, max(0, scale)), types.DecimalValue(value)
	return nil
}

func tooPrecise(precision int) error {
	return sqlerr.DecimalPrecisionExceedsMaxPrecision.Errorf("A DECIMAL holds at most %d digits, not %d.", types.MaxPrecision, precision)
}

// typedLiteral reads a word and a string, such as DATE '2024-01-31'.
func (p *parser) typedLiteral() ast.Expr {
	at, word := p.here(), strings.ToUpper(p.word())
	text := p.str()
	switch word {
	case "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIME":
		return &ast.DatetimeLiteral{At: at, Keyword: word, Text: text}
	case "X":
		bytes, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
		if err != nil {
			p.failAt(at, sqlerr.InvalidTypedLiteral.Errorf("X'%s' has characters that are not hexadecimal digits.", text))
		}
		return &ast.Literal{At: at, Type: types.Binary, Value: types.StringValue(string(bytes))}
	}
	p.failAt(at, sqlerr.UnsupportedTypedLiteral.Errorf(
		"%s cannot stand before a string. The typed literals are DATE, TIMESTAMP, TIMESTAMP_LTZ, TIMESTAMP_NTZ, INTERVAL and X.", word))
	return nil
}
