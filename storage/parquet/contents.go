package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
)

// plainDictionary is what older writers call RLEDictionary.
const plainDictionary format.Encoding = 2

// contents is a decoded page. Its values are codes into the dictionary if coded, and else in plain.
type contents struct {
	coded      bool
	codes      []int32
	plain      *vector.Vector
	defs, reps []int32   // empty if all are the leaf's highest, and 0
	nulls      pageNulls // in a column that is not nested, it takes the place of defs
	values     int
}

func (p *contents) bytes() int64 {
	return int64(4*(cap(p.codes)+cap(p.defs)+cap(p.reps))) + p.plain.Bytes()
}

func (p *contents) recycle() {
	p.plain.Recycle()
	for _, buffer := range []*[]int32{&p.codes, &p.defs, &p.reps} {
		vector.Recycle(*buffer)
		*buffer = nil
	}
}

func (h *page) encoding() format.Encoding {
	if v2, ok := h.DataPageHeaderV2.Get(); ok {
		return v2.Encoding
	}
	return h.DataPageHeader.V.Encoding
}

func (h *page) isCoded() bool {
	return h.encoding() == format.RLEDictionary || h.encoding() == plainDictionary
}

// decodeDictionary takes over data.
func (c *chunkReader) decodeDictionary(into *contents, data []byte) error {
	n, dict := int(c.dictPage.DictionaryPageHeader.V.NumValues), into.plain
	if c.decoder.convert == nil && dict.Width() >= 4 && n <= len(data)/dict.Width() {
		dict.Data = data[:0] // the values are in place already
	} else {
		defer vector.Recycle(data)
	}
	if n < 0 || n > 8*len(data) {
		return errShortPage
	}
	if err := c.decoder.decode(dict, format.Plain, data, n); err != nil {
		return err
	}
	dict.Seal()
	return nil
}

// decodePage takes over data, which is the current page's.
func (c *chunkReader) decodePage(into *contents, data []byte) error {
	defer vector.Recycle(data)
	l, h := c.decoder.leaf, &c.pages.header
	var reps, defs []byte
	if v2, ok := h.DataPageHeaderV2.Get(); ok {
		reps, data = data[:v2.RepetitionLevelsByteLength], data[v2.RepetitionLevelsByteLength:]
		defs, data = data[:v2.DefinitionLevelsByteLength], data[v2.DefinitionLevelsByteLength:]
	} else {
		if l.def > 0 && h.DataPageHeader.V.DefinitionLevelEncoding != format.RLE {
			return errors.New("its levels have an encoding that Parquet has withdrawn")
		}
		reps, data = cutLevels(data, l.rep)
		defs, data = cutLevels(data, l.def)
	}
	if err := c.decodeLevels(into, reps, defs); err != nil {
		return err
	}
	if into.coded = h.isCoded() && into.values > 0; !into.coded {
		return c.decoder.decode(into.plain, h.encoding(), data, into.values)
	}
	into.codes = vector.Regrown(into.codes[:0], into.values)
	return decodeHybrid(into.codes, data[1:], int(data[0]))
}

func cutLevels(data []byte, highest int32) (levels, rest []byte) {
	if highest == 0 {
		return nil, data
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func levelWidth(highest int32) int { return bits.Len32(uint32(highest)) }

func (c *chunkReader) decodeLevels(into *contents, reps, defs []byte) error {
	l := c.decoder.leaf
	into.reps, into.defs, into.values = into.reps[:0], into.defs[:0], c.entries
	if l.rep > 0 {
		into.reps = vector.Regrown(into.reps, c.entries)
		if err := decodeHybrid(into.reps, reps, levelWidth(l.rep)); err != nil {
			return err
		}
	}
	if l.def == 0 || levelWidth(l.def) <= 8 && isRunOf(defs, l.def, c.entries) {
		return nil
	}
	if c.flat {
		err := into.nulls.decode(defs, c.entries)
		into.values -= into.nulls.count
		return err
	}
	into.defs = vector.Regrown(into.defs, c.entries)
	err := decodeHybrid(into.defs, defs, levelWidth(l.def))
	into.values = countAtLeast(into.defs, l.def)
	return err
}
