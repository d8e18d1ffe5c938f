package function

import (
	"strings"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// Patterns remembers compilations. A pattern is mostly the same in every row, but a join brings those of a table in turn.
type Patterns[T any] struct {
	text     string
	compiled T
	valid    bool

	earlier map[string]T
	bytes   int // of their texts
}

// These bound the memory, which no budget is charged for. The first patterns stay: of too many that come in turn, the latest are of no use.
const (
	mostPatterns     = 1024
	mostPatternBytes = 32 << 10
)

// Get returns compile(text). What that is given is safe to keep.
func (p *Patterns[T]) Get(text string, compile func(string) (T, error)) (_ T, err error) {
	if p.valid && p.text == text {
		return p.compiled, nil
	} else if compiled, ok := p.earlier[text]; ok {
		return compiled, nil
	}
	if p.valid && len(p.earlier) < mostPatterns && p.bytes+len(p.text) <= mostPatternBytes {
		if p.earlier == nil {
			p.earlier = map[string]T{}
		}
		p.earlier[p.text], p.bytes = p.compiled, p.bytes+len(p.text)
	}
	p.text = strings.Clone(text)
	p.compiled, err = compile(p.text)
	p.valid = err == nil
	return p.compiled, err
}

// Compiled is Rows for a strict function whose argument at is a pattern to compile.
func Compiled[T any](c *Call, t *types.Type, at int, compile func(string) (T, error), f func(*vector.Vector, T, []vector.Cell) error) *plan.Expr {
	e := c.RowsWith(t, Strict, func() RowFunc {
		var patterns Patterns[T]
		return func(out *vector.Vector, args []vector.Cell) error {
			pattern, err := patterns.Get(args[at].Str(), compile)
			if err != nil {
				return err
			}
			return f(out, pattern, args)
		}
	})
	e.Fn.Total = false
	return e
}
