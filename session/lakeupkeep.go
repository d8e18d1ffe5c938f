package session

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"skep/conf"
	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

// smallFile is the size under which OPTIMIZE joins files: a quarter of that at which a writer ends one.
const smallFile = 128 << 20

// filesWhere returns the files of the partitions in which a condition is true.
func (r *run) filesWhere(t *metastore.Table, l *lakeTable, where ast.Expr) ([]storage.File, error) {
	files, err := r.lakeFiles(t, l)
	if err != nil || where == nil {
		return files, err
	}
	if isIceberg(t) {
		return r.filesWithRows(t, l, where)
	}
	var columns []plan.Column
	for _, c := range partitionColumns(t) {
		columns = append(columns, r.env.IDs.New(c.Name, c.Type.Unbound()))
	}
	cond, err := r.analyzer().Condition(where, columns)
	if sqlerr.UnresolvedColumn.Has(err) {
		return nil, sqlerr.NonPartitionColumn.Errorf("The WHERE of OPTIMIZE may read only the partition columns %v.", t.PartitionedBy)
	}
	var chosen []storage.File
	for i := 0; i < len(files) && err == nil; i++ {
		values := map[plan.ColID]*plan.Expr{}
		for k, col := range columns {
			values[col.ID] = plan.Literal(col.Type, files[i].Partition[k])
		}
		var holds types.Value
		if holds, err = r.env.Library.Fold(cond.Substitute(values)); holds.Bool() {
			chosen = append(chosen, files[i])
		}
		err = firstError(err, r.task.Yield())
	}
	return chosen, err
}

// compaction says which files are joined. One with deleted rows always is.
type compaction struct {
	where     ast.Expr // or nil
	small     int64    // the size that a file must be under
	least     int      // of such files in a partition
	fileBytes int64    // at which a new file ends; or 0
}

func (r *run) compact(t *metastore.Table, l *lakeTable, how compaction) (lake.Change, error) {
	w, err := r.beginLake(t, l, lake.Rearrange, "OPTIMIZE")
	if err != nil {
		return lake.Change{}, err
	}
	files, err := r.filesWhere(t, l, how.where)
	set, setErr := r.lakeSet(t, l, nil)
	if err := firstError(err, setErr); err != nil {
		return lake.Change{}, err
	}
	thinned, partitions := func(f storage.File) bool { return f.DeletionsID() != "" }, map[string][]storage.File{}
	for _, f := range files {
		key := fmt.Sprint(f.Partition)
		if record, hidden := f.Record.(*iceberg.Record); hidden && !record.Outdated() {
			key = record.PartitionID()
		}
		if f.Size < how.small || thinned(f) {
			partitions[key] = append(partitions[key], f)
		}
	}
	var joined []storage.File
	for _, key := range slices.Sorted(maps.Keys(partitions)) {
		if some := partitions[key]; len(some) >= how.least || slices.ContainsFunc(some, thinned) {
			joined = append(joined, some...)
		}
	}
	set.Listing, set.Skip = storage.Listed(joined), nil
	w.rows.Plan, w.serial, w.fileBytes = r.withFate(r.scanAll(t, storage.NewFileTable(r.ctx, set)), analyzer.Copied), true, how.fileBytes
	w.replaces = func() ([]storage.File, error) { return joined, nil }
	err = r.writeLake(w)
	return w.change, err
}

func (r *run) optimizeLake(s *ast.Optimize) error {
	t, l, err := r.namedLake(s.Table, "OPTIMIZE")
	if err != nil {
		return err
	}
	change, err := r.compact(t, l, compaction{where: s.Where, small: smallFile, least: 2})
	if err != nil {
		return err
	}
	metrics := countRow([]string{"numFilesAdded", "numFilesRemoved"}, int64(len(change.Added)), int64(len(change.Removed)))
	return r.reply(&Rows{
		Columns: []types.Field{{Name: "path", Type: types.String}, {Name: "metrics", Type: types.StructOf(metrics.Columns...)}},
		Values:  [][]types.Value{{types.StringValue(l.root.String()), types.ListValue(metrics.Values[0]...)}},
	})
}

