package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"skep/sql/sqlerr"
	"skep/sql/types"
)

// ErrUnreachable is wrapped by a failure of the network or of a store, which says nothing about the file.
var ErrUnreachable = errors.New("the store did not answer as it should")

// ReadError says which file could not be read, and why, as a subclass of FAILED_READ_FILE.
// A cause that is nil or has a class of its own is returned as it is.
func ReadError(file File, subclass string, cause error) error {
	if _, classified := errors.AsType[*sqlerr.Error](cause); classified || cause == nil {
		return cause
	}
	if errors.Is(cause, fs.ErrNotExist) {
		return sqlerr.FailedReadFile.Sub("FILE_NOT_EXIST").Errorf("%s is gone: it was moved or deleted after its folder was listed.", file.Path)
	}
	return sqlerr.FailedReadFile.Sub(subclass).Errorf("Cannot read %s: %w.", file.Path, cause)
}

// BlameFile, when deferred, turns a panic into an error. Decoders index by what a file says, so a damaged file can make one.
func BlameFile(err *error) {
	switch p := recover().(type) {
	case nil:
	case runtime.Error:
		*err = fmt.Errorf("it is damaged (%w)", p)
	case error:
		*err = p
	default:
		*err = fmt.Errorf("it is damaged (%v)", p)
	}
}

// MismatchError says that a file's column cannot be read as the table's. The file is not damaged.
type MismatchError struct {
	Column, Stored string
	Wanted         *types.Type
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("its column %s is %s, which cannot be read as %s", e.Column, e.Stored, e.Wanted)
}
