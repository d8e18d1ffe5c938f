package function

import (
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// The adapters read a function's SQL signature off its Go one. All give NULL for a NULL argument.
// A Map function cannot fail; a Try function may, or may return ErrNull; an Append function adds a STRING to dst.

// Map1 adapts a function of one argument.
func Map1[A, R Value](f func(A) R) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A]())
		return c.Expr(typeOf[R](), Strict|Total, Scalar(func() Kernel {
			as, rs := column[A]{}, column[R]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) error {
				InheritNulls(out, args)
				x, r := as.read(args[0], n), rs.open(out, n)
				for i := range r {
					if !out.IsNull(i) {
						r[i] = f(x[i])
					}
				}
				rs.close(out)
				return nil
			}
		}))
	}
}

// Map2 adapts a function of two arguments.
func Map2[A, B, R Value](f func(A, B) R) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B]())
		return c.Expr(typeOf[R](), Strict|Total, Scalar(func() Kernel {
			as, bs, rs := column[A]{}, column[B]{}, column[R]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) error {
				InheritNulls(out, args)
				x, y, r := as.read(args[0], n), bs.read(args[1], n), rs.open(out, n)
				for i := range r {
					if !out.IsNull(i) {
						r[i] = f(x[i], y[i])
					}
				}
				rs.close(out)
				return nil
			}
		}))
	}
}

// Map3 adapts a function of three arguments.
func Map3[A, B, C, R Value](f func(A, B, C) R) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B](), wantOf[C]())
		return c.Expr(typeOf[R](), Strict|Total, Scalar(func() Kernel {
			as, bs, cs, rs := column[A]{}, column[B]{}, column[C]{}, column[R]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) error {
				InheritNulls(out, args)
				x, y, z, r := as.read(args[0], n), bs.read(args[1], n), cs.read(args[2], n), rs.open(out, n)
				for i := range r {
					if !out.IsNull(i) {
						r[i] = f(x[i], y[i], z[i])
					}
				}
				rs.close(out)
				return nil
			}
		}))
	}
}

// Try1 adapts a function of one argument.
func Try1[A, R Value](f func(A) (R, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A]())
		return c.Expr(typeOf[R](), c.fallible(Strict), Scalar(func() Kernel {
			as, rs := column[A]{}, column[R]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				x, r := as.read(args[0], n), rs.open(out, n)
				for i := range r {
					if !out.IsNull(i) {
						if r[i], err = f(x[i]); err != nil && !c.absorbs(err, out, i) {
							return err
						}
					}
				}
				rs.close(out)
				return nil
			}
		}))
	}
}

// Try2 adapts a function of two arguments.
func Try2[A, B, R Value](f func(A, B) (R, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B]())
		return c.Expr(typeOf[R](), c.fallible(Strict), Scalar(func() Kernel {
			as, bs, rs := column[A]{}, column[B]{}, column[R]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				x, y, r := as.read(args[0], n), bs.read(args[1], n), rs.open(out, n)
				for i := range r {
					if !out.IsNull(i) {
						if r[i], err = f(x[i], y[i]); err != nil && !c.absorbs(err, out, i) {
							return err
						}
					}
				}
				rs.close(out)
				return nil
			}
		}))
	}
}

// Try3 adapts a function of three arguments.
func Try3[A, B, C, R Value](f func(A, B, C) (R, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B](), wantOf[C]())
		return c.Expr(typeOf[R](), c.fallible(Strict), Scalar(func() Kernel {
			as, bs, cs, rs := column[A]{}, column[B]{}, column[C]{}, column[R]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				x, y, z, r := as.read(args[0], n), bs.read(args[1], n), cs.read(args[2], n), rs.open(out, n)
				for i := range r {
					if !out.IsNull(i) {
						if r[i], err = f(x[i], y[i], z[i]); err != nil && !c.absorbs(err, out, i) {
							return err
						}
					}
				}
				rs.close(out)
				return nil
			}
		}))
	}
}

// Append1 adapts a function of one argument.
func Append1[A Value](f func([]byte, A) ([]byte, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A]())
		return c.Expr(types.String, c.fallible(Strict), Scalar(func() Kernel {
			as := column[A]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				x := as.read(args[0], n)
				for i := range n {
					if !out.IsNull(i) {
						var data []byte
						if data, err = f(out.Data, x[i]); err == nil {
							out.Data = data
						} else if !c.absorbs(err, out, i) {
							return err
						}
					}
					out.EndRow()
				}
				return nil
			}
		}))
	}
}

// Append2 adapts a function of two arguments.
func Append2[A, B Value](f func([]byte, A, B) ([]byte, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B]())
		return c.Expr(types.String, c.fallible(Strict), Scalar(func() Kernel {
			as, bs := column[A]{}, column[B]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				x, y := as.read(args[0], n), bs.read(args[1], n)
				for i := range n {
					if !out.IsNull(i) {
						var data []byte
						if data, err = f(out.Data, x[i], y[i]); err == nil {
							out.Data = data
						} else if !c.absorbs(err, out, i) {
							return err
						}
					}
					out.EndRow()
				}
				return nil
			}
		}))
	}
}

// Append3 adapts a function of three arguments.
func Append3[A, B, C Value](f func([]byte, A, B, C) ([]byte, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B](), wantOf[C]())
		return c.Expr(types.String, c.fallible(Strict), Scalar(func() Kernel {
			as, bs, cs := column[A]{}, column[B]{}, column[C]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				x, y, z := as.read(args[0], n), bs.read(args[1], n), cs.read(args[2], n)
				for i := range n {
					if !out.IsNull(i) {
						var data []byte
						if data, err = f(out.Data, x[i], y[i], z[i]); err == nil {
							out.Data = data
						} else if !c.absorbs(err, out, i) {
							return err
						}
					}
					out.EndRow()
				}
				return nil
			}
		}))
	}
}

// Append4 adapts a function of four arguments.
func Append4[A, B, C, D Value](f func([]byte, A, B, C, D) ([]byte, error)) Binder {
	return func(c *Call) *plan.Expr {
		c.Want(wantOf[A](), wantOf[B](), wantOf[C](), wantOf[D]())
		return c.Expr(types.String, c.fallible(Strict), Scalar(func() Kernel {
			as, bs, cs, ds := column[A]{}, column[B]{}, column[C]{}, column[D]{}
			return func(args []*vector.Vector, n int, out *vector.Vector) (err error) {
				InheritNulls(out, args)
				w, x, y, z := as.read(args[0], n), bs.read(args[1], n), cs.read(args[2], n), ds.read(args[3], n)
				for i := range n {
					if !out.IsNull(i) {
						var data []byte
						if data, err = f(out.Data, w[i], x[i], y[i], z[i]); err == nil {
							out.Data = data
						} else if !c.absorbs(err, out, i) {
							return err
						}
					}
					out.EndRow()
				}
				return nil
			}
		}))
	}
}
