package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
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
	Stat(ctx context.Context, path string) (Entry, error)
	// ReadDir lists a folder by name.
	ReadDir(ctx context.Context, path string) ([]Entry, error)
	MakeDir(ctx context.Context, path string) error
	// Create starts a new file, making its folders. Once closed, it survives a power cut.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// PutIfAbsent makes a whole file appear at once, or fails with fs.ErrExist. Of several that race, one succeeds.
	PutIfAbsent(ctx context.Context, path string, data []byte) error
	// Rename moves a file, or unless this is an ObjectStore a folder, making the folders above its new place.
	Rename(ctx context.Context, from, to string) error
	// CheckRename fails unless files can be renamed between the folders root and dir, and dir,
	// if its path is within root, really lies there.
	CheckRename(ctx context.Context, root, dir string) error
	// SyncDir makes the changes to a folder's entries survive a power cut.
	SyncDir(ctx context.Context, path string) error
	// Prune removes a folder if it is empty, and reports whether it did.
	Prune(ctx context.Context, path string) bool
	RemoveAll(ctx context.Context, path string) error
}

// ObjectStore is a FileSystem whose folders are only the starts of its files' names. Its Rename copies.
type ObjectStore interface {
	FileSystem
	// ReadTree lists the files in and below a folder, each named by its path from there.
	ReadTree(ctx context.Context, path string) ([]Entry, error)
}

// Aborter is a file from Create that can be given up, which is cheaper than to finish and delete it.
type Aborter interface {
	Abort()
}

// mounts holds, by scheme, the func(authority string) (FileSystem, error) of each.
var mounts sync.Map

// Mount makes Locate, in all of the process, take the URIs of a scheme to the file system of their authority.
func Mount(scheme string, open func(authority string) (FileSystem, error)) {
	mounts.Store(scheme, open)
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
		if open, mounted := mounts.Load(strings.ToLower(parts[1])); mounted {
			fsys, err := open.(func(string) (FileSystem, error))(parts[3])
			return Location{fsys, filepath.Join("/", text[len(parts[0]):])}, err
		}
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
