package vector

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// setBits lists the positions of each byte's ones.
var setBits = func() (all [256][8]uint8) {
	for mask := range all {
		found := all[mask][:0]
		for bit := range uint8(8) {
			if mask>>bit&1 != 0 {
				found = append(found, bit)
			}
		}
	}
	return all
}()

// membersAVX2 takes n values, a multiple of eight and more than none, of 64 bits if wide. It reads a distance past last as last.
//
//go:noescape
func membersAVX2(rows *int32, values unsafe.Pointer, n int, base int64, set *uint64, last uint32, wide bool, setBits *[256][8]uint8) (found int)

// membersByEights is Members for the first done values, where the processor and the ranges allow.
func membersByEights[T int32 | int64](rows []int32, values []T, base int64, set []uint64) (done, found int) {
	done, span, wide := len(values)&^7, 64*int64(len(set)), unsafe.Sizeof(T(0)) == 8
	wraps := !wide && (base < math.MinInt32 || base > math.MaxInt32-span) // a distance in 32 bits
	if !cpu.X86.HasAVX2 || done == 0 || span > math.MaxInt32 || wraps {
		return 0, 0
	}
	return done, membersAVX2(&rows[:done][0], unsafe.Pointer(&values[0]), done, base, &set[0], uint32(span-1), wide, &setBits)
}

// whereAVX2 takes n flags, a multiple of eight and more than none.
//
//go:noescape
func whereAVX2(rows *int32, flags *bool, n int, want bool, setBits *[256][8]uint8) (found int)

// whereByEights is Where for the first done flags, where the processor allows.
func whereByEights(rows []int32, flags []bool, want bool) (done, found int) {
	if done = len(flags) &^ 7; !cpu.X86.HasAVX2 || done == 0 {
		return 0, 0
	}
	return done, whereAVX2(&rows[:done][0], &flags[0], done, want, &setBits)
}

//go:noescape
func gatherBitsAVX2(rows *[64]int32, set *uint64, words int32) (word uint64)

// Gather returns a bit for each of up to 64 rows.
func (b Bitmap) Gather(rows []int32) uint64 {
	if len(rows) < 64 || len(b) == 0 || !cpu.X86.HasAVX2 {
		return b.gatherEach(rows)
	}
	return gatherBitsAVX2((*[64]int32)(rows), &b[0], int32(min(len(b), 1<<25))) // rows reach no further
}
