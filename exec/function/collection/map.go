package collection

import (
	fn "skep/exec/function"
	"skep/exec/function/cast"
	"skep/exec/function/regex"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// mapBuilder gathers one map's entries, and settles duplicate keys as the session says.
type mapBuilder struct {
	lastWins     bool
	seen         set
	keys, values []vector.Cell
	err          error
}

func newMapBuilder(c *fn.Call, t *types.Type) func() *mapBuilder {
	if t.Key.Contains(func(part *types.Type) bool { return part.Kind == types.KindMap || part.Kind == types.KindVariant }) {
		c.Mismatch("INVALID_MAP_KEY_TYPE", "a map's key cannot be of type %s", t.Key)
	}
	lastWins := c.Env.Setting("spark.sql.mapKeyDedupPolicy") == "LAST_WIN"
	return func() *mapBuilder {
		b := &mapBuilder{lastWins: lastWins}
		b.seen.reset()
		return b
	}
}

func (b *mapBuilder) put(key, value vector.Cell) {
	switch {
	case b.err != nil:
	case key.IsNull():
		b.err = sqlerr.NullMapKey.Errorf("A map's key cannot be NULL.")
	case b.seen.add(key):
		b.keys, b.values = append(b.keys, key), append(b.values, value)
	case b.lastWins:
		at, _ := b.seen.find(key)
		b.values[at] = value
	default:
		b.err = sqlerr.DuplicatedMapKey.Errorf("The key %s is in a map twice. To keep the last value, set spark.sql.mapKeyDedupPolicy=LAST_WIN.",
			cast.Printer{}.Append(nil, key))
	}
}

func (b *mapBuilder) putAll(keys, values vector.Span) {
	for i := range keys.Len() {
		b.put(keys.At(i), values.At(i))
	}
}

// end appends the map to out, and starts the next.
func (b *mapBuilder) end(out *vector.Vector) error {
	for i, key := range b.keys {
		out.Children[0].AppendCell(key)
		out.Children[1].AppendCell(b.values[i])
	}
	out.EndRow()
	err := b.err
	b.keys, b.values, b.err = b.keys[:0], b.values[:0], nil
	b.seen.reset()
	return err
}

// buildMaps returns a call in which fill supplies each row's entries. It fails before it supplies any, if at all.
func buildMaps(c *fn.Call, t *types.Type, flags fn.Flags, fill func(b *mapBuilder, args []vector.Cell) error) *plan.Expr {
	builder := newMapBuilder(c, t)
	return c.RowsWith(t, flags, func() fn.RowFunc {
		b := builder()
		return func(out *vector.Vector, args []vector.Cell) error {
			if err := fill(b, args); err != nil {
				return err
			}
			return b.end(out)
		}
	})
}

func mapOf(c *fn.Call) *plan.Expr {
	if len(c.Args)%2 != 0 {
		c.WrongCount("keys and values in pairs")
	}
	var parts [2][]*plan.Expr
	for i, arg := range c.Args {
		parts[i%2] = append(parts[i%2], arg)
	}
	t := types.MapOf(c.Unify(parts[0]), c.Unify(parts[1]))
	for i := range c.Args {
		c.Args[i] = parts[i%2][i/2]
	}
	return buildMaps(c, t, 0, func(b *mapBuilder, args []vector.Cell) error {
		for i := 0; i < len(args); i += 2 {
			b.put(args[i], args[i+1])
		}
		return nil
	})
}

func mapFromArrays(c *fn.Call) *plan.Expr {
	c.Want(coerce.AnyArray, coerce.AnyArray)
	return buildMaps(c, types.MapOf(c.Type(0).Elem, c.Type(1).Elem), fn.Strict, func(b *mapBuilder, args []vector.Cell) error {
		keys, values := args[0].Elems(), args[1].Elems()
		if keys.Len() != values.Len() {
			return sqlerr.Unclassified.Errorf("A map cannot be made of %d keys and %d values.", keys.Len(), values.Len())
		}
		b.putAll(keys, values)
		return nil
	})
}

func mapFromEntries(c *fn.Call) *plan.Expr {
	c.Want(coerce.AnyArray)
	fields := c.Type(0).Elem.Fields
	if len(fields) != 2 {
		c.WrongType(0, "an array of structs of two fields")
	}
	return buildMaps(c, types.MapOf(fields[0].Type, fields[1].Type), fn.Strict, func(b *mapBuilder, args []vector.Cell) error {
		entries := args[0].Elems()
		if hasNull(entries) {
			return fn.ErrNull
		}
		for i := range entries.Len() {
			b.put(entries.At(i).Field(0), entries.At(i).Field(1))
		}
		return nil
	})
}

func mapConcat(c *fn.Call) *plan.Expr {
	t := types.MapOf(types.String, types.String)
	for i := range c.Args {
		if !c.Is(i, types.KindMap) {
			c.Mismatch("MAP_CONCAT_DIFF_TYPES", "argument %d is %s, not a map", i+1, c.Type(i))
		}
	}
	if len(c.Args) > 0 {
		t = c.Unify(c.Args)
	}
	return buildMaps(c, t, fn.Strict, func(b *mapBuilder, args []vector.Cell) error {
		for _, arg := range args {
			b.putAll(arg.Keys(), arg.Elems())
		}
		return nil
	})
}

func stringToMap(c *fn.Call) *plan.Expr {
	c.Takes(types.String, types.String, types.String)
	t, compile := types.MapOf(c.Type(0), c.Type(0)), regex.Compile
	if of := c.SearchCollation(); of != nil && of.IgnoreCase {
		compile = regex.CompileIgnoringCase
	}
	builder := newMapBuilder(c, t)
	return c.RowsWith(t, fn.Strict, func() fn.RowFunc {
		var patterns [2]fn.Patterns[*regex.Pattern]
		b, texts := builder(), vector.New(t.Key)
		split := func(s string, by vector.Cell, which, limit int, visit func(string)) error {
			p, err := patterns[which].Get(by.Str(), compile)
			if err != nil {
				return err
			}
			return p.Split(s, limit, visit)
		}
		var entries []string
		addEntry, addText := func(s string) { entries = append(entries, s) }, texts.AppendStr
		return func(out *vector.Vector, args []vector.Cell) error {
			entries = entries[:0]
			err := split(args[0].Str(), args[1], 0, -1, addEntry)
			texts.Reset()
			for i := 0; err == nil && i < len(entries); i++ {
				if err = split(entries[i], args[2], 1, 2, addText); texts.Len()%2 == 1 {
					texts.AppendNull()
				}
			}
			if err != nil {
				return err
			}
			for i := range entries {
				b.put(texts.Cell(2*i), texts.Cell(2*i+1))
			}
			return b.end(out)
		}
	})
}

// part returns a map's keys for 0, and its values for 1.
func part(m vector.Cell, k int) vector.Span {
	if k == 0 {
		return m.Keys()
	}
	return m.Elems()
}

func mapPart(k int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Want(coerce.AnyMap)
		return c.Rows(types.ArrayOf(c.Type(0).Children()[k]), pure, func(out *vector.Vector, args []vector.Cell) error {
			appendSpan(out.Children[0], part(args[0], k))
			out.EndRow()
			return nil
		})
	}
}

func entryType(t *types.Type) *types.Type {
	return types.StructOf(types.Field{Name: "key", Type: t.Key}, types.Field{Name: "value", Type: t.Elem})
}

func mapEntries(c *fn.Call) *plan.Expr {
	c.Want(coerce.AnyMap)
	return c.Rows(types.ArrayOf(entryType(c.Type(0))), pure, func(out *vector.Vector, args []vector.Cell) error {
		entries := out.Children[0]
		for k, field := range entries.Children {
			appendSpan(field, part(args[0], k))
		}
		for range args[0].Keys().Len() {
			entries.EndRow()
		}
		out.EndRow()
		return nil
	})
}

func mapContainsKey(c *fn.Call) *plan.Expr {
	c.Want(coerce.AnyMap, coerce.Anything)
	return c.Call("array_contains", c.Call("map_keys", c.Args[0]), c.Args[1])
}
