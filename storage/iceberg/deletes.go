package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"skep/exec/vector"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/parquet"
)

// positionFields are the columns of a file of position deletes.
var positionFields = []ice.NestedField{{ID: 2147483546, Name: "file_path", Type: ice.StringType{}}, {ID: 2147483545, Name: "pos", Type: ice.Int64Type{}}}

// maxEqualityDeletes bounds the keys that a statement holds for one table, outside its budget.
const maxEqualityDeletes = 5_000_000

// deleteIndex is the delete files of a snapshot, and what one statement has read of them.
type deleteIndex struct {
	all, global []*entry
	byPartition map[string][]*entry
	byFile      map[string][]*entry
	keyCount    int64

	// By *entry. A worker must not wait for another's read, so two may read the same file.
	positions, keys sync.Map
}

// onlyFile returns the data file that all of a file's position deletes are about, if that is known.
func (e *entry) onlyFile() string {
	if id := positionFields[0].ID; e.file.ReferencedDataFile() != nil {
		return *e.file.ReferencedDataFile()
	} else if slices.Equal(e.lower[id], e.upper[id]) {
		return string(e.lower[id])
	}
	return ""
}

func (e *entry) byEquality() bool { return e.file.ContentType() == ice.EntryContentEqDeletes }

func (d *deleteIndex) add(e *entry) {
	if d.all = append(d.all, e); d.byFile == nil {
		d.byFile, d.byPartition = map[string][]*entry{}, map[string][]*entry{}
	}
	if e.byEquality() {
		d.keyCount += e.file.Count()
	}
	if file := e.onlyFile(); !e.byEquality() && file != "" {
		d.byFile[file] = append(d.byFile[file], e)
	} else if e.global {
		d.global = append(d.global, e)
	} else {
		d.byPartition[e.partitionID] = append(d.byPartition[e.partitionID], e)
	}
}

// applyingTo follows the specification's scan planning: a delete by position may be of the data's own commit.
func (d *deleteIndex) applyingTo(data *entry) []*entry {
	return slices.DeleteFunc(slices.Concat(d.global, d.byPartition[data.partitionID], d.byFile[data.uri()]), func(e *entry) bool {
		return e.SequenceNum() < data.SequenceNum() || e.byEquality() && e.SequenceNum() == data.SequenceNum()
	})
}

func (r *Record) DeletionsID() string {
	uris := make([]string, len(r.deletes))
	for i, e := range r.deletes {
		uris[i] = e.uri()
	}
	slices.Sort(uris)
	return strings.Join(uris, "\n")
}

func (r *Record) Deletions(ctx context.Context) (*roaring64.Bitmap, error) {
	deleted, byColumns := roaring64.New(), map[string][]*entry{}
	for _, e := range r.deletes {
		if e.byEquality() {
			ids := fmt.Sprint(e.file.EqualityFieldIDs())
			byColumns[ids] = append(byColumns[ids], e)
			continue
		}
		positions, err := memo(&r.index.positions, e, func() (map[string]*roaring64.Bitmap, error) { return r.table.readPositions(ctx, e) })
		if err != nil {
			return nil, err
		} else if own := positions[r.uri()]; own != nil {
			deleted.Or(own)
		}
	}
	for _, files := range byColumns {
		if err := r.addEqualRows(ctx, deleted, files); err != nil {
			return nil, err
		}
	}
	return deleted, nil
}

func memo[T any](known *sync.Map, e *entry, read func() (T, error)) (T, error) {
	if value, found := known.Load(e); found {
		return value.(T), nil
	}
	value, err := read()
	if err == nil {
		known.Store(e, value)
	}
	return value, err
}

func (s *shape) readPositions(ctx context.Context, e *entry) (map[string]*roaring64.Bitmap, error) {
	byFile := map[string]*roaring64.Bitmap{}
	return byFile, s.eachRow(ctx, e, nil, positionFields, func(columns []*vector.Vector, row int, _ int64) {
		uri := columns[0].Cell(row).Str()
		if byFile[uri] == nil {
			byFile[strings.Clone(uri)] = roaring64.New()
		}
		byFile[uri].Add(uint64(columns[1].Cell(row).Int()))
	})
}

