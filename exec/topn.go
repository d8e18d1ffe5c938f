package exec

import (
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
	columns := append(plan.Types(d.cols), types.Binary)
	best := make([]*leaders, len(x.workers))
	err = x.run(sort.Input, x.withSortKey(d.cols, bound.(*plan.Sort).Keys, x.sink(nil, func(w *worker) (push, error) {
		l := &leaders{n: n, rows: vector.NewBatch(columns), spare: vector.NewBatch(columns)}
		best[w.index] = l
		account := memory.Account("top-N sort")
		return func(b *vector.Batch) error {
			l.add(b)
			return account.Set(l.rows.Bytes() + l.spare.Bytes())
		}, nil
	})))
	if err != nil {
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

// leaders holds rows, with their encoded key last, among which are the first n of all that it was given.
type leaders struct {
	n           int
	rows, spare *vector.Batch
	cutoff      string // the key of the n-th row at the last trim, or empty
	picks       []int32
	sorter      vector.Sorter
}

func (l *leaders) add(b *vector.Batch) {
	keys := b.Cols[len(b.Cols)-1]
	l.picks = l.picks[:0]
	for row := range b.N {
		if l.cutoff == "" || keys.Str(row) < l.cutoff {
			l.picks = append(l.picks, int32(row))
		}
	}
	if l.rows.AppendRows(b, l.picks); l.rows.N >= 2*l.n {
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
	l.cutoff = strings.Clone(keys.Str(int(l.picks[l.n-1])))
	l.spare.Reset()
	l.spare.AppendRows(l.rows, l.picks[:l.n])
	l.rows, l.spare = l.spare, l.rows
}
