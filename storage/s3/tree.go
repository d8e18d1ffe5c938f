package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"skep/storage"
)

// list names entries from the folder. The markers that some tools leave for folders are among them, ending in a slash.
func (b *Bucket) list(ctx context.Context, dir string, delimiter *string) (entries []storage.Entry, err error) {
	prefix := folderKey(dir)
	pages := sdk.NewListObjectsV2Paginator(b.client, &sdk.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: delimiter, MaxKeys: &b.pageSize})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.failure("list", dir, err)
		}
		for _, o := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(o.Key), prefix)
			entries = append(entries, storage.Entry{Name: name, Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified)})
		}
		for _, p := range page.CommonPrefixes {
			entries = append(entries, storage.Entry{Name: path.Base(aws.ToString(p.Prefix)), IsDir: true})
		}
	}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func isMarker(e storage.Entry) bool {
	return e.Name == "" || strings.HasSuffix(e.Name, "/") || strings.HasSuffix(e.Name, "_$folder$")
}

// ReadDir finds nothing in a folder that is absent.
func (b *Bucket) ReadDir(ctx context.Context, dir string) ([]storage.Entry, error) {
	entries, err := b.list(ctx, dir, new("/"))
	return slices.DeleteFunc(entries, isMarker), err
}

// ReadTree needs a request for each thousand files, however many folders hold them.
func (b *Bucket) ReadTree(ctx context.Context, dir string) ([]storage.Entry, error) {
	entries, err := b.list(ctx, dir, nil)
	return slices.DeleteFunc(entries, isMarker), err
}

// Stat takes a path for a folder if any key lies within it.
func (b *Bucket) Stat(ctx context.Context, at string) (storage.Entry, error) {
	entry := storage.Entry{Name: path.Base(at), IsDir: true}
	page, err := b.client.ListObjectsV2(ctx, &sdk.ListObjectsV2Input{Bucket: &b.name, Prefix: new(folderKey(at)), MaxKeys: new(int32(1))})
	if err != nil || len(page.Contents) > 0 || at == "/" {
		return entry, b.failure("list", at, err)
	}
	return b.head(ctx, at)
}

func (b *Bucket) head(ctx context.Context, at string) (storage.Entry, error) {
	o, err := b.client.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: &b.name, Key: key(at)})
	if err != nil {
		return storage.Entry{}, b.failure("stat", at, err)
	}
	return storage.Entry{Name: path.Base(at), Size: aws.ToInt64(o.ContentLength), Modified: aws.ToTime(o.LastModified)}, nil
}

// MakeDir has nothing to do: a folder exists while a file is in it.
func (*Bucket) MakeDir(context.Context, string) error { return nil }

// CheckRename has nothing to find: a bucket has no links.
func (*Bucket) CheckRename(context.Context, string, string) error { return nil }

// SyncDir has nothing to do: what was answered is stored.
func (*Bucket) SyncDir(context.Context, string) error { return nil }

// Prune leaves the markers of other tools alone.
func (*Bucket) Prune(context.Context, string) bool { return false }

// maxCopyBytes is the most that S3 copies in one request.
const maxCopyBytes = 5 << 30

// Rename copies within the store and then deletes, so both names exist for a moment.
func (b *Bucket) Rename(ctx context.Context, from, to string) error {
	entry, err := b.head(ctx, from)
	if err != nil {
		return err
	}
	// A plus sign would be read as a space.
	source := strings.ReplaceAll((&url.URL{Path: b.name + from}).EscapedPath(), "+", "%2B")
	if entry.Size > maxCopyBytes {
		err = b.copyParts(ctx, source, to, entry.Size, maxCopyBytes/5)
	} else {
		_, err = b.client.CopyObject(ctx, &sdk.CopyObjectInput{Bucket: &b.name, Key: key(to), CopySource: &source})
	}
	if err != nil {
		// Stores differ in what they say when the source is gone, as it is if another server has made the move.
		if _, gone := b.head(ctx, from); errors.Is(gone, fs.ErrNotExist) {
			return gone
		}
		return fmt.Errorf("copying %s: %w", b.URI(from), errors.New(err.Error()))
	}
	return b.remove(ctx, *key(from))
}

func (b *Bucket) copyParts(ctx context.Context, source, to string, size, partSize int64) error {
	u, err := b.startUpload(ctx, to)
	if err != nil {
		return err
	}
	for lo := int64(0); lo < size; lo += partSize {
		number := new(int32(len(u.parts) + 1))
		part, err := b.client.UploadPartCopy(ctx, &sdk.UploadPartCopyInput{
			Bucket: &b.name, Key: key(to), UploadId: u.id, PartNumber: number, CopySource: &source,
			CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", lo, min(lo+partSize, size)-1)),
		})
		if err != nil {
			u.abort(ctx)
			return err
		}
		u.parts = append(u.parts, types.CompletedPart{PartNumber: number, ETag: part.CopyPartResult.ETag})
	}
	return u.complete(ctx)
}

func (b *Bucket) remove(ctx context.Context, name string) error {
	_, err := b.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &b.name, Key: &name})
	if err = b.failure("delete", "/"+name, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// RemoveAll lists before it deletes, so it spares what is put there once the folder is empty.
func (b *Bucket) RemoveAll(ctx context.Context, at string) error {
	entries, err := b.list(ctx, at, nil)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return b.remove(ctx, *key(at))
	}
	var group errgroup.Group
	group.SetLimit(4 * concurrency)
	for _, e := range entries {
		group.Go(func() error { return b.remove(ctx, folderKey(at)+e.Name) })
	}
	return group.Wait()
}
