package csv

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/storagetest"
	"skep/storage/textual"
)

type options = map[string]string

func newFormat(t testing.TB, given options, warn func(string)) storage.Format {
	t.Helper()
	f, err := New(textual.NewOptions(given, textual.Session{CorruptColumn: "_corrupt_record", Warn: warn}))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		given  options
		record string
		want   []string
	}{
		{nil, `a,"b,c", d`, []string{"a", "b,c", " d"}},
		{options{"nullValue": "NA"}, ",first-,,¬é,the fourth,", []string{"NA", "first-", "NA", "¬é", "the fourth", "NA"}},
		{nil, `"a\"b","c\\"`, []string{`a"b`, `c\`}},
		{nil, `"5""","""a"" b","c"d e,"`, []string{`5""`, `"""a"" b"`, `"c"d e`, `"`}},
		{options{"escape": ""}, `""a",b`, []string{`"a`, "b"}},
		{options{"escape": `"`}, `"a""b",c`, []string{`a"b`, "c"}},
		{options{"sep": "||", "nullValue": "NA"}, `a||||""`, []string{"a", "NA", ""}},
		{options{"ignoreLeadingWhiteSpace": "true", "ignoreTrailingWhiteSpace": "true"}, ` a , "b" `, []string{"a", "b"}},
	} {
		if got := NewSplitter(NewDialect(textual.NewOptions(c.given, textual.Session{}))).Split(c.record); !slices.Equal(got, c.want) {
			t.Errorf("%s with %v: got %q, want %q", c.record, c.given, got, c.want)
		}
	}
}

func TestAwkwardStringsAreReadBack(t *testing.T) {
	for seed := range uint64(30) {
		r, want := rand.New(rand.NewPCG(seed, 1)), vector.New(types.String)
		for range 200 {
			text := "x"
			for range r.IntN(5) {
				text = []string{",", `"`, `\`, "\n", "#", ";", "é", " "}[r.IntN(8)] + text
			}
			want.AppendStr(text)
		}
		given := options{"multiLine": "true", "ignoreLeadingWhiteSpace": "false", "escape": []string{`\`, `"`}[seed%2], "header": "true"}
		storagetest.ReadBack(t, r, newFormat(t, given, nil), want)
	}
}

func TestAHeaderIsKnownByItsTextWhenTypesAreInferred(t *testing.T) {
	for _, c := range []struct {
		multiLine, second string
		want              *types.Type
	}{{"false", "n\n1\nn\n", types.Int}, {"false", "N\n1\n", types.String}, {"true", "n\n1\nn\n", types.String}, {"true", "N\n1\n", types.Int}} {
		f := newFormat(t, options{"header": "true", "inferSchema": "true", "multiLine": c.multiLine}, func(string) {})
		fields, err := f.InferSchema(t.Context(), append(storagetest.Files([]byte("n\n1000000\n")), storagetest.Files([]byte(c.second))...))
		if err != nil || fields[0].Type != c.want {
			t.Errorf("%+v: got %v, %v", c, fields, err)
		}
	}
}

func TestMisreadFilesGetAWarning(t *testing.T) {
	for text, want := range map[string]string{
		"id,day\n1,2024-01-31\n":       "",
		"id;day\n1;2024-01-31\n":       "option sep",
		"Sales\nid,day\n1,x\n":         "title",
		"id,day\n1,31.01.2024\n":       "dateFormat",
		"id,note\n1,\"a\nb\"\n":        "multiLine",
		"id,note\n1,\"a \"\"b\"\" c\"": "option escape",
		"id,name\n1,Andr\xe9\n":        "option encoding",
		"n\nN/A\n1\n2\n":               "nullValue",
		"n\n1\nn\n2\n":                 "repeats its header",
		"n\n1\nN/A\n":                  "nullValue",
	} {
		var warnings string
		f := newFormat(t, options{"header": "true", "inferSchema": "true"}, func(message string) { warnings += message })
		if _, err := f.InferSchema(t.Context(), storagetest.Files([]byte(text))); err != nil || !strings.Contains(warnings, want) || want == "" && warnings != "" {
			t.Errorf("%q: warned %q, want %q; %v", text, warnings, want, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("a,b,c\r\n1,\"x\\\"\ny\",2024-01-31 10:00:00\n#c\n,,\n1e400,\"\n"), true)
	f.Add([]byte("\ufeff1.5,\"a\"b,99999999999999999999999999999999999999999"), false)
	schema := []types.Field{{Name: "a", Type: types.DecimalOf(9, 2)}, {Name: "b", Type: types.String}, {Name: "c", Type: types.Timestamp}}
	f.Fuzz(func(t *testing.T, data []byte, multiLine bool) {
		given := options{"inferSchema": "true", "comment": "#"}
		if multiLine {
			given["multiLine"], given["header"], given["mode"] = "true", "true", "DROPMALFORMED"
		}
		storagetest.Survive(t, newFormat(t, given, nil), data, schema)
	})
}
