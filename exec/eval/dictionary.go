package eval

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// suitsDictionary reports whether e depends on one string alone and may run on all of its dictionary.
func (c *compiler) suitsDictionary(e *plan.Expr) bool {
	if c.noDicts || e.Op == plan.OpIsNull || e.Op == plan.OpIsNotNull {
		return false
	}
	source := soleString(e)
	return source != nil && source != e && Total(e)
}

// soleString returns the string column, or field of a column, that is all that e reads; or nil.
func soleString(e *plan.Expr) *plan.Expr {
	cols := plan.ReadBy(e)
	if len(cols) != 1 || cols[0].Type.Kind != types.KindString && cols[0].Type.Kind != types.KindStruct {
		return nil
	}
	reads := readsOf(cols[0].ID, e)
	if len(reads) == 0 || reads[0].Type.Kind != types.KindString || slices.ContainsFunc(reads[1:], func(x *plan.Expr) bool { return !x.Equal(reads[0]) }) {
		return nil
	}
	return reads[0]
}

// readsOf returns each use of a column in e, with the fields that are taken from it.
func readsOf(col plan.ColID, e *plan.Expr) (reads []*plan.Expr) {
	root := e
	for root.Op == plan.OpField {
		root = root.Args[0]
	}
	if root.Op == plan.OpColumn && root.Col == col {
		return []*plan.Expr{e}
	}
	for _, operand := range root.Operands() {
		reads = append(reads, readsOf(col, operand)...)
	}
	return reads
}

// dictionaryMap computes an expression once for each entry of its source's dictionary.
type dictionaryMap struct {
	source node
	root   node
	frame  frame
	input  [1]*vector.Vector

	stamp   uint64         // of the dictionary last met
	rows    int            // met with it so far
	results *vector.Vector // for its entries and then for NULL, if one was met; or empty
	codes   []int32
	out     *vector.Vector
}

func (c *compiler) overDictionary(e *plan.Expr) (node, error) {
	read := soleString(e)
	source, err := c.compile(read)
	if err != nil {
		return nil, err
	}
	if read.Op == plan.OpField { // within, it stands in its column's place
		entry := plan.Column{ID: plan.ReadBy(read)[0].ID, Name: read.Name, Type: read.Type}
		e = e.Rewrite(func(x *plan.Expr) *plan.Expr {
			if x.Equal(read) {
				return entry.Ref()
			}
			return x
		})
	}
	_, inner, err := c.enter(e, nil)
	if err != nil {
		return nil, err
	}
	inner.noDicts, inner.memoLimit = true, 0
	root, err := inner.compile(e)
	return &dictionaryMap{source: source, root: root, results: vector.New(e.Type), out: vector.New(e.Type)}, err
}

func (d *dictionaryMap) compute(v *vector.Vector) (*vector.Vector, error) {
	d.input[0] = v
	return d.root.eval(d.frame.set(d.input[:], v.Len()))
}

func (d *dictionaryMap) add(entries *vector.Vector) error {
	results, err := d.compute(entries)
	if err == nil {
		d.results.AppendRange(results, 0, entries.Len())
		d.results.Seal()
	}
	return err
}

func (d *dictionaryMap) eval(f *frame) (*vector.Vector, error) {
	v, err := d.source.eval(f)
	if err != nil {
		return nil, err
	}
	if v.Dict == nil || v.Dict.Stamp() == 0 {
		return d.compute(v)
	}
	if d.stamp != v.Dict.Stamp() {
		d.stamp, d.rows = v.Dict.Stamp(), 0
		d.results.Reset()
	}
	if d.results.Len() == 0 {
		// A large dictionary, such as a join's build side, must first prove that it is used enough.
		if d.rows += f.n; d.rows < v.Dict.Len() {
			return d.compute(v)
		}
		if err := d.add(v.Dict); err != nil {
			return nil, err
		}
	}
	codes := v.Codes
	if v.HasNulls() {
		if d.results.Len() == v.Dict.Len() {
			if err := d.add(vector.Of(v.Type, types.Null)); err != nil {
				return nil, err
			}
		}
		d.codes = append(d.codes[:0], codes...)
		for i := range v.Nulls.All() {
			d.codes[i] = int32(v.Dict.Len())
		}
		codes = d.codes
	}
	d.out.Take(d.results, codes)
	return d.out, nil
}
