package orc

import (
	"errors"
	"slices"
	"strings"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/sparkschema"
)

// kind is the family of an ORC type.
type kind int64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

var plainTypes = map[kind]*types.Type{
	kindBoolean: types.Boolean, kindByte: types.TinyInt, kindShort: types.SmallInt, kindInt: types.Int, kindLong: types.BigInt,
	kindFloat: types.Float, kindDouble: types.Double, kindString: types.String, kindBinary: types.Binary,
	kindTimestamp: types.Timestamp, kindInstant: types.Timestamp, kindDate: types.Date,
}

const (
	// sparkType is the attribute in which Spark names a type that ORC lacks.
	sparkType = "spark.sql.catalyst.type"
	// maxNesting bounds the depth of a file's schema.
	maxNesting = 200
)

// node is a column of a file, or a part of one.
type node struct {
	id       int
	name     string
	kind     kind
	leaf     *types.Type // nil if it is nested, or SQL has no type for it
	children []*node
}

// parseNode reads the type numbered *next and those within it, which follow it in order.
func parseNode(all []message, next *int, name string, depth int) *node {
	m := all[*next]
	n := &node{id: *next, name: name, kind: kind(m.count(typeKind))}
	n.leaf = leafType(n.kind, m)
	*next++
	var names []string
	for _, text := range m.each(typeNames) {
		names = append(names, string(text))
	}
	for i, id := range m.counts(typeSubtypes) {
		if id != uint64(*next) || depth > maxNesting {
			panic(errors.New("its schema is out of order or nested too deeply"))
		}
		if n.kind == kindStruct {
			name = names[i]
		}
		n.children = append(n.children, parseNode(all, next, name, depth+1))
	}
	if n.kind == kindList && len(n.children) != 1 || n.kind == kindMap && len(n.children) != 2 {
		panic(errMessage)
	}
	return n
}

func leafType(k kind, m message) *types.Type {
	switch precision, scale := int(m.count(typePrecision)), int(m.count(typeScale)); {
	case k == kindDecimal && precision == 0: // Hive 0.11 had no parameters
		return types.DecimalOf(types.MaxPrecision, 10)
	case k == kindDecimal && precision <= types.MaxPrecision && scale <= precision:
		return types.DecimalOf(precision, scale)
	case k == kindChar:
		return &types.Type{Kind: types.KindString, Bound: types.Char, Length: int(m.count(typeLength))}
	case k == kindVarchar:
		return &types.Type{Kind: types.KindString, Bound: types.Varchar, Length: int(m.count(typeLength))}
	}
	for _, attribute := range m.each(typeAttributes) {
		if t := sparkschema.Named(string(attribute.part(attributeValue))); t != nil && string(attribute.part(attributeKey)) == sparkType {
			if stored, ok := storedKinds[t.Kind]; ok && stored == k {
				return t
			}
		}
	}
	return plainTypes[k]
}

// storedKinds are those that Spark writes its types as.
var storedKinds = map[types.Kind]kind{
	types.KindBoolean: kindBoolean, types.KindTinyInt: kindByte, types.KindSmallInt: kindShort, types.KindInt: kindInt,
	types.KindBigInt: kindLong, types.KindFloat: kindFloat, types.KindDouble: kindDouble, types.KindDecimal: kindDecimal,
	types.KindString: kindString, types.KindBinary: kindBinary, types.KindDate: kindDate, types.KindTimestamp: kindTimestamp,
	types.KindTimestampNTZ: kindLong, types.KindYearMonth: kindInt, types.KindDayTime: kindLong,
	types.KindArray: kindList, types.KindMap: kindMap, types.KindStruct: kindStruct,
}

// sqlType returns the type that the column has when no schema is given.
func (n *node) sqlType() (*types.Type, error) {
	fields := make([]types.Field, len(n.children))
	for i, child := range n.children {
		t, err := child.sqlType()
		if err != nil {
			return nil, err
		}
		fields[i] = types.Field{Name: child.name, Type: t}
	}
	switch {
	case n.leaf != nil:
		return n.leaf, nil
	case n.kind == kindList:
		return types.ArrayOf(fields[0].Type), nil
	case n.kind == kindMap:
		return types.MapOf(fields[0].Type, fields[1].Type), nil
	case n.kind == kindStruct:
		return types.StructOf(fields...), nil
	}
	return nil, sqlerr.Unsupported("the ORC column %s, which is a union or of a type that SQL lacks; list the other columns", n.name)
}

// field returns the child of a struct that has the name, or nil. One spelled exactly so comes first.
func (n *node) field(name string, caseSensitive bool) *node {
	for _, exact := range []bool{true, caseSensitive} {
		if i := slices.IndexFunc(n.children, func(c *node) bool { return storage.SameName(c.name, name, exact) }); i >= 0 {
			return n.children[i]
		}
	}
	return nil
}

// column returns what holds a table's i-th column, or nil. Old Hive named all columns _col0, _col1 and so on.
func (t *tail) column(schema []types.Field, i int, caseSensitive bool) *node {
	columns := t.root.children
	if slices.ContainsFunc(columns, func(c *node) bool { return !strings.HasPrefix(c.name, "_col") }) {
		return t.root.field(schema[i].Name, caseSensitive)
	}
	if i < len(columns) {
		return columns[i]
	}
	return nil
}
