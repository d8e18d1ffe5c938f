package aggregate

import (
	"math"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// moments holds the sums of the powers of deviations from the mean, which lose no digits to a large mean.
type moments struct{ n, mean, m2, m3, m4 float64 }

func (a *moments) merge(b *moments) {
	if b.n == 0 {
		return
	}
	n, delta := a.n+b.n, b.mean-a.mean
	step := delta / n
	a.m4 += b.m4 + step*step*step*delta*a.n*b.n*(a.n*a.n-a.n*b.n+b.n*b.n) +
		6*step*step*(a.n*a.n*b.m2+b.n*b.n*a.m2) + 4*step*(a.n*b.m3-b.n*a.m3)
	a.m3 += b.m3 + step*step*delta*a.n*b.n*(a.n-b.n) + 3*step*(a.n*b.m2-b.n*a.m2)
	a.m2 += b.m2 + delta*step*a.n*b.n
	a.n, a.mean = n, a.mean+step*b.n
}

func (a *moments) addSecond(args []*vector.Vector, i int) {
	delta := args[0].Float(i) - a.mean
	a.n++
	step := delta / a.n
	a.mean, a.m2 = a.mean+step, a.m2+delta*(delta-step)
}

func (a *moments) addAll(args []*vector.Vector, i int) {
	a.merge(&moments{n: 1, mean: args[0].Float(i)})
}

func orNull[S any](f func(*S) (float64, bool)) func(*S, *vector.Vector) error {
	return func(s *S, out *vector.Vector) error {
		if x, ok := f(s); ok {
			vector.Append(out, x)
		} else {
			out.AppendNull()
		}
		return nil
	}
}

// spread is the variance, or its root, with lost degrees of freedom.
func spread(lost float64, root bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Takes(types.Double)
		return fold[moments]{(*moments).addSecond, (*moments).merge, orNull(func(m *moments) (float64, bool) {
			variance := m.m2 / (m.n - lost)
			if root {
				variance = math.Sqrt(variance)
			}
			return variance, m.n > lost
		})}.bind(c, types.Double)
	}
}

func skewness(m *moments) (float64, bool) {
	return math.Sqrt(m.n) * m.m3 / math.Sqrt(m.m2*m.m2*m.m2), m.m2 != 0
}

func kurtosis(m *moments) (float64, bool) { return m.n*m.m4/(m.m2*m.m2) - 3, m.m2 != 0 }

func shape(f func(*moments) (float64, bool)) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Takes(types.Double)
		return fold[moments]{(*moments).addAll, (*moments).merge, orNull(f)}.bind(c, types.Double)
	}
}

// pairs holds the means of two variables and the sums of products of their deviations. The first argument is y.
type pairs struct{ n, x, y, xx, yy, xy float64 }

func (a *pairs) add(args []*vector.Vector, i int) {
	y, x := args[0].Float(i), args[1].Float(i)
	dx, dy := x-a.x, y-a.y
	a.n++
	a.x, a.y = a.x+dx/a.n, a.y+dy/a.n
	a.xx, a.yy, a.xy = a.xx+dx*(x-a.x), a.yy+dy*(y-a.y), a.xy+dy*(x-a.x)
}

func (a *pairs) merge(b *pairs) {
	if b.n == 0 {
		return
	}
	n, dx, dy := a.n+b.n, b.x-a.x, b.y-a.y
	weight := a.n * b.n / n
	*a = pairs{n, a.x + dx*(b.n/n), a.y + dy*(b.n/n), a.xx + b.xx + dx*dx*weight, a.yy + b.yy + dy*dy*weight, a.xy + b.xy + dx*dy*weight}
}

func ofPairs(c *fn.Call, result func(*pairs, *vector.Vector) error) *plan.Expr {
	c.Takes(types.Double, types.Double)
	return fold[pairs]{(*pairs).add, (*pairs).merge, result}.bind(c, types.Double)
}

func paired(f func(*pairs) (float64, bool)) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		return ofPairs(c, orNull(func(p *pairs) (float64, bool) {
			x, ok := f(p)
			return x, ok && p.n > 0
		}))
	}
}

func correlation(c *fn.Call) *plan.Expr {
	result := orNull(func(p *pairs) (float64, bool) { return p.xy / math.Sqrt(p.xx*p.yy), p.xx*p.yy != 0 })
	return ofPairs(c, func(p *pairs, out *vector.Vector) error {
		if c.Env.ANSI && p.n > 1 && p.xx*p.yy == 0 {
			return sqlerr.DivideByZero.Errorf("%s divides by zero, as one of its arguments does not vary.", c.Describe())
		}
		return result(p, out)
	})
}

func determination(p *pairs) (float64, bool) {
	if p.yy == 0 {
		return 1, p.xx != 0
	}
	r := p.xy / math.Sqrt(p.xx*p.yy)
	return r * r, p.xx != 0
}

func regressionCount(c *fn.Call) *plan.Expr {
	c.Want(coerce.Numeric, coerce.Numeric)
	return c.Call("count", c.Args...)
}

func regressionMean(of int) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		c.Want(coerce.Numeric, coerce.Numeric)
		return c.Call("avg", plan.If(plan.Predicate(plan.OpIsNotNull, c.Args[1-of]), c.Args[of], plan.Null(c.Type(of))))
	}
}
