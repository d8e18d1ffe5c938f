package s3

import (
	"bytes"
	"cmp"
	"context"
	"io"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"skep/storage"
)

// partBytes lets one part be sent while the next is filled.
const partBytes = storage.UploadMemory / 2

// upload is an object that is made of parts, and appears when it is completed.
type upload struct {
	bucket *Bucket
	path   string
	id     *string
	parts  []types.CompletedPart
}

func (b *Bucket) startUpload(ctx context.Context, path string) (*upload, error) {
	started, err := b.client.CreateMultipartUpload(ctx, &sdk.CreateMultipartUploadInput{Bucket: &b.name, Key: key(path)})
	if err != nil {
		return nil, err
	}
	return &upload{bucket: b, path: path, id: started.UploadId}, nil
}

func (u *upload) add(ctx context.Context, data []byte) error {
	number := new(int32(len(u.parts) + 1))
	part, err := u.bucket.client.UploadPart(ctx, &sdk.UploadPartInput{
		Bucket: &u.bucket.name, Key: key(u.path), UploadId: u.id, PartNumber: number, Body: bytes.NewReader(data),
	})
	if err == nil {
		u.parts = append(u.parts, types.CompletedPart{PartNumber: number, ETag: part.ETag})
	}
	return err
}

func (u *upload) complete(ctx context.Context) error {
	_, err := u.bucket.client.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{
		Bucket: &u.bucket.name, Key: key(u.path), UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	})
	if err != nil {
		u.abort(ctx)
	}
	return err
}

func (u *upload) abort(ctx context.Context) {
	// Should this fail too, the parts are left to the bucket's lifecycle rule.
	_, _ = u.bucket.client.AbortMultipartUpload(context.WithoutCancel(ctx),
		&sdk.AbortMultipartUploadInput{Bucket: &u.bucket.name, Key: key(u.path), UploadId: u.id})
}

type writer struct {
	ctx            context.Context
	bucket         *Bucket
	path           string
	upload         *upload // nil while all fits one part
	filling, spare []byte
	sent           chan error // of the part on its way, if any
	err            error
}

// Create sends a small file in one request and a large one in parts.
func (b *Bucket) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return &writer{ctx: ctx, bucket: b, path: path}, nil
}

func (w *writer) Write(p []byte) (n int, err error) {
	for n < len(p) && w.err == nil {
		if len(w.filling) == partBytes {
			w.send()
		}
		some := p[n:min(len(p), n+partBytes-len(w.filling))]
		w.filling, n = append(w.filling, some...), n+len(some)
	}
	return n, w.bucket.failure("write", w.path, w.err)
}

func (w *writer) settle() {
	if w.sent != nil {
		w.wait(func() error { return <-w.sent })
		w.sent = nil
	}
}

// wait keeps the first failure.
func (w *writer) wait(request func() error) {
	var err error
	stopped := storage.Wait(w.ctx, func() { err = request() })
	w.err = cmp.Or(w.err, err, stopped)
}

func (w *writer) send() {
	if w.settle(); w.upload == nil && w.err == nil {
		w.wait(func() (err error) {
			w.upload, err = w.bucket.startUpload(w.ctx, w.path)
			return err
		})
	}
	if w.err != nil {
		return
	}
	part, sent := w.filling, make(chan error, 1)
	w.filling, w.spare, w.sent = w.spare[:0], part, sent
	go func() { sent <- w.upload.add(w.ctx, part) }()
}

func (w *writer) Close() error {
	if w.upload == nil && w.err == nil {
		w.wait(func() error { return w.bucket.put(w.ctx, w.path, w.filling, nil) })
		return w.bucket.failure("write", w.path, w.err)
	}
	w.send()
	if w.settle(); w.err == nil {
		w.wait(func() error { return w.upload.complete(w.ctx) })
	} else {
		w.Abort()
	}
	return w.bucket.failure("write", w.path, w.err)
}

func (w *writer) Abort() {
	if w.sent != nil {
		w.err = cmp.Or(w.err, <-w.sent)
	}
	if w.sent = nil; w.upload != nil {
		w.upload.abort(w.ctx)
	}
}

func (b *Bucket) put(ctx context.Context, path string, data []byte, ifNoneMatch *string) error {
	_, err := b.client.PutObject(ctx, &sdk.PutObjectInput{Bucket: &b.name, Key: key(path), Body: bytes.NewReader(data), IfNoneMatch: ifNoneMatch})
	return err
}

// PutIfAbsent is a conditional write, which the store must honour.
func (b *Bucket) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return b.failure("write", path, b.put(ctx, path, data, new("*")))
}
