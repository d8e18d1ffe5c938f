package plan

import "hash/maphash"

var seed = maphash.MakeSeed()

// Hasher hashes expressions so that Equal ones agree. It remembers each part, so hashing every level of a tree is linear.
type Hasher map[*Expr]uint64

// Hash returns e's hash.
func (h Hasher) Hash(e *Expr) uint64 {
	if e.Op == OpColumn {
		return uint64(e.Col)
	}
	hash, ok := h[e]
	if ok {
		return hash
	}
	hash = uint64(e.Op)<<32 ^ uint64(e.Value.Int()) ^ maphash.String(seed, e.Value.Str())
	if e.Fn != nil {
		hash ^= maphash.String(seed, e.Name)
	}
	if e.Op != OpLambda { // equal lambdas have different parameters
		for _, arg := range e.Args {
			hash = (hash ^ h.Hash(arg)) * 0x9e3779b97f4a7c15
		}
	}
	h[e] = hash
	return hash
}

// ExprSet numbers distinct expressions from 0, in the order in which they were added. The zero value is empty.
type ExprSet struct {
	List   []*Expr
	hasher Hasher
	byHash map[uint64][]int
}

// Find returns the number of the expression that is Equal to e, or -1.
func (s *ExprSet) Find(e *Expr) int {
	if s.hasher == nil {
		s.hasher, s.byHash = Hasher{}, map[uint64][]int{}
	}
	for _, i := range s.byHash[s.hasher.Hash(e)] {
		if s.List[i].Equal(e) {
			return i
		}
	}
	return -1
}

// Add returns e's number, adding it if it is new.
func (s *ExprSet) Add(e *Expr) int {
	if i := s.Find(e); i >= 0 {
		return i
	}
	hash := s.hasher.Hash(e)
	s.byHash[hash] = append(s.byHash[hash], len(s.List))
	s.List = append(s.List, e)
	return len(s.List) - 1
}
