package session

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// maxBuckets is Spark's default limit.
const maxBuckets = 100000

// defineColumns gives t its columns, and returns the plan of the rows that it starts with, if any.
func (r *run) defineColumns(t *metastore.Table, s *ast.CreateTable) (source plan.Node, err error) {
	switch {
	case len(s.Like.Parts) > 0:
		return nil, r.copyDefinition(t, s)
	case s.Query != nil:
		bound, err := r.bindQuery(&ast.Collated{Input: s.Query, Collation: s.Collation})
		if err != nil {
			return nil, err
		}
		source = bound.plan
		for _, c := range bound.columns {
			t.Columns = append(t.Columns, metastore.Column{Field: types.Field{Name: c.Name, Type: c.Type, Comment: c.Comment}})
		}
	case len(s.Columns) > 0:
		t.Columns, err = r.declaredColumns(s.Columns)
		collate(t.Columns, t.Collation)
	case t.Kind == metastore.Managed:
		err = sqlerr.UnableToInferSchema.Errorf("%s has no columns. List them, or give a LOCATION or a query.", quoted(t))
	case len(s.PartitionedBy) > 0:
		err = errors.New("PARTITIONED BY needs the table's columns. List them, or leave it out to have the partitions discovered.")
	default:
		err = r.describeLocation(t)
	}
	if err != nil {
		return nil, err
	}
	given := slices.Clone(t.Columns)
	if err := firstError(r.checkDistinctFields(metastore.Fields(given)), r.definePartitions(t, s.PartitionedBy)); err != nil {
		return nil, err
	}
	applySerde(t)
	if err := cmp.Or(r.defineBuckets(t, s.Buckets), r.defineClustering(t, s.ClusterBy), r.checkStorable(t)); err != nil {
		return nil, err
	}
	if source == nil && t.Kind == metastore.External && takesBackfills(t) {
		return nil, r.setBackfills(t, t.DataColumns())
	} else if source == nil {
		return nil, nil
	}
	var items []plan.Item
	for _, c := range t.Columns {
		i := r.indexOf(given, c.Name)
		if i < 0 {
			return nil, errors.New("With AS SELECT, PARTITIONED BY names columns of the query and gives no types.")
		}
		items = append(items, r.env.IDs.Item(c.Name, coerce.To(source.Output()[i].Ref(), c.Type.Unbound(), r.env)))
	}
	return &plan.Project{Input: source, Items: items}, nil
}

// describeLocation gives an external table the columns of the files that are there.
func (r *run) describeLocation(t *metastore.Table) error {
	at, err := storage.Locate(t.Location)
	if err != nil || at.Absent(r.ctx) {
		return firstError(err, sqlerr.PathNotFound.Errorf("There is nothing at %s on the server. Check the path, or list the columns.", t.Location))
	}
	if err := r.describeFiles(t); err != nil {
		return err
	}
	if t.Partitions > 0 {
		r.op.logf("WARNING: %s is partitioned, and has no rows until MSCK REPAIR TABLE adds its partitions", quoted(t))
	}
	return nil
}

func (r *run) copyDefinition(t *metastore.Table, s *ast.CreateTable) error {
	model, err := r.tableOrView(s.Like)
	if err != nil {
		return err
	}
	t.Columns, t.Partitions, t.Buckets = slices.Clone(model.Columns), model.Partitions, model.Buckets
	if s.Using == "" && !isHive(s.Hive) && model.Provider != "" {
		t.Provider, t.Serde, t.Options, t.Unreadable = model.Provider, model.Serde, maps.Clone(model.Options), model.Unreadable
	}
	applySerde(t)
	return r.checkStorable(t)
}

// declaredColumns drops NOT NULL, as Spark does for tables of plain files.
func (r *run) declaredColumns(defs []ast.ColumnDef) ([]metastore.Column, error) {
	columns := make([]metastore.Column, len(defs))
	for i, def := range defs {
		columns[i].Field = def.Field
		columns[i].NotNull = false
		if def.Default != nil {
			columns[i].Default = def.Default.Text
			if err := r.checkDefault(columns[i]); err != nil {
				return nil, err
			}
		}
	}
	return columns, nil
}

func (r *run) checkDistinct(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		key := temporaryKey(r.env, name)
		if seen[key] {
			return sqlerr.ColumnAlreadyExists.Errorf("There are two columns named %s. Rename one.", types.Quote(name))
		}
		seen[key] = true
	}
	return nil
}

func notDefined(t *metastore.Table, role, name string) error {
	return sqlerr.ColumnNotDefinedInTable.Errorf("The %s column %s is not among those of %s: %v.", role, types.Quote(name), quoted(t), columnNames(t.Columns))
}

