package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/collation"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// The executor compares strings under the collation of their type. This file decides which one that is.

func set(names string) map[string]bool {
	members := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		members[name] = true
	}
	return members
}

var (
	// comparing functions need one collation for all their strings.
	comparing = set(`= == != <> < <= > >= <=> equal_null in between nullif greatest least contains startswith endswith instr
		locate position find_in_set substring_index split_part replace translate trim ltrim rtrim btrim regexp_replace str_to_map
		array_contains array_position array_remove array_union array_intersect array_except arrays_overlap map_contains_key`)
	// combining functions also give their strings one, but can do without.
	combining = set(`concat concat_ws elt overlay lpad rpad coalesce nvl ifnull nvl2 if when array array_join array_append
		array_prepend array_insert levenshtein mask lag lead decode`)
	// keeping functions make new strings, in the collation of their first. The others' have the default one.
	keeping = set(`concat concat_ws elt overlay lpad rpad array_join mask substring_index split_part replace translate trim ltrim
		rtrim btrim substring substr left right upper ucase lower lcase initcap repeat reverse hex conv format_string printf split
		regexp_replace regexp_extract regexp_extract_all regexp_substr sentences make_valid_utf8 validate_utf8 try_validate_utf8
		listagg string_agg #char #varchar`)
)

func isCollated(t *types.Type) bool {
	return t.Contains(func(part *types.Type) bool { return part.Collation != "" })
}

func holdsString(e *plan.Expr) bool {
	return e != nil && e.Type.Contains(func(t *types.Type) bool { return t.Kind == types.KindString })
}

// withCollation returns t with one collation for all its strings.
func withCollation(t *types.Type, name string) *types.Type {
	if name == collation.Binary {
		name = ""
	}
	return t.MapLeaves(func(leaf *types.Type) *types.Type {
		if leaf.Kind != types.KindString {
			return leaf
		}
		return &types.Type{Kind: types.KindString, Collation: name}
	})
}

// collated gives a view's default collation to the strings in t that have none.
func (c *context) collated(t *types.Type) *types.Type {
	if c.collation == "" {
		return t
	}
	return t.MapLeaves(func(leaf *types.Type) *types.Type {
		if leaf.Collation != "" {
			return leaf
		}
		return withCollation(leaf, c.collation)
	})
}

// The names of the casts that users write, which no other cast has.
const (
	writtenCast    = "cast"
	writtenCollate = "collate"
)

func (c *context) collate(at placed, e *plan.Expr, name, spelled string) *plan.Expr {
	if e.Type.Kind != types.KindString && e.Type.Kind != types.KindVoid {
		fail(at, sqlerr.DatatypeMismatch.Sub("UNEXPECTED_INPUT_TYPE"), "COLLATE takes a STRING, not %s.", e.Type)
	}
	cast := plan.Cast(e, withCollation(types.String, name), c.env.CastMode(), c.env)
	cast.Name, cast.Label = writtenCollate, func() string { return "collate(" + plan.Pretty(e) + ", " + spelled + ")" }
	return cast
}

// strength ranks the claim of a string's collation on those that it meets.
type strength uint8

const (
	byDefault strength = iota
	byColumn
	byCollate
)

func strengthOf(e *plan.Expr) (most strength) {
	switch {
	case e.Op == plan.OpCast && e.Name == writtenCollate:
		return byCollate
	case e.Op == plan.OpColumn || e.Sub != nil || e.Op == plan.OpLiteral && e.Name != "", // a variable
		e.Op == plan.OpCast && e.Name == writtenCast && holdsString(e.Args[0]):
		return byColumn
	}
	for _, arg := range e.Args {
		if holdsString(arg) {
			most = max(most, strengthOf(arg))
		}
	}
	return most
}

// claim is the collations of a type's strings, with their strength.
type claim struct {
	typ      *types.Type
	strength strength
}

// innermost passes over arrays, so that an array meets a value as its elements would.
func innermost(t *types.Type) *types.Type {
	for t.Kind == types.KindArray {
		t = t.Elem
	}
	return t
}

// recollated returns t with the collations that the strings in the same places of model have.
func recollated(t, model *types.Type, pick func(own, other string) string) *types.Type {
	model = innermost(model)
	switch {
	case t.Kind == types.KindArray:
		return types.ArrayOf(recollated(t.Elem, model, pick))
	case t.Kind != model.Kind || len(t.Fields) != len(model.Fields):
	case t.Kind == types.KindString:
		return withCollation(t, pick(t.Collation, model.Collation))
	case t.Kind == types.KindMap:
		return types.MapOf(recollated(t.Key, model.Key, pick), recollated(t.Elem, model.Elem, pick))
	case t.Kind == types.KindStruct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Type = recollated(fields[i].Type, model.Fields[i].Type, pick)
		}
		return types.StructOf(fields...)
	}
	return t
}

func theOther(_, other string) string { return other }

