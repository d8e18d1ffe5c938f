package text

import (
	"slices"
	"strings"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// A segment is the part of a LIKE pattern between two % signs: pieces of text with an _ between each two.
type segment []string

type likePattern []segment

func compileLike(pattern string, escape rune) (likePattern, error) {
	p, piece, escaped := likePattern{nil}, []byte{}, false
	endPiece := func() { p[len(p)-1], piece = append(p[len(p)-1], string(piece)), piece[:0] }
	for _, r := range pattern {
		switch {
		case escaped && r != '_' && r != '%' && r != escape:
			return nil, sqlerr.InvalidFormat.Sub("ESC_IN_THE_MIDDLE").Errorf("In the pattern '%s', only _, %% and itself may follow the escape character.", pattern)
		case escaped:
			piece, escaped = utf8.AppendRune(piece, r), false
		case r == escape:
			escaped = true
		case r == '_':
			endPiece()
		case r == '%':
			endPiece()
			p = append(p, nil)
		default:
			piece = utf8.AppendRune(piece, r)
		}
	}
	if escaped {
		return nil, sqlerr.InvalidFormat.Sub("ESC_AT_THE_END").Errorf("The pattern '%s' ends with the escape character. Double it to match it.", pattern)
	}
	endPiece()
	return p, nil
}

func (g segment) cutPrefix(s string) (rest string, ok bool) {
	for i, piece := range g {
		if i > 0 {
			if s == "" {
				return "", false
			}
			s = s[skip(s, 1):]
		}
		if s, ok = strings.CutPrefix(s, piece); !ok {
			return "", false
		}
	}
	return s, true
}

func (g segment) isSuffix(s string) (ok bool) {
	for i, piece := range slices.Backward(g) {
		if s, ok = strings.CutSuffix(s, piece); !ok || i > 0 && s == "" {
			return false
		}
		_, size := utf8.DecodeLastRuneInString(s)
		s = s[:len(s)-size]
	}
	return true
}

// cutFirst returns what follows the segment's first match. The earliest one leaves most for the next segment.
func (g segment) cutFirst(s string) (rest string, ok bool) {
	for {
		at := strings.Index(s, g[0])
		if at < 0 {
			return "", false
		}
		if s = s[at:]; len(g) == 1 {
			return s[len(g[0]):], true
		}
		if rest, ok = g.cutPrefix(s); ok || s == "" {
			return rest, ok
		}
		s = s[skip(s, 1):]
	}
}

func (p likePattern) matches(s string) bool {
	s, ok := p[0].cutPrefix(s)
	if len(p) == 1 {
		return ok && s == ""
	}
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutFirst(s)
	}
	return ok && p[len(p)-1].isSuffix(s)
}

// needle returns the longest text that a match must be searched for, or none if its start settles it sooner.
func (p likePattern) needle() string {
	if len(p) < 3 || p[0][0] != "" {
		return ""
	}
	return slices.MaxFunc(slices.Concat(p[1:len(p)-1]...), func(a, b string) int { return len(a) - len(b) })
}

// escapeOf returns the optional third argument.
func escapeOf(c *fn.Call) string {
	if c.Arity(2, 3); len(c.Args) == 2 {
		return `\`
	}
	c.Coerce(2, coerce.Type(types.String))
	escape := c.Const(2).Str()
	if length(escape) != 1 {
		c.Fail(sqlerr.InvalidEscapeChar.Errorf("The escape character must be one character, not '%s'.", escape))
	}
	return escape
}

func like(c *fn.Call) *plan.Expr {
	escape := escapeOf(c)
	if escape == `\` {
		c.Labelf("%s LIKE %s", c.Args[:2]...)
	} else {
		c.Labelf("%s LIKE %s ESCAPE '%s'", c.Args...)
	}
	if c.IgnoresCase() {
		return c.Call("ilike", c.To(c.Args[0], types.String), c.Args[1], plan.String(escape))
	}
	c.Coerce(0, coerce.Type(types.String))
	c.Coerce(1, coerce.Type(types.String))
	compile := func(pattern string) (likePattern, error) { return compileLike(pattern, firstCodePoint(escape)) }
	if text, ok := c.Literal(1); ok {
		if p, err := compile(text.Str()); err == nil {
			return c.Kernel(types.Boolean, fn.Strict|fn.Total, sifting(p.needle(), p.matches))
		}
	}
	return fn.Compiled(c, types.Boolean, 1, compile, func(out *vector.Vector, p likePattern, args []vector.Cell) error {
		vector.Append(out, p.matches(args[0].Str()))
		return nil
	})
}

func ilike(c *fn.Call) *plan.Expr {
	escape := plan.String(escapeOf(c))
	c.Args = c.Args[:2]
	c.IgnoresCase() // only checks the collation
	pattern := c.Call("lower", c.Args[1])
	if text, ok := c.Literal(1); ok && c.Is(1, types.KindString) {
		lowered, _ := lower(nil, text.Str())
		pattern = plan.String(string(lowered))
	}
	return c.Call("like", c.Call("lower", c.Args[0]), pattern, escape)
}
