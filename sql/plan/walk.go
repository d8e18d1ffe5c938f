package plan

// walker maps the parts of one node. A nil function leaves that kind of part alone.
type walker struct {
	onInput  func(Node) Node
	onExpr   func(*Expr) *Expr
	onColumn func(Column) Column
	changed  bool
}

func apply[T comparable](w *walker, f func(T) T, x T) T {
	var none T
	if f == nil || x == none {
		return x
	}
	y := f(x)
	w.changed = w.changed || y != x
	return y
}

func (w *walker) input(n Node) Node      { return apply(w, w.onInput, n) }
func (w *walker) expr(e *Expr) *Expr     { return apply(w, w.onExpr, e) }
func (w *walker) column(c Column) Column { return apply(w, w.onColumn, c) }

func each[T comparable](s []T, f func(T) T) []T {
	mapped, _ := mapSlice(s, f)
	return mapped
}

func (w *walker) item(it Item) Item {
	passed := it.Passes()
	it.Expr = w.expr(it.Expr)
	if !passed {
		it.Col = w.column(it.Col)
	} else if w.onColumn != nil && it.Expr.Op == OpColumn {
		it.Col.ID = it.Expr.Col // a renamed column is still passed on
	}
	return it
}

func (w *walker) key(k SortKey) SortKey {
	k.Expr = w.expr(k.Expr)
	return k
}

func (w *walker) windowItem(f WindowItem) WindowItem {
	f.Item = w.item(f.Item)
	f.Frame.Start.Key, f.Frame.End.Key = w.expr(f.Frame.Start.Key), w.expr(f.Frame.End.Key)
	return f
}

func (w *walker) rows(rows [][]*Expr) [][]*Expr {
	if w.onExpr == nil {
		return rows
	}
	mapped := make([][]*Expr, len(rows))
	for i, row := range rows {
		mapped[i] = each(row, w.expr)
	}
	return mapped
}

// Inputs come first in each walk, so that a copy has renamed a column before it meets a read of it.

func (n *Scan) walk(w *walker) Node {
	return ifChanged(w, n, Scan{n.Name, n.Table, each(n.Cols, w.column), n.Ordinals})
}
func (n *Values) walk(w *walker) Node {
	return ifChanged(w, n, Values{each(n.Cols, w.column), w.rows(n.Rows)})
}
func (n *Range) walk(w *walker) Node {
	return ifChanged(w, n, Range{w.column(n.Col), n.Start, n.End, n.Step})
}
func (n *Filter) walk(w *walker) Node {
	return ifChanged(w, n, Filter{w.input(n.Input), w.expr(n.Cond)})
}
func (n *Project) walk(w *walker) Node {
	return ifChanged(w, n, Project{w.input(n.Input), each(n.Items, w.item)})
}
func (n *Aggregate) walk(w *walker) Node {
	return ifChanged(w, n, Aggregate{w.input(n.Input), each(n.Keys, w.item), each(n.Aggs, w.item)})
}
func (n *Expand) walk(w *walker) Node {
	return ifChanged(w, n, Expand{w.input(n.Input), each(n.Cols, w.column), w.rows(n.Rows)})
}
func (n *Join) walk(w *walker) Node {
	return ifChanged(w, n, Join{n.Kind, w.input(n.Left), w.input(n.Right), w.expr(n.Cond), n.Lateral, n.Build, n.ProbeRows, w.expr(n.Member), w.column(n.Mark)})
}
func (n *Sort) walk(w *walker) Node {
	return ifChanged(w, n, Sort{w.input(n.Input), each(n.Keys, w.key)})
}
func (n *Limit) walk(w *walker) Node {
	return ifChanged(w, n, Limit{w.input(n.Input), n.Offset, n.Count})
}
func (n *Union) walk(w *walker) Node {
	return ifChanged(w, n, Union{each(n.Inputs, w.input), each(n.Cols, w.column)})
}
func (n *SetOp) walk(w *walker) Node {
	return ifChanged(w, n, SetOp{w.input(n.Left), w.input(n.Right), n.Except, n.All})
}
func (n *Window) walk(w *walker) Node {
	return ifChanged(w, n, Window{w.input(n.Input), each(n.Partition, w.expr), each(n.Order, w.key), each(n.Funcs, w.windowItem)})
}
func (n *Generate) walk(w *walker) Node {
	return ifChanged(w, n, Generate{w.input(n.Input), w.expr(n.Expr), n.Gen, each(n.Cols, w.column)})
}
func (n *Read) walk(w *walker) Node {
	return ifChanged(w, n, Read{n.From, each(n.Cols, w.column), n.Ordinals, n.Alone})
}
func (n *Recursive) walk(w *walker) Node {
	return ifChanged(w, n, Recursive{n.Of, w.input(n.Anchor), w.input(n.Step), each(n.Cols, w.column)})
}
func (n *Previous) walk(w *walker) Node {
	return ifChanged(w, n, Previous{n.Of, each(n.Cols, w.column)})
}

