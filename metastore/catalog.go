package metastore

import (
	"context"
	"errors"
	"strings"
)

// TableReader finds databases and tables. Lists are by name, and what does not exist is nil.
type TableReader interface {
	Database(ctx context.Context, name string) (*Database, error)
	Databases(ctx context.Context) ([]Database, error)
	Table(ctx context.Context, database, name string) (*Table, error)
	Tables(ctx context.Context, database string) ([]Table, error)
}

// TableWriter changes databases and tables. It leaves their files alone.
type TableWriter interface {
	// PutDatabase creates or replaces a database's definition.
	PutDatabase(ctx context.Context, d *Database) error
	// DeleteDatabase removes a database and all in it.
	DeleteDatabase(ctx context.Context, name string) error
	// PutTable creates a table, or changes and perhaps renames the one with its ID.
	PutTable(ctx context.Context, t *Table) error
	// SwapMetadata is PutTable if the stored table's Metadata is still from, and otherwise ErrStale.
	SwapMetadata(ctx context.Context, t *Table, from string) error
	// DeleteTable removes a table and its partitions.
	DeleteTable(ctx context.Context, t *Table) error
}

// ErrStale says that another commit to a table came first.
var ErrStale = errors.New("the table has changed since it was read")

// CatalogReader finds all kinds of definition.
type CatalogReader interface {
	TableReader
	Function(ctx context.Context, database, name string) (*Function, error)
	Functions(ctx context.Context, database string) ([]Function, error)
	Partition(ctx context.Context, t *Table, name string) (*Partition, error)
	Partitions(ctx context.Context, t *Table) ([]Partition, error)
	PartitionsWithin(ctx context.Context, t *Table, f PartitionFilter) ([]Partition, error)
	// HasMorePartitions reports whether a table has more than n, at the cost of n.
	HasMorePartitions(ctx context.Context, t *Table, n int) (bool, error)
	// SamplePartitions returns up to n partitions, evenly spread from the first to the last, and the count of all.
	SamplePartitions(ctx context.Context, t *Table, n int) (sample []Partition, count int, err error)
	// Claims returns the uses of location itself, of those within it and of those that hold it.
	Claims(ctx context.Context, location string) ([]Claim, error)
}

// CatalogWriter changes all kinds of definition.
type CatalogWriter interface {
	TableWriter
	// PutFunction creates or replaces a function.
	PutFunction(ctx context.Context, f *Function) error
	DeleteFunction(ctx context.Context, database, name string) error
	// AddPartition adds a partition, unless the table has one of that name.
	AddPartition(ctx context.Context, t *Table, p Partition, key []byte) error
	DeletePartition(ctx context.Context, t *Table, name string) error
}

// Catalog holds the definitions of spark_catalog.
type Catalog interface {
	CatalogReader
	CatalogWriter
}

// Batcher is a Catalog that cannot undo a change, and so holds back those of a transaction until its end.
type Batcher interface {
	Begin() Batch
}

// Batch is a Catalog whose changes are not made, nor seen, before Apply.
type Batch interface {
	Catalog
	Apply(ctx context.Context) error
}

// TableCatalog is a further catalog, which has neither partitions nor functions.
type TableCatalog interface {
	TableReader
	TableWriter
}

// own is the catalog in the store's own database.
type own struct{ conn }

// Qualify returns the name under which a store knows a further catalog's database. The databases of spark_catalog
// have no dot in their names, so one string names any database, in grants and in views too.
func Qualify(catalog, database string) string {
	if catalog == "" {
		return database
	}
	return catalog + "." + database
}

// Unqualify undoes Qualify. The catalog is empty for spark_catalog.
func Unqualify(name string) (catalog, database string) {
	if catalog, database, further := strings.Cut(name, "."); further {
		return catalog, database
	}
	return "", name
}

// NameID is the ID of a table that a catalog outside the store holds.
func NameID(database, name string) string { return database + "/" + name }

// Origin undoes NameID. It reports false for any other ID, such as that of a table that is yet to be created.
func Origin(id string) (database, name string, stored bool) { return strings.Cut(id, "/") }

// IcebergTable is all that an Iceberg catalog knows of a table. Dropping it leaves its files.
func IcebergTable(database, name, metadata string) Table {
	return Table{ID: NameID(database, name), Database: database, Name: name, Kind: External, Provider: "iceberg", Metadata: metadata}
}
