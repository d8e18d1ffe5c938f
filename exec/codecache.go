package exec

import (
	"bytes"
	"slices"

	"skep/exec/vector"
	"skep/sql/types"
)

const (
	// maxCombinations is the most dictionary codes, or combinations of them, that index an array. More are hashed.
	maxCombinations = 1 << 17
	// trialRows is how long hashed codes may go on without paying for themselves.
	trialRows = 1 << 18
	// shortTrialRows is the same when hardly any combination comes twice.
	shortTrialRows = 1 << 13
	// maxRegrown is the largest array that replaces another. Integers that rise with the rows outgrow one after another.
	maxRegrown = 1 << 20
)

// codeCache finds groups by their keys' dictionary codes, so that a string is hashed and compared once and not in
// each row. Integers of a small range are their own codes, and are not hashed either. Keys that a join took from
// the same row have the same codes, which then count as one.
type codeCache struct {
	stamps []uint64 // by key: its dictionary's, or 0 for a key of fixed width
	leads  []int    // by key: the first key that has the same codes
	groups []int32  // by combination, plus one

	axes   []vector.Axis // by key of fixed width
	sparse bool          // those keys have too many values for an array, or are no integers
	whole  bool          // the keys are all integers, and the array has every group of the table
	met    int           // rows

	numbers      *groupTable // of the combinations; nil if they are few enough to compute
	families     []*family   // by lead, for numbers; nil where the codes serve as they are
	doubtful     bool        // it may cost more than it saves, as codes alone in an array never do
	rows, misses int         // while it was

	// Scratch for one batch.
	codes        []*vector.Vector // by key, with a code of its own for a NULL that is not in the dictionary
	parts        []*vector.Vector
	combinations []int32
	missing      []int32
}

// family numbers the values of the keys that have the same codes. A join's codes are its rows, of which many may
// hold the same strings, as products do a brand.
type family struct {
	members []int
	table   *groupTable
	keys    []*vector.Vector
	numbers *vector.Vector
}

func (c *codeCache) newFamily(opts Options, keys []*vector.Vector, lead int) *family {
	f := &family{numbers: vector.New(types.Int)}
	var columns []*types.Type
	for k, key := range keys {
		if c.leads[k] == lead {
			f.members, columns = append(f.members, k), append(columns, key.Type)
		}
	}
	f.table = newGroupTable(opts, columns)
	return f
}

func (f *family) number(keys []*vector.Vector, n int) *vector.Vector {
	f.keys = f.keys[:0]
	for _, k := range f.members {
		f.keys = append(f.keys, keys[k])
	}
	copy(vector.Resize[int32](f.numbers, n), f.table.find(f.keys, n))
	return f.numbers
}

func (c *codeCache) bytes() int64 {
	size := 4 * int64(cap(c.groups))
	if c.numbers != nil {
		size += c.numbers.bytes()
	}
	for _, f := range c.families {
		if f != nil {
			size += f.table.bytes()
		}
	}
	return size
}

// locate sets each row's combination, if the keys' strings are all in lasting dictionaries. New ones empty the cache.
// groups holds the keys that the table has.
func (c *codeCache) locate(opts Options, keys []*vector.Vector, n int, groups *vector.Batch) bool {
	coded, same := false, len(c.stamps) == len(keys)
	for k, key := range keys {
		stamp := stampOf(key)
		if stamp == 0 && key.Width() == 0 {
			return false
		}
		coded, same = coded || stamp != 0, same && c.stamps[k] == stamp
		if stamp == 0 && !key.IsWord() && !c.sparse {
			c.sparse, same = true, false
		}
	}
	if coded && !c.sparse && c.futile() { // the codes may be many for few values
		c.sparse, same, c.rows, c.misses = true, false, 0, 0
	}
	if c.met += n; !coded && c.sparse || c.futile() {
		c.stamps = nil
		c.recycle()
		return false
	}
	for len(c.codes) < len(keys) {
		c.codes, c.axes = append(c.codes, vector.New(types.Int)), append(c.axes, vector.Axis{})
	}
	for k, key := range keys {
		if key.Dict != nil {
			loadCodes(c.codes[k], key)
			same = same && (c.leads[k] == k || sameCodes(c.codes[k], c.codes[c.leads[k]]))
		}
	}
	return same && c.combine(keys, n) || c.restart(opts, keys, groups) && c.combine(keys, n)
}

func (c *codeCache) recycle() {
	vector.Recycle(c.groups)
	c.groups, c.whole = nil, false
	c.dropTables()
}

func (c *codeCache) dropTables() {
	if c.numbers != nil {
		c.numbers.recycle()
	}
	for _, f := range c.families {
		if f != nil {
			f.table.recycle()
		}
	}
	c.numbers, c.families = nil, nil
}

// futile reports whether so many combinations were new that hashing them only doubles the work.
// A large array has a longer trial, since it must fill before its combinations recur.
func (c *codeCache) futile() bool {
	slots := len(c.groups) * vector.Count(c.numbers == nil)
	return c.rows > max(trialRows, slots) && c.misses > c.rows/3*2 || c.rows > max(shortTrialRows, slots/64) && c.misses > c.rows-c.rows/128
}

