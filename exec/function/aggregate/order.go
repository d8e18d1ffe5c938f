package aggregate

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
)

func byValue(v *vector.Vector) func(a, b int32) int {
	return func(a, b int32) int { return vector.Compare(v.Cell(int(a)), v.Cell(int(b))) }
}

func distinct(v *vector.Vector, rows []int32) []int32 {
	compare := byValue(v)
	if !sortNumbers(rows, v, false, nil) {
		slices.SortFunc(rows, compare)
	}
	return slices.CompactFunc(rows, func(a, b int32) bool { return compare(a, b) == 0 })
}

// sortNumbers is a quicker stable sort. It reports false for the values that it cannot take.
// If wanted is not nil, only the runs of positions for which it is true need come out right.
func sortNumbers(rows []int32, v *vector.Vector, desc bool, wanted func(lo, hi int) bool) bool {
	if len(rows) < 8 || v.HasNulls() || !v.IsWord() && !v.Type.IsFloating() {
		return false
	}
	flip := -int64(vector.Count(desc))
	s := wordSorter{wanted: wanted, word: func(row int32) int64 { return v.OrderWord(int(row)) ^ flip }}
	if v.IsWord() && v.Width() == 8 {
		values := vector.Values[int64](v)
		s.word = func(row int32) int64 { return values[row] ^ flip }
	}
	s.sort(rows, 0)
	return true
}

type wordSorter struct {
	vector.Sorter
	word   func(row int32) int64
	wanted func(lo, hi int) bool
}

// sort first deals many rows into ranges, since no budget is charged for the sorter's 32 bytes a row, and few ranges may be wanted.
func (s *wordSorter) sort(rows []int32, first int) {
	const mostRows, mostToChooseFrom = 1 << 17, 1 << 12
	word := s.word
	if s.wanted != nil && !s.wanted(first, first+len(rows)) {
		return
	} else if len(rows) <= mostToChooseFrom || len(rows) <= mostRows && s.wanted == nil {
		s.SortWords(rows, word)
		return
	}
	var pivots [127]int64
	for i := range pivots {
		pivots[i] = word(rows[i*(len(rows)/len(pivots))])
	}
	slices.Sort(pivots[:])
	var next [2*len(pivots) + 2]int // of the rows below each pivot, and of those that equal it
	ranges, unsorted := vector.Lease[uint8](len(rows)), vector.Lease[int32](len(rows))
	copy(unsorted, rows)
	for i, row := range rows {
		x, at := word(row), 0
		for step := (len(pivots) + 1) / 2; step > 0; step /= 2 {
			at += step * vector.Count(pivots[at+step-1] < x)
		}
		ranges[i] = uint8(2*at + vector.Count(at < len(pivots) && pivots[at] == x))
		next[ranges[i]+1]++
	}
	for r := 1; r < len(next); r++ {
		next[r] += next[r-1]
	}
	starts := next
	for i, row := range unsorted {
		rows[next[ranges[i]]] = row
		next[ranges[i]]++
	}
	vector.Recycle(ranges)
	vector.Recycle(unsorted)
	for r := 0; r < len(starts); r += 2 {
		s.sort(rows[starts[r]:starts[r+1]], first+starts[r])
	}
}

func sortRows(rows []int32, keys []plan.SortKey, cols []*vector.Vector) {
	if len(keys) == 1 && sortNumbers(rows, cols[0], keys[0].Desc, nil) {
		return
	}
	slices.SortStableFunc(rows, func(a, b int32) int {
		for k, key := range keys {
			x, y := cols[k].Cell(int(a)), cols[k].Cell(int(b))
			order, reversed := vector.Compare(x, y), key.Desc
			if x.IsNull() || y.IsNull() {
				reversed = !key.NullsFirst
			}
			if reversed {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		return 0
	})
}
