package ast

// ChangeRows is UPDATE, DELETE or MERGE. The first two have no Source, their WHERE as On, and one Matched clause.
type ChangeRows struct {
	Verb    string
	Table   Name
	Alias   string
	Source  Query
	On      Expr // or nil
	Clauses []RowClause
}

// Match says which rows a clause is for.
type Match uint8

// The kinds of row.
const (
	Matched    Match = iota
	SourceOnly       // NOT MATCHED [BY TARGET]
	TargetOnly       // NOT MATCHED BY SOURCE
)

// RowClause is WHEN ... THEN. It inserts for SourceOnly rows, and else deletes or updates.
type RowClause struct {
	At
	Match   Match
	When    Expr // or nil
	Delete  bool
	Star    bool // each column takes the source's of its name
	Columns []Name
	Values  []Expr
}

// AsOf is a version or a time of a table. One of the two is set.
type AsOf struct {
	Version string
	Time    Expr
}

// DescribeHistory lists a table's commits.
type DescribeHistory struct {
	Table Name
	Limit int
}

// DescribeDetail is DESCRIBE DETAIL.
type DescribeDetail struct{ Table Name }

// Optimize joins a table's small files.
type Optimize struct {
	Table Name
	Where Expr // or nil
}

// Vacuum deletes the files that a table no longer needs.
type Vacuum struct {
	Table  Name
	Hours  *float64
	DryRun bool
}

// Restore makes an earlier version of a table the latest.
type Restore struct {
	Table Name
	To    AsOf
}

// SetConstraint is ADD CONSTRAINT ... CHECK, or without Check, DROP CONSTRAINT.
type SetConstraint struct {
	Name     string
	Check    *Source
	IfExists bool
}

// Transform is a function of a column by which a table is partitioned.
type Transform struct {
	Function string // empty for the column itself
	Number   int    // 0 if there is none
	Column   Name
	As       string
}

// ChangePartitioning is ADD, DROP or REPLACE PARTITION FIELD.
type ChangePartitioning struct{ Drop, Add *Transform }

// CallProcedure is CALL.
type CallProcedure struct {
	Name Name
	Args []Expr
}

func (*CallProcedure) statement()   {}
func (*ChangePartitioning) change() {}
func (*ChangeRows) statement()      {}
func (*DescribeHistory) statement() {}
func (*DescribeDetail) statement()  {}
func (*Optimize) statement()        {}
func (*Vacuum) statement()          {}
func (*Restore) statement()         {}
func (*SetConstraint) change()      {}
