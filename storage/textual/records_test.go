package textual

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/storagetest"
)

func TestEveryLineBelongsToOneRange(t *testing.T) {
	for seed := range uint64(300) {
		r, options := rand.New(rand.NewPCG(seed, 1)), map[string]string{}
		ends := []string{"\n", "\r\n", "\r"}
		if seed%3 == 0 {
			ends, options["lineSep"] = []string{"<>"}, "<>"
		}
		var want []string
		var text strings.Builder
		for i := range 1 + r.IntN(12) {
			want = append(want, strings.Repeat(string(rune('a'+i)), 1+r.IntN(4)))
			text.WriteString(want[i] + ends[r.IntN(len(ends))])
		}
		file, step := storagetest.Files([]byte(text.String()))[0], 1+r.Int64N(9)
		var got []string
		for lo := int64(0); lo < file.Size; lo += step {
			records, err := NewLayout(NewOptions(options, Session{})).Open(t.Context(), file, lo, min(lo+step, file.Size))
			if err != nil {
				t.Fatal(err)
			}
			for line, ok, _ := records.Next(); ok; line, ok, _ = records.Next() {
				got = append(got, strings.Clone(line))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q in ranges of %d gave %q", text.String(), step, got)
		}
	}
}

func TestCompressionAndEncodings(t *testing.T) {
	lines := vector.New(types.String)
	for i := range 5000 {
		lines.AppendStr(strings.Repeat("blåbær", 1+i%7))
	}
	for _, options := range []map[string]string{
		{"compression": "gzip"}, {"compression": "zstd"}, {"compression": "snappy"}, {"compression": "lz4"},
		{"compression": "deflate", "encoding": "ISO-8859-1"}, {"encoding": "UTF-16LE"},
	} {
		f, err := NewLineFormat(NewOptions(options, Session{}))
		if err != nil {
			t.Fatal(err)
		}
		data := storagetest.ReadBack(t, rand.New(rand.NewPCG(1, 1)), f, lines)
		if options["compression"] == "" {
			continue
		}
		cut := storagetest.Named("cut"+f.Extension(), data[:len(data)/2])
		if _, _, err := storagetest.Read(f, cut, []types.Field{{Type: types.String, Name: "value"}}, nil, vector.Identity); !sqlerr.FailedReadFile.Has(err) {
			t.Errorf("%v: half a file gave %v", options, err)
		}
	}
}
