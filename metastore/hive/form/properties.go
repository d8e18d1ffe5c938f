// Package form turns Skep's definitions into those of a Hive metastore, as Spark stores them there, and back.
package form

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The properties of a table that Hive, Spark or Iceberg give a meaning.
const (
	keyExternal     = "EXTERNAL"
	keyComment      = "comment"
	keyCollation    = "collation"
	keyClustering   = "clusteringColumns"
	keyChanged      = "transient_lastDdlTime"
	keyVersion      = "spark.sql.create.version"
	keyProvider     = "spark.sql.sources.provider"
	keySchema       = "spark.sql.sources.schema"
	keyPartitioning = "spark.sql.partitionProvider"
	keyTableType    = "table_type"
	keyHandler      = "storage_handler"
	keyTranslated   = "TRANSLATED_TO_EXTERNAL"
	keyPurge        = "external.table.purge"
	keyManaged      = "skep.managed" // Skep deletes its files, though Hive must take it for external

	// KeyMetadata and KeyPreviousMetadata name an Iceberg table's latest metadata file, and the one before.
	KeyMetadata         = "metadata_location"
	KeyPreviousMetadata = "previous_metadata_location"
)

// An alter_table whose environment has ExpectedKey and ExpectedValue fails, with Modified, unless the table has that property.
const (
	ExpectedKey   = "expected_parameter_key"
	ExpectedValue = "expected_parameter_value"
	Modified      = "The table has been modified"
)

// Touch makes a metastore note the time of a change.
func Touch(parameters map[string]string) { delete(parameters, keyChanged) }

// sparkVersion is the Spark whose forms these are.
const sparkVersion = "4.1.2"

// longestProperty is what the oldest schemas of Hive's database hold.
const longestProperty = 4000

// properties are the parameters of a table, or those of a function in SQL.
type properties map[string]string

// Reserved reports whether a key stands for a part of a table's definition, and so is no property of a user's.
func Reserved(key string) bool {
	return strings.HasPrefix(key, "spark.sql.") || isStatistic(key) ||
		slices.Contains([]string{keyExternal, keyComment, keyCollation, keyClustering, keyChanged, keyManaged}, key)
}

func (p properties) isTrue(key string) bool { return strings.EqualFold(p[key], "true") }

func (p properties) putUnlessEmpty(key, value string) {
	if value != "" {
		p[key] = value
	}
}

// list reads the items that are numbered after a prefix. It reports false if one is missing.
func (p properties) list(countKey, prefix string) (items []string, whole bool) {
	count, err := strconv.Atoi(p[countKey])
	for i := range count {
		item, ok := p[prefix+strconv.Itoa(i)]
		if !ok {
			return nil, false
		}
		items = append(items, item)
	}
	return items, err == nil || p[countKey] == ""
}

func (p properties) putList(countKey, prefix string, items []string) {
	for i, item := range items {
		p[countKey], p[prefix+strconv.Itoa(i)] = strconv.Itoa(len(items)), item
	}
}

// within returns the entries whose keys have a prefix, without it.
func (p properties) within(prefix string) properties {
	found := properties{}
	for key, value := range p {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

// schema returns Spark's JSON, which may be in parts.
func (p properties) schema() (text string, whole bool) {
	if text, ok := p[keySchema]; ok {
		return text, true
	}
	parts, whole := p.list(keySchema+".numParts", keySchema+".part.")
	return strings.Join(parts, ""), whole
}

func (p properties) putSchema(text string) {
	maps.DeleteFunc(p, func(key, _ string) bool {
		return key == keySchema || key == keySchema+".numParts" || strings.HasPrefix(key, keySchema+".part.")
	})
	if len(text) <= longestProperty {
		p[keySchema] = text
	} else {
		p.putList(keySchema+".numParts", keySchema+".part.", split(text, longestProperty))
	}
}

// split cuts text between characters into parts of at most size bytes.
func split(text string, size int) (parts []string) {
	for len(text) > size {
		end := size
		for end > size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}

var (
	localPrefix = regexp.MustCompile(`^(?i:file:(//(localhost)?)?)?/+`)
	s3Prefix    = regexp.MustCompile(`^(?i:s3n?)://`)
)

// Location spells a place as Skep does. Like Hadoop's paths, it is not escaped.
func Location(text string) string {
	text = s3Prefix.ReplaceAllLiteralString(localPrefix.ReplaceAllLiteralString(text, "file:/"), "s3a://")
	if text == "file:/" {
		return text
	}
	return strings.TrimRight(text, "/")
}

func seconds(ms int64) int32 { return int32(ms / 1000) }

func milliseconds(seconds int32) int64 { return int64(seconds) * 1000 }

// orNil keeps an empty map equal to one that was stored and read again.
func orNil(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	return m
}
