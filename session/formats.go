package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/csv"
	"skep/storage/json"
	"skep/storage/parquet"
	"skep/storage/textual"
)

// options are those of a data source, by lower-case key.
type options map[string]string

func optionsOf(t *metastore.Table, extra ast.Properties) options {
	all := options{}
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

// refuse fails if an option that would change answers, and is not honoured, has other than the given value.
func (o options) refuse(harmless map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(harmless)) {
		if value, given := o[strings.ToLower(key)]; given && !strings.EqualFold(value, harmless[key]) {
			return sqlerr.Unsupported("the option %s = '%s'", key, value)
		}
	}
	return nil
}

// formats finds file formats by name. A nil entry is one that Spark reads and Skep does not.
var formats = map[string]func(*run, options) (storage.Format, error){
	"parquet": parquetFormat, "csv": textFormat(csv.New), "json": textFormat(json.New), "text": textFormat(textual.NewLineFormat),
	"avro": nil, "binaryfile": nil, "delta": nil, "hive": nil, "iceberg": nil, "jdbc": nil, "orc": nil, "textfile": nil, "xml": nil,
}

func formatName(provider string) string {
	return strings.TrimPrefix(strings.ToLower(provider), "org.apache.spark.sql.")
}

func isFormat(provider string) bool {
	_, known := formats[formatName(provider)]
	return known
}

func (r *run) format(provider string, opts options) (storage.Format, error) {
	if !isFormat(provider) {
		return nil, sqlerr.DataSourceNotFound.Errorf("There is no data source '%s'. Check its spelling, or use parquet.", provider)
	}
	open := formats[formatName(provider)]
	if open == nil {
		return nil, sqlerr.Unsupported("the format %s; it reads and writes parquet, csv, json and text", provider)
	}
	if err := opts.refuse(map[string]string{
		"modifiedBefore": "", "modifiedAfter": "", "ignoreCorruptFiles": "false", "ignoreMissingFiles": "false",
	}); err != nil {
		return nil, err
	}
	return open(r, opts)
}

func textFormat(open func(*textual.Options) (storage.Format, error)) func(*run, options) (storage.Format, error) {
	return func(r *run, opts options) (storage.Format, error) {
		session := textual.Session{
			Zone: datetime.ZoneOf(r.env.Zone), CaseSensitive: r.env.CaseSensitive, CorruptColumn: r.settings.Get(conf.CorruptColumn),
			Warn: func(message string) { r.op.logf("WARNING: %s", message) },
		}
		if r.settings.Get("spark.sql.timestampType") == "TIMESTAMP_NTZ" {
			session.Timestamp = types.TimestampNTZ
		}
		return open(textual.NewOptions(opts, session))
	}
}

func parquetFormat(r *run, opts options) (storage.Format, error) {
	settings := r.settings
	merge, err := opts.flag("mergeSchema", settings.Bool(conf.ParquetMerge))
	if err := firstError(err, opts.refuse(map[string]string{"datetimeRebaseMode": "CORRECTED", "int96RebaseMode": "CORRECTED"})); err != nil {
		return nil, err
	}
	return parquet.New(parquet.Options{
		Compression:   strings.ToLower(cmp.Or(opts["compression"], opts["parquet.compression"], settings.Get(conf.ParquetCodec))),
		CaseSensitive: settings.Bool(conf.CaseSensitive), MergeSchema: merge, BinaryAsString: settings.Bool(conf.ParquetAsString),
	})
}

// provider returns the format that USING or STORED AS names, or the default.
func (r *run) provider(using string, hive ast.HiveFormat) (string, error) {
	if hive.Delimited || hive.Serde != "" || hive.InputFormat != "" {
		return "", sqlerr.Unsupported("ROW FORMAT and INPUTFORMAT; write USING parquet")
	}
	if strings.EqualFold(using, "hive") {
		using = ""
		hive.StoredAs = cmp.Or(hive.StoredAs, "hive")
	}
	return cmp.Or(using, strings.ToLower(hive.StoredAs), r.settings.Get(conf.DefaultSource)), nil
}
