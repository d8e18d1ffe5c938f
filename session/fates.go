package session

import (
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"skep/exec/vector"
	"skep/sql/analyzer"
	"skep/sql/sqlerr"
	"skep/storage/lake"
)

// fateTally follows the rows of a change to a table that has versions.
type fateTally struct {
	checks  []lake.Check
	repeats bool

	mu       sync.Mutex
	counts   [analyzer.Unchanged + 1]int64
	matched  roaring64.Bitmap // a file's number, and then rowBits of a row's position
	replaced roaring64.Bitmap // files' numbers
}

const (
	rowBits = 40
	// tagColumns end each batch: the fate, the file, the position, and the number of a check that the row fails or -1.
	tagColumns = 4
)

// newSieve returns one worker's function that counts a batch's rows, and keeps those to be written.
func (t *fateTally) newSieve() sieve {
	var kept []int32
	var taken *vector.Batch
	return func(b *vector.Batch) (*vector.Batch, error) {
		n := len(b.Cols) - tagColumns
		rows, tags := &vector.Batch{Cols: b.Cols[:n], N: b.N}, b.Cols[n:]
		var counts [analyzer.Unchanged + 1]int64
		kept = kept[:0]
		for i := range b.N {
			if failed := tags[3].Int(i); failed >= 0 {
				return nil, violation(t.checks[failed])
			}
			fate := analyzer.Fate(tags[0].Int(i))
			if counts[fate]++; fate != analyzer.Deleted && fate != analyzer.Unchanged {
				kept = append(kept, int32(i))
			}
		}
		if err := t.add(counts, tags, b.N); err != nil || len(kept) == b.N {
			return rows, err
		}
		if taken == nil {
			taken = vector.NewBatch(rows.Types())
		}
		taken.Take(rows, kept)
		return taken, nil
	}
}

func (t *fateTally) add(counts [analyzer.Unchanged + 1]int64, tags []*vector.Vector, n int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for fate, count := range counts {
		t.counts[fate] += count
	}
	for i := 0; i < n && counts[analyzer.Inserted]+counts[analyzer.Copied] < int64(n); i++ {
		fate, file := analyzer.Fate(tags[0].Int(i)), uint64(tags[1].Int(i))
		if fate == analyzer.Inserted || fate == analyzer.Copied {
			continue
		}
		if fate != analyzer.Unchanged {
			t.replaced.Add(file)
		}
		if t.matched.CheckedAdd(file<<rowBits | uint64(tags[2].Int(i))) {
			continue
		} else if !t.repeats {
			return sqlerr.MergeCardinalityViolation.Errorf("Two rows of the source match one row of the table. Remove the duplicates from the source. Nothing was changed.")
		}
		t.counts[fate]--
	}
	return nil
}

func (t *fateTally) replacedFiles() []uint64 { return t.replaced.ToArray() }

func (t *fateTally) affected() int64 {
	return t.counts[analyzer.Inserted] + t.counts[analyzer.Updated] + t.counts[analyzer.Deleted]
}
