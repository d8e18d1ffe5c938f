package session

import (
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

func (r *run) rename(t *metastore.Table, from, to ast.Name) error {
	next := *t
	if isTemporary(t) {
		views := r.temporaryViews(from)
		if len(to.Parts) > 1 && r.temporaryViews(to) != views {
			return sqlerr.Unclassified.Errorf("A temporary view cannot move to a database, as %s would have it.", to)
		}
		if next.Name = temporaryKey(r.env, to.Last()); !views.put(next.Name, &next, false) {
			return alreadyExists(&next)
		}
		if views.remove(t.Name); r.engine().cache.has(r.cacheKey(t)) {
			r.uncache(t)
			r.engine().cache.add(r.cacheKey(&next))
		}
		return nil
	}
	database, name, err := r.newName(t, to)
	if err != nil {
		return err
	}
	if t.Kind == metastore.Managed && !isLake(t) {
		return r.renameManaged(t, name)
	}
	return r.update(func(tx *metastore.Tx) error {
		_, err := r.putRenamed(tx, t, database, name, t.Location)
		return err
	})
}

// newName resolves a name within t's catalog. Only a further one lets a table change its database.
func (r *run) newName(t *metastore.Table, to ast.Name) (database, name string, err error) {
	if len(to.Parts) == 1 {
		to.Parts = nameIn(t.Database, to.Last())
	} else if isFurther(t.Database) && to.Parts[0] != catalogOf(t.Database) {
		to.Parts = append([]string{catalogOf(t.Database)}, to.Parts...)
	}
	database, name, err = r.qualify(r.env, to)
	if err = firstError(err, checkName(name)); err == nil && database != t.Database && !isFurther(t.Database) {
		err = sqlerr.Unclassified.Errorf("RENAME keeps %s in its database. Copy it with CREATE TABLE ... AS.", quoted(t))
	}
	return database, name, err
}

func (r *run) putRenamed(tx *metastore.Tx, t *metastore.Table, database, name, location string) (*metastore.Table, error) {
	next, err := r.reread(tx.Reader, t)
	if err != nil {
		return nil, err
	}
	next.Database, next.Name, next.Location = database, name, location
	if err := r.checkFree(tx.Reader, next); err != nil {
		return nil, err
	}
	return next, tx.PutTable(r.ctx, next)
}

// renameManaged moves the files to the new name's folder as a write does, so that a crash leaves one whole table.
func (r *run) renameManaged(t *metastore.Table, name string) error {
	from, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	to := from.Join("..", name)
	if err := r.wait(func() error { return r.engine().journal.Snapshot(r.ctx, from, func() error { return nil }) }); err != nil {
		return err
	}
	return r.commitFiles(to, nil, func(tx *metastore.Tx) (*storage.Moves, error) {
		reason, err := r.protector(tx.Reader, from, t, true)
		if err != nil || reason != "" {
			return nil, firstError(err, sqlerr.Unclassified.Errorf("The folder of %s cannot be moved, because %s.", quoted(t), reason))
		}
		next, err := r.putRenamed(tx, t, t.Database, name, to.String())
		if err != nil {
			return nil, err
		}
		if err := firstError(r.checkEmpty(next), r.checkMovable(tx, t)); err != nil {
			return nil, err
		}
		files, err := storage.List(r.ctx, from)
		moves := &storage.Moves{Prune: []string{from.Path}}
		for _, f := range files {
			moves.Publish = append(moves.Publish, storage.Move{From: f.Path, To: to.Join(strings.TrimPrefix(f.Path, from.Path)).Path})
		}
		for folder := range byFolder(files) {
			moves.Prune = append(moves.Prune, folder)
		}
		return moves, firstError(err, r.makeFolder(next))
	})
}

// checkMovable fails if moving t's files would lose some: those of a write that is half done, or of a partition
// that the catalog finds by a path within t's folder.
func (r *run) checkMovable(tx *metastore.Tx, t *metastore.Table) error {
	commits, err := tx.CommitsAt(r.ctx, t.Location)
	if err != nil || slices.ContainsFunc(commits, func(c metastore.Commit) bool { return c.State == metastore.Committed }) {
		return firstError(err, sqlerr.Unclassified.Errorf("%s is being written. Rename it when that is done.", quoted(t)))
	}
	partitions, err := tx.Partitions(r.ctx, t)
	for _, p := range partitions {
		if strings.HasPrefix(p.Location+"/", t.Location+"/") {
			return sqlerr.Unsupported("renaming a managed table whose partition %s has a location of its own inside it", types.Quote(p.Name))
		}
	}
	return err
}
