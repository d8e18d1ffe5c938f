package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// chunkReader decodes the pages of one leaf in one row group, or takes them from another reader that has.
// An entry is a pair of levels, with or without a value.
type chunkReader struct {
	pages   pageReader
	decoder valueDecoder
	typ     *types.Type
	flat    bool  // the leaf is a whole column
	left    int64 // entries in the pages after the current one

	shared           *sharedChunk // nil while it is closed
	page, dictionary *sharedPage  // nil until they are needed
	spare            *sharedPage  // for its memory; or nil
	keptBytes        int64        // of a page that it left for another reader

	dictPage page           // its body is 0 if there is none
	dict     *vector.Vector // sealed; nil until a page needs it
	entries  int            // of the current page
	contents                // page's, once it is finished
}

func (c *chunkReader) open(file io.ReaderAt, size int64, l *leaf, convert conversion, chunk *chunkMetaData, shared *sharedChunk) {
	c.pages.open(file, size, chunk)
	c.decoder.leaf, c.decoder.convert = l, convert
	c.left, c.entries = chunk.NumValues, 0
	c.dictPage.body, c.shared = 0, shared
}

// close lets go of the chunk's pages. The dictionary stays for as long as the shelf does.
func (c *chunkReader) close() {
	c.leavePage()
	c.shared, c.dictionary, c.dict, c.keptBytes = nil, nil, nil, 0
}

func (c *chunkReader) leavePage() {
	if c.page != nil && c.shared.leave(c.page) {
		if c.spare != nil {
			c.spare.recycle()
		}
		c.spare = c.page
	}
	c.page, c.contents = nil, contents{}
}

func (c *chunkReader) bytes() int64 {
	size := int64(cap(c.pages.window)) + c.keptBytes
	for _, p := range [...]*sharedPage{c.page, c.dictionary, c.spare} {
		if p != nil && p.ready.Load() {
			size += p.bytes()
		}
	}
	return size
}

func (c *chunkReader) recycle() {
	if c.close(); c.spare != nil {
		c.spare.recycle()
	}
	if c.decoder.raw != nil {
		c.decoder.raw.Recycle()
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

// beginPage decodes the current page and any dictionary that it needs, unless other readers are at that. It waits for
// none of them. A page that is to be kept stays until another reader has had it.
func (c *chunkReader) beginPage(keep bool) (err error) {
	c.leavePage()
	own := c.spare
	if own == nil {
		own = c.newPage()
	}
	if c.page, err = c.share(&c.pages.header, own, keep, c.decodePage); c.page == own {
		c.spare, c.keptBytes = nil, c.keptBytes+own.bytes()*int64(vector.Count(keep))
	}
	// Writers fall back to plain values, and a reader may start among those.
	if err == nil && c.dictionary == nil && c.dictPage.body != 0 && c.pages.header.isCoded() {
		c.dictionary, err = c.share(&c.dictPage, c.newPage(), false, c.decodeDictionary)
	}
	return err
}

func (c *chunkReader) newPage() *sharedPage {
	return &sharedPage{contents: contents{plain: vector.New(c.typ)}}
}

// share returns another reader's page h, or else own, into which it has decoded h. What is wrong with it is in its err.
func (c *chunkReader) share(h *page, own *sharedPage, keep bool, decode func(*contents, []byte) error) (p *sharedPage, _ error) {
	if p = c.shared.join(h.body, nil, false); p != nil {
		return p, nil
	}
	stored, err := c.pages.stored(h)
	if err != nil {
		return nil, err
	}
	defer vector.Recycle(stored)
	own.decoding.Lock()
	defer own.decoding.Unlock()
	own.ready.Store(false)
	defer own.ready.Store(true)
	if p = c.shared.join(h.body, own, keep); p != own {
		return p, nil
	}
	defer storage.BlameFile(&own.err)
	var data []byte
	if data, own.err = c.pages.expand(h, stored); own.err == nil {
		own.err = decode(&own.contents, data)
	}
	return own, nil
}

// waits reports whether another reader is still decoding what beginPage needed.
func (c *chunkReader) waits() bool {
	return !c.page.ready.Load() || c.dictionary != nil && !c.dictionary.ready.Load()
}

// finishPage makes the page that was begun the one that is read.
func (c *chunkReader) finishPage() error {
	if err := c.page.wait(); err != nil {
		return err
	}
	if c.contents = c.page.contents; !c.coded {
		return nil
	} else if c.dictionary == nil {
		return errors.New("a column has codes and no dictionary")
	}
	c.dict = c.dictionary.plain
	return c.dictionary.wait()
}
