package hs2

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
	"pgregory.net/rapid"

	"skep/exec/vector"
	"skep/session"
	"skep/sql/decimal"
	"skep/sql/types"
)

// sample is a value, and what the generated structs hold for it.
type sample struct {
	t     *types.Type
	value types.Value
	want  hiveserver.TColumnValue
}

func textSample(t *types.Type, value types.Value, want string) sample {
	return sample{t, value, hiveserver.TColumnValue{StringVal: &hiveserver.TStringValue{Value: &want}}}
}

var (
	list    = types.ListValue
	samples = []sample{
		{types.Boolean, flag(false), hiveserver.TColumnValue{BoolVal: &hiveserver.TBoolValue{Value: new(false)}}},
		{types.TinyInt, number(-3), hiveserver.TColumnValue{ByteVal: &hiveserver.TByteValue{Value: new(int8(-3))}}},
		{types.SmallInt, number(-300), hiveserver.TColumnValue{I16Val: &hiveserver.TI16Value{Value: new(int16(-300))}}},
		{types.Int, number(1 << 30), hiveserver.TColumnValue{I32Val: &hiveserver.TI32Value{Value: new(int32(1 << 30))}}},
		{types.BigInt, number(-1 << 62), hiveserver.TColumnValue{I64Val: &hiveserver.TI64Value{Value: new(int64(-1 << 62))}}},
		{types.Float, types.FloatValue(1.1), hiveserver.TColumnValue{DoubleVal: &hiveserver.TDoubleValue{Value: new(1.1)}}},
		{types.Double, types.FloatValue(math.Inf(-1)), hiveserver.TColumnValue{DoubleVal: &hiveserver.TDoubleValue{Value: new(math.Inf(-1))}}},
		textSample(types.DecimalOf(10, 2), types.DecimalValue(decimal.FromInt64(-150)), "-1.50"),
		textSample(types.String, text("é"), "é"),
		textSample(types.Binary, text("ab"), "ab"),
		textSample(types.Date, number(19782), "2024-02-29"),
		textSample(types.Timestamp, number(120000), "1970-01-01 01:00:00.12"),
		textSample(types.TimestampNTZ, number(0), "1970-01-01 00:00:00"),
		textSample(types.YearMonth, number(-3), "-0-3"),
		textSample(types.DayTime, number(5400_000_000), "0 01:30:00.000000000"),
		textSample(types.ArrayOf(types.Double), list(types.FloatValue(1e-5), types.Null), "[1.0E-5,null]"),
		textSample(types.MapOf(types.Int, types.MapOf(types.String, types.Int)),
			list(number(9), list(text("b"), number(1), text("a"), types.Null), number(10), list()), `{10:{},9:{"a":null,"b":1}}`),
		textSample(types.StructOf(types.Field{Name: "a", Type: types.String}), list(text(`x"y`)), `{"a":"x"y"}`),
	}
	invalidText = textSample(types.String, text("a\xffb"), "a\uFFFDb")
)

func fill[T any](nulls []bool, value, null T) []T {
	values := make([]T, len(nulls))
	for i, isNull := range nulls {
		if values[i] = value; isNull {
			values[i] = null
		}
	}
	return values
}