// addEqualRows marks the rows whose key is in one of the files, which all have the same columns. NULL equals NULL.
func (r *Record) addEqualRows(ctx context.Context, deleted *roaring64.Bitmap, files []*entry) error {
	if r.index.keyCount > maxEqualityDeletes {
		return sqlerr.Unsupported("an Iceberg snapshot with over %d equality deletes; compact it with the tool that wrote them", maxEqualityDeletes)
	}
	ids := files[0].file.EqualityFieldIDs()
	schema := r.table.schemaWith(ids) // a column that was dropped still counts
	if schema == nil || len(ids) == 0 || slices.ContainsFunc(ids, func(id int) bool { way, _ := wayTo(schema.Fields(), id); return way == nil }) {
		return fmt.Errorf("%s deletes by the fields %v, which are not those of a schema's structs", files[0].uri(), ids)
	}
	fields := onlyFields(schema.Fields(), ids)
	var key []byte
	setKey := func(columns []*vector.Vector, row int) {
		key = key[:0]
		for _, column := range columns {
			key = vector.AppendKey(key, column.Cell(row))
		}
	}
	sets := make([]map[string]struct{}, len(files))
	for i, e := range files {
		var err error
		if sets[i], err = memo(&r.index.keys, e, func() (map[string]struct{}, error) {
			set := map[string]struct{}{}
			return set, r.table.eachRow(ctx, e, nil, fields, func(columns []*vector.Vector, row int, _ int64) {
				setKey(columns, row)
				set[string(key)] = struct{}{}
			})
		}); err != nil {
			return err
		}
	}
	return r.table.eachRow(ctx, r.entry, r, fields, func(columns []*vector.Vector, row int, position int64) {
		setKey(columns, row)
		if slices.ContainsFunc(sets, func(set map[string]struct{}) bool { _, found := set[string(key)]; return found }) {
			deleted.Add(uint64(position))
		}
	})
}

// onlyFields keeps the fields with the ids and the structs around them, each named by its id.
func onlyFields(fields []ice.NestedField, ids []int) (kept []ice.NestedField) {
	for _, f := range fields {
		if f.Name = fmt.Sprint(f.ID); slices.Contains(ids, f.ID) {
			kept = append(kept, f)
		} else if parts := onlyFields(partsOf(f.Type), ids); len(parts) > 0 {
			f.Type = withParts(f.Type, parts)
			kept = append(kept, f)
		}
	}
	return kept
}

// eachRow reads some columns of a file. The record is nil for a delete file, which must hold them all.
func (s *shape) eachRow(ctx context.Context, e *entry, record storage.Record, fields []ice.NestedField, visit func(columns []*vector.Vector, row int, position int64)) error {
	file, err := e.locate()
	if err != nil {
		return err
	}
	file.Record = record
	schema, err := sqlFields(fields)
	if err != nil {
		return err
	}
	format, req := s.formatOf(fields, storedAs(fields, s.aliases), parquet.Options{}), &storage.Request{BatchRows: vector.Size}
	for i := range fields {
		if req.Columns = append(req.Columns, i); record == nil && !format.Format.(storage.Describer).Holds(ctx, file, schema, i) {
			return fmt.Errorf("the delete file %s lacks the field %d", e.uri(), fields[i].ID)
		}
	}
	scan, err := format.Scan(ctx, []storage.File{file}, types.StructOf(schema...).Unbound().Fields, req)
	if err != nil {
		return err
	}
	reader, columns := scan.NewReader(), make([]*vector.Vector, len(fields))
	defer reader.Close()
	for split := range scan.Splits() {
		if err := reader.Open(ctx, split); err != nil {
			return err
		}
		for {
			n, err := reader.Next()
			for i := 0; i < len(columns) && err == nil && n > 0; i++ {
				columns[i], err = reader.Column(i, vector.Identity(n))
			}
			if err != nil {
				return err
			} else if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if n == 0 {
				break
			}
			first := reader.(storage.Positioned).Position()
			for row := range n {
				visit(columns, row, first+int64(row))
			}
		}
	}
	return nil
}
