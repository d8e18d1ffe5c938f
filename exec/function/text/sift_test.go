package text

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"skep/exec/vector"
	"skep/sql/types"
)

func randomText(r *rand.Rand, letters string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

func TestNoSuspectLiesPastThePortableCodesFind(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		letters := "ab\x00\xffcd"[:2+r.IntN(5)]
		s, needle := randomText(r, letters, r.IntN(200)), randomText(r, letters, 1+r.IntN(1+r.IntN(40)))
		from := r.IntN(len(s) + 1)
		got, want := suspect(s, from, needle), indexFrom(s, from, needle)
		if got != want && (len(needle) <= 3 || got < from || got+len(needle) > len(s) || want >= 0 && got > want) {
			t.Fatalf("%q in %q from %d: suspected at %d, found at %d", needle, s, from, got, want)
		}
	}
}

func TestSiftingTestsEveryStringThatHasTheNeedle(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		v, out, needle := vector.New(types.String), vector.New(types.Boolean), randomText(r, "abc", r.IntN(6))
		for range r.IntN(60) {
			v.AppendStr(randomText(r, "abc", r.IntN(1+r.IntN(50))))
		}
		if all := v; all.Len() > 0 && r.IntN(3) > 0 {
			rows := make([]int32, r.IntN(60))
			for i := range rows {
				rows[i] = r.Int32N(int32(all.Len()))
			}
			slices.Sort(rows[r.IntN(2)*len(rows)/2:])
			v = vector.New(types.String)
			v.Take(all, rows)
		}
		test := func(s string) bool { return strings.Contains(s, needle) }
		if err := sifting(needle, test)([]*vector.Vector{v}, v.Len(), out); err != nil {
			t.Fatal(err)
		}
		for row, got := range vector.Values[bool](out) {
			if got != test(v.Str(row)) {
				t.Fatalf("%q in %q: got %v", needle, v.Str(row), got)
			}
		}
	}
}

func BenchmarkSifting(b *testing.B) {
	r, v, out := rand.New(rand.NewPCG(5, 6)), vector.New(types.String), vector.New(types.Boolean)
	for range vector.Size {
		v.AppendStr(randomText(r, "abcdefghijklmnopqrstuvwxyz ", 50))
	}
	kernel := sifting("needle", func(s string) bool { return strings.Contains(s, "needle") })
	b.SetBytes(int64(len(v.Data)))
	for b.Loop() {
		if err := kernel([]*vector.Vector{v}, v.Len(), out); err != nil {
			b.Fatal(err)
		}
	}
}
