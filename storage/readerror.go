package storage

import (
	"errors"
	"io/fs"

	"skep/sql/sqlerr"
)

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