func (r *run) vacuum(s *ast.Vacuum) error {
	t, l, err := r.namedLake(s.Table, "VACUUM")
	if err != nil {
		return err
	}
	retention, err := l.Retention()
	if err := firstError(err, r.checkWritable(l.root)); err != nil {
		return err
	}
	if s.Hours != nil {
		asked := time.Duration(min(*s.Hours*float64(time.Hour), 1<<62))
		if asked < retention && r.settings.Bool(conf.RetentionCheck) {
			return retentionTooShort(t, retention)
		}
		retention = asked
	}
	garbage, err := r.garbageOf(t, l, time.Now().Add(-retention))
	if err != nil {
		return err
	}
	paths := newRows("path")
	for _, f := range garbage {
		paths.add(f.FS.URI(f.Path))
	}
	if s.DryRun {
		return r.reply(paths)
	}
	if err := r.deleteGarbage(l, garbage); err != nil {
		return err
	}
	return r.reply(newRows("path").add(l.root.String()))
}

func retentionTooShort(t *metastore.Table, least time.Duration) error {
	class := sqlerr.DeltaVacuumRetentionTooShort
	if isIceberg(t) {
		class = sqlerr.IcebergRetentionTooShort
	}
	return class.Errorf("The table keeps files for %g hours. Less may delete those of running queries and writes. If there are none, set %s=false.",
		least.Hours(), conf.RetentionCheck)
}

// checkOwnsFolder fails if a file in t's folder may be another's. Delta tables in one folder are the same table.
func (r *run) checkOwnsFolder(t *metastore.Table, l *lakeTable) error {
	reason, err := await(r, func() (string, error) { return r.protector(r.store().Reader, l.root, t, isIceberg(t)) })
	if err != nil || reason != "" {
		return firstError(err, sqlerr.Unclassified.Errorf("%s cannot be vacuumed, because %s.", l.root, reason))
	}
	return nil
}

func (r *run) garbageOf(t *metastore.Table, l *lakeTable, since time.Time) ([]storage.File, error) {
	if err := r.checkOwnsFolder(t, l); err != nil {
		return nil, err
	}
	return await(r, func() ([]storage.File, error) {
		garbage, err := l.Garbage(r.ctx, since)
		if err != nil {
			return nil, err
		}
		return reallyWithin(l.root, garbage)
	})
}

func (r *run) deleteGarbage(l *lakeTable, garbage []storage.File) error {
	if err := r.wait(func() (err error) {
		for i := 0; i < len(garbage) && err == nil; i++ {
			if err = firstError(r.ctx.Err(), l.root.FS.RemoveAll(r.ctx, garbage[i].Path)); path.Dir(garbage[i].Path) != l.root.Path {
				l.root.FS.Prune(r.ctx, path.Dir(garbage[i].Path))
			}
		}
		return err
	}); err != nil {
		return err
	}
	r.op.logf("Deleted %d files of %d bytes", len(garbage), storage.TotalSize(garbage))
	return nil
}

// reallyWithin leaves out the files that a link leads to.
func reallyWithin(root storage.Location, files []storage.File) (within []storage.File, err error) {
	folders := map[string]storage.Location{}
	realRoot, err := resolveFile(root, folders)
	for i := 0; i < len(files) && err == nil; i++ {
		var real storage.Location
		if real, err = resolveFile(storage.Location{FS: root.FS, Path: files[i].Path}, folders); real == realRoot.Join(files[i].Path[len(root.Path):]) {
			within = append(within, files[i])
		}
	}
	return within, err
}

// goBack commits an earlier version as the latest.
func (r *run) goBack(t *metastore.Table, l, earlier *lakeTable) (restored, removed []storage.File, err error) {
	w, err := r.beginLake(t, l, lake.Remove, "RESTORE")
	if err == nil {
		_, err = r.lakeFiles(t, earlier)
	}
	if err == nil {
		err = r.wait(func() (err error) {
			restored, removed, err = w.tx.Restore(r.ctx, earlier.Snapshot)
			return err
		})
	}
	if err != nil {
		return nil, nil, err
	}
	l.noteRead(nil)
	w.change.Parameters["version"] = fmt.Sprint(earlier.Version())
	return restored, removed, r.writeLake(w)
}

func (r *run) restore(s *ast.Restore) error {
	t, l, err := r.namedLake(s.Table, "RESTORE")
	if err != nil {
		return err
	}
	option, err := r.analyzer().AsOf(&s.To)
	if err != nil {
		return err
	}
	earlier, err := r.asOf(l, options{option.Key: option.Value})
	if err != nil {
		return err
	}
	restored, removed, err := r.goBack(t, l, earlier)
	if err != nil {
		return err
	}
	files := earlier.files
	return r.reply(countRow(
		[]string{"table_size_after_restore", "num_of_files_after_restore", "num_removed_files", "num_restored_files", "removed_files_size", "restored_files_size"},
		storage.TotalSize(files), int64(len(files)), int64(len(removed)), int64(len(restored)), storage.TotalSize(removed), storage.TotalSize(restored)))
}
