package parquet

import "skep/exec/vector"

// leafStream reads the entries of whole rows from a leaf of a nested column.
type leafStream struct {
	*chunkReader
	leaf         *leaf
	convert      conversion
	entry, value int // the next of each in the current page

	// The rows last read.
	rowDefs, rowReps []int32
	rowValues        *vector.Vector
	rowCodes         []int32 // in place of rowValues, while all are strings of the dictionary
}

// readRows moves on by n rows. Unless it is to keep them, it decodes no page that it can pass.
func (s *leafStream) readRows(n int, keep bool) error {
	s.rowDefs, s.rowReps, s.rowCodes = s.rowDefs[:0], s.rowReps[:0], s.rowCodes[:0]
	s.rowValues.Reset()
	for {
		end, rows := s.endOfRows(n)
		n -= rows
		s.advance(end, keep)
		if s.entry < s.entries || n == 0 && (s.left == 0 || s.leaf.rep == 0) { // a row of an array may go on in the next page
			return nil
		}
		if err := s.nextPage(); err != nil {
			return err
		}
		if s.entry, s.value = 0, 0; !keep && s.leaf.rep == 0 && s.entries <= n {
			n, s.entry = n-s.entries, s.entries
		} else if err := s.beginPage(false); err != nil {
			return err
		} else if err := s.finishPage(); err != nil {
			return err
		}
	}
}

// endOfRows returns the entry at which n more rows or the page end, and how many rows start before it.
func (s *leafStream) endOfRows(n int) (end, rows int) {
	if s.leaf.rep == 0 || s.entry == s.entries {
		rows = min(n, s.entries-s.entry)
		return s.entry + rows, rows
	}
	for i, rep := range s.reps[s.entry:] {
		if rows += vector.Count(rep == 0); rows > n {
			return s.entry + i, n
		}
	}
	return s.entries, rows
}

func (s *leafStream) advance(end int, keep bool) {
	from, first := s.entry, s.value
	if from == end {
		return
	}
	values := end - from
	if len(s.defs) > 0 {
		values = countAtLeast(s.defs[from:end], s.leaf.def)
	}
	if s.entry, s.value = end, first+values; !keep {
		return
	}
	s.rowDefs, s.rowReps = keepLevels(s.rowDefs, s.defs, from, end, s.leaf.def), keepLevels(s.rowReps, s.reps, from, end, 0)
	switch {
	case values == 0:
	case s.coded && s.rowValues.Width() == 0 && s.rowValues.Len() == 0:
		s.rowCodes = append(s.rowCodes, s.codes[first:s.value]...)
	case s.coded:
		s.rowValues.AppendRows(s.dict, s.codes[first:s.value])
	default:
		if len(s.rowCodes) > 0 {
			s.rowValues.AppendRows(s.dict, s.rowCodes)
			s.rowCodes = s.rowCodes[:0]
		}
		s.rowValues.AppendRange(s.plain, first, s.value)
	}
}

// keepLevels appends those from lo to hi-1 of a page, which are all the same if it lists none.
func keepLevels(to, levels []int32, lo, hi int, same int32) []int32 {
	if len(levels) > 0 {
		return append(to, levels[lo:hi]...)
	}
	start := len(to)
	to = vector.Sized(to, start+hi-lo)
	fill(to[start:], same)
	return to
}

func countAtLeast(levels []int32, least int32) (n int) {
	for _, level := range levels {
		n += vector.Count(level >= least)
	}
	return n
}

// isFull reports whether every entry of the rows last read has a value.
func (s *leafStream) isFull() bool { return s.rowValues.Len()+len(s.rowCodes) == len(s.rowDefs) }
