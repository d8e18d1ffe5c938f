// Package exec runs optimised plans as push pipelines over morsels.
//
// A query's pipelines run one after another, each on all workers. An operator that must see its whole input
// runs that input to the end before the pipeline above it is even built, so what it learnt (a join's
// keys, a subquery's value) can narrow the scans that follow.
package exec

import (
	"cmp"
	"slices"
	"sync"

	"skep/exec/spill"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Options vary how a query runs, never what it gives.
type Options struct {
	Disk    *spill.Disk // if nil, a query that does not fit in memory fails
	Profile *Profile    // or nil

	// For tests.
	BatchRows     int
	CollideHashes bool
	AlwaysSpill   bool
}

// Consumer takes a query's rows. The batch is lent for the call.
type Consumer func(t *pool.Task, b *vector.Batch) error

// Run executes a plan and gives its batches to emit in order, one call at a time.
func Run(t *pool.Task, root plan.Node, opts Options, emit Consumer) error {
	if row := constantRow(root); row != nil {
		cmp.Or(opts.Profile, &Profile{}).beginConstant(root)
		return emit(t, row)
	}
	x := newExecutor(t, root, opts)
	defer x.close()
	return x.run(root, x.inOrder(x.sink(root.Output(), func(w *worker) (push, error) {
		return func(b *vector.Batch) error { return emit(w.task, b) }, nil
	})))
}

// RunParallel executes a plan with a consumer for each worker, or with just one if the plan is ordered.
func RunParallel(t *pool.Task, root plan.Node, opts Options, newConsumer func() Consumer) error {
	if plan.Ordered(root) {
		return Run(t, root, opts, newConsumer())
	}
	x := newExecutor(t, root, opts)
	defer x.close()
	consumers := make([]Consumer, len(x.workers))
	for i := range consumers {
		consumers[i] = newConsumer()
	}
	return x.run(root, x.sink(root.Output(), func(w *worker) (push, error) {
		return func(b *vector.Batch) error { return consumers[w.index](w.task, b) }, nil
	}))
}

// executor is one run of a plan. Only its own task, which starts and joins the pipelines, changes it.
type executor struct {
	Options
	task      *pool.Task
	memory    *pool.Budget
	kept      *pool.Budget // of all stored rows, which may be of many queries
	workers   []*worker
	pipelines int
	current   *operator // of the node that is being run
	partsRead func() map[plan.ColID]types.Parts

	subqueries   map[plan.Node]types.Value
	shared       map[*plan.Shared]*stored
	failed       map[*plan.Shared]error
	alone        map[*plan.Read]*plan.Shared // in place of one that failed
	levels       map[*plan.Recursion]*stored
	enoughGroups map[*plan.Aggregate]int64 // for a LIMIT
}

func newExecutor(t *pool.Task, root plan.Node, opts Options) *executor {
	opts.BatchRows = cmp.Or(opts.BatchRows, vector.Size)
	opts.Profile = cmp.Or(opts.Profile, &Profile{})
	opts.Profile.begin(root)
	x := &executor{
		Options: opts, task: t, memory: t.Memory().Part(),
		partsRead:    partsOf(root),
		failed:       map[*plan.Shared]error{},
		alone:        map[*plan.Read]*plan.Shared{},
		subqueries:   map[plan.Node]types.Value{},
		shared:       map[*plan.Shared]*stored{},
		levels:       map[*plan.Recursion]*stored{},
		enoughGroups: map[*plan.Aggregate]int64{},
	}
	x.kept = x.memory.Part()
	for i := range t.Workers() {
		x.workers = append(x.workers, &worker{index: i})
	}
	return x
}

func partsOf(root plan.Node) func() map[plan.ColID]types.Parts {
	return sync.OnceValue(func() map[plan.ColID]types.Parts { return plan.PartsRead(root) })
}

func (x *executor) close() {
	for _, rows := range x.shared {
		rows.close()
	}
	x.memory.Close()
}

// run pushes all of n's rows into d.
func (x *executor) run(n plan.Node, d *demand) error {
	consumer := x.current
	x.current = x.Profile.operator(n, len(x.workers))
	defer func() { x.current = consumer }()
	d = x.metered(x.current, consumer, d)
	if x.current.serial = countsRows(n); x.current.serial || consumer != nil && consumer.serial {
		d.serial, d.filters = true, nil
	}

	n, err := x.bindSubqueries(n)
	if err != nil {
		return err
	}
	switch n := n.(type) {
	case *plan.Scan:
		return x.scan(n, plan.True, d)
	case *plan.Values:
		return x.values(n, d)
	case *plan.Range:
		return x.series(n, d)
	case *plan.Filter:
		return x.filter(n, d)
	case *plan.Project:
		return x.run(n.Input, x.project(plan.Definitions(n.Items), d))
	case *plan.Expand:
		return x.expand(n, d)
	case *plan.Generate:
		return x.generate(n, d)
	case *plan.Union:
		return x.union(n, d)
	case *plan.Limit:
		return x.limit(n, d)
	case *plan.Sort:
		return x.sort(n, d)
	case *plan.Aggregate:
		return x.aggregate(n, d)
	case *plan.Join:
		return x.join(n, d)
	case *plan.Window:
		return x.window(n, d)
	case *plan.Read:
		return x.read(n, d)
	case *plan.Recursive:
		return x.recurse(n, d)
	case *plan.Previous:
		return x.replay(x.levels[n.Of], n.Cols, nil, d)
	}
	return sqlerr.InternalError.Errorf("A %T must be rewritten before it can run.", n)
}

// countsRows reports whether n has a function such as rand(7), which must meet the same rows in the same order in each run.
// Operators compute on rows as they come or as they go, so one worker brings them and takes them on.
func countsRows(n plan.Node) bool {
	if limit, ok := n.(*plan.Limit); ok {
		if sort, ok := topOf(limit); ok {
			n = sort
		}
	}
	return slices.ContainsFunc(plan.Exprs(n), func(e *plan.Expr) bool {
		return e.Any(func(part *plan.Expr) bool { return part.Fn != nil && part.Fn.Serial })
	})
}

// hash returns the hashes of n rows of keys, in buf's memory.
func (o Options) hash(buf []uint64, keys []*vector.Vector, n int) []uint64 {
	if o.CollideHashes {
		keys = nil
	}
	return vector.Hash(buf, keys, n)
}

// hashRun fills hashes with those of the keys' rows from lo on, and returns it.
func (o Options) hashRun(hashes []uint64, keys []*vector.Vector, lo int) []uint64 {
	return o.hash(hashes, new(vector.BatchView).Of(&vector.Batch{Cols: keys}, lo, lo+len(hashes)).Cols, len(hashes))
}
