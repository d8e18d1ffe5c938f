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

	dictPage page // its body is 0 if there is none
	shared   *sharedDictionary
	dict     *vector.Vector // sealed; nil until a page needs it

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
	return &chunkReader{plain: vector.New(t)}
}

func (c *chunkReader) open(file io.ReaderAt, size int64, l *leaf, convert conversion, chunk *chunkMetaData, dict *sharedDictionary) {
	c.pages.open(file, size, chunk)
	c.decoder.leaf, c.decoder.convert = l, convert
	c.left, c.entries = chunk.NumValues, 0
	c.dictPage.body, c.shared, c.dict = 0, dict, nil
}

func (c *chunkReader) bytes() int64 {
	size := int64(cap(c.pages.window)+4*(cap(c.codes)+cap(c.defs)+cap(c.reps))) + c.plain.Bytes()
	if c.dict != nil {
		size += c.dict.Bytes()
	}
	return size
}

func (c *chunkReader) recycle() {
	if c.plain.Recycle(); c.decoder.raw != nil {
		c.decoder.raw.Recycle()
	}
	for _, buffer := range []*[]int32{&c.codes, &c.defs, &c.reps} {
		vector.Recycle(*buffer)
		*buffer = nil
	}
}

// nextPage moves to the next page of data and learns its number of entries, without decoding it.
func (c *chunkReader) nextPage() error {
	for c.left > 0 {
		if err := c.pages.advance(); err != nil {
			return err
		}
		switch h := &c.pages.header; h.Type {
		case format.DictionaryPage:
			if c.dictPage.body != 0 {
				return errors.New("a column has two dictionaries")
			}
			c.dictPage = *h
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

// loadDictionary is called only for a page of codes: writers fall back to plain values, and a reader may start among those.
func (c *chunkReader) loadDictionary() error {
	if c.dict = c.shared.values.Load(); c.dict != nil {
		return nil
	} else if c.dictPage.body == 0 {
		return errors.New("a column has codes and no dictionary")
	}
	stored, err := c.pages.stored(&c.dictPage)
	if err != nil {
		return err
	}
	defer vector.Recycle(stored)
	c.shared.decoding.Lock()
	defer c.shared.decoding.Unlock()
	if c.dict = c.shared.values.Load(); c.dict != nil {
		return nil
	}
	data, err := c.pages.expand(&c.dictPage, stored)
	if err != nil {
		return err
	}
	n, dict := int(c.dictPage.DictionaryPageHeader.V.NumValues), vector.New(c.plain.Type)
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
	c.dict = dict
	c.shared.values.Store(dict)
	return nil
}

// loadPage decodes the current page.
func (c *chunkReader) loadPage() error {
	stored, err := c.pages.stored(&c.pages.header)
	if err != nil {
		return err
	}
	data, err := c.pages.expand(&c.pages.header, stored)
	if vector.Recycle(stored); err != nil {
		return err
	}
	err = c.decodePage(data)
	if vector.Recycle(data); err != nil || !c.coded {
		return err
	}
	return c.loadDictionary()
}

func (c *chunkReader) decodePage(data []byte) error {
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
	c.codes = vector.Regrown(c.codes[:0], c.values)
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
		c.reps = vector.Regrown(c.reps, c.entries)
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
	c.defs = vector.Regrown(c.defs, c.entries)
	err := decodeHybrid(c.defs, defs, levelWidth(l.def))
	c.values = countAtLeast(c.defs, l.def)
	return err
}
