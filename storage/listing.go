package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"skep/sql/sqlerr"
)

// Hidden reports whether readers skip a file or folder of that name, as Spark does.
func Hidden(name string) bool {
	return strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_")
}

// List returns the visible files in and below a folder, or the file itself. A folder that is absent has none.
func List(ctx context.Context, at Location) ([]File, error) {
	if store, ok := at.FS.(ObjectStore); ok {
		entries, err := store.ReadTree(ctx, at.Path)
		var files []File
		for _, e := range entries {
			if !slices.ContainsFunc(strings.Split(e.Name, "/"), Hidden) {
				files = append(files, File{FS: store, Path: at.Join(e.Name).Path, Size: e.Size, Modified: e.Modified})
			}
		}
		if err != nil || len(entries) > 0 {
			return files, err
		}
	}
	entry, err := at.FS.Stat(ctx, at.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return appendFiles(ctx, nil, at, entry)
}

func appendFiles(ctx context.Context, files []File, at Location, entry Entry) ([]File, error) {
	if !entry.IsDir {
		return append(files, File{FS: at.FS, Path: at.Path, Size: entry.Size, Modified: entry.Modified}), nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	entries, err := at.FS.ReadDir(ctx, at.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, child := range entries {
		if Hidden(child.Name) {
			continue
		}
		if files, err = appendFiles(ctx, files, at.Join(child.Name), child); err != nil {
			return nil, err
		}
	}
	return files, nil
}

const globCharacters = `*?[{\`

// maxAlternatives bounds what a glob's braces multiply out to.
const maxAlternatives = 10000

// IsGlob reports whether a location is a pattern.
func (l Location) IsGlob() bool { return strings.ContainsAny(l.Path, globCharacters) }

// Glob returns what a pattern in Hadoop's syntax matches, in order. It fails if that is nothing.
func Glob(ctx context.Context, pattern Location) ([]Location, error) {
	alternatives, err := expandBraces(pattern.Path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, alternative := range alternatives {
		matched, err := matchParts(ctx, pattern.FS, "/", strings.Split(alternative, "/"))
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", pattern, err)
		}
		paths = append(paths, matched...)
	}
	if len(paths) == 0 {
		return nil, sqlerr.PathNotFound.Errorf("There is nothing at %s on the server. Check the path.", pattern)
	}
	slices.Sort(paths)
	var matches []Location
	for _, p := range slices.Compact(paths) {
		matches = append(matches, Location{pattern.FS, p})
	}
	return matches, nil
}

func matchParts(ctx context.Context, fsys FileSystem, dir string, parts []string) ([]string, error) {
	for len(parts) > 0 && !strings.ContainsAny(parts[0], globCharacters) {
		dir, parts = path.Join(dir, parts[0]), parts[1:]
	}
	entry, err := fsys.Stat(ctx, dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case len(parts) == 0:
		return []string{dir}, nil
	case !entry.IsDir:
		return nil, nil
	}
	entries, err := fsys.ReadDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, e := range entries {
		ok, err := path.Match(strings.ReplaceAll(parts[0], "[!", "[^"), e.Name)
		if err != nil {
			return nil, err
		}
		if !ok || Hidden(e.Name) || !e.IsDir && len(parts) > 1 {
			continue
		}
		below, err := matchParts(ctx, fsys, path.Join(dir, e.Name), parts[1:])
		if err != nil {
			return nil, err
		}
		matches = append(matches, below...)
	}
	return matches, context.Cause(ctx)
}

// expandBraces turns a{b,c} into ab and ac.
func expandBraces(pattern string) ([]string, error) {
	var done []string
	for pending := []string{pattern}; len(pending) > 0; pending = pending[1:] {
		p := pending[0]
		open, end := innermostBraces(p)
		if open < 0 {
			done = append(done, p)
			continue
		}
		for choice := range strings.SplitSeq(p[open+1:end], ",") {
			pending = append(pending, p[:open]+choice+p[end+1:])
		}
		if len(done)+len(pending) > maxAlternatives {
			return nil, sqlerr.Unsupported("a glob with more than %d alternatives", maxAlternatives)
		}
	}
	return done, nil
}

func innermostBraces(p string) (open, end int) {
	open = -1
	for i := 0; i < len(p); i++ {
		switch {
		case p[i] == '\\':
			i++
		case p[i] == '{':
			open = i
		case p[i] == '}' && open >= 0:
			return open, i
		}
	}
	return -1, -1
}

// Filter keeps the files whose own names match a glob.
func (d *Discovery) Filter(pattern string) error {
	alternatives, err := expandBraces(strings.ReplaceAll(pattern, "[!", "[^"))
	d.Keep(func(f File) bool {
		return slices.ContainsFunc(alternatives, func(alternative string) bool {
			ok, bad := path.Match(alternative, path.Base(f.Path))
			if bad != nil {
				err = fmt.Errorf("the glob %s: %w", pattern, bad)
			}
			return ok
		})
	})
	return err
}

// Keep drops the files that are not wanted.
func (d *Discovery) Keep(wanted func(File) bool) {
	kept := 0
	for i, f := range d.Files {
		if wanted(f) {
			d.Files[kept], d.Values[kept] = f, d.Values[i]
			kept++
		}
	}
	d.Files, d.Values = d.Files[:kept], d.Values[:kept]
}