// meet gives the strings of args the collation with the strongest claim, and reports whether there is just one.
func (c *context) meet(at placed, args []*plan.Expr) (determinate bool) {
	var best claim
	for _, arg := range args {
		if !holdsString(arg) {
			continue
		}
		switch next := (claim{arg.Type, strengthOf(arg)}); {
		case best.typ == nil || next.strength > best.strength:
			best = next
		case next.strength == best.strength:
			best.typ = recollated(best.typ, next.typ, func(own, other string) string {
				if own == other {
					return own
				} else if best.strength == byCollate {
					fail(at, sqlerr.CollationMismatch.Sub("EXPLICIT"), "The arguments state the collations %s and %s. Choose one.",
						cmp.Or(own, collation.Binary), cmp.Or(other, collation.Binary))
				}
				return collation.Indeterminate
			})
		}
	}
	for i, arg := range args {
		if holdsString(arg) {
			args[i] = c.adopting(arg, recollated(arg.Type, best.typ, theOther))
		}
	}
	return best.typ == nil || !best.typ.Contains(func(t *types.Type) bool { return t.Collation == collation.Indeterminate })
}

// adopting gives an argument the collation of its call, which a column's name shows on a literal.
func (c *context) adopting(arg *plan.Expr, t *types.Type) *plan.Expr {
	if arg.Op == plan.OpLiteral && arg.Label == nil && t.Kind == types.KindString {
		return literal(t, arg.Value)
	}
	return coerce.To(arg, t, c.env)
}

func literal(t *types.Type, value types.Value) *plan.Expr {
	e := plan.Literal(t, value)
	if t.Collation != "" && !value.IsNull() {
		e.Label = func() string { return "'" + value.Str() + "' collate " + t.Collation }
	}
	return e
}

// meetArguments settles the collations among a call's arguments.
func (c *context) meetArguments(at placed, in *plan.Invocation) {
	in.Args = slices.Clone(in.Args)
	switch name := in.Name; {
	case name == "map":
		for part := range 2 {
			var some []*plan.Expr
			for i := part; i < len(in.Args); i += 2 {
				some = append(some, in.Args[i])
			}
			c.meet(at, some)
			for i, arg := range some {
				in.Args[part+2*i] = arg
			}
		}
	case !comparing[name] && !combining[name], c.meet(at, in.Args), combining[name], len(in.Args) == 1:
	case name == "split_part":
		fail(at, sqlerr.IndeterminateCollation, "The arguments of %s have different collations. Choose one with COLLATE.", name)
	default:
		fail(at, sqlerr.IndeterminateCollationInExpression, "The arguments of %s have different collations. Choose one with COLLATE.", name)
	}
}

// bind is a built-in's Bind, with collations.
func (c *context) bind(at placed, builtin *plan.Builtin, in *plan.Invocation) *plan.Expr {
	collated := slices.ContainsFunc(in.Args, func(e *plan.Expr) bool { return e != nil && isCollated(e.Type) })
	if collated {
		c.meetArguments(at, in)
	}
	e, err := builtin.Bind(in)
	check(at, err)
	switch first := slices.IndexFunc(in.Args, holdsString); {
	case collated && keeping[in.Name] && first >= 0:
		return coerce.To(e, recollated(e.Type, in.Args[first].Type, theOther), c.env)
	case c.collation != "" && e.Op != plan.OpGenerator && (first < 0 || e.Op == plan.OpCall && makesDefault(e, in.Args)):
		return coerce.To(e, c.collated(e.Type), c.env)
	}
	return e
}

// makesDefault reports whether a call's strings are new ones, as no argument has any without a collation.
func makesDefault(e *plan.Expr, args []*plan.Expr) bool {
	return holdsString(e) && !slices.ContainsFunc(args, func(arg *plan.Expr) bool {
		return arg != nil && arg.Type.Contains(func(t *types.Type) bool { return t.Kind == types.KindString && t.Collation == "" })
	})
}

// collationFunction binds collate and collation, which work on types. It returns nil for any other call.
func (b *binder) collationFunction(e *ast.Call) *plan.Expr {
	switch name := strings.ToLower(e.Last()); {
	case name == "collation" && len(e.Args) == 1:
		arg := b.expr(e.Args[0])
		if arg.Type.Kind != types.KindString && arg.Type.Kind != types.KindVoid {
			fail(e, sqlerr.DatatypeMismatch.Sub("UNEXPECTED_INPUT_TYPE"), "collation takes a STRING, not %s.", arg.Type)
		}
		full := arg.Type.Collation
		if full != collation.Indeterminate {
			full = "SYSTEM.BUILTIN." + cmp.Or(full, collation.Binary)
		}
		return plan.String(full).Labelled(func() string { return plan.PrettyCall(name, arg) })
	case name == "collate" && len(e.Args) == 2:
		given := b.expr(e.Args[1])
		if !given.Foldable() || given.Type.Kind != types.KindString {
			fail(e, sqlerr.NonFoldableArgument, "collate takes the collation's name as a constant STRING.")
		}
		spelled := b.fold(e, given).Str()
		spec, err := collation.Parse(spelled)
		check(e, err)
		return b.collate(e, b.expr(e.Args[0]), spec.String(), spelled)
	case name == "collation" || name == "collate":
		fail(e, sqlerr.WrongNumArgs.Sub("WITHOUT_SUGGESTION"), "Write collation(text) or collate(text, name).")
	}
	return nil
}
