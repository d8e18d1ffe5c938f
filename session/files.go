package session

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// open returns a table's files as they are now. A table without columns gets those that its files have.
func (r *run) open(t *metastore.Table, extra ast.Properties) (*storage.FileTable, error) {
	key := fmt.Sprintf("%q %q %q", fullName(t), []string{t.Provider, t.Location}, extra)
	if table := r.opened[key]; table != nil {
		return table, nil
	}
	opts := optionsOf(t, extra)
	format, err := r.format(t.Provider, opts)
	if err != nil {
		return nil, err
	}
	found, err := r.listTable(t, opts)
	if err != nil {
		return nil, err
	}
	if !isTemporary(t) {
		// Had the table been dropped or renamed meanwhile, the listing might lack files.
		if _, err := await(r, func() (*metastore.Table, error) { return r.reread(r.store().Reader, t) }); err != nil {
			return nil, err
		}
	}
	data, partition, err := r.schemaOf(t, format, found)
	if err != nil {
		return nil, err
	}
	if err := r.setPartitionValues(found, partition); err != nil {
		return nil, err
	}
	if r.opened == nil {
		r.opened = map[string]*storage.FileTable{}
	}
	r.opened[key] = storage.NewFileTable(r.ctx, format, data, partition, found.Files)
	r.opened[key].Distinct = distinctCounts(t)
	return r.opened[key], nil
}

