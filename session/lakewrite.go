package session

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"skep/conf"
	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/coerce"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

// lakeWrite is a statement's change to a table that has versions.
type lakeWrite struct {
	table   *metastore.Table
	base    *lakeTable
	tx      lake.Transaction
	change  lake.Change
	options options

	rows   analyzer.Changes // its Plan may be nil
	checks []lake.Check     // of new rows, besides the table's own
	serial bool             // one file for each partition, not for each worker
	// replaces says which files go, once the new ones are known. It may be nil.
	replaces func() ([]storage.File, error)
	// claims reports whether the change would have replaced a file that another commit brings. It may be nil.
	claims    func(storage.File) bool
	fileBytes int64 // at which a file ends; or 0
	defines   bool  // it commits even without rows
	create    bool  // the table enters the catalog

	tally fateTally
}

func (r *run) beginLake(t *metastore.Table, l *lakeTable, intent lake.Intent, operation string) (*lakeWrite, error) {
	if err := r.checkWritable(l.root); err != nil {
		return nil, err
	}
	if travels(optionsOf(t, nil)) {
		return nil, sqlerr.UnsupportedFeature.Sub("TIME_TRAVEL").Errorf("%s is an earlier version of a table, and cannot be changed.", quoted(t))
	}
	tx, err := l.Begin(intent)
	change := lake.Change{Operation: operation, User: r.session.user, Parameters: map[string]string{}, Metrics: map[string]string{}}
	return &lakeWrite{table: t, base: l, tx: tx, change: change}, err
}

// withFate makes rows of a table's columns what analyzer.Changes gives.
func (r *run) withFate(rows plan.Node, fate analyzer.Fate) plan.Node {
	var items []plan.Item
	for _, e := range append(plan.Refs(rows.Output()), plan.Int(int(fate)), plan.Null(types.BigInt), plan.Null(types.BigInt)) {
		items = append(items, r.env.IDs.Item(e.Name, e))
	}
	return &plan.Project{Input: rows, Items: items}
}

// bindCheck returns whether a check fails of rows that have def's columns first. NULL fails, as in Delta.
func (r *run) bindCheck(check lake.Check, def lake.Definition, rows plan.Node) (*plan.Expr, error) {
	columns := slices.Clone(rows.Output()[:len(def.Columns)])
	for i := range columns {
		columns[i].Name = def.Columns[i].Name
	}
	parsed, err := parser.ParseExpr(check.Text, parser.Options{})
	var holds *plan.Expr
	if err == nil {
		holds, err = r.analyzer().Condition(parsed, columns)
	}
	if err != nil {
		return nil, sqlerr.DeltaInvalidConstraint.Errorf("The constraint %s (%s) does not fit the table: %s", check.Name, check.Text, sqlerr.Unplaced(err).Error())
	}
	return plan.If(holds, plan.False, plan.True), nil
}

func violation(check lake.Check) error {
	if check.NotNull {
		return cmp.Or(check.Class, sqlerr.DeltaNotNullViolated).Errorf("%s is NOT NULL, and a row has NULL there. Nothing was changed.", check.Name)
	}
	return sqlerr.DeltaViolateConstraint.Errorf("A row fails the constraint %s (%s). Nothing was changed.", check.Name, check.Text)
}

// routeLake returns the plan of a storage.Sink's batches, each followed by the columns that a fateTally reads.
func (r *run) routeLake(w *lakeWrite, layout *storage.Layout) (plan.Node, error) {
	def, utc := w.tx.Definition(), *r.env
	utc.Zone, utc.ZoneName = time.UTC, "UTC"
	columns := w.rows.Plan.Output()
	var exprs []*plan.Expr
	for i, field := range def.Columns {
		if !slices.Contains(def.Partition, i) {
			field.Type = field.Type.Unbound()
			value := columns[i].Ref()
			if isIceberg(w.table) { // it has no TINYINT or SMALLINT for a query's column
				value = coerce.To(value, field.Type, r.env)
			}
			exprs, layout.Data = append(exprs, value), append(layout.Data, field)
		}
	}
	for _, i := range def.Partition {
		if def.Columns[i].Type.Kind == types.KindBinary {
			return nil, sqlerr.Unsupported("writing a BINARY partition column of a %s table", w.table.Provider)
		}
		exprs, layout.Partitions = append(exprs, coerce.To(columns[i].Ref(), types.String, &utc)), append(layout.Partitions, def.Columns[i].Name)
	}
	w.tally = fateTally{checks: append(w.tx.Checks(), w.checks...), repeats: w.rows.Repeats}
	failed := plan.Int(-1)
	for i, check := range slices.Backward(w.tally.checks) {
		fails, err := r.bindCheck(check, def, w.rows.Plan)
		if err != nil {
			return nil, err
		}
		failed = plan.If(fails, plan.Int(i), failed)
	}
	tags := columns[len(def.Columns):]
	var items []plan.Item
	for _, e := range slices.Concat(exprs, plan.Refs(tags), []*plan.Expr{plan.If(analyzer.FateIn(tags[0], analyzer.Inserted, analyzer.Updated), failed, plan.Int(-1))}) {
		items = append(items, r.env.IDs.Item(e.Name, e))
	}
	return r.optimize(&plan.Project{Input: w.rows.Plan, Items: items})
}

