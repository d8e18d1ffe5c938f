package parquet

import (
	"errors"
	"slices"

	"skep/exec/vector"
)

// flatColumn reads a column that is not nested. It decodes only the pages that hold a wanted row.
type flatColumn struct {
	*chunkReader
	start     int64 // the first row that its reader was given
	first     int64 // the row of the current page's first entry
	begun     bool  // that page is not finished
	meanwhile func(waiting *flatColumn)

	out     *vector.Vector
	missing vector.Bitmap  // the NULL rows of out
	source  *vector.Vector // of the pending rows
	pending []int32
}

func (c *flatColumn) isBefore(row int64) bool { return c.first+int64(c.entries) <= row }

// begin goes on to the page that holds row.
func (c *flatColumn) begin(row int64) error {
	for c.isBefore(row) {
		c.first += int64(c.entries)
		if err := c.nextPage(); err != nil {
			return err
		}
	}
	c.begun = true
	return c.beginPage(c.first < c.start) // the reader of the rows before will need it too
}

func (c *flatColumn) seek(row int64) error {
	if c.isBefore(row) {
		if c.source == c.plain {
			c.flush() // the next page will replace it
		}
		if err := c.begin(row); err != nil {
			return err
		}
	}
	if !c.begun {
		return nil
	}
	if c.begun = false; c.waits() {
		c.meanwhile(c)
	}
	return c.finishPage()
}

// read returns the given rows, which count from base.
func (c *flatColumn) read(base int64, rows []int32) (*vector.Vector, error) {
	c.out.Reset()
	c.missing, c.pending = c.missing[:0], c.pending[:0]
	for done := 0; done < len(rows); {
		if err := c.seek(base + int64(rows[done])); err != nil {
			return nil, err
		}
		shift := int32(base - c.first)
		inPage, _ := slices.BinarySearch(rows[done:], int32(c.entries)-shift)
		c.take(rows[done:done+inPage], shift, done)
		done += inPage
	}
	if c.out.Len() > 0 || c.out.Width() > 0 || len(c.pending) == 0 {
		c.flush()
	} else {
		// Strings stay where they are, in the dictionary or the page.
		var highest uint32
		for _, code := range c.pending {
			highest = max(highest, uint32(code))
		}
		if int(highest) >= c.source.Len() {
			return nil, errors.New("a value lies outside its dictionary")
		}
		c.out.Take(c.source, c.pending)
	}
	c.out.Nulls.Union(c.missing)
	return c.out, nil
}

// take adds rows of the current page. done is how many the result has before them.
func (c *flatColumn) take(rows []int32, shift int32, done int) {
	source := c.plain
	if c.coded {
		source = c.dict
	}
	if source != c.source || c.values == 0 {
		c.flush()
		c.source = source
	}
	if c.values == 0 {
		c.out.AppendNulls(len(rows))
		return
	}
	lo, hi := int(rows[0]+shift), int(rows[len(rows)-1]+shift)+1
	full, run := c.values == c.entries, hi-lo == len(rows)
	if full && run && (c.coded || c.out.Width() > 0) {
		c.takeRun(lo, hi)
		return
	}
	start := len(c.pending)
	c.pending = vector.Sized(c.pending, start+len(rows))
	picked := c.pending[start:][:len(rows)]
	switch {
	case full && c.coded:
		for i, row := range rows {
			picked[i] = c.codes[row+shift]
		}
		return
	case run && c.coded:
		c.nulls.spread(picked, c.codes, lo, &c.missing, done)
		return
	}
	for i, row := range rows {
		picked[i] = row + shift
	}
	if !full {
		c.nulls.pick(picked, int32(c.values-1), &c.missing, done)
	}
	if c.coded {
		vector.Compose(picked, c.codes, picked)
	}
}

func (c *flatColumn) takeRun(lo, hi int) {
	switch {
	case c.out.Width() == 0:
		c.pending = append(c.pending, c.codes[lo:hi]...)
	case c.coded:
		c.flush()
		c.out.AppendRows(c.dict, c.codes[lo:hi])
	default:
		c.flush()
		c.out.AppendRange(c.plain, lo, hi)
	}
}

func (c *flatColumn) flush() {
	if len(c.pending) > 0 {
		c.out.AppendRows(c.source, c.pending)
		c.pending = c.pending[:0]
	}
}
