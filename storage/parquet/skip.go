package parquet

import (
	"math"

	"skep/sql/types"
	"skep/storage"
)

// leafTest is what a request asks of one leaf of a file.
type leafTest struct {
	storage.Hint
	leaf *leaf
	typ  *types.Type
	opts *Options
}

// leafTests leaves out what the file lacks, or holds as another kind of value: reading it tells.
func (f *footer) leafTests(schema []types.Field, s storage.Selection, opts Options) (tests []leafTest) {
	add := func(h storage.Hint) {
		t := schema[h.Column].Type
		n, _ := f.column(schema[h.Column].Name, opts)
		for _, i := range h.Path {
			if n == nil || n.kind != types.KindStruct {
				return
			}
			n, _ = n.field(t.Fields[i].Name, opts)
			t = t.Fields[i].Type
		}
		if n != nil && n.leaf != nil && n.leaf.natural != nil && t.Kind != types.KindVoid {
			tests = append(tests, leafTest{h, n.leaf, t, &opts})
		}
	}
	for _, b := range s.Bounds {
		add(storage.Hint{Bound: b})
	}
	for _, h := range s.Hints {
		add(h)
	}
	return tests
}

func (t *leafTest) excludesGroup(group *rowGroup) bool {
	chunk := &group.Columns[t.leaf.index].MetaData
	if t.IsNull {
		return t.leaf.hasNoNulls(chunk)
	}
	return t.leaf.def > 0 && chunk.Statistics.NullCount.V == group.NumRows || t.excludesRange(t.leaf.recordedRange(chunk))
}

func (t *leafTest) excludesRange(least, greatest []byte) bool {
	if nan := types.FloatValue(math.NaN()); t.typ.IsFloating() && !t.Excludes(t.typ, nan, nan) {
		return false
	}
	lo, hi := t.leaf.decodeRange(least, greatest, t.typ, *t.opts)
	return t.Excludes(t.typ, lo, hi)
}
