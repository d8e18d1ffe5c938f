package text

import (
	"slices"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
)

// sifting is the kernel of a test that no string passes without needle. It looks for that in all of a batch's bytes
// at once, since most strings are too short for a fast search, and tests only those in which it may begin.
func sifting(needle string, test func(string) bool) fn.Kernel {
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		fn.InheritNulls(out, args)
		source, entries, results := args[0], vector.Identity(n), vector.Resize[bool](out, n)
		if source.Dict != nil {
			source, entries = source.Dict, source.Codes[:n]
		}
		if needle == "" || !closeAndInOrder(entries) {
			for row, entry := range entries {
				results[row] = test(source.Str(int(entry)))
			}
			return nil
		}
		clear(results)
		offsets := source.Offsets
		all := vector.String(source.Data[:offsets[entries[n-1]+1]])
		for row := 0; row < n; row++ {
			at := suspect(all, offsets[entries[row]], needle)
			if at < 0 {
				break
			}
			for offsets[entries[row]+1] <= at {
				row++
			}
			results[row] = test(source.Str(int(entries[row])))
		}
		return nil
	}
}

// closeAndInOrder reports whether entries are a good part of some run, as the rows that are left of a page are.
func closeAndInOrder(entries []int32) bool {
	const sparsest = 4
	return len(entries) > 0 && int(entries[len(entries)-1]-entries[0]) < sparsest*len(entries) && slices.IsSorted(entries)
}

// indexFrom is the portable suspect.
func indexFrom(s string, from int, needle string) int {
	at := strings.Index(s[from:], needle)
	if at < 0 {
		return at
	}
	return from + at
}
