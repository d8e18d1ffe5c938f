package form

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/sql/parser"
	"skep/sql/types"
	"skep/storage/sparkschema"
)

// The metadata of a column in Spark's JSON.
const (
	noteComment  = "comment"
	noteDefault  = "CURRENT_DEFAULT"
	noteBackfill = "EXISTS_DEFAULT"
	noteDeclared = "__CHAR_VARCHAR_TYPE_STRING"
)

type sparkSchema struct {
	Type   string       `json:"type"`
	Fields []sparkField `json:"fields"`
}

type sparkField struct {
	Name     string                     `json:"name"`
	Type     json.RawMessage            `json:"type"`
	Nullable bool                       `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

// jsonOf takes values that always have a JSON form.
func jsonOf[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

func schemaText(fields ...sparkField) string {
	return string(jsonOf(sparkSchema{"struct", append([]sparkField{}, fields...)}))
}

func parseSchema(text string) ([]sparkField, error) {
	var schema sparkSchema
	err := json.Unmarshal([]byte(text), &schema)
	return schema.Fields, err
}

func (f sparkField) note(key string) (text string, found bool) {
	found = json.Unmarshal(f.Metadata[key], &text) == nil
	return text, found
}

// sparkColumns reads Spark's JSON. A column of an unknown type is VOID, and named by the error.
func sparkColumns(text string) (columns []metastore.Column, unknown error) {
	fields, err := parseSchema(text)
	if err != nil {
		return nil, fmt.Errorf("its property %s is damaged (%w)", keySchema, err)
	}
	for _, f := range fields {
		c := metastore.Column{Field: types.Field{Name: f.Name, Type: types.Void}}
		if one, err := sparkschema.Unmarshal(schemaText(f)); err != nil {
			unknown = fmt.Errorf("its column %w", err)
		} else {
			c.Type = one[0].Type
		}
		if text, found := f.note(noteDeclared); found {
			if declared, err := parser.ParseType(text, parser.Options{}); err == nil {
				c.Type = withBounds(c.Type, declared)
			}
		}
		c.Comment, c.Commented = f.note(noteComment)
		c.Commented = c.Commented && c.Comment == ""
		c.Default, _ = f.note(noteDefault)
		c.Backfill, _ = f.note(noteBackfill)
		columns = append(columns, c)
	}
	return columns, unknown
}

// withBounds gives the strings of t the lengths that they have in declared.
func withBounds(t, declared *types.Type) *types.Type {
	var leaves []*types.Type
	declared.MapLeaves(func(leaf *types.Type) *types.Type {
		leaves = append(leaves, leaf)
		return leaf
	})
	return t.MapLeaves(func(leaf *types.Type) *types.Type {
		bounded := *leaf
		if len(leaves) > 0 {
			if leaf.Kind == types.KindString {
				bounded.Bound, bounded.Length = leaves[0].Bound, leaves[0].Length
			}
			leaves = leaves[1:]
		}
		return &bounded
	})
}

func sparkSchemaOf(columns []metastore.Column) string {
	text, _ := sparkschema.Marshal(metastore.Fields(columns))
	fields, _ := parseSchema(text)
	for i, c := range columns {
		notes := properties{}
		if c.Commented {
			notes[noteComment] = c.Comment
		}
		if !c.Type.Equal(c.Type.Unbound()) {
			notes[noteDeclared] = typeName(c.Type, true)
		}
		notes.putUnlessEmpty(noteDefault, c.Default)
		notes.putUnlessEmpty(noteBackfill, c.Backfill)
		if strings.HasPrefix(c.Backfill, "CAST(X'") { // Skep keeps a value as its text, which Spark would not convert
			notes[noteBackfill] = fmt.Sprintf("CAST(%s AS %s)", c.Backfill, c.Type.Unbound())
		}
		for key, value := range notes {
			fields[i].Metadata[key] = jsonOf(value)
		}
	}
	return schemaText(fields...)
}

var hiveFieldName = regexp.MustCompile(`^\w+$`)

// typeName spells a type as Hive does, or with collations as Spark does.
func typeName(t *types.Type, collations bool) string {
	var parts []string
	for i, child := range t.Children() {
		part := typeName(child, collations)
		if t.Kind == types.KindStruct && hiveFieldName.MatchString(t.Fields[i].Name) {
			part = t.Fields[i].Name + ":" + part
		} else if t.Kind == types.KindStruct {
			part = types.Quote(t.Fields[i].Name) + ":" + part
		}
		parts = append(parts, part)
	}
	if t.IsNested() {
		return strings.ToLower(t.Kind.String()) + "<" + strings.Join(parts, ",") + ">"
	}
	plain := *t
	if !collations {
		plain.Collation = ""
	}
	return plain.CatalogString()
}

func isHiveType(t *types.Type) bool {
	return !t.Contains(func(t *types.Type) bool {
		return t.IsANSIInterval() || slices.Contains([]types.Kind{types.KindTimestampNTZ, types.KindInterval, types.KindVariant}, t.Kind) ||
			t.Kind == types.KindStruct && len(t.Fields) == 0 ||
			slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !hiveFieldName.MatchString(f.Name) })
	})
}

// hiveHolds reports whether Hive can describe the columns.
func hiveHolds(columns []metastore.Column) bool {
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(c metastore.Column) bool {
		return !isHiveType(c.Type) || strings.ContainsAny(c.Name, ",:;")
	})
}

func hiveFields(columns []metastore.Column) []*hms.FieldSchema {
	fields := make([]*hms.FieldSchema, len(columns))
	for i, c := range columns {
		fields[i] = &hms.FieldSchema{Name: strings.ToLower(c.Name), Type: typeName(c.Type, false), Comment: c.Comment}
	}
	return fields
}

// hiveColumns reads Hive's own. A column of an unknown type is VOID, and named by the error.
func hiveColumns(fields []*hms.FieldSchema) (columns []metastore.Column, unknown error) {
	for _, f := range fields {
		t, err := parser.ParseType(f.Type, parser.Options{})
		if err != nil {
			t, unknown = types.Void, fmt.Errorf("its column %s has the type %s", f.Name, f.Type)
		}
		columns = append(columns, metastore.Column{Field: types.Field{Name: f.Name, Type: t, Comment: f.Comment}})
	}
	return columns, unknown
}

// sameInHive reports whether two lists differ only in what Hive does not keep.
func sameInHive(a, b []metastore.Column) bool {
	return slices.EqualFunc(a, b, func(x, y metastore.Column) bool {
		return strings.EqualFold(x.Name, y.Name) && strings.EqualFold(typeName(x.Type.Unbound(), false), typeName(y.Type.Unbound(), false))
	})
}

// partitionsLast orders columns as Hive does. It reports false if a partition column is not among them.
func partitionsLast(columns []metastore.Column, keys []*hms.FieldSchema) ([]metastore.Column, bool) {
	columns = slices.Clone(columns)
	for _, key := range keys {
		i := slices.IndexFunc(columns, func(c metastore.Column) bool { return strings.EqualFold(c.Name, key.Name) })
		if i < 0 {
			return nil, false
		}
		moved := columns[i]
		columns = append(slices.Delete(columns, i, i+1), moved)
	}
	return columns, true
}
