package hs2

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"skep/exec/vector"
	"skep/session/display"
	"skep/sql/decimal"
	"skep/sql/types"
)

func TestRunsMatchSingleValues(t *testing.T) {
	// These share slots of the table of recent texts, and the longest fit none.
	numbers := rapid.OneOf(rapid.Int64Range(-3, 3), rapid.Map(rapid.Int64Range(-2, 2), func(n int64) int64 { return n << 12 }), rapid.Int64())
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "0123456789", "é", "\xc3", "\xa9"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		v := vector.New(rapid.SampledFrom([]*types.Type{types.Date, types.DecimalOf(38, 0), types.DecimalOf(38, 3), types.String}).Draw(t, "type"))
		for range rapid.IntRange(1, 30).Draw(t, "rows") {
			switch v.Type.Kind {
			case types.KindString:
				v.AppendStr(strings.Join(pieces.Draw(t, "text"), ""))
			case types.KindDate:
				v.AppendValue(number(int64(int32(numbers.Draw(t, "days")))))
			default:
				v.AppendValue(types.DecimalValue(decimal.FromInt64(numbers.Draw(t, "digits"))))
			}
		}
		w := rowSetWriter{printer: display.New(time.UTC)}
		defer w.rememberTexts(v.Type, 1<<20)()
		var want []byte
		for row := 1; row < v.Len(); row++ {
			want = w.appendValue(want, textForm, v, row)
		}
		got, done := w.appendRun(make([]byte, 0, rapid.IntRange(0, 500).Draw(t, "room")), v, 1, v.Len())
		if mended := bytes.Contains(want, []byte("\uFFFD")); done == mended || done && !bytes.Equal(got, want) {
			t.Fatalf("got  %q (%v)\nwant %q", got, done, want)
		}
	})
}
