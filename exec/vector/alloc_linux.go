package vector

import (
	"syscall"
	"unsafe"
)

// preferHugePages spares a large table most of its page faults and TLB misses. The kernel may say no.
func preferHugePages(start unsafe.Pointer, size uintptr) {
	skip := -uintptr(start) % hugePage
	_ = syscall.Madvise(unsafe.Slice((*byte)(start), size)[skip:][:(size-skip)&^(hugePage-1)], syscall.MADV_HUGEPAGE)
}
