package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func repeat(dst []byte, s string, n int32) ([]byte, error) {
	if err := fn.CheckBytes(dst, int(n), len(s)); err != nil || s == "" {
		return dst, err
	}
	for range n {
		dst = append(dst, s...)
	}
	return dst, nil
}

func padWith[S ~string](front bool, cut func(S, int32, int32) S, size func(S) int32) fn.Binder {
	return fn.Append3(func(dst []byte, s S, width int32, fill S) (_ []byte, err error) {
		missing := max(width, 0) - size(s)
		if missing <= 0 || fill == "" {
			return append(dst, cut(s, 1, width)...), nil
		}
		if !front {
			dst = append(dst, s...)
		}
		dst, err = repeat(dst, string(fill), missing/size(fill))
		if dst = append(dst, cut(fill, 1, missing%size(fill))...); front {
			dst = append(dst, s...)
		}
		return dst, err
	})
}

func pad(front bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		if c.Is(0, types.KindBinary) && (len(c.Args) == 2 || c.Is(2, types.KindBinary)) {
			c.Defaults(2, plan.Literal(types.Binary, types.StringValue("\x00")))
			return fn.Returning(types.Binary, padWith(front, bytesOf, byteLength[fn.Binary]))(c)
		}
		c.Defaults(2, plan.String(" "))
		return padWith(front, substringOf, length)(c)
	}
}

func replace(dst []byte, s, old, with string) ([]byte, error) {
	for old != "" {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		if err := fn.CheckBytes(dst, 1, len(with)); err != nil {
			return dst, err
		}
		dst, s = append(append(dst, before...), with...), after
	}
	return append(dst, s...), nil
}

func translate(dst []byte, s, from, to string) ([]byte, error) {
	for _, r := range s {
		if at := strings.IndexRune(from, r); at < 0 {
			dst = utf8.AppendRune(dst, r)
		} else {
			dst = append(dst, substringOf(to, length(from[:at])+1, 1)...)
		}
	}
	return dst, nil
}

// textOrBinary casts the arguments from the given one on to STRING, unless all are BINARY and may stay so.
func textOrBinary(c *fn.Call, from int, setting string) *types.Type {
	t := types.String
	if len(c.Args) > from && !c.Env.Flag(setting) &&
		!slices.ContainsFunc(c.Args[from:], func(e *plan.Expr) bool { return e.Type.Kind != types.KindBinary }) {
		t = types.Binary
	}
	for i := from; i < len(c.Args); i++ {
		if c.Type(i).IsNested() {
			c.Mismatch("DATA_DIFF_TYPES", "it cannot join a value of %s as text", c.Type(i))
		}
		c.Coerce(i, coerce.Type(t))
	}
	return t
}

func concat(c *fn.Call) *plan.Expr {
	if len(c.Args) > 0 && !slices.ContainsFunc(c.Args, func(e *plan.Expr) bool { return e.Type.Kind != types.KindArray }) {
		return c.Call("#concat", c.Args...)
	}
	t := textOrBinary(c, 0, "spark.sql.function.concatBinaryAsString")
	return c.Kernel(t, fn.Strict, func(args []*vector.Vector, n int, out *vector.Vector) error {
		fn.InheritNulls(out, args)
		for i := range n {
			for k := 0; k < len(args) && !out.IsNull(i); k++ {
				out.Data = append(out.Data, args[k].Str(i)...)
			}
			if err := fn.CheckBytes(out.Data, 1, 1); err != nil {
				return err
			}
			out.EndRow()
		}
		return nil
	})
}

func concatWith(c *fn.Call) *plan.Expr {
	c.Arity(1, fn.Many)
	c.Coerce(0, coerce.Type(types.String))
	for i := range c.Args {
		c.Coerce(i, coerce.Type(types.String, types.ArrayOf(types.String)))
	}
	return c.Rows(types.String, fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		if args[0].IsNull() {
			return fn.ErrNull
		}
		separator := ""
		for _, arg := range args[1:] {
			parts := vector.Span{Vec: arg.Vec, Lo: arg.Row, Hi: arg.Row + 1}
			if arg.Type().Kind == types.KindArray && !arg.IsNull() {
				parts = arg.Elems()
			}
			for i := range parts.Len() {
				if part := parts.At(i); !part.IsNull() {
					out.Data, separator = append(append(out.Data, separator...), part.Str()...), args[0].Str()
				}
			}
		}
		out.EndRow()
		return nil
	})
}

func elt(c *fn.Call) *plan.Expr {
	c.Arity(2, fn.Many)
	c.Coerce(0, coerce.Type(types.Int))
	c.NullOnError = !c.Env.ANSI
	return c.Rows(textOrBinary(c, 1, "spark.sql.function.eltOutputAsString"), 0, func(out *vector.Vector, args []vector.Cell) error {
		if args[0].IsNull() {
			return fn.ErrNull
		}
		at := int(args[0].Int())
		if at < 1 || at >= len(args) {
			return sqlerr.InvalidArrayIndex.Errorf("elt has no value %d: it was given %d.", at, len(args)-1)
		}
		out.AppendCell(args[at])
		return nil
	})
}

func firstCodePoint(s string) int32 {
	for _, r := range s {
		return r
	}
	return 0
}

func character(code int64) string {
	if code < 0 {
		return ""
	}
	return string(rune(code & 0xff))
}

func mask(c *fn.Call) *plan.Expr {
	c.Takes(types.String, types.String, types.String, types.String, types.String)
	var with [4]types.Value // for capitals, small letters, digits and the rest
	for i := range with {
		if with[i] = c.Const(i + 1); !with[i].IsNull() && length(with[i].Str()) != 1 {
			c.Mismatch("INPUT_SIZE_NOT_ONE", "argument %d must be one character", i+2)
		}
	}
	return c.Rows(types.String, fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		if args[0].IsNull() {
			return fn.ErrNull
		}
		for _, r := range args[0].Str() {
			class := slices.Index([]bool{unicode.IsUpper(r), unicode.IsLower(r), unicode.IsDigit(r), true}, true)
			if with[class].IsNull() {
				out.Data = utf8.AppendRune(out.Data, r)
			}
			out.Data = append(out.Data, with[class].Str()...)
		}
		out.EndRow()
		return nil
	})
}
