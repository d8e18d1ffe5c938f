package vector

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Large buffers go from one query to the next, so that a steady load neither clears memory nor runs the collector.
// They are kept by size, in four classes for each doubling. The collector drops those that go unused.
var (
	recycled [4 * bits.UintSize]sync.Pool
	large    spares
)

// What is kept counts as live heap. Small buffers outlast one collection, so only half of mostKept is added between two.
var kept, mostKept, mostSpare atomic.Int64

func init() {
	LimitRecycling(32<<20, 32<<20)
	forgetKept(struct{}{})
}

// LimitRecycling sets how many bytes of small and of large buffers may wait for their next use.
func LimitRecycling(small, large int64) {
	mostKept.Store(small)
	mostSpare.Store(large)
}

// forgetKept runs again after each collection.
func forgetKept(struct{}) {
	kept.Store(0)
	large.trim(mostSpare.Load())
	runtime.AddCleanup(new([64]byte), forgetKept, struct{}{})
}

// uncounted holds, for each core, bytes that it has yet to add to kept. Most leases and their returns cancel out there,
// where all cores would write to kept for each page.
var uncounted = sync.Pool{New: func() any { return new([64 / 8]int) }} // a cache line

func countKept(bytes int) {
	const mostUncounted = 512 << 10
	own := uncounted.Get().(*[64 / 8]int)
	if own[0] += bytes; max(own[0], -own[0]) > mostUncounted {
		kept.Add(int64(own[0]))
		own[0] = 0
	}
	uncounted.Put(own)
}

// classOf returns the largest class of at most size bytes.
func classOf(size int) int {
	shift := bits.Len(uint(size)) - 3
	return 4*shift + size>>shift&3
}

func classBytes(class int) int { return (4 + class&3) << (class >> 2) }

// Plain lists the types without pointers, whose memory may have held any other of them.
type Plain interface {
	Fixed | ~int | ~uint8 | ~uint32 | ~uint64
}

// Lease returns n unspecified values, for an owner that will Recycle them.
func Lease[T Plain](n int) []T {
	var zero T
	width := int(unsafe.Sizeof(zero))
	if n*width < minRecycled {
		return Sized[T](nil, n)
	}
	class := classOf(n*width-1) + 1
	var start *byte
	if classBytes(class) >= minSpare {
		start = large.take(class)
	} else if start, _ = recycled[class].Get().(*byte); start != nil {
		countKept(-classBytes(class))
	}
	if start == nil {
		start = unsafe.SliceData(Make[byte](classBytes(class)))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(start)), classBytes(class)/width)[:n]
}

// Recycle gives up s, which must start where its memory does. Nothing may point into it any more.
func Recycle[T Plain](s []T) {
	if size := cap(s) * int(unsafe.Sizeof(s[0])); size >= minRecycled {
		start := (*byte)(unsafe.Pointer(unsafe.SliceData(s)))
		spoil(unsafe.Slice(start, size))
		if class := classOf(size); size >= minSpare {
			large.add(start, class, mostSpare.Load())
		} else if kept.Load()+int64(size) <= mostKept.Load()/2 {
			countKept(classBytes(class))
			recycled[class].Put(start)
		}
	}
}

// Zeros is Lease of n zeros.
func Zeros[T Plain](n int) []T {
	s := Lease[T](n)
	clear(s)
	return s
}

// Regrown is Sized for the only holder of s, whose memory it recycles if that is too small.
func Regrown[T Plain](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	larger := Lease[T](max(n, 2*cap(s)))
	copy(larger, s)
	Recycle(s)
	return larger[:n]
}

// WithRoom is Regrown for one who will append that many more.
func WithRoom[T Plain](s []T, more int) []T { return Regrown(s, len(s)+more)[:len(s)] }

// Reserve gives a flat vector room for that many rows in all and, if they are strings, that many bytes.
// Nothing may point into its memory.
func (v *Vector) Reserve(rows, bytes int) {
	if v.width > 0 {
		bytes = rows * v.width
	} else {
		v.Offsets = Regrown(v.Offsets, max(rows+1, len(v.Offsets)))[:len(v.Offsets)]
	}
	v.Data = Regrown(v.Data, max(bytes, len(v.Data)))[:len(v.Data)]
}

// ReserveFor is Reserve of what appending the given rows of src needs. It leaves nested values to grow by themselves.
func (v *Vector) ReserveFor(src *Vector, rows []int32) {
	if v.Type.IsNested() || len(rows) == 0 {
		return
	}
	bytes := len(v.Data) + shortString
	for i := 0; v.width == 0 && i < len(rows); i++ {
		bytes += len(src.Str(int(rows[i])))
	}
	v.Reserve(v.n+len(rows), bytes)
}

// Recycle empties v and gives up its memory, which nothing may point into any more.
func (v *Vector) Recycle() {
	Recycle(v.Data)
	Recycle(v.Offsets)
	Recycle(v.Codes)
	v.Data, v.Offsets, v.Codes = nil, nil, nil
	v.Reset()
}

// Recycle is Vector.Recycle for each column. b may be nil.
func (b *Batch) Recycle() {
	if b == nil {
		return
	}
	for _, col := range b.Cols {
		col.Recycle()
	}
	b.N = 0
}
