package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
)

// WorkFolder, in a table's location, holds staged and replaced files. Readers skip it for its name,
// and the files in it have no extension, so that no glob such as **/*.parquet finds them.
const WorkFolder = "_skep"

// Stage is one write's hidden folder in a table's location.
type Stage struct {
	Root Location
	ID   string
}

func (s Stage) dir() Location { return s.Root.Join(WorkFolder, s.ID) }

func (s Stage) file(n int) string { return s.dir().Join(strconv.Itoa(n)).Path }

// Move renames one file.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Moves is all that a committed write does to files. Applying it again, or twice at once, does no harm.
type Moves struct {
	Retire  []Move   `json:"retire,omitempty"`  // replaced files, into the work folder
	Publish []Move   `json:"publish,omitempty"` // staged files, into the table
	Prune   []string `json:"prune,omitempty"`   // folders to remove if that leaves them empty
}

// retiredPath is where a file waits for its last readers once a write has replaced it.
func retiredPath(root Location, path string, size, modified int64) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%d", path, size, modified))
	return root.Join(WorkFolder, fmt.Sprintf("replaced-%x", sum[:16])).Path
}

// Retire returns the moves that take files out of the table at root.
func Retire(root Location, files []File) []Move {
	moves := make([]Move, len(files))
	for i, f := range files {
		moves[i] = Move{f.Path, retiredPath(root, f.Path, f.Size, f.Modified.UnixNano())}
	}
	return moves
}

// Outlast makes files of the table at root stay readable when a write replaces them.
func Outlast(root Location, files []File) {
	for i, f := range files {
		files[i].FS = retiredOpener{root, f.FS, f.Size, f.Modified.UnixNano()}
	}
}

// retiredOpener is comparable, as formats key their caches by a file's Opener.
type retiredOpener struct {
	root           Location
	usual          Opener
	size, modified int64
}

func (o retiredOpener) URI(path string) string { return o.usual.URI(path) }

func (o retiredOpener) Open(ctx context.Context, path string) (RangeReader, error) {
	retired := func() (RangeReader, error) { return o.root.FS.Open(ctx, retiredPath(o.root, path, o.size, o.modified)) }
	r, err := o.usual.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return retired()
	}
	if _, local := o.usual.(Local); local || err != nil {
		return r, err
	}
	return &retiringReader{r, retired}, nil
}

// retiringReader follows an object that is replaced while it is open, which a local file need not be.
type retiringReader struct {
	RangeReader
	retired func() (RangeReader, error)
}

func (r *retiringReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.RangeReader.ReadAt(p, offset)
	if !errors.Is(err, fs.ErrNotExist) {
		return n, err
	}
	moved, err := r.retired()
	if err != nil {
		return 0, err
	}
	r.Close()
	r.RangeReader = moved
	return moved.ReadAt(p, offset)
}

// Sync makes the staged files survive a power cut, as they must before their commit is recorded.
func (s Stage) Sync(ctx context.Context) error {
	return syncDirs(ctx, s.Root.FS, map[string]bool{s.dir().Path: true, path.Dir(s.dir().Path): true, s.Root.Path: true})
}

func syncDirs(ctx context.Context, fsys FileSystem, dirs map[string]bool) error {
	for dir := range dirs {
		if err := fsys.SyncDir(ctx, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Prepare makes the folders that m needs, and fails if one of its moves would. After the commit that is too late.
func (s Stage) Prepare(ctx context.Context, m *Moves) (err error) {
	var made []string
	checked := map[string]bool{}
	for _, move := range slices.Concat(m.Retire, m.Publish) {
		for _, dir := range []string{path.Dir(move.To), path.Dir(move.From)} {
			if checked[dir] || err != nil {
				continue
			}
			if checked[dir] = true; (Location{s.Root.FS, dir}).Absent(ctx) {
				made = append(made, dir)
			}
			if err = s.Root.FS.MakeDir(ctx, dir); err == nil {
				err = s.Root.FS.CheckRename(ctx, s.Root.Path, dir)
			}
		}
	}
	if err != nil {
		s.prune(ctx, made)
		return fmt.Errorf("cannot write to %s, and nothing was changed: %w", s.Root, err)
	}
	return nil
}

// prune removes empty folders, up to the table's or to one that holds it.
func (s Stage) prune(ctx context.Context, dirs []string) {
	for _, dir := range dirs {
		for !(Location{s.Root.FS, dir}).Holds(s.Root) && s.Root.FS.Prune(ctx, dir) {
			dir = path.Dir(dir)
		}
	}
}

// Apply makes the moves that have not been made.
func (s Stage) Apply(ctx context.Context, m *Moves) error {
	changed := map[string]bool{}
	for _, moves := range [][]Move{m.Retire, m.Publish} {
		for _, move := range moves {
			if err := s.Root.FS.Rename(ctx, move.From, move.To); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			changed[path.Dir(move.From)] = true
			for dir := path.Dir(move.To); !changed[dir] && len(dir) >= len(s.Root.Path); dir = path.Dir(dir) {
				changed[dir] = true
			}
			changed[path.Dir(move.To)] = true // a partition may lie outside its table
		}
	}
	if err := syncDirs(ctx, s.Root.FS, changed); err != nil {
		return err
	}
	s.prune(ctx, m.Prune)
	return s.Discard(ctx, &Moves{})
}

// Discard deletes what is staged, and the files that m retired.
func (s Stage) Discard(ctx context.Context, m *Moves) error {
	if s.Root.Join(WorkFolder).Absent(ctx) {
		return nil
	}
	err := s.Root.FS.RemoveAll(ctx, s.dir().Path)
	for _, move := range m.Retire {
		err = errors.Join(err, s.Root.FS.RemoveAll(ctx, move.To))
	}
	s.Root.FS.Prune(ctx, s.Root.Join(WorkFolder).Path)
	return err
}
