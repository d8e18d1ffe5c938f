package parquet

import (
	"cmp"
	"errors"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// assembler builds one level of a nested value from the levels of a leaf beneath it.
type assembler struct {
	node     *node // nil if the file lacks this field, or it is not read
	stream   *leafStream
	children []*assembler
	groups   *vector.Vector // for a VARIANT: its group, as a struct
	coded    *vector.Vector // for a leaf: its rows in dictionary form
	scratch  []int32
}

// nestedColumn reads an array, a map or a struct. Its rows can be found only by reading all before them.
type nestedColumn struct {
	root     *assembler
	streams  []*leafStream
	next     int64 // the first row not yet read
	all, out *vector.Vector
}

func newNestedColumn(n *node, t *types.Type, parts types.Parts, opts Options) (c *nestedColumn, err error) {
	c = &nestedColumn{all: vector.New(t), out: vector.New(t)}
	c.root, err = c.match(n, t, parts, opts)
	return c, err
}

func (c *nestedColumn) recycle() {
	for i := 0; c != nil && i < len(c.streams); i++ {
		c.streams[i].recycle()
	}
}

func (c *nestedColumn) addStream(l *leaf, t *types.Type, convert conversion) *leafStream {
	s := &leafStream{chunkReader: &chunkReader{typ: t}, leaf: l, convert: convert, rowValues: vector.New(t)}
	c.streams = append(c.streams, s)
	return s
}

func (c *nestedColumn) match(n *node, t *types.Type, parts types.Parts, opts Options) (a *assembler, err error) {
	a = &assembler{node: n}
	switch {
	case n == nil:
		return a, nil
	case n.leaf != nil && !t.IsNested():
		convert, err := n.leaf.conversionTo(t, opts)
		a.stream, a.coded = c.addStream(n.leaf, t, convert), vector.New(t)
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
		within, read := parts.Child(t, i)
		if t.Kind != types.KindStruct {
			child = n.children[i]
		} else if read {
			if child, err = n.field(t.Fields[i].Name, opts); err != nil {
				return nil, err
			}
		}
		matched, err := c.match(child, childType, within, opts)
		if err != nil {
			return nil, err
		}
		a.children, a.stream = append(a.children, matched), cmp.Or(a.stream, matched.stream)
	}
	if l := n.firstLeaf(); a.stream == nil { // no wanted field is there, but its levels still tell the rows
		a.stream = c.addStream(l, rawTypes[l.physical], nil)
	}
	return a, nil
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
	a, err := c.match(n, t, nil, opts)
	if err == nil {
		a.groups = vector.New(t)
	}
	return a, err
}

func (c *nestedColumn) read(base int64, rows []int32) (*vector.Vector, error) {
	start, n := base+int64(rows[0]), int(rows[len(rows)-1]-rows[0])+1
	for _, s := range c.streams {
		if err := s.readRows(int(start-c.next), false); err != nil {
			return nil, err
		}
		if err := s.readRows(n, true); err != nil {
			return nil, err
		}
	}
	c.next = start + int64(n)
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

// build fills an empty vector. An entry starts one of its rows if it repeats at most at level rep,
// and is defined at least to level def: those of the nearest array or map around it.
func (a *assembler) build(out *vector.Vector, def, rep int32) {
	n := a.node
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
	a.buildRows(out, def, rep)
	if n.kind != types.KindStruct {
		def, rep = n.elemDef, n.elemRep
	}
	for k, child := range a.children {
		if child.node != nil {
			child.build(out.Children[k], def, rep)
		} else {
			out.Children[k].AppendNulls(out.Len())
		}
	}
}

// buildRows is build for a struct, an array or a map, but for its children.
func (a *assembler) buildRows(out *vector.Vector, def, rep int32) {
	s, n := a.stream, a.node
	if n.kind == types.KindStruct && s.leaf.rep <= rep && s.isFull() {
		out.SetLen(len(s.rowDefs))
		return
	}
	reps, starts := s.rowReps[:len(s.rowDefs)], vector.Sized(out.Offsets, len(s.rowDefs)+1)
	a.scratch = vector.Sized(a.scratch, len(reps)) // by row: its first entry's level
	rows, elems := 0, 0
	for i, entryDef := range s.rowDefs {
		starts[rows], a.scratch[rows] = elems, entryDef
		rows += vector.Count(entryDef >= def) & vector.Count(reps[i] <= rep)
		elems += vector.Count(entryDef >= n.elemDef) & vector.Count(reps[i] <= n.elemRep)
	}
	starts[rows] = elems
	out.SetLen(rows)
	out.Offsets = starts[:(rows+1)*vector.Count(n.kind != types.KindStruct)]
	markNulls(out, a.scratch[:rows], n.def)
}

// markNulls makes NULL the rows whose levels are below def.
func markNulls(out *vector.Vector, levels []int32, def int32) {
	for lo := 0; lo < len(levels); lo += 64 {
		var word uint64
		for _, level := range slices.Backward(levels[lo:min(lo+64, len(levels))]) {
			word = 2*word + uint64(vector.Count(level < def))
		}
		out.Nulls.AddWord(lo, word)
	}
}

func (a *assembler) buildLeaf(out *vector.Vector, def int32) {
	s := a.stream
	values, rows := s.rowValues.Len(), len(s.rowDefs)
	if !s.isFull() {
		rows = countAtLeast(s.rowDefs, def)
	}
	switch {
	case len(s.rowCodes) > 0:
		a.buildCoded(def, rows)
		out.AppendRange(a.coded, 0, rows)
		out.Coded = a.coded
		return
	case values == rows:
		out.AppendRange(s.rowValues, 0, rows)
		return
	case values == 0:
		out.AppendNulls(rows)
		return
	}
	s.rowValues.AppendNull() // for the rows without a value to take
	a.scratch = vector.Sized(a.scratch, rows+1)
	row, value := 0, int32(0)
	for _, entryDef := range s.rowDefs {
		has := int32(vector.Count(entryDef >= s.leaf.def))
		a.scratch[row] = has*value + (1-has)*int32(values)
		row, value = row+vector.Count(entryDef >= def), value+has
	}
	out.AppendRows(s.rowValues, a.scratch[:rows])
	s.rowValues.Truncate(values)
}

func (a *assembler) buildCoded(def int32, rows int) {
	s := a.stream
	a.coded.Reset()
	if rows == len(s.rowCodes) {
		copy(a.coded.SetDict(s.dict, rows), s.rowCodes)
		return
	}
	codes, last := a.coded.SetDict(s.dict, rows+1), len(s.rowCodes)-1
	a.scratch = vector.Sized(a.scratch, rows+1) // by row: its level
	row, value := 0, 0
	for _, entryDef := range s.rowDefs {
		codes[row], a.scratch[row] = s.rowCodes[min(value, last)], entryDef
		row, value = row+vector.Count(entryDef >= def), value+vector.Count(entryDef >= s.leaf.def)
	}
	a.coded.Truncate(rows)
	markNulls(a.coded, a.scratch[:rows], s.leaf.def)
}

// consistent reports whether every child has the rows that its parent counts on.
func consistent(v *vector.Vector) bool {
	rows := v.Len()
	if v.Type.Kind == types.KindArray || v.Type.Kind == types.KindMap {
		rows = v.Offsets[v.Len()]
	}
	return !slices.ContainsFunc(v.Children, func(child *vector.Vector) bool { return child.Len() != rows || !consistent(child) })
}
