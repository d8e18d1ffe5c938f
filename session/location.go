package session

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"skep/metastore"
	"skep/session/further"
	"skep/sql/sqlerr"
	"skep/storage"
)

// locationWithin returns the URI of a LOCATION clause. A relative path is within parent, as in Spark.
func locationWithin(parent, text string) (string, error) {
	if first, _, _ := strings.Cut(text, "/"); first != "" && !strings.Contains(first, ":") {
		text = parent + "/" + text
	}
	at, err := storage.Locate(text)
	if err != nil {
		return "", err
	}
	return at.String(), nil
}

// protector says why the files at a location must not be deleted, or returns "". The claims of owner, which may be
// nil, do not count. With inside set, a location within another table's is protected too.
func (r *run) protector(from metastore.Reader, at storage.Location, owner *metastore.Table, inside bool) (string, error) {
	if at.Holds(r.engine().warehouse) || slices.ContainsFunc(r.engine().further, func(c *further.Catalog) bool { return c.WarehouseWithin(at) }) {
		return "it holds the warehouse", nil
	}
	if r.checkWritable(at) != nil {
		return "it holds the server's own files", nil
	}
	claims, err := from.Claims(r.ctx, at.String())
	for _, c := range claims {
		within := strings.HasPrefix(c.Location, at.String()+"/")
		if (owner == nil || c.TableID != owner.ID) && (inside || within) {
			return "it overlaps the location of the table " + c.Database + "." + c.Table, nil
		}
	}
	return "", err
}

// deleteFiles deletes the folder of something that was dropped, unless it is protected.
func (r *run) deleteFiles(location string, owner *metastore.Table) error {
	at, err := storage.Locate(location)
	if err != nil {
		return err
	}
	// The folder is hidden in one step, while no table can be created there, and emptied at leisure.
	// An object store cannot do that; there, no table can be created until the folder is empty.
	hidden, free := at.Join("..", ".dropped-"+uuid.NewString()), false
	if _, ok := at.FS.(storage.ObjectStore); ok {
		hidden = at
	}
	if err := r.update(func(tx *metastore.Tx) error {
		reason, err := r.protector(tx.Reader, at, owner, true)
		if err != nil || at.Absent(r.ctx) {
			return err
		}
		databases, err := tx.Databases(r.ctx)
		if slices.ContainsFunc(databases, func(db metastore.Database) bool { return strings.HasPrefix(db.Location+"/", location+"/") }) {
			reason = "it holds a database"
		}
		if err != nil || reason != "" {
			r.op.logf("WARNING: the files at %s were kept, because %s", at, reason)
			return err
		}
		if free = true; hidden == at {
			return nil
		}
		return at.FS.Rename(r.ctx, at.Path, hidden.Path)
	}); err != nil || !free {
		return err
	}
	return r.wait(func() error { return at.FS.RemoveAll(r.ctx, hidden.Path) })
}

// checkEmpty fails if a new table would take over, and one day delete, files that are there already.
func (r *run) checkEmpty(t *metastore.Table) error {
	at, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	files, err := storage.List(r.ctx, at)
	if err != nil || len(files) == 0 {
		return err
	}
	return sqlerr.LocationAlreadyExists.Errorf(
		"There are files at %s already. Remove them, choose another name or location for %s, or read them with CREATE TABLE ... LOCATION.", at, quoted(t))
}
