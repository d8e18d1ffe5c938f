package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// The executor compares bytes. A collation exists only here: whatever compares collated strings is given keys that
// order as they do, and a function that is not listed below is refused for them.
var (
	// indifferent functions move or count values without looking into them.
	indifferent = strings.Fields(`named_struct struct isnull isnotnull typeof .[] size cardinality array_size count
		first first_value last last_value any_value collect_list array_agg explode explode_outer posexplode posexplode_outer
		inline inline_outer nth_value`)
	// carrying functions compute alike under every collation, and their strings have that of their arguments.
	carrying = strings.Fields(`concat concat_ws elt substring substr left right upper ucase lower lcase length len char_length
		character_length bit_length octet_length lpad rpad repeat reverse overlay coalesce nvl ifnull nvl2 if when array ascii
		base64 unbase64 levenshtein luhn_check soundex format_string printf is_valid_utf8 make_valid_utf8 validate_utf8
		try_validate_utf8 array_join lag lead #char #varchar`)
	// keyed functions give the right answer from their arguments' keys.
	keyed = strings.Fields("= == != < <= > >= <=> equal_null in between contains startswith endswith")
	trims = strings.Fields("trim ltrim rtrim btrim")
)

const binaryCollation = "UTF8_BINARY"

func isCollated(t *types.Type) bool {
	return t.Contains(func(part *types.Type) bool { return part.Collation != "" })
}

// withCollation returns t with one collation for all its strings.
func withCollation(t *types.Type, collation string) *types.Type {
	return t.MapLeaves(func(leaf *types.Type) *types.Type {
		if leaf.Kind != types.KindString {
			return leaf
		}
		return &types.Type{Kind: types.KindString, Collation: collation}
	})
}

func (c *context) recollated(e *plan.Expr, collation string) *plan.Expr {
	return coerce.To(e, withCollation(e.Type, collation), c.env)
}

func (c *context) collate(at placed, e *plan.Expr, collation, spelled string) *plan.Expr {
	if e.Type.Kind == types.KindVoid {
		e = coerce.To(e, types.String, c.env)
	}
	if e.Type.Kind != types.KindString {
		fail(at, sqlerr.DatatypeMismatch.Sub("UNEXPECTED_INPUT_TYPE"), "COLLATE takes a STRING, not %s.", e.Type)
	}
	if collation == binaryCollation {
		collation = ""
	}
	stated := c.recollated(e, collation).Labelled(func() string { return "collate(" + plan.Pretty(e) + ", " + spelled + ")" })
	c.stated[stated] = true
	return stated
}

// collationKey returns a value whose bytes compare as e does.
func (c *context) collationKey(at placed, e *plan.Expr) *plan.Expr {
	if !isCollated(e.Type) {
		return e
	}
	base, trimmed := strings.CutSuffix(e.Type.Collation, "_RTRIM")
	if base != binaryCollation && base != "UTF8_LCASE" {
		check(at, sqlerr.Unsupported("comparing values of %s", e.Type))
	}
	key := c.recollated(e, "")
	if trimmed {
		key = c.call(at, "rtrim", key)
	}
	if base != binaryCollation {
		key = c.call(at, "replace", c.call(at, "lower", key), plan.String("ς"), plan.String("σ"))
	}
	return key.Labelled(func() string { return plan.Pretty(e) })
}

// strength ranks the claim of an argument's collation: COLLATE beats a column's, and that beats a literal's.
func (c *context) strength(e *plan.Expr) int {
	switch {
	case c.stated[e]:
		return 2
	case e.Any(func(x *plan.Expr) bool { return (x.Op == plan.OpColumn || x.Sub != nil) && holdsString(x) }),
		isCollated(e.Type) && c.collation == "":
		return 1
	}
	return 0
}

// commonCollation also reports whether COLLATE chose it. It is not ok if two columns disagree.
func (c *context) commonCollation(at placed, args []*plan.Expr) (collation string, stated, ok bool) {
	best := -1
	for _, arg := range slices.DeleteFunc(slices.Clone(args), func(e *plan.Expr) bool { return !holdsString(e) }) {
		t := arg.Type
		for t.Kind == types.KindArray {
			t = t.Elem
		}
		switch strength := c.strength(arg); {
		case t.IsNested():
			check(at, sqlerr.Unsupported("this use of collated strings within %s", arg.Type))
		case strength > best:
			collation, best, ok = t.Collation, strength, true
		case strength == best && t.Collation != collation && best == 2:
			fail(at, sqlerr.CollationMismatch.Sub("EXPLICIT"), "The arguments state different collations. Choose one.")
		case strength == best && t.Collation != collation:
			ok = false
		}
	}
	return collation, best == 2, ok
}

