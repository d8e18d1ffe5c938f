package session

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skep/conf"
	"skep/sql/sqlerr"
	"skep/storage"
)

// systemFolders show the process's own command line, environment, memory and open files.
var systemFolders = []string{"/proc", "/sys", "/dev/fd"}

// privateFiles is what no statement reads or writes, whoever runs it.
type privateFiles struct {
	places    []storage.Location // with links resolved
	warehouse storage.Location   // may lie within one of them, and is not private
}

func newPrivateFiles(config Config, warehouse storage.Location) (p privateFiles, err error) {
	if p.warehouse, err = resolve(warehouse); err != nil {
		return p, err
	}
	for _, path := range slices.Concat(systemFolders, config.Private, []string{config.Settings.Get(conf.DataDir)}) {
		if path == "" {
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return p, err
		}
		// If it is a link, both the link and what it leads to are private.
		given := storage.Location{FS: storage.Local{}, Path: absolute}
		if folder, err := resolve(given.Join("..")); err == nil {
			given = folder.Join(filepath.Base(absolute))
		}
		real, _ := resolve(given) // a link that leads nowhere stands for itself
		if real.String() == p.warehouse.String() {
			return p, fmt.Errorf("%s holds the server's own files, so %s must be another folder or one within it", path, conf.WarehouseDir)
		}
		p.places = slices.Compact(append(p.places, given, real))
	}
	return p, nil
}

// resolve follows the links in a local path, of which the last parts need not exist.
func resolve(at storage.Location) (storage.Location, error) {
	if _, local := at.FS.(storage.Local); !local {
		return at, nil
	}
	real, err := filepath.EvalSymlinks(at.Path)
	if err == nil {
		return storage.Location{FS: at.FS, Path: real}, nil
	}
	if _, linkErr := os.Readlink(at.Path); linkErr == nil || at.Path == "/" {
		return at, sqlerr.PathNotFound.Errorf("The link %s leads nowhere.", at)
	}
	// Whatever else is wrong with the path, the statement's own use of it will say.
	parent, err := resolve(at.Join(".."))
	return parent.Join(filepath.Base(at.Path)), err
}

// covers reports whether a resolved location is private. One that is written must not hold anything private either.
func (p privateFiles) covers(at storage.Location, write bool) bool {
	return slices.ContainsFunc(p.places, func(place storage.Location) bool {
		inWarehouse := place.Holds(p.warehouse) && p.warehouse.Holds(at)
		return place.Holds(at) && !inWarehouse || write && at.Holds(place)
	})
}

// check returns at with its links resolved, unless it is private.
func (p privateFiles) check(at storage.Location, write bool) (storage.Location, error) {
	real, err := resolve(at)
	if err == nil && p.covers(real, write) {
		err = sqlerr.InsufficientPermissions.Errorf("%s is or holds some of the server's own files, which SQL cannot reach. Use another folder.", at)
	}
	return real, err
}

// checkWritable fails if files at or below a location must not be made, moved or deleted.
func (r *run) checkWritable(at storage.Location) error {
	_, err := r.engine().private.check(at, true)
	return err
}

// resolveFile is resolve with one system call for a file whose folder has been seen.
func resolveFile(at storage.Location, folders map[string]storage.Location) (real storage.Location, err error) {
	if _, local := at.FS.(storage.Local); !local {
		return at, nil
	}
	if info, err := os.Lstat(at.Path); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return resolve(at)
	}
	dir, name := filepath.Split(at.Path)
	folder, seen := folders[dir]
	if !seen {
		folder, err = resolve(storage.Location{FS: at.FS, Path: dir})
		folders[dir] = folder
	}
	return folder.Join(name), err
}
