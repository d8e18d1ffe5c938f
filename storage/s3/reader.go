package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"skep/storage"
)

const (
	// blockBytes takes about as long to arrive as a request takes to be answered.
	blockBytes = 1 << 20
	// heldBlocks leaves room for the columns that a scan reads side by side.
	heldBlocks = 48
	// concurrency is the most requests of one reader at a time.
	concurrency = 8
	// aheadBlocks are fetched beyond a read that follows on from another.
	aheadBlocks  = 2
	stallTimeout = 2 * time.Minute
	bodyAttempts = 3
)

// block is a range of an object. Its other fields are set once done is closed.
type block struct {
	number int64
	done   chan struct{}
	data   []byte
	etag   string
	err    error
}

// reader serves small reads from blocks that it fetches whole. It is for one goroutine.
type reader struct {
	bucket *Bucket
	path   string
	ctx    context.Context
	cancel context.CancelFunc
	etag   string
	blocks []*block // the last used last
}

// Open makes no request, so it is the first read that finds an object absent.
func (b *Bucket) Open(ctx context.Context, path string) (storage.RangeReader, error) {
	r := &reader{bucket: b, path: path}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r, nil
}

func (r *reader) Close() error {
	r.cancel()
	return nil
}

func (r *reader) held(number int64) int {
	return slices.IndexFunc(r.blocks, func(b *block) bool { return b.number == number })
}

// request returns a block, and starts to fetch it if it must.
func (r *reader) request(number int64) *block {
	if i := r.held(number); i >= 0 {
		b := r.blocks[i]
		r.blocks = append(slices.Delete(r.blocks, i, i+1), b)
		return b
	}
	b := &block{number: number, done: make(chan struct{})}
	r.blocks = append(slices.Delete(r.blocks, 0, max(0, len(r.blocks)+1-heldBlocks)), b)
	go func() {
		defer close(b.done)
		// The SDK retries a request, and not a body that breaks off.
		for try, again := 0, true; again && try < bodyAttempts; try++ {
			again, b.err = r.fetch(b)
		}
		b.err = r.bucket.failure("read", r.path, b.err)
	}()
	return b
}

func (r *reader) fetch(b *block) (again bool, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, stallTimeout)
	defer cancel()
	lo := b.number * blockBytes
	o, err := r.bucket.client.GetObject(ctx, &sdk.GetObjectInput{
		Bucket: &r.bucket.name, Key: key(r.path), Range: new(fmt.Sprintf("bytes=%d-%d", lo, lo+blockBytes-1)),
	})
	if isCode(err, "InvalidRange") {
		return false, nil // past the end
	} else if err != nil {
		return false, err
	}
	defer o.Body.Close()
	size := aws.ToInt64(o.ContentLength)
	if size < 0 || size > blockBytes || lo > 0 && o.ContentRange == nil {
		return false, errors.New("it did not keep to the range that was asked for")
	}
	b.data, b.etag = make([]byte, size), aws.ToString(o.ETag)
	_, err = io.ReadFull(o.Body, b.data)
	return err != nil, err
}

func (r *reader) await(b *block) error {
	select {
	case <-b.done:
	default:
		if err := storage.Wait(r.ctx, func() { <-b.done }); err != nil {
			return err
		}
	}
	if b.err != nil || len(b.data) == 0 {
		return b.err
	}
	if r.etag != "" && b.etag != r.etag {
		return fmt.Errorf("%s was replaced while it was being read: %w", r.bucket.URI(r.path), fs.ErrNotExist)
	}
	r.etag = b.etag
	return nil
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	last := (offset + int64(len(p)) - 1) / blockBytes
	if r.held(offset/blockBytes-1) >= 0 {
		last += aheadBlocks
	}
	for n < len(p) {
		at := offset + int64(n)
		b := r.request(at / blockBytes)
		for ahead := b.number + 1; ahead <= min(last, b.number+concurrency-1); ahead++ {
			r.request(ahead)
		}
		if err := r.await(b); err != nil {
			return n, err
		}
		if at%blockBytes >= int64(len(b.data)) {
			return n, io.EOF
		}
		n += copy(p[n:], b.data[at%blockBytes:])
	}
	return n, nil
}
