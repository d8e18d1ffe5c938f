package session

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skep/conf"
	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/parser"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/iceberg"
)

var textMap = types.MapOf(types.String, types.String)

// procedures are Iceberg's, with Spark's parameters in Spark's order.
var procedures map[string]procedure

func init() {
	table := parameter{"table", types.String}
	procedures = map[string]procedure{
		"rewrite_data_files": {[]parameter{table, {"strategy", types.String}, {"sort_order", nil}, {"options", textMap}, {"where", types.String}}, 1, (*run).rewriteDataFiles},
		"expire_snapshots": {[]parameter{
			table, {"older_than", types.Timestamp}, {"retain_last", types.Int}, {"max_concurrent_deletes", types.Int}, {"stream_results", types.Boolean},
			{"snapshot_ids", types.ArrayOf(types.BigInt)}, {"clean_expired_metadata", nil},
		}, 1, (*run).expireSnapshots},
		"remove_orphan_files": {[]parameter{
			table, {"older_than", types.Timestamp}, {"location", nil}, {"dry_run", types.Boolean}, {"max_concurrent_deletes", types.Int}, {"file_list_view", nil},
			{"equal_schemes", nil}, {"equal_authorities", nil}, {"prefix_mismatch_mode", nil},
		}, 1, (*run).removeOrphanFiles},
		"rollback_to_snapshot": {[]parameter{table, {"snapshot_id", types.BigInt}}, 2, (*run).rollBack},
		"register_table":       {[]parameter{table, {"metadata_file", types.String}}, 2, (*run).registerTable},
	}
}

// compactionOf reads the arguments of rewrite_data_files.
func (r *run) compactionOf(args map[string]types.Value) (how compaction, err error) {
	if strategy := args["strategy"]; !strategy.IsNull() && !strings.EqualFold(strategy.Str(), "binpack") {
		return how, sqlerr.Unsupported("the strategy '%s' of rewrite_data_files; it has binpack", strategy.Str())
	}
	if where := args["where"]; !where.IsNull() {
		if how.where, err = parser.ParseExpr(where.Str(), analyzer.ParserOptions(r.env)); err != nil {
			return how, sqlerr.Unplaced(err)
		}
	}
	numbers, all := map[string]int64{"target-file-size-bytes": 512 << 20, "min-file-size-bytes": 0, "min-input-files": 5}, false
	for pair := range slices.Chunk(args["options"].Elems(), 2) {
		key, text := pair[0].Str(), pair[1].Str()
		switch _, isNumber := numbers[key]; {
		case isNumber:
			if numbers[key], err = strconv.ParseInt(text, 10, 64); err != nil || numbers[key] < 1 {
				return how, sqlerr.IcebergInvalidArgument.Errorf("The option %s takes a whole number above 0, not '%s'.", key, text)
			}
		case key == "rewrite-all":
			if all, err = (options{key: text}).flag(key, false); err != nil {
				return how, err
			}
		case key != "max-concurrent-file-group-rewrites" && !strings.HasPrefix(key, "partial-progress."): // these say only how a cluster shares the work
			return how, sqlerr.Unsupported("the option %s of rewrite_data_files", key)
		}
	}
	how.fileBytes, how.small, how.least = numbers["target-file-size-bytes"], numbers["min-file-size-bytes"], max(2, int(numbers["min-input-files"]))
	if all {
		how.small, how.least = math.MaxInt64, 1
	} else if how.small == 0 {
		how.small = how.fileBytes / 4 * 3
	}
	return how, nil
}

func (r *run) rewriteDataFiles(c procedureCall) (*Rows, error) {
	needed := toModify
	if !c.args["where"].IsNull() { // it reads the table
		needed = toSelect
	}
	t, l, err := c.target(needed)
	if err != nil {
		return nil, err
	}
	how, err := r.compactionOf(c.args)
	if err != nil {
		return nil, err
	}
	change, err := r.compact(t, l, how)
	count := func(name string, n int) cell { return cellOf(name, types.Int, types.IntValue(int64(n))) }
	return new(Rows).addCells(
		count("rewritten_data_files_count", len(change.Removed)), count("added_data_files_count", len(change.Added)),
		cellOf("rewritten_bytes_count", types.BigInt, types.IntValue(storage.TotalSize(change.Removed))), count("failed_data_files_count", 0),
	), err
}

