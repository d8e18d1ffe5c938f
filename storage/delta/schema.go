package delta

import (
	"encoding/json"
	"fmt"
	"iter"
	"strconv"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/lake"
	"skep/storage/parquet"
	"skep/storage/sparkschema"
)

// The keys of a field's metadata.
const (
	physicalKey = "delta.columnMapping.physicalName"
	idKey       = "delta.columnMapping.id"
)

// dataType is a schema as the log spells it, with what other writers have noted in it.
type dataType struct {
	name string // of a type that is not nested
	nestedType
}

type nestedType struct {
	Type              string    `json:"type"`
	Fields            []*field  `json:"fields,omitzero"`
	Element           *dataType `json:"elementType,omitempty"`
	ContainsNull      *bool     `json:"containsNull,omitempty"`
	Key               *dataType `json:"keyType,omitempty"`
	Value             *dataType `json:"valueType,omitempty"`
	ValueContainsNull *bool     `json:"valueContainsNull,omitempty"`
}

type field struct {
	Name     string                     `json:"name"`
	Type     dataType                   `json:"type"`
	Nullable bool                       `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

func (t dataType) MarshalJSON() ([]byte, error) {
	if t.name != "" {
		return json.Marshal(t.name)
	}
	return json.Marshal(t.nestedType)
}

func (t *dataType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.name)
	}
	return json.Unmarshal(data, &t.nestedType)
}

// textOf returns a JSON string's text, and any other value as it is written.
func textOf(raw json.RawMessage) (text string) {
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

func quote(text string) json.RawMessage {
	raw, _ := json.Marshal(text) // a string cannot fail
	return raw
}

func (f *field) note(key string, value json.RawMessage) {
	if f.Metadata == nil {
		f.Metadata = map[string]json.RawMessage{}
	}
	f.Metadata[key] = value
}

func (t *dataType) parts() (parts []*dataType) {
	for _, part := range []*dataType{t.Element, t.Key, t.Value} {
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// all yields the fields at every depth.
func (t *dataType) all() iter.Seq[*field] {
	var walk func(*dataType, func(*field) bool) bool
	walk = func(t *dataType, yield func(*field) bool) bool {
		more := true
		for _, f := range t.Fields {
			more = more && yield(f) && walk(&f.Type, yield)
		}
		for _, part := range t.parts() {
			more = more && walk(part, yield)
		}
		return more
	}
	return func(yield func(*field) bool) { walk(t, yield) }
}

// stored returns the names and ids of t's parts under column mapping.
func (t *dataType) stored() (parts []parquet.Stored) {
	for _, f := range t.Fields {
		id, _ := strconv.ParseInt(textOf(f.Metadata[idKey]), 10, 32)
		parts = append(parts, parquet.Stored{Name: f.Name, Physical: textOf(f.Metadata[physicalKey]), ID: int32(id), Children: f.Type.stored()})
	}
	for _, part := range t.parts() {
		parts = append(parts, parquet.Stored{Children: part.stored()})
	}
	return parts
}

// fieldsOf spells out columns.
func fieldsOf(columns []types.Field) ([]*field, error) {
	for _, c := range columns {
		if c.Type.Contains(func(t *types.Type) bool {
			return t.Kind == types.KindVoid || t.Kind == types.KindInterval || t.IsANSIInterval() || t.Collation != "" || t.Kind == types.KindStruct && len(t.Fields) == 0
		}) {
			return nil, sqlerr.DeltaUnsupportedDataTypes.Errorf("A Delta table cannot hold the column %s of type %s. Cast it to another type.", types.Quote(c.Name), c.Type)
		}
	}
	var schema dataType
	text, err := sparkschema.Marshal(columns)
	if err == nil {
		err = json.Unmarshal([]byte(text), &schema)
	}
	declare(schema.Fields, columns)
	return schema.Fields, err
}

// declare adds what the schema of a file leaves out.
func declare(fields []*field, columns []types.Field) {
	for i, f := range fields {
		if f.Nullable = !columns[i].NotNull; columns[i].Type.Bound != types.Unbounded {
			f.note("__CHAR_VARCHAR_TYPE_STRING", quote(columns[i].Type.CatalogString()))
		}
		declare(f.Type.Fields, columns[i].Type.Fields)
	}
}

// notNull returns the checks on the parts of a value, which SQL spells as value and users know as name.
func (t *dataType) notNull(name, value string, depth int) (checks []lake.Check) {
	part := func(t *dataType, name, value string, nullable bool, within string) {
		own := t.notNull(name, value, depth+1)
		if !nullable {
			own = append(own, lake.Check{Name: name, Text: value + " IS NOT NULL", NotNull: true})
		}
		for _, c := range own {
			c.Text = within + "(" + c.Text + "))"
			checks = append(checks, c)
		}
	}
	elem := fmt.Sprint("e", depth)
	for _, f := range t.Fields {
		if depth == 0 {
			part(&f.Type, f.Name, types.Quote(f.Name), f.Nullable, "(")
		} else {
			part(&f.Type, name+"."+f.Name, value+"."+types.Quote(f.Name), f.Nullable, "("+value+" IS NULL OR ")
		}
	}
	each := func(array string) string { return value + " IS NULL OR forall(" + array + ", " + elem + " -> " }
	if t.Element != nil {
		part(t.Element, name+".element", elem, t.ContainsNull == nil || *t.ContainsNull, each(value))
	} else if t.Key != nil && t.Value != nil {
		part(t.Key, name+".key", elem, true, each("map_keys("+value+")"))
		part(t.Value, name+".value", elem, t.ValueContainsNull == nil || *t.ValueContainsNull, each("map_values("+value+")"))
	}
	return checks
}
