package vector

import "math"

// Axis numbers the values of a column that has few, so that they index an array: by distance from the least, with NULL
// last. A string's value is its code. Its vectors must be words, or strings in a sealed dictionary.
type Axis struct {
	lo, size int64
	placed   bool   // it has met more than NULLs
	stamp    uint64 // of the strings' dictionary
	words    []int64
}

// MaxAxis is the most numbers that an Axis gives.
const MaxAxis = 1 << 22

// AffordableSlots is the largest array that so many rows pay for.
func AffordableSlots(rows int) int { return 1024 + 16*rows }

// Cover takes in v's values, and returns how many numbers there then are, or more than MaxAxis. All numbers may change.
func (a *Axis) Cover(v *Vector) int {
	if v.Dict != nil {
		a.stamp, a.size = v.Dict.Stamp(), int64(v.Dict.Len())
		return int(a.size + 1)
	}
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	if a.placed {
		lo, hi = a.lo, a.lo+a.size-1
	}
	for i, x := range v.Words(&a.words) {
		if !v.IsNull(i) {
			lo, hi = min(lo, x), max(hi, x)
		}
	}
	switch width := hi - lo; {
	case lo > hi:
		a.size = 1
	case uint64(width) >= MaxAxis || lo < math.MinInt64+MaxAxis || hi > math.MaxInt64-MaxAxis:
		a.size, a.placed = MaxAxis, true
	case width >= a.size || !a.placed: // with a margin, so that values that rise with the rows need only a few calls
		a.lo, a.size, a.placed = lo-width/8, width+1+width/8*2, true
	}
	return int(a.size + 1)
}

// AddDigit appends the number of each row's value to its combination, as a last digit. It reports false if a value is not covered.
func (a *Axis) AddDigit(combinations []int32, v *Vector) bool {
	switch {
	case v.Dict != nil:
		return v.Dict.Stamp() == a.stamp && addDigit(combinations, v.Codes, v.Nulls, a)
	case v.width == 4:
		return addDigit(combinations, Values[int32](v), v.Nulls, a)
	}
	return addDigit(combinations, v.Words(&a.words), v.Nulls, a)
}

func addDigit[T int32 | int64](combinations []int32, values []T, nulls Bitmap, a *Axis) bool {
	var furthest uint64
	lo, size, radix, values := a.lo, uint64(a.size), int32(a.size+1), values[:len(combinations)]
	if len(nulls) == 0 {
		for i, x := range values {
			at := uint64(int64(x) - lo)
			combinations[i], furthest = combinations[i]*radix+int32(at), max(furthest, at)
		}
		return furthest < size
	}
	for i, x := range values {
		null := -nulls.bit(i)
		at := uint64(int64(x)-lo) &^ null
		combinations[i], furthest = combinations[i]*radix+int32(at|size&null), max(furthest, at)
	}
	return furthest < size
}
