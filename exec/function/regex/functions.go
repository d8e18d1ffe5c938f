package regex

import (
	"cmp"
	"strings"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	texts := types.ArrayOf(types.String)
	return []fn.Def{
		fn.Func("rlike", matching(types.Boolean, rlike)).Upper(),
		fn.Func("regexp", matching(types.Boolean, rlike)).Upper(),
		fn.Func("regexp_like", matching(types.Boolean, rlike)).Upper(),
		fn.Func("regexp_count", matching(types.Int, countMatches)),
		fn.Func("regexp_substr", matching(types.String, firstMatch)),
		fn.Func("regexp_instr", fn.Optional(matching(types.Int, position, types.Int), 2, plan.Int(0))),
		fn.Func("regexp_extract", fn.Optional(matching(types.String, extract, types.Int), 2, plan.Int(1))),
		fn.Func("regexp_extract_all", fn.Optional(matching(texts, extractAll, types.Int), 2, plan.Int(1))),
		fn.Func("regexp_replace", fn.Optional(replacing, 3, plan.Int(1))),
		fn.Func("split", fn.Optional(matching(texts, split, types.Int), 2, plan.Int(-1))),
	}
}

// matching binds a function of a string, a pattern and further arguments.
func matching(t *types.Type, f func(*vector.Vector, *Pattern, []vector.Cell) error, further ...*types.Type) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Takes(append([]*types.Type{types.String, types.String}, further...)...)
		if c.IgnoresCase() {
			return fn.Compiled(c, t, 1, CompileIgnoringCase, f)
		}
		return fn.Compiled(c, t, 1, Compile, f)
	}
}

func rlike(out *vector.Vector, p *Pattern, args []vector.Cell) error {
	found, err := p.matches(args[0].Str())
	vector.Append(out, found)
	return err
}

func countMatches(out *vector.Vector, p *Pattern, args []vector.Cell) error {
	var n int32
	err := p.each(args[0].Str(), func(match) bool {
		n++
		return true
	})
	vector.Append(out, n)
	return err
}

func firstMatch(out *vector.Vector, p *Pattern, args []vector.Cell) error {
	var found string
	err := p.each(args[0].Str(), func(m match) bool {
		found = m.group(0)
		return false
	})
	if found == "" {
		return cmp.Or(err, fn.ErrNull)
	}
	out.AppendStr(found)
	return nil
}

func position(out *vector.Vector, p *Pattern, args []vector.Cell) error {
	at := -1
	err := p.each(args[0].Str(), func(m match) bool {
		at = utf8.RuneCountInString(m.text[:m.groups[0].lo])
		return false
	})
	out.AppendInt(int64(at) + 1)
	return err
}

func (p *Pattern) checkGroup(group int) error {
	if group < 0 || group > p.groups {
		return fn.InvalidParameter("REGEX_GROUP_INDEX", "The pattern '%s' has groups 0 to %d, and no group %d.", p.source, p.groups, group)
	}
	return nil
}

func extract(out *vector.Vector, p *Pattern, args []vector.Cell) (failure error) {
	found, group := "", int(args[2].Int())
	err := p.each(args[0].Str(), func(m match) bool {
		if failure = p.checkGroup(group); failure == nil {
			found = m.group(group)
		}
		return false
	})
	out.AppendStr(found)
	return cmp.Or(err, failure)
}

func extractAll(out *vector.Vector, p *Pattern, args []vector.Cell) (failure error) {
	group := int(args[2].Int())
	err := p.each(args[0].Str(), func(m match) bool {
		if failure = p.checkGroup(group); failure == nil {
			out.Children[0].AppendStr(m.group(group))
		}
		return failure == nil
	})
	out.EndRow()
	return cmp.Or(err, failure)
}

func split(out *vector.Vector, p *Pattern, args []vector.Cell) error {
	err := p.Split(args[0].Str(), int(args[2].Int()), out.Children[0].AppendStr)
	out.EndRow()
	return err
}

func replacing(c *fn.Call) *plan.Expr {
	e := matching(types.String, replace, types.String, types.Int)(c)
	if from := c.Const(3); !from.IsNull() && from.Int() < 1 {
		c.Mismatch("VALUE_OUT_OF_RANGE", "the position must be 1 or more")
	}
	return e
}

func replace(out *vector.Vector, p *Pattern, args []vector.Cell) (failure error) {
	s, skip := args[0].Str(), args[3].Int()-1
	from := len(s)
	for i := range s {
		if skip--; skip < 0 {
			from = i
			break
		}
	}
	if from == len(s) && args[3].Int() > 1 {
		out.AppendStr(s)
		return nil
	}
	out.Data, s, from = append(out.Data, s[:from]...), s[from:], 0
	err := p.each(s, func(m match) bool {
		lo, hi := m.groups[0].lo, m.groups[0].hi
		out.Data, failure = p.expand(append(out.Data, s[from:lo]...), args[2].Str(), m)
		from, failure = hi, cmp.Or(failure, fn.CheckBytes(out.Data, 1, 1))
		return failure == nil
	})
	out.AppendStr(s[from:])
	return cmp.Or(err, failure)
}

// expand appends a replacement, in which $1 and ${name} stand for groups and \ escapes.
func (p *Pattern) expand(dst []byte, template string, m match) ([]byte, error) {
	for rest := template; ; {
		at := strings.IndexAny(rest, `$\`)
		if at < 0 {
			return append(dst, rest...), nil
		}
		dst = append(dst, rest[:at]...)
		if rest[at] == '\\' && at+1 < len(rest) {
			dst, rest = append(dst, rest[at+1]), rest[at+2:]
			continue
		}
		var group int
		if group, rest = p.reference(rest[at+1:]); group < 0 || group > p.groups {
			return dst, sqlerr.InvalidRegexpReplace.Errorf(`The replacement '%s' names no group of '%s'. Write \$ for a dollar sign and \\ for a backslash.`, template, p.source)
		}
		dst = append(dst, m.group(group)...)
	}
}

// reference reads as many digits as still name a group. It gives -1 for none.
func (p *Pattern) reference(s string) (group int, rest string) {
	if name, after, closed := strings.Cut(s, "}"); closed && s[0] == '{' {
		return p.re.GroupNumberFromName(name[1:]), after
	}
	for group = -1; s != "" && s[0]-'0' <= 9; s = s[1:] {
		longer := 10*max(group, 0) + int(s[0]-'0')
		if longer > p.groups {
			break
		}
		group = longer
	}
	return group, s
}
