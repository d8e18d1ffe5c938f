package exec

import (
	"slices"

	"skep/exec/vector"
	"skep/pool"
	"skep/sql/types"
)

// A join's strings of few values stay codes into a dictionary. Were they copied, each row would be an entry of its own,
// and whatever follows the join would hash or test every one.

// mostKeptEntries is the size of the largest dictionary that is kept.
func (o Options) mostKeptEntries() int { return 4 + o.BatchRows/2 }

// keepCodes lets the string columns, other than those listed, stay in dictionary form.
func (c *collector) keepCodes(except []int) {
	for k, t := range c.types {
		if t.Equal(types.String) && !slices.Contains(except, k) {
			c.coded = append(c.coded, k)
		}
	}
}

// copyDictionaries sets h.dicts for a batch, and returns the bytes of those that are new.
func (c *collector) copyDictionaries(h *hoard, b *vector.Batch) (bytes int64) {
	if h.dicts == nil {
		h.dicts, h.stamps = make([]*vector.Vector, len(c.types)), make([]uint64, len(c.types))
	}
	for _, k := range c.coded {
		stamp, dict := stampOf(b.Cols[k]), b.Cols[k].Dict
		if stamp == h.stamps[k] {
			continue
		}
		if h.stamps[k], h.dicts[k] = stamp, nil; stamp != 0 && dict.Len() <= c.x.mostKeptEntries() {
			h.dicts[k] = flatCopy(dict)
			bytes += h.dicts[k].Bytes()
		}
	}
	return bytes
}

func flatCopy(v *vector.Vector) *vector.Vector {
	flat := vector.New(v.Type)
	flat.ReserveFor(v, vector.Identity(v.Len()))
	flat.AppendRange(v, 0, v.Len())
	return flat
}

// flatBytes is what v's rows take without their dictionary. They are charged so, as they may yet lose it.
func flatBytes(v *vector.Vector) (bytes int64) {
	offsets := v.Dict.Offsets
	for _, code := range v.Codes[:v.Len()] {
		bytes += int64(8 + offsets[code+1] - offsets[code])
	}
	return bytes
}

// mergedDictionary serves all parts of a column.
type mergedDictionary struct {
	entries *vector.Vector
	codes   map[*vector.Vector][]int32 // of the entries of each part's own
}

// settleCodes returns, by column, the dictionaries that are kept, and makes the other columns flat.
func (c *collector) settleCodes(p *pile, rows int) (map[int]*mergedDictionary, error) {
	merged := map[int]*mergedDictionary{}
	for _, k := range c.coded {
		if dict := c.mergeDictionaries(p, k); dict != nil {
			merged[k] = dict
		}
	}
	// Flat columns share their codes, which are the rows. A grouping by several is then served by one array, if the rows are few.
	if len(merged) < len(c.coded) && rows <= maxCombinations {
		clear(merged)
	}
	var flattened []*vector.Vector
	var bytes int64
	for _, b := range p.batches {
		for _, k := range c.coded {
			if b.Cols[k].Dict != nil && merged[k] == nil {
				flattened, bytes = append(flattened, b.Cols[k]), bytes+flatBytes(b.Cols[k])
			}
		}
	}
	if err := p.account.Add(bytes); err != nil || len(flattened) == 0 {
		return merged, err
	}
	return merged, c.x.each(len(flattened), rows, func(_ *pool.Task, i int) error {
		flat := flatCopy(flattened[i])
		flattened[i].Recycle()
		*flattened[i] = *flat
		return nil
	})
}

// mergeDictionaries returns nil if some rows of the column are flat, or its values are many.
func (c *collector) mergeDictionaries(p *pile, k int) *mergedDictionary {
	table, codes := newGroupTable(c.x.Options, c.types[k:k+1]), map[*vector.Vector][]int32{}
	defer table.recycle()
	for _, b := range p.batches {
		dict := b.Cols[k].Dict
		if dict == nil || table.len() > 4*c.x.mostKeptEntries() {
			return nil
		}
		if codes[dict] == nil {
			codes[dict] = slices.Clone(table.find([]*vector.Vector{dict}, dict.Len()))
		}
	}
	entries := flatCopy(table.keys.Cols[0])
	entries.Seal()
	return &mergedDictionary{entries, codes}
}
