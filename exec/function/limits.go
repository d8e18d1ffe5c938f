package function

import (
	"math"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/sqlerr"
)

const (
	// MaxBytes is the most that one call builds for a batch of rows, however much memory there is.
	MaxBytes = 256 << 20
	// ElementBytes is what an array's element counts for.
	ElementBytes = 16
	// maxArray is the length of Spark's longest array.
	maxArray = math.MaxInt32 - 15
)

// valueLimit is checked before a value is built, since a budget is charged only afterwards.
var valueLimit = pool.MemoryError{Consumer: "computed value", LimitName: "the limit on one value", Limit: MaxBytes}

// LimitValues lowers MaxBytes for the process. Call it before any function runs.
func LimitValues(name string, bytes int64) {
	if bytes < MaxBytes {
		valueLimit.LimitName, valueLimit.Limit = name, bytes
	}
}

// checkSize fails with a *pool.MemoryError, on which the caller tries fewer rows.
func checkSize(held, count, size int) error {
	if size == 0 || int64(count) <= (valueLimit.Limit-int64(held))/int64(size) {
		return nil
	}
	refusal := valueLimit
	refusal.Wanted = int64(min(float64(held)+float64(count)*float64(size), 1<<62))
	return &refusal
}

// CheckBytes refuses to add count times size bytes to a batch's strings if they would pass the limit.
func CheckBytes(dst []byte, count, size int) error { return checkSize(len(dst), count, size) }

// CheckElements refuses to add count elements to a batch's arrays if they would pass the limit.
func CheckElements(elems *vector.Vector, count uint64) error {
	if count > maxArray {
		return sqlerr.CollectionSizeLimitExceeded.Sub("FUNCTION").Errorf("An array cannot have %d elements; the most is %d.", count, maxArray)
	}
	return checkSize(elems.Len()*ElementBytes, int(count), ElementBytes)
}
