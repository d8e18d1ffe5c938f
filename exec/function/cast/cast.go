// Package cast converts vectors between types, in the ANSI, legacy and try modes.
package cast

import (
	"errors"
	"fmt"

	"skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// The failures of one value. They get their messages only if they are raised.
var (
	errInvalid  = errors.New("invalid")
	errOverflow = errors.New("overflow")
)

// A Converter appends the conversion of a value to out.
type Converter func(out *vector.Vector, c vector.Cell) error

type caster struct {
	mode     plan.CastMode
	env      *plan.Env
	zone     datetime.Zone
	constant bool // 'today' and its like are dates only in a constant
}

// Kernel returns the kernel of an OpCast.
func Kernel(e *plan.Expr) (function.Scalar, error) {
	from := e.Args[0].Type
	k := caster{mode: e.Mode, env: e.Env, constant: e.Args[0].Foldable()}
	if e.Env != nil && e.Env.Zone != nil {
		k.zone = datetime.ZoneOf(e.Env.Zone)
	}
	convert := k.converter(from, e.Type)
	if convert == nil {
		return nil, sqlerr.Unsupported("a cast from %s to %s", from, e.Type)
	}
	whole := k.wholeVector(from, e.Type)
	kernel := func(args []*vector.Vector, n int, out *vector.Vector) error {
		if whole != nil && whole(out, args[0], n) {
			return nil
		}
		out.Reset()
		for i := range n {
			if err := convert(out, args[0].Cell(i)); err != nil {
				return inColumn(e, err)
			}
		}
		return nil
	}
	return func() function.Kernel { return kernel }, nil
}

func inColumn(cast *plan.Expr, err error) error {
	if column, ok := coerce.StoredIn(cast); ok && (sqlerr.CastOverflow.Has(err) || sqlerr.NumericValueOutOfRange.Has(err)) {
		return sqlerr.CastOverflowInTableInsert.Errorf("The column %s cannot take a value. %w", types.Quote(column), errors.Unwrap(err))
	}
	return err
}

// Values returns what casts single values, NULL included, or nil if there is no such cast.
func Values(from, to *types.Type, mode plan.CastMode, env *plan.Env) Converter {
	return caster{mode: mode, env: env, zone: datetime.ZoneOf(env.Zone)}.converter(from, to)
}

// Total reports whether a cast can never raise.
func Total(e *plan.Expr) bool { return e.Mode == plan.CastTry || total(e.Args[0].Type, e.Type, e.Mode) }

func total(from, to *types.Type, mode plan.CastMode) bool {
	switch {
	case from.Equal(to) || from.Kind == types.KindVoid || to.Kind == types.KindString:
		return true
	case from.IsNested():
		targets := to.Children()
		for i, child := range from.Children() {
			if !total(child, targets[i], mode) {
				return false
			}
		}
		return true
	case mode == plan.CastLegacy:
		return !raisesInLegacy(from, to)
	case from.IsNumeric() && to.IsNumeric():
		return to.IsFloating() || coerce.CanUpCast(from, to)
	}
	return from.IsDatetime() && to.Kind == types.KindDate || from.Kind == types.KindString && to.Kind == types.KindBinary ||
		from.Kind == types.KindBoolean && to.IsIntegral()
}

func raisesInLegacy(from, to *types.Type) bool {
	return from.IsANSIInterval() || to.IsANSIInterval() || from.Kind == types.KindDate && to.IsDatetime()
}

// converter adds NULLs and the mode's treatment of failures to a bare conversion.
func (k caster) converter(from, to *types.Type) Converter {
	bare := k.bare(from, to)
	if bare == nil {
		return nil
	}
	lenient := k.mode == plan.CastTry || k.mode == plan.CastLegacy && !raisesInLegacy(from, to) && !from.IsNested()
	return func(out *vector.Vector, c vector.Cell) error {
		row := out.Len()
		if !c.IsNull() {
			err := bare(out, c)
			if err == nil {
				return nil
			}
			if !lenient && !errors.Is(err, function.ErrNull) {
				return k.describe(err, c, to)
			}
			out.Truncate(row)
		}
		out.AppendNull()
		return nil
	}
}

func (k caster) describe(err error, c vector.Cell, to *types.Type) error {
	text := Printer{Zone: k.zone}.Append(nil, c)
	value := fmt.Sprintf("The %s value '%.200s'", c.Type(), text)
	switch {
	case errors.Is(err, errInvalid):
		return sqlerr.CastInvalidInput.Errorf("%s is not a valid %s. Correct it, or use try_cast to get NULL.", value, to)
	case !errors.Is(err, errOverflow):
		return err
	case to.Kind == types.KindDecimal:
		return function.OutOfRange(value, to)
	}
	return sqlerr.CastOverflow.Errorf("%s is outside the range of %s. Use try_cast to get NULL.", value, to)
}

// bare converts a value that is not NULL.
func (k caster) bare(from, to *types.Type) Converter {
	switch {
	case coerce.SameShape(from, to) || from.Kind == types.KindVoid || isText(from) && isText(to):
		return func(out *vector.Vector, c vector.Cell) error {
			out.AppendCell(c)
			return nil
		}
	case from.Kind == types.KindVariant || to.Kind == types.KindVariant:
		return k.variant(to)
	case to.Kind == types.KindString:
		printer := Printer{Zone: k.zone, Scientific: k.mode == plan.CastLegacy}
		return func(out *vector.Vector, c vector.Cell) error {
			out.Data = printer.Append(out.Data, c)
			out.EndRow()
			return nil
		}
	case from.Kind == types.KindString:
		return k.fromString(to)
	case from.IsNested():
		return k.nested(from, to)
	case from.IsANSIInterval() || to.IsANSIInterval():
		return k.interval(from, to)
	case from.IsDatetime() || to.IsDatetime():
		return k.datetime(from, to)
	}
	return k.number(from, to)
}

func isText(t *types.Type) bool { return t.Kind == types.KindString || t.Kind == types.KindBinary }

func (k caster) nested(from, to *types.Type) Converter {
	sources, targets := from.Children(), to.Children()
	if from.Kind != to.Kind || len(sources) != len(targets) {
		return nil
	}
	parts := make([]Converter, len(sources))
	for i := range parts {
		if parts[i] = k.converter(sources[i], targets[i]); parts[i] == nil {
			return nil
		}
	}
	return func(out *vector.Vector, c vector.Cell) error {
		for i, part := range parts {
			span := child(c, i)
			for j := range span.Len() {
				if err := part(out.Children[i], span.At(j)); err != nil {
					return err
				}
				if keys := out.Children[0]; from.Kind == types.KindMap && keys.IsNull(keys.Len()-1) {
					return function.ErrNull
				}
			}
		}
		out.EndRow()
		return nil
	}
}

// child returns the rows of a nested value in its vector's i-th child.
func child(c vector.Cell, i int) vector.Span {
	switch {
	case c.Type().Kind == types.KindStruct:
		f := c.Field(i)
		return vector.Span{Vec: f.Vec, Lo: f.Row, Hi: f.Row + 1}
	case i == 0:
		return c.Keys()
	}
	return c.Elems()
}
