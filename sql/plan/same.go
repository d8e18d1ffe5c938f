package plan

import (
	"hash/maphash"
	"slices"
)

// QuerySet numbers distinct queries from 0. Two are the same if they differ only in the ids and names of their columns.
type QuerySet struct {
	unused IDs
	forms  []Node
	byHash map[uint64][]int
}

// NewQuerySet returns an empty set for queries whose ids have all been given out.
func NewQuerySet(ids *IDs) *QuerySet { return &QuerySet{unused: *ids, byHash: map[uint64][]int{}} }

// Add returns n's number, adding it if it is new.
func (s *QuerySet) Add(n Node) int {
	form := Copy(n, new(s.unused)) // which gives the same queries the same ids
	var hash uint64
	hasher := Hasher{}
	Visit(form, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			hash ^= maphash.String(seed, scan.Name)
		}
		for _, e := range Exprs(n) {
			hash = (hash ^ hasher.Hash(e)) * 0x9e3779b97f4a7c15
		}
	})
	for _, i := range s.byHash[hash] {
		if sameForm(s.forms[i], form) {
			return i
		}
	}
	s.byHash[hash], s.forms = append(s.byHash[hash], len(s.forms)), append(s.forms, form)
	return len(s.forms) - 1
}

func sameForm(a, b Node) bool {
	ours, theirs, subs := Subqueries(a), Subqueries(b), map[Node]Node{}
	if !sameOperator(a, b) || len(ours) != len(theirs) {
		return false
	}
	for i, e := range theirs {
		if subs[e.Sub] = ours[i].Sub; !sameForm(ours[i].Sub, e.Sub) {
			return false
		}
	}
	return slices.EqualFunc(Exprs(a), Exprs(MapSubqueries(b, func(sub Node) Node { return subs[sub] })), (*Expr).Equal) &&
		slices.EqualFunc(a.Output(), b.Output(), func(x, y Column) bool { return x.ID == y.ID && x.Type.Equal(y.Type) }) &&
		slices.EqualFunc(Inputs(a), Inputs(b), sameForm)
}

// sameOperator compares all of two nodes but their inputs, expressions and columns.
func sameOperator(a, b Node) bool {
	switch a := a.(type) {
	case *Scan:
		b, ok := b.(*Scan)
		return ok && a.Table == b.Table && slices.Equal(a.Ordinals, b.Ordinals)
	case *Read:
		b, ok := b.(*Read)
		return ok && a.From == b.From && slices.Equal(a.Ordinals, b.Ordinals)
	case *Values:
		b, ok := b.(*Values)
		return ok && len(a.Rows) == len(b.Rows)
	case *Range:
		b, ok := b.(*Range)
		return ok && a.Start == b.Start && a.End == b.End && a.Step == b.Step
	case *Filter:
		_, ok := b.(*Filter)
		return ok
	case *Project:
		_, ok := b.(*Project)
		return ok
	case *Union:
		_, ok := b.(*Union)
		return ok
	case *Aggregate:
		b, ok := b.(*Aggregate)
		return ok && len(a.Keys) == len(b.Keys)
	case *Expand:
		b, ok := b.(*Expand)
		return ok && len(a.Rows) == len(b.Rows)
	case *Join:
		b, ok := b.(*Join)
		return ok && a.Kind == b.Kind && a.Lateral == b.Lateral
	case *Sort:
		b, ok := b.(*Sort)
		return ok && slices.EqualFunc(a.Keys, b.Keys, sameDirection)
	case *Limit:
		b, ok := b.(*Limit)
		return ok && a.Offset == b.Offset && a.Count == b.Count
	case *SetOp:
		b, ok := b.(*SetOp)
		return ok && a.Except == b.Except && a.All == b.All
	case *Window:
		b, ok := b.(*Window)
		return ok && len(a.Partition) == len(b.Partition) && slices.EqualFunc(a.Order, b.Order, sameDirection) && slices.EqualFunc(a.Funcs, b.Funcs, sameFrame)
	case *Generate:
		b, ok := b.(*Generate)
		return ok && a.Gen.Position == b.Gen.Position && a.Gen.Inline == b.Gen.Inline && a.Gen.Outer == b.Gen.Outer
	}
	return false
}

func sameDirection(a, b SortKey) bool { return a.Desc == b.Desc && a.NullsFirst == b.NullsFirst }

func sameFrame(a, b WindowItem) bool {
	same := func(x, y FrameBound) bool { return x.Kind == y.Kind && x.Rows == y.Rows }
	return a.Frame.Rows == b.Frame.Rows && same(a.Frame.Start, b.Frame.Start) && same(a.Frame.End, b.Frame.End)
}
