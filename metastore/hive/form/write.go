package form

import (
	"cmp"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/sql/types"
)

// icebergFormat is that of an Iceberg table for which Hive has no storage handler.
var icebergFormat = metastore.Format{
	Serde: metastore.TextFormat.Serde, Input: "org.apache.hadoop.mapred.FileInputFormat", Output: "org.apache.hadoop.mapred.FileOutputFormat",
}

// HiveDatabase writes a database.
func HiveDatabase(d *metastore.Database) *hms.Database {
	return &hms.Database{
		Name: d.Name, Description: d.Comment, LocationUri: d.Location, Parameters: d.Properties, OwnerName: &d.Owner, OwnerType: new(hms.PrincipalType_USER),
	}
}

// fresh writes all that Skep knows of a table.
func fresh(t *metastore.Table) *hms.Table {
	h, p := hms.NewTable(), properties{}
	h.DbName, h.TableName, h.Owner, h.CreateTime, h.TableType = t.Database, t.Name, t.Owner, seconds(t.CreatedMs), ManagedTable
	h.Sd = &hms.StorageDescriptor{Location: t.Location, NumBuckets: -1, SerdeInfo: &hms.SerDeInfo{Parameters: cloned(t.Options)}}
	h.Parameters = p
	for key, value := range t.Properties {
		if !Reserved(key) {
			p[key] = value
		}
	}
	p.putUnlessEmpty(keyComment, t.Comment)
	p.putUnlessEmpty(keyCollation, t.Collation)
	p.putStatistics(t)
	if t.Kind == metastore.External {
		h.TableType, p[keyExternal] = ExternalTable, "TRUE"
	}
	switch {
	case strings.EqualFold(t.Provider, iceberg):
		writeIceberg(h, t)
		return h
	case t.View != nil:
		writeView(h, t)
	case t.Serde != "":
		setFormat(h.Sd, serdeFormat(t))
		h.Sd.Cols = hiveFields(t.DataColumns())
	default:
		writeSource(h, t)
	}
	writeLayout(h, t)
	return h
}

func setFormat(sd *hms.StorageDescriptor, f metastore.Format) {
	sd.SerdeInfo.SerializationLib, sd.InputFormat, sd.OutputFormat = f.Serde, f.Input, f.Output
}

func serdeFormat(t *metastore.Table) metastore.Format {
	for _, f := range readableFormats {
		if f.Serde == t.Serde && t.Format == nil {
			return f
		}
	}
	return *cmp.Or(t.Format, &metastore.PlaceholderFormat)
}

// writeLayout writes the schema, the partition columns and the buckets. Those are not Hive's, whose hash is another.
func writeLayout(h *hms.Table, t *metastore.Table) {
	p := properties(h.Parameters)
	p[keyVersion] = sparkVersion
	p.putSchema(sparkSchemaOf(t.Columns))
	if strings.EqualFold(t.Provider, delta) {
		p.putSchema(schemaText()) // as Delta leaves it, lest it contradict the log
	}
	var names []string
	h.PartitionKeys = hiveFields(t.PartitionColumns())
	for i, c := range t.PartitionColumns() {
		if names = append(names, c.Name); !isHiveType(c.Type) && t.Serde == "" {
			h.PartitionKeys[i].Type = "string"
		}
	}
	p.putList(keySchema+".numPartCols", keySchema+".partCol.", names)
	if b := t.Buckets; b != nil {
		p[keySchema+".numBuckets"] = strconv.Itoa(b.Count)
		p.putList(keySchema+".numBucketCols", keySchema+".bucketCol.", b.Columns)
		p.putList(keySchema+".numSortCols", keySchema+".sortCol.", b.SortedBy)
	}
	var paths [][]string
	for _, name := range t.ClusterBy {
		paths = append(paths, strings.Split(name, "."))
		p[keyClustering] = string(jsonOf(paths))
	}
}

func writeSource(h *hms.Table, t *metastore.Table) {
	h.Parameters[keyProvider], h.Sd.SerdeInfo.Parameters["path"] = t.Provider, t.Location
	h.Sd.SerdeInfo.Parameters["serialization.format"] = "1"
	if t.Partitions > 0 {
		h.Parameters[keyPartitioning] = "catalog"
	}
	format, inHive := map[string]metastore.Format{"parquet": metastore.ParquetFormat, "orc": metastore.ORCFormat}[strings.ToLower(t.Provider)]
	if inHive && hiveHolds(t.Columns) && t.Partitions < len(t.Columns) {
		setFormat(h.Sd, format)
		h.Sd.Cols = hiveFields(t.DataColumns())
	} else {
		hideFromHive(h)
	}
}

// hideFromHive leaves the columns and the format to Spark's properties.
func hideFromHive(h *hms.Table) {
	setFormat(h.Sd, metastore.PlaceholderFormat)
	h.Sd.Cols = []*hms.FieldSchema{{Name: "col", Type: "array<string>", Comment: "from deserializer"}}
}

// ForSparkAlone rewrites a table that Hive has refused, as Spark does. It reports false if there is no such form.
// An external table, which may be a single file, then names a folder in its database's that nothing uses.
func ForSparkAlone(h *hms.Table, databaseLocation string) bool {
	if h.Parameters[keyProvider] == "" && h.TableType != VirtualView {
		return false
	}
	if hideFromHive(h); h.TableType == ExternalTable {
		h.Sd.Location = databaseLocation + "/" + h.TableName + PlaceholderSuffix
	}
	return true
}

// PlaceholderSuffix ends the location of a table whose files are at its option path.
const PlaceholderSuffix = "-__PLACEHOLDER__"

// writeIceberg makes every table external, or Hive would move the folder of one that is renamed.
func writeIceberg(h *hms.Table, t *metastore.Table) {
	p := h.Parameters
	h.TableType, p[keyExternal], p[keyTableType], p[KeyMetadata] = ExternalTable, "TRUE", "ICEBERG", t.Metadata
	if t.Kind == metastore.Managed {
		p[keyManaged] = "true"
	}
	setFormat(h.Sd, icebergFormat)
	h.Sd.Cols = hiveFields(t.Columns)
	for i, c := range t.Columns {
		h.Sd.Cols[i].Type = typeName(c.Type.MapLeaves(func(leaf *types.Type) *types.Type {
			if leaf.Kind == types.KindTimestampNTZ {
				return types.Timestamp
			} else if !isHiveType(leaf) {
				return types.String
			}
			return leaf
		}), false)
	}
}

// Relocate gives a table another folder.
func Relocate(h *hms.Table, location string) {
	h.Sd = completeStorage(h.Sd)
	h.Sd.Location = location
	for key := range h.Sd.SerdeInfo.Parameters {
		if strings.EqualFold(key, "path") {
			h.Sd.SerdeInfo.Parameters[key] = location
		}
	}
}

// Unmanaged returns h so that Hive moves no folder when it is renamed, or nil if h is so already. Skep still manages it.
func Unmanaged(h *hms.Table) *hms.Table {
	if h.TableType != ManagedTable && !properties(h.Parameters).isTrue(keyTranslated) {
		return nil
	}
	next := complete(h)
	if kindOf(h) == metastore.Managed {
		next.Parameters[keyManaged] = "true"
	}
	next.TableType, next.Parameters[keyExternal] = ExternalTable, "TRUE"
	delete(next.Parameters, keyTranslated)
	return next
}
