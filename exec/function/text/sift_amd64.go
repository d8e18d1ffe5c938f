package text

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// suspectAVX2 tries n places, a multiple of 32 and more than none, and returns n if none has needle's first, middle and last byte.
//
//go:noescape
func suspectAVX2(s *byte, n int, needle string) (at int)

// suspect returns a place in s, from the given one on, before which needle does not begin. It is -1 if needle is not there.
func suspect(s string, from int, needle string) int {
	if n := (len(s) - from - len(needle) + 1) &^ 31; n > 0 && cpu.X86.HasAVX2 {
		at := suspectAVX2(unsafe.StringData(s[from:]), n, needle)
		if from += at; at < n {
			return from
		}
	}
	return indexFrom(s, from, needle)
}
