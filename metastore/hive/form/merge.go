package form

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
)

// origin returns what t was read from, or nil.
func origin(t *metastore.Table) *hms.Table {
	h := hms.NewTable()
	if json.Unmarshal(t.Hive, h) != nil {
		return nil
	}
	return h
}

// HiveTable writes a table or view. Of one that was read from this form, all that Skep has not changed stays as it was.
func HiveTable(t *metastore.Table) *hms.Table {
	if h := origin(t); h != nil {
		return Changed(h, t)
	}
	return fresh(t)
}

// Changed returns current with the changes that t has had since it was read, so that another engine's stay.
func Changed(current *hms.Table, t *metastore.Table) *hms.Table {
	h, read := complete(current), origin(t)
	if read == nil {
		read = current
	}
	was, now := fresh(Table(read)), fresh(t)
	h.DbName, h.TableName = t.Database, t.Name
	take(&h.Owner, was.Owner, now.Owner)
	take(&h.TableType, was.TableType, now.TableType)
	take(&h.ViewOriginalText, was.ViewOriginalText, now.ViewOriginalText)
	take(&h.ViewExpandedText, was.ViewExpandedText, now.ViewExpandedText)
	take(&h.PartitionKeys, was.PartitionKeys, now.PartitionKeys)
	take(&h.Sd.Location, was.Sd.Location, now.Sd.Location)
	takeEntries(h.Sd.SerdeInfo.Parameters, was.Sd.SerdeInfo.Parameters, now.Sd.SerdeInfo.Parameters)
	if was.Sd.Location != now.Sd.Location && now.Parameters[keyProvider] != "" {
		maps.DeleteFunc(h.Sd.SerdeInfo.Parameters, func(key, _ string) bool { return key != "path" && strings.EqualFold(key, "path") })
	}
	// Hive refuses to turn a table's columns into the placeholder, or back.
	hidden := readAlike(formatOf(h.Sd), metastore.PlaceholderFormat) || readAlike(formatOf(now.Sd), metastore.PlaceholderFormat)
	if !hidden || now.Parameters[keyProvider] == "" {
		take(&h.Sd.Cols, was.Sd.Cols, now.Sd.Cols)
	}
	if formatOf(was.Sd) != formatOf(now.Sd) {
		setFormat(h.Sd, formatOf(now.Sd))
	}
	mergeProperties(h.Parameters, was.Parameters, now.Parameters, was.ViewExpandedText != now.ViewExpandedText)
	return h
}

// Same reports whether two tables have one definition, whatever their statistics and their ages.
func Same(a, b *metastore.Table) bool {
	bare := func(t metastore.Table) *hms.Table {
		t.Statistics, t.CreatedMs = nil, 0
		return fresh(&t)
	}
	return a.Unreadable == b.Unreadable && reflect.DeepEqual(bare(*a), bare(*b))
}

func take[T any](into *T, was, now T) {
	if !reflect.DeepEqual(was, now) {
		*into = now
	}
}

func takeEntries(into, was, now map[string]string) {
	for key := range was {
		if _, kept := now[key]; !kept {
			delete(into, key)
		}
	}
	for key, value := range now {
		if old, had := was[key]; !had || old != value {
			into[key] = value
		}
	}
}

func mergeProperties(p, was, now properties, newQuery bool) {
	schema, _ := p.schema()
	takeEntries(p, was, now)
	// The entries of a group mean something only together.
	takeGroup := func(member func(key string) bool, changed bool) bool {
		other := func(key, _ string) bool { return !member(key) }
		before, after := maps.Clone(was), maps.Clone(now)
		maps.DeleteFunc(before, other)
		maps.DeleteFunc(after, other)
		if changed = changed || !maps.Equal(before, after); changed {
			maps.DeleteFunc(p, func(key, _ string) bool { return member(key) })
			maps.Copy(p, after)
		}
		return changed
	}
	newRows := was[KeyMetadata] != now[KeyMetadata]
	if takeGroup(isStatistic, newRows); newRows {
		p.putUnlessEmpty(KeyPreviousMetadata, was[KeyMetadata])
		maps.DeleteFunc(p, func(key, _ string) bool { return slices.Contains(icebergSummary, key) })
	}
	if newQuery {
		takeGroup(func(key string) bool { return strings.HasPrefix(key, viewPrefix) }, true)
	}
	if takeGroup(func(key string) bool { return strings.HasPrefix(key, keySchema) }, false) {
		p.putSchema(mergeSchema(schema, was, now))
	}
}

// mergeSchema keeps the JSON of each column that has not changed, with its metadata and its user-defined type.
func mergeSchema(stored string, was, now properties) string {
	byName := func(text string) map[string]sparkField {
		fields, _ := parseSchema(text)
		all := map[string]sparkField{}
		for _, f := range fields {
			all[f.Name] = f
		}
		return all
	}
	oldText, _ := was.schema()
	newText, _ := now.schema()
	kept, old := byName(stored), byName(oldText)
	fields, _ := parseSchema(newText)
	for i, f := range fields {
		if k, ok := kept[f.Name]; ok && reflect.DeepEqual(f, old[f.Name]) {
			fields[i] = k
		}
	}
	return schemaText(fields...)
}
