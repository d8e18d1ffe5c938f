package plan

import (
	"slices"

	"skep/sql/types"
)

// Node is a relational operator. Nodes are immutable, and a plan is a tree: only a Shared is read twice.
type Node interface {
	// Output returns the columns in order. The result must not be changed.
	Output() []Column
	// walk shows w the node's inputs, expressions and new columns, and returns a copy made of what w gave back.
	walk(w *walker) Node
}

// Table is stored data. The executor reads it as a storage.Table.
type Table interface {
	Schema() []types.Field
	Stats() (*types.Stats, error)
}

// Scan reads some of a table's columns.
type Scan struct {
	Name     string
	Table    Table
	Cols     []Column
	Ordinals []int // of Cols in the table's schema
}

// Values is a list of rows. One row of no columns stands for a missing FROM.
type Values struct {
	Cols []Column
	Rows [][]*Expr
}

// Range counts from Start up or down to just before End.
type Range struct {
	Col              Column
	Start, End, Step int64
}

// Filter keeps the rows in which Cond is true.
type Filter struct {
	Input Node
	Cond  *Expr
}

// Project computes its items, which read only the input's columns.
type Project struct {
	Input Node
	Items []Item
}

// Aggregate gives the keys and then the aggregates of each group. Without keys there is always one group.
type Aggregate struct {
	Input Node
	Keys  []Item
	Aggs  []Item // each exactly an OpAggregate
}

// Expand gives one row for each of Rows from every input row, as grouping sets and UNPIVOT need.
type Expand struct {
	Input Node
	Cols  []Column // all new
	Rows  [][]*Expr
}

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join. The last two come only from subqueries.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
	SingleJoin // a LeftJoin that raises if a left row has two matches
	MarkJoin   // each left row, and Mark: whether it has a match
)

// Side is one input of a join.
type Side uint8

// The sides.
const (
	NoSide Side = iota
	LeftSide
	RightSide
)

// Join pairs the rows for which Cond is true.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Cond        *Expr   // True for a cross join
	Lateral     bool    // Right may read Left's columns
	Build       Side    // the side to hold in memory: a hint's, or else the optimiser's choice
	ProbeRows   float64 // what the optimiser expects of the other side; 0 if the choice is not its own

	// Member, in a MarkJoin, is the equalities of an IN. Mark is its OR over the rows that meet Cond, so it can be NULL.
	Member *Expr
	Mark   Column
}

// Sort orders its input. Project, Filter and Limit keep an order; other nodes need not.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// NoLimit is the Count of an OFFSET alone.
const NoLimit = -1

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// Union gives all rows of its inputs, whose columns match Cols in position and type.
type Union struct {
	Inputs []Node
	Cols   []Column // all new
}

// SetOp is INTERSECT or EXCEPT of inputs with the same types. It gives Left's columns.
type SetOp struct {
	Left, Right Node
	Except, All bool
}

// Window adds functions computed over the ordered rows of each partition.
type Window struct {
	Input     Node
	Partition []*Expr
	Order     []SortKey
	Funcs     []WindowItem
}

// WindowItem is an OpWindow or OpAggregate over a frame.
type WindowItem struct {
	Item
	Frame Frame
}

// Frame is the rows of its partition that a window function sees.
type Frame struct {
	Rows       bool // or else RANGE
	Start, End FrameBound
}

// BoundKind is the form of a frame's end.
type BoundKind uint8

// The forms.
const (
	Unbounded  BoundKind = iota
	CurrentRow           // with its peers, in a RANGE frame
	Offset
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	Rows int64 // of an Offset in a ROWS frame; negative is PRECEDING
	Key  *Expr // of an Offset in a RANGE frame: the sort key's value at the bound, in its type, such as k - 5
}

// Generate joins each input row with the elements of an array or map.
type Generate struct {
	Input Node
	Expr  *Expr
	Gen   *Generator
	Cols  []Column // one for each of Gen.Fields, after the input's
}

// Shared is a query that several Reads may use, such as a CTE. It reads no outer column.
type Shared struct {
	Name string
	Plan Node
	Once bool // its readers must all see the same rows, so it is never copied
}

// Read gives the rows of a Shared.
type Read struct {
	From     *Shared
	Cols     []Column // all new
	Ordinals []int    // of Cols in From's output

	// Alone, if set, plans just the rows and columns that this reader uses. It gives nil if that would be other rows.
	// From computes what any of its readers wants for every row that any wants, which may raise where none of them would.
	Alone func() (Node, error)
}

// Recursion ties a Recursive to the Previous nodes within its step.
type Recursion struct {
	Name      string
	MaxLevels int64 // more is an error; -1 is no limit
	MaxRows   int64
}

// Recursive gives Anchor's rows, then those of Step run on the rows last given, until there are none.
type Recursive struct {
	Of           *Recursion
	Anchor, Step Node
	Cols         []Column // all new
}

// Previous gives the rows of a recursion's last level.
type Previous struct {
	Of   *Recursion
	Cols []Column // all new
}

// OneRow returns the input of a SELECT without FROM.
func OneRow() *Values { return &Values{Rows: [][]*Expr{{}}} }

// NewRead returns a reader of all of from's columns.
func NewRead(from *Shared, ids *IDs) *Read {
	r := &Read{From: from}
	for i, col := range from.Plan.Output() {
		r.Cols, r.Ordinals = append(r.Cols, ids.New(col.Name, col.Type)), append(r.Ordinals, i)
	}
	return r
}

// Distinct returns the distinct rows of n.
func Distinct(n Node) *Aggregate { return &Aggregate{Input: n, Keys: Pass(n.Output())} }

func (n *Scan) Output() []Column      { return n.Cols }
func (n *Values) Output() []Column    { return n.Cols }
func (n *Range) Output() []Column     { return []Column{n.Col} }
func (n *Filter) Output() []Column    { return n.Input.Output() }
func (n *Project) Output() []Column   { return ItemColumns(n.Items) }
func (n *Aggregate) Output() []Column { return ItemColumns(slices.Concat(n.Keys, n.Aggs)) }
func (n *Expand) Output() []Column    { return n.Cols }
func (n *Sort) Output() []Column      { return n.Input.Output() }
func (n *Limit) Output() []Column     { return n.Input.Output() }
func (n *Union) Output() []Column     { return n.Cols }
func (n *SetOp) Output() []Column     { return n.Left.Output() }
func (n *Generate) Output() []Column  { return slices.Concat(n.Input.Output(), n.Cols) }
func (n *Read) Output() []Column      { return n.Cols }
func (n *Recursive) Output() []Column { return n.Cols }
func (n *Previous) Output() []Column  { return n.Cols }

func (n *Join) Output() []Column {
	switch n.Kind {
	case SemiJoin, AntiJoin:
		return n.Left.Output()
	case MarkJoin:
		return append(slices.Clip(n.Left.Output()), n.Mark)
	}
	return slices.Concat(n.Left.Output(), n.Right.Output())
}

func (n *Window) Output() []Column {
	cols := slices.Clip(n.Input.Output())
	for _, f := range n.Funcs {
		cols = append(cols, f.Col)
	}
	return cols
}

// Len returns the number of rows.
func (n *Range) Len() uint64 {
	switch {
	case n.Step > 0 && n.Start < n.End:
		return (uint64(n.End-n.Start)-1)/uint64(n.Step) + 1
	case n.Step < 0 && n.Start > n.End:
		return (uint64(n.Start-n.End)-1)/uint64(-n.Step) + 1
	}
	return 0
}
