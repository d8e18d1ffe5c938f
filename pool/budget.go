package pool

import (
	"fmt"
	"math"
	"sync/atomic"
)

// Budget is an amount of memory, within its parent's: a query's within the server's.
type Budget struct {
	name   string
	limit  int64
	parent *Budget
	used   atomic.Int64
}

// NewBudget returns a budget without a parent. The name is what an error calls the limit, such as a setting.
func NewBudget(name string, limit int64) *Budget { return &Budget{name: name, limit: limit} }

// Child returns a budget whose charges also count against b.
func (b *Budget) Child(name string, limit int64) *Budget {
	return &Budget{name: name, limit: limit, parent: b}
}

// Limit returns the most bytes that can be charged.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes charged.
func (b *Budget) Used() int64 { return b.used.Load() }

// Close gives back all that is still charged. Nothing may use b afterwards.
func (b *Budget) Close() { b.release(b.Used()) }

func (b *Budget) release(n int64) {
	for ; b != nil; b = b.parent {
		b.used.Add(-n)
	}
}

// charge returns the budget that has no room for n more bytes, or nil once all have taken them.
func (b *Budget) charge(n int64) *Budget {
	if b == nil {
		return nil
	}
	full := b
	if b.used.Add(n) <= b.limit {
		full = b.parent.charge(n)
	}
	if full != nil {
		b.used.Add(-n)
	}
	return full
}

// Account returns an empty share of b for one consumer, such as "hash join".
func (b *Budget) Account(consumer string) *Account { return &Account{budget: b, consumer: consumer} }

// Account is the memory that one consumer holds. It is not safe for concurrent use.
type Account struct {
	budget   *Budget
	consumer string
	held     int64
}

// Set records that the consumer holds, or is about to hold, total bytes. It fails with a *MemoryError.
func (a *Account) Set(total int64) error {
	if total < a.held {
		a.budget.release(a.held - total)
	} else if total > a.held {
		if full := a.budget.charge(total - a.held); full != nil {
			return &MemoryError{Consumer: a.consumer, Wanted: total, LimitName: full.name, Limit: full.limit}
		}
	}
	a.held = total
	return nil
}

// Add records n more bytes, or fewer if n is negative.
func (a *Account) Add(n int64) error { return a.Set(a.held + n) }

// Release records that the consumer holds nothing.
func (a *Account) Release() {
	a.budget.release(a.held)
	a.held = 0
}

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

// Part returns a budget within b that has no limit of its own, so that several accounts can be closed together.
func (b *Budget) Part() *Budget { return b.Child(b.name, math.MaxInt64) }
