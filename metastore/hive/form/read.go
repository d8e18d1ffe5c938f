package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/sql/types"
)

// Hive's kinds of table.
const (
	ManagedTable  = "MANAGED_TABLE"
	ExternalTable = "EXTERNAL_TABLE"
	VirtualView   = "VIRTUAL_VIEW"
)

// The providers whose tables keep their own definitions.
const (
	delta   = "delta"
	iceberg = "iceberg"
)

var readableFormats = []metastore.Format{metastore.TextFormat, metastore.OpenCSVFormat, metastore.ParquetFormat, metastore.ORCFormat}

// Database reads a database.
func Database(h *hms.Database) *metastore.Database {
	return &metastore.Database{
		Name: strings.ToLower(h.Name), Location: Location(h.LocationUri), Comment: h.Description, Owner: h.GetOwnerName(), Properties: orNil(h.Parameters),
	}
}

// complete returns a copy of h that has every part, and nothing that only one call's answer has.
func complete(h *hms.Table) *hms.Table {
	whole := *h
	whole.Sd, whole.Parameters, whole.PartitionKeys = completeStorage(h.Sd), cloned(h.Parameters), lowered(h.PartitionKeys)
	whole.Privileges, whole.ColStats, whole.AccessType, whole.IsStatsCompliant = nil, nil, nil, nil
	whole.RequiredReadCapabilities, whole.RequiredWriteCapabilities = nil, nil
	if whole.OwnerType != hms.PrincipalType_ROLE && whole.OwnerType != hms.PrincipalType_GROUP {
		whole.OwnerType = hms.PrincipalType_USER
	}
	return &whole
}

func completeStorage(sd *hms.StorageDescriptor) *hms.StorageDescriptor {
	whole := *cmp.Or(sd, &hms.StorageDescriptor{})
	serde := cmp.Or(whole.SerdeInfo, &hms.SerDeInfo{})
	whole.SerdeInfo = &hms.SerDeInfo{Name: serde.Name, SerializationLib: serde.SerializationLib, Parameters: cloned(serde.Parameters)}
	whole.Cols = lowered(whole.Cols)
	return &whole
}

// lowered returns columns as Hive stores them. Its clients send any letter case, and count on getting this one back.
func lowered(fields []*hms.FieldSchema) []*hms.FieldSchema {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i] = &hms.FieldSchema{Name: strings.ToLower(f.Name), Type: f.Type, Comment: f.Comment}
	}
	return fields
}

func cloned(m map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, m)
	return all
}

func formatOf(sd *hms.StorageDescriptor) metastore.Format {
	return metastore.Format{Serde: sd.SerdeInfo.SerializationLib, Input: sd.InputFormat, Output: sd.OutputFormat}
}

// readAlike ignores the class that writes, of which Hive has several for text.
func readAlike(a, b metastore.Format) bool { return a.Serde == b.Serde && a.Input == b.Input }

// Table reads a table or view. One that Skep cannot query says why in Unreadable.
func Table(given *hms.Table) *metastore.Table {
	h := complete(given)
	p := properties(h.Parameters)
	t := &metastore.Table{
		Database: strings.ToLower(h.DbName), Name: strings.ToLower(h.TableName), Kind: kindOf(h), Location: Location(h.Sd.Location),
		Owner: h.Owner, CreatedMs: milliseconds(h.CreateTime), Comment: p[keyComment], Collation: p[keyCollation],
		Properties: cloned(p), Statistics: p.statistics(), Hive: jsonOf(h),
	}
	t.ID = metastore.NameID(t.Database, t.Name)
	maps.DeleteFunc(t.Properties, func(key, _ string) bool { return Reserved(key) })
	var unreadable error
	switch provider := p[keyProvider]; {
	case t.Kind == metastore.View:
		unreadable = readView(t, h)
	case strings.EqualFold(p[keyTableType], iceberg):
		unreadable = readIceberg(t, h)
	case provider != "" && !strings.EqualFold(provider, metastore.HiveProvider):
		unreadable = readSource(t, h)
	default:
		unreadable = readHive(t, h)
	}
	if unreadable != nil {
		t.Unreadable = unreadable.Error()
	}
	t.ClusterBy, t.Options, t.Properties = p.clustering(), orNil(t.Options), orNil(t.Properties)
	return t
}

func kindOf(h *hms.Table) metastore.Kind {
	switch p := properties(h.Parameters); {
	case h.TableType == VirtualView:
		return metastore.View
	case p.isTrue(keyManaged), p.isTrue(keyTranslated) && p.isTrue(keyPurge): // Hive 4 stores a managed table so, unless it is ACID
		return metastore.Managed
	case h.TableType == ManagedTable && !p.isTrue(keyExternal) && !strings.EqualFold(p[keyTableType], iceberg):
		return metastore.Managed
	}
	return metastore.External
}

func (p properties) clustering() (columns []string) {
	var paths [][]string
	_ = json.Unmarshal([]byte(p[keyClustering]), &paths) // it changes no answer
	for _, path := range paths {
		columns = append(columns, strings.Join(path, "."))
	}
	return columns
}

func (p properties) buckets() *metastore.Buckets {
	count, _ := strconv.Atoi(p[keySchema+".numBuckets"])
	columns, _ := p.list(keySchema+".numBucketCols", keySchema+".bucketCol.")
	sorted, _ := p.list(keySchema+".numSortCols", keySchema+".sortCol.")
	if count <= 0 || len(columns) == 0 {
		return nil
	}
	return &metastore.Buckets{Count: count, Columns: columns, SortedBy: sorted}
}

