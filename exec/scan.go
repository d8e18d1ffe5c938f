package exec

import (
	"cmp"
	"context"
	"slices"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// scan reads a table and applies cond and d's key filters as it goes: each test decodes its own
// columns for the rows that are left, and the other columns are decoded only for rows that pass all.
func (x *executor) scan(n *plan.Scan, cond *plan.Expr, d *demand) error {
	table, ok := n.Table.(storage.Table)
	if !ok {
		return sqlerr.InternalError.Errorf("%s cannot be scanned.", n.Name)
	}
	filters, schema := filtersOn(d.filters, plan.SetOf(n.Cols)), plan.Positions(n.Cols)
	reads := plan.ReadBy(append(plan.Refs(d.cols), cond)...)
	req := &storage.Request{BatchRows: x.BatchRows, Parts: map[int]types.Parts{}, Selection: selectionOf(n, cond, filters)}
	for _, f := range filters {
		reads = plan.WithReads(reads, n.Cols[schema[f.col]].Ref())
	}
	for _, col := range reads {
		at := n.Ordinals[schema[col.ID]]
		req.Columns, req.Parts[at] = append(req.Columns, at), x.partsRead()[col.ID]
	}
	scan, err := table.Scan(storage.WithWaiter(x.task.Context(), x.task.Block), req)
	if err != nil {
		return err
	}

	readers := x.newReaders(scan, n.Name, len(reads))
	defer readers.close()
	src := source{morsels: scan.Splits(), rows: scan.Rows(), parts: scan.Parts, admit: readers.admit}
	src.open = func(w *worker, next push) (func(int) error, error) {
		s, err := newScanner(readers.open(w), reads, d.cols, cond, filters)
		pass := func(b *vector.Batch) error {
			if s.batches%reviewEvery == 1 {
				if err := readers.measure(w); err != nil {
					return err
				}
			}
			return next(b)
		}
		return func(split int) error {
			err := s.open(storage.WithWaiter(w.task.Context(), w.task.Block), split)
			for at, more := w.position, true; more && err == nil; at, more = w.hand.draw() {
				err = s.read(at.part(), pass)
			}
			return err
		}, err
	}
	return x.drive(src, d)
}

// reviewEvery is the number of batches between looks at what each test drops.
const reviewEvery = 8

// scanner is one worker's scan.
type scanner struct {
	reader  storage.Reader
	columns []scanColumn
	tests   []*scanTest
	movable int // how many of the first tests may run in any order, since they cannot raise
	outputs []int
	out     vector.Batch
	rows    []int32
	batches int
}

type scanColumn struct {
	current *vector.Vector    // the rows that are left, or nil if not yet read
	spare   [2]*vector.Vector // to narrow into, in turn
	uses    int               // by the tests and the output
	pending int               // uses to come in this batch
}

type scanTest struct {
	columns  []int
	input    vector.Batch
	pick     func(*vector.Batch) ([]int32, error)
	optional bool // a key filter, which the join checks again
	resting  bool // it is optional and drops too little

	seen, passed float64
}

func (t *scanTest) passRate() float64 { return (t.passed + 1) / (t.seen + 2) }

func newScanner(reader storage.Reader, reads, outputs []plan.Column, cond *plan.Expr, filters []keyFilter) (*scanner, error) {
	s := &scanner{reader: reader, columns: make([]scanColumn, len(reads)), outputs: positionsIn(reads, outputs)}
	s.out.Cols = make([]*vector.Vector, len(outputs))
	for _, f := range filters {
		_, moving := f.set.(*cutoff) // it drops nothing at first
		s.addTest(&scanTest{columns: positionsIn(reads, []plan.Column{{ID: f.col}}), pick: pickKeys(f.set, 0), optional: !moving})
	}
	total, partial := groupTerms(cond)
	s.movable = len(filters) + len(total)
	for _, term := range slices.Concat(total, partial) {
		cols := plan.ReadBy(term)
		predicate, err := eval.CompilePredicate(term, cols)
		if err != nil {
			return nil, err
		}
		s.addTest(&scanTest{columns: positionsIn(reads, cols), pick: predicate.Select})
	}
	for _, at := range s.outputs {
		s.columns[at].uses++
	}
	for i, col := range reads {
		s.columns[i].spare = [2]*vector.Vector{vector.New(col.Type), vector.New(col.Type)}
	}
	return s, nil
}

func (s *scanner) addTest(t *scanTest) {
	t.input.Cols = make([]*vector.Vector, len(t.columns))
	for _, at := range t.columns {
		s.columns[at].uses++
	}
	s.tests = append(s.tests, t)
}

func pickKeys(set valueSet, column int) func(*vector.Batch) ([]int32, error) {
	var rows []int32
	var words []int64
	return func(b *vector.Batch) ([]int32, error) {
		rows = set.pick(rows, b.Cols[column], &words)
		return rows, nil
	}
}

// groupTerms divides a condition into terms that cannot raise, with those on one column ANDed, and the others in their order.
func groupTerms(cond *plan.Expr) (total, partial []*plan.Expr) {
	byColumn := map[plan.ColID]int{}
	for _, term := range plan.Conjuncts(cond) {
		cols := plan.ReadBy(term)
		switch {
		case !eval.Total(term):
			partial = append(partial, term)
		case len(cols) == 1 && byColumn[cols[0].ID] > 0:
			at := byColumn[cols[0].ID] - 1
			total[at] = plan.And(total[at], term)
		default:
			if total = append(total, term); len(cols) == 1 {
				byColumn[cols[0].ID] = len(total)
			}
		}
	}
	return total, partial
}

func (s *scanner) open(ctx context.Context, split int) error {
	for _, t := range s.tests {
		t.resting = false // another part of the table may be different
		t.seen, t.passed = t.seen/16, t.passed/16
	}
	s.batches = 0
	return s.reader.Open(ctx, split)
}

// read pushes the batches of a part of the open split, empty ones too.
func (s *scanner) read(part int, into push) error {
	s.reader.Confine(part)
	for {
		b, err := s.next()
		if err != nil || b == nil {
			return err
		}
		if err := into(b); err != nil {
			return err
		}
	}
}

// review puts first the tests that drop the most, and rests the key filters that drop too little to pay.
func (s *scanner) review() {
	slices.SortStableFunc(s.tests[:s.movable], func(a, b *scanTest) int { return cmp.Compare(a.passRate(), b.passRate()) })
	for _, t := range s.tests {
		t.resting = t.optional && t.passRate() > 0.85
	}
}

// next returns the next batch, which may be empty, or nil at the part's end.
func (s *scanner) next() (*vector.Batch, error) {
	n, err := s.reader.Next()
	if err != nil || n == 0 {
		return nil, err
	}
	if s.batches++; s.batches%reviewEvery == 2 {
		s.review()
	}
	for i := range s.columns {
		s.columns[i].current, s.columns[i].pending = nil, s.columns[i].uses
	}
	rows := vector.Identity(n)
	for _, t := range s.tests {
		if rows, err = s.apply(t, rows); err != nil || len(rows) == 0 {
			s.out.N = 0
			return &s.out, err
		}
	}
	return &s.out, s.load(s.outputs, rows, &s.out)
}

func (s *scanner) load(columns []int, rows []int32, into *vector.Batch) (err error) {
	for i, at := range columns {
		col := &s.columns[at]
		if col.current == nil {
			if col.current, err = s.reader.Column(at, rows); err != nil {
				return err
			}
		}
		into.Cols[i] = col.current
	}
	into.N = len(rows)
	return nil
}

// apply returns those of rows that pass t, and narrows to them the columns that are still needed.
func (s *scanner) apply(t *scanTest, rows []int32) ([]int32, error) {
	for _, at := range t.columns {
		s.columns[at].pending--
	}
	if t.resting {
		return rows, nil
	}
	if err := s.load(t.columns, rows, &t.input); err != nil {
		return nil, err
	}
	picks, err := t.pick(&t.input)
	t.seen, t.passed = t.seen+float64(len(rows)), t.passed+float64(len(picks))
	if err != nil || len(picks) == 0 {
		return nil, err
	}
	if len(picks) == len(rows) {
		return rows, nil
	}
	for i := range s.columns {
		if col := &s.columns[i]; col.current != nil && col.pending > 0 {
			col.spare[0], col.spare[1] = col.spare[1], col.spare[0]
			col.spare[0].Take(col.current, picks)
			col.current = col.spare[0]
		}
	}
	s.rows = vector.Compose(s.rows, rows, picks)
	return s.rows, nil
}
