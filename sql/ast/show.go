package ast

// ShowCatalogs is SHOW CATALOGS.
type ShowCatalogs struct{ Pattern *string }

// ShowCurrentDatabase is SHOW CURRENT NAMESPACE.
type ShowCurrentDatabase struct{}

// ShowDatabases is SHOW DATABASES, SCHEMAS or NAMESPACES.
type ShowDatabases struct {
	In      Name
	Pattern *string
}

// ShowTables is SHOW TABLES or SHOW TABLE EXTENDED.
type ShowTables struct {
	Database  Name
	Pattern   *string
	Extended  bool
	Partition PartitionSpec
}

// ShowViews is SHOW VIEWS.
type ShowViews struct {
	Database Name
	Pattern  *string
}

// ShowColumns is SHOW COLUMNS.
type ShowColumns struct{ Table, Database Name }

// ShowPartitions is SHOW PARTITIONS.
type ShowPartitions struct {
	Table     Name
	Partition PartitionSpec
}

// ShowProperties is SHOW TBLPROPERTIES.
type ShowProperties struct {
	Table Name
	Key   *string
}

// ShowCreateTable is SHOW CREATE TABLE.
type ShowCreateTable struct {
	Table   Name
	AsSerde bool
}

// ShowFunctions is SHOW FUNCTIONS.
type ShowFunctions struct {
	User, System bool
	Database     Name
	Pattern      *string
}

// DescribeDatabase is DESCRIBE DATABASE.
type DescribeDatabase struct {
	Name     Name
	Extended bool
}

// DescribeTable describes a table or view, or one of its partitions or columns.
type DescribeTable struct {
	Table          Name
	Extended, JSON bool
	Partition      PartitionSpec
	Column         Name
}

// DescribeQuery is DESCRIBE QUERY.
type DescribeQuery struct{ Query Query }

// DescribeFunction describes a function or an operator.
type DescribeFunction struct {
	Name     Name
	Extended bool
}

func (*ShowCatalogs) statement()        {}
func (*ShowCurrentDatabase) statement() {}
func (*ShowDatabases) statement()       {}
func (*ShowTables) statement()          {}
func (*ShowViews) statement()           {}
func (*ShowColumns) statement()         {}
func (*ShowPartitions) statement()      {}
func (*ShowProperties) statement()      {}
func (*ShowCreateTable) statement()     {}
func (*ShowFunctions) statement()       {}
func (*DescribeDatabase) statement()    {}
func (*DescribeTable) statement()       {}
func (*DescribeQuery) statement()       {}
func (*DescribeFunction) statement()    {}