func stampOf(key *vector.Vector) uint64 {
	if key.Dict == nil {
		return 0
	}
	return key.Dict.Stamp()
}

func loadCodes(into, key *vector.Vector) {
	codes := vector.Resize[int32](into, key.Len())
	copy(codes, key.Codes)
	for i := range key.Nulls.All() {
		if i < len(codes) && !key.Dict.IsNull(int(codes[i])) {
			codes[i] = int32(key.Dict.Len())
		}
	}
}

func sameCodes(a, b *vector.Vector) bool { return bytes.Equal(a.Data, b.Data) }

// restart reports false if the keys are better hashed as they are, for now.
func (c *codeCache) restart(opts Options, keys []*vector.Vector, groups *vector.Batch) bool {
	c.stamps, c.leads, c.whole = c.stamps[:0], c.leads[:0], false
	var columns []*types.Type
	size, words := 1, 0
	for k, key := range keys {
		c.stamps, c.leads = append(c.stamps, stampOf(key)), append(c.leads, k)
		if key.Dict == nil {
			if columns, words = append(columns, key.Type), words+1; !c.sparse {
				size = min(size*c.axes[k].Cover(key), vector.MaxAxis+1)
			}
			continue
		}
		c.leads[k] = slices.IndexFunc(c.leads, func(lead int) bool {
			return keys[lead].Dict != nil && keys[lead].Dict.Len() == key.Dict.Len() && sameCodes(c.codes[lead], c.codes[k])
		})
		if c.leads[k] == k {
			columns, size = append(columns, types.Int), min(size*(key.Dict.Len()+1), vector.MaxAxis+1)
		}
	}
	c.sparse = c.sparse || words > 0 && (size > vector.MaxAxis || size > maxRegrown && len(c.groups) > 0)
	c.dropTables()
	c.doubtful = words > 0
	switch {
	case words == 0 && size <= maxCombinations:
	case words == 0 || c.sparse && words < len(keys):
		c.numbers, c.families, c.doubtful, size = newGroupTable(opts, columns), make([]*family, len(keys)), true, 0
		for k, key := range keys {
			if c.leads[k] == k && key.Dict != nil && key.Dict.Len() < maxCombinations {
				c.families[k] = c.newFamily(opts, keys, k)
			}
		}
	case c.sparse || size > vector.AffordableSlots(c.met):
		c.stamps = nil
		return false
	}
	c.groups = vector.Regrown(c.groups[:0], size)
	clear(c.groups)
	c.whole = words == len(keys) && c.adopt(opts, groups)
	return true
}

// lookUp sets the groups, unless some combinations are new. Then it returns a row of each, for remember.
func (c *codeCache) lookUp(groups []int32) []int32 {
	c.missing = c.missing[:0]
	if !c.gather(groups) {
		for row, combination := range c.combinations {
			if c.groups[combination] == 0 {
				c.groups[combination], c.missing = -1, append(c.missing, int32(row))
			}
		}
	}
	if c.doubtful {
		c.rows, c.misses = c.rows+len(groups), c.misses+len(c.missing)
	}
	return c.missing
}

func (c *codeCache) gather(groups []int32) (known bool) {
	var signs int32
	for row, combination := range c.combinations[:len(groups)] {
		groups[row] = c.groups[combination] - 1
		signs |= groups[row]
	}
	return signs >= 0
}

// combine reports false if an integer is outside its axis.
func (c *codeCache) combine(keys []*vector.Vector, n int) bool {
	if c.numbers == nil {
		c.combinations = vector.Sized(c.combinations, n)
		combinations := c.combinations
		clear(combinations)
		for k, key := range keys {
			if key.Dict == nil && !c.axes[k].AddDigit(combinations, key) {
				return false
			} else if key.Dict == nil || c.leads[k] != k {
				continue
			}
			radix := int32(key.Dict.Len() + 1)
			for i, code := range vector.Values[int32](c.codes[k])[:len(combinations)] {
				combinations[i] = combinations[i]*radix + code
			}
		}
		return true
	}
	c.parts = c.parts[:0]
	for k, key := range keys {
		if key.Dict == nil {
			c.parts = append(c.parts, key)
		} else if f := c.families[k]; f != nil {
			c.parts = append(c.parts, f.number(keys, n))
		} else if c.leads[k] == k {
			c.parts = append(c.parts, c.codes[k])
		}
	}
	c.combinations = append(c.combinations[:0], c.numbers.find(c.parts, n)...)
	known := len(c.groups)
	c.groups = vector.Regrown(c.groups, c.numbers.len())
	clear(c.groups[known:])
	return true
}

// remember takes the groups that were found for the rows that lookUp returned, and sets all groups.
func (c *codeCache) remember(found, groups []int32) {
	for i, row := range c.missing {
		c.groups[c.combinations[row]] = found[i] + 1
	}
	c.gather(groups)
}
