package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"skep/storage"
)

// rowRange is the rows of a row group from start to end-1.
type rowRange struct{ start, end int64 }

// unwantedRows returns the rows of the split's pages that fail a test, if the file has a page index.
// A small row group is read sooner than its index.
func (r *reader) unwantedRows() (unwanted []rowRange, err error) {
	defer storage.BlameFile(&err)
	if r.split.rows < int64(wholeBatches*r.scan.batchRows) {
		return nil, nil
	}
	group := &r.scan.footers[r.split.file].RowGroups[r.split.group]
	for _, t := range r.scan.tests[r.split.file] {
		chunk := &group.Columns[t.leaf.index]
		if chunk.ColumnIndexLength == 0 || chunk.OffsetIndexLength == 0 {
			continue
		}
		index, err := readIndex[format.ColumnIndex](r, chunk.ColumnIndexOffset, chunk.ColumnIndexLength)
		if err != nil {
			return nil, err
		}
		pages := t.excludedPages(index)
		if len(pages) == 0 {
			continue
		}
		starts, err := r.pageStarts(chunk, len(index.NullPages))
		if err != nil {
			return nil, err
		}
		for _, page := range pages {
			unwanted = append(unwanted, rowRange{starts[page], starts[page+1]})
		}
	}
	slices.SortFunc(unwanted, func(a, b rowRange) int { return cmp.Compare(a.start, b.start) })
	return unwanted, nil
}

// excludedPages believes that a page is all NULL only if its count agrees, since writers mark pages without statistics so too.
func (t *leafTest) excludedPages(index *format.ColumnIndex) (pages []int) {
	if len(index.MinValues) != len(index.NullPages) || len(index.MaxValues) != len(index.NullPages) {
		return nil
	}
	counted := len(index.NullCounts) == len(index.NullPages)
	for page, allNull := range index.NullPages {
		var excluded bool
		switch {
		case t.IsNull:
			excluded = counted && index.NullCounts[page] == 0 && !allNull
		case allNull:
			excluded = counted && index.NullCounts[page] > 0
		default:
			excluded = t.excludesRange(index.MinValues[page], index.MaxValues[page])
		}
		if excluded {
			pages = append(pages, page)
		}
	}
	return pages
}

// pageStarts returns the first row of each of a chunk's pages, and then the number of its rows.
func (r *reader) pageStarts(chunk *columnChunk, pages int) (starts []int64, err error) {
	index, err := readIndex[format.OffsetIndex](r, chunk.OffsetIndexOffset, chunk.OffsetIndexLength)
	if err != nil {
		return nil, err
	}
	for _, page := range index.PageLocations {
		starts = append(starts, page.FirstRowIndex)
	}
	if starts = append(starts, r.split.rows); len(starts) != pages+1 || starts[0] != 0 || !slices.IsSorted(starts) {
		return nil, errors.New("its page index does not match its rows")
	}
	return starts, nil
}

func readIndex[T format.ColumnIndex | format.OffsetIndex](r *reader, offset int64, size int32) (*T, error) {
	if offset < 0 || size < 0 || size > maxFooterBytes || offset > r.scan.files[r.split.file].Size-int64(size) {
		return nil, errors.New("its page index lies outside it")
	}
	data, index := make([]byte, size), new(T)
	if _, err := r.file.ReadAt(data, offset); err != nil {
		return nil, err
	}
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(data)).Decode(index); err != nil {
		return nil, fmt.Errorf("its page index is damaged: %w", err)
	}
	return index, nil
}
