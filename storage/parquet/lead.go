package parquet

import (
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// leadBatches is the size of a scan up to which it keeps the files' order, as one worker reading them would show.
const leadBatches = 8

// follow puts first the row groups whose values the lead wants most, after those of which nothing is known.
func (s *scan) follow(lead *storage.Lead, field types.Field) {
	if _, ordered := types.Compare(field.Type, types.Null, types.Null); !ordered || s.rows < int64(leadBatches*s.batchRows) {
		return
	}
	for i := range s.splits {
		split := &s.splits[i]
		footer := s.footers[split.file]
		l := footer.flatLeaf(field, s.Options)
		if l == nil {
			continue
		}
		chunk := &footer.RowGroups[split.group].Columns[l.index].MetaData
		if nulls := chunk.Statistics.NullCount; lead.NullsFirst && l.def > 0 && (!nulls.Valid || nulls.V > 0) {
			continue
		}
		lo, hi := l.extremes(chunk, field.Type, s.Options)
		if split.best = lo; lead.Desc {
			split.best = hi
		}
	}
	slices.SortStableFunc(s.splits, func(a, b split) int {
		if a.best.IsNull() || b.best.IsNull() {
			return vector.Count(b.best.IsNull()) - vector.Count(a.best.IsNull())
		} else if lead.Desc {
			a, b = b, a
		}
		order, _ := types.Compare(field.Type, a.best, b.best)
		return order
	})
	ranks := map[int]int{} // a file's row groups stay together, since opening it may load its deleted rows
	for i, split := range slices.Backward(s.splits) {
		ranks[split.file] = i
	}
	slices.SortStableFunc(s.splits, func(a, b split) int { return ranks[a.file] - ranks[b.file] })
	s.passed = func(split split) bool { return lead.Wanted().Excludes(field.Type, split.best, split.best) }
}
