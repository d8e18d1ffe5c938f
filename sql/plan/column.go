package plan

import (
	"slices"

	"skep/sql/types"
)

// ColID names a column within one statement. Zero is no column.
type ColID int32

// Column is an output of a node. A node that passes a column on keeps its id.
type Column struct {
	ID   ColID
	Name string
	Type *types.Type
}

// Ref returns an expression that reads the column.
func (c Column) Ref() *Expr { return &Expr{Op: OpColumn, Col: c.ID, Name: c.Name, Type: c.Type} }

// Column undoes Ref.
func (e *Expr) Column() Column { return Column{ID: e.Col, Name: e.Name, Type: e.Type} }

// IDs hands out the column ids of one statement.
type IDs struct{ last ColID }

// New returns a column with an unused id.
func (ids *IDs) New(name string, t *types.Type) Column {
	ids.last++
	return Column{ID: ids.last, Name: name, Type: t}
}

// Item returns a new column computed by e.
func (ids *IDs) Item(name string, e *Expr) Item { return Item{Col: ids.New(name, e.Type), Expr: e} }

// Item is a column and the expression that computes it. Col has a new id, unless Expr just reads that column.
type Item struct {
	Col  Column
	Expr *Expr
}

// Passes reports whether the item hands on an input column as it is.
func (it Item) Passes() bool { return it.Expr.Op == OpColumn && it.Expr.Col == it.Col.ID }

// Pass returns items that hand on the columns.
func Pass(cols []Column) []Item {
	items := make([]Item, len(cols))
	for i, col := range cols {
		items[i] = Item{Col: col, Expr: col.Ref()}
	}
	return items
}

// ItemColumns returns the columns that items define.
func ItemColumns(items []Item) []Column {
	cols := make([]Column, len(items))
	for i, it := range items {
		cols[i] = it.Col
	}
	return cols
}

// ItemExprs returns the expressions of items.
func ItemExprs(items []Item) []*Expr {
	exprs := make([]*Expr, len(items))
	for i, it := range items {
		exprs[i] = it.Expr
	}
	return exprs
}

// Refs returns expressions that read the columns.
func Refs(cols []Column) []*Expr { return ItemExprs(Pass(cols)) }

// Types returns the columns' types.
func Types(cols []Column) []*types.Type {
	list := make([]*types.Type, len(cols))
	for i, col := range cols {
		list[i] = col.Type
	}
	return list
}

// ColSet is a set of columns.
type ColSet map[ColID]bool

// SetOf returns the set of the columns' ids.
func SetOf(cols []Column) ColSet {
	set := make(ColSet, len(cols))
	for _, col := range cols {
		set[col.ID] = true
	}
	return set
}

// Reads calls visit for each read of a column that e does not itself define, within subqueries too.
func (e *Expr) Reads(visit func(Column)) {
	switch {
	case e.Op == OpColumn:
		visit(e.Column())
	case e.Op == OpLambda:
		params := SetOf(e.Params)
		e.Args[0].Reads(func(c Column) {
			if !params[c.ID] {
				visit(c)
			}
		})
		return
	case e.Sub != nil:
		for _, c := range OuterColumns(e.Sub) {
			visit(c)
		}
	}
	for _, arg := range e.Operands() {
		arg.Reads(visit)
	}
}

// AddReads adds the columns that the expressions read.
func (s ColSet) AddReads(exprs ...*Expr) {
	for _, e := range exprs {
		e.Reads(func(c Column) { s[c.ID] = true })
	}
}

// Covers reports whether e reads only columns of s.
func (s ColSet) Covers(e *Expr) bool {
	covered := true
	e.Reads(func(c Column) { covered = covered && s[c.ID] })
	return covered
}

// Touches reports whether e reads a column of s.
func (s ColSet) Touches(e *Expr) bool {
	touched := false
	e.Reads(func(c Column) { touched = touched || s[c.ID] })
	return touched
}

// OuterColumns returns the columns that n reads and does not define: those of enclosing queries.
func OuterColumns(n Node) []Column {
	known := ColSet{}
	var reads []Column
	var walk func(Node)
	walk = func(n Node) {
		for _, input := range Inputs(n) {
			walk(input)
		}
		for _, col := range Defined(n) {
			known[col.ID] = true
		}
		for _, e := range Exprs(n) {
			e.Reads(func(c Column) { reads = append(reads, c) })
		}
	}
	walk(n)
	var outer []Column
	for _, col := range reads {
		if !known[col.ID] {
			known[col.ID] = true
			outer = append(outer, col)
		}
	}
	return outer
}

// ReadBy returns the columns that the expressions read, each once.
func ReadBy(exprs ...*Expr) []Column { return WithReads(nil, exprs...) }

// WithReads returns cols followed by the other columns that the expressions read.
func WithReads(cols []Column, exprs ...*Expr) []Column {
	cols, seen := slices.Clip(cols), SetOf(cols)
	for _, e := range exprs {
		e.Reads(func(c Column) {
			if !seen[c.ID] {
				cols, seen[c.ID] = append(cols, c), true
			}
		})
	}
	return cols
}

// Positions returns where each of cols is.
func Positions(cols []Column) map[ColID]int {
	positions := make(map[ColID]int, len(cols))
	for i, col := range cols {
		positions[col.ID] = i
	}
	return positions
}

// Keep returns those of cols that are in s.
func (s ColSet) Keep(cols []Column) []Column {
	return slices.DeleteFunc(slices.Clone(cols), func(c Column) bool { return !s[c.ID] })
}

// Definitions maps the columns of items to their expressions, for Substitute.
func Definitions(items []Item) map[ColID]*Expr {
	defs := make(map[ColID]*Expr, len(items))
	for _, it := range items {
		defs[it.Col.ID] = it.Expr
	}
	return defs
}

// KeyExprs returns the expressions of sort keys.
func KeyExprs(keys []SortKey) []*Expr {
	exprs := make([]*Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}
