package ast

import "skep/sql/sqlerr"

// Query is anything that gives rows: a whole query, or an item of FROM.
type Query interface {
	Position() sqlerr.Pos
	query()
}

// Table names a table, a view, a common table expression, or files as format.`path`.
type Table struct {
	Name
	Options Properties
	AsOf    *AsOf
}

// TableFunction is a call in FROM.
type TableFunction struct {
	Name
	Args    []Expr
	Alias   string
	Columns []string
}

// Values is an inline table.
type Values struct {
	At
	Rows    [][]Expr
	Columns []string // nil for col1, col2, ...
}

// Alias renames a relation and hides the qualifiers within it.
type Alias struct {
	At
	Input   Query
	Name    string // empty for a subquery that was given none
	Columns []string
}

// Select is one SELECT block, without the clauses that order and cut its result.
type Select struct {
	At
	Hints    []Hint
	Distinct bool
	Items    []Expr
	From     Query // or nil
	Where    Expr
	GroupBy  *GroupBy
	Having   Expr
	Windows  []NamedWindow
	Pipe     string // SELECT, EXTEND or AGGREGATE if the block is that pipe operator
}

// Hint is one of /*+ ... */.
type Hint struct {
	At
	Name string
	Args []Expr
}

// NamedWindow is one of a WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// GroupBy groups by each combination of one set from every element. GROUP BY ALL is a Ref named ALL.
type GroupBy struct {
	Elements []Grouping
	Keys     []Expr // the list before a trailing GROUPING SETS, as in Hive
}

// GroupingKind says how an element of GROUP BY gives its sets.
type GroupingKind uint8

// The kinds.
const (
	GroupKeys    GroupingKind = iota // one set: Keys
	Rollup                           // each prefix of Elements
	Cube                             // each subset of Elements
	GroupingSets                     // the sets of all Elements
)

// Grouping is one element of GROUP BY.
type Grouping struct {
	Kind     GroupingKind
	Keys     []Expr
	Elements []Grouping
}

// Arrange orders, distributes and cuts a query's rows. ORDER BY ALL is a Ref named ALL.
type Arrange struct {
	At
	Input         Query
	OrderBy       []SortKey
	Partial       bool // SORT BY or CLUSTER BY: the order need hold only within partitions
	DistributeBy  []Expr
	Limit, Offset Expr
	LimitAll      bool
	Windows       []NamedWindow
}

// SetKind is a set operator.
type SetKind uint8

// The set operators.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOp combines two or more queries, from the left.
type SetOp struct {
	At
	Kind   SetKind
	All    bool
	Inputs []Query
}

// With defines common table expressions for Body.
type With struct {
	At
	Recursive bool
	Tables    []CommonTable
	Body      Query
}

// CommonTable is one definition of WITH.
type CommonTable struct {
	At
	Name      string
	Columns   []string
	Query     Query
	MaxLevels int64 // MAX RECURSION LEVEL, or 0
}

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	CrossJoin
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// Join pairs two relations.
type Join struct {
	At
	Kind             JoinKind
	Left, Right      Query
	Natural, Lateral bool
	On               Expr
	Using            []string
}

// LateralView joins each row with the rows of a generator.
type LateralView struct {
	At
	Input   Query // or nil
	Outer   bool
	Call    *Call
	Alias   string
	Columns []string
}

// Pivot turns the values of columns into columns.
type Pivot struct {
	At
	Input      Query
	Aggregates []Expr
	Columns    []Expr
	Values     []Expr // each may be Named
}

// Unpivot turns columns into rows.
type Unpivot struct {
	At
	Input        Query
	IncludeNulls bool
	ValueNames   []string
	LabelName    string
	Groups       []UnpivotGroup
}

// UnpivotGroup is the columns that become one row.
type UnpivotGroup struct {
	Columns []Name
	Label   string // empty for the columns' names
}

// Sample keeps each row with a probability. TABLESAMPLE (n ROWS) is an Arrange.
type Sample struct {
	At
	Input    Query
	Fraction float64
	Seed     Expr // or nil
}

// Filter is the pipe operator WHERE.
type Filter struct {
	At
	Input Query
	Cond  Expr
}

// Replace is the pipe operator SET, for one column.
type Replace struct {
	At
	Input  Query
	Column string
	Value  Expr
}

// Omit is the pipe operator DROP.
type Omit struct {
	At
	Input   Query
	Columns []Name
}

// Collated is a view's query under its DEFAULT COLLATION, which the strings that it makes take.
type Collated struct {
	At
	Input     Query
	Collation string
}

func (*Collated) query()      {}
func (*Table) query()         {}
func (*TableFunction) query() {}
func (*Values) query()        {}
func (*Alias) query()         {}
func (*Select) query()        {}
func (*Arrange) query()       {}
func (*SetOp) query()         {}
func (*With) query()          {}
func (*Join) query()          {}
func (*LateralView) query()   {}
func (*Pivot) query()         {}
func (*Unpivot) query()       {}
func (*Sample) query()        {}
func (*Filter) query()        {}
func (*Replace) query()       {}
func (*Omit) query()          {}
