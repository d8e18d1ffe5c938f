package vector

import "unsafe"

const hugePage = 2 << 20

// Make returns n zeros, in memory that suits random access if they are many.
func Make[T any](n int) []T {
	s := make([]T, n)
	if size := uintptr(n) * unsafe.Sizeof(s[0]); size >= 2*hugePage {
		preferHugePages(unsafe.Pointer(unsafe.SliceData(s)), size)
	}
	return s
}

// Sized returns s with length n, keeping its contents. Added elements are unspecified.
func Sized[T any](s []T, n int) []T {
	if n > cap(s) {
		s = grown(s, n)
	}
	return s[:n]
}

func grown[T any](s []T, n int) []T {
	// The runtime aligns 16 bytes and more, so bytes can be viewed as any value.
	larger := Make[T](max(n, 2*cap(s), 16))
	copy(larger, s)
	return larger
}
