package document

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// maxXMLDepth bounds the recursion over a document.
const maxXMLDepth = 1000

// xmlNode is an element, a run of text, which has no name, or the document, which has no parent.
type xmlNode struct {
	name, text string
	attributes []xml.Attr
	children   []*xmlNode
	parent     *xmlNode
	place      int // among its parent's children
}

func (n *xmlNode) add(child *xmlNode) *xmlNode {
	child.parent, child.place = n, len(n.children)
	n.children = append(n.children, child)
	return child
}

// parseXML returns a document whose one child is its root element. Entities that a DTD declares are never expanded.
func parseXML(text string) (*xmlNode, error) {
	decoder, document := xml.NewDecoder(strings.NewReader(text)), &xmlNode{}
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // a STRING is UTF-8, whatever it declares
	for open, depth := document, 0; depth <= maxXMLDepth; {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			open, depth = open.add(&xmlNode{name: token.Name.Local, attributes: token.Attr}), depth+1
		case xml.EndElement:
			if open, depth = open.parent, depth-1; depth == 0 {
				return document, nil
			}
		case xml.CharData:
			if last := len(open.children) - 1; last >= 0 && open.children[last].name == "" {
				open.children[last].text += string(token)
			} else if depth > 0 {
				open.add(&xmlNode{text: string(token)})
			}
		}
	}
	return nil, errors.New("it is nested too deeply")
}

// content returns all text within n.
func (n *xmlNode) content() string {
	text := n.text
	for _, child := range n.children {
		text += child.content()
	}
	return text
}
