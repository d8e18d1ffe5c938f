package analyzer

import (
	"slices"

	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Fate is what a statement does to a row.
type Fate int

// The fates.
const (
	Inserted Fate = iota
	Updated
	Deleted
	Copied    // it shares a file with a row that changes
	Unchanged // it matches, and no clause applies
)

// RowTarget is a table whose files are replaced to change its rows.
type RowTarget struct {
	Name      []string
	Partition []int
	// Searched and Copied are the same rows. After its own columns, each has the number of a row's file, and a struct
	// of the row's position in that.
	Searched, Copied plan.Table
}

// Changes is the rows that a statement writes or takes away.
type Changes struct {
	// Plan gives the table's columns, a Fate, and for a row that was there its file's number and its position.
	// A file with an Updated or Deleted row is replaced.
	Plan    plan.Node
	Copies  bool // such a file may have other rows
	Repeats bool // a row may come more than once, with no harm
}

// ChangeRows plans UPDATE, DELETE or MERGE. Each condition and value is computed once, and the source is read once.
func (a *Analyzer) ChangeRows(s *ast.ChangeRows, target RowTarget) (Changes, error) {
	a.assigning = true
	return guarded(func() Changes {
		changes := a.root.changeRows(s, target)
		if changes.Plan = a.unshare(changes.Plan); changes.Copies {
			changes.Plan = a.root.withCopies(s, target, changes.Plan)
		}
		return changes
	})
}

// located is a table's rows, and where each is.
type located struct {
	relation
	file, row *plan.Expr
}

func (c *context) locate(s *ast.ChangeRows, name []string, table plan.Table) located {
	r := c.scan(s.Table, &Relation{Name: name, Table: table})
	if s.Alias != "" {
		r = r.renamed([]string{s.Alias}, nil)
	}
	n := len(r.cols) - 2
	return located{relation{node: r.node, cols: r.cols[:n:n]}, r.cols[n].Ref(), plan.Field(r.cols[n+1].Ref(), 0)}
}

// candidates is the rows that a statement looks at.
type candidates struct {
	target located
	source relation
	node   plan.Node
	is     map[ast.Match]*plan.Expr
}

// sees returns the columns that a clause may read.
func (rows candidates) sees(match ast.Match) relation {
	switch match {
	case ast.SourceOnly:
		return rows.source
	case ast.TargetOnly:
		return rows.target.relation
	}
	return relation{node: rows.node, cols: slices.Concat(rows.target.cols, rows.source.cols)}
}

func hasClause(s *ast.ChangeRows, match ast.Match) bool {
	return slices.ContainsFunc(s.Clauses, func(clause ast.RowClause) bool { return clause.Match == match })
}

func (c *context) candidates(s *ast.ChangeRows, target located) (rows candidates, cond *plan.Expr) {
	rows, cond = candidates{target: target, is: map[ast.Match]*plan.Expr{ast.Matched: plan.True}}, plan.True
	if s.Source == nil {
		if s.On != nil {
			cond = c.reading("WHERE", target.relation).condition(s.On)
		}
		rows.node = &plan.Filter{Input: target.node, Cond: cond}
		return rows, cond
	}
	present := c.ids.Item("present", plan.True)
	rows.source = c.query(s.Source)
	join := &plan.Join{Left: target.node, Right: extend(rows.source.node, []plan.Item{present})}
	rows.node = join
	if join.Cond = c.reading("ON", rows.sees(ast.Matched)).condition(s.On); join.Cond.Volatile() {
		fail(s.On, sqlerr.InvalidNonDeterministicExpressions, "MERGE's condition must not vary. Compute the varying part in the source.")
	}
	join.Kind = map[[2]bool]plan.JoinKind{{true, false}: plan.LeftJoin, {false, true}: plan.RightJoin, {true, true}: plan.FullJoin}[[2]bool{
		hasClause(s, ast.TargetOnly), hasClause(s, ast.SourceOnly),
	}]
	rows.is[ast.SourceOnly], rows.is[ast.TargetOnly] = plan.Predicate(plan.OpIsNull, target.file), plan.Predicate(plan.OpIsNull, present.Col.Ref())
	rows.is[ast.Matched] = plan.And(plan.Predicate(plan.OpIsNotNull, target.file), plan.Predicate(plan.OpIsNotNull, present.Col.Ref()))
	return rows, join.Cond
}

func fateOf(clause ast.RowClause) Fate {
	if clause.Match == ast.SourceOnly {
		return Inserted
	} else if clause.Delete {
		return Deleted
	}
	return Updated
}

// FateIn tests a column of fates.
func FateIn(column plan.Column, fates ...Fate) *plan.Expr {
	return plan.Predicate(plan.OpIn, append([]*plan.Expr{column.Ref()}, mapped(fates, func(f Fate) *plan.Expr { return plan.Int(int(f)) })...)...)
}

func (c *context) changeRows(s *ast.ChangeRows, target RowTarget) Changes {
	rows, cond := c.candidates(s, c.locate(s, target.Name, target.Searched))
	choice := plan.Int(-1)
	for i, clause := range slices.Backward(s.Clauses) {
		applies := rows.is[clause.Match]
		if clause.When != nil {
			applies = plan.If(applies, c.reading("WHEN", rows.sees(clause.Match)).condition(clause.When), plan.False)
		}
		choice = plan.If(applies, plan.Int(i), choice)
	}
	chosen := c.ids.Item("clause", choice)

	// As in Spark, a row that matches twice is an error whether or not a clause applies, unless it can only be deleted.
	first := slices.IndexFunc(s.Clauses, func(clause ast.RowClause) bool { return clause.Match == ast.Matched })
	repeats := first < 0 || s.Clauses[first].Delete && s.Clauses[first].When == nil
	wanted := plan.Predicate(plan.OpGe, chosen.Col.Ref(), plan.Int(0))
	if !repeats {
		wanted = plan.Or(wanted, rows.is[ast.Matched])
	}

	schema := target.Searched.Schema()[:len(rows.target.cols)]
	values := append(mapped(schema, func(f types.Field) *plan.Expr { return plan.Null(f.Type.Unbound()) }), plan.Int(int(Unchanged)))
	for i, clause := range s.Clauses {
		applies := plan.Predicate(plan.OpEq, chosen.Col.Ref(), plan.Int(i))
		values[len(schema)] = plan.If(applies, plan.Int(int(fateOf(clause))), values[len(schema)])
		for k, value := range c.newRow(clause, rows, schema) {
			values[k] = plan.If(applies, value, values[k])
		}
	}
	var items []plan.Item
	for i, value := range append(values, rows.target.file, rows.target.row) {
		items = append(items, c.ids.Item(append(mapped(schema, func(f types.Field) string { return f.Name }), "#fate", "#file", "#row")[i], value))
	}

	partition := plan.ColSet{}
	for _, i := range target.Partition {
		partition[rows.target.cols[i].ID] = true
	}
	wholeFiles := s.Source == nil && partition.Covers(cond) && !cond.Volatile() && !cond.Any(func(e *plan.Expr) bool { return e.Sub != nil })
	return Changes{
		Plan:   &plan.Project{Input: &plan.Filter{Input: extend(rows.node, []plan.Item{chosen}), Cond: wanted}, Items: items},
		Copies: !wholeFiles && (first >= 0 || hasClause(s, ast.TargetOnly)), Repeats: repeats,
	}
}

// withCopies adds the other rows of the files that change. The files' numbers narrow the scan, so no others are decoded.
func (c *context) withCopies(s *ast.ChangeRows, target RowTarget, changes plan.Node) plan.Node {
	shared, old := &plan.Shared{Name: "changes", Plan: changes, Once: true}, c.locate(s, target.Name, target.Copied)
	n, rest := len(old.cols), old.node
	for _, kind := range []plan.JoinKind{plan.SemiJoin, plan.AntiJoin} {
		read := plan.NewRead(shared, c.ids)
		cond := plan.Predicate(plan.OpEq, old.file, read.Cols[n+1].Ref())
		var gone plan.Node = &plan.Filter{Input: read, Cond: FateIn(read.Cols[n], Updated, Deleted)}
		if kind == plan.SemiJoin {
			gone = &plan.Aggregate{Input: gone, Keys: plan.Pass(read.Cols[n+1 : n+2])}
		} else {
			cond = plan.And(cond, plan.Predicate(plan.OpEq, old.row, read.Cols[n+2].Ref()))
		}
		rest = &plan.Join{Kind: kind, Left: rest, Right: gone, Cond: cond, Build: plan.RightSide}
	}
	copies := mapped(append(plan.Refs(old.columns()), plan.Int(int(Copied)), old.file, old.row), func(e *plan.Expr) plan.Item { return c.ids.Item(e.Name, e) })
	return &plan.Union{
		Inputs: []plan.Node{plan.NewRead(shared, c.ids), &plan.Project{Input: rest, Items: copies}},
		Cols:   mapped(changes.Output(), func(col plan.Column) plan.Column { return c.ids.New(col.Name, col.Type) }),
	}
}

// Condition binds a table's constraint over the columns of its rows.
func (a *Analyzer) Condition(e ast.Expr, columns []plan.Column) (*plan.Expr, error) {
	return guarded(func() *plan.Expr {
		// It must mean the same in every session.
		c := &context{Analyzer: a, env: a.root.env, permanent: true}
		cond := c.reading("CHECK", relation{node: &plan.Values{Cols: columns}, cols: qualified(columns, nil)}).condition(e)
		if cond.Volatile() || cond.Any(func(e *plan.Expr) bool { return e.Sub != nil }) {
			check(e, sqlerr.Unsupported("a subquery or a varying value in a condition on a table's rows"))
		}
		return cond
	})
}
