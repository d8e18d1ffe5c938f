package hs2

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/exec/vector"
	"skep/session"
	"skep/session/display"
	"skep/sql/types"
)

// form is the field of TColumn, and of TColumnValue, that carries a type.
type form int16

const (
	boolForm form = iota + 1
	byteForm
	i16Form
	i32Form
	i64Form
	doubleForm
	textForm
	binaryForm // only in TColumn
)

var elementTypes = [...]thrift.TType{
	boolForm: thrift.BOOL, byteForm: thrift.BYTE, i16Form: thrift.I16, i32Form: thrift.I32, i64Form: thrift.I64,
	doubleForm: thrift.DOUBLE, textForm: thrift.STRING, binaryForm: thrift.STRING,
}

// nullSlots is what stands in a column's values for a NULL, as Spark fills them.
var nullSlots = [...][]byte{
	boolForm: {1}, byteForm: {0}, i16Form: make([]byte, 2), i32Form: make([]byte, 4), i64Form: make([]byte, 8),
	doubleForm: make([]byte, 8), textForm: make([]byte, 4), binaryForm: make([]byte, 4),
}

// rowSetWriter appends FetchResults' reply in Thrift's binary protocol, straight from vectors.
type rowSetWriter struct {
	printer *display.Printer
	nulls   []byte
	texts   *recentTexts // only while a long column is written
}

// appendReply appends a TCLIServiceFetchResultsResult. It calls yield between pieces of the work.
func (w *rowSetWriter) appendReply(dst []byte, page *session.Page, columnar bool, yield func() error) ([]byte, error) {
	w.printer = display.New(page.Zone)
	dst = appendSuccess(dst)
	dst = append(appendField(dst, thrift.BOOL, 2), 0)                    // hasMoreRows, never true in Spark
	dst = appendField(appendField(dst, thrift.STRUCT, 3), thrift.I64, 1) // results, startRowOffset
	dst = wire.AppendUint64(dst, uint64(page.Offset))
	if columnar {
		dst = appendList(appendList(dst, 2, thrift.STRUCT, 0), 3, thrift.STRUCT, len(page.Columns))
		for i := range page.Columns {
			if err := yield(); err != nil {
				return dst, err
			}
			dst = w.appendColumn(dst, page, i)
		}
	} else {
		dst = appendList(dst, 2, thrift.STRUCT, page.Rows)
		for _, part := range page.Parts {
			if err := yield(); err != nil {
				return dst, err
			}
			dst = w.appendRows(dst, part)
		}
	}
	return appendEnds(dst, 3), nil
}

func isNull(v *vector.Vector, row int) bool { return v.IsNull(row) || v.Type.Kind == types.KindVoid }

func (w *rowSetWriter) appendColumn(dst []byte, page *session.Page, column int) []byte {
	f := wireTypes[page.Columns[column].Type.Kind].form
	dst = appendList(appendField(dst, thrift.STRUCT, int16(f)), 1, elementTypes[f], page.Rows)
	w.nulls = w.nulls[:0]
	defer w.rememberTexts(page.Columns[column].Type, page.Rows)()
	n := 0
	for _, part := range page.Parts {
		v := part.Batch.Cols[column]
		if !v.HasNulls() {
			if out, done := w.appendRun(dst, v, part.Lo, part.Hi); done {
				dst, n = out, n+part.Hi-part.Lo
				continue
			}
		}
		for row := part.Lo; row < part.Hi; row, n = row+1, n+1 {
			if !isNull(v, row) {
				dst = w.appendValue(dst, f, v, row)
				continue
			}
			dst = append(dst, nullSlots[f]...)
			for len(w.nulls) <= n/8 {
				w.nulls = append(w.nulls, 0)
			}
			w.nulls[n/8] |= 1 << (n % 8)
		}
	}
	dst = wire.AppendUint32(appendField(dst, thrift.STRING, 2), uint32(len(w.nulls)))
	return append(append(dst, w.nulls...), thrift.STOP, thrift.STOP)
}

// sized fills in the length of the string that starts at dst[at].
func sized(dst []byte, at int) []byte {
	wire.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}

// appendRows appends a TRow for each row, as protocols before V6 want.
func (w *rowSetWriter) appendRows(dst []byte, part session.Part) []byte {
	for row := part.Lo; row < part.Hi; row++ {
		dst = appendList(dst, 1, thrift.STRUCT, len(part.Batch.Cols))
		for _, v := range part.Batch.Cols {
			f := min(wireTypes[v.Type.Kind].form, textForm)
			dst = appendField(dst, thrift.STRUCT, int16(f))
			if !isNull(v, row) {
				dst = w.appendValue(appendField(dst, elementTypes[f], 1), f, v, row)
			}
			dst = append(dst, thrift.STOP, thrift.STOP)
		}
		dst = append(dst, thrift.STOP)
	}
	return dst
}

func (w *rowSetWriter) appendValue(dst []byte, f form, v *vector.Vector, row int) []byte {
	switch f {
	case boolForm, byteForm:
		return append(dst, v.Data[row])
	case i16Form:
		return wire.AppendUint16(dst, uint16(v.Int(row)))
	case i32Form:
		return wire.AppendUint32(dst, uint32(v.Int(row)))
	case i64Form:
		return wire.AppendUint64(dst, uint64(v.Int(row)))
	case doubleForm:
		x := v.Float(row)
		if v.Type.Kind == types.KindFloat {
			x = widen(dst[len(dst):], x)
		}
		return wire.AppendUint64(dst, math.Float64bits(x))
	default:
		start := len(dst) + 4
		dst = w.printer.Append(append(dst, 0, 0, 0, 0), v.Cell(row))
		if f == textForm && !v.Type.IsNumeric() && !v.Type.IsCounted() && !utf8.Valid(dst[start:]) {
			// Clients fail on bytes that are not UTF-8. Going through runes replaces each.
			dst = append(dst[:start], string([]rune(string(dst[start:])))...)
		}
		return sized(dst, start-4)
	}
}

// widen returns the double nearest to a float's shortest text: 1.1, not 1.100000023841858.
func widen(scratch []byte, x float64) float64 {
	wide, _ := strconv.ParseFloat(vector.String(types.AppendFloat(scratch, x, 32)), 64) // it reads all that AppendFloat writes
	return wide
}
