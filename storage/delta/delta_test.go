package delta

import (
	"bytes"
	"encoding/ascii85"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	plainProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`
	oneColumn     = `{"metaData":{"id":"x","format":{"provider":"parquet","options":{}},"partitionColumns":[],"configuration":{},` +
		`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}"}}`
)

func adding(name string) string {
	return `{"add":{"path":"` + name + `","partitionValues":{},"size":1,"modificationTime":1,"dataChange":true}}`
}

func write(t testing.TB, at storage.Location, lines ...string) {
	must(t, os.MkdirAll(filepath.Dir(at.Path), 0o700))
	must(t, os.WriteFile(at.Path, []byte(strings.Join(lines, "\n")), 0o600))
}

func newLog(t testing.TB, first ...string) log {
	l := log{storage.Location{FS: storage.Local{}, Path: t.TempDir()}}
	write(t, l.commit(0), first...)
	return l
}

func open(t *testing.T, l log) *snapshot {
	t.Helper()
	s, err := Open(t.Context(), l.root)
	must(t, err)
	return s.(*snapshot)
}

func names(t *testing.T, s lake.Snapshot) (list string) {
	found, err := s.Files(t.Context())
	must(t, err)
	for _, f := range found.Files {
		list += path.Base(f.Path) + ";"
	}
	return list
}

func TestACheckpointStandsInForItsCommits(t *testing.T) {
	l := newLog(t, plainProtocol, oneColumn, adding("a%20b"), adding("gone"), `{"txn":{"appId":"app","version":4}}`)
	write(t, l.commit(1), fmt.Sprintf(`{"remove":{"path":"gone","deletionTimestamp":%d,"dataChange":false}}`, time.Now().UnixMilli()),
		`{"domainMetadata":{"domain":"d","configuration":"{}","removed":false}}`, `{"somethingNew":{}}`)
	before := open(t, l)
	must(t, before.writeCheckpoint(t.Context()))
	must(t, os.Remove(l.commit(0).Path))
	must(t, os.Remove(l.commit(1).Path))
	after := open(t, l)
	if before.files[0].DataChange = false; before == after || !reflect.DeepEqual(before.state, after.state) || names(t, after) != "a b;" {
		t.Errorf("the checkpoint has %+v, want %+v", after.state, before.state)
	}
	if _, err := after.At(t.Context(), 0); !sqlerr.DeltaTruncatedLog.Has(err) {
		t.Errorf("a version before the log's start gave %v", err)
	}

	// The same rows serve as a sidecar, and as one part of two.
	classic := l.file(fmt.Sprintf("%020d.checkpoint.parquet", 1)).Path
	must(t, os.MkdirAll(l.file("_sidecars").Path, 0o700))
	must(t, os.Link(classic, l.file("_sidecars", "side.parquet").Path))
	must(t, os.Rename(classic, l.file(fmt.Sprintf("%020d.checkpoint.%010d.%010d.parquet", 9, 1, 2)).Path))
	write(t, l.file(fmt.Sprintf("%020d.checkpoint.%s.json", 5, uuid.NewString())), `{"sidecar":{"path":"side.parquet"}}`, adding("c"))
	if s := open(t, l); s.version != 5 || names(t, s) != "a b;c;" {
		t.Errorf("version %d has %s", s.version, names(t, s))
	}
}

func TestATableThatIsCreatedAgainIsReadAgain(t *testing.T) {
	l := newLog(t, plainProtocol, oneColumn, adding("a"))
	open(t, l)
	write(t, l.commit(0), plainProtocol, oneColumn, adding("b"))
	if got := names(t, open(t, l)); got != "b;" {
		t.Errorf("it has %s", got)
	}
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	features := func(reader, writer string) string {
		return `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[` + reader + `],"writerFeatures":[` + writer + `]}}`
	}
	for want, lines := range map[string][]string{
		"features [catalogManaged]": {features(`"catalogManaged"`, ""), oneColumn},
		"features [rowTracking]":    {features("", `"rowTracking"`), oneColumn},
		"version 4":                 {`{"protocol":{"minReaderVersion":4,"minWriterVersion":7}}`, oneColumn},
		"identity":                  {plainProtocol, strings.Replace(oneColumn, `\"metadata\":{}`, `\"metadata\":{\"delta.identity.start\":1}`, 1)},
		"change data feed":          {plainProtocol, strings.Replace(oneColumn, `"configuration":{}`, `"configuration":{"`+changeFeed+`":"true"}`, 1)},
		"no metadata":               {plainProtocol},
		"is damaged":                {plainProtocol, oneColumn, adding("a")[:20]},
	} {
		s, err := Open(t.Context(), newLog(t, lines...).root)
		if err == nil {
			_, err = s.Begin(lake.Rewrite)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func toZ85(data []byte) string {
	ascii := make([]byte, ascii85.MaxEncodedLen(len(data)))
	text := strings.ReplaceAll(string(ascii[:ascii85.Encode(ascii, data)]), "z", "!!!!!")
	return strings.Map(func(digit rune) rune { return rune(z85Digits[digit-'!']) }, text)
}

func vectorOf(t testing.TB, rows ...uint64) []byte {
	data := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, bitmapMagic))
	_, err := roaring64.BitmapOf(rows...).WriteTo(data)
	must(t, err)
	return data.Bytes()
}

func TestDeletionVectors(t *testing.T) {
	l, id, data := newLog(t, plainProtocol, oneColumn), uuid.New(), vectorOf(t, 3, 1<<33)
	stored := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(data))), data...), crc32.ChecksumIEEE(data))
	file := l.root.Join("ab", "deletion_vector_"+id.String()+".bin")
	write(t, file, string(stored))
	load := func(kind, text string) (*roaring64.Bitmap, error) {
		return record{&add{DeletionVector: &deletionVector{kind, text, new(int32(1)), int32(len(data)), 2}}, open(t, l)}.Deletions(t.Context())
	}
	for kind, text := range map[string]string{"i": toZ85(data), "u": "ab" + toZ85(id[:]), "p": file.String()} {
		if got, err := load(kind, text); err != nil || !got.Equals(roaring64.BitmapOf(3, 1<<33)) {
			t.Errorf("the kind %s gave %v, %v", kind, got, err)
		}
	}
	stored[len(stored)-5]++
	write(t, file, string(stored))
	if _, err := load("p", file.String()); err == nil {
		t.Error("a damaged vector was read")
	}
}

