package collection

import (
	"strconv"
	"strings"

	fn "skep/exec/function"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

func generator(names string, bind fn.Binder) fn.Def {
	return fn.Func(names, bind).Of(plan.GeneratorFunction)
}

func generate(c *fn.Call, input *plan.Expr, gen plan.Generator) *plan.Expr {
	gen.Outer = strings.HasSuffix(c.Name, "_outer")
	return &plan.Expr{Op: plan.OpGenerator, Name: c.Name, Type: types.ArrayOf(types.StructOf(gen.Fields...)), Args: []*plan.Expr{input}, Gen: &gen}
}

func explode(position bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Want(coerce.OneOf(coerce.AnyArray, coerce.AnyMap))
		t := c.Type(0)
		fields := []types.Field{{Name: "col", Type: t.Elem}}
		if t.Kind == types.KindMap {
			fields = entryType(t).Fields
		}
		if position {
			fields = append([]types.Field{{Name: "pos", Type: types.Int}}, fields...)
		}
		return generate(c, c.Args[0], plan.Generator{Position: position, Fields: fields})
	}
}

func inline(c *fn.Call) *plan.Expr {
	if c.Want(coerce.AnyArray); c.Type(0).Elem.Kind != types.KindStruct {
		c.WrongType(0, "an array of structs")
	}
	return generate(c, c.Args[0], plan.Generator{Inline: true, Fields: c.Type(0).Elem.Fields})
}

// maxStackRows bounds the expression that stack becomes.
const maxStackRows = 100_000

// stack is inline over an array with a struct for each row.
func stack(c *fn.Call) *plan.Expr {
	c.Arity(2, fn.Many)
	c.Require(0, coerce.Type(types.Int))
	height, values := int(c.Const(0).Int()), c.Args[1:]
	if height < 1 || height > maxStackRows {
		c.Mismatch("VALUE_OUT_OF_RANGE", "the number of rows must be from 1 to %d", maxStackRows)
	}
	fields := make([]types.Field, (len(values)+height-1)/height)
	for i, value := range values {
		switch f := &fields[i%len(fields)]; {
		case f.Type == nil || f.Type.Kind == types.KindVoid:
			f.Name, f.Type = "col"+strconv.Itoa(i%len(fields)), value.Type
		case value.Type.Kind != types.KindVoid && !f.Type.Equal(value.Type):
			c.Mismatch("STACK_COLUMN_DIFF_TYPES", "%s holds both %s and %s", f.Name, f.Type, value.Type)
		}
	}
	rows := make([]*plan.Expr, height)
	for r := range rows {
		var args []*plan.Expr
		for k, f := range fields {
			value := plan.Null(f.Type)
			if at := r*len(fields) + k; at < len(values) {
				value = c.To(values[at], f.Type)
			}
			args = append(args, plan.String(f.Name), value)
		}
		rows[r] = c.Call("named_struct", args...)
	}
	return generate(c, c.Call("array", rows...), plan.Generator{Inline: true, Fields: fields})
}
