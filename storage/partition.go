package storage

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"skep/sql/sqlerr"
)

// NullPartition is the value in the folder name of rows whose partition column is NULL or empty.
const NullPartition = "__HIVE_DEFAULT_PARTITION__"

// PartitionKey is one column=value folder, unescaped. The empty Value is NULL.
type PartitionKey struct{ Column, Value string }

// PartitionName returns the folders of a partition as Hive spells them: year=2025/region=a%2Fb.
func PartitionName(keys []PartitionKey) string {
	var name []byte
	for _, key := range keys {
		name = appendPartitionKey(name, key)
	}
	return string(name)
}

func appendPartitionKey(name []byte, key PartitionKey) []byte {
	if len(name) > 0 {
		name = append(name, '/')
	}
	name = append(appendEscaped(name, key.Column), '=')
	if key.Value == "" {
		return append(name, NullPartition...)
	}
	return appendEscaped(name, key.Value)
}

func appendEscaped(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// unescape keeps a % that no two hex digits follow, as Hive does.
func unescape(s string) string {
	var plain strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				plain.WriteRune(rune(code))
				i += 2
				continue
			}
		}
		plain.WriteByte(s[i])
	}
	return plain.String()
}

// ParsePartitionKey reads one folder's name. It reports false if that is no column=value.
func ParsePartitionKey(folder string) (PartitionKey, bool) {
	column, value, ok := strings.Cut(folder, "=")
	if value == NullPartition {
		value = ""
	}
	return PartitionKey{unescape(column), unescape(value)}, ok && column != ""
}

// ParsePartitionName undoes PartitionName.
func ParsePartitionName(name string) []PartitionKey {
	var keys []PartitionKey
	for folder := range strings.SplitSeq(name, "/") {
		key, _ := ParsePartitionKey(folder)
		keys = append(keys, key)
	}
	return keys
}

// Discovery is the files under some roots, with the partition keys that their folders spell.
type Discovery struct {
	Columns   []string
	Files     []File
	Values    [][]string // for each file, of each column; empty is NULL
	Skipped   []File     // files in folders that Spark does not read
	Consulted []File     // files that a scan of the others reads too, such as those of deletes
}

// Add adds the files of one partition.
func (d *Discovery) Add(files []File, values []string) {
	for _, f := range files {
		d.Files, d.Values = append(d.Files, f), append(d.Values, values)
	}
}

// Discover finds the partition columns of files, in the folders below the bases. As in Spark, an unpartitioned
// table is the files directly in the roots, and a partitioned one is those in partition folders.
func Discover(files []File, roots, bases []Location) (*Discovery, error) {
	isRoot, isBase := pathSet(roots), pathSet(bases)
	keys := make([][]PartitionKey, len(files))
	d := &Discovery{}
	var example, exampleTop string
	for i, f := range files {
		var top string
		if keys[i], top = keysAbove(f.Path, isRoot, isBase); len(keys[i]) == 0 {
			continue
		}
		columns := make([]string, len(keys[i]))
		for k, key := range keys[i] {
			columns[k] = key.Column
		}
		switch {
		case d.Columns == nil:
			d.Columns, example, exampleTop = columns, f.Path, top
		case top != exampleTop:
			return nil, sqlerr.ConflictingDirectoryStructures.Errorf(
				"Partition folders start at both %s and %s. Set the option basePath to the table's root, or read each on its own.", exampleTop, top)
		case !slices.EqualFunc(columns, d.Columns, strings.EqualFold):
			return nil, sqlerr.ConflictingPartitionColumnNames.Errorf(
				"%s and %s lie under different partition columns. Give all folders the same columns in the same order.", example, f.Path)
		}
	}
	for i, f := range files {
		if len(keys[i]) == 0 && (d.Columns != nil || !isRoot[f.Path] && !isRoot[path.Dir(f.Path)]) {
			d.Skipped = append(d.Skipped, f)
			continue
		}
		values := make([]string, len(keys[i]))
		for k, key := range keys[i] {
			values[k] = key.Value
		}
		d.Files, d.Values = append(d.Files, f), append(d.Values, values)
	}
	return d, nil
}

func pathSet(locations []Location) map[string]bool {
	set := make(map[string]bool, len(locations))
	for _, l := range locations {
		set[l.Path] = true
	}
	return set
}

// keysAbove returns the nearest run of partition folders above a file, and the folder that holds the run.
func keysAbove(file string, isRoot, isBase map[string]bool) (keys []PartitionKey, top string) {
	if isRoot[file] && isBase[file] {
		return nil, ""
	}
	for top = path.Dir(file); !isBase[top] && top != path.Dir(top); top = path.Dir(top) {
		key, ok := ParsePartitionKey(path.Base(top))
		if ok {
			keys = append(keys, key)
		} else if len(keys) > 0 {
			break
		}
	}
	slices.Reverse(keys)
	return keys, top
}
