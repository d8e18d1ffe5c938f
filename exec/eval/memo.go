package eval

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

const (
	memoColumns = 3       // the most that a memo reads
	memoSlots   = 1 << 16 // the most combinations of their values
	memoBytes   = 1 << 20 // of results, past which a memo is given up
)

// suitsMemo reports whether e is worth remembering, should its columns turn out to have few values.
func (c *compiler) suitsMemo(e *plan.Expr) bool {
	if c.memoLimit == 0 || e.Type.Kind == types.KindVoid || !e.Any(costly) || e.Volatile() {
		return false
	}
	cols := plan.ReadBy(e)
	return (len(cols) == 1 || len(cols) > 1 && costly(e)) && len(cols) <= c.memoLimit &&
		!slices.ContainsFunc(cols, func(col plan.Column) bool { return !col.Type.IsWord() && col.Type.Kind != types.KindString })
}

// costly reports whether e's own step takes longer than a look in a table.
func costly(e *plan.Expr) bool {
	if e.Op == plan.OpCast {
		return !e.Type.IsNumeric() || !e.Args[0].Type.IsNumeric()
	}
	const manyBranches = 8
	return e.Op == plan.OpCase && len(e.Args) > 2*manyBranches || e.Op == plan.OpCall && e.Name != "+" && e.Name != "-" && e.Name != "*"
}

// memo computes an expression once for each combination of its columns' values, such as the few thousand days of a
// large table. It computes only those that it meets, so it raises where direct would.
type memo struct {
	direct  node          // in the parent's frame, for the batches that it cannot serve
	sources []int         // of its columns in that frame
	axes    []vector.Axis // by source
	compile func() (*scope, error)
	fresh   *scope // for new combinations; compiled when the first is met

	slots        []int32 // by combination: its row of results, plus one
	results, out *vector.Vector
	rows, misses int
	abandoned    bool

	combinations, places, missing []int32 // scratch for one batch
}

func (c *compiler) memo(e *plan.Expr) (node, error) {
	cols := plan.ReadBy(e)
	m := &memo{axes: make([]vector.Axis, len(cols)), results: vector.New(e.Type), out: vector.New(e.Type)}
	for _, col := range cols {
		at, err := c.position(col)
		if err != nil {
			return nil, err
		}
		m.sources = append(m.sources, at)
	}
	*c.memos = append(*c.memos, m)
	m.compile = func() (*scope, error) {
		s, inner, err := c.enter(e, nil)
		if err == nil {
			inner.memoLimit = 0
			s.root, err = inner.compile(e)
		}
		return s, err
	}
	// A part that reads fewer columns may suit a memo where the whole does not.
	defer func(limit int) { c.memoLimit = limit }(c.memoLimit)
	c.memoLimit = len(cols) - 1
	var err error
	m.direct, err = c.operation(e)
	return m, err
}

func (m *memo) eval(f *frame) (*vector.Vector, error) {
	if m.abandoned || f.n == 0 || !m.locate(f) {
		return m.direct.eval(f)
	}
	m.places = vector.Sized(m.places, f.n)
	if !m.gather() {
		if err := m.learn(f); err != nil {
			return nil, err
		}
		m.gather()
	}
	m.out.Take(m.results, m.places)
	return m.out, nil
}

func (m *memo) bytes() int64 { return 4*int64(cap(m.slots)) + m.results.Bytes() }

// locate sets the combination of each row, unless they are too many.
func (m *memo) locate(f *frame) bool {
	for _, at := range m.sources {
		if v := f.cols[at]; v.Width() == 0 && (v.Dict == nil || v.Dict.Stamp() == 0) {
			return false
		}
	}
	m.rows += f.n
	return m.combine(f) || m.restart(f) && m.combine(f)
}

// combine reports whether the table has a slot for each row.
func (m *memo) combine(f *frame) bool {
	m.combinations = vector.Sized(m.combinations, f.n)
	clear(m.combinations)
	for i, at := range m.sources {
		if len(m.slots) == 0 || !m.axes[i].AddDigit(m.combinations, f.cols[at]) {
			return false
		}
	}
	return true
}

// restart makes an empty table that has room for the frame's values and for those met before, if it may.
func (m *memo) restart(f *frame) bool {
	m.slots = m.slots[:0]
	m.results.Reset()
	slots := 1
	for i, at := range m.sources {
		slots = min(slots*m.axes[i].Cover(f.cols[at]), memoSlots+1)
	}
	if m.abandoned = slots > memoSlots; m.abandoned || slots > vector.AffordableSlots(m.rows) {
		return false
	}
	m.slots = vector.Sized(m.slots, slots)
	clear(m.slots)
	return true
}

func (m *memo) gather() (known bool) {
	var signs int32
	places, slots := m.places[:len(m.combinations)], m.slots
	for row, combination := range m.combinations {
		places[row] = slots[combination] - 1
		signs |= places[row]
	}
	return signs >= 0
}

// learn computes the combinations that are new.
func (m *memo) learn(f *frame) (err error) {
	m.missing = m.missing[:0]
	for row, combination := range m.combinations {
		if m.slots[combination] == 0 {
			m.missing = append(m.missing, int32(row))
			m.slots[combination] = int32(m.results.Len() + len(m.missing))
		}
	}
	if m.fresh == nil {
		m.fresh, err = m.compile()
	}
	var results *vector.Vector
	if err == nil {
		results, err = m.fresh.eval(f, m.missing)
	}
	if err != nil {
		m.abandoned = true // TRY, or a caller short of memory, goes on with fewer rows
		return err
	}
	m.results.AppendRange(results, 0, len(m.missing))
	m.results.Seal()
	m.misses += len(m.missing)
	m.abandoned = m.results.Bytes() > memoBytes || m.misses > memoSlots/8 && m.misses > m.rows/2
	return nil
}
