package session

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"skep/metastore"
	"skep/session/further"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/delta"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

// isLake reports whether a table has versions. The catalog holds only a copy of such a table's definition.
func isLake(t *metastore.Table) bool { return formatName(t.Provider) == "delta" || isIceberg(t) }

func (r *run) latestOf(t *metastore.Table, root storage.Location) (lake.Snapshot, error) {
	if isIceberg(t) {
		return r.openIceberg(t, root)
	}
	return delta.Open(r.ctx, root)
}

// lakeKey is the same for all names of one table. Two Iceberg tables may share a folder.
func lakeKey(t *metastore.Table, root storage.Location) string {
	if isIceberg(t) {
		return t.ID
	}
	return root.String()
}

// lakeTable is the version of a table that a statement sees.
type lakeTable struct {
	lake.Snapshot
	root  storage.Location
	files []storage.File // once listed

	mu    sync.Mutex
	reads [][]storage.Bound // what each scan wanted, which a commit that comes first must not have changed
}

func (l *lakeTable) noteRead(bounds []storage.Bound) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reads = append(l.reads, bounds)
}

// wasRead reports whether a scan would have opened a file.
func (l *lakeTable) wasRead(f storage.File) bool {
	def := l.Definition()
	return slices.ContainsFunc(l.reads, func(bounds []storage.Bound) bool {
		return !f.Record.Excludes(bounds) && !slices.ContainsFunc(bounds, func(b storage.Bound) bool {
			k := slices.Index(def.Partition, b.Column)
			return k >= 0 && (f.Partition[k].IsNull() || b.Excludes(def.Columns[b.Column].Type, f.Partition[k], f.Partition[k]))
		})
	})
}

// lakeOrAbsent returns the latest version of t as of the statement's first look.
func (r *run) lakeOrAbsent(t *metastore.Table) (*lakeTable, error) {
	root, err := storage.Locate(t.Location)
	if err != nil {
		return nil, err
	} else if known := r.reading.lakes[lakeKey(t, root)]; known != nil {
		return known, nil
	}
	if err := r.checkListed(t, []storage.File{{FS: root.FS, Path: root.Path}}); err != nil {
		return nil, err
	}
	snapshot, err := await(r, func() (lake.Snapshot, error) { return r.latestOf(t, root) })
	if err != nil {
		return nil, err
	}
	if r.reading.lakes == nil {
		r.reading.lakes = map[string]*lakeTable{}
	}
	l := &lakeTable{Snapshot: snapshot, root: root}
	r.reading.lakes[lakeKey(t, root)] = l
	return l, nil
}

func (r *run) lake(t *metastore.Table) (*lakeTable, error) {
	l, err := r.lakeOrAbsent(t)
	if err == nil && l.Version() == lake.Absent {
		return nil, sqlerr.DeltaMissingTable.Errorf("There is no %s table at %s. Check the path, or read plain files with parquet.`path`.", t.Provider, l.root)
	}
	return l, err
}

// defined returns t with a definition.
func defined(t *metastore.Table, def lake.Definition) *metastore.Table {
	now := *t
	now.Columns, now.Comment, now.Properties, now.PartitionedBy = metastore.Columns(def.Columns), def.Comment, def.Properties, nil
	if _, found := def.Properties[further.OwnerKey]; found && isIceberg(t) { // as in Spark, it does not show as a property
		now.Properties = maps.Clone(def.Properties)
		delete(now.Properties, further.OwnerKey)
	}
	for _, i := range namedPartitions(def) {
		now.PartitionedBy = append(now.PartitionedBy, def.Columns[i].Name)
	}
	return &now
}

// namedPartitions returns the columns that a table is partitioned by, unless it is also partitioned by more.
func namedPartitions(def lake.Definition) []int {
	if columns := partitionedAsIs(def); len(columns) >= len(def.Hidden) {
		return columns
	}
	return nil
}

// partitionedAsIs returns the columns to which a PARTITION clause may give values.
func partitionedAsIs(def lake.Definition) []int {
	columns := slices.Clone(def.Partition)
	for _, t := range def.Hidden {
		if t.Name == lake.Identity && len(t.Column) == 1 {
			columns = append(columns, slices.IndexFunc(def.Columns, func(c types.Field) bool { return c.Name == t.Column[0] }))
		}
	}
	return columns
}

// current returns t with the definition that its own log has, if it has one.
func (r *run) current(t *metastore.Table) (*metastore.Table, error) {
	if !isLake(t) {
		return t, nil
	}
	l, err := r.lake(t)
	if err != nil {
		return nil, err
	}
	return defined(t, l.Definition()), nil
}

// atPath returns the table that a name such as delta.`path` stands for, or nil.
func (r *run) atPath(name ast.Name) (*metastore.Table, error) {
	t := &metastore.Table{Kind: metastore.External, Database: name.Parts[0], Name: name.Last(), Provider: name.Parts[0]}
	if len(name.Parts) != 2 || !isLake(t) || storableName.MatchString(t.Name) {
		return nil, nil
	}
	at, err := storage.Locate(t.Name)
	if err != nil {
		return nil, err
	}
	t.Location = at.String()
	return t, nil
}

// tableOrPath is tableOrView for a command that also takes a table by its path.
func (r *run) tableOrPath(name ast.Name) (*metastore.Table, error) {
	t, err := r.atPath(name)
	if err != nil {
		return nil, err
	} else if t == nil {
		return r.tableOrView(name)
	}
	return r.current(t)
}

