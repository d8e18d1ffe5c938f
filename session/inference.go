package session

import (
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// schemaOf returns a table's columns, and the position among them of each partition column that was found.
func (r *run) schemaOf(t *metastore.Table, format storage.Format, found *storage.Discovery) (columns []metastore.Column, partition []int, err error) {
	if columns = t.Columns; len(columns) == 0 {
		if columns, err = r.inferSchema(t, format, found); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range found.Columns {
		partition = append(partition, r.indexOf(columns, name))
	}
	if t.Partitions > 0 && len(found.Files) > 0 && !slices.EqualFunc(found.Columns, columnNames(t.PartitionColumns()), strings.EqualFold) {
		return nil, nil, sqlerr.ConflictingPartitionColumnNames.Errorf(
			"The folders of %s are partitioned by %v, and %s by %v. Create it again with the folders' columns.",
			t.Location, found.Columns, quoted(t), columnNames(t.PartitionColumns()))
	}
	return columns, partition, nil
}

// inferSchema returns the files' columns and then the folders'. As in Spark, one that is in both keeps
// its place among the files' columns, and takes its type and values from the folders.
func (r *run) inferSchema(t *metastore.Table, format storage.Format, found *storage.Discovery) ([]metastore.Column, error) {
	if len(found.Files) == 0 {
		return nil, sqlerr.UnableToInferSchema.Errorf(
			"There are no %s files directly in %s or in partition folders there. Check the path, or give the columns.", t.Provider, t.Location)
	}
	data, err := format.InferSchema(r.ctx, found.Files)
	if err != nil {
		return nil, err
	}
	columns := metastore.Columns(data)
	if err := r.checkDistinctFields(data); err != nil {
		return nil, err
	}
	for k, name := range found.Columns {
		column := r.discoveredColumn(found, k)
		if i := r.indexOf(columns, name); i >= 0 {
			columns[i] = column
		} else {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// checkDistinctFields also looks within structs.
func (r *run) checkDistinctFields(fields []types.Field) (err error) {
	types.StructOf(fields...).Contains(func(t *types.Type) bool {
		err = r.checkDistinct(columnNames(metastore.Columns(t.Fields)))
		return err != nil
	})
	return err
}

func (r *run) discoveredColumn(found *storage.Discovery, k int) metastore.Column {
	return metastore.Column{Field: types.Field{Name: found.Columns[k], Type: r.inferPartitionType(found.Values, k)}}
}

// describeFiles gives t the columns of its files if it has none, and makes discovered partition columns its last.
// Only a temporary view with an inferred schema leaves one elsewhere; it can then be read and not written.
func (r *run) describeFiles(t *metastore.Table) error {
	opts := optionsOf(t, nil)
	if isLake(t) {
		table, err := r.openLake(t, opts)
		if err == nil {
			t.Columns = metastore.Columns(table.Columns)
		}
		return err
	}
	format, _, err := r.readingFormat(t, opts)
	if err != nil {
		return err
	}
	unstored := *t // a new table is not in the catalog yet, and its folders say what its partitions are
	unstored.ID = ""
	found, err := r.listTable(&unstored, opts)
	if err != nil {
		return err
	}
	if len(t.Columns) == 0 {
		if t.Columns, err = r.inferSchema(t, format, found); err != nil {
			return err
		}
		if last := t.Columns[len(t.Columns)-len(found.Columns):]; isTemporary(t) && !slices.Equal(columnNames(last), found.Columns) {
			return nil
		}
	}
	t.Partitions = len(found.Columns)
	for k, name := range found.Columns {
		column := r.discoveredColumn(found, k)
		if i := r.indexOf(t.Columns, name); i >= 0 {
			column = t.Columns[i]
			t.Columns = slices.Delete(t.Columns, i, i+1)
		}
		t.Columns = append(t.Columns, column)
	}
	return nil
}
