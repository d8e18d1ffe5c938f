package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/types"
)

// plainDictionary is what older writers call RLEDictionary.
const plainDictionary format.Encoding = 2

// chunkReader decodes the pages of one leaf in one row group. An entry is a pair of levels, with or without a value.
type chunkReader struct {
	pages   pageReader
	decoder valueDecoder
	left    int64 // entries in the pages after the current one

	dict *vector.Vector // sealed, or empty

	// The current page. Its values are codes into dict if coded, and else in plain.
	entries    int
	coded      bool
	codes      []int32
	plain      *vector.Vector
	defs, reps []int32    // empty if all are the leaf's highest, and 0
	nulls      *pageNulls // if set, it takes the place of defs
	values     int
}

func newChunkReader(t *types.Type) *chunkReader {
	return &chunkReader{dict: vector.New(t), plain: vector.New(t)}
}

func (c *chunkReader) open(file io.ReaderAt, size int64, l *leaf, convert conversion, chunk *chunkMetaData) {
	c.pages.open(file, size, chunk)
	c.decoder.leaf, c.decoder.convert = l, convert
	c.left, c.entries = chunk.NumValues, 0
	c.dict.Reset()
}

func (c *chunkReader) bytes() int64 {
	return int64(cap(c.pages.window)+cap(c.pages.plain)+4*(cap(c.codes)+cap(c.defs)+cap(c.reps))) + c.dict.Bytes() + c.plain.Bytes()
}

// nextPage moves to the next page of data and learns its number of entries, without decoding it.
func (c *chunkReader) nextPage() error {
	for c.left > 0 {
		if err := c.pages.advance(); err != nil {
			return err
		}
		switch h := &c.pages.header; h.Type {
		case format.DictionaryPage:
			if err := c.loadDictionary(); err != nil {
				return err
			}
		case format.DataPage, format.DataPageV2:
			c.entries = int(max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues))
			if c.left -= int64(c.entries); c.left < 0 || c.entries > maxPageBytes/4 {
				return errors.New("a page has more values than its column")
			}
			return nil
		}
	}
	return errors.New("a column has fewer values than its row group has rows")
}

func (c *chunkReader) loadDictionary() error {
	data, err := c.pages.load()
	if err != nil {
		return err
	}
	n := int(c.pages.header.DictionaryPageHeader.V.NumValues)
	if n < 0 || n > 8*len(data) {
		return errShortPage
	}
	err = c.decoder.decode(c.dict, format.Plain, data, n)
	c.dict.Seal()
	return err
}

// loadPage decodes the current page.
func (c *chunkReader) loadPage() error {
	data, err := c.pages.load()
	if err != nil {
		return err
	}
	l, h := c.decoder.leaf, &c.pages.header
	var reps, defs []byte
	encoding := h.DataPageHeader.V.Encoding
	if v2, ok := h.DataPageHeaderV2.Get(); ok {
		reps, data = data[:v2.RepetitionLevelsByteLength], data[v2.RepetitionLevelsByteLength:]
		defs, data = data[:v2.DefinitionLevelsByteLength], data[v2.DefinitionLevelsByteLength:]
		encoding = v2.Encoding
	} else {
		if l.def > 0 && h.DataPageHeader.V.DefinitionLevelEncoding != format.RLE {
			return errors.New("its levels have an encoding that Parquet has withdrawn")
		}
		reps, data = cutLevels(data, l.rep)
		defs, data = cutLevels(data, l.def)
	}
	if err := c.loadLevels(reps, defs); err != nil {
		return err
	}
	if c.coded = encoding == format.RLEDictionary || encoding == plainDictionary; !c.coded || c.values == 0 {
		c.coded = false
		return c.decoder.decode(c.plain, encoding, data, c.values)
	}
	c.codes = vector.Sized(c.codes[:0], c.values)
	return decodeHybrid(c.codes, data[1:], int(data[0]))
}

func cutLevels(data []byte, highest int32) (levels, rest []byte) {
	if highest == 0 {
		return nil, data
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func levelWidth(highest int32) int { return bits.Len32(uint32(highest)) }

func (c *chunkReader) loadLevels(reps, defs []byte) error {
	l := c.decoder.leaf
	c.reps, c.defs, c.values = c.reps[:0], c.defs[:0], c.entries
	if l.rep > 0 {
		c.reps = vector.Sized(c.reps, c.entries)
		if err := decodeHybrid(c.reps, reps, levelWidth(l.rep)); err != nil {
			return err
		}
	}
	if l.def == 0 || levelWidth(l.def) <= 8 && isRunOf(defs, l.def, c.entries) {
		return nil
	}
	if c.nulls != nil {
		err := c.nulls.decode(defs, c.entries)
		c.values -= c.nulls.count
		return err
	}
	c.defs, c.values = vector.Sized(c.defs, c.entries), 0
	err := decodeHybrid(c.defs, defs, levelWidth(l.def))
	for _, def := range c.defs {
		c.values += vector.Count(def == l.def)
	}
	return err
}
