package parquet

import (
	"fmt"
	"slices"
	"sync"

	"skep/sql/types"
)

// Stored says under what name and id files hold a column, or a part of one.
type Stored struct {
	Name, Physical string // empty for an element, a key or a value
	ID             int32
	Aliases        []string // its names in files without ids, if the Mapping is Aliased
	Children       []Stored // as the type's
}

func (s Stored) child(i int) (child Stored) {
	if i < len(s.Children) {
		child = s.Children[i]
	}
	return child
}

// Mapping lets a table rename and drop columns without rewriting its files.
type Mapping struct {
	Columns []Stored
	ByID    bool
	Aliased bool // with ByID, a file may have no ids

	roots sync.Map // of *node, by the file's own
}

// column returns the file's node for a column of the table, or nil.
func (f *footer) column(name string, opts Options) (*node, error) {
	m := opts.Mapping
	if m == nil {
		return f.root.field(name, opts)
	}
	numbered := slices.ContainsFunc(f.root.children, func(n *node) bool { return n.id != 0 })
	if m.ByID && !numbered && !m.Aliased {
		return nil, fmt.Errorf("the table finds %s by its id, and the file has no ids", name)
	}
	root, done := m.roots.Load(f.root)
	if !done {
		root = m.renamed(f.root, m.Columns, numbered)
		m.roots.Store(f.root, root)
	}
	return root.(*node).field(name, opts)
}

// renamed returns n with the table's names. A field that the table has dropped stays, for its levels, without a name.
func (m *Mapping) renamed(n *node, parts []Stored, numbered bool) *node {
	copied := *n
	if len(parts) == 0 {
		return &copied
	}
	copied.children = nil
	for i, child := range n.children {
		if n.kind == types.KindStruct {
			i = slices.IndexFunc(parts, func(s Stored) bool {
				if m.Aliased && !numbered {
					return slices.Contains(s.Aliases, child.name)
				}
				return m.ByID && child.id == s.ID || !m.ByID && child.name == s.Physical
			})
		}
		var part Stored
		if i >= 0 && i < len(parts) {
			part = parts[i]
		}
		child = m.renamed(child, part.Children, numbered)
		child.name, copied.children = part.Name, append(copied.children, child)
	}
	return &copied
}
