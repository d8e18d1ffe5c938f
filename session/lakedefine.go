package session

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"skep/conf"
	"skep/exec/vector"
	"skep/metastore"
	"skep/pool"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

// createdLake returns the table format that a CREATE TABLE asks for, or nothing.
func (r *run) createdLake(s *ast.CreateTable) string {
	t := &metastore.Table{Provider: cmp.Or(s.Using, r.settings.Get(conf.DefaultSource))}
	if s.Using == "" && len(s.Like.Parts) > 0 {
		t, _ = r.tableOrPath(s.Like) // the statement says what is wrong with it
	} else if at, _ := r.atPath(s.Name); s.Using == "" && at != nil {
		t = at
	}
	if t == nil || isHive(s.Hive) || !isLake(t) {
		return ""
	}
	return formatName(t.Provider)
}

// lakeEntry returns the table that a CREATE TABLE makes or replaces, and whether it is new to the catalog.
func (r *run) lakeEntry(s *ast.CreateTable) (t *metastore.Table, isNew bool, err error) {
	if t, err = r.atPath(s.Name); t != nil || err != nil {
		if err == nil && s.Location != nil {
			err = errors.New("A table that is named by its path takes no LOCATION.")
		}
		return t, false, err
	}
	t, db, err := r.newTable(s.Name)
	if err == nil {
		err = r.defineStorage(t, db, s)
	}
	if err != nil {
		return nil, false, err
	}
	t.Options = nil
	switch old, err := r.lookUpTable(r.env, s.Name, false); {
	case err != nil:
		return nil, false, err
	case old != nil && !s.Replace:
		return nil, false, alreadyExists(t)
	case old != nil && (old.Provider != t.Provider || t.Kind == metastore.External && old.Location != t.Location):
		return nil, false, sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf("A replacement cannot change the format or the location of %s. Drop it first.", quoted(old))
	case old != nil:
		return old, false, nil
	case s.MustExist:
		return nil, false, tableNotFound(s.Name)
	}
	if isFurther(t.Database) {
		return t, true, r.placeFurther(t, db)
	}
	// A renamed table keeps its folder.
	claims, err := await(r, func() ([]metastore.Claim, error) { return r.store().Claims(r.ctx, t.Location) })
	if t.Kind == metastore.Managed && len(claims) > 0 {
		t.Location += "-" + t.ID
	}
	return t, true, err
}

// lakeDefinition returns what a CREATE TABLE says, which may have no columns, and the plan of its rows, if any.
func (r *run) lakeDefinition(s *ast.CreateTable) (def lake.Definition, source plan.Node, err error) {
	def.Properties = withProperties(withProperties(nil, s.Options), s.Properties)
	def.Comment = cmp.Or(orEmpty(s.Comment), def.Properties["comment"])
	takePath(def.Properties)
	delete(def.Properties, "comment")
	partitions, hidden := s.PartitionedBy, s.Using == icebergFormat
	switch {
	case s.Buckets != nil && !hidden || s.ClusterBy != nil || s.Collation != "" || slices.ContainsFunc(s.Columns, func(c ast.ColumnDef) bool { return c.Default != nil }):
		return def, nil, sqlerr.Unsupported("buckets, CLUSTER BY, a collation or a DEFAULT in a %s table", s.Using)
	case len(s.Like.Parts) > 0:
		model, err := r.tableOrPath(s.Like)
		if err != nil {
			return def, nil, err
		}
		for _, c := range partitionColumns(model) {
			partitions = append(partitions, ast.ColumnDef{Field: types.Field{Name: c.Name}})
		}
		if def.Columns = metastore.Fields(model.Columns); hidden {
			def.Hidden = r.transformsOf(model)
		}
	case s.Query != nil:
		bound, err := r.bindQuery(s.Query)
		if err != nil {
			return def, nil, err
		}
		def.Columns, source = bound.columns, bound.plan
	}
	for _, c := range s.Columns {
		def.Columns = append(def.Columns, c.Field)
	}
	if len(def.Columns) == 0 && len(partitions) == 0 {
		return def, nil, nil
	}
	if hidden {
		return def, source, r.hidePartitions(&def, s, partitions)
	}
	t := &metastore.Table{Name: s.Name.Last(), Columns: metastore.Columns(def.Columns)}
	if err := firstError(r.checkDistinctFields(def.Columns), r.definePartitions(t, partitions)); err != nil {
		return def, nil, err
	}
	for _, c := range t.PartitionColumns() { // they stay where they were given
		i := r.indexOf(metastore.Columns(def.Columns), c.Name)
		if i < 0 && source != nil {
			return def, nil, errors.New("With AS SELECT, PARTITIONED BY names columns of the query and gives no types.")
		} else if i < 0 {
			i, def.Columns = len(def.Columns), append(def.Columns, c.Field)
		}
		def.Partition = append(def.Partition, i)
	}
	return def, source, nil
}

