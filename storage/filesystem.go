package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"skep/sql/sqlerr"
)

// Entry is a file or a folder.
type Entry struct {
	Name     string
	IsDir    bool
	Size     int64
	Modified time.Time
}

// FileSystem is a tree of files under paths with slashes. What is absent fails with fs.ErrNotExist.
type FileSystem interface {
	Opener
	// URI returns the one spelling of a path that users and the metastore see.
	URI(path string) string
	Stat(ctx context.Context, path string) (Entry, error)
	// ReadDir lists a folder by name.
	ReadDir(ctx context.Context, path string) ([]Entry, error)
	MakeDir(ctx context.Context, path string) error
	// Create starts a new file, making its folders. Once closed, it survives a power cut.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// Rename moves a file or a folder, making the folders above its new place.
	Rename(ctx context.Context, from, to string) error
	// SyncDir makes the changes to a folder's entries survive a power cut.
	SyncDir(ctx context.Context, path string) error
	// Prune removes a folder if it is empty, and reports whether it did.
	Prune(ctx context.Context, path string) bool
	RemoveAll(ctx context.Context, path string) error
}

// Location is a place in a file system.
type Location struct {
	FS   FileSystem
	Path string
}

var uriScheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*):(//([^/]*))?`)

// Locate reads a URI or a local path.
func Locate(text string) (Location, error) {
	if text == "" {
		return Location{}, sqlerr.InvalidEmptyLocation.Errorf("The location is empty. Give a path or a URI.")
	}
	if parts := uriScheme.FindStringSubmatch(text); parts != nil {
		if !strings.EqualFold(parts[1], "file") {
			return Location{}, sqlerr.Unsupported("the file system %s:", parts[1])
		}
		if host := parts[3]; host != "" && host != "localhost" {
			return Location{}, sqlerr.PathNotFound.Errorf("%s names the host %s. Write a local path as file:///folder.", text, host)
		}
		text = text[len(parts[0]):]
	}
	path, err := filepath.Abs(text)
	return Location{Local{}, path}, err
}

func (l Location) String() string { return l.FS.URI(l.Path) }

// Join returns a place within l.
func (l Location) Join(names ...string) Location {
	return Location{l.FS, filepath.Join(l.Path, filepath.Join(names...))}
}

// Holds reports whether other is l or lies within it.
func (l Location) Holds(other Location) bool {
	return strings.HasPrefix(other.String()+"/", strings.TrimSuffix(l.String(), "/")+"/")
}

// Absent reports whether there is certainly nothing at l.
func (l Location) Absent(ctx context.Context) bool {
	_, err := l.FS.Stat(ctx, l.Path)
	return errors.Is(err, fs.ErrNotExist)
}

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

// Rename is atomic.
func (Local) Rename(_ context.Context, from, to string) error {
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	return inFolder(to, func() error { return os.Rename(from, to) })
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
