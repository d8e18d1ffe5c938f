package session

import (
	"path"
	"strings"

	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/storage"
)

// partitionFolders is where a table's partitions are, by name.
type partitionFolders struct {
	root  storage.Location
	known map[string]storage.Location
}

// partitionFolders reads the catalog, or for a temporary view, the folders.
func (r *run) partitionFolders(tx *metastore.Tx, t *metastore.Table, root storage.Location) (partitionFolders, error) {
	folders := partitionFolders{root, map[string]storage.Location{}}
	var partitions []metastore.Partition
	var err error
	if t.Partitions > 0 && isTemporary(t) {
		partitions, err = r.findPartitions(t, root, nil)
	} else if t.Partitions > 0 {
		partitions, err = tx.Partitions(r.ctx, t.ID)
	}
	for _, p := range partitions {
		if folders.known[p.Name], err = partitionLocation(root, p); err != nil {
			break
		}
	}
	return folders, err
}

// writable returns the folder of a partition, new or not. A commit is renames, which cannot leave a file system.
func (f partitionFolders) writable(name string) (storage.Location, error) {
	at, known := f.known[name]
	if !known {
		at = f.root.Join(name)
	}
	if !f.root.Holds(at) {
		return at, sqlerr.Unsupported("writing to the partition %s, whose location %s is outside its table's", name, at)
	}
	return at, nil
}

// replace adds to moves the files that an overwrite takes away, and drops the partitions that it leaves without rows.
func (r *run) replace(tx *metastore.Tx, w *writing, folders partitionFolders, written map[string]bool, moves *storage.Moves) error {
	t := w.table
	if t.Partitions == 0 {
		return r.retire(tx, t, folders.root, folders.root, moves)
	}
	for name := range written {
		if _, known := folders.known[name]; !known {
			// Its folder may hold files that the catalog does not know, and they must not join the new ones.
			folders.known[name] = folders.root.Join(name)
		}
	}
	for name := range folders.known {
		if !w.static.matches(name) || w.dynamic && !written[name] {
			continue
		}
		at, err := folders.writable(name)
		if err == nil {
			err = r.retire(tx, t, folders.root, at, moves)
		}
		if err == nil && !written[name] && !w.keepPartitions && !isTemporary(t) {
			err = tx.DeletePartition(r.ctx, t.ID, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// retire adds to moves the files in and below one folder of a table.
func (r *run) retire(tx *metastore.Tx, t *metastore.Table, root, at storage.Location, moves *storage.Moves) error {
	files, err := storage.List(r.ctx, at)
	if err != nil || len(files) == 0 {
		return err
	}
	if reason, err := r.protector(tx.Reader, at, t, false); err != nil || reason != "" {
		return firstError(err, sqlerr.UnsupportedOverwrite.Sub("PATH").Errorf("%s cannot be overwritten, because %s.", at, reason))
	}
	moves.Retire = append(moves.Retire, storage.Retire(root, files)...)
	for folder := range byFolder(files) {
		if strings.HasPrefix(folder, path.Clean(root.Path)+"/") {
			moves.Prune = append(moves.Prune, folder)
		}
	}
	return nil
}
