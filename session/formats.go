package session

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/csv"
	"skep/storage/json"
	"skep/storage/orc"
	"skep/storage/parquet"
	"skep/storage/textual"
)

// options are those of a data source, by lower-case key.
type options map[string]string

func optionsOf(t *metastore.Table, extra ast.Properties) options {
	all := options{}
	for key, value := range t.Properties {
		if t.Serde != "" && isSerdeProperty(key) {
			all[strings.ToLower(key)] = value
		}
	}
	for key, value := range t.Options {
		all[strings.ToLower(key)] = value
	}
	for _, p := range extra {
		all[strings.ToLower(p.Key)] = p.Value
	}
	return all
}

// flag returns a boolean option, or otherwise if it is not given.
func (o options) flag(key string, otherwise bool) (bool, error) {
	switch value, given := o[strings.ToLower(key)]; {
	case !given:
		return otherwise, nil
	case strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return strings.EqualFold(value, "true"), nil
	default:
		return false, sqlerr.Unclassified.Errorf("The option %s takes true or false, not '%s'.", key, value)
	}
}

// formats finds file formats by name. A nil entry is a table format, or one that Spark reads and Skep does not.
var formats = map[string]func(*run, options) (storage.Format, error){
	"parquet": parquetFormat, "orc": orcFormat, "csv": textFormat(csv.New), "json": textFormat(json.New), "text": textFormat(textual.NewLineFormat),
	"avro": nil, "binaryfile": nil, "delta": nil, "iceberg": nil, "jdbc": nil, "xml": nil,
}

func formatName(provider string) string {
	return strings.TrimPrefix(strings.ToLower(provider), "org.apache.spark.sql.")
}

func isFormat(provider string) bool {
	_, known := formats[formatName(provider)]
	return known
}

func (r *run) format(t *metastore.Table, opts options) (storage.Format, error) {
	open := formats[formatName(t.Provider)]
	switch {
	case checkReadable(t) != nil:
		return nil, checkReadable(t)
	case t.Serde != "":
		open = serdeOf(t).open
	case !isFormat(t.Provider):
		return nil, sqlerr.DataSourceNotFound.Errorf("There is no data source '%s'. Check its spelling, or use parquet.", t.Provider)
	case isIceberg(t):
		return nil, errIcebergByPath
	case isLake(t):
		return nil, sqlerr.Unsupported("this statement on a folder of the format %s; use CREATE OR REPLACE TABLE %[1]s.`path`", t.Provider)
	case open == nil:
		return nil, sqlerr.Unsupported("the format %s; it reads and writes delta, iceberg, parquet, orc, csv, json and text", t.Provider)
	}
	return open(r, opts)
}

// tolerate makes a format skip the files that the options or the settings say to.
func (r *run) tolerate(format storage.Format, opts options) (storage.Format, error) {
	corrupt, err := opts.flag("ignoreCorruptFiles", r.settings.Bool(conf.IgnoreCorrupt))
	missing, missingErr := opts.flag("ignoreMissingFiles", r.settings.Bool(conf.IgnoreMissing))
	if corrupt || missing {
		format = &storage.Tolerant{Format: format, Corrupt: corrupt, Missing: missing, Warn: r.warn}
	}
	return format, firstError(err, missingErr)
}

func (r *run) warn(message string) { r.op.logf("WARNING: %s", message) }

func textFormat(open func(*textual.Options) (storage.Format, error)) func(*run, options) (storage.Format, error) {
	return func(r *run, opts options) (storage.Format, error) {
		session := textual.Session{
			Zone: datetime.ZoneOf(r.env.Zone), CaseSensitive: r.env.CaseSensitive, CorruptColumn: r.settings.Get(conf.CorruptColumn),
			Warn: r.warn,
		}
		if r.settings.Get("spark.sql.timestampType") == "TIMESTAMP_NTZ" {
			session.Timestamp = types.TimestampNTZ
		}
		return open(textual.NewOptions(opts, session))
	}
}

// localZone is the machine's, in which Spark's JVM would count the wall times of files.
var localZone = sync.OnceValues(func() (*time.Location, error) { return datetime.LoadZone(machineZone()) })

func parquetFormat(r *run, opts options) (storage.Format, error) {
	chosen, err := r.parquetOptions(opts)
	format, codecErr := parquet.New(chosen)
	return format, cmp.Or(err, codecErr)
}

func (r *run) parquetOptions(opts options) (parquet.Options, error) {
	settings := r.settings
	merge, err := opts.flag("mergeSchema", settings.Bool(conf.ParquetMerge))
	zone, zoneErr := localZone()
	calendar := func(option, setting string) parquet.Calendar {
		name := strings.ToUpper(cmp.Or(opts[strings.ToLower(option)], settings.Get(setting)))
		if !slices.Contains(conf.Lookup(setting).Choices, name) {
			err = sqlerr.Unclassified.Errorf("The option %s takes %s, not '%s'.", option, conf.Lookup(setting).Expects(), name)
		}
		return parquet.Calendar(name)
	}
	chosen := parquet.Options{
		Compression:   cmp.Or(opts["compression"], opts["parquet.compression"], settings.Get(conf.ParquetCodec)),
		CaseSensitive: settings.Bool(conf.CaseSensitive), MergeSchema: merge, BinaryAsString: settings.Bool(conf.ParquetAsString),
		Calendar: calendar("datetimeRebaseMode", conf.ParquetCalendar), Int96Calendar: calendar("int96RebaseMode", conf.Int96Calendar), Zone: zone,
	}
	return chosen, cmp.Or(err, zoneErr)
}

func orcFormat(r *run, opts options) (storage.Format, error) {
	merge, err := opts.flag("mergeSchema", r.settings.Bool(conf.OrcMerge))
	zone, zoneErr := localZone()
	format, codecErr := orc.New(orc.Options{
		Compression:   cmp.Or(opts["compression"], opts["orc.compress"], r.settings.Get(conf.OrcCodec)),
		CaseSensitive: r.settings.Bool(conf.CaseSensitive), MergeSchema: merge, Zone: zone,
	})
	return format, cmp.Or(err, zoneErr, codecErr)
}
