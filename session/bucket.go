package session

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skep/metastore"
	"skep/sql/plan"
	"skep/storage"
)

var bucketSuffix = regexp.MustCompile(`^.*_(\d+)(?:\..*)?$`)

// otherBuckets returns a test for the files of the buckets that bounds rule out, or nil. A file that names no bucket is read.
func (r *run) otherBuckets(t *metastore.Table, bounds []storage.Bound) func(storage.File) bool {
	if t.Buckets == nil || t.Serde != "" { // Hive hashes otherwise
		return nil
	}
	var keys []*plan.Expr
	for _, name := range t.Buckets.Columns {
		i := bucketColumn(t, name)
		b, _ := boundOn(bounds, i, t.Columns[i].Type)
		if !isPoint(b) || !metastore.IsKeyed(t.Columns[i].Type) && !t.Columns[i].Type.IsWord() {
			return nil
		}
		keys = append(keys, plan.Literal(t.Columns[i].Type.Unbound(), b.Min))
	}
	e, err := r.bucketOf(t, keys)
	if err != nil {
		return nil
	}
	bucket, err := r.env.Library.Fold(e)
	return func(f storage.File) bool {
		parts := bucketSuffix.FindStringSubmatch(path.Base(f.Path))
		return err == nil && parts != nil && strings.TrimLeft(parts[1], "0") != strings.TrimLeft(strconv.FormatInt(bucket.Int(), 10), "0")
	}
}

func bucketColumn(t *metastore.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c metastore.Column) bool { return strings.EqualFold(c.Name, name) })
}

// bucketOf returns the number of the bucket that Spark gives the keys.
func (r *run) bucketOf(t *metastore.Table, keys []*plan.Expr) (*plan.Expr, error) {
	hash, err := r.env.Call("hash", keys...)
	if err != nil {
		return nil, err
	}
	return r.env.Call("pmod", hash, plan.Int(t.Buckets.Count))
}