func (r *run) createLake(s *ast.CreateTable) error {
	t, isNew, err := r.lakeEntry(s)
	if err != nil {
		return err
	}
	def, source, err := r.lakeDefinition(s)
	if err != nil {
		return err
	}
	if c := r.furtherOf(t); c != nil {
		def.Properties = c.Properties(def.Properties, t.Owner)
	}
	l, err := r.lakeOrAbsent(t)
	if err != nil {
		return err
	}
	intent, operation := lake.Keep, "CREATE TABLE"
	switch exists := l.Version() != lake.Absent; {
	case exists && isNew && t.Kind == metastore.External && source == nil && !s.Replace:
		return r.registerLake(t, l.Definition(), def)
	case exists && isTemporary(t) && !s.Replace:
		return alreadyExists(t)
	case exists && isNew && (!s.Replace || t.Kind == metastore.Managed):
		return sqlerr.LocationAlreadyExists.Errorf("There is a table at %s already. Read it with CREATE TABLE ... LOCATION, or choose another place.", l.root)
	case len(def.Columns) == 0 && isIceberg(t):
		return sqlerr.UnableToInferSchema.Errorf("%s has no columns. List them, or give a query, or CALL system.register_table for a table that exists.", quoted(t))
	case len(def.Columns) == 0:
		return sqlerr.UnableToInferSchema.Errorf("%s has no columns. List them, or give a query, or the LOCATION of a %s table.", quoted(t), t.Provider)
	case exists:
		intent, operation = lake.Remove, "CREATE OR REPLACE TABLE"
	default:
		err = r.wait(func() error { return r.checkEmpty(t) })
	}
	if source != nil {
		operation += " AS SELECT"
	}
	w, beginErr := r.beginLake(t, l, intent, operation)
	if err := firstError(err, beginErr); err != nil {
		return err
	}
	if w.create, w.defines = isNew, true; source != nil {
		w.rows.Plan = r.withFate(source, analyzer.Inserted)
	}
	if intent == lake.Remove {
		w.replaces = func() ([]storage.File, error) { return r.replacePartitions(w, nil) }
	}
	if err := w.tx.Define(def); err != nil {
		return err
	}
	return r.writeLake(w)
}

// registerLake puts a table that exists in the catalog. What the statement says of it must be true.
func (r *run) registerLake(t *metastore.Table, is, said lake.Definition) error {
	same := len(said.Columns) == 0 || slices.Equal(is.Partition, said.Partition) &&
		slices.EqualFunc(is.Columns, said.Columns, func(a, b types.Field) bool { return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type) })
	for key, value := range said.Properties {
		same = same && is.Properties[key] == value
	}
	if !same {
		return sqlerr.DeltaCreateTableMismatch.Errorf("The table at %s is %s, with other columns, partitions or properties than these. Leave them out.",
			t.Location, types.StructOf(is.Columns...))
	}
	return r.update(func(tx *metastore.Tx) error {
		if err := r.checkFree(tx.Reader, t); err != nil {
			return err
		}
		return tx.PutTable(r.ctx, defined(t, is))
	})
}

func (r *run) alterLake(t *metastore.Table, s *ast.AlterTable) error {
	l, err := r.lake(t)
	if err != nil {
		return err
	}
	w, err := r.beginLake(t, l, lake.Keep, "")
	if err != nil {
		return err
	}
	if w.change.Operation, err = r.changeLake(w, s.Change); err != nil {
		return err
	}
	// The rows that are there must pass each check that is new, and the old ones must still have their columns.
	before, err := l.Begin(lake.Keep)
	if err != nil {
		return err
	}
	def := w.tx.Definition()
	columns := &plan.Values{}
	for _, c := range def.Columns {
		columns.Cols = append(columns.Cols, r.env.IDs.New(c.Name, c.Type.Unbound()))
	}
	_, renames := s.Change.(*ast.RenameColumn)
	for _, check := range w.tx.Checks() {
		if _, err = r.bindCheck(check, def, columns); err == nil && !renames && !slices.Contains(before.Checks(), check) {
			err = r.checkRows(t, check)
		}
		if err != nil {
			return err
		}
	}
	return r.writeLake(w)
}

func (r *run) checkRows(t *metastore.Table, check lake.Check) error {
	table, err := r.openLake(t, nil)
	if err != nil {
		return err
	}
	scan := r.scanAll(t, table)
	fails, err := r.bindCheck(check, lake.Definition{Columns: table.Columns}, scan)
	if err != nil {
		return err
	}
	failing := &plan.Project{Input: &plan.Filter{Input: scan, Cond: fails}, Items: []plan.Item{r.env.IDs.Item("failed", plan.True)}}
	return r.execute(failing, func(*pool.Task, *vector.Batch) error { return violation(check) })
}

