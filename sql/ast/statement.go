package ast

import "skep/sql/types"

// Statement is a query or a command. IDENTIFIER() and parameters are already replaced in it.
// A Name without parts, an empty string and a nil pointer each stand for a clause that was left out.
type Statement interface{ statement() }

// Property is one of OPTIONS, TBLPROPERTIES or DBPROPERTIES.
type Property struct{ Key, Value string }

// Properties are in the order written, and their keys differ.
type Properties []Property

// Source is an expression with its text, for the catalog to keep.
type Source struct {
	Expr Expr
	Text string
}

// PartitionValue is one column of a PARTITION clause.
type PartitionValue struct {
	Column  string
	Value   string // the constant, as text
	Null    bool   // the constant is NULL
	Dynamic bool   // there is no constant
}

// PartitionSpec is a PARTITION clause.
type PartitionSpec []PartitionValue

// QueryStatement runs a query.
type QueryStatement struct{ Query Query }

// Insert writes a query's rows to a table. A WITH before INSERT is part of Query.
type Insert struct {
	Table       Name
	Options     Properties
	Overwrite   bool
	Partition   PartitionSpec
	IfNotExists bool
	Columns     []string
	ByName      bool
	Replace     *Source // REPLACE WHERE
	Query       Query
}

// InsertDirectory is INSERT OVERWRITE DIRECTORY.
type InsertDirectory struct {
	Local   bool
	Path    string
	Using   string
	Options Properties
	Hive    HiveFormat
	Query   Query
}

// MultiInsert is FROM source INSERT ... INSERT .... Each statement's query includes the source.
type MultiInsert struct{ Inserts []Statement }

// Use is USE or USE DATABASE.
type Use struct{ Database Name }

// SetCatalog is SET CATALOG.
type SetCatalog struct{ Catalog string }

// Set is SET alone, SET -v, SET key, or SET key = value.
type Set struct {
	Key     string
	Value   *string
	Verbose bool
}

// Reset is RESET, of one key or of all.
type Reset struct{ Key string }

// SetTimeZone is SET TIME ZONE. An interval is given as an offset, such as +08:00.
type SetTimeZone struct {
	Zone  string
	Local bool
}

// DeclareVariable is DECLARE. It has a Type, a Default or both.
type DeclareVariable struct {
	Names     []Name
	OrReplace bool
	Type      *types.Type
	Default   *Source
}

// DropVariable is DROP TEMPORARY VARIABLE.
type DropVariable struct {
	Name     Name
	IfExists bool
}

// SetVariable is SET VAR: either a value for each name, or one query for all. DEFAULT is a Ref; see IsDefault.
type SetVariable struct {
	Names  []Name
	Values []Expr
	Query  Query
}

// ExecuteImmediate runs a statement given as text.
type ExecuteImmediate struct {
	Text  Expr
	Into  []Name
	Using []Expr // each may be Named
}

// Explain shows a statement's plan.
type Explain struct {
	Mode      string // EXTENDED, FORMATTED, COST, CODEGEN, ANALYZE or empty
	Statement Statement
}

// CacheTable is CACHE TABLE, which with a Query also defines a temporary view.
type CacheTable struct {
	Table   Name
	Lazy    bool
	Options Properties
	Query   Query
	Text    string
}

// UncacheTable is UNCACHE TABLE.
type UncacheTable struct {
	Table    Name
	IfExists bool
}

// ClearCache is CLEAR CACHE.
type ClearCache struct{}

// RefreshTable is REFRESH TABLE.
type RefreshTable struct{ Table Name }

// RefreshFunction is REFRESH FUNCTION.
type RefreshFunction struct{ Function Name }

// RefreshPath is REFRESH with a path.
type RefreshPath struct{ Path string }

// AnalyzeTable is ANALYZE TABLE.
type AnalyzeTable struct {
	Table      Name
	Partition  PartitionSpec
	NoScan     bool
	Columns    []string
	AllColumns bool
}

// AnalyzeTables is ANALYZE TABLES.
type AnalyzeTables struct {
	Database Name
	NoScan   bool
}

func (*QueryStatement) statement()   {}
func (*Insert) statement()           {}
func (*InsertDirectory) statement()  {}
func (*MultiInsert) statement()      {}
func (*Use) statement()              {}
func (*SetCatalog) statement()       {}
func (*Set) statement()              {}
func (*Reset) statement()            {}
func (*SetTimeZone) statement()      {}
func (*DeclareVariable) statement()  {}
func (*DropVariable) statement()     {}
func (*SetVariable) statement()      {}
func (*ExecuteImmediate) statement() {}
func (*Explain) statement()          {}
func (*CacheTable) statement()       {}
func (*UncacheTable) statement()     {}
func (*ClearCache) statement()       {}
func (*RefreshTable) statement()     {}
func (*RefreshFunction) statement()  {}
func (*RefreshPath) statement()      {}
func (*AnalyzeTable) statement()     {}
func (*AnalyzeTables) statement()    {}
