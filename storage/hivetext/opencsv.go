package hivetext

import (
	"cmp"
	"strings"

	"skep/exec/vector"
	"skep/storage"
	"skep/storage/textual"
)

// openCSV is OpenCSVSerde, all of whose columns are strings.
type openCSV struct {
	separator, quote        byte
	readEscape, writeEscape byte // they differ unless one is chosen
}

// NewOpenCSV returns the format of OpenCSVSerde.
func NewOpenCSV(o *textual.Options) (storage.Format, error) {
	first := func(name, otherwise string) byte { return cmp.Or(o.Text(name, ""), otherwise)[0] }
	d := &openCSV{first("separatorChar", ","), first("quoteChar", `"`), first("escapeChar", `"`), first("escapeChar", `"`)}
	if d.readEscape == '"' {
		d.readEscape = '\\'
	}
	return newFormat(o, d)
}

// split loses a field whose quote is not closed, and every escape that is before neither a quote nor an escape.
func (d *openCSV) split(dst []string, line string) []string {
	if line == "" {
		return dst
	}
	var field []byte
	quoted, inField := false, false
	for i := 0; i < len(line); i++ {
		c, within := line[i], (quoted || inField) && i+1 < len(line)
		switch {
		case within && (c == d.readEscape && line[i+1] == c || (c == d.readEscape || c == d.quote) && line[i+1] == d.quote):
			i++
			field = append(field, line[i])
		case c == d.readEscape:
		case c == d.quote:
			// A quote amid a field is kept, unless only spaces come before it.
			if i > 2 && line[i-1] != d.separator && i+1 < len(line) && line[i+1] != d.separator {
				if len(field) > 0 && strings.TrimSpace(string(field)) == "" {
					field = field[:0]
				} else {
					field = append(field, c)
				}
			}
			quoted, inField = !quoted, !inField
		case c == d.separator && !quoted:
			dst, field, inField = append(dst, string(field)), field[:0], false
		default:
			field, inField = append(field, c), true
		}
	}
	if quoted {
		return dst
	}
	return append(dst, string(field))
}

func (*openCSV) decode(out *vector.Vector, field string) bool {
	out.AppendStr(field)
	return true
}

func (d *openCSV) appendRow(dst []byte, b *vector.Batch, row int) []byte {
	for i, col := range b.Cols {
		if i > 0 {
			dst = append(dst, d.separator)
		}
		if col.IsNull(row) {
			continue
		}
		dst = append(dst, d.quote)
		for _, c := range vector.Bytes(col.Str(row)) {
			// Hive leaves a backslash as it is, and then loses it in reading.
			if c == d.readEscape || c == d.quote && d.writeEscape != '"' {
				dst = append(dst, d.readEscape)
			} else if c == d.quote {
				dst = append(dst, d.quote)
			}
			dst = append(dst, c)
		}
		dst = append(dst, d.quote)
	}
	return dst
}
