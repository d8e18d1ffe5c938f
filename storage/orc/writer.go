package orc

import (
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// A stripe ends at either limit. It is the unit in which scans are pruned and shared out, and a writer holds one.
const (
	maxStripeRows  = 1 << 18
	maxStripeBytes = 64 << 20
)

// writerVersion says which of the Java writer's old faults a file is free of.
const writerVersion = 6

type writer struct {
	*orcFormat
	out      io.Writer
	offset   int64
	encoders []*encoder // by column number; the first is the rows themselves
	rows     int64      // of the ended stripes

	stripes, metadata message
	stored            []byte
}

func (f *orcFormat) NewWriter(out io.Writer, schema []types.Field) (storage.Writer, error) {
	if f.codec != uncompressed && f.codec.compress == nil {
		return nil, unwritable(f.codec.name)
	}
	w := &writer{orcFormat: f, out: out}
	if _, err := w.newEncoder("", types.StructOf(schema...)); err != nil {
		return nil, err
	}
	_, err := io.WriteString(out, magic)
	w.offset = int64(len(magic))
	return w, err
}

// write compresses a stream or a message, and returns its stored length.
func (w *writer) write(plain []byte) (_ int64, err error) {
	if w.stored, err = w.codec.appendChunks(w.stored[:0], plain); err == nil {
		_, err = w.out.Write(w.stored)
	}
	w.offset += int64(len(w.stored))
	return int64(len(w.stored)), err
}

func (w *writer) Write(b *vector.Batch) error {
	root, held := w.encoders[0], 0
	root.stripe.values += int64(b.N)
	for i, column := range root.children {
		for row := range b.N {
			column.add(b.Cols[i].Cell(row))
		}
	}
	for _, e := range w.encoders {
		held += len(e.present) + len(e.bytes) + 8*len(e.numbers) + 8*len(e.secondary)
	}
	if root.stripe.values < maxStripeRows && held < maxStripeBytes {
		return nil
	}
	return w.endStripe()
}

func (w *writer) Bytes() int64 {
	size := cap(w.stored)
	for _, e := range w.encoders {
		size += cap(e.present) + cap(e.bytes) + 8*cap(e.numbers) + 8*cap(e.secondary)
	}
	return int64(size)
}

func (w *writer) endStripe() error {
	start, rows := w.offset, w.encoders[0].stripe.values
	if rows == 0 {
		return nil
	}
	var footer, stats message
	for id, e := range w.encoders {
		for _, s := range e.streams() {
			length, err := w.write(s.plain)
			if err != nil {
				return err
			}
			footer = footer.withPart(stripeStreams, message{}.withCount(streamKind, s.kind).withCount(streamColumn, int64(id)).withCount(streamLength, length))
		}
		footer = footer.withPart(stripeEncodings, message{}.withCount(encodingKind, e.encoding()))
		stats = stats.withPart(metadataColumns, e.stripe.encode(e.kind))
		e.endStripe()
	}
	zone := w.Zone.String()
	if strings.IndexAny(zone, "+-") == 0 {
		zone = "GMT" + zone // Java takes a bare offset for UTC
	}
	dataLength := w.offset - start
	footerLength, err := w.write(footer.withPart(stripeZone, []byte(zone)))
	w.stripes = w.stripes.withPart(footerStripes, message{}.withCount(stripeOffset, start).withCount(stripeIndexLength, 0).
		withCount(stripeDataLength, dataLength).withCount(stripeFooterLength, footerLength).withCount(stripeRows, rows))
	w.metadata, w.rows = w.metadata.withPart(metadataStripes, stats), w.rows+rows
	return err
}

func (w *writer) Close() error {
	if err := w.endStripe(); err != nil {
		return err
	}
	footer := w.stripes.withCount(footerHeaderLength, int64(len(magic))).withCount(footerContentLength, w.offset).
		withCount(footerRows, w.rows).withCount(footerIndexStride, 0).withCount(footerCalendar, prolepticCalendar)
	for _, e := range w.encoders {
		footer = footer.withPart(footerTypes, e.describe()).withPart(footerStatistics, e.file.encode(e.kind))
	}
	metadataLength, err := w.write(w.metadata)
	if err != nil {
		return err
	}
	footerLength, err := w.write(footer)
	if err != nil {
		return err
	}
	script := message{}.withCount(scriptFooterLength, footerLength).withCount(scriptCompression, int64(slices.Index(codecs, w.codec))).
		withCount(scriptBlockSize, writtenBlock).withPart(scriptVersion, protowire.AppendVarint([]byte{0}, 12)).
		withCount(scriptMetadataLength, metadataLength).withCount(scriptWriterVersion, writerVersion).withPart(scriptMagic, []byte(magic))
	_, err = w.out.Write(append(script, byte(len(script))))
	return err
}
