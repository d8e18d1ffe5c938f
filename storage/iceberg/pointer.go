package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"skep/storage"
	"skep/storage/lake"
)

// Pointer is a Catalog that keeps only the URI of a table's latest metadata file.
type Pointer struct {
	Root storage.Location
	At   string // the URI as it was last seen; empty if there is no table yet
	// Reread returns the URI as it is now.
	Reread func(ctx context.Context) (string, error)
	// Swap replaces the URI if it is still from, and is otherwise ErrStale. An empty from creates the table.
	Swap func(ctx context.Context, from, to string, def lake.Definition) error
}

// Load reads the file that the pointer names.
func (p *Pointer) Load(ctx context.Context) (*Metadata, error) {
	if p.At == "" {
		return nil, nil
	}
	return ReadMetadata(ctx, p.At)
}

// Commit needs no requirements: they held of the base, and the swap fails unless that is the latest.
func (p *Pointer) Commit(ctx context.Context, c *Commit) error {
	next, err := c.apply()
	if err != nil {
		return err
	}
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	from, number := "", 0
	if c.Base != nil {
		from = c.Base.uri
		digits, _, _ := strings.Cut(path.Base(from), "-")
		number, _ = strconv.Atoi(digits) // a name of another form starts the count again
		number++
	}
	files := newDrafts(p.Root, next.Location())
	to, err := files.put(ctx, fmt.Sprintf("%05d-%s.metadata.json", number, uuid.NewString()), text)
	if err == nil {
		err = files.sync(ctx)
	}
	if err == nil {
		err = p.Swap(ctx, from, to, c.Definition)
	}
	if errors.Is(err, ErrStale) {
		now, rereadErr := p.Reread(ctx)
		if rereadErr != nil {
			err = rereadErr
		} else if p.At = now; now == to { // a retry of the request met its first attempt
			err = nil
		}
	}
	if err == nil {
		p.At = to
	} else if !errors.Is(err, lake.ErrUncertain) {
		files.discard(ctx)
	}
	return err
}

// maxMetadataBytes bounds a file of metadata, which is held whole.
const maxMetadataBytes = 256 << 20

var errTooLarge = fmt.Errorf("it has over %d MiB", maxMetadataBytes>>20)

// ReadMetadata reads a metadata file.
func ReadMetadata(ctx context.Context, uri string) (*Metadata, error) {
	file, err := stat(ctx, uri)
	if err != nil {
		return nil, unreadable(uri, err)
	}
	// A name such as v1.metadata.json comes again when its table is made anew.
	return metadataFiles.load(fmt.Sprint(uri, " ", file.Size, file.Modified.UnixNano()), func() (*Metadata, int, error) {
		text, err := readAll(ctx, file)
		if err == nil && (strings.HasSuffix(uri, ".gz.metadata.json") || strings.HasSuffix(uri, ".metadata.json.gz")) {
			text, err = gunzip(text)
		}
		if err != nil {
			return nil, 0, unreadable(uri, err)
		}
		m, err := ParseMetadata(uri, text)
		return m, len(text), err
	})
}

func gunzip(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxMetadataBytes+1))
	if len(text) > maxMetadataBytes {
		return nil, errTooLarge
	}
	return text, err
}
