package document

import (
	"cmp"
	"math"

	"github.com/antchfx/xpath"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// xpathOf binds the function that evaluates an XPath 1.0 expression to type t.
func xpathOf(t *types.Type) fn.Binder {
	conversion := map[types.Kind]string{types.KindBoolean: "boolean", types.KindString: "string", types.KindArray: ""}
	convert, ok := conversion[t.Kind]
	if !ok {
		convert = "number"
	}
	return func(c *fn.Call) *plan.Expr {
		c.Takes(types.String, types.String)
		path := c.Const(1).Str()
		if _, err := xpath.Compile(path); err != nil && path != "" {
			c.Fail(sqlerr.Unclassified.Errorf("%.200q is no XPath expression: %w.", path, err))
		}
		return c.RowsWith(t, fn.Strict, func() fn.RowFunc {
			compiled, compileErr := xpath.Compile(convert + "(" + path + ")")
			return func(out *vector.Vector, args []vector.Cell) error {
				if args[0].Str() == "" || path == "" {
					return fn.ErrNull
				}
				document, err := parseXML(args[0].Str())
				if err = cmp.Or(compileErr, err); err != nil {
					return sqlerr.Unclassified.Errorf("Cannot search the XML %.200q: %w.", args[0].Str(), err)
				}
				return evaluate(out, compiled, &navigator{node: document, attribute: -1})
			}
		})
	}
}

func evaluate(out *vector.Vector, expr *xpath.Expr, root *navigator) error {
	switch result := expr.Evaluate(root).(type) {
	case *xpath.NodeIterator:
		for result.MoveNext() {
			if node := result.Current(); node.NodeType() == xpath.TextNode || node.NodeType() == xpath.AttributeNode {
				out.Children[0].AppendStr(node.Value())
			} else {
				out.Children[0].AppendNull()
			}
		}
		out.EndRow()
		return nil
	case bool:
		if out.Type.Kind == types.KindBoolean {
			vector.Append(out, result)
			return nil
		}
	case string:
		if out.Type.Kind == types.KindString {
			out.AppendStr(result)
			return nil
		}
	case float64:
		if out.Type.IsNumeric() {
			appendNumber(out, result)
			return nil
		}
	}
	return sqlerr.Unclassified.Errorf("The XPath expression %s does not select nodes. Use xpath_string or xpath_double.", expr)
}

// appendNumber narrows a double as Java does.
func appendNumber(out *vector.Vector, number float64) {
	switch {
	case out.Type.IsFloating():
		out.AppendFloat(number)
	case math.IsNaN(number):
		out.AppendInt(0)
	case out.Width() < 8:
		out.AppendInt(int64(min(max(number, math.MinInt32), math.MaxInt32)))
	case number >= math.MaxInt64:
		out.AppendInt(math.MaxInt64)
	default:
		out.AppendInt(int64(max(number, math.MinInt64)))
	}
}

// navigator is an xpath.NodeNavigator over xmlNodes.
type navigator struct {
	node      *xmlNode
	attribute int // of node, or -1 for the node itself
}

func (n *navigator) NodeType() xpath.NodeType {
	switch {
	case n.attribute >= 0:
		return xpath.AttributeNode
	case n.node.parent == nil:
		return xpath.RootNode
	case n.node.name == "":
		return xpath.TextNode
	}
	return xpath.ElementNode
}

func (n *navigator) LocalName() string {
	if n.attribute >= 0 {
		return n.node.attributes[n.attribute].Name.Local
	}
	return n.node.name
}

func (n *navigator) Value() string {
	if n.attribute >= 0 {
		return n.node.attributes[n.attribute].Value
	}
	return n.node.content()
}

func (*navigator) Prefix() string              { return "" }
func (n *navigator) Copy() xpath.NodeNavigator { return new(*n) }
func (n *navigator) MoveToFirst() bool         { return n.moveAmong(n.node.parent, 0) }
func (n *navigator) MoveToNext() bool          { return n.moveAmong(n.node.parent, n.node.place+1) }
func (n *navigator) MoveToPrevious() bool      { return n.moveAmong(n.node.parent, n.node.place-1) }
func (n *navigator) MoveToChild() bool         { return n.moveAmong(n.node, 0) }

func (n *navigator) moveAmong(parent *xmlNode, place int) bool {
	if n.attribute >= 0 || parent == nil || place < 0 || place >= len(parent.children) {
		return false
	}
	n.node = parent.children[place]
	return true
}

func (n *navigator) MoveToRoot() {
	for n.MoveToParent() {
	}
}

func (n *navigator) MoveToParent() bool {
	switch {
	case n.attribute >= 0:
		n.attribute = -1
	case n.node.parent != nil:
		n.node = n.node.parent
	default:
		return false
	}
	return true
}

func (n *navigator) MoveToNextAttribute() bool {
	more := n.attribute+1 < len(n.node.attributes)
	n.attribute += vector.Count(more)
	return more
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	target, ok := other.(*navigator)
	if ok {
		*n = *target
	}
	return ok
}
