package session

import (
	"slices"
	"strconv"

	"skep/conf"
	"skep/exec"
	"skep/exec/vector"
	"skep/metastore"
	"skep/pool"
	"skep/session/journal"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// writing says what a write does to its table.
type writing struct {
	lake *lakeWrite // if set, nothing else is

	table   *metastore.Table
	options ast.Properties
	source  plan.Node // gives the table's columns in order
	create  bool      // the table enters the catalog with its files

	overwrite      bool
	static         partitionFilter // an overwrite replaces the partitions that match
	dynamic        bool            // but only those that get rows
	keepPartitions bool            // and leaves them in the catalog
}

func (r *run) truncate(s *ast.TruncateTable) error {
	if t, err := r.tableOrPath(s.Table); err == nil && isLake(t) {
		return r.truncateLake(s)
	}
	t, err := r.table(s.Table, "TRUNCATE TABLE")
	if err != nil {
		return err
	}
	if err := checkReadable(t); err != nil {
		return err
	} else if t.Kind != metastore.Managed {
		return sqlerr.Unclassified.Errorf("%s is an external table, whose files TRUNCATE does not delete.", quoted(t))
	}
	w := &writing{table: t, overwrite: true, keepPartitions: true}
	if w.static, err = r.partitionFilter(t, s.Partition); err != nil {
		return err
	}
	if len(s.Partition) > 0 && len(w.static) == t.Partitions {
		if _, err := r.partition(t, s.Partition); err != nil {
			return err
		}
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	return r.commitFiles(root, nil, func(tx *metastore.Tx) (*storage.Moves, error) { return r.publish(tx, w, root, nil) })
}

// write runs a write's source and commits its rows.
func (r *run) write(w *writing) error {
	if w.lake != nil {
		return r.writeLake(w.lake)
	}
	if reason := w.table.Unwritable; reason != "" {
		return sqlerr.Unsupported("writing to %s: %s", quoted(w.table), reason)
	}
	root, err := storage.Locate(w.table.Location)
	if err != nil {
		return err
	}
	if root.IsGlob() && root.Absent(r.ctx) && isTemporary(w.table) {
		return sqlerr.UnsupportedInsert.Sub("MULTI_PATH").Errorf("%s is a glob. Rows can be written only to one folder.", root)
	}
	if entry, err := root.FS.Stat(r.ctx, root.Path); err == nil && !entry.IsDir {
		return sqlerr.UnsupportedInsert.Sub("NOT_ALLOWED").Errorf("%s is a file. Rows can be written only to a folder.", root)
	} else if err != nil && !root.Absent(r.ctx) {
		return err
	}
	files := &storage.Write{}
	if files.Layout, err = r.layout(w); err != nil {
		return err
	}
	source, err := r.route(w.table, w.source)
	if err != nil {
		return err
	}
	stage := func(stage storage.Stage) error {
		files.Stage = stage
		return r.stageRows(files, source, staging{keepSchema: isTemporary(w.table) || w.create})
	}
	if err := r.commitFiles(root, stage, func(tx *metastore.Tx) (*storage.Moves, error) {
		return r.publish(tx, w, root, files.Files())
	}); err != nil {
		return err
	}
	var rows int64
	for _, f := range files.Files() {
		rows += f.Rows
	}
	r.op.addModified(rows)
	r.op.logf("Wrote %d rows in %d files to %s", rows, len(files.Files()), root)
	return nil
}

// commitFiles makes a change to the files at root whole or absent. fill, if not nil, stages new files first.
func (r *run) commitFiles(root storage.Location, fill func(storage.Stage) error, change journal.Change) error {
	if err := r.checkWritable(root); err != nil {
		return err
	}
	writes, isNew := r.engine().journal, root.Absent(r.ctx)
	var stage storage.Stage
	committed := false
	defer func() {
		if committed || stage.ID == "" {
			return
		}
		if err := writes.Abort(r.ctx, stage); err != nil {
			r.engine().config.Log.Warn("could not delete a failed write's hidden files", "location", root.String(), "error", err)
		}
		if isNew {
			root.FS.Prune(r.ctx, root.Path)
		}
	}()
	err := r.wait(func() (err error) {
		stage, err = writes.Begin(r.ctx, root)
		return err
	})
	if err == nil && fill != nil {
		err = fill(stage)
	}
	if err != nil {
		return err
	}
	return r.wait(func() error {
		err := writes.Commit(r.ctx, stage, func(tx *metastore.Tx) (*storage.Moves, error) {
			moves, err := change(tx)
			if err != nil {
				return nil, err
			}
			return moves, r.op.shield(true)
		})
		committed = err == nil
		return err
	})
}

func (r *run) layout(w *writing) (layout storage.Layout, err error) {
	t, opts := w.table, optionsOf(w.table, w.options)
	layout = storage.Layout{
		Data:       types.StructOf(metastore.Fields(t.DataColumns())...).Unbound().Fields,
		Partitions: columnNames(t.PartitionColumns()), Bucketed: t.Buckets != nil, MaxFileRows: r.settings.Int(conf.MaxFileRecords),
	}
	if text, given := opts["maxrecordsperfile"]; given {
		if layout.MaxFileRows, err = strconv.ParseInt(text, 10, 64); err != nil {
			return layout, sqlerr.Unclassified.Errorf("The option maxRecordsPerFile takes a whole number, not '%s'.", text)
		}
	}
	if layout.Format, err = r.format(t, opts); err == nil {
		layout.Format, _, err = r.backfilled(t, layout.Format)
	}
	return layout, err
}

// route returns the optimised plan of the batches that a storage.Sink takes.
func (r *run) route(t *metastore.Table, source plan.Node) (plan.Node, error) {
	columns := plan.Refs(source.Output())
	var items []plan.Item
	for i, e := range columns {
		if i >= len(t.DataColumns()) {
			e = coerce.To(e, types.String, r.env)
		}
		items = append(items, r.env.IDs.Item(t.Columns[i].Name, e))
	}
	if t.Buckets != nil {
		var keys []*plan.Expr
		for _, name := range t.Buckets.Columns {
			keys = append(keys, columns[bucketColumn(t, name)])
		}
		bucket, err := r.bucketOf(t, keys)
		if err != nil {
			return nil, err
		}
		items = append(items, r.env.IDs.Item("bucket", bucket))
		var order []plan.SortKey
		for _, name := range t.Buckets.SortedBy {
			order = append(order, plan.SortKey{Expr: columns[bucketColumn(t, name)], NullsFirst: true})
		}
		if order != nil {
			source = &plan.Sort{Input: source, Keys: order}
		}
	}
	return r.optimize(&plan.Project{Input: source, Items: items})
}

// ordered reports whether a plan gives its rows in an order, which the files should keep.
func ordered(n plan.Node) bool {
	switch n.(type) {
	case *plan.Project, *plan.Filter, *plan.Limit:
		return ordered(plan.Inputs(n)[0])
	case *plan.Union:
		return !slices.ContainsFunc(plan.Inputs(n), func(input plan.Node) bool { return !ordered(input) })
	case *plan.Sort, *plan.Values:
		return true
	}
	return false
}

// sinkMemory is how much one worker's open files may hold before the largest is ended.
const sinkMemory = 256 << 20

// workerSink is a sink with the task that uses it now. Its files outlast any one task.
type workerSink struct {
	*storage.Sink
	task *pool.Task
}

// sieve returns the rows of a batch that are to be written.
type sieve func(*vector.Batch) (*vector.Batch, error)

// staging says how rows reach their files.
type staging struct {
	keepSchema bool         // no rows still make one file
	serial     bool         // all workers share the files
	newSieve   func() sieve // for each worker; or nil
}

// stageRows writes source's rows to files that no reader sees yet.
func (r *run) stageRows(files *storage.Write, source plan.Node, how staging) error {
	var sinks []*workerSink
	defer func() {
		for _, sink := range sinks {
			sink.Abandon()
		}
	}()
	newSink := func() *workerSink {
		sink := &workerSink{task: r.task}
		sink.Sink = files.NewSink(storage.WithWaiter(r.ctx, func(wait func()) error { return sink.task.Block(wait) }))
		sinks = append(sinks, sink)
		return sink
	}
	newConsumer := func() exec.Consumer {
		sink, memory := newSink(), r.task.Memory().Account("file writer")
		sift := func(b *vector.Batch) (*vector.Batch, error) { return b, nil }
		if how.newSieve != nil {
			sift = how.newSieve()
		}
		return func(t *pool.Task, b *vector.Batch) error {
			b, err := sift(b)
			if sink.task = t; err == nil {
				err = sink.Add(b)
			}
			// Ending a file early costs only a smaller file, so that comes before failing.
			for held := sink.Bytes(); err == nil && (held > sinkMemory || memory.Set(held) != nil); held = sink.Bytes() {
				err = sink.EndLargest()
			}
			return err
		}
	}
	options, err := r.admit()
	if err != nil {
		return err
	}
	if how.serial || ordered(source) {
		err = exec.Run(r.task, source, options, newConsumer())
	} else {
		err = exec.RunParallel(r.task, source, options, newConsumer)
	}
	if err == nil && how.keepSchema && len(files.Files()) == 0 && len(files.Layout.Partitions) == 0 {
		err = newSink().AddEmpty()
	}
	if err != nil || len(sinks) == 0 {
		return err
	}
	return r.task.Parallel(len(sinks), func(t *pool.Task, i int) error {
		sinks[i].task = t
		return sinks[i].Close()
	})
}
