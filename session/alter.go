package session

import (
	"slices"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func (r *run) alterTable(s *ast.AlterTable) error {
	t, err := r.tableOrPath(s.Name)
	if err != nil {
		return err
	}
	// Its name and its location are the catalog's, and the rest is its own.
	_, renames := s.Change.(*ast.Rename)
	location, moves := s.Change.(*ast.SetLocation)
	if byPath, _ := r.atPath(s.Name); byPath != nil || isLake(t) && !isView(t) && !s.View && !renames && (!moves || len(location.Partition) > 0 || isIceberg(t)) {
		return r.alterLake(t, s)
	}
	if s.View && !isView(t) {
		return notAView(t, "ALTER VIEW", "USE_ALTER_TABLE")
	}
	switch c := s.Change.(type) {
	case *ast.Rename:
		if s.View || !isView(t) || isTemporary(t) {
			return r.rename(t, s.Name, c.To)
		}
	case *ast.SetViewQuery:
		return r.setViewQuery(t, s.Name, c)
	}
	if isView(t) && !s.View {
		return sqlerr.ExpectTableNotView.Sub("USE_ALTER_VIEW").Errorf("%s is a view. Use ALTER VIEW.", quoted(t))
	}
	if isTemporary(t) {
		return sqlerr.ExpectPermanentViewNotTemp.Errorf("%s is a temporary view, which cannot be altered in this way.", quoted(t))
	}
	switch c := s.Change.(type) {
	case *ast.AddPartitions:
		return r.onPartitions(t, func() error { return r.addPartitions(t, c) })
	case *ast.DropPartitions:
		return r.onPartitions(t, func() error { return r.dropPartitions(t, c) })
	case *ast.RenamePartition:
		return r.onPartitions(t, func() error { return r.renamePartition(t, c) })
	case *ast.SetLocation:
		if len(c.Partition) > 0 {
			return r.setPartitionLocation(t, c)
		}
		if err := r.pinPartitions(t); err != nil {
			return err
		}
	}
	return r.redefine(t, func(next *metastore.Table) error { return r.change(next, s.Change) })
}

func (r *run) onPartitions(t *metastore.Table, work func() error) error {
	if err := checkPartitioned(t); err != nil {
		return err
	}
	return work()
}

// redefine edits a table's definition, and starts again if another session has changed it meanwhile.
// edit runs outside the transaction, since it may bind expressions.
func (r *run) redefine(t *metastore.Table, edit func(*metastore.Table) error) error {
	for done := false; !done; {
		next := *t
		next.Columns = slices.Clone(t.Columns)
		if err := edit(&next); err != nil {
			return err
		}
		if err := r.update(func(tx *metastore.Tx) error {
			now, err := r.reread(tx.Reader, t)
			if err != nil {
				return err
			}
			if done, t = now.Equal(t), now; !done {
				return nil
			}
			return tx.PutTable(r.ctx, &next)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) change(t *metastore.Table, change ast.Change) (err error) {
	switch c := change.(type) {
	case *ast.SetProperties:
		t.Properties = withProperties(t.Properties, c.Properties)
		if comment, given := t.Properties["comment"]; given {
			t.Comment = comment
			delete(t.Properties, "comment")
		}
		if t.Serde != "" {
			err = r.checkStorable(t)
		}
		return firstError(checkProperties(c.Properties), err)
	case *ast.UnsetProperties:
		t.Properties = withProperties(t.Properties, nil)
		for _, key := range c.Keys {
			if delete(t.Properties, key); key == "comment" {
				t.Comment = ""
			}
		}
	case *ast.SetComment:
		t.Comment = c.Comment
	case *ast.SetSchemaMode:
		if err := r.checkSchemaMode(c.Mode); err != nil {
			return err
		}
		view := *t.View
		view.SchemaMode, t.View = string(c.Mode), &view
	case *ast.SetLocation:
		return r.setLocation(t, c.Location)
	case *ast.SetSerde:
		return r.setSerde(t, c)
	case *ast.SetClustering:
		t.ClusterBy = nil
		return r.defineClustering(t, c.Columns)
	case *ast.SetCollation:
		t.Collation = c.Collation
	case *ast.AddColumns:
		return r.addColumns(t, c)
	case *ast.AlterColumns:
		for i := 0; i < len(c.Columns) && err == nil; i++ {
			err = r.alterColumn(t, c.Columns[i])
		}
	case *ast.SetConstraint:
		return notALake(t, "A constraint")
	case *ast.ChangePartitioning:
		return notIceberg(t, "PARTITION FIELD")
	case *ast.DropColumns, *ast.RenameColumn:
		return needsRewrite(t, "drop or rename a column")
	default:
		return sqlerr.Unsupported("the table change %s", nodeName(change))
	}
	return err
}

func needsRewrite(t *metastore.Table, what string) error {
	return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf(
		"%s is a table of plain files, which cannot %s. Copy it with CREATE TABLE ... AS.", quoted(t), what)
}

func (r *run) setLocation(t *metastore.Table, location string) error {
	db, err := r.storedDatabase(t.Database)
	if err == nil {
		t.Location, err = locationWithin(db.Location, location)
	}
	return err
}

// pinPartitions gives each partition its folder as a location of its own, so that it stays when its table's changes.
func (r *run) pinPartitions(t *metastore.Table) error {
	return r.updatePartitions(t, func(tx *metastore.Tx, existing []metastore.Partition) (err error) {
		for _, p := range existing {
			if p.Location == "" && err == nil {
				p.Location = partitionURI(t, p)
				err = r.swapPartition(tx, t, p.Name, p)
			}
		}
		return err
	})
}

func (r *run) setPartitionLocation(t *metastore.Table, c *ast.SetLocation) error {
	old, err := r.partition(t, c.Partition)
	if err != nil {
		return err
	}
	next := old
	if next.Location, err = locationWithin(t.Location, c.Location); err != nil {
		return err
	}
	return r.replacePartition(t, old, next)
}

func (r *run) addColumns(t *metastore.Table, c *ast.AddColumns) error {
	var defs []ast.ColumnDef
	for _, column := range c.Columns {
		if c.Replace || len(column.Parent) > 0 || column.NotNull {
			return needsRewrite(t, "replace columns, or add one that is nested or NOT NULL")
		}
		if column.Placement != (ast.Placement{}) {
			r.warn("FIRST and AFTER have no effect on a table of plain files; " + types.Quote(column.Name) + " comes after the other columns")
		}
		defs = append(defs, column.ColumnDef)
	}
	added, err := r.declaredColumns(defs)
	if collate(added, t.Collation); err == nil {
		err = r.setBackfills(t, added)
	}
	t.Columns = slices.Concat(t.DataColumns(), added, t.PartitionColumns())
	applySerde(t)
	return firstError(err, firstError(r.checkDistinct(columnNames(t.Columns)), r.checkStorable(t)))
}

func (r *run) alterColumn(t *metastore.Table, c ast.ColumnChange) error {
	i := r.indexOf(t.Columns, c.Column.Parts[0])
	switch {
	case i < 0:
		return columnNotFound(t, c.Column)
	case i >= len(t.DataColumns()):
		return sqlerr.CannotAlterPartitionColumn.Errorf("%s is a partition column of %s, and cannot be altered.", c.Column, quoted(t))
	case len(c.Column.Parts) > 1 || c.NotNull != nil || c.Placement != (ast.Placement{}):
		return needsRewrite(t, "alter a nested field, move a column or change its NOT NULL")
	case c.NewName != "" || c.Type != nil && !c.Type.Equal(t.Columns[i].Type):
		return sqlerr.NotSupportedChangeColumn.Errorf(
			"The name and type of %s in %s cannot change, as its files would not. Copy it with CREATE TABLE ... AS.", c.Column, quoted(t))
	}
	column := &t.Columns[i]
	if c.Comment != nil {
		column.Comment, column.Commented = *c.Comment, true
	}
	if c.DropDefault {
		column.Default = ""
	}
	if c.Default == nil {
		return nil
	}
	column.Default = c.Default.Text
	return r.checkDefault(*column)
}

func columnNotFound(t *metastore.Table, name ast.Name) error {
	return sqlerr.UnresolvedColumn.Sub("WITH_SUGGESTION").Errorf("%s has no column %s. It has %v.", quoted(t), name, columnNames(t.Columns))
}

func (r *run) setViewQuery(t *metastore.Table, name ast.Name, c *ast.SetViewQuery) error {
	define := func(next *metastore.Table) error {
		s, comment, properties := &ast.CreateView{Query: c.Query, Text: c.Text, Collation: next.Collation}, next.Comment, next.Properties
		if next.View != nil && r.bindsSchemas() {
			s.Mode = ast.SchemaMode(next.View.SchemaMode)
		}
		err := r.defineView(next, s)
		next.Comment, next.Properties, next.Partitions = comment, properties, 0
		return err
	}
	if !isTemporary(t) {
		return r.redefine(t, define)
	}
	next := *t
	if err := define(&next); err != nil {
		return err
	}
	return putTemporaryView(r.temporaryViews(name), &next, true)
}
