package operator

import (
	"strings"

	fn "skep/exec/function"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/types"
)

// conversions are the casts that are spelled as calls, such as int(x).
func conversions() (defs []fn.Def) {
	for _, t := range []*types.Type{
		types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
		types.DecimalOf(10, 0), types.Date, types.Timestamp, types.Binary, types.String,
	} {
		defs = append(defs, fn.Func(strings.ToLower(t.Kind.String()), fn.Rewrite(1, func(c *fn.Call) *plan.Expr {
			e, err := coerce.Explicit(c.Args[0], t, c.Env.CastMode(), c.Env)
			c.Fail(err)
			c.Labelf("%s", c.Args...)
			return e
		})))
	}
	return defs
}
