package document

import (
	"cmp"
	"errors"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/textual"
)

// options reads the constant map that may follow the required arguments, and names the result by the first argument alone.
func options(c *fn.Call, required int) *textual.Options {
	c.Arity(required, required+1)
	c.Labelf(c.Name+"(%s)", c.Args[0])
	values := map[string]string{}
	if len(c.Args) > required {
		switch t := c.Type(required); {
		case t.Kind != types.KindMap || !c.Args[required].Foldable():
			c.Fail(sqlerr.InvalidOptions.Sub("NON_MAP_FUNCTION").Errorf("Give the options of %s as map('name', 'value', ...).", c.Name))
		case t.Key.Kind != types.KindString || t.Elem.Kind != types.KindString:
			c.Fail(sqlerr.InvalidOptions.Sub("NON_STRING_TYPE").Errorf("The options of %s must be strings, and are %s.", c.Name, t))
		}
		for pairs := c.Const(required).Elems(); len(pairs) > 0; pairs = pairs[2:] {
			values[pairs[0].Str()] = pairs[1].Str()
		}
	}
	session := textual.Session{Zone: c.Zone(), CorruptColumn: c.Env.Setting("spark.sql.columnNameOfCorruptRecord")}
	if prefersNTZ(c) {
		session.Timestamp = types.TimestampNTZ
	}
	return textual.NewOptions(values, session)
}

func prefersNTZ(c *fn.Call) bool { return c.Env.Setting("spark.sql.timestampType") == "TIMESTAMP_NTZ" }

// schema reads argument i as a type, or as a list of columns.
func schema(c *fn.Call, i int) *types.Type {
	if !c.Is(i, types.KindString) || !c.Args[i].Foldable() || c.Const(i).IsNull() {
		c.Fail(sqlerr.InvalidSchema.Sub("NON_STRING_LITERAL").Errorf("The schema must be a constant string, not %s.", plan.Pretty(c.Args[i])))
	}
	text, opts := c.Const(i).Str(), parser.Options{TimestampNTZ: prefersNTZ(c)}
	if fields, err := parser.ParseSchema(text, opts); err == nil {
		return types.StructOf(fields...).Unbound()
	}
	t, err := parser.ParseType(text, opts)
	if err != nil {
		c.Fail(sqlerr.ParseSyntaxError.Errorf("%.200q is neither a type nor a list of columns such as 'a INT, b STRING'.", text))
	}
	return t.Unbound()
}

// schemaOf binds a function that infers the type of a constant document.
func schemaOf(infer func(o *textual.Options, text string) (*types.Type, error)) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		o := options(c, 1)
		text := c.Const(0)
		if text.IsNull() {
			c.Mismatch("UNEXPECTED_NULL", "the document is NULL")
		}
		c.Require(0, coerce.Type(types.String))
		t, err := infer(o, text.Str())
		c.Fail(cmp.Or(o.Err(), err))
		return plan.String(t.String())
	}
}

// decodeFunc appends a document's value, or what fits of it with a *textual.Malformed.
type decodeFunc func(out *vector.Vector, text string) error

// parsing returns the call that parses its first argument into type t, and treats malformed text as the option mode says.
func parsing(c *fn.Call, o *textual.Options, t *types.Type, newDecoder func() decodeFunc) *plan.Expr {
	c.Coerce(0, coerce.Type(types.String))
	tolerance, err := textual.NewTolerance(o, t.Fields)
	c.Fail(cmp.Or(o.Err(), err))
	if tolerance.Mode == textual.DropMalformed {
		c.Fail(sqlerr.ParseModeUnsupported.Errorf("%s cannot drop a row. Use the mode PERMISSIVE or FAILFAST.", c.Name))
	}
	return c.RowsWith(t, 0, func() fn.RowFunc {
		decode := newDecoder()
		return func(out *vector.Vector, args []vector.Cell) error {
			if args[0].IsNull() {
				out.AppendNull()
				return nil
			}
			err := decode(out, args[0].Str())
			if fault, ok := errors.AsType[*textual.Malformed](err); ok {
				return tolerance.Apply(&vector.Batch{Cols: out.Children, N: out.Len()}, out.Len()-1, args[0].Str(), fault)
			}
			return err
		}
	})
}

// unreadable appends what stands for a document that could not be read at all: a struct of NULLs, or NULL.
func unreadable(out *vector.Vector, cause error) error {
	if out.AppendNull(); out.Type.Kind == types.KindStruct {
		out.Nulls.Remove(out.Len() - 1)
	}
	return textual.Malformedf("%v", cause)
}

// printing returns the call that writes its first argument as text.
func printing(c *fn.Call, o *textual.Options, write func(dst []byte, value vector.Cell) []byte) *plan.Expr {
	c.Fail(o.Err())
	return c.Rows(types.String, fn.Strict|fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		out.Data = write(out.Data, args[0])
		out.EndRow()
		return nil
	})
}
