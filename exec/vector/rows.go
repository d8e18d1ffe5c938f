package vector

// Count is 1 for true and 0 for false. It compiles to no branch, which is what a selection loop needs.
func Count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Where returns, in buf's memory, the positions at which flags is want.
func Where(buf []int32, flags []bool, want bool) []int32 {
	rows := Sized(buf, len(flags))
	done, found := whereByEights(rows, flags, want)
	return rows[:found+whereFrom(rows[found:], flags, done, want)]
}

// whereFrom is the portable Where, of the flags from first on. It returns their number.
func whereFrom(rows []int32, flags []bool, first int, want bool) (found int) {
	for i := first; i < len(flags); i++ {
		rows[found] = int32(i)
		found += Count(flags[i] == want)
	}
	return found
}

// DropNulls removes from rows, in place, those that are NULL in v.
func DropNulls(rows []int32, v *Vector) []int32 {
	if !v.HasNulls() {
		return rows
	}
	n := 0
	for _, row := range rows {
		rows[n] = row
		n += Count(!v.Nulls.Has(int(row)))
	}
	return rows[:n]
}

// Compose returns rows[i] for each i of the ascending picks, in buf's memory, which may be that of rows.
func Compose(buf, rows, picks []int32) []int32 {
	composed := Sized(buf, len(picks))
	for i, pick := range picks {
		composed[i] = rows[pick]
	}
	return composed
}

// OrderByBucket fills order with the rows, by the bucket chosen for each and then ascending. It returns where each of
// count buckets starts in order, and the last ends.
func OrderByBucket(order, chosen []int32, count int) []int32 {
	next := Zeros[int32](count + 2) // one ahead, so that it ends as the starts
	for _, bucket := range chosen {
		next[bucket+2]++
	}
	for i := 2; i < len(next); i++ {
		next[i] += next[i-1]
	}
	for row, bucket := range chosen {
		order[next[bucket+1]] = int32(row)
		next[bucket+1]++
	}
	return next[:count+1]
}

// Word returns row i of a vector whose type IsWord, whatever its width.
func (v *Vector) Word(i int) int64 {
	if v.Wide {
		return int64(v.Decimal(i).Lo)
	}
	return v.Int(i)
}

// Words returns the values of a vector whose type IsWord. It uses buf's memory unless they are 64 bits wide already.
func (v *Vector) Words(buf *[]int64) []int64 {
	if v.width == 8 {
		return Values[int64](v)
	}
	*buf = Sized(*buf, v.n)
	words := *buf
	switch v.width {
	case 1:
		widenAll(words, Values[int8](v))
	case 2:
		widenAll(words, Values[int16](v))
	case 4:
		widenAll(words, Values[int32](v))
	default:
		for i := range words {
			words[i] = v.Word(i)
		}
	}
	return words
}

func widenAll[T Integer](words []int64, values []T) {
	for i, x := range values[:len(words)] {
		words[i] = int64(x)
	}
}
