package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/sparkschema"
)

// A row group ends at either limit. It is the unit in which scans are pruned and shared out, and a writer holds one.
const (
	groupRows  = 1 << 18
	groupBytes = 64 << 20
)

type writer struct {
	out     io.Writer
	offset  int64
	codec   *codec
	meta    format.FileMetaData
	columns []*shredder
	leaves  []*leafWriter
	rows    int64 // of the row group being gathered

	dict             dictionary
	page, compressed []byte
}

func (f *parquetFormat) NewWriter(out io.Writer, schema []types.Field) (storage.Writer, error) {
	w := &writer{out: out, codec: f.codec}
	b := &schemaBuilder{elements: []format.SchemaElement{{Name: "spark_schema", NumChildren: thrift.New(int32(len(schema)))}}}
	var all Stored
	if f.Mapping != nil {
		all.Children = f.Mapping.Columns
	}
	for i, field := range schema {
		column, err := b.add(field.Name, field.Type, all.child(i), format.Optional, nil, 0, 0)
		if err != nil {
			return nil, err
		}
		w.columns = append(w.columns, column)
	}
	w.leaves, w.meta = b.leaves, format.FileMetaData{Version: 1, Schema: b.elements, CreatedBy: "skep version 1.0.0 (build 0)"}
	described, err := sparkschema.Marshal(schema)
	if err != nil {
		return nil, err
	}
	// Spark takes the types that Parquet lacks from the first, and the calendar from the second.
	w.meta.KeyValueMetadata = []format.KeyValue{{Key: sparkSchema, Value: described}, {Key: sparkVersion, Value: "4.1.2"}}
	if f.Mapping != nil { // that schema has the table's names
		w.meta.KeyValueMetadata = w.meta.KeyValueMetadata[1:]
	}
	for range w.leaves {
		w.meta.ColumnOrders = append(w.meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return w, w.write([]byte(magic))
}

func (w *writer) write(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
		w.offset += int64(len(part))
	}
	return nil
}

func (w *writer) Write(b *vector.Batch) error {
	for i, column := range w.columns {
		column.addColumn(b.Cols[i])
	}
	held := 0
	for _, l := range w.leaves {
		held += len(l.values.Data) + 4*len(l.defs)
	}
	if w.rows += int64(b.N); w.rows < groupRows && held < groupBytes {
		return nil
	}
	return w.endGroup()
}

func (w *writer) Bytes() int64 {
	size := int64(cap(w.page)+cap(w.compressed)) + w.dict.bytes()
	for _, l := range w.leaves {
		size += l.values.Bytes() + 4*int64(cap(l.defs)+cap(l.reps))
	}
	return size
}

func (w *writer) Close() error {
	if err := w.endGroup(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.meta)
	if err != nil {
		return err
	}
	return w.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func (w *writer) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.offset, Ordinal: int16(len(w.meta.RowGroups))}
	for _, l := range w.leaves {
		chunk, err := w.writeChunk(l)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: chunk})
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.TotalCompressedSize += chunk.TotalCompressedSize
		l.reset()
	}
	w.meta.RowGroups, w.meta.NumRows, w.rows = append(w.meta.RowGroups, group), w.meta.NumRows+w.rows, 0
	return nil
}

func (w *writer) writeChunk(l *leafWriter) (format.ColumnMetaData, error) {
	chunk := format.ColumnMetaData{
		Type: l.physical, PathInSchema: l.path, Codec: w.codec.id, NumValues: int64(len(l.defs)),
		Encoding: []format.Encoding{format.RLE, format.Plain},
	}
	encoding, dict := format.Plain, &w.dict
	if !dict.build(l) {
		dict, chunk.Statistics = nil, l.statistics(nil)
	} else {
		chunk.Statistics = l.statistics(dict.firsts)
		encoding, chunk.DictionaryPageOffset = format.RLEDictionary, w.offset
		chunk.Encoding = append(chunk.Encoding, encoding)
		chunk.EncodingStats = append(chunk.EncodingStats, format.PageEncodingStats{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1})
		header := format.DictionaryPageHeader{NumValues: int32(len(dict.firsts)), Encoding: format.Plain}
		if err := w.writePage(&chunk, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, dict.plain); err != nil {
			return chunk, err
		}
	}
	chunk.DataPageOffset = w.offset
	pages := format.PageEncodingStats{PageType: format.DataPage, Encoding: encoding}
	for entry, value := 0, 0; entry < len(l.defs); pages.Count++ {
		endEntry, endValue := l.pageEnd(entry, value, dict != nil)
		w.page = w.page[:0]
		if l.rep > 0 {
			w.page = appendLevels(w.page, l.reps[entry:endEntry], l.rep)
		}
		if w.page = appendLevels(w.page, l.defs[entry:endEntry], l.def); dict == nil {
			w.page = l.appendPlain(w.page, value, endValue)
		} else {
			width := max(1, levelWidth(int32(len(dict.firsts)-1)))
			w.page = appendHybrid(append(w.page, byte(width)), dict.codes[value:endValue], width)
		}
		header := format.DataPageHeader{
			NumValues: int32(endEntry - entry), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: int64(endEntry - entry - (endValue - value))},
		}
		if err := w.writePage(&chunk, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, w.page); err != nil {
			return chunk, err
		}
		entry, value = endEntry, endValue
	}
	chunk.EncodingStats = append(chunk.EncodingStats, pages)
	return chunk, nil
}

func (w *writer) writePage(chunk *format.ColumnMetaData, header format.PageHeader, body []byte) (err error) {
	if len(body) > maxPageBytes {
		return sqlerr.Unsupported("writing a value of over %d MiB to Parquet", maxPageBytes>>20)
	}
	if w.compressed, err = w.codec.compress(w.compressed, body); err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(w.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(w.compressed))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	if err != nil {
		return err
	}
	chunk.TotalUncompressedSize += int64(len(encoded) + len(body))
	chunk.TotalCompressedSize += int64(len(encoded) + len(w.compressed))
	return w.write(encoded, w.compressed)
}
