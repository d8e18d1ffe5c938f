package session

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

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

// newTable starts the definition of a table or view in the catalog.
func (r *run) newTable(name ast.Name) (*metastore.Table, *metastore.Database, error) {
	database, table, err := qualify(r.env, name)
	if err := firstError(err, checkName(table)); err != nil {
		return nil, nil, err
	}
	db, err := r.namedDatabase(database)
	return &metastore.Table{
		ID: uuid.NewString(), Database: database, Name: table, Owner: r.session.user, CreatedMs: time.Now().UnixMilli(),
	}, db, err
}

func alreadyExists(t *metastore.Table) error {
	return sqlerr.TableOrViewAlreadyExists.Errorf("%s exists already. Choose another name, drop it, or add IF NOT EXISTS.", quoted(t))
}

// checkFree fails unless t's database exists and its name is not taken.
func (r *run) checkFree(from metastore.Reader, t *metastore.Table) error {
	if _, err := r.existingDatabase(from, t.Database); err != nil {
		return err
	}
	if old, err := from.Table(r.ctx, t.Database, t.Name); err != nil || old != nil {
		return firstError(err, alreadyExists(t))
	}
	return nil
}

func (r *run) createTable(s *ast.CreateTable) error {
	err := r.createNewTable(s)
	if s.IfNotExists && sqlerr.TableOrViewAlreadyExists.Has(err) {
		return nil
	}
	return err
}

func (r *run) createNewTable(s *ast.CreateTable) error {
	if s.Replace {
		return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf(
			"A plain table cannot be replaced. Use INSERT OVERWRITE, or drop it and create it again.")
	}
	t, db, err := r.newTable(s.Name)
	if err != nil {
		return err
	}
	if err := r.wait(func() error { return r.checkFree(r.store().Reader, t) }); err != nil {
		return err
	}
	if err := r.defineStorage(t, db, s); err != nil {
		return err
	}
	source, err := r.defineColumns(t, s)
	if err != nil {
		return err
	}
	if t.Kind == metastore.Managed || source != nil {
		if err := r.wait(func() error { return r.checkEmpty(t) }); err != nil {
			return err
		}
	}
	if source != nil {
		if err := r.checkHivePartitions(t, nil); err != nil {
			return err
		}
		return r.write(&writing{table: t, source: source, create: true})
	}
	return r.update(func(tx *metastore.Tx) error {
		if err := r.checkFree(tx.Reader, t); err != nil {
			return err
		}
		return firstError(r.makeFolder(t), tx.PutTable(r.ctx, t))
	})
}

func (r *run) makeFolder(t *metastore.Table) error {
	at, err := storage.Locate(t.Location)
	if err != nil || t.Kind != metastore.Managed {
		return err
	}
	return at.FS.MakeDir(r.ctx, at.Path)
}

// takePath removes the option path, in any letter case, and returns it.
func takePath(options map[string]string) (path *string) {
	for key, value := range options {
		if strings.EqualFold(key, "path") {
			path = &value
			delete(options, key)
		}
	}
	return path
}

// checkProperties refuses the keys that a table's own clauses set.
func checkProperties(properties ast.Properties) error {
	for _, p := range properties {
		if slices.Contains([]string{"owner", "provider", "location", "external"}, p.Key) {
			return sqlerr.UnsupportedFeature.Sub("SET_TABLE_PROPERTY").Errorf("%s is a reserved property. Use the clause that sets it.", p.Key)
		}
	}
	return nil
}

func (r *run) defineStorage(t *metastore.Table, db *metastore.Database, s *ast.CreateTable) (err error) {
	t.Comment, t.Options, t.Properties = orEmpty(s.Comment), withProperties(nil, s.Options), withProperties(nil, s.Properties)
	if err := firstError(checkProperties(s.Properties), r.setProvider(t, s.Using, s.Hive)); err != nil {
		return err
	}
	if comment, given := t.Properties["comment"]; given {
		t.Comment = cmp.Or(t.Comment, comment)
		delete(t.Properties, "comment")
	}
	t.Collation = s.Collation
	location := takePath(t.Options)
	switch {
	case location != nil && s.Location != nil:
		return errors.New("LOCATION and the option path say the same thing. Give one of them.")
	case s.Location != nil:
		location = s.Location
	case location == nil && s.External:
		return errors.New("CREATE EXTERNAL TABLE needs a LOCATION.")
	}
	t.Kind = metastore.External
	if location == nil {
		t.Kind, location = metastore.Managed, &t.Name
	}
	if t.Location, err = locationWithin(db.Location, *location); err != nil {
		return err
	}
	if at, _ := storage.Locate(t.Location); at.IsGlob() && at.Absent(r.ctx) && t.Kind == metastore.External {
		return sqlerr.Unsupported("a glob as a table's location; read it with CREATE TEMPORARY VIEW ... USING, or with a view")
	}
	return nil
}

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
		t.Provider, t.Serde, t.Options = model.Provider, model.Serde, maps.Clone(model.Options)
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

func (r *run) dropTable(s *ast.DropTable) error {
	if views := r.temporaryViews(s.Name); views != nil && views.remove(temporaryKey(r.env, s.Name.Last())) {
		r.engine().cache.remove(cacheKey{views, temporaryKey(r.env, s.Name.Last())})
		return nil
	}
	t, err := r.lookUpTable(r.env, s.Name, false)
	switch {
	case err != nil || t == nil && s.IfExists:
		return err
	case t == nil:
		return tableNotFound(s.Name)
	case s.View && !isView(t):
		return sqlerr.WrongCommandForObjectType.Errorf("%s is a table. Use DROP TABLE.", quoted(t))
	case !s.View && isView(t):
		return sqlerr.WrongCommandForObjectType.Errorf("%s is a view. Use DROP VIEW.", quoted(t))
	}
	err = r.update(func(tx *metastore.Tx) error {
		_, err := r.reread(tx.Reader, t)
		return firstError(err, tx.DeleteTable(r.ctx, t.ID))
	})
	if r.uncache(t); err == nil && t.Kind == metastore.Managed {
		return r.deleteFiles(t.Location, nil)
	}
	if s.IfExists && sqlerr.TableOrViewNotFound.Has(err) {
		return nil
	}
	return err
}
