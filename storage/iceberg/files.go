package iceberg

import (
	"context"
	"errors"
	"io"
	"strings"

	"skep/storage"
)

// The folders of a table.
const dataFolder, metadataFolder = "data", "metadata"

// fileAt takes a URI as it is written, since Iceberg escapes nothing in it.
func fileAt(uri string, size int64) (storage.File, error) {
	at, err := storage.Locate(uri)
	return storage.File{FS: at.FS, Path: at.Path, Size: size}, err
}

func stat(ctx context.Context, uri string) (storage.File, error) {
	at, err := storage.Locate(uri)
	if err != nil {
		return storage.File{}, err
	}
	entry, err := at.FS.Stat(ctx, at.Path)
	if err == nil && entry.IsDir {
		err = errors.New("it is a folder")
	}
	return storage.File{FS: at.FS, Path: at.Path, Size: entry.Size, Modified: entry.Modified}, err
}

func readAll(ctx context.Context, file storage.File) ([]byte, error) {
	if file.Size > maxMetadataBytes {
		return nil, errTooLarge
	}
	r, err := file.FS.Open(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, file.Size)
	_, err = io.ReadFull(io.NewSectionReader(r, 0, file.Size), data)
	return data, err
}

func readURI(ctx context.Context, uri string) ([]byte, error) {
	file, err := stat(ctx, uri)
	if err != nil {
		return nil, err
	}
	return readAll(ctx, file)
}

// drafts are the files of metadata that one attempt at a commit has written.
type drafts struct {
	root    storage.Location
	prefix  string // of the URIs of files below root
	written []string
}

// newDrafts spells URIs as the table's own location does, such as s3: for s3a:, if that is the same place as root.
func newDrafts(root storage.Location, location string) *drafts {
	if at, err := storage.Locate(location); err != nil || at.String() != root.String() {
		location = root.String()
	}
	return &drafts{root: root, prefix: strings.TrimSuffix(location, "/") + "/"}
}

func (d *drafts) uri(name string) string { return d.prefix + metadataFolder + "/" + name }

func (d *drafts) put(ctx context.Context, name string, data []byte) (uri string, err error) {
	at := d.root.Join(metadataFolder, name)
	file, err := at.FS.Create(ctx, at.Path)
	if err != nil {
		return "", err
	}
	d.written = append(d.written, at.Path)
	_, err = file.Write(data)
	return d.uri(name), errors.Join(err, file.Close())
}

// sync makes the files' names survive a power cut.
func (d *drafts) sync(ctx context.Context) error {
	return errors.Join(d.root.FS.SyncDir(ctx, d.root.Join(metadataFolder).Path), d.root.FS.SyncDir(ctx, d.root.Path))
}

func (d *drafts) discard(ctx context.Context) {
	for _, path := range d.written {
		_ = d.root.FS.RemoveAll(ctx, path) // what stays is an orphan, which harms nothing
	}
}
