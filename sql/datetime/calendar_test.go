package datetime

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"skep/sql/types"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		days := int32(r.Uint32()) >> r.IntN(20)
		want := time.Unix(int64(days)*86400, 0).UTC()
		year, month, day := Civil(days)
		weekYear, week := ISOWeek(days)
		wantYear, wantWeek := want.ISOWeek()
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || DayOfYear(days) != want.YearDay() ||
			DayName(Weekday(days)) != want.Weekday().String() || weekYear != wantYear || week != wantWeek {
			t.Fatalf("day %d: got %d-%d-%d in week %d, want %s", days, year, month, day, week, want)
		}
		if back, ok := ParseDate(string(AppendDate(nil, days))); !ok || back != days {
			t.Fatalf("day %d came back from %s as %d", days, AppendDate(nil, days), back)
		}
	}
}

func TestTextRoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	pattern, err := CompilePattern("d MMMM y, h:mm:ss.SSSSSS a XXXXX", true)
	if err != nil {
		t.Fatal(err)
	}
	z := mustZone(t, "Australia/Lord_Howe")
	for range 10_000 {
		x := int64(r.Uint64()) >> (1 + r.IntN(30))
		if back, ok := ParseTimestampNTZ(string(AppendTimestamp(nil, x))); !ok || back != x {
			t.Fatalf("%s came back as %d, not %d", AppendTimestamp(nil, x), back, x)
		}
		if back, err := ParseANSIInterval(string(AppendANSIInterval(nil, x, types.DayTime)), types.DayTime); err != nil || back != x {
			t.Fatalf("the interval %d came back as %d (%v)", x, back, err)
		}
		text, _ := pattern.Append(nil, x, z)
		st, ok := pattern.Parse(string(text))
		if !ok {
			t.Fatalf("cannot read %s", text)
		}
		if back, _ := ZoneOf(st.Zone).At(st.Days, st.Clock); back != x {
			t.Fatalf("%s came back as %d, not %d", text, back, x)
		}
	}
}

func mustZone(t *testing.T, name string) Zone {
	loc, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return ZoneOf(loc)
}

func TestParseTimestamp(t *testing.T) {
	z := mustZone(t, "Europe/Oslo")
	for text, utc := range map[string]string{
		"2024":                          "2023-12-31 23:00:00",
		" 2024-5-7T8:9:1.1234567 ":      "2024-05-07 06:09:01.123456",
		"2024-03-31 02:30":              "2024-03-31 01:30:00", // skipped by the clocks
		"2024-10-27 02:30":              "2024-10-27 00:30:00", // repeated by them
		"2024-05-07 08:00:00-3:30":      "2024-05-07 11:30:00",
		"2024-05-07 08:00:00 GMT+01":    "2024-05-07 07:00:00",
		"2024-05-07 08:00:00 JST":       "2024-05-06 23:00:00",
		"2024-05-07 08:00:00 Mars/Base": "",
		"2023-02-29":                    "",
		"2024-05-07 24:00":              "",
		"07/05/2024":                    "",
	} {
		if x, ok := ParseTimestamp(text, z); ok != (utc != "") || ok && string(AppendTimestamp(nil, x)) != utc {
			t.Errorf("%q: got %s (%v), want %q", text, AppendTimestamp(nil, x), ok, utc)
		}
	}
}

func TestOffsetsAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"America/New_York", "Africa/Casablanca", "America/Recife", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kolkata", "-03:30"} {
		loc, err := LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		z := ZoneOf(loc)
		for range 20_000 {
			at := time.UnixMicro((r.Int64N(200*365) - 30*365) * Day).In(loc)
			if _, change := at.ZoneBounds(); r.IntN(2) == 0 && !change.IsZero() {
				at = change.Add(-time.Duration(r.IntN(2)) * time.Microsecond)
			}
			if _, want := at.Zone(); z.Offset(at.UnixMicro()) != int64(want)*Second {
				t.Fatalf("%s in %s: got an offset of %d", at, name, z.Offset(at.UnixMicro()))
			}
		}
	}
}

func TestMulExactKnowsWhatFits(t *testing.T) {
	values := []int64{0, 1, 2, Day, 1 << 31, 1 << 32, 3037000499, 3037000500, 106751991, 106751992, math.MaxInt64}
	for _, x := range values {
		values = append(values, -x, -x-1)
	}
	for _, a := range values {
		for _, b := range values {
			want := new(big.Int).Mul(big.NewInt(a), big.NewInt(b))
			if got, ok := MulExact(a, b); ok != want.IsInt64() || ok && got != want.Int64() {
				t.Errorf("%d * %d is %d, %v", a, b, got, ok)
			}
		}
	}
}
