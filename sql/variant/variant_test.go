package variant_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/sql/variant"
)

func built(b *variant.Builder) variant.Value { return variant.Of(string(b.Append(nil))) }

func text(v variant.Value) string { return string(v.AppendJSON(nil, datetime.Zone{})) }

func TestScalars(t *testing.T) {
	const noMetadata = "\x01\x00\x00"
	for _, c := range []struct {
		typ          *types.Type
		value        types.Value
		stored, json string // stored is as Parquet's specification of the encoding has it
	}{
		{types.Int, types.Null, "\x00", "null"},
		{types.Boolean, types.BoolValue(true), "\x04", "true"},
		{types.Boolean, types.BoolValue(false), "\x08", "false"},
		{types.BigInt, types.IntValue(-128), "\x0c\x80", "-128"},
		{types.BigInt, types.IntValue(128), "\x10\x80\x00", "128"},
		{types.Int, types.IntValue(1 << 16), "\x14\x00\x00\x01\x00", "65536"},
		{types.BigInt, types.IntValue(math.MinInt64), "\x18\x00\x00\x00\x00\x00\x00\x00\x80", "-9223372036854775808"},
		{types.Double, types.FloatValue(math.Inf(1)), "\x1c\x00\x00\x00\x00\x00\x00\xf0\x7f", `"Infinity"`},
		{types.DecimalOf(5, 2), types.DecimalValue(decimal.FromInt64(-150)), "\x20\x02\x6a\xff\xff\xff", "-1.5"},
		{types.Date, types.IntValue(1), "\x2c\x01\x00\x00\x00", `"1970-01-02"`},
		{types.Timestamp, types.IntValue(1), "\x30\x01\x00\x00\x00\x00\x00\x00\x00", `"1970-01-01 00:00:00.000001+00:00"`},
		{types.Binary, types.StringValue("\xff"), "\x3c\x01\x00\x00\x00\xff", `"/w=="`},
		{types.String, types.StringValue("\"\x01"), "\x09\"\x01", `"\"\u0001"`},
	} {
		var b variant.Builder
		b.Scalar(c.typ, c.value)
		if stored := string(b.Append(nil)); stored != noMetadata+c.stored {
			t.Errorf("%s is stored as %q, want %q", c.json, stored, noMetadata+c.stored)
		}
		if got := text(built(&b)); got != c.json {
			t.Errorf("got %s, want %s", got, c.json)
		}
	}
}

// addRandom adds a document, and returns it as JSON with sorted keys. Some pass the sizes that one byte can count.
func addRandom(t *testing.T, r *rand.Rand, b *variant.Builder, depth int) json.RawMessage {
	kind := r.IntN(2 + 2*min(depth, 1))
	switch kind {
	case 0:
		n := r.Int64() >> r.IntN(64) * int64(1-2*r.IntN(2))
		b.Scalar(types.BigInt, types.IntValue(n))
		return fmt.Append(nil, n)
	case 1:
		s := strings.Repeat("é", r.IntN(70))
		b.Scalar(types.String, types.StringValue(s))
		return fmt.Appendf(nil, "%q", s)
	}
	size := r.IntN(5)
	if depth == 1 && r.IntN(4) == 0 {
		size = 300
	}
	start, fields, elements := b.Offset(), map[string]json.RawMessage{}, []json.RawMessage{}
	var members []variant.Member
	for _, i := range r.Perm(size) {
		member := variant.Member{Name: fmt.Sprint("k", i), Offset: b.Offset()}
		fields[member.Name] = addRandom(t, r, b, depth-1)
		members, elements = append(members, member), append(elements, fields[member.Name])
	}
	isObject := kind == 2
	if err := b.End(start, members, isObject); err != nil {
		t.Fatal(err)
	}
	document, err := json.Marshal(elements)
	if isObject {
		document, err = json.Marshal(fields)
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestDocumentsReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var b, other variant.Builder
	for range 200 {
		b.Reset()
		other.Reset()
		want := string(addRandom(t, r, &b, 3))
		v := built(&b)
		if err := other.Copy(v); err != nil || text(v) != want || text(built(&other)) != want {
			t.Fatalf("got %s, and of its copy %s (%v); want %s", text(v), text(built(&other)), err, want)
		}
		for i := 0; v.IsObject() && i < v.Len(); i++ {
			field, ok := v.Field(v.Key(i))
			if _, phantom := v.Field(v.Key(i) + "x"); !ok || phantom || text(variant.Of(string(field.Append(nil)))) != text(v.At(i)) {
				t.Fatalf("the field %s of %s is not found as it is", v.Key(i), want)
			}
		}
	}
}

func TestAKeyTwiceIsAnError(t *testing.T) {
	var b variant.Builder
	b.Scalar(types.Int, types.IntValue(1))
	second := b.Offset()
	b.Scalar(types.Int, types.IntValue(2))
	if err := b.End(0, []variant.Member{{Name: "a"}, {Name: "a", Offset: second}}, true); err == nil {
		t.Error("the object was built")
	}
}