// namedLake finds the table of a command that plain files do not take.
func (r *run) namedLake(name ast.Name, command string) (*metastore.Table, *lakeTable, error) {
	t, err := r.tableOrPath(name)
	if err != nil {
		return nil, nil, err
	} else if !isLake(t) {
		return nil, nil, notALake(t, command)
	}
	l, err := r.lake(t)
	return t, l, err
}

func notALake(t *metastore.Table, command string) error {
	return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf(
		"%s takes a table in the Delta or Iceberg format, and %s is not one. Copy it with CREATE TABLE ... USING delta AS.", command, quoted(t))
}

func travels(opts options) bool {
	keys := slices.Collect(maps.Keys(opts))
	return slices.Contains(keys, analyzer.VersionOption) || slices.Contains(keys, analyzer.TimeOption)
}

// asOf returns the version that the options ask for.
func (r *run) asOf(l *lakeTable, opts options) (*lakeTable, error) {
	if !travels(opts) {
		return l, nil
	}
	text, byTime := opts[analyzer.TimeOption]
	at, isTime := datetime.ParseTimestamp(text, datetime.ZoneOf(r.env.Zone))
	version, notNumber := strconv.ParseInt(opts[analyzer.VersionOption], 10, 64)
	if named, isIceberg := l.Snapshot.(*iceberg.Snapshot); isIceberg && !byTime && notNumber != nil {
		snapshot, err := named.Named(r.ctx, opts[analyzer.VersionOption])
		return &lakeTable{Snapshot: snapshot, root: l.root}, err
	} else if byTime != isTime || byTime == (notNumber == nil) {
		return nil, sqlerr.InvalidTimeTravelSpec.Errorf("Time travel takes either a version's number or a timestamp, not '%s'.", opts[analyzer.VersionOption]+text)
	}
	snapshot, err := await(r, func() (_ lake.Snapshot, err error) {
		if byTime {
			if version, err = l.VersionAt(r.ctx, time.UnixMicro(at)); err != nil {
				return nil, err
			}
		}
		return l.At(r.ctx, version)
	})
	return &lakeTable{Snapshot: snapshot, root: l.root}, err
}

func (r *run) lakeFiles(t *metastore.Table, l *lakeTable) ([]storage.File, error) {
	if l.files != nil {
		return l.files, nil
	}
	found, err := await(r, func() (*storage.Discovery, error) { return l.Files(r.ctx) })
	if err != nil {
		return nil, err
	}
	def := l.Definition()
	if err := firstError(r.checkListed(t, slices.Concat(found.Files, found.Consulted)), r.setPartitionValues(found, metastore.Columns(def.Columns), def.Partition, r.task.Yield)); err != nil {
		return nil, err
	}
	l.files = found.Files
	return l.files, nil
}

// lakeSet describes l to a scan, which counts as a read of it.
func (r *run) lakeSet(t *metastore.Table, l *lakeTable, opts options) (set storage.FileSet, err error) {
	files, err := r.lakeFiles(t, l)
	parquet, optionsErr := r.parquetOptions(opts)
	if err := firstError(err, optionsErr); err != nil {
		return set, err
	}
	def := l.Definition()
	set = storage.FileSet{Listing: storage.Listed(files), Columns: def.Columns, Partition: def.Partition, Definition: strconv.FormatInt(l.Version(), 10) + l.Detail().Revision}
	set.Skip = func(bounds []storage.Bound) func(storage.File) bool {
		l.noteRead(bounds)
		return nil
	}
	if r.indexOf(metastore.Columns(set.Columns), storage.MetadataColumn) < 0 && !isIceberg(t) {
		set.Metadata = &storage.Metadata{RowIndex: true}
	}
	set.Format, err = l.Format(parquet)
	return set, err
}

func (r *run) openLake(t *metastore.Table, opts options) (*storage.FileTable, error) {
	l, err := r.lake(t)
	if err == nil {
		l, err = r.asOf(l, opts)
	}
	if err != nil {
		return nil, err
	}
	if feed, err := opts.flag("readChangeFeed", false); err != nil || feed {
		return nil, firstError(err, sqlerr.Unsupported("reading Delta's change data feed"))
	}
	if err := checkIcebergOptions(t, opts); err != nil {
		return nil, err
	}
	set, err := r.lakeSet(t, l, opts)
	return storage.NewFileTable(r.ctx, set), err
}

// rowTarget numbers l's files, as a further partition column, so that a join on the number skips whole files.
func (r *run) rowTarget(t *metastore.Table, l *lakeTable) (analyzer.RowTarget, error) {
	set, err := r.lakeSet(t, l, nil)
	target, files := analyzer.RowTarget{Name: fullName(t), Partition: set.Partition}, slices.Clone(l.files)
	if isIceberg(t) {
		target.Partition = constantColumns(l)
	}
	for i := range files {
		files[i].Partition = append(slices.Clip(files[i].Partition), types.IntValue(int64(i)))
	}
	set.Listing, set.Metadata = storage.Listed(files), &storage.Metadata{RowIndex: true, Bare: true}
	set.Partition = append(slices.Clip(set.Partition), len(set.Columns))
	set.Columns = append(slices.Clip(set.Columns), types.Field{Name: "#file", Type: types.BigInt})
	target.Searched = storage.NewFileTable(r.ctx, set)
	set.Skip = nil // to replace a file is a conflict of its own
	target.Copied = storage.NewFileTable(r.ctx, set)
	return target, err
}
