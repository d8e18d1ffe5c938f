package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/storage"
)

// Spark leaves it to the metastore to make, move and delete the folders of managed tables.

// makeFolder leaves one in a file system that Skep lacks to the client.
func (h *handler) makeFolder(ctx context.Context, location string) error {
	at, err := storage.Locate(location)
	if sqlerr.IsUnsupported(err) {
		return nil
	} else if err != nil || !at.Absent(ctx) {
		return err
	} else if err := h.CheckFolder(at); err != nil {
		return err
	}
	return at.FS.MakeDir(ctx, at.Path)
}

// protector says why a folder of owner's must be neither moved nor deleted, or returns "".
func (h *handler) protector(ctx context.Context, tx *metastore.Tx, at storage.Location, owner *metastore.Table) (string, error) {
	databases, err := tx.Databases(ctx)
	if err != nil {
		return "", err
	}
	folder := at.String() + "/"
	holds := func(location string) bool { return strings.HasPrefix(location+"/", folder) }
	switch home := slices.IndexFunc(databases, func(db metastore.Database) bool { return db.Name == owner.Database }); {
	case h.CheckFolder(at) != nil:
		return "it holds the server's own files", nil
	case holds(h.Warehouse) || slices.ContainsFunc(databases, func(db metastore.Database) bool { return holds(db.Location) }):
		return "it holds the warehouse or a database", nil
	case !strings.HasPrefix(folder, h.Warehouse+"/") && (home < 0 || !strings.HasPrefix(folder, databases[home].Location+"/")):
		return "it is neither in the warehouse nor in its database's folder", nil
	}
	claims, err := tx.Claims(ctx, at.String())
	for _, c := range claims {
		if c.TableID != owner.ID {
			return "it overlaps the location of the table " + c.Database + "." + c.Table, nil
		}
	}
	return "", err
}

// doomed are the folders to delete once a transaction has committed.
type doomed []storage.Location

func (h *handler) doom(ctx context.Context, tx *metastore.Tx, all *doomed, location string, owner *metastore.Table) error {
	at, err := storage.Locate(location)
	if err != nil {
		return err
	}
	reason, err := h.protector(ctx, tx, at, owner)
	if reason != "" {
		h.Log.Warn("kept the files of what was dropped by the metastore's port", "location", location, "because", reason)
	} else {
		*all = append(*all, at)
	}
	return err
}

// drop runs a change, and then deletes the folders that it has doomed.
func (h *handler) drop(ctx context.Context, change func(*metastore.Tx, *doomed) error) error {
	var all doomed
	err := h.Store.Update(ctx, func(tx *metastore.Tx) error { return change(tx, &all) })
	for i := 0; i < len(all) && err == nil; i++ {
		err = all[i].FS.RemoveAll(ctx, all[i].Path)
	}
	return failed(err)
}

// moveFolder moves one of a table's to a place that is free. It is the last step of a transaction, which its failure undoes.
func (h *handler) moveFolder(ctx context.Context, tx *metastore.Tx, owner *metastore.Table, source, target string) error {
	from, err := storage.Locate(source)
	if err != nil || source == target || from.Absent(ctx) {
		return err
	}
	to, err := storage.Locate(target)
	if err != nil {
		return err
	} else if err := h.CheckFolder(to); err != nil {
		return err
	}
	reason, err := h.protector(ctx, tx, from, owner)
	if err != nil {
		return err
	}
	writes, err := tx.CommitsAt(ctx, owner.Location)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(writes, func(c metastore.Commit) bool { return c.State == metastore.Committed }):
		reason = "it is being written"
	case from.FS != to.FS:
		reason = "that is in another file system"
	case reason == "" && !to.Absent(ctx) && !to.FS.Prune(ctx, to.Path):
		reason = "there are files there already"
	}
	if reason != "" {
		return fmt.Errorf("%s cannot be moved to %s, because %s", from, to, reason)
	}
	objects, ok := from.FS.(storage.ObjectStore)
	if !ok {
		return from.FS.Rename(ctx, from.Path, to.Path)
	}
	return moveObjects(ctx, objects, from, to)
}

// moveObjects moves back what it has moved if one fails.
func moveObjects(ctx context.Context, store storage.ObjectStore, from, to storage.Location) error {
	files, err := store.ReadTree(ctx, from.Path)
	for i := 0; i < len(files) && err == nil; i++ {
		if err = store.Rename(ctx, from.Join(files[i].Name).Path, to.Join(files[i].Name).Path); err == nil {
			continue
		}
		for _, f := range files[:i] {
			if undo := store.Rename(ctx, to.Join(f.Name).Path, from.Join(f.Name).Path); undo != nil {
				return fmt.Errorf("%w; some files of %s are left in %s", err, from, to)
			}
		}
	}
	return err
}