// bind is a built-in's Bind, with collations.
func (c *context) bind(at placed, builtin *plan.Builtin, in *plan.Invocation) *plan.Expr {
	plain := func() *plan.Expr {
		e, err := builtin.Bind(in)
		check(at, err)
		return e
	}
	name := in.Name
	switch {
	case !slices.ContainsFunc(in.Args, func(e *plan.Expr) bool { return e != nil && (c.stated[e] || isCollated(e.Type)) }),
		slices.Contains(indifferent, name) && !in.Agg.Distinct, name == "[]" && in.Args[0].Type.Kind == types.KindArray:
		return plain()
	case slices.Contains(in.Args, nil):
		check(at, sqlerr.Unsupported("%s of collated strings", name))
	}
	collation, stated, ok := c.commonCollation(at, in.Args)
	carries := slices.Contains(carrying, name) || slices.Contains(trims, name) && len(in.Args) == 1
	switch {
	case !ok && carries:
		check(at, sqlerr.Unsupported("%s of strings with different collations; choose one with COLLATE", name))
	case !ok:
		fail(at, sqlerr.IndeterminateCollationInExpression, "The arguments of %s have different collations. Choose one with COLLATE.", name)
	}
	in.Args = mapped(in.Args, func(arg *plan.Expr) *plan.Expr { return c.adopting(arg, collation) })
	switch written := in.Args; {
	case collation == "" || carries:
		in.Args = mapped(written, func(arg *plan.Expr) *plan.Expr { return c.recollated(arg, "") })
	case slices.Contains(keyed, name), name == "count", name == "like" && collation == "UTF8_LCASE" && len(written) == 2:
		in.Args = mapped(written, func(arg *plan.Expr) *plan.Expr { return c.collationKey(at, arg) })
	case (name == "min" || name == "max") && len(written) == 1:
		builtin, in.Name = c.env.Library.Lookup(name+"_by"), name+"_by"
		in.Args = []*plan.Expr{written[0], c.collationKey(at, written[0])}
		return plain().Labelled(func() string { return plan.PrettyAggregate(name, &in.Agg, written...) })
	default:
		check(at, sqlerr.Unsupported("%s of strings with the collation %s", name, collation))
	}
	e := c.recollated(plain(), collation)
	if stated && holdsString(e) {
		c.stated[e] = true
	}
	return e
}

// adopting gives an argument the collation of its call, which a column's name shows on a literal.
func (c *context) adopting(arg *plan.Expr, collation string) *plan.Expr {
	adopted := c.recollated(arg, collation)
	if arg.Op != plan.OpLiteral || arg.Label != nil || arg.Type.Kind != types.KindString || collation == "" {
		return adopted
	}
	return adopted.Labelled(func() string { return "'" + arg.Value.Str() + "' collate " + collation })
}

// collationFunction binds collate and collation, which work on types. It returns nil for any other call.
func (b *binder) collationFunction(e *ast.Call) *plan.Expr {
	switch name := strings.ToLower(e.Last()); {
	case name == "collation" && len(e.Args) == 1:
		arg := b.expr(e.Args[0])
		if arg.Type.Kind != types.KindString && arg.Type.Kind != types.KindVoid {
			fail(e, sqlerr.DatatypeMismatch.Sub("UNEXPECTED_INPUT_TYPE"), "collation takes a STRING, not %s.", arg.Type)
		}
		return plan.String("SYSTEM.BUILTIN." + cmp.Or(arg.Type.Collation, binaryCollation)).Labelled(func() string { return plan.PrettyCall(name, arg) })
	case name == "collate" && len(e.Args) == 2:
		given := b.expr(e.Args[1])
		if !given.Foldable() || given.Type.Kind != types.KindString {
			fail(e, sqlerr.NonFoldableArgument, "collate takes the collation's name as a constant STRING.")
		}
		spelled := b.fold(e, given).Str()
		t, err := parser.ParseType("STRING COLLATE "+types.Quote(spelled), parser.Options{})
		check(e, sqlerr.Unplaced(err))
		return b.collate(e, b.expr(e.Args[0]), t.Collation, spelled)
	}
	return nil
}

// firstOfEach is DISTINCT over collated columns: of the rows with equal keys, it keeps one.
func (c *context) firstOfEach(at placed, n plan.Node) plan.Node {
	cols := n.Output()
	number := c.ids.Item("", c.call(at, "row_number"))
	window := &plan.Window{
		Input:     n,
		Partition: mapped(plan.Refs(cols), func(e *plan.Expr) *plan.Expr { return c.collationKey(at, e) }),
		Funcs:     []plan.WindowItem{{Item: number, Frame: plan.Frame{Rows: true, End: plan.FrameBound{Kind: plan.CurrentRow}}}},
	}
	return &plan.Project{Input: &plan.Filter{Input: window, Cond: c.call(at, "=", number.Col.Ref(), plan.Int(1))}, Items: plan.Pass(cols)}
}

func refuseCollated(at placed, what string, list ...*types.Type) {
	if slices.ContainsFunc(list, isCollated) {
		check(at, sqlerr.Unsupported("collated strings in %s", what))
	}
}
