package orc

import (
	"errors"
	"fmt"

	"skep/sql/sqlerr"
	"skep/storage"
)

const (
	magic = "ORC"
	// maxBlock is what a chunk's header has room for.
	maxBlock          = 1 << 23
	prolepticCalendar = 2
	// fixedStringStatistics is the first writer version that ordered strings by their bytes.
	fixedStringStatistics = 1
)

// tail is a file's metadata. It is immutable, and shared between queries.
type tail struct {
	codec   *codec
	block   int
	julian  bool
	rows    int64
	root    *node
	stripes []stripe
	stats   []statistics // by column
}

type stripe struct {
	offset, streamsLength, footerLength int64
	firstRow, rows                      int64
	stats                               []statistics // by column; may be empty
}

var tails storage.FooterCache[tail]

func readTail(r storage.RangeReader, file storage.File) (_ *tail, size int, err error) {
	defer storage.BlameFile(&err)
	if file.Size == 0 { // Hive leaves these for empty buckets
		return &tail{root: &node{kind: kindStruct}}, 1, nil
	}
	script, end, err := readPostscript(r, file.Size)
	if err != nil {
		return nil, 0, err
	}
	id := script.count(scriptCompression)
	if id >= int64(len(codecs)) || id > 0 && codecs[id].expand == nil {
		return nil, 0, sqlerr.Unsupported("%s, which is compressed with LZO or a codec newer than Brotli", file.Path)
	}
	t := &tail{codec: codecs[id], block: writtenBlock}
	if script.has(scriptBlockSize) {
		t.block = int(min(script.count(scriptBlockSize), maxBlock))
	}
	footerLength, metadataLength := script.count(scriptFooterLength), script.count(scriptMetadataLength)
	if end -= footerLength + metadataLength; end < 0 {
		return nil, 0, fmt.Errorf("its footer claims %d bytes", footerLength+metadataLength)
	}
	from := source{r, t.codec, t.block}
	footer, metadata := from.stream(end+metadataLength, footerLength).message(), from.stream(end, metadataLength).message()
	if footer.has(footerEncryption) {
		return nil, 0, sqlerr.Unsupported("%s, which has encrypted columns", file.Path)
	}
	t.parse(footer, metadata, script.count(scriptWriterVersion) >= fixedStringStatistics)
	for _, s := range t.stripes {
		if s.offset+s.streamsLength+s.footerLength > end {
			return nil, 0, errors.New("a stripe lies outside it")
		}
	}
	if t.root.field("originalTransaction", true) != nil && t.root.field("row", true) != nil {
		return nil, 0, sqlerr.Unsupported("%s, which belongs to a Hive ACID table", file.Path)
	}
	return t, len(footer) + len(metadata), nil
}

// readPostscript also returns where it starts.
func readPostscript(r storage.RangeReader, size int64) (message, int64, error) {
	last := make([]byte, min(size, 256))
	if _, err := r.ReadAt(last, size-int64(len(last))); err != nil {
		return nil, 0, err
	}
	end := len(last) - 1
	if end < len(magic) || string(last[end-len(magic):end]) != magic || int(last[end]) > end {
		return nil, 0, errors.New("it does not end as an ORC file does; it is of another format, or was cut short")
	}
	return last[end-int(last[end]) : end], size - 1 - int64(last[end]), nil
}

func (t *tail) parse(footer, metadata message, trustStrings bool) {
	t.julian = footer.count(footerCalendar) != prolepticCalendar
	var all []message
	for _, m := range footer.each(footerTypes) {
		all = append(all, m)
	}
	if t.root = parseNode(all, new(int), "", 0); t.root.kind != kindStruct {
		panic(errors.New("its rows are not structs"))
	}
	for _, m := range footer.each(footerStripes) {
		t.stripes = append(t.stripes, stripe{
			offset: m.count(stripeOffset), streamsLength: m.count(stripeIndexLength) + m.count(stripeDataLength),
			footerLength: m.count(stripeFooterLength), firstRow: t.rows, rows: m.count(stripeRows),
		})
		t.rows += m.count(stripeRows)
	}
	if t.rows != footer.count(footerRows) {
		panic(errors.New("its stripes do not add up to its rows"))
	}
	for _, m := range footer.each(footerStatistics) {
		t.stats = append(t.stats, parseStatistics(m, t.julian, trustStrings))
	}
	i := 0
	for _, columns := range metadata.each(metadataStripes) {
		for _, m := range columns.each(metadataColumns) {
			t.stripes[i].stats = append(t.stripes[i].stats, parseStatistics(m, t.julian, trustStrings))
		}
		i++
	}
}
