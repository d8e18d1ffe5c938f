package delta

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"skep/storage"
)

// filesOf returns the data files and deletion vectors that actions name.
func (s *snapshot) filesOf(adds []*add, removes []*remove) (files []storage.Location, err error) {
	adds = slices.Clip(adds)
	for _, r := range removes {
		adds = append(adds, &add{Path: r.Path, DeletionVector: r.DeletionVector})
	}
	for _, a := range adds {
		at, err := locate(s.log.root, a.Path)
		if v := a.DeletionVector; err == nil && v != nil && v.StorageType != "i" {
			files = append(files, at)
			at, err = v.file(s.log.root)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, at)
	}
	return files, nil
}

// Garbage takes only files of the kinds that Delta writes, and none of a table within this one's folder.
func (s *snapshot) Garbage(ctx context.Context, since time.Time) ([]storage.File, error) {
	if err := s.protocol.checkWritable(); err != nil {
		return nil, err
	}
	root := s.log.root
	recent := slices.DeleteFunc(slices.Collect(maps.Values(s.state.tombstones)), func(r *remove) bool { return !r.after(since) })
	needed, err := s.filesOf(s.files, recent)
	if err != nil {
		return nil, err
	}
	// A file that seems to lie elsewhere may be this folder's by way of a link, so its name alone protects.
	kept := map[string]bool{}
	for _, at := range needed {
		if kept[at.Path] = true; !root.Holds(at) {
			kept[path.Base(at.Path)] = true
		}
	}
	files, err := storage.List(ctx, root)
	if err != nil {
		return nil, err
	}
	foreign := map[string]bool{root.Path: false}
	var isForeign func(folder string) bool
	isForeign = func(folder string) bool {
		if _, known := foreign[folder]; !known {
			foreign[folder] = isForeign(path.Dir(folder)) || !(storage.Location{FS: root.FS, Path: folder}).Join(logFolder).Absent(ctx)
		}
		return foreign[folder]
	}
	return slices.DeleteFunc(files, func(f storage.File) bool {
		name := path.Base(f.Path)
		ours := strings.HasSuffix(name, ".parquet") || strings.HasPrefix(name, "deletion_vector_")
		return !ours || kept[f.Path] || kept[name] || f.Modified.After(since) || isForeign(path.Dir(f.Path))
	}), nil
}
