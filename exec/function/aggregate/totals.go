package aggregate

import (
	"skep/exec/vector"
	"skep/sql/decimal"
)

// total is a sum in 128 bits, so that only the final value can overflow, in whatever order rows come.
type total struct {
	sum   decimal.Int128
	wraps int32 // how often it has passed 128 bits, upward less downward
	seen  bool
}

func (t *total) add(x decimal.Int128) {
	sum := t.sum.Add(x)
	if (sum.Hi^t.sum.Hi)&(sum.Hi^x.Hi) < 0 {
		t.wraps += int32(x.Sign())
	}
	t.sum, t.seen = sum, true
}

// shortTotal is a total of up to 61 bits in a third of the memory: twice the sum, plus 1 if it has seen a row.
type shortTotal int64

func (s shortTotal) long() total {
	return total{sum: decimal.FromInt64(int64(s >> 1)), seen: s&1 != 0}
}

// shortBound leaves a shortTotal, and what is added to it, so much headroom that one test serves both.
const shortBound = 1 << 61

// plus adds x. Unless size is below 2*shortBound the sum is too long, and adding -x takes it back.
func (s shortTotal) plus(x int64) (sum shortTotal, size uint64) {
	sum = (s + shortTotal(2*x)) | 1
	return sum, uint64(x+shortBound) | uint64(sum+shortBound)
}

// totals holds each group's exact sum. All are short until one does not fit.
type totals struct {
	short  plainStates[shortTotal]
	long   plainStates[total]
	isLong bool
}

func (t *totals) Grow(n int) {
	if t.isLong {
		t.long.Grow(n)
	} else {
		t.short.Grow(n)
	}
}

func (t *totals) Bytes() int64 { return t.short.Bytes() + t.long.Bytes() }

func (t *totals) Recycle() {
	t.short.Recycle()
	t.long.Recycle()
}

func (t *totals) at(group int) total {
	if t.isLong {
		return t.long.states[group]
	}
	return t.short.states[group].long()
}

func (t *totals) lengthen() []total {
	if !t.isLong {
		t.long.Grow(len(t.short.states))
		for group, s := range t.short.states {
			t.long.states[group] = s.long()
		}
		t.short.Recycle()
		t.isLong = true
	}
	return t.long.states
}

func (t *totals) Update(groups []int32, args []*vector.Vector) error {
	switch v := args[0]; v.Width() {
	case 1:
		addIntegers[int8](t, groups, v)
	case 2:
		addIntegers[int16](t, groups, v)
	case 4:
		addIntegers[int32](t, groups, v)
	case 8:
		addIntegers[int64](t, groups, v)
	default:
		long := t.lengthen()
		for i, x := range vector.Values[decimal.Int128](v)[:len(groups)] {
			if !v.IsNull(i) {
				long[groups[i]].add(x)
			}
		}
	}
	return nil
}

func addIntegers[T vector.Integer](t *totals, groups []int32, v *vector.Vector) {
	xs := vector.Values[T](v)[:len(groups)]
	switch {
	case len(t.short.states)+len(t.long.states) == 1 && !v.HasNulls() && len(xs) > 0:
		var sum decimal.Int128
		for _, x := range xs {
			sum = sum.Add(decimal.FromInt64(int64(x)))
		}
		t.add(0, total{sum: sum, seen: true})
	case t.isLong || !addShort(t.short.states, groups, xs, v.Nulls):
		addLong(t.lengthen(), groups, xs, v.Nulls)
	}
}

// addShort reports false, and leaves the sums as they were, if one would overflow.
func addShort[T vector.Integer](sums []shortTotal, groups []int32, xs []T, nulls vector.Bitmap) bool {
	var sizes, size uint64
	if xs = xs[:len(groups)]; len(nulls) == 0 {
		sizes = addAllShort(sums, groups, xs)
	}
	for i := 0; len(nulls) > 0 && i < len(groups); i++ {
		if !nulls.Has(i) {
			sums[groups[i]], size = sums[groups[i]].plus(int64(xs[i]))
			sizes |= size
		}
	}
	for i := 0; sizes >= 2*shortBound && i < len(groups); i++ {
		if !nulls.Has(i) {
			sums[groups[i]], _ = sums[groups[i]].plus(-int64(xs[i]))
		}
	}
	return sizes < 2*shortBound
}

// addAllShort is apart so that its loop keeps all in registers.
//
//go:noinline
func addAllShort[T vector.Integer](sums []shortTotal, groups []int32, xs []T) (sizes uint64) {
	xs = xs[:len(groups)]
	for i, g := range groups {
		sum, size := sums[g].plus(int64(xs[i]))
		sums[g], sizes = sum, sizes|size
	}
	return sizes
}

func addLong[T vector.Integer](sums []total, groups []int32, xs []T, nulls vector.Bitmap) {
	for i, g := range groups {
		if !nulls.Has(i) {
			s := &sums[g]
			s.sum, s.seen = s.sum.Add(decimal.FromInt64(int64(xs[i]))), true
		}
	}
}

func (t *totals) add(group int32, other total) {
	if !other.seen {
		return
	}
	if !t.isLong && other.wraps == 0 && other.sum.IsInt64() {
		if sum, size := t.short.states[group].plus(int64(other.sum.Lo)); size < 2*shortBound {
			t.short.states[group] = sum
			return
		}
	}
	s := &t.lengthen()[group]
	s.add(other.sum)
	s.wraps += other.wraps
}

func (t *totals) merge(other *totals, from, to []int32) {
	i := 0
	for sums, more := t.short.states, other.short.states; !t.isLong && !other.isLong && i < len(to); i++ {
		s, m := sums[to[i]], more[from[i]]
		sum, size := s.plus(int64(m >> 1))
		if size >= 2*shortBound {
			break
		}
		sums[to[i]] = sum &^ (^(s | m) & 1)
	}
	for ; i < len(to); i++ {
		t.add(to[i], other.at(int(from[i])))
	}
}
