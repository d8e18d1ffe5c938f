package session

import (
	"errors"
	"path"
	"strings"
	"time"

	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/storage"
)

// publish changes the catalog for a write, and returns what to do to the files.
func (r *run) publish(tx *metastore.Tx, w *writing, root storage.Location, files []*storage.Written) (*storage.Moves, error) {
	t := w.table
	if err := r.claim(tx, w); err != nil {
		return nil, err
	}
	folders, err := r.partitionFolders(tx, t, root)
	if err != nil {
		return nil, err
	}
	written := map[string]bool{}
	if len(w.static) == t.Partitions && t.Partitions > 0 && !w.keepPartitions {
		written[w.static.name(t)] = true // a partition that is named in full exists even without rows
	}
	moves := &storage.Moves{}
	for _, f := range files {
		if (storage.Location{FS: root.FS, Path: f.Staged}).Absent(r.ctx) {
			return nil, sqlerr.TaskWriteFailed.Errorf("%s was deleted while it was being written. Nothing was changed.", root)
		}
		written[f.Partition] = true
		folder, err := folders.writable(f.Partition)
		if err != nil {
			return nil, err
		}
		moves.Publish = append(moves.Publish, storage.Move{From: f.Staged, To: folder.Join(f.Name).Path})
	}
	if w.overwrite {
		if err := r.replace(tx, w, folders, written, moves); err != nil {
			return nil, err
		}
	}
	for name := range written {
		if t.Partitions > 0 && !isTemporary(t) {
			err = errors.Join(err, r.addPartition(tx, t, metastore.Partition{Name: name, CreatedMs: time.Now().UnixMilli()}))
		}
	}
	return moves, err
}

// claim creates the table of a write, or checks that it is still as the write found it.
func (r *run) claim(tx *metastore.Tx, w *writing) error {
	switch t := w.table; {
	case w.create:
		if err := firstError(r.checkFree(tx.Reader, t), r.checkEmpty(t)); err != nil {
			return err
		}
		return r.putNew(tx, t)
	case !isTemporary(t):
		now, err := r.reread(tx.Reader, t)
		if err != nil || now.Statistics == nil {
			return err
		}
		now.Statistics = nil
		return tx.PutTable(r.ctx, now)
	}
	return nil
}

// partitionFolders is where a table's partitions are, by name.
type partitionFolders struct {
	root  storage.Location
	known map[string]storage.Location
	check func(storage.Location) error // that a folder may be written
}

// partitionFolders reads the catalog, or for a temporary view, the folders.
func (r *run) partitionFolders(tx *metastore.Tx, t *metastore.Table, root storage.Location) (partitionFolders, error) {
	folders := partitionFolders{root, map[string]storage.Location{}, r.checkWritable}
	var partitions []metastore.Partition
	var err error
	if t.Partitions > 0 && isTemporary(t) {
		partitions, err = r.findPartitions(t, root, nil)
	} else if t.Partitions > 0 {
		partitions, err = tx.Partitions(r.ctx, t)
	}
	for _, p := range partitions {
		if folders.known[p.Name], err = readableLocation(root, p); err != nil {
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
	if at.FS != f.root.FS {
		return at, sqlerr.Unsupported("writing to the partition %s, whose location %s is in another file system than its table's", name, at)
	}
	return at, f.check(at)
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
			err = tx.DeletePartition(r.ctx, t, name)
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
