package document

import (
	"errors"
	"fmt"
	"slices"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/json"
	"skep/storage/textual"
)

func checkJSONType(c *fn.Call, t *types.Type) {
	if !t.IsNested() && t.Kind != types.KindVariant {
		c.Mismatch("INVALID_JSON_SCHEMA", "a document is a struct, an array, a map or a variant, not %s", t)
	}
}

func hasOtherKeys(t *types.Type) bool {
	return t.Kind == types.KindMap && t.Key.Kind != types.KindString
}

func fromJSON(c *fn.Call) *plan.Expr {
	o := options(c, 2)
	t, dialect := schema(c, 1), json.NewDialect(o)
	if checkJSONType(c, t); t.Contains(hasOtherKeys) {
		c.Mismatch("INVALID_JSON_MAP_KEY_TYPE", "the keys of JSON are strings, and those of %s are not", t)
	}
	if t.Kind == types.KindMap {
		c.Labelf("entries")
	}
	return parsing(c, o, t, func() decodeFunc {
		parser, decoder := json.Parser{Syntax: dialect.Syntax}, json.Decoder{Dialect: dialect}
		return func(out *vector.Vector, text string) error {
			switch n, _, err := parser.Parse(text); {
			case err != nil:
				return unreadable(out, err)
			case n == nil:
				out.AppendNull()
				return nil
			case t.Kind == types.KindStruct && n.Kind() != json.Object:
				return unreadable(out, errors.New("it is no object"))
			case t.Kind == types.KindArray && t.Elem.Kind == types.KindStruct && n.Kind() == json.Object:
				defer out.EndRow()
				return decoder.Value(out.Children[0], n)
			default:
				return decoder.Value(out, n)
			}
		}
	})
}

func toJSON(c *fn.Call) *plan.Expr {
	o := options(c, 1)
	if c.Is(0, types.KindVoid) {
		return plan.Null(types.String)
	}
	checkJSONType(c, c.Type(0))
	return printing(c, o, json.NewDialect(o).Append)
}

func schemaOfJSON(o *textual.Options, text string) (*types.Type, error) {
	dialect := json.NewDialect(o)
	n, _, err := (&json.Parser{Syntax: dialect.Syntax}).Parse(text)
	switch {
	case err != nil:
		return nil, sqlerr.Unclassified.Errorf("Cannot infer the schema of %.200q: %w.", text, err)
	case n == nil:
		return types.String, nil
	}
	return dialect.Infer(n), nil
}

// looseSyntax is what the functions without options accept.
var looseSyntax = json.Syntax{SingleQuotes: true, ControlChars: true}

// inspecting binds a function of one document of the given kind. Any other text gives NULL.
func inspecting(c *fn.Call, kind json.Kind, t *types.Type, inspect func(out *vector.Vector, n json.Node)) *plan.Expr {
	c.Arity(1, 1)
	c.Require(0, coerce.Type(types.String))
	return c.RowsWith(t, fn.Strict|fn.Total, func() fn.RowFunc {
		parser := json.Parser{Syntax: looseSyntax}
		return func(out *vector.Vector, args []vector.Cell) error {
			n, _, _ := parser.Parse(args[0].Str())
			if n == nil || n.Kind() != kind {
				return fn.ErrNull
			}
			inspect(out, n)
			return nil
		}
	})
}

func jsonArrayLength(c *fn.Call) *plan.Expr {
	return inspecting(c, json.Array, types.Int, func(out *vector.Vector, n json.Node) {
		var length int32
		for range n.Members() {
			length++
		}
		vector.Append(out, length)
	})
}

func jsonObjectKeys(c *fn.Call) *plan.Expr {
	return inspecting(c, json.Object, types.ArrayOf(types.String), func(out *vector.Vector, n json.Node) {
		for name := range n.Members() {
			out.Children[0].AppendStr(name)
		}
		out.EndRow()
	})
}

// inline returns the generator of an array of structs.
func inline(c *fn.Call, rows *plan.Expr, outer bool) *plan.Expr {
	gen := &plan.Generator{Inline: true, Outer: outer, Fields: rows.Type.Elem.Fields}
	return &plan.Expr{Op: plan.OpGenerator, Name: c.Name, Type: rows.Type, Args: []*plan.Expr{rows}, Gen: gen}
}

func jsonTuple(c *fn.Call) *plan.Expr {
	c.Arity(2, fn.Many)
	if slices.ContainsFunc(c.Args, func(arg *plan.Expr) bool { return arg.Type.Kind != types.KindString }) {
		c.Mismatch("NON_STRING_TYPE", "all its arguments must be strings")
	}
	fields := make([]types.Field, len(c.Args)-1)
	for i := range fields {
		fields[i] = types.Field{Name: fmt.Sprint("c", i), Type: types.String}
	}
	return inline(c, c.RowsWith(types.ArrayOf(types.StructOf(fields...)), fn.Total, func() fn.RowFunc {
		parser := json.Parser{Syntax: looseSyntax}
		return func(out *vector.Vector, args []vector.Cell) error {
			var n json.Node
			if !args[0].IsNull() {
				n, _, _ = parser.Parse(args[0].Str())
			}
			row := out.Children[0]
			for i, col := range row.Children {
				if value := lastMember(n, args[i+1]); value == nil {
					col.AppendNull()
				} else {
					col.Data = value.AppendText(col.Data)
					col.EndRow()
				}
			}
			row.EndRow()
			out.EndRow()
			return nil
		}
	}), false)
}

func lastMember(n json.Node, name vector.Cell) (found json.Node) {
	if n == nil || n.Kind() != json.Object || name.IsNull() {
		return nil
	}
	for key, member := range n.Members() {
		if key == name.Str() && member.Kind() != json.Null {
			found = member
		}
	}
	return found
}
