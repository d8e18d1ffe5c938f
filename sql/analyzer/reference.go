package analyzer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// bareFunctions may be called without parentheses, unless a column has the name.
var bareFunctions = map[string]string{
	"current_date": "current_date", "current_timestamp": "current_timestamp", "current_user": "current_user",
	"user": "current_user", "session_user": "current_user",
}

// reference resolves a name. It also returns the column that it reads, if it reads just a column of this query.
func (b *binder) reference(name ast.Name) (*plan.Expr, column) {
	for _, s := range slices.Backward(b.lambdas) {
		if e, _ := b.lookup(s, name); e != nil {
			return e, column{}
		}
	}
	if e, col := b.ownColumn(name); e != nil {
		return e, col
	}
	if e := b.bareFunction(name); e != nil {
		return e, column{}
	}
	if e, _ := b.lookup(b.aliases, name); e != nil {
		return e, column{}
	}
	if e := b.outerReference(name); e != nil {
		return e, column{}
	}
	if e, _ := b.lookup(b.params, name); e != nil {
		return e, column{}
	}
	e := b.variable(name)
	if e == nil {
		b.unresolved(name)
	}
	return e, column{}
}

// ownColumn tries the scopes in turn. HAVING and ORDER BY, which see both the select list and the input,
// pass over one in which the name is ambiguous or lacks the field, and fail only if no other will do.
func (b *binder) ownColumn(name ast.Name) (e *plan.Expr, col column) {
	var first error
	for _, s := range b.scopes {
		_, err := guarded(func() *plan.Expr {
			e, col = b.lookup(s, name)
			return e
		})
		if e != nil {
			return e, col
		}
		if first = cmp.Or(first, err); first != nil && b.clause != "HAVING" && b.clause != "ORDER BY" {
			break
		}
	}
	check(name, first)
	return nil, column{}
}

// ErrDefault is within the error for the word DEFAULT where a column is expected.
var ErrDefault = errors.New("DEFAULT stands alone as the value of a column or variable, and not within an expression")

func (b *binder) unresolved(name ast.Name) {
	if ast.IsDefault(&ast.Ref{Name: name}) {
		class := sqlerr.UnresolvedColumn.Sub("WITHOUT_SUGGESTION")
		if b.assigning {
			class = sqlerr.DefaultPlacementInvalid
		}
		fail(name, class, "%w.", ErrDefault)
	}
	var visible []column
	for _, s := range b.scopes {
		visible = append(visible, s.cols...)
	}
	unresolved(name, visible)
}

func (b *binder) bareFunction(name ast.Name) *plan.Expr {
	if len(name.Parts) > 1 {
		return nil
	}
	switch word := strings.ToLower(name.Last()); {
	case bareFunctions[word] != "":
		return b.call(name, bareFunctions[word])
	case word == "grouping__id":
		return b.grouping(name, "grouping_id", nil)
	case word == "current_time":
		fail(name, sqlerr.UnsupportedTimeType, "There is no TIME type. Use current_timestamp.")
	}
	return nil
}

func (c *context) lookup(s *scope, name ast.Name) (*plan.Expr, column) {
	if s == nil {
		return nil, column{}
	}
	col, fields, ok := c.find(s, name)
	if !ok {
		return nil, column{}
	}
	e := col.Ref()
	if e.Pos = name.Pos; s.label != nil {
		e.Label = func() string { return s.label(col) }
	}
	if len(fields) > 0 {
		return c.fields(name, e, fields), column{}
	}
	return e, col
}

// outerReference looks in the directly enclosing query only, as Spark does.
func (b *binder) outerReference(name ast.Name) *plan.Expr {
	if b.outer == nil {
		return nil
	}
	for _, s := range b.outer.scopes {
		outer := *s
		outer.label = func(col column) string {
			return "outer(" + strings.Join(mapped(col.fullName().Parts, types.QuoteIfNeeded), ".") + ")"
		}
		if e, _ := b.lookup(&outer, name); e != nil {
			return e
		}
	}
	return nil
}

func (c *context) fields(at placed, e *plan.Expr, names []string) *plan.Expr {
	for _, name := range names {
		e = c.extract(at, e, plan.String(name))
	}
	return e
}

