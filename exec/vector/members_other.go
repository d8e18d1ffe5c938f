//go:build !amd64

package vector

func membersByEights[T int32 | int64]([]int32, []T, int64, []uint64) (done, found int) { return 0, 0 }

func whereByEights([]int32, []bool, bool) (done, found int) { return 0, 0 }

// Gather returns a bit for each of up to 64 rows.
func (b Bitmap) Gather(rows []int32) uint64 { return b.gatherEach(rows) }
