package iceberg

import (
	"context"
	"io"

	ice "github.com/apache/iceberg-go"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
)

// dataFormat is Parquet, but for the files that came from a Hive table, which lack their partition columns.
type dataFormat struct {
	storage.Format
	fields     []ice.NestedField
	unwritable error
}

func (f *dataFormat) NewWriter(w io.Writer, schema []types.Field) (storage.Writer, error) {
	if f.unwritable != nil {
		return nil, f.unwritable
	}
	return f.Format.NewWriter(w, schema)
}

// fileColumn is a column of a request, in one of a scan's files.
type fileColumn struct{ file, column int }

func (f *dataFormat) Scan(ctx context.Context, files []storage.File, schema []types.Field, req *storage.Request) (storage.FileScan, error) {
	scan, err := f.Format.Scan(ctx, files, schema, req)
	if err != nil {
		return nil, err
	}
	lacking := map[fileColumn]types.Value{}
	for i, file := range files {
		record, isData := file.Record.(*Record)
		for k := 0; isData && len(record.partition) > 0 && k < len(req.Columns); k++ {
			if value, constant := record.identity(f.fields[req.Columns[k]].ID); constant && !f.Format.(storage.Describer).Holds(ctx, file, schema, req.Columns[k]) {
				lacking[fileColumn{i, k}] = value
			}
		}
	}
	if len(lacking) == 0 {
		return scan, nil
	}
	filled := &filledScan{FileScan: scan, lacking: lacking}
	for _, column := range req.Columns {
		filled.types = append(filled.types, schema[column].Type)
	}
	return filled, nil
}

type filledScan struct {
	storage.FileScan
	lacking map[fileColumn]types.Value
	types   []*types.Type
}

func (s *filledScan) NewReader() storage.Reader {
	return &filledReader{Reader: s.FileScan.NewReader(), scan: s, out: vector.NewBatch(s.types)}
}

type filledReader struct {
	storage.Reader
	scan *filledScan
	file int
	out  *vector.Batch
}

func (r *filledReader) Open(ctx context.Context, split int) error {
	r.file = r.scan.File(split)
	return r.Reader.Open(ctx, split)
}

func (r *filledReader) Position() int64 { return r.Reader.(storage.Positioned).Position() }

func (r *filledReader) Column(i int, rows []int32) (*vector.Vector, error) {
	value, lacks := r.scan.lacking[fileColumn{r.file, i}]
	if !lacks {
		return r.Reader.Column(i, rows)
	}
	r.out.Cols[i].Repeat(vector.Of(r.scan.types[i], value).Cell(0), len(rows))
	return r.out.Cols[i], nil
}