// definePartitions moves the partition columns to the end.
func (r *run) definePartitions(t *metastore.Table, defs []ast.ColumnDef) error {
	for _, def := range defs {
		if def.Transform != nil {
			return sqlerr.Unsupported("partitioning by a function of a column, or by a field, in other tables than Iceberg's")
		}
		column := metastore.Column{Field: def.Field}
		if i := r.indexOf(t.DataColumns(), def.Name); def.Type == nil && i >= 0 {
			column = t.Columns[i]
			t.Columns = slices.Delete(t.Columns, i, i+1)
		} else if def.Type == nil && r.indexOf(t.Columns, def.Name) < 0 {
			return notDefined(t, "partition", def.Name)
		}
		t.Columns, t.Partitions = append(t.Columns, column), t.Partitions+1
		if err := r.checkDistinct(columnNames(t.Columns)); err != nil {
			return err
		}
		if column.Type.IsNested() || column.Type.Kind == types.KindVariant || column.Type.Kind == types.KindInterval {
			return sqlerr.InvalidPartitionColumnDataType.Errorf("A partition column cannot be %s, as %s is.", column.Type, types.Quote(column.Name))
		}
	}
	if t.Partitions == len(t.Columns) {
		return sqlerr.AllPartitionColumnsNotAllowed.Errorf("All columns of %s are partition columns. Leave at least one for the files.", quoted(t))
	}
	return nil
}

func (r *run) defineBuckets(t *metastore.Table, b *ast.Buckets) error {
	if b == nil {
		return nil
	}
	if b.Count < 1 || b.Count > maxBuckets {
		return sqlerr.InvalidBucketCount.Errorf("A table has from 1 to %d buckets, not %d.", maxBuckets, b.Count)
	}
	for _, name := range slices.Concat(b.Columns, b.SortedBy) {
		if r.indexOf(t.DataColumns(), name) < 0 {
			return notDefined(t, "bucket", name)
		}
	}
	t.Buckets = &metastore.Buckets{Count: b.Count, Columns: b.Columns, SortedBy: b.SortedBy}
	return nil
}

// defineClustering records CLUSTER BY, which as in Spark orders nothing in a table of plain files.
func (r *run) defineClustering(t *metastore.Table, columns []ast.Name) error {
	if len(columns) > 0 && (t.Partitions > 0 || t.Buckets != nil) {
		return sqlerr.Unclassified.Errorf("CLUSTER BY goes with neither PARTITIONED BY nor CLUSTERED BY.")
	}
	for _, name := range columns {
		i := r.indexOf(t.Columns, name.Parts[0])
		if i < 0 {
			return sqlerr.ColumnNotFound.Errorf("%s has no column %s. It has %v.", quoted(t), name, columnNames(t.Columns))
		}
		if len(name.Parts) > 1 {
			return sqlerr.Unsupported("clustering by the nested field %s", name)
		}
		t.ClusterBy = append(t.ClusterBy, t.Columns[i].Name)
	}
	return nil
}

// checkStorable fails unless t's format exists and can hold its columns.
func (r *run) checkStorable(t *metastore.Table) error {
	if isLake(t) {
		return nil // its format checks each definition
	}
	format, err := r.format(t, optionsOf(t, nil))
	if err != nil || len(t.DataColumns()) == 0 {
		return err
	}
	holdsVoid := slices.Contains([]string{"parquet", "json"}, formatName(t.Provider))
	for _, c := range t.Columns {
		if t.Serde != "" && c.Type.Contains((*types.Type).IsANSIInterval) {
			return sqlerr.UnsupportedFeature.Sub("HIVE_WITH_ANSI_INTERVALS").Errorf("A Hive table cannot hold the interval %s. Create it with USING.", types.Quote(c.Name))
		}
	}
	for _, c := range t.DataColumns() {
		if c.Type.Contains(func(t *types.Type) bool {
			return t.Kind == types.KindVoid && !holdsVoid || t.Kind == types.KindInterval
		}) {
			return sqlerr.UnsupportedDataTypeForDatasource.Errorf(
				"A %s file cannot hold the column %s of type %s. Cast it to another type.", t.Provider, types.Quote(c.Name), c.Type)
		}
	}
	// What else a writer refuses, such as a compression, leaves the table readable.
	if _, err := format.NewWriter(io.Discard, types.StructOf(metastore.Fields(t.DataColumns())...).Unbound().Fields); sqlerr.UnsupportedDataTypeForDatasource.Has(err) {
		return err
	}
	return nil
}
