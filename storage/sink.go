package storage

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"skep/exec/vector"
	"skep/sql/types"
)

// Limits of one Sink.
const (
	maxFileBytes = 512 << 20
	maxOpenFiles = 200
	// heldBytes is what a file gathers in memory between writes, and before it is created at all.
	heldBytes = 256 << 10
)

// UploadMemory is the most that a file on its way to an ObjectStore holds.
const UploadMemory = 16 << 20

// Layout says how rows are spread over files. A batch for a Sink has the data columns,
// then each partition column as STRING, then the bucket's number if the table is Bucketed.
type Layout struct {
	Format       Format
	Data         []types.Field
	Partitions   []string
	Bucketed     bool
	MaxFileRows  int64 // 0 is no limit
	MaxFileBytes int64 // 0 is maxFileBytes

	// For a format whose files hold all columns. Both may be zero.
	Folder string // below the root
	Router Router
}

// Router finds a row's partition from its data columns.
type Router interface {
	// AppendKey adds what is the same for the rows of one partition.
	AppendKey(key []byte, data *vector.Batch, row int) []byte
	Folder(key string) string
}

// Written is a staged file.
type Written struct {
	Staged    string
	Partition string // its Hive name; empty without partitions
	Key       string // the Router's, if there is one
	Name      string
	Rows      int64
}

// Place is where a file that is written InPlace lies, below the root. It escapes the punctuation that Hive's names
// keep: writers of logs spell that differently in a URI, and delta-rs then fails to match its own removal to the file.
func (w *Written) Place() string {
	var folder []byte
	for _, c := range []byte(w.Partition) {
		if strings.IndexByte(" !$&()+,;<>@`|}~", c) >= 0 {
			folder = fmt.Appendf(folder, "%%%02X", c)
		} else {
			folder = append(folder, c)
		}
	}
	return path.Join(string(folder), w.Name)
}

// Write is the files that one statement stages.
type Write struct {
	Stage  Stage
	Layout Layout
	// InPlace stages each file where it will stay, for a table whose readers do not list its folder.
	InPlace bool

	mu    sync.Mutex
	files []*Written
}

// Files returns what was staged, once every Sink is closed.
func (w *Write) Files() []*Written { return w.files }

// target is the partition and bucket that a row belongs to.
type target struct {
	partition string
	bucket    int64
}

func (w *Write) newFile(at target) *Written {
	w.mu.Lock()
	defer w.mu.Unlock()
	n, bucket := len(w.files), ""
	if w.Layout.Bucketed {
		bucket = fmt.Sprintf("_%05d", at.bucket) // Spark finds a file's bucket by this suffix
	}
	name := fmt.Sprintf("part-%s-%05d%s.c000%s", w.Stage.ID, n, bucket, w.Layout.Format.Extension())
	file := &Written{Staged: w.Stage.file(n), Partition: at.partition, Name: name}
	if router := w.Layout.Router; router != nil {
		file.Partition, file.Key = router.Folder(at.partition), at.partition
	}
	if w.files = append(w.files, file); w.Layout.Folder != "" {
		file.Partition = path.Join(w.Layout.Folder, file.Partition)
	}
	if w.InPlace {
		w.files[n].Staged = w.Stage.Root.Join(w.files[n].Place()).Path
	}
	return w.files[n]
}

// Sync makes the names of files that were written InPlace survive a power cut.
func (w *Write) Sync(ctx context.Context) error {
	root, synced := w.Stage.Root, map[string]bool{}
	for _, f := range w.files {
		for folder := path.Dir(f.Staged); len(folder) >= len(root.Path) && !synced[folder]; folder = path.Dir(folder) {
			if err := root.FS.SyncDir(ctx, folder); err != nil {
				return err
			}
			synced[folder] = true
		}
	}
	return nil
}

// Adopt adds a file that the caller stages itself. Its name ends as the original's does, which tells its compression.
func (w *Write) Adopt(partition, name string) *Written {
	n := len(w.files)
	w.files = append(w.files, &Written{Staged: w.Stage.file(n), Partition: partition, Name: fmt.Sprintf("part-%s-%05d-%s", w.Stage.ID, n, name)})
	return w.files[n]
}

// pendingFile is a staged file that has not ended. It is created late, so that a write to
// thousands of partitions can keep a file for each without as many descriptors.
type pendingFile struct {
	*Written
	sink   *Sink
	file   io.WriteCloser // nil until it is created
	held   []byte
	writer Writer
	size   int64
}

func (f *pendingFile) Write(p []byte) (int, error) {
	if f.size += int64(len(p)); len(f.held)+len(p) <= heldBytes {
		f.held = append(f.held, p...)
		return len(p), nil
	}
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.file.Write(p)
}

func (f *pendingFile) flush() (err error) {
	if f.file == nil {
		if f.file, err = f.sink.write.Stage.Root.FS.Create(f.sink.ctx, f.Staged); err != nil {
			return err
		}
		f.sink.created++
	}
	_, err = f.file.Write(f.held)
	f.held = f.held[:0]
	return err
}

