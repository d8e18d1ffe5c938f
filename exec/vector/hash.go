package vector

import (
	"hash/maphash"
	"math/bits"
	"runtime"
	"sync/atomic"

	"skep/sql/types"
)

var seed = maphash.MakeSeed()

const nullHash = 0x6a09e667f3bcc908

func mix(h, x uint64) uint64 {
	hi, lo := bits.Mul64(h^x^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xbf58476d1ce4e5b9
}

// Hash returns, in buf's memory, a hash of each of n rows of the columns. It is good only within this process.
func Hash(buf []uint64, cols []*Vector, n int) []uint64 {
	hashes := Sized(buf, n)
	clear(hashes)
	for _, v := range cols {
		v.hashInto(hashes)
	}
	for i, h := range hashes {
		hashes[i] = h ^ h>>32
	}
	return hashes
}

// entryHashes holds the hashes of a sealed vector's strings, once it has stood for as many rows as it has.
type entryHashes struct {
	rows   atomic.Int64
	hashes atomic.Pointer[[]uint64]
}

const mostHashedEntries = 1 << 20

// dictionaryHashes returns them for the dictionary of v, or nil.
func (v *Vector) dictionaryHashes() []uint64 {
	dict := v.Dict
	if dict == nil || dict.hashed == nil || dict.n > mostHashedEntries {
		return nil
	}
	if known := dict.hashed.hashes.Load(); known != nil {
		return *known
	}
	if v.n == 0 || int(v.Codes[v.n-1]-v.Codes[0]) == v.n-1 { // a View meets each entry once
		return nil
	}
	if rows := int(dict.hashed.rows.Add(int64(v.n))); rows < dict.n || rows-v.n >= dict.n { // too soon, or another worker is at it
		return nil
	}
	hashes := make([]uint64, dict.n)
	for code := range hashes {
		hashes[code] = HashBytes(dict.Str(code))
	}
	dict.hashed.hashes.Store(&hashes)
	return hashes
}

func (v *Vector) hashStrings(hashes []uint64) {
	if entries := v.dictionaryHashes(); entries != nil {
		for i, code := range v.Codes[:len(hashes)] {
			null := -v.Nulls.bit(i)
			hashes[i] = mix(hashes[i], entries[code]&^null|nullHash&null)
		}
		return
	}
	if v.Dict != nil {
		v.Dict.warm(v.Codes[:len(hashes)])
	}
	for i := range hashes {
		hash := uint64(nullHash)
		if !v.IsNull(i) {
			hash = HashBytes(v.Str(i))
		}
		hashes[i] = mix(hashes[i], hash)
	}
}

func (v *Vector) hashInto(hashes []uint64) {
	switch {
	case v.IsWord() && v.width == 8:
		hashWords(hashes, Values[int64](v), v.Nulls)
	case v.IsWord() && v.width == 4:
		hashWords(hashes, Values[int32](v), v.Nulls)
	case v.Type.Kind == types.KindDouble && !v.HasNulls():
		for i, x := range Values[float64](v)[:len(hashes)] {
			hashes[i] = mix(hashes[i], canonicalBits(x))
		}
	case v.IsBytes():
		v.hashStrings(hashes)
	default:
		var key []byte
		for i := range hashes {
			hashes[i] = mix(hashes[i], v.hashRow(i, &key))
		}
	}
}

// IsWord reports whether v's values are equal and ordered as the integers that Int reads.
func (v *Vector) IsWord() bool {
	return v.Type.IsCounted() || v.Type.Kind == types.KindBoolean || v.Type.Kind == types.KindDecimal && !v.Wide
}

// IsBytes reports whether v's values are equal and ordered as the strings that Str reads.
func (v *Vector) IsBytes() bool {
	return v.Type.Kind == types.KindBinary || v.Type.Kind == types.KindString && v.Type.Collation == ""
}

func hashWords[T Integer](hashes []uint64, values []T, nulls Bitmap) {
	hashes = hashes[:len(values)]
	for i := range nulls.All() {
		if i < len(values) {
			hashes[i] ^= uint64(values[i]) ^ nullHash // mix begins with the same XOR, which cancels the value
		}
	}
	for i, x := range values {
		hashes[i] = mix(hashes[i], uint64(x))
	}
}

func (v *Vector) hashRow(i int, key *[]byte) uint64 {
	switch {
	case v.IsNull(i):
		return nullHash
	case v.IsWord():
		return uint64(v.Int(i))
	case v.IsBytes():
		return maphash.String(seed, v.Str(i))
	case v.Type.IsFloating():
		return canonicalBits(v.Float(i))
	case v.Wide:
		d := v.Decimal(i)
		if d.IsInt64() {
			return d.Lo // as in a narrow vector
		}
		return mix(uint64(d.Hi), d.Lo)
	}
	*key = AppendKey((*key)[:0], v.Cell(i))
	return maphash.Bytes(seed, *key)
}

// MarkUnequal sets unequal[i] where row aRows[i] of a differs from row bRows[i] of b, and reports
// whether it found such a pair. NULL equals NULL.
func MarkUnequal(unequal []bool, a *Vector, aRows []int32, b *Vector, bRows []int32) (found bool) {
	unequal, bRows = unequal[:len(aRows)], bRows[:len(aRows)]
	words := a.IsWord() && b.IsWord()
	switch {
	case words && a.width == 8:
		return markUnequalWords[int64](unequal, a, aRows, b, bRows)
	case words && a.width == 4:
		return markUnequalWords[int32](unequal, a, aRows, b, bRows)
	case a.IsBytes():
		b.warm(bRows)
		for i, row := range aRows {
			aNull, bNull := a.IsNull(int(row)), b.IsNull(int(bRows[i]))
			if aNull != bNull || !aNull && a.Str(int(row)) != b.Str(int(bRows[i])) {
				unequal[i], found = true, true
			}
		}
		return found
	}
	for i, row := range aRows {
		if Compare(a.Cell(int(row)), b.Cell(int(bRows[i]))) != 0 {
			unequal[i], found = true, true
		}
	}
	return found
}

// MarkStarts sets starts[i] for the first row of v, and where row i differs from the one before it. NULL equals NULL.
func MarkStarts(starts []bool, v *Vector) {
	if len(starts) == 0 {
		return
	}
	starts[0] = true
	switch words := v.IsWord() && !v.HasNulls(); {
	case words && v.width == 8:
		markStarts(starts, Values[int64](v))
	case words && v.width == 4:
		markStarts(starts, Values[int32](v))
	default:
		rows := Identity(len(starts))
		MarkUnequal(starts[1:], v, rows[1:], v, rows)
	}
}

func markStarts[T Integer](starts []bool, values []T) {
	before := values[0]
	for i, x := range values[:len(starts)] {
		starts[i], before = Count(starts[i])|Count(x != before) != 0, x
	}
}

// warm brings a large flat vector's strings into the cache. Its loads overlap, where a comparison would wait for each.
func (v *Vector) warm(rows []int32) {
	const cachedRows = 1 << 14
	if v.n <= cachedRows || v.Dict != nil || len(v.Data) == 0 {
		return
	}
	var touched byte
	data, offsets := v.Data, v.Offsets
	for _, row := range rows {
		touched |= data[min(offsets[row], len(data)-1)]
	}
	runtime.KeepAlive(touched)
}

func markUnequalWords[T Integer](unequal []bool, a *Vector, aRows []int32, b *Vector, bRows []int32) (found bool) {
	x, y := Values[T](a), Values[T](b)
	unequal, bRows = unequal[:len(aRows)], bRows[:len(aRows)]
	// Neither loop branches on the values, so that their loads overlap however many differ.
	var differing int
	if !a.HasNulls() && !b.HasNulls() {
		for i, row := range aRows {
			differs := Count(x[row] != y[bRows[i]])
			unequal[i], differing = Count(unequal[i])|differs != 0, differing|differs
		}
		return differing != 0
	}
	for i, row := range aRows {
		aNull, bNull := int(a.Nulls.bit(int(row))), int(b.Nulls.bit(int(bRows[i])))
		differs := aNull ^ bNull | Count(x[row] != y[bRows[i]])&^aNull
		unequal[i], differing = Count(unequal[i])|differs != 0, differing|differs
	}
	return differing != 0
}

// HashBytes is good only within this process.
func HashBytes(s string) uint64 { return maphash.String(seed, s) }
