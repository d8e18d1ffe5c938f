package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"skep/exec/vector"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/parquet"
)

// checkpointType has a column for each kind of action.
var checkpointType = typeOf(reflect.TypeFor[action]())

// readCheckpoint visits the actions of one part, and of the sidecars that it names.
func (l log) readCheckpoint(ctx context.Context, name string, visit func(*action) error) error {
	read := readRows
	if strings.HasSuffix(name, ".json") {
		read = readActions
	}
	return read(ctx, l.file(name), func(a *action) error {
		if a.Sidecar != nil {
			return readRows(ctx, l.file("_sidecars", path.Base(unescape(a.Sidecar.Path))), visit)
		}
		return visit(a)
	})
}

func readRows(ctx context.Context, at storage.Location, visit func(*action) error) error {
	file, err := stat(ctx, at)
	format, formatErr := parquet.New(parquet.Options{})
	if err := errors.Join(err, formatErr); err != nil {
		return err
	}
	req := &storage.Request{BatchRows: vector.Size}
	for i := range checkpointType.Fields {
		req.Columns = append(req.Columns, i)
	}
	scan, err := format.Scan(ctx, []storage.File{file}, checkpointType.Fields, req)
	if err != nil {
		return err
	}
	reader := scan.NewReader()
	defer reader.Close()
	for split := range scan.Splits() {
		if err := reader.Open(ctx, split); err != nil {
			return err
		}
		for more := true; more; {
			if more, err = visitBatch(reader, visit); errors.Join(err, ctx.Err()) != nil {
				return errors.Join(err, context.Cause(ctx))
			}
		}
	}
	return nil
}

func visitBatch(reader storage.Reader, visit func(*action) error) (more bool, err error) {
	n, err := reader.Next()
	if err != nil || n == 0 {
		return false, err
	}
	columns := make([]*vector.Vector, len(checkpointType.Fields))
	for i := range columns {
		if columns[i], err = reader.Column(i, vector.Identity(n)); err != nil {
			return false, err
		}
	}
	cells := make([]types.Value, len(columns))
	for row := range n {
		for i, column := range columns {
			cells[i] = column.Cell(row).Value()
		}
		var a action
		fill(reflect.ValueOf(&a).Elem(), types.ListValue(cells...))
		if err := visit(&a); err != nil {
			return false, err
		}
	}
	return true, nil
}

// actions returns the state as a checkpoint holds it.
func (s *snapshot) actions(expired time.Time) []action {
	actions := []action{{Protocol: &s.protocol}, {Metadata: &s.metadata}}
	for _, t := range s.state.txns {
		actions = append(actions, action{Txn: t})
	}
	for _, d := range s.state.domains {
		actions = append(actions, action{Domain: d})
	}
	for _, a := range s.files {
		kept := *a
		kept.DataChange, actions = false, append(actions, action{Add: &kept})
	}
	for _, r := range s.state.tombstones {
		if kept := *r; r.after(expired) {
			kept.DataChange, actions = false, append(actions, action{Remove: &kept})
		}
	}
	return actions
}

func (r *remove) after(t time.Time) bool {
	return r.DeletionTimestamp != nil && *r.DeletionTimestamp > t.UnixMilli()
}

// writeCheckpoint writes a classic one, which every table allows.
func (s *snapshot) writeCheckpoint(ctx context.Context) error {
	retention, err := s.Retention()
	format, formatErr := parquet.New(parquet.Options{})
	if err := errors.Join(err, formatErr); err != nil {
		return err
	}
	var file bytes.Buffer
	schema := checkpointType.Fields[:len(checkpointType.Fields)-1] // without sidecars
	writer, err := format.NewWriter(&file, schema)
	if err != nil {
		return err
	}
	actions, batch := s.actions(time.Now().Add(-retention)), vector.NewBatch(types.StructOf(schema...).Children())
	for some := range slices.Chunk(actions, vector.Size) {
		batch.Reset()
		for _, a := range some {
			for i, cell := range valueOf(reflect.ValueOf(a)).Elems()[:len(schema)] {
				batch.Cols[i].AppendValue(cell)
			}
		}
		batch.N = len(some)
		if err := writer.Write(batch); err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	fsys := s.log.root.FS
	if err := fsys.PutIfAbsent(ctx, s.log.file(fmt.Sprintf("%020d.checkpoint.parquet", s.version)).Path, file.Bytes()); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	draft := s.log.file("._last_checkpoint." + uuid.NewString()).Path
	if err := fsys.PutIfAbsent(ctx, draft, fmt.Appendf(nil, `{"version":%d,"size":%d}`, s.version, len(actions))); err != nil {
		return err
	}
	return fsys.Rename(ctx, draft, s.log.file("_last_checkpoint").Path)
}
