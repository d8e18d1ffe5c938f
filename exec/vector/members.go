package vector

// Members returns, in buf's memory, the positions of the values whose distance from base is a bit of set.
// The last word of set must be zero.
func Members[T int32 | int64](buf []int32, values []T, base int64, set []uint64) []int32 {
	rows := Sized(buf, len(values))
	done, found := membersByEights(rows, values, base, set)
	return rows[:found+membersFrom(rows[found:], values, done, base, set)]
}

// membersFrom is the portable Members, of the values from first on. It returns their number.
func membersFrom[T int32 | int64](rows []int32, values []T, first int, base int64, set []uint64) (found int) {
	spare := uint64(len(set) - 1)
	for i := first; i < len(values); i++ {
		at := uint64(int64(values[i]) - base)
		rows[found] = int32(i)
		found += int(set[min(at>>6, spare)] >> (at & 63) & 1)
	}
	return found
}