// writeLakeFiles writes the new files in place. No reader looks at them before the commit.
func (r *run) writeLakeFiles(w *lakeWrite, files *storage.Write) (err error) {
	parquet, err := r.parquetOptions(w.options)
	if err == nil {
		files.Layout.Format, err = w.tx.Format(parquet)
	}
	if hidden, ok := w.tx.(*iceberg.Transaction); ok && err == nil {
		err = hidden.Arrange(&files.Layout)
	}
	if err != nil {
		return err
	}
	files.Layout.MaxFileRows, files.Layout.MaxFileBytes = r.settings.Int(conf.MaxFileRecords), w.fileBytes
	source, err := r.routeLake(w, &files.Layout)
	if err != nil {
		return err
	}
	if err := r.stageRows(files, source, staging{serial: w.serial, newSieve: w.tally.newSieve}); err != nil {
		return err
	}
	return r.wait(func() error { return files.Sync(r.ctx) })
}

// writeLake runs a change and commits it, unless it changes nothing.
func (r *run) writeLake(w *lakeWrite) (err error) {
	files := &storage.Write{Stage: storage.Stage{Root: w.base.root, ID: uuid.NewString()}, InPlace: true}
	committed := false
	defer func() {
		if committed || errors.Is(err, lake.ErrUncertain) {
			return
		}
		ctx := context.WithoutCancel(r.ctx)
		for _, f := range files.Files() {
			if err := w.base.root.FS.RemoveAll(ctx, f.Staged); err != nil {
				r.engine().config.Log.Warn("could not delete a failed write's file, which VACUUM will", "error", err)
			}
			w.base.root.FS.Prune(ctx, path.Dir(f.Staged))
		}
	}()
	if w.rows.Plan != nil {
		if err := r.writeLakeFiles(w, files); err != nil {
			return err
		}
	}
	w.change.Added = files.Files()
	if w.replaces != nil {
		if w.change.Removed, err = w.replaces(); err != nil {
			return err
		}
	}
	for _, file := range w.tally.replacedFiles() {
		w.change.Removed = append(w.change.Removed, w.base.files[file])
	}
	if w.rows.Plan != nil && !w.defines && len(w.change.Added)+len(w.change.Removed) == 0 {
		return nil
	}
	if committed, err = r.commitLake(w); err == nil {
		r.op.addModified(w.tally.affected())
	}
	return err
}

func (r *run) commitLake(w *lakeWrite) (committed bool, err error) {
	var written int64
	for _, f := range w.change.Added {
		written += f.Rows
	}
	for name, n := range map[string]int64{"numOutputRows": written, "numAddedFiles": int64(len(w.change.Added)), "numRemovedFiles": int64(len(w.change.Removed))} {
		if n > 0 {
			w.change.Metrics[name] = strconv.FormatInt(n, 10)
		}
	}
	if old := w.base.Definition(); len(w.base.reads) > 0 || w.claims != nil {
		w.change.Read = func(found *storage.Discovery) (bool, error) {
			err := r.setPartitionValues(found, metastore.Columns(old.Columns), old.Partition, r.ctx.Err)
			return err == nil && (slices.ContainsFunc(found.Files, w.base.wasRead) || w.claims != nil && slices.ContainsFunc(found.Files, w.claims)), err
		}
	}
	var version int64
	commit := func() (err error) {
		if err = r.op.shield(true); err == nil {
			version, err = w.tx.Commit(context.WithoutCancel(r.ctx), w.change)
		}
		committed = err == nil
		return err
	}
	if isTemporary(w.table) || isIceberg(w.table) { // whose commit is itself a change of the catalog
		err = r.wait(commit)
	} else {
		err = r.commitInCatalog(w, commit)
	}
	if !committed {
		return false, err
	}
	r.op.logf("Committed version %d of %s: %d files added, %d removed", version, w.base.root, len(w.change.Added), len(w.change.Removed))
	delete(r.reading.lakes, lakeKey(w.table, w.base.root))
	if tidyErr := r.wait(func() error { return w.tx.Tidy(r.ctx) }); tidyErr != nil {
		r.warn("the commit stands, and its checkpoint was not written: " + tidyErr.Error())
	}
	if err != nil && !w.create {
		r.warn("the commit stands, and the catalog's copy of the table's columns may be out of date: " + err.Error())
		return true, nil
	}
	return true, err
}

// commitInCatalog commits while the table cannot be dropped, and keeps the catalog's copy of its definition.
func (r *run) commitInCatalog(w *lakeWrite, commit func() error) error {
	return r.update(func(tx *metastore.Tx) (err error) {
		t := w.table
		if w.create {
			err = r.checkFree(tx.Reader, t)
		} else {
			t, err = r.reread(tx.Reader, t)
		}
		if err != nil {
			return err
		}
		next := defined(t, w.tx.Definition())
		if next.Statistics = nil; w.create || !next.Equal(t) {
			err = tx.PutTable(r.ctx, next)
		}
		if err != nil {
			return err
		}
		return commit()
	})
}
