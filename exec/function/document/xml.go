package document

import (
	"cmp"
	"slices"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/textual"
)

// xmlDialect maps elements to structs: an attribute is a field with a prefix, and an element's own text is the field valueTag.
type xmlDialect struct {
	scalars                  *textual.Scalars
	binary                   func(dst []byte, data string) []byte // for writing
	prefix, valueTag, null   string
	rowTag, indent           string
	excludeAttributes, trims bool
}

func newXMLDialect(o *textual.Options) *xmlDialect {
	o.Only("rowValidationXSDPath", "")
	return &xmlDialect{
		scalars: textual.NewScalars(o), prefix: o.Text("attributePrefix", "_"), valueTag: o.Text("valueTag", "_VALUE"),
		null: o.Text("nullValue", ""), rowTag: o.Text("rowTag", "ROW"), indent: o.Text("indent", "    "),
		excludeAttributes: o.Flag("excludeAttribute", false), trims: o.Flag("ignoreSurroundingSpaces", true),
	}
}

// members returns an element's attributes, elements and runs of text, each as a node named for its field.
func (d *xmlDialect) members(n *xmlNode) (members []*xmlNode) {
	for _, a := range n.attributes {
		if !d.excludeAttributes {
			members = append(members, &xmlNode{name: d.prefix + a.Name.Local, text: a.Value})
		}
	}
	for _, child := range n.children {
		if child.name != "" {
			members = append(members, child)
		} else if strings.TrimSpace(child.text) != "" {
			members = append(members, &xmlNode{name: d.valueTag, text: child.text})
		}
	}
	return members
}

func (d *xmlDialect) text(n *xmlNode) string {
	if d.trims {
		return strings.TrimSpace(n.content())
	}
	return n.content()
}

func hasElements(n *xmlNode) bool {
	return slices.ContainsFunc(n.children, func(child *xmlNode) bool { return child.name != "" })
}

// decode appends the value of the nodes that share a name: all for an array, and else the last.
func (d *xmlDialect) decode(out *vector.Vector, nodes []*xmlNode) (fault error) {
	if len(nodes) == 0 {
		out.AppendNull()
		return nil
	}
	switch t, n := out.Type, nodes[len(nodes)-1]; t.Kind {
	case types.KindArray:
		for i := range nodes {
			fault = cmp.Or(fault, d.decode(out.Children[0], nodes[i:i+1]))
		}
	case types.KindMap:
		for _, member := range d.members(n) {
			out.Children[0].AppendStr(member.name)
			fault = cmp.Or(fault, d.decode(out.Children[1], []*xmlNode{member}))
		}
	case types.KindStruct:
		members := d.members(n)
		for i, f := range t.Fields {
			named := slices.DeleteFunc(slices.Clone(members), func(m *xmlNode) bool { return m.name != f.Name })
			fault = cmp.Or(fault, d.decode(out.Children[i], named))
		}
	default:
		return d.decodeScalar(out, n)
	}
	out.EndRow()
	return fault
}

func (d *xmlDialect) decodeScalar(out *vector.Vector, n *xmlNode) error {
	text, isString := d.text(n), out.Type.Kind == types.KindString
	switch {
	case hasElements(n) && isString:
		out.Data = appendMarkup(out.Data, n.children)
		out.EndRow()
	case text == d.null && (text != "" || !isString) || text == "" && !isString:
		out.AppendNull()
	case hasElements(n) || !d.scalars.Parse(out, text):
		out.AppendNull()
		return textual.Malformedf("%.60q is no %s", text, out.Type)
	}
	return nil
}

func appendMarkup(dst []byte, nodes []*xmlNode) []byte {
	for _, n := range nodes {
		if n.name == "" {
			dst = append(dst, n.text...)
			continue
		}
		dst = append(dst, "<"+n.name...)
		for _, a := range n.attributes {
			dst = append(dst, " "+a.Name.Local+`="`+a.Value+`"`...)
		}
		dst = append(appendMarkup(append(dst, '>'), n.children), "</"+n.name+">"...)
	}
	return dst
}

func fromXML(c *fn.Call) *plan.Expr {
	o := options(c, 2)
	t, d := structSchema(c), newXMLDialect(o)
	if t.Contains(hasOtherKeys) {
		c.Mismatch("INVALID_XML_MAP_KEY_TYPE", "the names of XML are strings, and the keys of %s are not", t)
	}
	if t.Contains(func(t *types.Type) bool { return t.Kind == types.KindVariant }) {
		c.Fail(sqlerr.Unsupported("reading XML as VARIANT"))
	}
	return parsing(c, o, t, func() decodeFunc {
		return func(out *vector.Vector, text string) error {
			document, err := parseXML(text)
			if err != nil {
				return unreadable(out, err)
			}
			return d.decode(out, document.children)
		}
	})
}

