package storage

import (
	"context"
	"sync"
	"time"
)

// footerCacheBytes bounds one format's cached footers by their size on disk; decoded, they are several times that.
const footerCacheBytes = 8 << 20

// footerKey changes when a file is replaced.
type footerKey struct {
	fs       Opener
	path     string
	size     int64
	modified time.Time
}

type cachedFooter[T any] struct {
	footer *T
	size   int
}

// FooterCache shares the decoded metadata of files between queries. The zero value is empty.
type FooterCache[T any] struct {
	mu     sync.Mutex
	cached map[footerKey]cachedFooter[T]
	bytes  int
}

// Load returns a file's footer, which read decodes, with its size, if it is not cached.
func (c *FooterCache[T]) Load(ctx context.Context, file File, read func(RangeReader, File) (*T, int, error)) (*T, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	key := footerKey{file.FS, file.Path, file.Size, file.Modified}
	c.mu.Lock()
	entry, found := c.cached[key]
	c.mu.Unlock()
	if found {
		return entry.footer, nil
	}
	r, err := file.FS.Open(ctx, file.Path)
	if err == nil {
		entry.footer, entry.size, err = read(r, file)
		r.Close()
	}
	if err != nil {
		return nil, ReadError(file, "CANNOT_READ_FILE_FOOTER", err)
	}
	c.add(key, entry)
	return entry.footer, nil
}

func (c *FooterCache[T]) add(key footerKey, entry cachedFooter[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cached == nil {
		c.cached = map[footerKey]cachedFooter[T]{}
	}
	for key, old := range c.cached { // in random order, which a scan of too many files cannot defeat
		if c.bytes+entry.size <= footerCacheBytes {
			break
		}
		delete(c.cached, key)
		c.bytes -= old.size
	}
	c.bytes += entry.size - c.cached[key].size
	c.cached[key] = entry
}
