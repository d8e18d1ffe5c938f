package session

import (
	"slices"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
)

func (r *run) bindChanges(s *ast.ChangeRows, t *metastore.Table, l *lakeTable) (analyzer.Changes, error) {
	target, err := r.rowTarget(t, l)
	if err != nil {
		return analyzer.Changes{}, err
	}
	a := r.analyzer()
	defer r.logWarnings(a)
	return a.ChangeRows(s, target)
}

func deleting(table ast.Name, where ast.Expr) *ast.ChangeRows {
	return &ast.ChangeRows{Verb: "DELETE", Table: table, On: where, Clauses: []ast.RowClause{{Delete: true}}}
}

// changeRows runs UPDATE, DELETE or MERGE.
func (r *run) changeRows(s *ast.ChangeRows) error {
	t, l, err := r.namedLake(s.Table, s.Verb)
	if err != nil {
		return err
	}
	changes, err := r.bindChanges(s, t, l)
	if err != nil {
		return err
	}
	intent := lake.Rewrite
	if !changes.Copies && s.Verb != "UPDATE" {
		intent = map[string]lake.Intent{"DELETE": lake.Remove, "MERGE": lake.Keep}[s.Verb]
	}
	w, err := r.beginLake(t, l, intent, s.Verb)
	if err != nil {
		return err
	}
	w.rows = changes
	if err := r.writeLake(w); err != nil {
		return err
	}
	if counts := w.tally.counts; s.Verb == "MERGE" {
		return r.reply(countRow([]string{"num_affected_rows", "num_updated_rows", "num_deleted_rows", "num_inserted_rows"},
			w.tally.affected(), counts[analyzer.Updated], counts[analyzer.Deleted], counts[analyzer.Inserted]))
	}
	return r.reply(countRow([]string{"num_affected_rows"}, w.tally.affected()))
}

func countRow(names []string, counts ...int64) *Rows {
	rows := &Rows{Values: make([][]types.Value, 1)}
	for i, name := range names {
		rows.Columns, rows.Values[0] = append(rows.Columns, types.Field{Name: name, Type: types.BigInt}), append(rows.Values[0], types.IntValue(counts[i]))
	}
	return rows
}

func (r *run) planLakeInsert(s *ast.Insert, t *metastore.Table) (*lakeWrite, error) {
	l, err := r.lake(t)
	if err != nil {
		return nil, err
	}
	opts := optionsOf(t, s.Options)
	for _, option := range []string{"replacewhere", "mergeschema", "overwriteschema", "txnappid"} {
		if value, given := opts[option]; given && value != "false" {
			return nil, sqlerr.Unsupported("the option %s of an INSERT", option)
		}
	}
	if err := checkIcebergOptions(t, opts); err != nil {
		return nil, err
	} else if s.IfNotExists {
		return nil, sqlerr.Unsupported("INSERT ... IF NOT EXISTS into a %s table", t.Provider)
	}
	source, err := r.bindInsert(s, t, partitionedAsIs(l.Definition()))
	if err != nil {
		return nil, err
	}
	rows, intent, mode := analyzer.Changes{Plan: r.withFate(source, analyzer.Inserted)}, lake.Keep, "Append"
	if s.Overwrite || s.Replace != nil {
		intent, mode = lake.Remove, "Overwrite"
	}
	var checks []lake.Check
	if s.Replace != nil {
		old, err := r.bindChanges(deleting(s.Table, s.Replace.Expr), t, l)
		if err != nil {
			return nil, err
		} else if old.Copies {
			intent = lake.Rewrite
		}
		both := &plan.Union{Inputs: []plan.Node{rows.Plan, old.Plan}}
		for _, col := range old.Plan.Output() {
			both.Cols = append(both.Cols, r.env.IDs.New(col.Name, col.Type))
		}
		rows.Plan, checks = both, []lake.Check{{Name: "REPLACE WHERE", Text: s.Replace.Text}}
	}
	w, err := r.beginLake(t, l, intent, "WRITE")
	if err != nil {
		return nil, err
	}
	w.rows, w.checks, w.options, w.change.Parameters["mode"] = rows, checks, opts, mode
	if s.Overwrite {
		err = r.planOverwrite(w, s)
	}
	return w, err
}

// partitionMatch gives values to some partition columns, by their positions among those.
type partitionMatch map[int]types.Value

func (r *run) planOverwrite(w *lakeWrite, s *ast.Insert) error {
	def, static := w.base.Definition(), partitionMatch{}
	for _, given := range s.Partition {
		if given.Dynamic {
			continue
		}
		column := r.indexOf(w.table.Columns, given.Column)
		value, err := r.partitionValue(given.Value, def.Columns[column])
		if err != nil {
			return err
		} else if isIceberg(w.table) && !given.Null && def.Columns[column].Type.Kind == types.KindString {
			value = types.StringValue(given.Value) // there the empty string is not NULL
		}
		static[slices.Index(partitionedAsIs(def), column)] = value
	}
	dynamic, err := r.overwritesDynamically(w.options)
	if isIceberg(w.table) {
		r.planIcebergOverwrite(w, static, dynamic)
		return err
	}
	w.replaces = func() ([]storage.File, error) {
		if !dynamic || len(static) == len(def.Partition) {
			return r.replacePartitions(w, static)
		}
		written, err := r.writtenPartitions(w)
		if err != nil {
			return nil, err
		}
		return r.replacePartitions(w, written...)
	}
	return err
}

func (r *run) writtenPartitions(w *lakeWrite) (written []partitionMatch, err error) {
	def, seen := w.base.Definition(), map[string]bool{}
	for _, f := range w.change.Added {
		if seen[f.Partition] {
			continue
		}
		values := partitionMatch{}
		for k, text := range partitionTexts(f.Partition) {
			column := def.Columns[def.Partition[k]]
			if at, ok := datetime.ParseTimestampNTZ(text); ok && column.Type.Kind == types.KindTimestamp {
				values[k] = types.IntValue(at) // it was written in UTC
			} else if values[k], err = r.partitionValue(text, column); err != nil {
				return nil, err
			}
		}
		seen[f.Partition], written = true, append(written, values)
	}
	return written, nil
}

// replacePartitions returns the files that match any of matches, and counts their partitions as read.
func (r *run) replacePartitions(w *lakeWrite, matches ...partitionMatch) ([]storage.File, error) {
	for _, match := range matches {
		var bounds []storage.Bound
		for k, value := range match {
			if !value.IsNull() {
				bounds = append(bounds, storage.Bound{Column: w.base.Definition().Partition[k], Min: value, Max: value})
			}
		}
		w.base.noteRead(bounds)
	}
	files, err := r.lakeFiles(w.table, w.base)
	return slices.DeleteFunc(slices.Clone(files), func(f storage.File) bool {
		return !slices.ContainsFunc(matches, func(match partitionMatch) bool {
			for k, value := range match {
				if !value.Identical(f.Partition[k]) {
					return false
				}
			}
			return true
		})
	}), err
}

func (r *run) truncateLake(s *ast.TruncateTable) error {
	if len(s.Partition) > 0 {
		return sqlerr.Unsupported("TRUNCATE of a partition of this table; use DELETE")
	}
	t, l, err := r.namedLake(s.Table, "TRUNCATE")
	if err != nil {
		return err
	}
	w, err := r.beginLake(t, l, lake.Remove, "TRUNCATE")
	if err != nil {
		return err
	}
	w.replaces = func() ([]storage.File, error) { return r.replacePartitions(w, nil) }
	return r.writeLake(w)
}
