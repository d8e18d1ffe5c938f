package delta

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"time"

	"skep/sql/sqlerr"
	"skep/storage"
)

const logFolder = "_delta_log"

// log is the folder of a table's commits and checkpoints.
type log struct{ root storage.Location }

func (l log) file(names ...string) storage.Location { return l.root.Join(logFolder).Join(names...) }

func (l log) commit(version int64) storage.Location {
	return l.file(fmt.Sprintf("%020d.json", version))
}

func stat(ctx context.Context, at storage.Location) (storage.File, error) {
	entry, err := at.FS.Stat(ctx, at.Path)
	return storage.File{FS: at.FS, Path: at.Path, Size: entry.Size, Modified: entry.Modified}, err
}

func withFile(ctx context.Context, at storage.Location, read func(*io.SectionReader) error) error {
	file, err := stat(ctx, at)
	if err != nil {
		return err
	}
	r, err := at.FS.Open(ctx, at.Path)
	if err != nil {
		return err
	}
	defer r.Close()
	return read(io.NewSectionReader(r, 0, file.Size))
}

// readActions visits the lines of a JSON file. An absent one fails with fs.ErrNotExist.
func readActions(ctx context.Context, at storage.Location, visit func(*action) error) error {
	return withFile(ctx, at, func(r *io.SectionReader) error {
		lines := json.NewDecoder(bufio.NewReaderSize(r, int(min(r.Size(), 1<<20))))
		for n := 0; ctx.Err() == nil; n++ {
			var a action
			// An empty commit is one that was cut short.
			if err := lines.Decode(&a); errors.Is(err, io.EOF) && n > 0 {
				return nil
			} else if err != nil {
				return sqlerr.DeltaStateRecoverError.Errorf("The Delta log's file %s is damaged: %v.", at, err)
			}
			if err := visit(&a); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// stamp tells a commit from that of the same number in a table that was dropped and created again. It is empty if there is none.
func (l log) stamp(ctx context.Context, version int64) (stamp string, err error) {
	err = withFile(ctx, l.commit(version), func(r *io.SectionReader) error {
		head, err := io.ReadAll(io.LimitReader(r, 4096))
		stamp = fmt.Sprint(r.Size(), string(head))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return stamp, err
}

// contents is what a log's folder holds, in the order of versions.
type contents struct {
	commits     []logged
	checkpoints []checkpoint // only those with all their parts
}

type logged struct {
	version int64
	time    time.Time
}

type checkpoint struct {
	version int64
	parts   []string
}

var (
	commitName     = regexp.MustCompile(`^(0\d{19})\.json$`)
	checkpointName = regexp.MustCompile(`^(0\d{19})\.checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[^.]{36}\.(?:parquet|json))$`)
)

func (l log) list(ctx context.Context) (c contents, err error) {
	entries, err := l.root.FS.ReadDir(ctx, l.file().Path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	partial := map[string][]string{}
	for _, entry := range entries {
		if match := commitName.FindStringSubmatch(entry.Name); match != nil {
			version, _ := strconv.ParseInt(match[1], 10, 64)
			// Clocks may go back, and versions must not.
			at := entry.Modified.Truncate(time.Millisecond)
			if n := len(c.commits); n > 0 && !at.After(c.commits[n-1].time) {
				at = c.commits[n-1].time.Add(time.Millisecond)
			}
			c.commits = append(c.commits, logged{version, at})
		} else if match := checkpointName.FindStringSubmatch(entry.Name); match != nil && entry.Size > 0 {
			version, _ := strconv.ParseInt(match[1], 10, 64)
			parts, count := []string{entry.Name}, 1
			if match[2] != "" {
				count, _ = strconv.Atoi(match[2])
				parts = append(partial[match[1]+match[2]], entry.Name)
				partial[match[1]+match[2]] = parts
			}
			if len(parts) == count {
				c.checkpoints = append(c.checkpoints, checkpoint{version, slices.Clone(parts)})
			}
		}
	}
	return c, err
}

// latest returns the highest version, or -1.
func (c contents) latest() int64 {
	version := int64(-1)
	if n := len(c.commits); n > 0 {
		version = c.commits[n-1].version
	}
	if n := len(c.checkpoints); n > 0 {
		version = max(version, c.checkpoints[n-1].version)
	}
	return version
}
