package exec

import (
	"encoding/binary"
	"slices"
	"strings"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// keyEncoder turns each row's sort keys into bytes that order as the rows should.
type keyEncoder struct {
	keys    []plan.SortKey
	program *eval.Program
	encoded *vector.Vector
	words   []wordKey // by key
}

// wordKey is a batch's values of an integer-like key, which get the bytes of appendSortKey by a shorter way.
type wordKey struct {
	values, buf []int64
	width       int
	flip        uint64
}

func newKeyEncoder(keys []plan.SortKey, input []plan.Column) (*keyEncoder, error) {
	program, err := eval.Compile(plan.KeyExprs(keys), input)
	return &keyEncoder{keys: keys, program: program, encoded: vector.New(types.Binary), words: make([]wordKey, len(keys))}, err
}

func (e *keyEncoder) encode(b *vector.Batch) (*vector.Vector, error) {
	values, err := e.program.Run(b)
	if err != nil {
		return nil, err
	}
	for k, v := range values.Cols {
		w := &e.words[k]
		if w.values = nil; v.IsWord() && (v.Type.Kind != types.KindDecimal || v.Type.Precision <= 18) {
			w.values, w.width, w.flip = v.Words(&w.buf), v.Width(), 1<<63^-uint64(vector.Count(e.keys[k].Desc))
		}
	}
	e.encoded.Reset()
	data := e.encoded.Data
	_, ends := e.encoded.ResizeStrings(b.N, 0)
	for row := range ends {
		for k, v := range values.Cols {
			if w := &e.words[k]; w.values != nil && !v.IsNull(row) {
				data = binary.BigEndian.AppendUint64(append(data, 1), uint64(w.values[row])<<(64-8*w.width)^w.flip)
				data = data[:len(data)-8+w.width]
			} else {
				data = appendSortKey(data, e.keys[k], v.Cell(row))
			}
		}
		ends[row] = len(data)
	}
	e.encoded.Data = data
	return e.encoded, nil
}

func appendSortKey(dst []byte, key plan.SortKey, value vector.Cell) []byte {
	if value.IsNull() {
		return append(dst, byte(2*vector.Count(!key.NullsFirst)))
	}
	start := len(dst) + 1 // after the byte that says "not NULL"
	dst = vector.AppendKey(dst, value)
	for i := start; key.Desc && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// keySorter is a stable sort of rows by their encoded keys: a radix sort on eight bytes at a time.
type keySorter struct {
	keys             *vector.Vector
	entries, scratch []sortEntry
}

type sortEntry struct {
	chunk uint64
	row   int32
}

// radixThreshold is the fewest rows for which counting beats comparing.
const radixThreshold = 64

func (s *keySorter) sort(keys *vector.Vector, rows []int32) {
	s.keys, s.entries, s.scratch = keys, vector.Sized(s.entries, len(rows)), vector.Sized(s.scratch, len(rows))
	for i, row := range rows {
		s.entries[i].row = row
	}
	s.sortFrom(s.entries, 0)
	for i, entry := range s.entries {
		rows[i] = entry.row
	}
}

// sortFrom sorts entries whose keys agree in their first depth bytes.
func (s *keySorter) sortFrom(entries []sortEntry, depth int) {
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
		entries[i].chunk = firstWord(s.keys.Str(int(entries[i].row))[depth:])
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

func firstWord(key string) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(vector.Bytes(key))
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// sortChunks sorts entries whose chunks differ only in the given bits.
func (s *keySorter) sortChunks(entries []sortEntry, varying uint64) {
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
