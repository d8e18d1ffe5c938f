package session

import (
	"fmt"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// insert binds all of a statement's inserts, so that they read the same files, and then commits them one by one.
func (r *run) insert(inserts ...ast.Statement) (err error) {
	writes := make([]*writing, len(inserts))
	for i, insert := range inserts {
		switch s := insert.(type) {
		case *ast.Insert:
			writes[i], err = r.planInsert(s)
		case *ast.InsertDirectory:
			writes[i], err = r.planDirectory(s)
		}
		if err != nil {
			return err
		}
	}
	for _, w := range writes {
		if err = r.op.shield(false); err == nil && w != nil {
			err = r.write(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// planInsert returns nil if IF NOT EXISTS leaves nothing to do.
func (r *run) planInsert(s *ast.Insert) (*writing, error) {
	t, err := r.tableOrPath(s.Table)
	switch {
	case err != nil:
		return nil, err
	case t.View != nil:
		return nil, notATable(t, "INSERT")
	case isLake(t):
		versioned, err := r.planLakeInsert(s, t)
		return &writing{lake: versioned}, err
	case s.Replace != nil:
		return nil, notALake(t, "REPLACE WHERE")
	}
	if t.Location == "" {
		return nil, sqlerr.UnsupportedInsert.Sub("MULTI_PATH").Errorf("%s has no path to write to. Create it with OPTIONS (path '...').", quoted(t))
	}
	if !s.Overwrite {
		if err := r.checkAppendable(t); err != nil {
			return nil, err
		}
	}
	w := &writing{table: t, options: s.Options, overwrite: s.Overwrite}
	if w.static, err = r.partitionFilter(t, s.Partition); err != nil {
		return nil, err
	}
	dynamic, err := r.overwritesDynamically(optionsOf(t, s.Options))
	if err != nil {
		return nil, err
	}
	// Hive's tables never lose the partitions that get no rows.
	w.dynamic = (dynamic || t.Serde != "") && len(w.static) < t.Partitions
	if err := r.checkHivePartitions(t, w.static); err != nil {
		return nil, err
	}
	if w.source, err = r.bindInsert(s, t, partitionPositions(t)); err != nil {
		return nil, err
	}
	if s.IfNotExists && t.Partitions > 0 {
		if _, err := r.partition(t, s.Partition); !sqlerr.PartitionsNotFound.Has(err) {
			return nil, err
		}
	}
	return w, nil
}

func (r *run) overwritesDynamically(opts options) (bool, error) {
	mode, given := opts["partitionoverwritemode"]
	if !given {
		mode = r.settings.Get(conf.OverwriteMode)
	}
	// A misspelt "dynamic" must not empty the table.
	if !strings.EqualFold(mode, "dynamic") && !strings.EqualFold(mode, "static") {
		return false, sqlerr.Unclassified.Errorf("The option partitionOverwriteMode takes static or dynamic, not '%s'.", mode)
	}
	return strings.EqualFold(mode, "dynamic"), nil
}

func (r *run) planDirectory(s *ast.InsertDirectory) (_ *writing, err error) {
	t := &metastore.Table{Name: s.Path, Kind: metastore.External, Location: s.Path, Options: withProperties(nil, s.Options)}
	if path := takePath(t.Options); path != nil && s.Path == "" {
		t.Location = *path
	}
	if s.Using == "" && !isHive(s.Hive) {
		s = new(*s)
		s.Hive.StoredAs = "textfile"
	}
	if err := r.setProvider(t, s.Using, s.Hive); err != nil {
		return nil, err
	}
	bound, err := r.bindQuery(s.Query)
	if err != nil {
		return nil, err
	}
	t.Columns = metastore.Columns(bound.columns)
	applySerde(t)
	items := make([]plan.Item, len(t.Columns))
	for i := range t.Columns {
		column := &t.Columns[i]
		if t.Serde != "" && serdeOf(t).source == "" { // Hive's text keeps no names, and writes any NULL alike
			column.Name = fmt.Sprint("_col", i)
			if column.Type.Kind == types.KindVoid {
				column.Type = types.String
			}
		}
		items[i] = r.env.IDs.Item(column.Name, coerce.To(bound.plan.Output()[i].Ref(), column.Type.Unbound(), r.env))
	}
	w := &writing{table: t, source: &plan.Project{Input: bound.plan, Items: items}, overwrite: true}
	return w, firstError(r.checkDistinct(columnNames(t.Columns)), r.checkStorable(t))
}
