package vector

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Sorter is a stable radix sort of rows, on eight bytes at a time.
type Sorter struct {
	keys             *Vector
	entries, scratch []sortEntry
}

type sortEntry struct {
	chunk uint64
	row   int32
}

// radixThreshold is the fewest rows for which counting beats comparing.
const radixThreshold = 64

// Sort orders rows by their keys, of which none is a prefix of another.
func (s *Sorter) Sort(keys *Vector, rows []int32) {
	s.keys, s.entries, s.scratch = keys, Sized(s.entries, len(rows)), Sized(s.scratch, len(rows))
	for i, row := range rows {
		s.entries[i].row = row
	}
	s.sortFrom(s.entries, 0)
	for i, entry := range s.entries {
		rows[i] = entry.row
	}
}

// SortWords orders rows by a number of each.
func (s *Sorter) SortWords(rows []int32, word func(row int32) int64) {
	s.entries, s.scratch = Sized(s.entries, len(rows)), Sized(s.scratch, len(rows))
	var varying uint64
	for i, row := range rows {
		s.entries[i] = sortEntry{uint64(word(row)) ^ 1<<63, row}
		varying |= s.entries[i].chunk ^ s.entries[0].chunk
	}
	s.sortChunks(s.entries, varying)
	for i, entry := range s.entries {
		rows[i] = entry.row
	}
}

// sortFrom sorts entries whose keys agree in their first depth bytes.
func (s *Sorter) sortFrom(entries []sortEntry, depth int) {
	// No key is a prefix of another, so if one ends here they are all the same.
	if len(entries) < 2 || len(s.keys.Str(int(entries[0].row))) <= depth {
		return
	}
	if depth > 256 {
		slices.SortStableFunc(entries, func(a, b sortEntry) int {
			return strings.Compare(s.keys.Str(int(a.row))[depth:], s.keys.Str(int(b.row))[depth:])
		})
		return
	}
	var varying uint64
	for i := range entries {
		entries[i].chunk = FirstWord(s.keys.Str(int(entries[i].row))[depth:])
		varying |= entries[i].chunk ^ entries[0].chunk
	}
	s.sortChunks(entries, varying)
	for lo, hi := 0, 1; lo < len(entries); lo, hi = hi, hi+1 {
		for hi < len(entries) && entries[hi].chunk == entries[lo].chunk {
			hi++
		}
		s.sortFrom(entries[lo:hi], depth+8)
	}
}

// FirstWord returns a key's first eight bytes, padded with zeros, as a number that orders as they do.
func FirstWord(key string) (word uint64) {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(Bytes(key))
	}
	for i := range len(key) {
		word |= uint64(key[i]) << ((56 - 8*i) & 63)
	}
	return word
}

// sortChunks sorts entries whose chunks differ only in the given bits.
func (s *Sorter) sortChunks(entries []sortEntry, varying uint64) {
	if len(entries) < radixThreshold {
		for i, entry := range entries {
			for ; i > 0 && entries[i-1].chunk > entry.chunk; i-- {
				entries[i] = entries[i-1]
			}
			entries[i] = entry
		}
		return
	}
	from, to := entries, s.scratch[:len(entries)]
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) != 0 {
			distribute(to, from, shift)
			from, to = to, from
		}
	}
	copy(entries, from)
}

// distribute is one stable pass of a counting sort, by the byte at shift.
func distribute(to, from []sortEntry, shift int) {
	var starts [256]int
	for _, entry := range from {
		starts[byte(entry.chunk>>shift)]++
	}
	total := 0
	for digit, count := range starts {
		starts[digit], total = total, total+count
	}
	for _, entry := range from {
		digit := byte(entry.chunk >> shift)
		to[starts[digit]] = entry
		starts[digit]++
	}
}
