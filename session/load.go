package session

import (
	"io"
	"path"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
)

// loadData copies files into a Hive table as a write does. Without LOCAL, it then deletes the originals.
func (r *run) loadData(s *ast.LoadData) error {
	t, err := r.table(s.Table, "LOAD DATA")
	if err != nil {
		return err
	}
	if t.Serde == "" {
		return sqlerr.Unclassified.Errorf("LOAD DATA takes a table that is STORED AS, and %s is not. Use INSERT ... SELECT.", quoted(t))
	}
	w := &writing{table: t, overwrite: s.Overwrite}
	if w.static, err = r.partitionFilter(t, s.Partition); err != nil {
		return err
	}
	partition, err := r.partitionName(t, s.Partition)
	if err != nil {
		return err
	}
	sources, err := r.filesToLoad(s)
	if err != nil {
		return err
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	files := &storage.Write{}
	stage := func(stage storage.Stage) (err error) {
		files.Stage = stage
		for i := 0; i < len(sources) && err == nil; i++ {
			err = r.wait(func() error {
				return r.copyFile(sources[i], root, files.Adopt(partition, path.Base(sources[i].Path)).Staged)
			})
		}
		return err
	}
	if err := r.commitFiles(root, stage, func(tx *metastore.Tx) (*storage.Moves, error) { return r.publish(tx, w, root, files.Files()) }); err != nil {
		return err
	}
	for i := 0; i < len(sources) && !s.Local && err == nil; i++ {
		err = r.deleteFiles(sources[i].FS.URI(sources[i].Path), t)
	}
	return err
}

func (r *run) filesToLoad(s *ast.LoadData) ([]storage.File, error) {
	pattern, err := storage.Locate(s.Path)
	if err != nil {
		return nil, err
	}
	if _, local := pattern.FS.(storage.Local); s.Local && !local {
		return nil, sqlerr.Unclassified.Errorf("LOAD DATA LOCAL takes a path on the server's machine, not %s.", pattern)
	}
	found, err := await(r, func() (*storage.Discovery, error) {
		return r.listPath(pattern, options{"recursivefilelookup": "true"}, true)
	})
	if sqlerr.PathNotFound.Has(err) {
		return nil, sqlerr.LoadDataPathNotExists.Errorf("There is nothing at %s on the server. Check the path.", pattern)
	} else if err != nil {
		return nil, err
	}
	if len(found.Files) == 0 {
		return nil, sqlerr.LoadDataPathNotExists.Errorf("There are no files in %s.", strings.TrimSuffix(pattern.String(), "/"))
	}
	return found.Files, r.checkListed(&metastore.Table{Location: s.Path}, found.Files)
}

func (r *run) copyFile(from storage.File, root storage.Location, to string) error {
	source, err := from.FS.Open(r.ctx, from.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := root.FS.Create(r.ctx, to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, io.NewSectionReader(source, 0, from.Size))
	return firstError(err, copied.Close())
}