func (f *pendingFile) bytes() int64 {
	size := f.writer.Bytes() + int64(cap(f.held))
	if _, upload := f.file.(Aborter); upload {
		size += min(f.size, UploadMemory)
	}
	return size
}

// Sink takes one worker's rows.
type Sink struct {
	ctx     context.Context
	write   *Write
	created int // of the open files
	open    map[target]*pendingFile
	rows    map[string]*rowGroup // of the batch in hand, by partition name and bucket
	key     []byte
	taken   *vector.Batch
}

type rowGroup struct {
	target
	rows []int32
}

// NewSink returns a sink for one worker.
func (w *Write) NewSink(ctx context.Context) *Sink {
	return &Sink{ctx: ctx, write: w, open: map[target]*pendingFile{}, rows: map[string]*rowGroup{}}
}

// Add writes a batch, which is lent for the call.
func (s *Sink) Add(b *vector.Batch) error {
	data := &vector.Batch{Cols: b.Cols[:len(s.write.Layout.Data)], N: b.N}
	if len(data.Cols) == len(b.Cols) && s.write.Layout.Router == nil {
		return s.addRows(target{}, data, vector.Identity(b.N))
	}
	for _, g := range s.group(b) {
		if err := s.addRows(g.target, data, g.rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) group(b *vector.Batch) (groups []*rowGroup) {
	layout := &s.write.Layout
	clear(s.rows)
	for row := range b.N {
		if s.key = s.key[:0]; layout.Router != nil {
			s.key = layout.Router.AppendKey(s.key, b, row)
		}
		for k, column := range layout.Partitions {
			key := PartitionKey{Column: column}
			if v := b.Cols[len(layout.Data)+k]; !v.IsNull(row) {
				key.Value = v.Str(row)
			}
			s.key = appendPartitionKey(s.key, key)
		}
		nameEnd, bucket := len(s.key), int64(0)
		if layout.Bucketed {
			bucket = b.Cols[len(b.Cols)-1].Int(row)
			s.key = append(s.key, byte(bucket), byte(bucket>>8), byte(bucket>>16), byte(bucket>>24))
		}
		g := s.rows[string(s.key)]
		if g == nil {
			g = &rowGroup{target: target{string(s.key[:nameEnd]), bucket}}
			s.rows[string(s.key)], groups = g, append(groups, g)
		}
		g.rows = append(g.rows, int32(row))
	}
	return groups
}

func (s *Sink) addRows(at target, data *vector.Batch, rows []int32) error {
	limit := s.write.Layout.MaxFileRows
	for len(rows) > 0 {
		f, err := s.file(at)
		if err != nil {
			return err
		}
		n := len(rows)
		if limit > 0 {
			n = int(min(int64(n), limit-f.Rows))
		}
		if err := f.writer.Write(s.take(data, rows[:n])); err != nil {
			return err
		}
		f.Rows, rows = f.Rows+int64(n), rows[n:]
		if f.Rows == limit || f.size >= cmp.Or(s.write.Layout.MaxFileBytes, maxFileBytes) || s.created > maxOpenFiles {
			if err := s.end(at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sink) take(data *vector.Batch, rows []int32) *vector.Batch {
	if len(rows) == data.N {
		return data
	}
	if s.taken == nil {
		s.taken = vector.NewBatch(types.StructOf(s.write.Layout.Data...).Children())
	}
	s.taken.Take(data, rows)
	return s.taken
}

func (s *Sink) file(at target) (*pendingFile, error) {
	if f := s.open[at]; f != nil {
		return f, nil
	}
	f := &pendingFile{Written: s.write.newFile(at), sink: s}
	var err error
	if f.writer, err = s.write.Layout.Format.NewWriter(f, s.write.Layout.Data); err != nil {
		return nil, err
	}
	s.open[at] = f
	return f, nil
}

// AddEmpty starts a file without rows, which keeps the schema of an empty result.
func (s *Sink) AddEmpty() error {
	_, err := s.file(target{})
	return err
}

func (s *Sink) end(at target) error {
	f := s.open[at]
	if err := f.writer.Close(); err != nil {
		return err
	}
	if err := f.flush(); err != nil {
		return err
	}
	delete(s.open, at)
	s.created--
	return f.file.Close()
}

// EndLargest closes the open file that holds the most memory, if there is one.
func (s *Sink) EndLargest() error {
	var largest target
	size := int64(-1)
	for at, f := range s.open {
		if held := f.bytes(); held > size {
			largest, size = at, held
		}
	}
	if size < 0 {
		return nil
	}
	return s.end(largest)
}

// Bytes estimates the memory that the open files hold.
func (s *Sink) Bytes() (size int64) {
	for _, f := range s.open {
		size += f.bytes()
	}
	return size
}

// Close ends the open files.
func (s *Sink) Close() error {
	for at := range s.open {
		if err := s.end(at); err != nil {
			return err
		}
	}
	return nil
}

// Abandon lets go of the open files without ending them.
func (s *Sink) Abandon() {
	for _, f := range s.open {
		if upload, ok := f.file.(Aborter); ok {
			upload.Abort()
		} else if f.file != nil {
			_ = f.file.Close() // the stage is about to be deleted
		}
	}
	clear(s.open)
}
