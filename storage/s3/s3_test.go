package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"skep/storage"
	"skep/storage/s3/s3test"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, endpoint, bucket, secret string) *Bucket {
	b, err := Open(t.Context(), bucket, Config{Endpoint: endpoint, AccessKey: s3test.AccessKey, SecretKey: secret, PathStyle: true, Attempts: 2})
	must(t, err)
	b.pageSize = 3
	return b
}

func put(t *testing.T, fsys storage.FileSystem, path string, data []byte) {
	t.Helper()
	w, err := fsys.Create(t.Context(), path)
	must(t, err)
	_, err = w.Write(data)
	must(t, errors.Join(err, w.Close()))
}

func get(t *testing.T, from storage.Opener, path string, offset, n int) ([]byte, error) {
	r, err := from.Open(t.Context(), path)
	must(t, err)
	defer r.Close()
	return io.ReadAll(io.NewSectionReader(r, int64(offset), int64(n)))
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestBucket(t *testing.T) {
	endpoint := s3test.Start(t)
	b := open(t, endpoint, s3test.Bucket, s3test.SecretKey)
	for name, test := range map[string]func(*testing.T, *Bucket){
		"large files": testLargeFiles, "listings": testListings, "put if absent": testPutIfAbsent, "replaced files": testReplacedFiles,
	} {
		t.Run(name, func(t *testing.T) { test(t, b) })
	}
	// Neither may pass for a table without files.
	if _, err := storage.List(t.Context(), storage.Location{FS: open(t, endpoint, s3test.Bucket, "wrong"), Path: "/t"}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a wrong key gave %v", err)
	}
	if _, err := storage.List(t.Context(), storage.Location{FS: open(t, endpoint, "absent", s3test.SecretKey), Path: "/t"}); !errors.Is(err, errNoBucket) {
		t.Errorf("a wrong bucket gave %v", err)
	}
}

func testLargeFiles(t *testing.T, b *Bucket) {
	want := noise(2*partBytes + 12345)
	put(t, b, "/large/a", want)
	must(t, b.copyParts(t.Context(), s3test.Bucket+"/large/a", "/large/b", int64(len(want)), partBytes))
	for _, span := range [][2]int{{0, len(want) + 9}, {blockBytes - 1, 2}, {len(want) - 8, 8}, {3 * blockBytes, 10 * blockBytes}} {
		if got, err := get(t, b, "/large/b", span[0], span[1]); err != nil || !bytes.Equal(got, want[span[0]:min(len(want), span[0]+span[1])]) {
			t.Errorf("the range %v differs: %v", span, err)
		}
	}
	w, err := b.Create(t.Context(), "/large/abandoned")
	must(t, err)
	_, err = w.Write(want)
	must(t, err)
	w.(storage.Aborter).Abort()
	if _, err := get(t, b, "/large/abandoned", 0, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an abandoned upload gave %v", err)
	}
}

func testListings(t *testing.T, b *Bucket) {
	ctx, root := t.Context(), storage.Location{FS: b, Path: "/t"}
	want := []string{"/t/p=1/a", "/t/p=1/b", "/t/p=2/a", "/t/p=3/a", "/t/p=a+b %2F é/a"}
	for _, path := range append([]string{"/t/_skep/x", "/t/p=1/.crc", "/t2/a"}, want[:4]...) {
		put(t, b, path, []byte("x"))
	}
	put(t, b, "/t/+ %25", nil)
	must(t, b.Rename(ctx, "/t/+ %25", want[4]))
	if err := b.Rename(ctx, "/t/+ %25", "/t/again"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a second rename gave %v", err)
	}
	files, err := storage.List(ctx, root)
	var got []string
	for _, f := range files {
		got = append(got, f.Path)
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, %v", got, err)
	}
	if matches, err := storage.Glob(ctx, root.Join("p=?/a")); len(matches) != 3 {
		t.Errorf("matched %v, %v", matches, err)
	}
	must(t, b.RemoveAll(ctx, root.Path))
	if files, err := storage.List(ctx, root); len(files) > 0 || err != nil || root.Join("../t2").Absent(ctx) {
		t.Errorf("removing the folder left %v, %v, or took its neighbour", files, err)
	}
}

func testPutIfAbsent(t *testing.T, b *Bucket) {
	for _, at := range []storage.Location{{FS: b, Path: "/log/0"}, {FS: storage.Local{}, Path: t.TempDir() + "/log/0"}} {
		must(t, at.FS.PutIfAbsent(t.Context(), at.Path, []byte("first")))
		var racers sync.WaitGroup
		for range 4 {
			racers.Go(func() {
				if err := at.FS.PutIfAbsent(t.Context(), at.Path, []byte("later")); !errors.Is(err, fs.ErrExist) {
					t.Errorf("%s: a later put gave %v", at, err)
				}
			})
		}
		racers.Wait()
		if got, err := get(t, at.FS, at.Path, 0, 9); string(got) != "first" {
			t.Errorf("%s holds %q, %v", at, got, err)
		}
	}
}

func testReplacedFiles(t *testing.T, b *Bucket) {
	ctx, root, want := t.Context(), storage.Location{FS: b, Path: "/r"}, noise(5*blockBytes)
	put(t, b, "/r/a", want)
	files, err := storage.List(ctx, root)
	must(t, err)
	moves := &storage.Moves{Retire: storage.Retire(root, files)}
	storage.Outlast(root, files)
	r, err := files[0].FS.Open(ctx, files[0].Path)
	must(t, err)
	defer r.Close()
	got := make([]byte, len(want))
	_, err = r.ReadAt(got[:10], 0)
	must(t, errors.Join(err, storage.Stage{Root: root, ID: "w"}.Apply(ctx, moves)))
	if _, err := r.ReadAt(got, 0); err != nil || !bytes.Equal(got, want) {
		t.Errorf("a file that was replaced while it was open: %v", err)
	}
}

func TestRequestsAndBodiesAreRetried(t *testing.T) {
	s3test.Isolate(t)
	want := noise(1000)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusInternalServerError)
		case 2:
			w.Header().Set("Content-Length", fmt.Sprint(len(want)))
			_, _ = w.Write(want[:10])
		default:
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(want))
		}
	}))
	defer server.Close()
	if got, err := get(t, open(t, server.URL, "b", "s"), "/a", 0, len(want)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
