// Package function defines what the executor calls to compute a function, and the adapters that
// make such kernels from plain Go functions. The functions themselves are in the packages beneath it.
package function

import (
	"skep/exec/vector"
	"skep/sql/plan"
)

// Kernel computes n rows of a scalar function into out, which is reset and of the call's type.
// Every row of args is wanted, so a kernel may raise on any whose arguments are not NULL.
// It must not change args; out may borrow their memory, as Vector.Take does.
type Kernel func(args []*vector.Vector, n int, out *vector.Vector) error

// Scalar makes a kernel for one worker, so a kernel may keep scratch space without locks.
type Scalar func() Kernel

// Lambda computes a lambda's body once for each of rows. rows[i] is the row of the calling kernel's batch
// that supplies captured columns, and row i of params holds the parameters. The result is good until the next call.
type Lambda func(rows []int32, params ...*vector.Vector) (*vector.Vector, error)

// HigherOrder makes a kernel from the call's lambdas, in order. Its args leave the lambdas out.
type HigherOrder func(lambdas []Lambda) Kernel

// Accumulator holds one aggregate's state for the groups numbered from 0.
// The executor applies FILTER and DISTINCT before it.
type Accumulator interface {
	// Grow makes room for n groups in all. Added ones have seen no rows.
	Grow(n int)
	// Update adds row i of args to groups[i]. The vectors are lent for the call.
	Update(groups []int32, args []*vector.Vector) error
	// Merge adds group from[i] of other, which the same Aggregate made, to group to[i].
	// It only reads other, which several workers may be merging at once. Those of sum, count, min
	// and max take the pairs in order, and may be given themselves.
	Merge(other Accumulator, from, to []int32) error
	// Result appends the values of groups lo to hi-1 to out. Updates may follow it, and
	// several workers may call it at once for different groups.
	Result(lo, hi int, out *vector.Vector) error
	// Bytes estimates the memory held, in constant time.
	Bytes() int64
	// Recycle gives up the memory for other queries. It is optional, and the last call.
	Recycle()
}

// Aggregate makes an accumulator without groups.
type Aggregate func() Accumulator

// Kind implements plan.Implementation.
func (Scalar) Kind() plan.FunctionKind { return plan.ScalarFunction }

// Kind implements plan.Implementation.
func (HigherOrder) Kind() plan.FunctionKind { return plan.ScalarFunction }

// Kind implements plan.Implementation.
func (Aggregate) Kind() plan.FunctionKind { return plan.AggregateFunction }