func (s sample) column(nulls []bool) *hiveserver.TColumn {
	bits := make([]byte, len(nulls)/8+1)
	for i, isNull := range nulls {
		if isNull {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	bits = bits[:len(bytes.TrimRight(bits, "\x00"))]
	switch w := s.want; {
	case w.BoolVal != nil:
		return &hiveserver.TColumn{BoolVal: &hiveserver.TBoolColumn{Values: fill(nulls, *w.BoolVal.Value, true), Nulls: bits}}
	case w.ByteVal != nil:
		return &hiveserver.TColumn{ByteVal: &hiveserver.TByteColumn{Values: fill(nulls, *w.ByteVal.Value, 0), Nulls: bits}}
	case w.I16Val != nil:
		return &hiveserver.TColumn{I16Val: &hiveserver.TI16Column{Values: fill(nulls, *w.I16Val.Value, 0), Nulls: bits}}
	case w.I32Val != nil:
		return &hiveserver.TColumn{I32Val: &hiveserver.TI32Column{Values: fill(nulls, *w.I32Val.Value, 0), Nulls: bits}}
	case w.I64Val != nil:
		return &hiveserver.TColumn{I64Val: &hiveserver.TI64Column{Values: fill(nulls, *w.I64Val.Value, 0), Nulls: bits}}
	case w.DoubleVal != nil:
		return &hiveserver.TColumn{DoubleVal: &hiveserver.TDoubleColumn{Values: fill(nulls, *w.DoubleVal.Value, 0), Nulls: bits}}
	case s.t == types.Binary:
		return &hiveserver.TColumn{BinaryVal: &hiveserver.TBinaryColumn{Values: fill(nulls, []byte(*w.StringVal.Value), nil), Nulls: bits}}
	default:
		return &hiveserver.TColumn{StringVal: &hiveserver.TStringColumn{Values: fill(nulls, *w.StringVal.Value, ""), Nulls: bits}}
	}
}

func emptied[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(T)
}

func (s sample) cell(null bool) *hiveserver.TColumnValue {
	w := s.want
	if !null {
		return &w
	}
	return &hiveserver.TColumnValue{
		BoolVal: emptied(w.BoolVal), ByteVal: emptied(w.ByteVal), I16Val: emptied(w.I16Val), I32Val: emptied(w.I32Val),
		I64Val: emptied(w.I64Val), DoubleVal: emptied(w.DoubleVal), StringVal: emptied(w.StringVal),
	}
}

// pageOf has a column for each sample, in two parts of a batch whose first row is left out.
func pageOf(samples []sample, nulls []bool) *session.Page {
	page, batch := &session.Page{Zone: time.FixedZone("", 3600), Offset: 7, Rows: len(nulls)}, &vector.Batch{N: len(nulls) + 1}
	for _, s := range samples {
		page.Columns = append(page.Columns, types.Field{Type: s.t})
		batch.Cols = append(batch.Cols, vector.Of(s.t, fill(append([]bool{true}, nulls...), s.value, types.Null)...))
	}
	middle := 1 + len(nulls)/2
	page.Parts = []session.Part{{Batch: batch, Lo: 1, Hi: middle}, {Batch: batch, Lo: middle, Hi: batch.N}}
	return page
}

func noYield() error { return nil }

func TestRowSetsMatchTheGeneratedWriter(t *testing.T) {
	ctx, all := t.Context(), append([]sample{invalidText}, samples...)
	rapid.Check(t, func(t *rapid.T) {
		nulls, columnar := rapid.SliceOfN(rapid.Bool(), 0, 40).Draw(t, "nulls"), rapid.Bool().Draw(t, "columnar")
		set := &hiveserver.TRowSet{StartRowOffset: 7}
		for i := 0; columnar && i < len(all); i++ {
			set.Columns = append(set.Columns, all[i].column(nulls))
		}
		for i := 0; !columnar && i < len(nulls); i++ {
			row := &hiveserver.TRow{}
			for _, s := range all {
				row.ColVals = append(row.ColVals, s.cell(nulls[i]))
			}
			set.Rows = append(set.Rows, row)
		}
		want, err := thrift.NewTSerializer().Write(ctx, &hiveserver.TCLIServiceFetchResultsResult{
			Success: &hiveserver.TFetchResultsResp{Status: success, HasMoreRows: new(false), Results: set},
		})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := new(rowSetWriter).appendReply(nil, pageOf(all, nulls), columnar, noYield); !bytes.Equal(got, want) {
			t.Fatalf("got  %q (%v)\nwant %q", got, err, want)
		}
	})
}

func TestRowSetsAllocateNothingPerValue(t *testing.T) {
	var w rowSetWriter
	page, buffer := pageOf(samples, make([]bool, 1000)), make([]byte, 0, 1<<20)
	if n := testing.AllocsPerRun(3, func() { _, _ = w.appendReply(buffer, page, true, noYield) }); n > 10 {
		t.Errorf("1000 rows took %v allocations", n)
	}
}

func BenchmarkRowSet(b *testing.B) {
	const rows = 2048
	for _, s := range samples {
		b.Run(s.t.String(), func(b *testing.B) {
			batch := vector.NewBatch([]*types.Type{s.t})
			for range rows {
				batch.Cols[0].AppendValue(s.value)
			}
			page := &session.Page{Columns: []types.Field{{Type: s.t}}, Zone: time.UTC, Rows: rows, Parts: []session.Part{{Batch: batch, Hi: rows}}}
			var w rowSetWriter
			var reply []byte
			for b.Loop() {
				var err error
				reply, err = w.appendReply(reply[:0], page, true, b.Context().Err)
				must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
