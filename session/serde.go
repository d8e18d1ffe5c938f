package session

import (
	"cmp"
	"slices"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/hivetext"
)

const hiveProvider = metastore.HiveProvider

// serde is one of Hive's ways to store a table.
type serde struct {
	storedAs             string
	class, input, output string
	source               string // the data source that reads the same files, if any
	open                 func(*run, options) (storage.Format, error)
}

func newSerde(storedAs string, f metastore.Format, source string, open func(*run, options) (storage.Format, error)) serde {
	return serde{storedAs, f.Serde, f.Input, f.Output, source, open}
}

var (
	lazySimple, openCSV = metastore.TextFormat.Serde, metastore.OpenCSVFormat.Serde

	serdes = []serde{
		newSerde("textfile", metastore.TextFormat, "", textFormat(hivetext.NewDelimited)),
		newSerde("textfile", metastore.OpenCSVFormat, "", textFormat(hivetext.NewOpenCSV)),
		newSerde("parquet", metastore.ParquetFormat, "parquet", parquetFormat),
		newSerde("orc", metastore.ORCFormat, "orc", orcFormat),
	}
)

// serdeOf returns the serde that a table has, or is described as having.
func serdeOf(t *metastore.Table) serde {
	if t.Format != nil {
		return newSerde("", *t.Format, "", nil)
	}
	for _, s := range serdes {
		if s.class == t.Serde || s.source != "" && s.source == formatName(t.Provider) {
			return s
		}
	}
	return newSerde("", metastore.PlaceholderFormat, "", nil)
}

func isHive(f ast.HiveFormat) bool {
	return f.Delimited || f.Serde != "" || f.InputFormat != "" || f.StoredAs != ""
}

// setProvider gives t, which has its options, the format that USING or Hive's clauses name, or the default.
func (r *run) setProvider(t *metastore.Table, using string, hive ast.HiveFormat) error {
	if !isHive(hive) && !strings.EqualFold(using, hiveProvider) {
		t.Provider = cmp.Or(using, r.settings.Get(conf.DefaultSource))
		return nil
	}
	if using != "" {
		given := optionsOf(t, nil)
		hive = ast.HiveFormat{StoredAs: given["fileformat"], Serde: given["serde"], InputFormat: given["inputformat"]}
		for option, key := range delimiterOptions {
			if value, ok := given[option]; ok {
				hive.SerdeProperties = append(hive.SerdeProperties, ast.Property{Key: key, Value: value})
			}
		}
	}
	storedAs := strings.TrimSuffix(strings.ToLower(hive.StoredAs), "file")
	if hive.InputFormat == "" {
		storedAs = cmp.Or(storedAs, "text")
	}
	i := slices.IndexFunc(serdes, func(s serde) bool {
		return (hive.Serde == "" || hive.Serde == s.class) && (!hive.Delimited || s.class == lazySimple) &&
			(storedAs == strings.TrimSuffix(s.storedAs, "file") || hive.InputFormat == s.input)
	})
	if i < 0 {
		return sqlerr.Unsupported("the Hive format %s; it has TEXTFILE (delimited or with OpenCSVSerde), PARQUET and ORC",
			strings.Join(strings.Fields(hive.Serde+" "+hive.InputFormat+" "+hive.StoredAs), " as "))
	}
	t.Provider, t.Serde, t.Options = hiveProvider, serdes[i].class, withProperties(t.Options, hive.SerdeProperties)
	t.Options["serialization.format"] = cmp.Or(t.Options["serialization.format"], t.Options["field.delim"], "1")
	return nil
}

// delimiterOptions are the options of USING hive that stand for a serde's properties.
var delimiterOptions = map[string]string{
	"fielddelim": "field.delim", "escapedelim": "escape.delim", "collectiondelim": "colelction.delim", "mapkeydelim": "mapkey.delim", "linedelim": "line.delim",
}

// isSerdeProperty reports whether a property of a Hive table bears on its files.
func isSerdeProperty(key string) bool {
	group, rest, _ := strings.Cut(key, ".")
	return rest == "delim" || slices.Contains([]string{"skip", "serialization", "timestamp", "orc", "parquet", "separatorChar", "quoteChar", "escapeChar"}, group)
}

// applySerde makes strings of the columns of OpenCSVSerde, as Hive does.
func applySerde(t *metastore.Table) {
	for i := 0; t.Serde == openCSV && i < len(t.DataColumns()); i++ {
		t.Columns[i].Type, t.Columns[i].Comment = types.String, "from deserializer"
	}
}

// checkHivePartitions applies Hive's rules for an insert whose PARTITION clause has the given constants.
func (r *run) checkHivePartitions(t *metastore.Table, static partitionFilter) error {
	if t.Serde == "" || t.Partitions == 0 {
		return nil
	}
	for k := range static {
		if k >= len(static) {
			return sqlerr.Unclassified.Errorf("In a Hive table, the partition columns with a constant come first. Their order is %v.", columnNames(t.PartitionColumns()))
		}
	}
	// Spark writes Parquet and ORC without Hive's writer, and so without this rule.
	if len(static) == 0 && serdeOf(t).source == "" && r.settings.Get(conf.HivePartitionMode) == "strict" {
		return sqlerr.Unclassified.Errorf("Give the first partition column of %s a constant, or set %s to nonstrict.", quoted(t), conf.HivePartitionMode)
	}
	return nil
}

func (r *run) setSerde(t *metastore.Table, c *ast.SetSerde) error {
	switch {
	case t.Serde == "" && (c.Serde != "" || len(c.Partition) > 0):
		return sqlerr.UnsupportedFeature.Sub("ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE").Errorf("%s was created with USING, so it has no serde.", quoted(t))
	case len(c.Partition) > 0 || t.Serde != "" && t.Partitions > 0:
		// In Hive each partition keeps the serde that it was added with.
		return sqlerr.Unsupported("changing the serde of a partitioned table or of a partition; create the table again")
	case c.Serde != "":
		if err := r.setProvider(t, "", ast.HiveFormat{Serde: c.Serde, InputFormat: serdeOf(t).input}); err != nil {
			return err
		}
	}
	t.Options = withProperties(t.Options, c.Properties)
	applySerde(t)
	return r.checkStorable(t)
}