// setBuckets fails unless t has their columns.
func setBuckets(t *metastore.Table, b *metastore.Buckets) error {
	if b != nil && slices.ContainsFunc(slices.Concat(b.Columns, b.SortedBy), func(name string) bool {
		return !slices.ContainsFunc(t.Columns, func(c metastore.Column) bool { return strings.EqualFold(c.Name, name) })
	}) {
		return fmt.Errorf("it lacks a column of its buckets, %v", b.Columns)
	}
	t.Buckets = b
	return nil
}

// storedColumns returns the columns in Spark's properties, if there are any.
func (p properties) storedColumns() ([]metastore.Column, error) {
	text, whole := p.schema()
	if !whole {
		return nil, fmt.Errorf("a part of its property %s is missing", keySchema)
	} else if text == "" {
		return nil, nil
	}
	return sparkColumns(text)
}

// The properties of an Iceberg table that only the metastore has. A commit keeps the first, and outdates the others.
var (
	icebergPointer = []string{keyTableType, KeyMetadata, KeyPreviousMetadata, keyHandler, keyTranslated, keyPurge, "uuid"}
	icebergSummary = []string{
		"current-schema", "current-snapshot-id", "current-snapshot-summary", "current-snapshot-timestamp-ms", "snapshot-count",
		"default-partition-spec", "default-sort-order", "metadata_hash",
	}
)

func readIceberg(t *metastore.Table, h *hms.Table) error {
	t.Provider, t.Metadata = iceberg, h.Parameters[KeyMetadata]
	t.Columns, _ = hiveColumns(h.Sd.Cols) // the metadata file has the true ones
	for _, key := range slices.Concat(icebergPointer, icebergSummary) {
		delete(t.Properties, key)
	}
	if t.Metadata == "" {
		return fmt.Errorf("it is an Iceberg table without a %s", KeyMetadata)
	}
	return nil
}

// readSource reads a table that was created with USING. What Hive's own fields say of it may be a placeholder.
func readSource(t *metastore.Table, h *hms.Table) error {
	p := properties(h.Parameters)
	t.Provider, t.Options = p[keyProvider], cloned(h.Sd.SerdeInfo.Parameters)
	delete(t.Options, "serialization.format")
	for key, value := range t.Options {
		if strings.EqualFold(key, "path") {
			t.Location = Location(value)
			delete(t.Options, key)
		}
	}
	columns, err := p.storedColumns()
	if t.Columns = columns; strings.EqualFold(t.Provider, delta) {
		return nil // its log has the definition
	}
	ordered, found := partitionsLast(columns, h.PartitionKeys)
	if !found {
		return cmp.Or(err, errors.New("its schema lacks one of its partition columns"))
	}
	t.Columns, t.Partitions = ordered, len(h.PartitionKeys)
	if named, _ := p.list(keySchema+".numPartCols", keySchema+".partCol."); len(named) != t.Partitions || t.Partitions > 0 && p[keyPartitioning] != "catalog" {
		return errors.New("its partitions are not kept in the metastore; MSCK REPAIR TABLE in Spark puts them there")
	}
	return cmp.Or(err, setBuckets(t, p.buckets()))
}

// readHive reads a table with a serde. As in Spark, the schema in its properties counts only while Hive's agrees.
func readHive(t *metastore.Table, h *hms.Table) error {
	p, format := properties(h.Parameters), formatOf(h.Sd)
	t.Provider, t.Serde, t.Options = metastore.HiveProvider, cmp.Or(format.Serde, "none"), cloned(h.Sd.SerdeInfo.Parameters)
	var unknown error
	t.Columns, unknown = hiveColumns(slices.Concat(h.Sd.Cols, h.PartitionKeys))
	t.Partitions = len(h.PartitionKeys)
	for i := 0; format.Serde == metastore.OpenCSVFormat.Serde && i < len(h.Sd.Cols); i++ {
		t.Columns[i].Type, t.Columns[i].Comment = types.String, "from deserializer"
	}
	stored, _ := p.storedColumns()
	if stored, _ = partitionsLast(stored, h.PartitionKeys); sameInHive(stored, t.Columns) {
		t.Columns = stored
	}
	buckets := p.buckets()
	if h.Sd.NumBuckets > 0 && len(h.Sd.BucketCols) > 0 {
		t.Unwritable = "its buckets go by Hive's hash"
		buckets = cmp.Or(buckets, &metastore.Buckets{Count: int(h.Sd.NumBuckets), Columns: h.Sd.BucketCols})
	}
	if !slices.ContainsFunc(readableFormats, func(f metastore.Format) bool { return readAlike(f, format) }) {
		t.Format = &format
	}
	switch err := setBuckets(t, buckets); {
	case p[keyHandler] != "":
		return fmt.Errorf("it has the storage handler %s", p[keyHandler])
	case p.isTrue("transactional"):
		return errors.New("it is a Hive ACID table")
	case h.TableType != ManagedTable && h.TableType != ExternalTable:
		return fmt.Errorf("it is a Hive %s", h.TableType)
	case t.Format != nil:
		return fmt.Errorf("it has the serde %s with the input format %s", format.Serde, format.Input)
	case h.Sd.GetStoredAsSubDirectories():
		return errors.New("it is SKEWED and STORED AS DIRECTORIES")
	default:
		return cmp.Or(unknown, err)
	}
}