// scanAll reads a table's own columns.
func (r *run) scanAll(t *metastore.Table, table *storage.FileTable) *plan.Scan {
	scan := &plan.Scan{Name: strings.Join(fullName(t), "."), Table: table}
	for i, c := range table.Columns {
		scan.Cols, scan.Ordinals = append(scan.Cols, r.env.IDs.New(c.Name, c.Type.Unbound())), append(scan.Ordinals, i)
	}
	return scan
}

// changeLake returns the name that the change has in the table's history.
func (r *run) changeLake(w *lakeWrite, change ast.Change) (operation string, err error) {
	setProperties := func(values map[string]*string) (err error) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if key == "comment" {
				err = firstError(err, w.tx.SetComment(orEmpty(values[key])))
			} else {
				err = firstError(err, w.tx.SetProperty(key, values[key]))
			}
		}
		return err
	}
	values := map[string]*string{}
	switch c := change.(type) {
	case *ast.SetProperties:
		for _, p := range c.Properties {
			values[p.Key] = &p.Value
		}
		return "SET TBLPROPERTIES", firstError(checkProperties(c.Properties), setProperties(values))
	case *ast.UnsetProperties:
		for _, key := range c.Keys {
			values[key] = nil
		}
		return "UNSET TBLPROPERTIES", setProperties(values)
	case *ast.SetComment:
		return "SET TBLPROPERTIES", w.tx.SetComment(c.Comment)
	case *ast.SetConstraint:
		if c.Check != nil {
			return "ADD CONSTRAINT", w.tx.SetCheck(c.Name, c.Check.Text)
		} else if err = w.tx.SetCheck(c.Name, ""); c.IfExists && sqlerr.DeltaConstraintDoesNotExist.Has(err) {
			err = nil
		}
		return "DROP CONSTRAINT", err
	case *ast.ChangePartitioning:
		if tx, ok := w.tx.(*iceberg.Transaction); ok {
			return "PARTITION FIELD", tx.Repartition(transformOf(c.Drop), transformOf(c.Add))
		}
	case *ast.RenameColumn:
		return "RENAME COLUMN", w.tx.EditColumn(lake.ColumnEdit{Path: c.Column.Parts, Rename: c.To})
	case *ast.DropColumns:
		for i := 0; i < len(c.Columns) && err == nil; i++ {
			if err = w.tx.EditColumn(lake.ColumnEdit{Path: c.Columns[i].Parts, Drop: true}); c.IfExists && sqlerr.UnresolvedColumn.Has(err) {
				err = nil
			}
		}
		return "DROP COLUMNS", err
	case *ast.AddColumns:
		for _, added := range c.Columns {
			if c.Replace || added.NotNull || added.Default != nil || added.Type.Contains(hasRequiredField) {
				return "", sqlerr.Unsupported("REPLACE COLUMNS, or adding a column that is NOT NULL or has a DEFAULT, in a %s table", w.table.Provider)
			}
			edit := lake.ColumnEdit{Path: append(slices.Clip(added.Parent), added.Name), Add: added.Type, First: added.Placement.First, After: added.Placement.After}
			if added.Comment != "" {
				edit.Comment = &added.Comment
			}
			err = firstError(err, w.tx.EditColumn(edit))
		}
		return "ADD COLUMNS", err
	case *ast.AlterColumns:
		for _, c := range c.Columns {
			i := r.indexOf(w.table.Columns, c.Column.Parts[0])
			if c.NewName != "" || c.Default != nil || c.Type != nil && !isIceberg(w.table) && i >= 0 && (len(c.Column.Parts) > 1 || !c.Type.Equal(w.table.Columns[i].Type)) {
				return "", sqlerr.NotSupportedChangeColumn.Errorf("The type of %s cannot change, nor can it get a DEFAULT. To rename it, use RENAME COLUMN.", c.Column)
			}
			err = firstError(err, w.tx.EditColumn(lake.ColumnEdit{
				Path: c.Column.Parts, Retype: c.Type, Comment: c.Comment, NotNull: c.NotNull, First: c.Placement.First, After: c.Placement.After,
			}))
		}
		return "CHANGE COLUMN", err
	}
	return "", notForLakes(w.table, "The change "+nodeName(change))
}

func hasRequiredField(t *types.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f types.Field) bool { return f.NotNull })
}

func notForLakes(t *metastore.Table, command string) error {
	return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf("%s is not for %s, a %s table, which keeps its own list of files and partitions.", command, quoted(t), t.Provider)
}

// partitionColumns is PartitionColumns for any kind of table.
func partitionColumns(t *metastore.Table) []metastore.Column {
	columns := t.PartitionColumns()
	for _, name := range t.PartitionedBy {
		columns = append(slices.Clip(columns), t.Columns[slices.Index(columnNames(t.Columns), name)])
	}
	return columns
}