func TestStatisticsNeverExcludeARow(t *testing.T) {
	long := strings.Repeat("é", 40)
	for _, c := range []struct {
		t     *types.Type
		value types.Value
		other string // as another writer cuts it
	}{
		{types.String, types.StringValue(long), `"` + long[:64] + `"`},
		{types.Timestamp, types.IntValue(1_000_999), `"1970-01-01T01:00:01.000+01:00"`},
		{types.TimestampNTZ, types.IntValue(1_000_999), `"1970-01-01 00:00:01"`},
		{types.BigInt, types.IntValue(1<<62 + 1), `4.611686018427388e18`},
		{types.DecimalOf(19, 0), types.IntValue(1<<62 + 1), `4611686018427387904`},
	} {
		for _, ends := range [][2]json.RawMessage{{writeBound(c.value, c.t, -1), writeBound(c.value, c.t, 1)}, {[]byte(c.other), []byte(c.other)}} {
			if (storage.Bound{Min: c.value, Max: c.value}).Excludes(c.t, readBound(ends[0], c.t, -1), readBound(ends[1], c.t, 1)) {
				t.Errorf("%s to %s excludes the %s that it stands for", ends[0], ends[1], c.t)
			}
		}
	}
}

// A damaged log or deletion vector gives an error, and never a panic.
func FuzzLog(f *testing.F) {
	f.Add(plainProtocol+oneColumn+adding("a"), vectorOf(f, 1, 70000))
	f.Add(plainProtocol+strings.Replace(oneColumn, `[{\"name\"`, `[null,{\"name\"`, 1), []byte{})
	f.Fuzz(func(t *testing.T, commit string, vector []byte) {
		if s, err := Open(t.Context(), newLog(t, commit).root); err == nil {
			_, _ = s.Files(t.Context())
			s.(*snapshot).Checks()
		}
		_, _ = record{&add{DeletionVector: &deletionVector{StorageType: "i", PathOrInline: toZ85(vector)}}, &snapshot{}}.Deletions(t.Context())
	})
}
