package pool

import (
	"fmt"
	"math"
	"sync/atomic"
)

// Budget is an amount of memory, within its parent's: a query's within its pool's within the server's.
type Budget struct {
	name   string
	parent *Budget
	query  *Budget // the query's budget that this one is, or is part of; else nil

	limit, used, peak atomic.Int64
	elastic           atomic.Int64 // the part of used whose holders could have gone to disk instead
	queries           atomic.Int64 // that are running within it
}

const unlimited = math.MaxInt64

// NewBudget returns a budget without a parent. The name is what an error calls the limit, such as a setting.
func NewBudget(name string, limit int64) *Budget {
	b := &Budget{name: name}
	b.limit.Store(limit)
	return b
}

// Child returns a budget whose charges also count against b.
func (b *Budget) Child(name string, limit int64) *Budget {
	child := NewBudget(name, limit)
	child.parent, child.query = b, b.query
	return child
}

// Part returns a budget within b that has no limit of its own, so that several accounts can be closed together.
func (b *Budget) Part() *Budget { return b.Child(b.name, unlimited) }

// Limit returns the most bytes that can be charged.
func (b *Budget) Limit() int64 { return b.limit.Load() }

// Used returns the bytes charged.
func (b *Budget) Used() int64 { return b.used.Load() }

// Peak returns the most bytes that were ever charged at once.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// Close gives back all that is still charged. Nothing may use b afterwards.
func (b *Budget) Close() {
	b.release(b.Used())
	b.stretch(-b.elastic.Load())
}

func (b *Budget) release(n int64) {
	for ; b != nil; b = b.parent {
		b.used.Add(-n)
	}
}

func (b *Budget) stretch(n int64) {
	for ; b != nil; b = b.parent {
		b.elastic.Add(n)
	}
}

func (b *Budget) countQuery(n int64) {
	for ; b != nil; b = b.parent {
		b.queries.Add(n)
	}
}

// charge returns the budget that has no room for n more bytes, or nil once all have taken them.
func (b *Budget) charge(n int64) *Budget {
	if b == nil {
		return nil
	}
	full, used := b, b.used.Add(n)
	if used <= b.Limit() {
		full = b.parent.charge(n)
	}
	if full != nil {
		b.used.Add(-n)
	} else if used > b.Peak() {
		b.peak.Store(used)
	}
	return full
}

// Room returns how much the operator that owns b should hold before it goes to disk.
//
// Queries share half of each limit equally, and may borrow while less than a quarter is taken; the other half is
// for what cannot go to disk, such as scans. An operator gets half of what its query has left, since those
// that feed it or follow it need room as well. What scans take beyond their half comes off the shares.
func (b *Budget) Room() int64 {
	query := b.query
	if query == nil {
		query = b
	}
	own, share := query.elastic.Load(), int64(unlimited)
	for at := query; at != nil; at = at.parent {
		limit, others, n := at.Limit(), at.elastic.Load()-own, max(1, at.queries.Load())
		fair := max(limit/4-others, min(limit/2/n, limit/2-others))
		share = min(share, max(min(fair, at.spare()+own), limit/8/n))
	}
	return max((share-own+b.elastic.Load())/2, share/8)
}

// spare is what b has left, less an eighth for the many small charges that can neither wait nor go to disk.
func (b *Budget) spare() int64 { return b.Limit() - b.Limit()/8 - b.Used() }

// spares reports whether n more bytes leave a margin under each limit.
func (b *Budget) spares(n int64) bool { return b == nil || n <= b.spare() && b.parent.spares(n) }

// Tight reports whether the margin under a limit is being used.
func (b *Budget) Tight() bool { return !b.spares(0) }

// Portion returns a query's equal part of the memory for what cannot go to disk.
func (b *Budget) Portion() int64 {
	portion := int64(unlimited)
	for ; b != nil; b = b.parent {
		portion = min(portion, b.Limit()/2/max(1, b.queries.Load()))
	}
	return portion
}

// contended reports whether the query that owns b lacks n bytes only because other queries hold them.
// A small n fits in the margin, so that short queries do not wait behind long ones.
func (b *Budget) contended(n int64) bool {
	for at := b.parent; at != nil; at = at.parent {
		if at.queries.Load() > 1 && n > at.Limit()/64 && n > at.spare() && n <= at.spare()+at.Used()-b.Used() {
			return true
		}
	}
	return false
}

// Account returns an empty share of b for one consumer, such as "hash join".
func (b *Budget) Account(consumer string) *Account { return &Account{budget: b, consumer: consumer} }

// Elastic is Account for a consumer that goes to disk when b is Crowded.
func (b *Budget) Elastic(consumer string) *Account {
	return &Account{budget: b, consumer: consumer, elastic: true}
}

// Crowded reports whether b's elastic accounts hold more than its Room.
func (b *Budget) Crowded() bool { return b.elastic.Load() > b.Room() }

// Account is the memory that one consumer holds. It is not safe for concurrent use.
type Account struct {
	budget        *Budget
	consumer      string
	elastic       bool
	held, charged int64
}

// An account that grows is charged ahead while memory is plentiful, since all workers write to the same budgets.
const (
	aheadShare = 8
	mostAhead  = 1 << 20
)

// Set records that the consumer holds, or is about to hold, total bytes. It fails with a *MemoryError.
func (a *Account) Set(total int64) error {
	if total < a.held {
		a.shrink(total)
	} else if total > a.charged {
		charged := total
		if ahead := min(a.held/aheadShare, mostAhead); a.budget.spares(total + ahead - a.charged) {
			charged += ahead
		}
		if full := a.budget.charge(charged - a.charged); full != nil {
			return &MemoryError{Consumer: a.consumer, Wanted: total, LimitName: full.name, Limit: full.Limit()}
		}
		a.note(charged)
	}
	a.held = total
	return nil
}

func (a *Account) shrink(total int64) {
	if a.held = total; total < a.charged {
		a.budget.release(a.charged - total)
		a.note(total)
	}
}

func (a *Account) note(charged int64) {
	if a.elastic {
		a.budget.stretch(charged - a.charged)
	}
	a.charged = charged
}

// Add records n more bytes, or fewer if n is negative.
func (a *Account) Add(n int64) error { return a.Set(a.held + n) }

// Release records that the consumer holds nothing.
func (a *Account) Release() { a.shrink(0) }

// MemoryError says that a consumer would have passed a limit.
type MemoryError struct {
	Consumer      string
	LimitName     string
	Wanted, Limit int64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("the query's %s needs %d MiB, which does not fit in what is left of the %d MiB that %s allows",
		e.Consumer, (e.Wanted+1<<20-1)>>20, e.Limit>>20, e.LimitName)
}
