package form

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/storage"
)

// Partitions converts those of one table. Skep's names spell a column as the table does, and Hive's in lower case.
type Partitions struct {
	Table   *metastore.Table
	storage *hms.StorageDescriptor
}

// PartitionsOf returns the converter for a table.
func PartitionsOf(t *metastore.Table) Partitions {
	return Partitions{t, completeStorage(HiveTable(t).Sd)}
}

// Texts returns the values in a name of either kind. The empty one is NULL.
func Texts(name string) (texts []string) {
	for _, key := range storage.ParsePartitionName(name) {
		texts = append(texts, key.Value)
	}
	return texts
}

// Values returns the values in a name of either kind, as Hive lists them.
func Values(name string) []string {
	values := Texts(name)
	for i, text := range values {
		values[i] = cmp.Or(text, storage.NullPartition)
	}
	return values
}

// PartitionName returns Skep's name for Hive's values.
func PartitionName(t *metastore.Table, values []string) (string, error) {
	if len(values) != t.Partitions || len(values) == 0 {
		return "", fmt.Errorf("%s.%s has %d partition columns, which the values %q do not fit", t.Database, t.Name, t.Partitions, values)
	}
	keys := make([]storage.PartitionKey, len(values))
	for k, column := range t.PartitionColumns() {
		keys[k] = storage.PartitionKey{Column: column.Name, Value: values[k]}
	}
	return storage.PartitionName(keys), nil
}

// HiveName returns Hive's name for Skep's.
func HiveName(name string) string {
	keys := storage.ParsePartitionName(name)
	for k := range keys {
		keys[k].Column = strings.ToLower(keys[k].Column)
	}
	return storage.PartitionName(keys)
}

// Location returns where a partition's files are.
func (c Partitions) Location(p metastore.Partition) string {
	return cmp.Or(p.Location, c.Table.Location+"/"+p.Name)
}

// Read reads a partition. One without a location gets Hive's default.
func (c Partitions) Read(h *hms.Partition) (metastore.Partition, error) {
	name, err := PartitionName(c.Table, h.Values)
	sd := completeStorage(h.Sd)
	p := metastore.Partition{Name: name, Location: cmp.Or(Location(sd.Location), c.Table.Location+"/"+HiveName(name)), CreatedMs: milliseconds(h.CreateTime)}
	if p.Location == c.Table.Location+"/"+name {
		p.Location = ""
	}
	more := metastore.HivePartition{Properties: cloned(h.Parameters)}
	delete(more.Properties, keyChanged)
	delete(more.Properties, keyAccurate) // a write of Skep's would make it untrue
	if c.differs(sd) {
		more.Format, more.Options = new(formatOf(sd)), orNil(sd.SerdeInfo.Parameters)
	}
	if more.Properties = orNil(more.Properties); more.Format != nil || more.Properties != nil {
		p.Hive = &more
	}
	return p, err
}

// differs reports whether a partition's files are read otherwise than its table's.
func (c Partitions) differs(sd *hms.StorageDescriptor) bool {
	format := formatOf(sd)
	switch {
	case c.Table.Serde == "" || format.Serde == "":
		return false
	case !readAlike(format, formatOf(c.storage)):
		return true
	}
	selfDescribing := readAlike(format, metastore.ParquetFormat) || readAlike(format, metastore.ORCFormat)
	return !selfDescribing && !maps.Equal(sd.SerdeInfo.Parameters, c.storage.SerdeInfo.Parameters)
}

// Write writes a partition.
func (c Partitions) Write(p metastore.Partition) *hms.Partition {
	h := hms.NewPartition()
	h.DbName, h.TableName, h.Values, h.CreateTime = c.Table.Database, c.Table.Name, Values(p.Name), seconds(p.CreatedMs)
	h.Sd, h.Parameters = completeStorage(c.storage), map[string]string{}
	if h.Sd.Location = c.Location(p); p.Hive != nil {
		maps.Copy(h.Parameters, p.Hive.Properties)
		if p.Hive.Format != nil {
			setFormat(h.Sd, *p.Hive.Format)
			h.Sd.SerdeInfo.Parameters = p.Hive.Options
		}
	}
	return h
}
