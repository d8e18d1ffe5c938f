package session

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/textual"
)

// open returns a table's files as they are now. A table without columns gets those that its files have.
func (r *run) open(t *metastore.Table, extra ast.Properties) (*storage.FileTable, error) {
	key := fmt.Sprintf("%q %q %q", fullName(t), []string{t.Provider, t.Location}, extra)
	if table := r.reading.tables[key]; table != nil {
		if listing, ok := table.Listing.(*partitionListing); ok {
			listing.shared = true
		}
		return table, nil
	}
	opts := optionsOf(t, extra)
	if err := checkReadable(t); err != nil {
		return nil, err
	} else if isLake(t) {
		return r.openLake(t, opts)
	}
	set := storage.FileSet{
		Distinct: distinctCounts(t), Definition: fmt.Sprint(t.Provider, t.Serde, opts),
		Skip: func(bounds []storage.Bound) func(storage.File) bool { return r.otherBuckets(t, bounds) },
	}
	var err error
	if set.Format, set.Backfill, err = r.readingFormat(t, opts); err != nil {
		return nil, err
	}
	if err := r.addListing(t, opts, &set); err != nil {
		return nil, err
	}
	if r.indexOf(metastore.Columns(set.Columns), storage.MetadataColumn) < 0 {
		set.Metadata = &storage.Metadata{RowIndex: serdeOf(t).source == "parquet"}
	}
	if r.reading.tables == nil {
		r.reading.tables = map[string]*storage.FileTable{}
	}
	r.reading.tables[key] = storage.NewFileTable(r.ctx, set)
	return r.reading.tables[key], nil
}

// readingFormat also returns the Backfill of a storage.FileSet.
func (r *run) readingFormat(t *metastore.Table, opts options) (format storage.Format, backfill map[int]types.Value, err error) {
	if format, err = r.format(t, opts); err == nil {
		format, backfill, err = r.backfilled(t, format)
	}
	if err == nil {
		format, err = r.tolerate(format, opts)
	}
	return format, backfill, err
}

// addListing gives set its files and columns. Only a table of many partitions is listed later, by its scans.
func (r *run) addListing(t *metastore.Table, opts options, set *storage.FileSet) error {
	if !isTemporary(t) && t.Partitions > 0 {
		many, err := await(r, func() (bool, error) { return r.store().HasMorePartitions(r.ctx, t, fewPartitions) })
		if many && err == nil {
			root, err := storage.Locate(t.Location)
			set.Listing = &partitionListing{run: r, table: t, root: root, opts: opts}
			set.Columns, set.Partition = metastore.Fields(t.Columns), partitionPositions(t)
			return err
		} else if err != nil {
			return err
		}
	}
	found, err := r.listTable(t, opts)
	if err != nil {
		return err
	}
	columns, partition, err := r.schemaOf(t, set.Format, found)
	if err != nil {
		return err
	}
	set.Listing, set.Columns, set.Partition = storage.Listed(found.Files), metastore.Fields(columns), partition
	return r.setPartitionValues(found, columns, partition, r.task.Yield)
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
	return found, r.acceptListing(t, root, opts, found)
}

// acceptListing checks and filters the files that were just listed, and keeps them readable for the statement.
func (r *run) acceptListing(t *metastore.Table, root storage.Location, opts options, found *storage.Discovery) error {
	if err := firstError(r.checkListed(t, found.Files), r.filterFiles(found, opts)); err != nil {
		return err
	}
	if len(found.Skipped) > 0 {
		remedy := "set the option recursiveFileLookup to read all folders"
		if !isTemporary(t) && t.Partitions > 0 {
			remedy = "MSCK REPAIR TABLE adds partition folders to the catalog"
		}
		r.op.logf("WARNING: %d files under %s were not read, such as %s; %s", len(found.Skipped), root, found.Skipped[0].Path, remedy)
	}
	if storage.Outlast(root, found.Files); isTemporary(t) {
		return nil
	}
	// Had the table been dropped or renamed meanwhile, the listing might lack files.
	_, err := await(r, func() (*metastore.Table, error) { return r.reread(r.store().Reader, t) })
	return err
}

// filterFiles applies the options that choose files by their names and times.
func (r *run) filterFiles(found *storage.Discovery, opts options) error {
	for option, side := range map[string]int{"modifiedBefore": -1, "modifiedAfter": 1} {
		text, given := opts[strings.ToLower(option)]
		if !given {
			continue
		}
		zone := textual.NewOptions(opts, textual.Session{Zone: datetime.ZoneOf(r.env.Zone)}).Zone
		limit, ok := datetime.ParseTimestamp(text, zone)
		if !ok {
			return sqlerr.Unclassified.Errorf("The option %s takes a time such as 2026-01-31T13:00:00, not '%s'.", option, text)
		}
		found.Keep(func(f storage.File) bool { return cmp.Compare(f.Modified.UnixMicro(), limit) == side })
	}
	if pattern := opts["pathglobfilter"]; pattern != "" {
		return found.Filter(pattern)
	}
	return nil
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
	partitions, err := r.store().Partitions(r.ctx, t)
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
		at, err := readableLocation(root, p)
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
		found.Add(files, partitionTexts(p.Name))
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

// checkAppendable fails if rows that are added to an unpartitioned table would lie beside partition folders,
// where no reader looks.
func (r *run) checkAppendable(t *metastore.Table) error {
	if t.Partitions > 0 || t.Kind == metastore.Managed {
		return nil
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	if entry, err := root.FS.Stat(r.ctx, root.Path); err != nil || !entry.IsDir {
		return nil // the write itself makes the folder, or says what is wrong
	}
	entries, err := await(r, func() ([]storage.Entry, error) { return root.FS.ReadDir(r.ctx, root.Path) })
	for _, e := range entries {
		if _, ok := storage.ParsePartitionKey(e.Name); ok && e.IsDir {
			return sqlerr.UnsupportedInsert.Sub("NOT_PARTITIONED").Errorf(
				"%s has partition folders such as %s. Write through a table that is PARTITIONED BY their columns.", root, e.Name)
		}
	}
	return err
}
