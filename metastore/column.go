package metastore

import (
	"encoding/json"
	"fmt"
	"slices"

	"skep/sql/types"
)

// Column is a column of a table or view.
type Column struct {
	types.Field
	Default   string // SQL text; empty is none
	Backfill  string // SQL text for its value in the files that lack it; empty is NULL
	Commented bool   // it has a comment even if that is empty
}

// Fields returns the columns without their defaults.
func Fields(columns []Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Field
	}
	return fields
}

// Columns returns the fields as columns without defaults.
func Columns(fields []types.Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	return columns
}

// The stored form spells out its own names, so that a change to package types cannot change it.
var (
	storedKinds = map[types.Kind]string{
		types.KindVoid: "void", types.KindBoolean: "boolean", types.KindTinyInt: "tinyint", types.KindSmallInt: "smallint",
		types.KindInt: "int", types.KindBigInt: "bigint", types.KindFloat: "float", types.KindDouble: "double",
		types.KindDecimal: "decimal", types.KindString: "string", types.KindBinary: "binary", types.KindDate: "date",
		types.KindTimestamp: "timestamp", types.KindTimestampNTZ: "timestamp_ntz", types.KindYearMonth: "year_month",
		types.KindDayTime: "day_time", types.KindInterval: "interval", types.KindArray: "array", types.KindMap: "map",
		types.KindStruct: "struct", types.KindVariant: "variant",
	}
	storedBounds = []string{types.Unbounded: "", types.Char: "char", types.Varchar: "varchar"}
	storedUnits  = []string{
		types.Year: "year", types.Month: "month", types.Day: "day", types.Hour: "hour", types.Minute: "minute", types.Second: "second",
	}
)

type storedColumn struct {
	Name      string      `json:"name"`
	Type      *storedType `json:"type"`
	NotNull   bool        `json:"notNull,omitempty"`
	Comment   string      `json:"comment,omitempty"`
	Default   string      `json:"default,omitempty"`
	Backfill  string      `json:"backfill,omitempty"`
	Commented bool        `json:"commented,omitempty"`
}

type storedType struct {
	Kind      string      `json:"kind"`
	Precision int         `json:"precision,omitempty"`
	Scale     int         `json:"scale,omitempty"`
	Bound     string      `json:"bound,omitempty"`
	Length    int         `json:"length,omitempty"`
	Collation string      `json:"collation,omitempty"`
	Start     string      `json:"start,omitempty"`
	End       string      `json:"end,omitempty"`
	Key       *storedType `json:"key,omitempty"`
	Element   *storedType `json:"element,omitempty"`
	Fields    []Column    `json:"fields,omitempty"`
}

// MarshalJSON writes the stored form.
func (c Column) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedColumn{c.Name, storeType(c.Type), c.NotNull, c.Comment, c.Default, c.Backfill, c.Commented})
}

// UnmarshalJSON reads the stored form.
func (c *Column) UnmarshalJSON(data []byte) error {
	var s storedColumn
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	t, err := s.Type.load()
	*c = Column{types.Field{Name: s.Name, Type: t, NotNull: s.NotNull, Comment: s.Comment}, s.Default, s.Backfill, s.Commented}
	return err
}

func storeType(t *types.Type) *storedType {
	if t == nil {
		return nil
	}
	s := &storedType{
		Kind: storedKinds[t.Kind], Precision: t.Precision, Scale: t.Scale, Bound: storedBounds[t.Bound], Length: t.Length,
		Collation: t.Collation, Key: storeType(t.Key), Element: storeType(t.Elem), Fields: Columns(t.Fields),
	}
	if t.IsANSIInterval() {
		s.Start, s.End = storedUnits[t.Start], storedUnits[t.End]
	}
	return s
}

func (s *storedType) load() (t *types.Type, err error) {
	for kind, name := range storedKinds {
		if name == s.Kind {
			t = &types.Type{Kind: kind, Precision: s.Precision, Scale: s.Scale, Length: s.Length, Collation: s.Collation}
		}
	}
	if t == nil {
		return nil, fmt.Errorf("the stored type %q is unknown to this version of Skep", s.Kind)
	}
	t.Bound = types.Bound(max(0, slices.Index(storedBounds, s.Bound)))
	t.Start, t.End = types.Unit(max(0, slices.Index(storedUnits, s.Start))), types.Unit(max(0, slices.Index(storedUnits, s.End)))
	if len(s.Fields) > 0 {
		t.Fields = Fields(s.Fields)
	}
	if s.Key != nil {
		if t.Key, err = s.Key.load(); err != nil {
			return nil, err
		}
	}
	if s.Element != nil {
		t.Elem, err = s.Element.load()
	}
	return t, err
}