// extract binds base[index], which base.name also is.
func (c *context) extract(at placed, base, index *plan.Expr) *plan.Expr {
	named := index.Op == plan.OpLiteral && index.Type.Kind == types.KindString && !index.Value.IsNull()
	label := func() string { return plan.Pretty(base) + "." + index.Value.Str() }
	switch t := base.Type; {
	case t.Kind == types.KindStruct && named:
		return plan.Field(base, c.fieldIndex(at, t, index.Value.Str())).Labelled(label)
	case t.Kind == types.KindStruct:
		fail(at, sqlerr.InvalidExtractFieldType, "A struct's field is chosen by a string literal, not by %s.", plan.Pretty(index))
	case t.Kind == types.KindArray && t.Elem.Kind == types.KindStruct && named:
		return c.call(at, ".[]", base, plan.Int(c.fieldIndex(at, t.Elem, index.Value.Str()))).Labelled(label)
	case !t.IsNested():
		fail(at, sqlerr.InvalidExtractBaseFieldType, "%s is %s. Only a struct, an array or a map has parts to extract.", plan.Pretty(base), t)
	}
	return c.call(at, "[]", base, index)
}

// item is a bound member of a select list or of a struct.
type item struct {
	expr *plan.Expr
	name string
	from column // the column that it only repeats, if any
}

func passed(col column) item { return item{expr: col.Ref(), name: col.Name, from: col} }

func (b *binder) star(star *ast.Star) []item {
	items := b.starTarget(star)
	if star.Regex != "" {
		flags := "(?i)"
		if b.env.CaseSensitive {
			flags = ""
		}
		return b.matching(star, items, flags)
	}
	if star.Except != nil {
		return b.without(items, star.Except)
	}
	return items
}

// exclusion is Hive's idiom for all columns but some: (a|b)?+.+
var exclusion = regexp.MustCompile(`^(\(.*\))\?\+\.\+$`)

func (b *binder) matching(star *ast.Star, items []item, flags string) []item {
	pattern, excluding := star.Regex, false
	if match := exclusion.FindStringSubmatch(pattern); match != nil {
		pattern, excluding = match[1], true
	}
	re, err := regexp.Compile(flags + "^(?:" + pattern + ")$")
	if err != nil {
		check(star, sqlerr.Unsupported("the column pattern %s", types.Quote(star.Regex)))
	}
	return slices.DeleteFunc(items, func(it item) bool { return re.MatchString(it.name) == excluding })
}

func (b *binder) starTarget(star *ast.Star) []item {
	if len(star.Target) == 0 {
		return mapped(b.input.cols, passed)
	}
	var items []item
	for _, col := range slices.Concat(b.input.hidden, b.input.cols) {
		if b.endsWith(col.qualifier, star.Target) && !col.metadata {
			items = append(items, passed(col))
		}
	}
	if items != nil {
		return items
	}
	name := ast.Name{At: star.At, Parts: star.Target}
	for _, s := range b.scopes {
		if e, _ := b.lookup(s, name); e != nil {
			if e.Type.Kind != types.KindStruct {
				fail(star, sqlerr.Unclassified, "%s is %s. Only a table or a struct expands with *.", name, e.Type)
			}
			return fieldItems(e)
		}
	}
	if b.outer == nil {
		fail(star, sqlerr.CannotResolveStarExpand, "There is no table or struct %s to expand.", name)
	}
	return b.outer.starTarget(star)
}

func fieldItems(e *plan.Expr) []item {
	items := make([]item, len(e.Type.Fields))
	for i, field := range e.Type.Fields {
		items[i] = item{expr: plan.Field(e, i), name: field.Name}
	}
	return items
}

// without removes the named columns, and rebuilds the structs from which a field is named.
func (c *context) without(items []item, names []ast.Name) []item {
	cols := make([]column, len(items))
	for i, it := range items {
		cols[i] = column{Column: plan.Column{ID: plan.ColID(i + 1), Name: it.name}, qualifier: it.from.qualifier}
	}
	s, inner := c.scope(cols), map[int][]ast.Name{}
	for _, name := range names {
		col, fields, ok := c.find(s, name)
		if !ok {
			unresolved(name, cols)
		}
		i := int(col.ID) - 1
		c.fields(name, items[i].expr, fields)
		if len(inner[i]) > 0 && (len(fields) == 0 || len(inner[i][0].Parts) == 0) {
			fail(name, sqlerr.ExceptOverlappingColumns, "EXCEPT names %s more than once, whole or in part.", name)
		}
		inner[i] = append(inner[i], ast.Name{At: name.At, Parts: fields})
	}
	var kept []item
	for i, it := range items {
		switch fields := inner[i]; {
		case fields == nil:
			kept = append(kept, it)
		case len(fields[0].Parts) > 0:
			if it.expr.Type.Kind != types.KindStruct {
				check(fields[0], sqlerr.Unsupported("EXCEPT of a field within an array or a map"))
			}
			kept = append(kept, item{expr: c.structOf(fields[0], c.without(fieldItems(it.expr), fields)), name: it.name})
		}
	}
	return kept
}

func (c *context) structOf(at placed, items []item) *plan.Expr {
	var args []*plan.Expr
	for _, it := range items {
		args = append(args, plan.String(it.name), it.expr)
	}
	return c.call(at, "named_struct", args...)
}