func (d *xmlDialect) infer(n *xmlNode) *types.Type {
	if !hasElements(n) && (len(n.attributes) == 0 || d.excludeAttributes) {
		if text := d.text(n); text == "" || text == d.null {
			return types.Void
		} else if t := d.scalars.Infer(text); !t.IsIntegral() {
			return t
		}
		return types.BigInt
	}
	var fields []types.Field
	seen := map[string]bool{}
	for _, member := range d.members(n) {
		t := d.infer(member)
		if seen[member.name] {
			t = types.ArrayOf(t)
		}
		fields, seen[member.name] = append(fields, types.Field{Name: member.name, Type: t}), true
	}
	return textual.Merger{Fallback: types.String, SingleIsArray: true, TextField: d.valueTag}.Struct(fields)
}

func schemaOfXML(o *textual.Options, text string) (*types.Type, error) {
	document, err := parseXML(text)
	if err != nil {
		return types.StructOf(types.Field{Name: o.CorruptColumn, Type: types.String}), nil
	}
	return cmp.Or(textual.Settle(newXMLDialect(o).infer(document.children[0]), false), types.StructOf()), nil
}

func toXML(c *fn.Call) *plan.Expr {
	o := options(c, 1)
	d := newXMLDialect(o)
	d.binary = binaryStyle(c)
	if c.Require(0, coerce.AnyStruct).Contains(func(t *types.Type) bool { return t.Kind == types.KindVariant }) {
		c.Fail(sqlerr.Unsupported("writing a VARIANT as XML"))
	}
	return printing(c, o, func(dst []byte, row vector.Cell) []byte {
		if dst = d.appendElement(dst, d.rowTag, row, 0); d.indent == "" {
			dst = append(dst, '\n')
		}
		return dst
	})
}

var (
	textEscapes      = strings.NewReplacer("&", "&amp;", "<", "&lt;", "]]>", "]]&gt;", "\r", "&#xd;")
	attributeEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\n", "&#xa;", "\t", "&#x9;", "\r", "&#xd;")
)

func (d *xmlDialect) scalar(c vector.Cell) string {
	if c.IsNull() {
		return d.null
	} else if c.Type().Kind == types.KindBinary {
		return string(d.binary(nil, c.Str()))
	}
	return string(d.scalars.Append(nil, c))
}

func (d *xmlDialect) newLine(dst []byte, depth int) []byte {
	if d.indent == "" {
		return dst
	}
	return append(dst, "\n"+strings.Repeat(d.indent, depth)...)
}

// parts calls visit with each field of a struct, entry of a map, or item of an array within an array.
func (d *xmlDialect) parts(c vector.Cell, visit func(name string, value vector.Cell)) {
	one := func(name string, value vector.Cell) {
		if !value.IsNull() || d.null != "" {
			visit(name, value)
		}
	}
	each := func(name string, value vector.Cell) {
		if value.IsNull() || value.Type().Kind != types.KindArray {
			one(name, value)
			return
		}
		for i := range value.Elems().Len() {
			one(name, value.Elems().At(i))
		}
	}
	switch t := c.Type(); t.Kind {
	case types.KindArray:
		each("item", c)
	case types.KindMap:
		for i := range c.Elems().Len() {
			each(d.scalar(c.Keys().At(i)), c.Elems().At(i))
		}
	default:
		for k, f := range t.Fields {
			each(f.Name, c.Field(k))
		}
	}
}

func (d *xmlDialect) appendElement(dst []byte, name string, c vector.Cell, depth int) []byte {
	if c.IsNull() || !c.Type().IsNested() {
		return append(dst, "<"+name+">"+textEscapes.Replace(d.scalar(c))+"</"+name+">"...)
	}
	dst = append(dst, "<"+name...)
	var body []byte
	nested := false
	d.parts(c, func(part string, value vector.Cell) {
		switch attribute, isAttribute := strings.CutPrefix(part, d.prefix); {
		case part == d.valueTag && !value.Type().IsNested():
			body = append(body, textEscapes.Replace(d.scalar(value))...)
		case isAttribute && !value.Type().IsNested():
			dst = append(dst, " "+attribute+`="`+attributeEscapes.Replace(d.scalar(value))+`"`...)
		default:
			body, nested = d.appendElement(d.newLine(body, depth+1), part, value, depth+1), true
		}
	})
	if body == nil {
		return append(dst, "/>"...)
	}
	if nested {
		body = d.newLine(body, depth)
	}
	return append(append(append(dst, '>'), body...), "</"+name+">"...)
}
