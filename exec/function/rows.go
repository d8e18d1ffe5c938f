package function

import (
	"errors"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// ErrNull, from a function under an adapter, makes its result NULL.
var ErrNull = errors.New("null")

// absorbs reports whether err only makes row i NULL, and does so.
func (c *Call) absorbs(err error, out *vector.Vector, i int) bool {
	if !c.gaveNull(err) {
		return false
	}
	out.Nulls.Add(i)
	return true
}

func (c *Call) gaveNull(err error) bool {
	if _, large := errors.AsType[*pool.MemoryError](err); large {
		return false
	}
	return errors.Is(err, ErrNull) || c.NullOnError && !sqlerr.UnsupportedFeature.Has(err) &&
		!sqlerr.InconsistentBehaviorCrossVersion.Has(err) && !sqlerr.InvalidDatetimePattern.Has(err)
}

func (c *Call) fallible(flags Flags) Flags {
	if c.NullOnError {
		return flags | Total
	}
	return flags
}

// RowFunc appends one row's result to out. It serves nested types and unusual signatures.
type RowFunc func(out *vector.Vector, args []vector.Cell) error

// Rows returns a call of f on Args. With Strict, f sees no NULL argument.
func (c *Call) Rows(t *types.Type, flags Flags, f RowFunc) *plan.Expr {
	return c.RowsWith(t, flags, func() RowFunc { return f })
}

// RowsWith is Rows for a function with scratch space, which is made for each worker.
func (c *Call) RowsWith(t *types.Type, flags Flags, prepare func() RowFunc) *plan.Expr {
	return c.Expr(t, c.fallible(flags), Scalar(func() Kernel {
		f := prepare()
		var cells []vector.Cell
		return func(args []*vector.Vector, n int, out *vector.Vector) error {
			cells = vector.Sized(cells, len(args))
			for i := range n {
				anyNull := false
				for k, arg := range args {
					cells[k], anyNull = arg.Cell(i), anyNull || arg.IsNull(i)
				}
				if anyNull && flags&Strict != 0 {
					out.AppendNull()
				} else if err := f(out, cells); err != nil {
					if !c.gaveNull(err) {
						return err
					}
					out.Truncate(i)
					out.AppendNull()
				}
			}
			return nil
		}
	}))
}

// Shortcut puts a loop over whole vectors before a scalar call's kernel, which runs only if the loop reports false.
func Shortcut(e *plan.Expr, loop func(args []*vector.Vector, n int, out *vector.Vector) bool) *plan.Expr {
	general := e.Fn.Impl.(Scalar)
	e.Fn.Impl = Scalar(func() Kernel {
		kernel := general()
		return func(args []*vector.Vector, n int, out *vector.Vector) error {
			if loop(args, n, out) {
				return nil
			}
			out.Reset()
			return kernel(args, n, out)
		}
	})
	return e
}

// InvalidParameter returns a subclass of INVALID_PARAMETER_VALUE.
func InvalidParameter(sub, format string, args ...any) error {
	return sqlerr.InvalidParameterValue.Sub(sub).Errorf(format, args...)
}

// Overflow returns the error for a result that its type cannot hold.
func Overflow(what string) error {
	return sqlerr.ArithmeticOverflow.Errorf("%s overflows its type. Use a wider type or a try_ function, or set spark.sql.ansi.enabled=false.", what)
}

// OutOfRange returns the error for a value that a DECIMAL type cannot hold.
func OutOfRange(what string, t *types.Type) error {
	return sqlerr.NumericValueOutOfRange.Sub("WITH_SUGGESTION").Errorf("%s does not fit %s. Set spark.sql.ansi.enabled=false to get NULL.", what, t)
}
