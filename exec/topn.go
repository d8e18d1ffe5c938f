package exec

import (
	"encoding/binary"
	"slices"
	"strings"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// topN pushes at least the first n rows of a sort into d. Each worker keeps only its own best n.
func (x *executor) topN(sort *plan.Sort, n int, d *demand) error {
	bound, err := x.bindSubqueries(sort)
	if err != nil {
		return err
	}
	memory := x.newMemory()
	defer memory.Close()
	keys := bound.(*plan.Sort).Keys
	cols, cut := d.cols, (*cutoff)(nil)
	if keys[0].Expr.Op == plan.OpColumn {
		cols = plan.WithReads(cols, keys[0].Expr)
		cut = &cutoff{key: keys[0], bare: len(keys) == 1 && len(cols) == 1 && cols[0].Type.IsWord()}
	}
	columns := append(plan.Types(cols), types.Binary)
	best := make([]*leaders, len(x.workers))
	front := x.withSortKey(cols, keys, x.sink(nil, func(w *worker) (push, error) {
		l := &leaders{n: n, rows: vector.NewBatch(columns), spare: vector.NewBatch(columns), shared: cut}
		if cut != nil {
			l.first = plan.Positions(cols)[cut.key.Expr.Col]
		}
		best[w.index] = l
		account := memory.Account("top-N sort")
		return func(b *vector.Batch) error {
			l.add(b, w.place())
			return account.Set(l.rows.Bytes() + l.spare.Bytes())
		}, nil
	}))
	if cut != nil {
		front = x.within(cut, sort.Input, front)
	}
	if err := x.run(sort.Input, front); err != nil {
		return err
	}
	c, runs := x.newSorter(memory, "top-N sort", columns, ungrouped)
	defer runs.file.close()
	for i, l := range best {
		if l == nil || l.rows.N == 0 {
			continue
		}
		l.trim()
		if err := c.add(&worker{index: i, task: x.task}, l.rows); err != nil {
			return err
		}
	}
	return x.emitSorted(c, runs, d)
}

// within returns d behind an operator that drops the rows past a cutoff, as the scans beneath input will where they can.
func (x *executor) within(cut *cutoff, input plan.Node, d *demand) *demand {
	col := cut.key.Expr.Col
	front := x.before(d, d.cols, func(_ *worker, next push) (push, error) {
		return keeping(pickKeys(cut, plan.Positions(d.cols)[col]), d.cols, next), nil
	})
	front.filters = []keyFilter{{col, cut}}
	plan.Visit(input, func(n plan.Node) {
		if slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) { // rand(seed) must meet the same rows in each run
			front.filters = nil
		}
	})
	return front
}

// leaders holds rows, with their encoded key last, among which are the first n of all that it was given.
// A key ends with its row's place in the input, so that ties fall alike in each run and on each page.
type leaders struct {
	n           int
	rows, spare *vector.Batch
	worst       string  // the key of the n-th row at the last trim, or empty
	shared      *cutoff // or nil
	first       int     // the column that it is about
	picks       []int32
	sorter      vector.Sorter
}

func (l *leaders) add(b *vector.Batch, place int64) {
	var suffix [8]byte
	binary.BigEndian.PutUint64(suffix[:], uint64(place))
	last, end := len(b.Cols)-1, max(0, len(l.worst)-len(suffix))
	keys, worst, winsTie := b.Cols[last], l.worst[:end], string(suffix[:]) < l.worst[end:]
	l.picks = l.picks[:0]
	kept := l.rows.Cols[last]
	for row := range b.N {
		if key := keys.Str(row); worst == "" || key < worst || winsTie && key == worst {
			l.picks, kept.Data = append(l.picks, int32(row)), append(append(kept.Data, key...), suffix[:]...)
			kept.EndRow()
		}
	}
	for i, col := range b.Cols[:last] {
		l.rows.Cols[i].AppendRows(col, l.picks)
	}
	if l.rows.N += len(l.picks); l.rows.N >= 2*l.n {
		l.trim()
	}
}

func (l *leaders) trim() {
	if l.rows.N <= l.n {
		return
	}
	keys := l.rows.Cols[len(l.rows.Cols)-1]
	l.picks = vector.Sequence(l.picks, 0, l.rows.N)
	l.sorter.Sort(keys, l.picks)
	l.worst = strings.Clone(keys.Str(int(l.picks[l.n-1])))
	if l.shared != nil {
		l.shared.tighten(l.worst, l.rows.Cols[l.first].Cell(int(l.picks[l.n-1])))
	}
	l.spare.Reset()
	l.spare.AppendRows(l.rows, l.picks[:l.n])
	l.rows, l.spare = l.spare, l.rows
}
