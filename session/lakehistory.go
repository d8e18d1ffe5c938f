package session

import (
	"maps"
	"slices"
	"strings"
	"time"

	"skep/conf"
	"skep/sql/ast"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
)

// cell is a value of a command's result, with its column.
type cell struct {
	types.Field
	value types.Value
}

func cellOf(name string, t *types.Type, value types.Value) cell {
	return cell{types.Field{Name: name, Type: t}, value}
}

func textCell(name, text string) cell {
	if text == "" {
		return cellOf(name, types.String, types.Null)
	}
	return cellOf(name, types.String, types.StringValue(text))
}

func timeCell(name string, at time.Time) cell {
	if at.IsZero() {
		return cellOf(name, types.Timestamp, types.Null)
	}
	return cellOf(name, types.Timestamp, types.IntValue(at.UnixMicro()))
}

func listCell(name string, texts []string) cell {
	var elems []types.Value
	for _, text := range texts {
		elems = append(elems, types.StringValue(text))
	}
	return cellOf(name, types.ArrayOf(types.String), types.ListValue(elems...))
}

func mapCell(name string, entries map[string]string) cell {
	var elems []types.Value
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		elems = append(elems, types.StringValue(key), types.StringValue(conf.Redact(key, entries[key])))
	}
	return cellOf(name, types.MapOf(types.String, types.String), types.ListValue(elems...))
}

func optionalCell[T any](name string, t *types.Type, p *T, value func(T) types.Value) cell {
	if p == nil {
		return cellOf(name, t, types.Null)
	}
	return cellOf(name, t, value(*p))
}

func (rows *Rows) addCells(cells ...cell) *Rows {
	row := make([]types.Value, len(cells))
	rows.Columns = make([]types.Field, len(cells))
	for i, c := range cells {
		rows.Columns[i], row[i] = c.Field, c.value
	}
	rows.Values = append(rows.Values, row)
	return rows
}

// historyCells are Delta's columns. Those about notebooks and jobs are always NULL.
func historyCells(c lake.Commit) []cell {
	return []cell{
		cellOf("version", types.BigInt, types.IntValue(c.Version)), timeCell("timestamp", c.Time), textCell("userId", ""), textCell("userName", c.User),
		textCell("operation", c.Operation), mapCell("operationParameters", c.Parameters), textCell("job", ""), textCell("notebook", ""), textCell("clusterId", ""),
		optionalCell("readVersion", types.BigInt, c.ReadVersion, types.IntValue), textCell("isolationLevel", c.Isolation),
		optionalCell("isBlindAppend", types.Boolean, c.BlindAppend, types.BoolValue), mapCell("operationMetrics", c.Metrics),
		textCell("userMetadata", ""), textCell("engineInfo", c.Engine),
	}
}

func (r *run) describeHistory(s *ast.DescribeHistory) (*Rows, error) {
	_, l, err := r.namedLake(s.Table, "DESCRIBE HISTORY")
	if err != nil {
		return nil, err
	}
	history, err := await(r, func() ([]lake.Commit, error) { return l.History(r.ctx, s.Limit) })
	rows := &Rows{Columns: new(Rows).addCells(historyCells(lake.Commit{})...).Columns}
	for _, commit := range history {
		rows.addCells(historyCells(commit)...)
	}
	return rows, err
}

func (r *run) describeDetail(s *ast.DescribeDetail) (*Rows, error) {
	t, l, err := r.namedLake(s.Table, "DESCRIBE DETAIL")
	if err != nil {
		return nil, err
	}
	files, err := r.lakeFiles(t, l)
	last, historyErr := await(r, func() ([]lake.Commit, error) { return l.History(r.ctx, 1) })
	detail, name := l.Detail(), ""
	if !isTemporary(t) {
		name = strings.Join(fullName(t), ".")
	}
	return new(Rows).addCells(
		textCell("format", formatName(t.Provider)), textCell("id", detail.ID), textCell("name", name), textCell("description", t.Comment),
		textCell("location", l.root.String()), timeCell("createdAt", detail.Created), timeCell("lastModified", append(last, lake.Commit{})[0].Time),
		listCell("partitionColumns", t.PartitionedBy), listCell("clusteringColumns", nil),
		cellOf("numFiles", types.BigInt, types.IntValue(int64(len(files)))), cellOf("sizeInBytes", types.BigInt, types.IntValue(storage.TotalSize(files))),
		mapCell("properties", t.Properties), cellOf("minReaderVersion", types.Int, types.IntValue(int64(detail.ReaderVersion))),
		cellOf("minWriterVersion", types.Int, types.IntValue(int64(detail.WriterVersion))), listCell("tableFeatures", detail.Features),
	), firstError(err, historyErr)
}
