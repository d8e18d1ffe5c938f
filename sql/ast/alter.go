package ast

import "skep/sql/types"

// AlterTable is ALTER TABLE, ALTER VIEW or COMMENT ON TABLE.
type AlterTable struct {
	Name   Name
	View   bool
	Change Change
}

// Change is what an AlterTable does.
type Change interface{ change() }

// Rename is RENAME TO.
type Rename struct{ To Name }

// SetProperties is SET TBLPROPERTIES.
type SetProperties struct{ Properties Properties }

// UnsetProperties is UNSET TBLPROPERTIES.
type UnsetProperties struct {
	Keys     []string
	IfExists bool
}

// SetComment is COMMENT ON TABLE. IS NULL gives the empty comment.
type SetComment struct{ Comment string }

// SetLocation is SET LOCATION.
type SetLocation struct {
	Partition PartitionSpec
	Location  string
}

// SetSerde is SET SERDE or SET SERDEPROPERTIES.
type SetSerde struct {
	Partition  PartitionSpec
	Serde      string
	Properties Properties
}

// SetCollation is DEFAULT COLLATION.
type SetCollation struct{ Collation string }

// SetClustering is CLUSTER BY. NONE has no columns.
type SetClustering struct{ Columns []Name }

// Placement is FIRST or AFTER a column; the zero value is neither.
type Placement struct {
	First bool
	After string
}

// NewColumn is a column, or a field of the struct at Parent, to add.
type NewColumn struct {
	ColumnDef
	Parent    []string
	Placement Placement
}

// AddColumns is ADD COLUMNS or REPLACE COLUMNS.
type AddColumns struct {
	Columns []NewColumn
	Replace bool
}

// DropColumns is DROP COLUMNS.
type DropColumns struct {
	Columns  []Name
	IfExists bool
}

// RenameColumn is RENAME COLUMN.
type RenameColumn struct {
	Column Name
	To     string
}

// ColumnChange lists what changes in one column.
type ColumnChange struct {
	Column      Name
	NewName     string // only in Hive's CHANGE old new type, and only if it differs
	Type        *types.Type
	Comment     *string
	NotNull     *bool
	Default     *Source
	DropDefault bool
	Placement   Placement
}

// AlterColumns is ALTER COLUMN or CHANGE COLUMN.
type AlterColumns struct{ Columns []ColumnChange }

// NewPartition is one partition to add.
type NewPartition struct {
	Spec     PartitionSpec
	Location *string
}

// AddPartitions is ADD PARTITION.
type AddPartitions struct {
	Partitions  []NewPartition
	IfNotExists bool
}

// DropPartitions is DROP PARTITION.
type DropPartitions struct {
	Partitions      []PartitionSpec
	IfExists, Purge bool
}

// RenamePartition is PARTITION ... RENAME TO PARTITION.
type RenamePartition struct{ From, To PartitionSpec }

// SetViewQuery is ALTER VIEW ... AS.
type SetViewQuery struct {
	Query Query
	Text  string
}

// SetSchemaMode is ALTER VIEW ... WITH SCHEMA.
type SetSchemaMode struct{ Mode SchemaMode }

func (*AlterTable) statement() {}

func (*Rename) change()          {}
func (*SetProperties) change()   {}
func (*UnsetProperties) change() {}
func (*SetComment) change()      {}
func (*SetLocation) change()     {}
func (*SetSerde) change()        {}
func (*SetCollation) change()    {}
func (*AddColumns) change()      {}
func (*DropColumns) change()     {}
func (*RenameColumn) change()    {}
func (*AlterColumns) change()    {}
func (*AddPartitions) change()   {}
func (*DropPartitions) change()  {}
func (*RenamePartition) change() {}
func (*SetViewQuery) change()    {}
func (*SetSchemaMode) change()   {}
func (*SetClustering) change()   {}
