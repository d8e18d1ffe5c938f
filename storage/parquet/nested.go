package parquet

import (
	"cmp"
	"errors"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// leafStream reads the entries of whole rows from a leaf of a nested column.
type leafStream struct {
	*chunkReader
	leaf         *leaf
	convert      conversion
	entry, value int // the next of each in the current page

	// The rows last read.
	rowDefs, rowReps []int32
	rowValues        *vector.Vector
}

func (s *leafStream) readRows(n int) error {
	s.rowDefs, s.rowReps = s.rowDefs[:0], s.rowReps[:0]
	s.rowValues.Reset()
	for {
		first := s.value
		for ; s.entry < s.entries; s.entry++ {
			def, rep := s.leaf.def, int32(0)
			if len(s.defs) > 0 {
				def = s.defs[s.entry]
			}
			if len(s.reps) > 0 {
				rep = s.reps[s.entry]
			}
			if rep == 0 && n == 0 {
				break
			}
			n, s.value = n-vector.Count(rep == 0), s.value+vector.Count(def == s.leaf.def)
			s.rowDefs, s.rowReps = append(s.rowDefs, def), append(s.rowReps, rep)
		}
		if s.value > first && s.coded {
			s.rowValues.AppendRows(s.dict, s.codes[first:s.value])
		} else if s.value > first {
			s.rowValues.AppendRange(s.plain, first, s.value)
		}
		if s.entry < s.entries || n == 0 && s.left == 0 { // a row may go on in the next page
			return nil
		}
		if err := s.nextPage(); err != nil {
			return err
		}
		if err := s.loadPage(); err != nil {
			return err
		}
		s.entry, s.value = 0, 0
	}
}

// assembler builds one level of a nested value from the levels of a leaf beneath it.
type assembler struct {
	node     *node // nil if the file lacks this field
	stream   *leafStream
	children []*assembler
	groups   *vector.Vector // for a VARIANT: its group, as a struct
}

// nestedColumn reads an array, a map or a struct. Its rows can be found only by reading all before them.
type nestedColumn struct {
	root     *assembler
	streams  []*leafStream
	next     int64 // the first row not yet read
	all, out *vector.Vector
}

func newNestedColumn(n *node, t *types.Type, opts Options) (c *nestedColumn, err error) {
	c = &nestedColumn{all: vector.New(t), out: vector.New(t)}
	c.root, err = c.match(n, t, opts)
	return c, err
}

func (c *nestedColumn) addStream(l *leaf, t *types.Type, opts Options) (*leafStream, error) {
	convert, err := l.conversionTo(t, opts)
	s := &leafStream{chunkReader: newChunkReader(t), leaf: l, convert: convert, rowValues: vector.New(t)}
	c.streams = append(c.streams, s)
	return s, err
}

func (c *nestedColumn) match(n *node, t *types.Type, opts Options) (a *assembler, err error) {
	a = &assembler{node: n}
	switch {
	case n == nil:
		return a, nil
	case n.leaf != nil && !t.IsNested():
		a.stream, err = c.addStream(n.leaf, t, opts)
		return a, err
	case n.kind == types.KindStruct && t.Kind == types.KindVariant:
		return c.matchVariant(n, opts)
	case n.kind != t.Kind:
		stored := n.kind.String()
		if n.leaf != nil {
			stored = n.leaf.String()
		}
		return nil, &storage.MismatchError{Column: n.name, Stored: stored, Wanted: t}
	}
	for i, childType := range t.Children() {
		var child *node
		if t.Kind != types.KindStruct {
			child = n.children[i]
		} else if child, err = n.field(t.Fields[i].Name, opts); err != nil {
			return nil, err
		}
		matched, err := c.match(child, childType, opts)
		if err != nil {
			return nil, err
		}
		a.children, a.stream = append(a.children, matched), cmp.Or(a.stream, matched.stream)
	}
	if l := n.firstLeaf(); a.stream == nil && l.natural != nil { // no wanted field is there, but its levels still tell the rows
		a.stream, err = c.addStream(l, l.natural, opts)
	}
	return a, err
}

func (c *nestedColumn) matchVariant(n *node, opts Options) (*assembler, error) {
	group := *n
	group.variant, opts.CaseSensitive = false, true
	t, err := group.sqlType(false)
	if err != nil {
		return nil, err
	}
	if metadata, _ := n.field("metadata", opts); metadata == nil {
		return nil, &storage.MismatchError{Column: n.name, Stored: t.String(), Wanted: types.Variant}
	}
	a, err := c.match(n, t, opts)
	if err == nil {
		a.groups = vector.New(t)
	}
	return a, err
}

func (c *nestedColumn) read(base int64, rows []int32) (*vector.Vector, error) {
	for start := base + int64(rows[0]); c.next < start; {
		if err := c.readRows(int(min(start-c.next, vector.Size))); err != nil {
			return nil, err
		}
	}
	n := int(rows[len(rows)-1]-rows[0]) + 1
	if err := c.readRows(n); err != nil {
		return nil, err
	}
	c.all.Reset()
	if c.root.build(c.all, 0, 0); c.all.Len() != n || !consistent(c.all) {
		return nil, errors.New("the levels of a nested column disagree")
	}
	if n == len(rows) {
		return c.all, nil
	}
	codes := c.out.SetDict(c.all, len(rows))
	c.out.Nulls = c.out.Nulls[:0]
	for i, row := range rows {
		if codes[i] = row - rows[0]; c.all.IsNull(int(codes[i])) {
			c.out.Nulls.Add(i)
		}
	}
	return c.out, nil
}

func (c *nestedColumn) readRows(n int) error {
	for _, s := range c.streams {
		if err := s.readRows(n); err != nil {
			return err
		}
	}
	c.next += int64(n)
	return nil
}

// build fills an empty vector. An entry starts one of its rows if it repeats at most at level rep,
// and is defined at least to level def: those of the nearest array or map around it.
func (a *assembler) build(out *vector.Vector, def, rep int32) {
	s, n := a.stream, a.node
	if n.leaf != nil {
		a.buildLeaf(out, def)
		return
	}
	if out.Type.Kind == types.KindVariant {
		a.groups.Reset()
		a.build(a.groups, def, rep)
		if err := joinVariants(out, a.groups); err != nil {
			panic(err) // as damage does
		}
		return
	}
	elems := 0
	for i, entryDef := range s.rowDefs {
		if entryDef >= def && s.rowReps[i] <= rep {
			if entryDef < n.def {
				out.Nulls.Add(out.Len())
			}
			out.EndRow()
		}
		if n.kind != types.KindStruct && entryDef >= n.elemDef && s.rowReps[i] <= n.elemRep {
			elems++
		}
		if n.kind != types.KindStruct && out.Len() > 0 {
			out.Offsets[out.Len()] = elems
		}
	}
	if n.kind != types.KindStruct {
		def, rep = n.elemDef, n.elemRep
	}
	for k, child := range a.children {
		if child.node != nil {
			child.build(out.Children[k], def, rep)
			continue
		}
		for range out.Len() {
			out.Children[k].AppendNull()
		}
	}
}

func (a *assembler) buildLeaf(out *vector.Vector, def int32) {
	s, copied, value := a.stream, 0, 0
	for _, entryDef := range s.rowDefs {
		if entryDef == s.leaf.def {
			value++
		} else if entryDef >= def {
			out.AppendRange(s.rowValues, copied, value)
			out.AppendNull()
			copied = value
		}
	}
	out.AppendRange(s.rowValues, copied, value)
}

// consistent reports whether every child has the rows that its parent counts on.
func consistent(v *vector.Vector) bool {
	rows := v.Len()
	if v.Type.Kind == types.KindArray || v.Type.Kind == types.KindMap {
		rows = v.Offsets[v.Len()]
	}
	return !slices.ContainsFunc(v.Children, func(child *vector.Vector) bool { return child.Len() != rows || !consistent(child) })
}
