package delta

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"skep/sql/datetime"
	"skep/sql/decimal"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/parquet"
)

// record is a file of a snapshot.
type record struct {
	add   *add
	table *snapshot
}

// fileStats has values by physical name.
type fileStats struct {
	Rows  *int64                     `json:"numRecords"`
	Min   map[string]json.RawMessage `json:"minValues"`
	Max   map[string]json.RawMessage `json:"maxValues"`
	Nulls map[string]json.RawMessage `json:"nullCount"`
}

const (
	// statsPrefix is the length to which writers cut strings.
	statsPrefix = 32
	// exactDigits is the precision that survives a writer that passes decimals through a double.
	exactDigits = 15
	// millisecond is what writers cut timestamps to, in microseconds.
	millisecond = 1000
)

func (r record) Excludes(bounds []storage.Bound) bool {
	var stats fileStats
	if len(bounds) == 0 || r.add.Stats == nil || json.Unmarshal([]byte(*r.add.Stats), &stats) != nil {
		return false
	}
	return slices.ContainsFunc(bounds, func(b storage.Bound) bool {
		if b.Column >= len(r.table.columns) || slices.Contains(r.table.partition, b.Column) {
			return false
		}
		name, t := r.table.physical(b.Column), r.table.columns[b.Column].Type
		if stats.Rows != nil && !t.IsNested() && string(stats.Nulls[name]) == strconv.FormatInt(*stats.Rows, 10) {
			return true
		}
		return b.Excludes(t, readBound(stats.Min[name], t, -1), readBound(stats.Max[name], t, 1))
	})
}

// readBound returns NULL for what cannot be trusted, and widens towards side what may have been cut.
func readBound(raw json.RawMessage, t *types.Type, side int64) types.Value {
	text := textOf(raw)
	switch {
	case raw == nil || string(raw) == "null":
	case t.IsIntegral():
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return types.IntValue(n)
		}
	case t.Kind == types.KindDecimal && t.Precision <= exactDigits:
		if d, err := decimal.Parse(text, t.Precision, t.Scale); err == nil {
			return types.DecimalValue(d)
		}
	case t.Kind == types.KindDate:
		if days, ok := datetime.ParseDate(text); ok {
			return types.IntValue(int64(days))
		}
	case t.IsDatetime():
		// Old times are written with offsets that lack their seconds.
		if at, ok := datetime.ParseTimestamp(text, datetime.ZoneOf(time.UTC)); ok && at > 0 {
			return types.IntValue(at + side*millisecond)
		}
	case t.Kind == types.KindString && side > 0 && len(text) >= statsPrefix/2:
		return types.StringValue(text[:statsPrefix/2] + "\xff\xff")
	case t.Kind == types.KindString:
		return types.StringValue(text)
	}
	return types.Null
}

// writeBound returns nil for what other readers might get wrong.
func writeBound(v types.Value, t *types.Type, side int64) json.RawMessage {
	switch {
	case v.IsNull():
	case t.IsIntegral():
		return strconv.AppendInt(nil, v.Int(), 10)
	case t.Kind == types.KindDecimal && t.Precision <= exactDigits:
		return decimal.Append(nil, v.Decimal(), t.Scale)
	case t.Kind == types.KindDate:
		if day := time.Unix(v.Int()*24*60*60, 0).UTC(); day.Year() >= 1 && day.Year() <= 9999 {
			return quote(day.Format(time.DateOnly))
		}
	case t.IsDatetime():
		if at := time.UnixMicro(v.Int() + max(side, 0)*(millisecond-1)).UTC(); at.Year() >= 1 && at.Year() <= 9999 {
			return quote(at.Format("2006-01-02T15:04:05.000") + map[types.Kind]string{types.KindTimestamp: "Z"}[t.Kind])
		}
	case t.Kind == types.KindString && utf8.ValidString(v.Str()):
		if runes := []rune(v.Str()); len(runes) <= statsPrefix {
			return quote(v.Str())
		} else if side < 0 {
			return quote(string(runes[:statsPrefix]))
		} else if runes[statsPrefix] < utf8.MaxRune {
			return quote(string(append(runes[:statsPrefix], utf8.MaxRune)))
		}
	}
	return nil
}

// statsOf describes a file that was just written.
func (s *shape) statsOf(ctx context.Context, file storage.File, rows int64) (string, error) {
	columns := types.StructOf(s.columns...).Unbound().Fields
	extents, err := parquet.Extents(ctx, file, columns, s.options(parquet.Options{}))
	if err != nil {
		return "", err
	}
	stats := fileStats{&rows, map[string]json.RawMessage{}, map[string]json.RawMessage{}, map[string]json.RawMessage{}}
	for i, extent := range extents {
		if most := s.number(statsColumns, 32); extent == nil || most >= 0 && int64(len(stats.Nulls)) == most {
			continue
		}
		name := s.physical(i)
		stats.Nulls[name] = strconv.AppendInt(nil, extent.Nulls, 10)
		if lo, hi := writeBound(extent.Min, columns[i].Type, -1), writeBound(extent.Max, columns[i].Type, 1); lo != nil && hi != nil {
			stats.Min[name], stats.Max[name] = lo, hi
		}
	}
	text, err := json.Marshal(stats)
	return string(text), err
}
