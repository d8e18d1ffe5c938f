package analyzer

import (
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/types"
)

// variable resolves a name to a script's variable, or else to the session's.
func (c *context) variable(name ast.Name) *plan.Expr {
	if c.permanent {
		return nil
	}
	for n := min(len(name.Parts)-1, 1); n >= 0; n-- {
		label := strings.Join(name.Parts[:n], "")
		if v := c.catalog.Local(label, name.Parts[n]); v != nil {
			return c.read(name, v, "local."+strings.Join(name.Parts[:n+1], "."), name.Parts[n+1:])
		}
	}
	home := []string{"system", "session"}
	for n := min(len(name.Parts)-1, len(home)); n >= 0; n-- {
		if !slices.EqualFunc(home[len(home)-n:], name.Parts[:n], strings.EqualFold) {
			continue
		}
		if v := c.catalog.Variable(name.Parts[n]); v != nil {
			return c.read(name, v, "system.session."+v.Name, name.Parts[n+1:])
		}
	}
	return nil
}

func (c *context) read(at placed, v *Variable, fullName string, fields []string) *plan.Expr {
	c.use("VARIABLE", []string{v.Name}, true)
	value := plan.Literal(v.Type.Unbound(), v.Value)
	e := value.Labelled(func() string { return "variablereference(" + fullName + "=" + asWritten(value) + ")" })
	e.Name = v.Name
	return c.fields(at, e, fields)
}

var literalSuffixes = map[types.Kind]string{
	types.KindTinyInt: "Y", types.KindSmallInt: "S", types.KindBigInt: "L", types.KindDouble: "D", types.KindDecimal: "BD",
}

// asWritten spells a literal so that it would read back with its type.
func asWritten(e *plan.Expr) string {
	switch text := plan.Pretty(e); {
	case e.Value.IsNull() && e.Type.Kind != types.KindVoid:
		return "CAST(NULL AS " + e.Type.String() + ")"
	case e.Type.Collation != "":
		return plan.Pretty(literal(e.Type, e.Value))
	case e.Type.Kind == types.KindString:
		return "'" + text + "'"
	case e.Type.Kind == types.KindFloat:
		return "CAST('" + text + "' AS FLOAT)"
	default:
		return text + literalSuffixes[e.Type.Kind]
	}
}
