package storage

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// footerCacheBytes bounds one format's cached footers by their size on disk; decoded, they are several times that.
const footerCacheBytes = 8 << 20

const concurrentFooters = 16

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

// LoadAll is Load for many files. Those of an object store are fetched side by side.
func (c *FooterCache[T]) LoadAll(ctx context.Context, files []File, read func(RangeReader, File) (*T, int, error)) (footers []*T, err error) {
	footers = make([]*T, len(files))
	if len(files) < 2 || strings.HasPrefix(files[0].FS.URI("/"), "file:") {
		for i := 0; i < len(files) && err == nil; i++ {
			footers[i], err = c.Load(ctx, files[i], read)
		}
		return footers, err
	}
	stopped := Wait(ctx, func() {
		group, ctx := errgroup.WithContext(context.WithValue(ctx, waiterKey{}, nil))
		group.SetLimit(concurrentFooters)
		for i, file := range files {
			group.Go(func() (err error) {
				footers[i], err = c.Load(ctx, file, read)
				return err
			})
		}
		err = group.Wait()
	})
	return footers, cmp.Or(err, stopped)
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