// listTable lists a table's files with no write half done.
func (r *run) listTable(t *metastore.Table, opts options) (found *storage.Discovery, err error) {
	if t.Location == "" {
		return &storage.Discovery{}, nil // a temporary view with columns and no path
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return nil, err
	}
	err = r.wait(func() error {
		return r.engine().journal.Snapshot(r.ctx, root, func() (err error) {
			if !isTemporary(t) && t.Partitions > 0 {
				found, err = r.listPartitions(t, root)
			} else {
				found, err = r.listPath(root, opts, isTemporary(t))
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	if pattern := opts["pathglobfilter"]; pattern != "" {
		if err := found.Filter(pattern); err != nil {
			return nil, err
		}
	}
	if len(found.Skipped) > 0 {
		remedy := "set the option recursiveFileLookup to read all folders"
		if !isTemporary(t) && t.Partitions > 0 {
			remedy = "MSCK REPAIR TABLE adds partition folders to the catalog"
		}
		r.op.logf("WARNING: %d files under %s were not read, such as %s; %s", len(found.Skipped), root, found.Skipped[0].Path, remedy)
	}
	storage.Outlast(root, found.Files)
	return found, nil
}

// listPath lists a folder, or with isPattern a glob that must match, and discovers partition folders.
func (r *run) listPath(root storage.Location, opts options, isPattern bool) (*storage.Discovery, error) {
	recursive, err := opts.flag("recursiveFileLookup", false)
	roots := []storage.Location{root}
	if isPattern && err == nil {
		roots, err = storage.Glob(r.ctx, root)
	}
	if err != nil {
		return nil, err
	}
	var files []storage.File
	for _, at := range roots {
		some, err := storage.List(r.ctx, at)
		if err != nil {
			return nil, err
		}
		files = append(files, some...)
	}
	if recursive {
		return &storage.Discovery{Files: files, Values: make([][]string, len(files))}, nil
	}
	bases := roots
	if text := opts["basepath"]; text != "" {
		base, err := storage.Locate(text)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(roots, func(at storage.Location) bool { return !base.Holds(at) }); i >= 0 {
			return nil, sqlerr.Unclassified.Errorf("The basePath %s does not hold %s.", base, roots[i])
		}
		bases = []storage.Location{base}
	}
	return storage.Discover(files, roots, bases)
}

// listPartitions lists the partitions that the catalog knows. Other files in the table's folder are Skipped.
func (r *run) listPartitions(t *metastore.Table, root storage.Location) (*storage.Discovery, error) {
	partitions, err := r.store().Partitions(r.ctx, t.ID)
	if err != nil {
		return nil, err
	}
	all, err := storage.List(r.ctx, root)
	if err != nil {
		return nil, err
	}
	folders, known := byFolder(all), map[string]bool{}
	found := &storage.Discovery{Columns: columnNames(t.PartitionColumns())}
	for _, p := range partitions {
		at, err := partitionLocation(root, p)
		if err != nil {
			return nil, err
		}
		files := folders[at.Path]
		if p.Location != "" {
			if files, err = storage.List(r.ctx, at); err != nil {
				return nil, err
			}
			files = byFolder(files)[at.Path]
		}
		known[at.Path] = true
		values := partitionTexts(p.Name)
		for _, f := range files {
			found.Files, found.Values = append(found.Files, f), append(found.Values, values)
		}
	}
	found.Skipped = slices.DeleteFunc(all, func(f storage.File) bool { return known[path.Dir(f.Path)] })
	return found, nil
}

func byFolder(files []storage.File) map[string][]storage.File {
	folders := map[string][]storage.File{}
	for _, f := range files {
		folders[path.Dir(f.Path)] = append(folders[path.Dir(f.Path)], f)
	}
	return folders
}

func columnNames(columns []metastore.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// sameName compares the names of columns.
func (r *run) sameName(a, b string) bool {
	return a == b || !r.env.CaseSensitive && strings.EqualFold(a, b)
}

func (r *run) indexOf(columns []metastore.Column, name string) int {
	return slices.IndexFunc(columns, func(c metastore.Column) bool { return r.sameName(c.Name, name) })
}

// schemaOf returns the data and partition columns of a table over the files that were found.
func (r *run) schemaOf(t *metastore.Table, format storage.Format, found *storage.Discovery) (data, partition []types.Field, err error) {
	if len(t.Columns) == 0 {
		return r.inferSchema(t, format, found)
	}
	if t.Partitions == 0 && !slices.ContainsFunc(found.Columns, func(name string) bool { return r.indexOf(t.Columns, name) >= 0 }) {
		return metastore.Fields(t.Columns), nil, nil
	}
	if len(found.Files) > 0 && !slices.EqualFunc(found.Columns, columnNames(t.PartitionColumns()), strings.EqualFold) {
		return nil, nil, sqlerr.ConflictingPartitionColumnNames.Errorf(
			"The folders of %s are partitioned by %v, and %s by %v. Create it again with the folders' columns.",
			t.Location, found.Columns, quoted(t), columnNames(t.PartitionColumns()))
	}
	return metastore.Fields(t.DataColumns()), metastore.Fields(t.PartitionColumns()), nil
}

func (r *run) inferSchema(t *metastore.Table, format storage.Format, found *storage.Discovery) (data, partition []types.Field, err error) {
	if len(found.Files) == 0 {
		return nil, nil, sqlerr.UnableToInferSchema.Errorf(
			"There are no %s files directly in %s or in partition folders there. Check the path, or give the columns.", t.Provider, t.Location)
	}
	if data, err = format.InferSchema(r.ctx, found.Files); err != nil {
		return nil, nil, err
	}
	for k, name := range found.Columns {
		if r.indexOf(metastore.Columns(data), name) >= 0 {
			return nil, nil, sqlerr.Unsupported("inferring the schema of files that also hold their partition column %s; give the columns", name)
		}
		partition = append(partition, types.Field{Name: name, Type: r.inferPartitionType(found.Values, k)})
	}
	return data, partition, nil
}

// describeFiles gives t the columns of its files if it has none, and makes discovered partition columns its last.
func (r *run) describeFiles(t *metastore.Table) error {
	opts := optionsOf(t, nil)
	format, err := r.format(t.Provider, opts)
	if err != nil {
		return err
	}
	found, err := r.listTable(t, opts)
	if err != nil {
		return err
	}
	t.Partitions = len(found.Columns)
	if len(t.Columns) == 0 {
		data, partition, err := r.inferSchema(t, format, found)
		t.Columns = metastore.Columns(slices.Concat(data, partition))
		return err
	}
	for k, name := range found.Columns {
		column := metastore.Column{Field: types.Field{Name: name, Type: r.inferPartitionType(found.Values, k)}}
		if i := r.indexOf(t.Columns, name); i >= 0 {
			column = t.Columns[i]
			t.Columns = slices.Delete(t.Columns, i, i+1)
		}
		t.Columns = append(t.Columns, column)
	}
	return nil
}
