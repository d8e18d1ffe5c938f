package ast

import "skep/sql/types"

// CreateDatabase is CREATE DATABASE, SCHEMA or NAMESPACE.
type CreateDatabase struct {
	Name        Name
	IfNotExists bool
	Comment     *string
	Location    *string
	Properties  Properties
}

// AlterDatabase is ALTER DATABASE or COMMENT ON DATABASE. One of its changes is set.
type AlterDatabase struct {
	Name     Name
	Set      Properties
	Unset    []string
	Location *string
	Comment  *string
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Name              Name
	IfExists, Cascade bool
}

// ColumnDef declares a column of a table, or a parameter or result column of a function.
type ColumnDef struct {
	types.Field
	Default   *Source
	Transform *Transform // instead of all else, in PARTITIONED BY
}

// HiveFormat is ROW FORMAT and STORED AS.
type HiveFormat struct {
	StoredAs                  string
	InputFormat, OutputFormat string
	Serde                     string
	Delimited                 bool
	SerdeProperties           Properties // with DELIMITED's clauses under Hive's keys, such as field.delim
}

// Buckets is CLUSTERED BY ... INTO n BUCKETS.
type Buckets struct {
	Columns, SortedBy []string
	Count             int
}

// CreateTable is CREATE TABLE in all its forms.
type CreateTable struct {
	Name                  Name
	IfNotExists, External bool
	Replace               bool // REPLACE TABLE, with or without CREATE OR
	MustExist             bool // without
	Columns               []ColumnDef
	Like                  Name
	Using                 string
	Hive                  HiveFormat
	Options               Properties
	PartitionedBy         []ColumnDef // Type is nil where the clause only names a column
	Buckets               *Buckets
	ClusterBy             []Name
	Location              *string
	Comment               *string
	Collation             string // DEFAULT COLLATION
	Properties            Properties
	Query                 Query
}

// DropTable is DROP TABLE or DROP VIEW.
type DropTable struct {
	Name                  Name
	View, IfExists, Purge bool
}

// TruncateTable is TRUNCATE TABLE.
type TruncateTable struct {
	Table     Name
	Partition PartitionSpec
}

// RepairTable is MSCK REPAIR TABLE or ALTER TABLE ... RECOVER PARTITIONS.
type RepairTable struct {
	Table     Name
	Add, Drop bool
}

// LoadData is LOAD DATA.
type LoadData struct {
	Path             string
	Local, Overwrite bool
	Table            Name
	Partition        PartitionSpec
}

// ViewColumn renames a view's column.
type ViewColumn struct{ Name, Comment string }

// SchemaMode says what a view does when the tables under it change.
type SchemaMode string

// The modes of WITH SCHEMA.
const (
	SchemaBinding       SchemaMode = "BINDING"
	SchemaCompensation  SchemaMode = "COMPENSATION"
	SchemaTypeEvolution SchemaMode = "TYPE EVOLUTION"
	SchemaEvolution     SchemaMode = "EVOLUTION"
)

// CreateView is CREATE VIEW ... AS.
type CreateView struct {
	Name                   Name
	OrReplace, IfNotExists bool
	Temporary, Global      bool
	Columns                []ViewColumn
	Comment                *string
	Collation              string // DEFAULT COLLATION
	Mode                   SchemaMode
	Properties             Properties
	Query                  Query
	Text                   string
}

// CreateViewUsing is CREATE TEMPORARY VIEW (or TABLE) ... USING. A LOCATION is the option path.
type CreateViewUsing struct {
	Name              Name
	OrReplace, Global bool
	Columns           []ColumnDef
	Using             string
	Options           Properties
}

// CreateFunction defines a function in SQL, or names a JVM class.
type CreateFunction struct {
	Name                              Name
	OrReplace, IfNotExists, Temporary bool
	Class                             string // AS 'class'; the fields after Resources are then unset
	Resources                         []Resource
	Params                            []ColumnDef
	Returns                           *types.Type // of a scalar function; nil if left to be inferred
	ReturnsTable                      bool
	Columns                           []ColumnDef // of a table function; nil if left to be inferred
	Comment                           *string
	Deterministic                     *bool
	DataAccess                        string // CONTAINS SQL, READS SQL DATA or empty
	Expr                              Expr   // the body is Expr or Query
	Query                             Query
	Text                              string // the body
}

// Resource is one of a function's USING clause.
type Resource struct {
	Kind string // JAR, FILE or ARCHIVE
	URI  string
}

// Resources is ADD or LIST of JAR, FILE or ARCHIVE.
type Resources struct {
	Verb, Kind string
	Paths      string // as written
}

// DropFunction is DROP FUNCTION.
type DropFunction struct {
	Name                Name
	Temporary, IfExists bool
}

func (*CreateDatabase) statement()  {}
func (*AlterDatabase) statement()   {}
func (*DropDatabase) statement()    {}
func (*CreateTable) statement()     {}
func (*DropTable) statement()       {}
func (*TruncateTable) statement()   {}
func (*RepairTable) statement()     {}
func (*CreateView) statement()      {}
func (*CreateViewUsing) statement() {}
func (*CreateFunction) statement()  {}
func (*DropFunction) statement()    {}
func (*Resources) statement()       {}
func (*LoadData) statement()        {}
