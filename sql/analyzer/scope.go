package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// column is a plan's column as names see it.
type column struct {
	plan.Column
	qualifier []string
	window    *ast.Call  // the call of window or session_window that it is the result of
	metadata  bool       // needs no qualifier even while it is hidden
	origin    plan.ColID // the column that it only repeats, if any: two repeats of one column are not ambiguous
}

func (c column) source() plan.ColID { return cmp.Or(c.origin, c.ID) }

func (c column) fullName() ast.Name {
	return ast.Name{Parts: append(slices.Clip(c.qualifier), c.Name)}
}

// relation is a plan and the names of its columns. The plan may give more columns, and in another order.
type relation struct {
	node   plan.Node
	cols   []column
	hidden []column // found only with their qualifier, such as the keys that USING merged
}

func (r relation) over(node plan.Node) relation {
	r.node = node
	return r
}

func (r relation) columns() []plan.Column {
	return mapped(r.cols, func(c column) plan.Column { return c.Column })
}

func relationOf(node plan.Node, qualifier []string) relation {
	return relation{node: node, cols: qualified(node.Output(), qualifier)}
}

func qualified(cols []plan.Column, qualifier []string) []column {
	return mapped(cols, func(c plan.Column) column { return column{Column: c, qualifier: qualifier} })
}

// finish returns a plan that gives exactly the relation's columns.
func (a *Analyzer) finish(r relation) plan.Node {
	cols := r.columns()
	if slices.Equal(cols, r.node.Output()) {
		return r.node
	}
	seen := plan.ColSet{}
	return &plan.Project{Input: r.node, Items: mapped(cols, func(c plan.Column) plan.Item {
		if seen[c.ID] {
			return a.ids.Item(c.Name, c.Ref())
		}
		seen[c.ID] = true
		return plan.Item{Col: c, Expr: c.Ref()}
	})}
}

// extend returns n with more columns.
func extend(n plan.Node, items []plan.Item) plan.Node {
	if len(items) == 0 {
		return n
	}
	return &plan.Project{Input: n, Items: append(plan.Pass(n.Output()), items...)}
}

// scope is a set of columns, indexed by name.
type scope struct {
	cols          []column
	byName        map[string][]int
	label         func(column) string // how a result column's name shows a reference, if not by the name alone
	qualifiedOnly bool
	clash         sqlerr.Class // the error for an ambiguous name
}

func (c *context) scope(cols []column) *scope {
	s := &scope{byName: make(map[string][]int, len(cols)), clash: sqlerr.AmbiguousReference}
	for _, col := range cols {
		c.declare(s, col)
	}
	return s
}

func (c *context) declare(s *scope, col column) {
	key := c.key(col.Name)
	s.byName[key], s.cols = append(s.byName[key], len(s.cols)), append(s.cols, col)
}

// find returns the column with which a name starts, trying the longest qualifier first, and the fields that follow.
func (c *context) find(s *scope, name ast.Name) (found column, fields []string, ok bool) {
	for n := len(name.Parts) - 1; n >= 0; n-- {
		for _, i := range s.byName[c.key(name.Parts[n])] {
			col := s.cols[i]
			if !c.endsWith(col.qualifier, name.Parts[:n]) || n == 0 && s.qualifiedOnly && !col.metadata {
				continue
			}
			if ok && col.source() != found.source() {
				fail(name, s.clash, "%s could be %s or %s. Qualify it, or give them different names.", name, found.fullName(), col.fullName())
			}
			if !ok {
				found, ok = col, true
			}
		}
		if ok {
			found.Name = name.Parts[n]
			return found, name.Parts[n+1:], true
		}
	}
	return column{}, nil, false
}

// nearest lists up to five of the names, those most like the wanted one first.
func nearest(wanted string, names []ast.Name) string {
	type candidate struct {
		name     ast.Name
		distance int
	}
	candidates := mapped(names, func(name ast.Name) candidate {
		return candidate{name, editDistance(strings.ToLower(wanted), strings.ToLower(name.Last()))}
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.distance - b.distance })
	texts := mapped(candidates[:min(len(candidates), 5)], func(c candidate) string {
		return ast.Name{Parts: c.name.Parts[max(0, len(c.name.Parts)-2):]}.String()
	})
	return strings.Join(slices.Compact(texts), ", ")
}

func editDistance(a, b string) int {
	const longest = 64
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	var row [longest + 1]int
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal = 1 + min(diagonal, row[j], row[j+1])
			}
			diagonal, row[j+1] = row[j+1], diagonal
		}
	}
	return row[len(b)]
}

func unresolved(name ast.Name, cols []column) {
	if len(cols) == 0 {
		fail(name, sqlerr.UnresolvedColumn.Sub("WITHOUT_SUGGESTION"), "There is no column, variable or parameter %s.", name)
	}
	fail(name, sqlerr.UnresolvedColumn.Sub("WITH_SUGGESTION"), "There is no column, variable or parameter %s. The nearest names are %s.",
		name, nearest(name.Last(), mapped(cols, column.fullName)))
}

func (c *context) fieldIndex(at placed, t *types.Type, name string) int {
	index := -1
	for i, field := range t.Fields {
		if !c.same(field.Name, name) {
			continue
		}
		if index >= 0 {
			fail(at, sqlerr.AmbiguousReferenceToFields, "The struct has several fields named %s.", types.Quote(name))
		}
		index = i
	}
	if index < 0 {
		fail(at, sqlerr.FieldNotFound, "The struct has no field %s. The nearest names are %s.", types.Quote(name),
			nearest(name, mapped(t.Fields, func(f types.Field) ast.Name { return ast.Name{Parts: []string{f.Name}} })))
	}
	return index
}