// ifChanged returns n itself unless the walk has changed a part of it, so that a walk that only looks allocates nothing.
func ifChanged[N any](w *walker, n *N, mapped N) *N {
	if w.changed {
		return new(mapped)
	}
	return n
}

func collect[T any](into *[]T) func(T) T {
	return func(x T) T {
		*into = append(*into, x)
		return x
	}
}

// Inputs returns the nodes that n reads.
func Inputs(n Node) (inputs []Node) {
	n.walk(&walker{onInput: collect(&inputs)})
	return inputs
}

// Exprs returns n's own expressions.
func Exprs(n Node) (exprs []*Expr) {
	n.walk(&walker{onExpr: collect(&exprs)})
	return exprs
}

// Defined returns the columns whose ids n introduces.
func Defined(n Node) (cols []Column) {
	n.walk(&walker{onColumn: collect(&cols)})
	return cols
}

// MapInputs returns n with f applied to each input, or n itself if none changed.
func MapInputs(n Node, f func(Node) Node) Node { return n.walk(&walker{onInput: f}) }

// MapExprs returns n with f applied to each of its own expressions, or n itself if none changed.
func MapExprs(n Node, f func(*Expr) *Expr) Node { return n.walk(&walker{onExpr: f}) }

// Transform applies f to every node of a plan, inputs first. It enters neither subqueries nor a Shared.
func Transform(n Node, f func(Node) Node) Node {
	return f(MapInputs(n, func(input Node) Node { return Transform(input, f) }))
}

// Subqueries returns the parts of n's own expressions that have a Sub.
func Subqueries(n Node) (found []*Expr) {
	for _, e := range Exprs(n) {
		e.Any(func(x *Expr) bool {
			if x.Sub != nil {
				found = append(found, x)
			}
			return false
		})
	}
	return found
}

// MapSubqueries returns n with f applied to the plan of each of its own subqueries.
func MapSubqueries(n Node, f func(Node) Node) Node {
	return MapExprs(n, func(e *Expr) *Expr {
		return e.Rewrite(func(x *Expr) *Expr {
			if x.Sub == nil {
				return x
			}
			return x.WithSub(f(x.Sub))
		})
	})
}

// Visit calls f on every node of a plan and of its subqueries, parents first. It does not enter a Shared.
func Visit(n Node, f func(Node)) {
	f(n)
	for _, e := range Subqueries(n) {
		Visit(e.Sub, f)
	}
	for _, input := range Inputs(n) {
		Visit(input, f)
	}
}

// Copy returns n with new ids for all columns that it defines, so that a plan can hold both.
func Copy(n Node, ids *IDs) Node {
	renamed := map[ColID]ColID{}
	var copyNode func(Node) Node
	copyExpr := func(e *Expr) *Expr {
		return e.Rewrite(func(x *Expr) *Expr {
			if id, ok := renamed[x.Col]; ok {
				c := *x
				c.Col = id
				return &c
			}
			if x.Sub != nil {
				return x.WithSub(copyNode(x.Sub))
			}
			return x
		})
	}
	copyColumn := func(c Column) Column {
		fresh := ids.New(c.Name, c.Type)
		renamed[c.ID] = fresh.ID
		return fresh
	}
	copyNode = func(n Node) Node {
		return n.walk(&walker{onInput: copyNode, onExpr: copyExpr, onColumn: copyColumn, changed: true})
	}
	return copyNode(n)
}