func (r *run) expireSnapshots(c procedureCall) (*Rows, error) {
	t, l, err := c.target(toOwn)
	if err != nil {
		return nil, err
	}
	expiry := iceberg.Expiry{RetainLast: int(c.args["retain_last"].Int())}
	if !c.args["retain_last"].IsNull() && expiry.RetainLast < 1 {
		return nil, sqlerr.IcebergInvalidArgument.Errorf("retain_last must be at least 1.")
	} else if at := c.args["older_than"]; !at.IsNull() {
		expiry.OlderThan = time.UnixMicro(at.Int())
	}
	for _, id := range c.args["snapshot_ids"].Elems() {
		expiry.IDs = append(expiry.IDs, id.Int())
	}
	if err := r.checkOwnsFolder(t, l); err != nil {
		return nil, err
	}
	unused, err := await(r, func() (map[iceberg.Role][]storage.File, error) {
		return l.Snapshot.(*iceberg.Snapshot).Expire(r.ctx, expiry)
	})
	if err != nil {
		return nil, err
	}
	var garbage []storage.File
	var counts [iceberg.Statistics + 1]int64
	for role, files := range unused {
		within, err := r.withinFolder(l, files)
		if err != nil {
			return nil, err
		}
		garbage, counts[role] = append(garbage, within...), int64(len(within))
	}
	return countRow([]string{
		"deleted_data_files_count", "deleted_position_delete_files_count", "deleted_equality_delete_files_count",
		"deleted_manifest_files_count", "deleted_manifest_lists_count", "deleted_statistics_files_count",
	}, counts[:]...), r.deleteGarbage(l, garbage)
}

// withinFolder returns those of a table's files that may be deleted, since metadata can name any file.
func (r *run) withinFolder(l *lakeTable, files []storage.File) ([]storage.File, error) {
	within, err := reallyWithin(l.root, slices.DeleteFunc(slices.Clone(files), func(f storage.File) bool {
		return !strings.HasPrefix(f.FS.URI(f.Path), l.root.String()+"/")
	}))
	if err == nil && len(within) < len(files) {
		r.op.logf("WARNING: %d files that the table no longer needs were kept, because they are outside its folder", len(files)-len(within))
	}
	return within, err
}

// youngestOrphan is the least age that remove_orphan_files takes, as in Spark.
const youngestOrphan = 24 * time.Hour

func (r *run) removeOrphanFiles(c procedureCall) (*Rows, error) {
	t, l, err := c.target(toOwn)
	if err != nil {
		return nil, err
	}
	age, err := l.Retention()
	if at := c.args["older_than"]; !at.IsNull() {
		age = time.Since(time.UnixMicro(at.Int()))
	}
	if err != nil || age < youngestOrphan && r.settings.Bool(conf.RetentionCheck) {
		return nil, firstError(err, retentionTooShort(t, youngestOrphan))
	}
	orphans, err := r.garbageOf(t, l, time.Now().Add(-age))
	rows := newRows("orphan_file_location")
	for _, f := range orphans {
		rows.add(f.FS.URI(f.Path))
	}
	if err != nil || c.args["dry_run"].Bool() {
		return rows, err
	}
	return rows, r.deleteGarbage(l, orphans)
}

func (r *run) rollBack(c procedureCall) (*Rows, error) {
	t, l, err := c.target(toOwn)
	if err != nil {
		return nil, err
	}
	earlier, err := r.asOf(l, options{analyzer.VersionOption: strconv.FormatInt(c.args["snapshot_id"].Int(), 10)})
	if err != nil {
		return nil, err
	}
	_, _, err = r.goBack(t, l, earlier)
	return countRow([]string{"previous_snapshot_id", "current_snapshot_id"}, l.Version(), earlier.Version()), err
}

// registerTable makes an external table, so that to drop it leaves its files.
func (r *run) registerTable(c procedureCall) (*Rows, error) {
	uri := c.args["metadata_file"].Str()
	at, err := storage.Locate(uri)
	if err := cmp.Or(err, c.create(c.of, false), c.placing(c.of.Parts[:len(c.of.Parts)-1]), r.checkPath(c.who, uri, toSelect)); err != nil {
		return nil, err
	}
	t, _, err := r.newTable(c.of)
	if err != nil {
		return nil, err
	} else if strings.HasPrefix(at.String(), "file:") { // a path may be relative
		uri = at.String()
	}
	t.Kind, t.Provider, t.Metadata, t.Location = metastore.External, icebergFormat, uri, at.String()
	if err := r.checkListed(t, []storage.File{{FS: at.FS, Path: at.Path}}); err != nil {
		return nil, err
	}
	metadata, err := await(r, func() (*iceberg.Metadata, error) { return iceberg.ReadMetadata(r.ctx, uri) })
	if err == nil {
		at, err = storage.Locate(metadata.Location())
	}
	if err == nil {
		t.Location = at.String()
		err = r.checkPath(c.who, t.Location, toSelect)
	}
	if err != nil {
		return nil, err
	}
	l, err := await(r, func() (*iceberg.Snapshot, error) { return iceberg.Open(r.ctx, at, &iceberg.Pointer{At: uri}) })
	if err := firstError(err, r.checkListed(t, []storage.File{{FS: at.FS, Path: at.Path}})); err != nil {
		return nil, err
	}
	rows := countRow([]string{"current_snapshot_id", "total_records_count", "total_data_files_count"}, l.Version(), 0, 0)
	history, err := l.History(r.ctx, 1)
	for i, key := range []string{"total-records", "total-data-files"} {
		if len(history) == 0 {
			clear(rows.Values[0])
		} else if n, unknown := strconv.ParseInt(history[0].Metrics[key], 10, 64); unknown == nil {
			rows.Values[0][i+1] = types.IntValue(n)
		} else {
			rows.Values[0][i+1] = types.Null
		}
	}
	return rows, firstError(err, r.registerLake(t, l.Definition(), l.Definition()))
}
