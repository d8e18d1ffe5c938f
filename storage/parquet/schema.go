package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// maxNesting bounds the depth of a file's schema.
const maxNesting = 200

// node is a column as SQL sees it: a leaf, an array, a map or a struct, with the levels that encode it.
type node struct {
	name     string
	id       int32      // 0 is none
	kind     types.Kind // KindVoid for a leaf
	leaf     *leaf
	children []*node
	variant  bool // a struct that is annotated as one

	def int32 // the definition level from which it is not NULL

	// For an array or a map: the definition level from which it has an element, and the repetition level of further ones.
	elemDef, elemRep int32
}

// element is a field of the file's own schema.
type element struct {
	*format.SchemaElement
	children []*element
	leaf     *leaf
	def, rep int32
}

func (e *element) repeated() bool { return e.RepetitionType.V == format.Repeated }

func (e *element) converted(t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}

type schemaParser struct {
	rest   []format.SchemaElement
	leaves []*leaf
}

func parseSchema(flat []format.SchemaElement) (*node, []*leaf, error) {
	p := &schemaParser{rest: flat}
	root, err := p.next(nil, 0)
	if err != nil {
		return nil, nil, err
	}
	return root.asStruct(), p.leaves, nil
}

func (p *schemaParser) next(parent *element, depth int) (*element, error) {
	if len(p.rest) == 0 || depth > maxNesting {
		return nil, errors.New("its schema is cut short or nested too deeply")
	}
	e := &element{SchemaElement: &p.rest[0]}
	p.rest = p.rest[1:]
	if parent != nil {
		e.def, e.rep = parent.def, parent.rep
		if e.RepetitionType.V != format.Required {
			e.def++
		}
		if e.repeated() {
			e.rep++
		}
		if e.NumChildren.V == 0 {
			if !e.Type.Valid {
				return nil, fmt.Errorf("its column %s has neither a type nor fields", e.Name)
			}
			e.leaf = newLeaf(e, len(p.leaves))
			p.leaves = append(p.leaves, e.leaf)
		}
	}
	for range e.NumChildren.V {
		child, err := p.next(e, depth+1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

// asField reads e where no list wraps it, so that a repeated one is an array of its own.
func (e *element) asField() *node {
	if !e.repeated() {
		return e.asValue()
	}
	return &node{name: e.Name, kind: types.KindArray, def: e.def - 1, elemDef: e.def, elemRep: e.rep, children: []*node{e.asValue()}}
}

// asValue follows the backward-compatibility rules of Parquet's LogicalTypes.md.
func (e *element) asValue() *node {
	if e.leaf != nil {
		return &node{name: e.Name, leaf: e.leaf, def: e.def}
	}
	if len(e.children) != 1 || !e.children[0].repeated() {
		return e.asStruct()
	}
	entry := e.children[0]
	n := &node{name: e.Name, kind: types.KindArray, def: e.def, elemDef: entry.def, elemRep: entry.rep}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isMap = isMap || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)
	switch {
	case isMap && len(entry.children) == 2:
		n.kind, n.children = types.KindMap, entry.asStruct().children
	case !isMap && !isList && !e.converted(deprecated.List):
		return e.asStruct()
	case len(entry.children) != 1 || entry.Name == "array" || entry.Name == e.Name+"_tuple":
		n.children = []*node{entry.asValue()}
	default:
		n.children = []*node{entry.children[0].asField()}
	}
	return n
}

func (e *element) asStruct() *node {
	n := &node{name: e.Name, kind: types.KindStruct, def: e.def}
	_, n.variant = e.LogicalType.Value.(*format.VariantType)
	for _, child := range e.children {
		field := child.asField()
		field.id, n.children = child.FieldID, append(n.children, field)
	}
	return n
}

// sqlType returns the type that the column has when no schema is given.
func (n *node) sqlType(binaryAsString bool) (*types.Type, error) {
	if n.variant {
		return types.Variant, nil
	}
	if l := n.leaf; l != nil {
		switch {
		case l.natural == nil:
			return nil, sqlerr.ParquetTypeIllegal.Errorf("The column %s has the Parquet type %s, which SQL has no type for.", n.name, l)
		case binaryAsString && l.physical == format.ByteArray && l.natural.Kind == types.KindBinary:
			return types.String, nil
		}
		return l.natural, nil
	}
	fields := make([]types.Field, len(n.children))
	for i, child := range n.children {
		t, err := child.sqlType(binaryAsString)
		if err != nil {
			return nil, err
		}
		fields[i] = types.Field{Name: child.name, Type: t}
	}
	switch n.kind {
	case types.KindArray:
		return types.ArrayOf(fields[0].Type), nil
	case types.KindMap:
		return types.MapOf(fields[0].Type, fields[1].Type), nil
	}
	return types.StructOf(fields...), nil
}

// field returns the child of a struct that has the name, or nil.
func (n *node) field(name string, opts Options) (found *node, err error) {
	for _, child := range n.children {
		if !storage.SameName(child.name, name, opts.CaseSensitive) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("both %s and %s match the column %s; set spark.sql.caseSensitive to tell them apart", found.name, child.name, name)
		}
		found = child
	}
	return found, nil
}

func (n *node) firstLeaf() *leaf {
	for n.leaf == nil {
		n = n.children[0]
	}
	return n.leaf
}
