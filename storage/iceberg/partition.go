package iceberg

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/lake"
)

func partitionFields(spec ice.PartitionSpec) (fields []ice.PartitionField) {
	for _, f := range spec.Fields() {
		fields = append(fields, f)
	}
	return fields
}

func isVoid(f ice.PartitionField) bool { return f.Transform.Equals(ice.VoidTransform{}) }

// timeTransforms has them by the names that Spark shows.
var timeTransforms = map[string]ice.Transform{"years": ice.YearTransform{}, "months": ice.MonthTransform{}, "days": ice.DayTransform{}, "hours": ice.HourTransform{}}

func transformOf(f ice.PartitionField, column []string) lake.Transform {
	shown := lake.Transform{Name: f.Transform.String(), Column: column, As: f.Name}
	switch t := f.Transform.(type) {
	case ice.BucketTransform:
		shown.Name, shown.Number = "bucket", t.NumBuckets
	case ice.TruncateTransform:
		shown.Name, shown.Number = "truncate", t.Width
	case ice.TimeTransform:
		shown.Name += "s"
	}
	return shown
}

// parseTransform also returns what Iceberg adds to a column's name to name its partition field.
func parseTransform(t lake.Transform) (transform ice.Transform, suffix string, err error) {
	name := strings.ToLower(t.Name)
	name = cmp.Or(map[string]string{"date": "day", "date_hour": "hour"}[name], name)
	byTime := cmp.Or(timeTransforms[name], timeTransforms[name+"s"])
	switch {
	case t.Number > 0 && name == "bucket":
		return ice.BucketTransform{NumBuckets: t.Number}, "_bucket", nil
	case t.Number > 0 && name == "truncate":
		return ice.TruncateTransform{Width: t.Number}, "_trunc", nil
	case t.Number == 0 && name == lake.Identity:
		return ice.IdentityTransform{}, "", nil
	case t.Number == 0 && byTime != nil:
		return byTime, "_" + byTime.String(), nil
	}
	return nil, "", sqlerr.IcebergInvalidArgument.Errorf(
		"%s is no way to partition. Use a column, or years(c), months(c), days(c), hours(c), bucket(n, c) or truncate(n, c) with n above 0.", t)
}

// router computes the partition of each new row. A key has each field's value in Iceberg's binary form, after its
// length plus one; NULL is a lone zero.
type router []routedField

type routedField struct {
	ice.PartitionField
	way            []int // nil for a void field
	source, result ice.Type
}

func (s *shape) router() (router, error) {
	var r router
	var decimals ice.Type // iceberg-go gives all in a manifest one name, which Avro allows for one type
	for _, f := range partitionFields(s.spec()) {
		routed := routedField{PartitionField: f}
		if !isVoid(f) {
			source, _ := s.schema.FindFieldByID(f.SourceID())
			_, unknown := f.Transform.(ice.UnknownTransform)
			if routed.way, _ = wayTo(s.fields, f.SourceID()); routed.way == nil || unknown || len(f.SourceIDs) != 1 || !f.Transform.CanTransform(source.Type) {
				return nil, sqlerr.Unsupported("writing to an Iceberg table with the partition field %s, a %s", types.Quote(f.Name), f.Transform)
			}
			routed.source, routed.result = source.Type, f.Transform.ResultType(source.Type)
		}
		if _, isDecimal := routed.result.(ice.DecimalType); isDecimal {
			if decimals = cmp.Or(decimals, routed.result); !decimals.Equals(routed.result) {
				return nil, sqlerr.Unsupported("writing to an Iceberg table whose partitions have values of both %s and %s", decimals, routed.result)
			}
		}
		r = append(r, routed)
	}
	return r, nil
}

func (f routedField) of(b *vector.Batch, row int) ice.Literal {
	if f.way == nil {
		return nil
	}
	cell := b.Cols[f.way[0]].Cell(row)
	for i := 1; i < len(f.way) && !cell.IsNull(); i++ {
		cell = cell.Field(f.way[i])
	}
	return transformed(f.Transform, f.source, cell.Value())
}

// transformed returns nil for NULL.
func transformed(transform ice.Transform, source ice.Type, v types.Value) ice.Literal {
	literal := literalOf(source, v)
	return transform.Apply(ice.Optional[ice.Literal]{Val: literal, Valid: literal != nil}).Val
}

func (r router) AppendKey(key []byte, b *vector.Batch, row int) []byte {
	for _, f := range r {
		if value := f.of(b, row); value == nil {
			key = append(key, 0)
		} else {
			raw, _ := value.MarshalBinary() // no literal of literalOf's fails
			key = append(binary.AppendUvarint(key, uint64(len(raw)+1)), raw...)
		}
	}
	return key
}

// values undoes AppendKey. It gives them by the fields' ids, in the form that iceberg-go takes.
func (r router) values(key string) (map[int]any, error) {
	values, rest := map[int]any{}, []byte(key)
	for _, f := range r {
		if values[f.FieldID] = nil; len(rest) == 0 { // all fields are void
			continue
		}
		length, n := binary.Uvarint(rest)
		if rest = rest[n:]; length == 0 {
			continue
		}
		raw := rest[:length-1]
		if rest = rest[length-1:]; f.result.Equals(ice.StringType{}) && !utf8.Valid(raw) {
			return nil, sqlerr.IcebergInvalidArgument.Errorf("A value of the partition field %s is not valid UTF-8. Nothing was changed.", types.Quote(f.Name))
		}
		literal, err := ice.LiteralFromBytes(f.result, raw)
		if err != nil {
			return nil, err
		}
		values[f.FieldID] = literal.Any()
	}
	return values, nil
}

// maxFolderText cuts a name or a value in a folder's name, which only people read.
const maxFolderText = 60

func (r router) Folder(key string) string {
	values, _ := r.values(key) // the commit reports it
	short := func(text string) string {
		text = url.QueryEscape(text)
		return text[:min(len(text), maxFolderText)]
	}
	folders := make([]string, len(r))
	for i, f := range r {
		text := "null"
		if value := values[f.FieldID]; value != nil {
			text = f.Transform.ToHumanStrType(f.result, value)
		}
		folders[i] = short(f.Name) + "=" + short(text)
	}
	return strings.Join(folders, "/")
}

// partitionOf returns the values of a spec's fields, and a text that is the same for the files of one partition.
func partitionOf(spec ice.PartitionSpec, raw map[int]any) (values []types.Value, id string, err error) {
	text := fmt.Append(nil, spec.ID())
	for _, f := range spec.Fields() {
		given, found := raw[f.FieldID]
		value, err := valueOf(given)
		if err != nil {
			return nil, "", err
		} else if !found && !isVoid(f) {
			return nil, "", fmt.Errorf("it has no value for the partition field %s", f.Name)
		}
		values = append(values, value)
		text = fmt.Appendf(text, " %t %x %x %q", value.IsNull(), value.Decimal().Hi, value.Decimal().Lo, value.Str())
	}
	return values, string(text), nil
}
