package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Local is this machine's file system.
type Local struct{}

// URI spells a path as Hadoop does.
func (Local) URI(path string) string { return "file:" + path }

// Open opens a file for reading.
func (Local) Open(_ context.Context, path string) (RangeReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat follows links.
func (Local) Stat(_ context.Context, path string) (Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	return Entry{Name: info.Name(), IsDir: info.IsDir(), Size: info.Size(), Modified: info.ModTime()}, nil
}

// ReadDir follows links, and leaves out what vanishes while it looks.
func (l Local) ReadDir(ctx context.Context, path string) ([]Entry, error) {
	found, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(found))
	for _, f := range found {
		entry, err := l.Stat(ctx, filepath.Join(path, f.Name()))
		if err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return entries, nil
}

// MakeDir makes a folder and those above it.
func (Local) MakeDir(_ context.Context, path string) error { return os.MkdirAll(path, 0o777) }

// inFolder runs put, making path's folder first if it must. Another writer's Prune may take an empty folder away again.
func inFolder(path string, put func() error) error {
	err := put()
	for try := 0; try < 3 && errors.Is(err, fs.ErrNotExist); try++ {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = put()
		}
	}
	return err
}

type syncedFile struct{ *os.File }

func (f syncedFile) Close() error { return errors.Join(f.Sync(), f.File.Close()) }

// Create fails if the file exists.
func (Local) Create(_ context.Context, path string) (io.WriteCloser, error) {
	var file *os.File
	err := inFolder(path, func() (err error) {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		return nil, err
	}
	return syncedFile{file}, nil
}

// PutIfAbsent writes a hidden file and links it into place.
func (l Local) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	draft := filepath.Join(filepath.Dir(path), ".draft-"+rand.Text())
	file, err := l.Create(ctx, draft)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := os.Link(draft, path); err != nil {
		return err
	}
	return l.SyncDir(ctx, filepath.Dir(path))
}

// Rename is atomic.
func (Local) Rename(_ context.Context, from, to string) error {
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	return inFolder(to, func() error { return os.Rename(from, to) })
}

// CheckRename looks for links, mount points and missing permissions.
func (l Local) CheckRename(_ context.Context, root, dir string) error {
	realRoot, rootErr := filepath.EvalSymlinks(root)
	realDir, dirErr := filepath.EvalSymlinks(dir)
	var rootInfo, dirInfo syscall.Stat_t
	if err := cmp.Or(rootErr, dirErr, syscall.Stat(root, &rootInfo), syscall.Stat(dir, &dirInfo)); err != nil {
		return err
	}
	if (Location{l, root}).Holds(Location{l, dir}) && !(Location{l, realRoot}).Holds(Location{l, realDir}) || rootInfo.Dev != dirInfo.Dev {
		return fmt.Errorf("%s is a link or mount point that leads out of %s", dir, root)
	}
	const writable = 2 // W_OK
	if err := syscall.Access(dir, writable); err != nil {
		return &fs.PathError{Op: "write", Path: dir, Err: err}
	}
	return nil
}

// SyncDir flushes a folder.
func (Local) SyncDir(_ context.Context, path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return syncedFile{dir}.Close()
}

// Prune never removes a file or a link.
func (Local) Prune(_ context.Context, path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && os.Remove(path) == nil
}

// RemoveAll succeeds if there is nothing to remove.
func (Local) RemoveAll(_ context.Context, path string) error { return os.RemoveAll(path) }
