package exec

import (
	"math/bits"

	"skep/exec/vector"
	"skep/pool"
)

// Where keys hardly repeat, most groups have a hash that no other has. Those are complete, and need no merge.

// dropLone takes such groups out of members, which is by partial and then by partition, and returns by partial the
// groups that are left. It returns nil, and changes nothing, if the first partition says that few are lone.
func (g *grouping) dropLone(partials []*partial, members [][][]int32, total int) ([]vector.Bitmap, error) {
	if repeated, all := findRepeats(partials, members, 0); 2*repeated.count > all {
		return nil, nil
	}
	err := g.x.each(len(members[0]), total, func(_ *pool.Task, partition int) error {
		repeated, _ := findRepeats(partials, members, partition)
		for i, p := range partials {
			groups, n := members[i][partition], 0
			for _, group := range groups {
				groups[n] = group
				n += vector.Count(repeated.has(p.table.hashes[group]))
			}
			members[i][partition] = groups[:n]
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	merging := make([]vector.Bitmap, len(partials))
	return merging, g.x.each(len(partials), total, func(_ *pool.Task, i int) error {
		for _, groups := range members[i] {
			for _, group := range groups {
				merging[i].Add(int(group))
			}
		}
		return nil
	})
}

// repeats has every hash that came more than once, and a few that did not.
type repeats struct {
	words [][2]uint64 // the bits that were set once, and twice
	count int         // about how many groups have those hashes
}

func (r *repeats) place(hash uint64) (word *[2]uint64, bit uint64) {
	return &r.words[hash>>6&uint64(len(r.words)-1)], 1 << (hash & 63)
}

func (r *repeats) has(hash uint64) bool {
	word, bit := r.place(hash)
	return word[1]&bit != 0
}

func findRepeats(partials []*partial, members [][][]int32, partition int) (r repeats, groups int) {
	for i := range partials {
		groups += len(members[i][partition])
	}
	r.words = make([][2]uint64, 1<<bits.Len(uint(groups/4)))
	for i, p := range partials {
		for _, group := range members[i][partition] {
			word, bit := r.place(p.table.hashes[group])
			r.count += 2 * vector.Count(word[0]&bit != 0)
			word[0], word[1] = word[0]|bit, word[1]|word[0]&bit
		}
	}
	return r, groups
}
