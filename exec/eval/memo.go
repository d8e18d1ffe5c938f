package eval

import (
	"math"
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

const (
	memoColumns = 3       // the most that a memo reads
	memoSlots   = 1 << 16 // the most combinations of their values
	memoBytes   = 1 << 20 // of results, past which a memo is given up
	// A memo may have freeSlots, and slotsPerRow for each row that it met, so a small input never pays for a large table.
	freeSlots, slotsPerRow = 1 << 10, 16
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
	return e.Op == plan.OpCall && e.Name != "+" && e.Name != "-" && e.Name != "*"
}

// memo computes an expression once for each combination of its columns' values, such as the few thousand days of a
// large table. It computes only those that it meets, so it raises where direct would.
type memo struct {
	direct  node // in the parent's frame, for the batches that it cannot serve
	digits  []digit
	compile func() (*scope, error)
	fresh   *scope // for new combinations; compiled when the first is met

	slots        []int32 // by combination: its row of results, plus one
	results, out *vector.Vector
	rows, misses int
	abandoned    bool

	combinations, places, missing []int32 // scratch for one batch
}

// digit is one column's part of a combination: a value's distance from lo, or size for NULL. A string's value is its code.
type digit struct {
	source   int
	lo, size int64
	stamp    uint64 // of the strings' dictionary
	words    []int64
}

func (c *compiler) memo(e *plan.Expr) (node, error) {
	cols := plan.ReadBy(e)
	m := &memo{results: vector.New(e.Type), out: vector.New(e.Type)}
	for _, col := range cols {
		at, err := c.position(col)
		if err != nil {
			return nil, err
		}
		m.digits = append(m.digits, digit{source: at})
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
	for i := range m.digits {
		if v := f.cols[m.digits[i].source]; v.Width() == 0 && (v.Dict == nil || v.Dict.Stamp() == 0) {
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
	for i := range m.digits {
		d := &m.digits[i]
		var fits bool
		switch v := f.cols[d.source]; {
		case len(m.slots) == 0:
		case v.Dict != nil:
			fits = v.Dict.Stamp() == d.stamp && addDigit(m.combinations, v.Codes, v.Nulls, d)
		case v.Width() == 4:
			fits = addDigit(m.combinations, vector.Values[int32](v), v.Nulls, d)
		default:
			fits = addDigit(m.combinations, v.Words(&d.words), v.Nulls, d)
		}
		if !fits {
			return false
		}
	}
	return true
}

func addDigit[T int32 | int64](combinations []int32, values []T, nulls vector.Bitmap, d *digit) (fits bool) {
	var furthest uint64
	lo, radix, values := d.lo, int32(d.size+1), values[:len(combinations)]
	if len(nulls) == 0 {
		for i, x := range values {
			at := uint64(int64(x) - lo)
			combinations[i], furthest = combinations[i]*radix+int32(at), max(furthest, at)
		}
		return furthest < uint64(d.size)
	}
	for i, x := range values {
		at := uint64(d.size)
		if !nulls.Has(i) {
			at = uint64(int64(x) - lo)
			furthest = max(furthest, at)
		}
		combinations[i] = combinations[i]*radix + int32(at)
	}
	return furthest < uint64(d.size)
}

// restart makes an empty table that has room for the frame's values and for those met before, if it may.
func (m *memo) restart(f *frame) bool {
	m.slots = m.slots[:0]
	m.results.Reset()
	slots := int64(1)
	for i := range m.digits {
		d := &m.digits[i]
		if v := f.cols[d.source]; v.Dict != nil {
			d.stamp, d.size = v.Dict.Stamp(), int64(v.Dict.Len())
		} else {
			d.widen(v)
		}
		slots = min(slots*(d.size+1), memoSlots+1)
	}
	if m.abandoned = slots > memoSlots; m.abandoned || slots > int64(freeSlots+slotsPerRow*m.rows) {
		return false
	}
	m.slots = vector.Sized(m.slots, int(slots))
	clear(m.slots)
	return true
}

// widen takes in v's values, with a margin, so that values that rise with the rows restart the table only a few times.
func (d *digit) widen(v *vector.Vector) {
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	if d.size > 0 {
		lo, hi = d.lo, d.lo+d.size-1
	}
	for i, x := range v.Words(&d.words) {
		if !v.IsNull(i) {
			lo, hi = min(lo, x), max(hi, x)
		}
	}
	switch width := hi - lo; {
	case lo > hi:
	case uint64(width) >= memoSlots || lo < math.MinInt64+memoSlots || hi > math.MaxInt64-memoSlots:
		d.size = memoSlots
	case width >= d.size:
		d.lo, d.size = lo-width/8, width+1+width/8*2
	}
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
