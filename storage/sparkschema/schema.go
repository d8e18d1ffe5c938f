// Package sparkschema reads and writes types in the JSON that Spark keeps in the files it writes.
package sparkschema

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skep/sql/types"
)

var (
	plainTypes = map[string]*types.Type{
		"void": types.Void, "boolean": types.Boolean, "byte": types.TinyInt, "short": types.SmallInt, "integer": types.Int,
		"long": types.BigInt, "float": types.Float, "double": types.Double, "string": types.String, "binary": types.Binary,
		"date": types.Date, "timestamp": types.Timestamp, "timestamp_ntz": types.TimestampNTZ, "variant": types.Variant,
	}
	units      = []string{"year", "month", "day", "hour", "minute", "second"}
	sizedName  = regexp.MustCompile(`^(decimal|char|varchar)\((\d{1,9})(?:, ?(\d{1,2}))?\)$`)
	periodName = regexp.MustCompile(`^interval (\w+)(?: to (\w+))?$`)
)

// Named returns the type that is not nested and has the name, or nil.
func Named(name string) *types.Type {
	if parts := sizedName.FindStringSubmatch(name); parts != nil {
		size, _ := strconv.Atoi(parts[2])
		scale, _ := strconv.Atoi(parts[3])
		switch {
		case parts[1] == "char":
			return &types.Type{Kind: types.KindString, Bound: types.Char, Length: size}
		case parts[1] == "varchar":
			return &types.Type{Kind: types.KindString, Bound: types.Varchar, Length: size}
		case size > 0 && size <= types.MaxPrecision && scale <= size:
			return types.DecimalOf(size, scale)
		}
	}
	if parts := periodName.FindStringSubmatch(name); parts != nil {
		if start := slices.Index(units, parts[1]); start >= 0 {
			return types.IntervalOf(types.Unit(start), types.Unit(max(start, slices.Index(units, parts[2]))))
		}
	}
	return plainTypes[name]
}

// Name undoes Named, without a string's length and collation.
func Name(t *types.Type) string {
	for name, plain := range plainTypes {
		if plain.Kind == t.Kind {
			return name
		}
	}
	return t.CatalogString()
}

// node is a name, or the object of a nested type.
type node struct {
	name string
	nested
}

type nested struct {
	Type              string  `json:"type"`
	Fields            []field `json:"fields,omitzero"`
	Element           *node   `json:"elementType,omitempty"`
	ContainsNull      bool    `json:"containsNull,omitempty"`
	Key               *node   `json:"keyType,omitempty"`
	Value             *node   `json:"valueType,omitempty"`
	ValueContainsNull bool    `json:"valueContainsNull,omitempty"`
	SQLType           *node   `json:"sqlType,omitempty"` // of a user-defined type
}

type field struct {
	Name     string `json:"name"`
	Type     *node  `json:"type"`
	Nullable bool   `json:"nullable"`
	Metadata struct {
		Comment    string            `json:"comment,omitempty"`
		Declared   string            `json:"__CHAR_VARCHAR_TYPE_STRING,omitempty"`
		Collations map[string]string `json:"__COLLATIONS,omitempty"` // by the path from the field's name
	} `json:"metadata"`
}

func (n *node) MarshalJSON() ([]byte, error) {
	if n.name != "" {
		return json.Marshal(n.name)
	}
	return json.Marshal(n.nested)
}

func (n *node) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &n.name)
	}
	return json.Unmarshal(data, &n.nested)
}

// Marshal returns the JSON of a schema, in which everything may be NULL.
func Marshal(schema []types.Field) (string, error) {
	text, err := json.Marshal(nodeOf(types.StructOf(schema...), "", nil))
	return string(text), err
}

func nodeOf(t *types.Type, path string, collations map[string]string) *node {
	switch t.Kind {
	case types.KindArray:
		return &node{nested: nested{Type: "array", Element: nodeOf(t.Elem, path+".element", collations), ContainsNull: true}}
	case types.KindMap:
		return &node{nested: nested{
			Type: "map", Key: nodeOf(t.Key, path+".key", collations), Value: nodeOf(t.Elem, path+".value", collations), ValueContainsNull: true,
		}}
	case types.KindStruct:
		fields := make([]field, len(t.Fields))
		for i, f := range t.Fields {
			own := map[string]string{}
			fields[i] = field{Name: f.Name, Type: nodeOf(f.Type, f.Name, own), Nullable: true}
			fields[i].Metadata.Comment, fields[i].Metadata.Collations = f.Comment, own
		}
		return &node{nested: nested{Type: "struct", Fields: fields}}
	}
	if strings.HasPrefix(t.Collation, "UTF8_") {
		collations[path] = "spark." + t.Collation
	} else if t.Collation != "" {
		collations[path] = "icu." + t.Collation
	}
	return &node{name: Name(t)}
}

// Unmarshal undoes Marshal.
func Unmarshal(text string) ([]types.Field, error) {
	var root node
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		return nil, err
	}
	t, err := root.sqlType("", nil)
	if err != nil {
		return nil, err
	}
	return t.Fields, nil
}

func (n *node) sqlType(path string, collations map[string]string) (t *types.Type, err error) {
	switch {
	case n == nil:
		return nil, fmt.Errorf("%s has no type", path)
	case n.Type == "udt":
		return n.SQLType.sqlType(path, collations)
	case n.Type == "array":
		t, err = n.Element.sqlType(path+".element", collations)
		return types.ArrayOf(t), err
	case n.Type == "map":
		key, err := n.Key.sqlType(path+".key", collations)
		if err == nil {
			t, err = n.Value.sqlType(path+".value", collations)
		}
		return types.MapOf(key, t), err
	case n.Type == "struct":
		fields := make([]types.Field, len(n.Fields))
		for i, f := range n.Fields {
			if t, err = f.Type.sqlType(f.Name, f.Metadata.Collations); err != nil {
				return nil, err
			}
			if declared := Named(f.Metadata.Declared); declared != nil && declared.Unbound().Equal(t) {
				t = declared
			}
			fields[i] = types.Field{Name: f.Name, Type: t, Comment: f.Metadata.Comment}
		}
		return types.StructOf(fields...), nil
	}
	if t = Named(n.name); t == nil {
		return nil, fmt.Errorf("%s has the unknown type %s", path, n.name)
	}
	if _, collation, _ := strings.Cut(collations[path], "."); t == types.String && collation != "" && collation != "UTF8_BINARY" {
		t = &types.Type{Kind: types.KindString, Collation: collation}
	}
	return t, nil
}
