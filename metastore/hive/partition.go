package hive

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

const unlimited = -1

// partitionNames returns Hive's names of up to limit partitions. A value in equal that is not empty narrows them.
func (c *Client) partitionNames(ctx context.Context, t *metastore.Table, equal []string, limit int16) ([]string, error) {
	database, name, stored := metastore.Origin(t.ID)
	if !stored || t.Partitions == 0 {
		return nil, nil
	}
	return read(ctx, c, func(ctx context.Context, hive api) ([]string, error) {
		if strings.Join(equal, "") != "" {
			return hive.GetPartitionNamesPs(ctx, database, name, equal, limit)
		}
		return hive.GetPartitionNames(ctx, database, name, limit)
	})
}

// fetch returns those of the partitions with Hive's names that exist.
func (c *Client) fetch(ctx context.Context, database, table string, names []string) (all []*hms.Partition, _ error) {
	for some := range slices.Chunk(names, batchSize) {
		found, err := read(ctx, c, func(ctx context.Context, hive api) ([]*hms.Partition, error) {
			return hive.GetPartitionsByNames(ctx, database, table, some)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (c *Client) partitionsNamed(ctx context.Context, t *metastore.Table, names []string) (all []metastore.Partition, _ error) {
	database, table, stored := metastore.Origin(t.ID)
	if !stored || len(names) == 0 {
		return nil, nil
	}
	forms := form.PartitionsOf(t)
	for some := range slices.Chunk(names, batchSize) { // each holds a copy of the table's columns
		found, err := c.fetch(ctx, database, table, some)
		for i := 0; i < len(found) && err == nil; i++ {
			var p metastore.Partition
			p, err = forms.Read(found[i])
			all = append(all, p)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, metastore.ComparePartitions)
	return all, nil
}

// Partition returns a partition, or nil.
func (c *Client) Partition(ctx context.Context, t *metastore.Table, name string) (*metastore.Partition, error) {
	found, err := c.partitionsNamed(ctx, t, []string{form.HiveName(name)})
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Partitions returns all of a table's.
func (c *Client) Partitions(ctx context.Context, t *metastore.Table) ([]metastore.Partition, error) {
	return c.PartitionsWithin(ctx, t, metastore.PartitionFilter{Keep: func(string) bool { return true }})
}

// plainValue is what Hive matches rightly, though it makes a pattern of it.
var plainValue = regexp.MustCompile(`^[\w-]+$`)

// PartitionsWithin filters names, and fetches only the partitions that pass. Hive's own filters compare
// numbers and dates differently from one version and database to the next, so it is told only of equal strings.
func (c *Client) PartitionsWithin(ctx context.Context, t *metastore.Table, f metastore.PartitionFilter) ([]metastore.Partition, error) {
	equal := slices.Clone(f.Equal)
	for k, value := range equal {
		if !plainValue.MatchString(value) {
			equal[k] = ""
		}
	}
	names, err := c.partitionNames(ctx, t, equal, unlimited)
	if err != nil {
		return nil, err
	}
	return c.partitionsNamed(ctx, t, slices.DeleteFunc(names, func(name string) bool { return !f.Keep(name) }))
}

// HasMorePartitions reports whether a table has more than n.
func (c *Client) HasMorePartitions(ctx context.Context, t *metastore.Table, n int) (bool, error) {
	limit := int16(unlimited)
	if n < math.MaxInt16 {
		limit = int16(n + 1)
	}
	names, err := c.partitionNames(ctx, t, nil, limit)
	return len(names) > n, err
}

// SamplePartitions returns up to n partitions from the first to the last, and the count of all.
func (c *Client) SamplePartitions(ctx context.Context, t *metastore.Table, n int) ([]metastore.Partition, int, error) {
	names, err := c.partitionNames(ctx, t, nil, unlimited)
	if err != nil {
		return nil, 0, err
	}
	keys := map[string][]byte{}
	for _, name := range names {
		keys[name] = metastore.SortKey(t, form.Texts(name))
	}
	slices.SortFunc(names, func(a, b string) int { return bytes.Compare(keys[a], keys[b]) })
	var chosen []string
	for i, name := range names {
		if i%(len(names)/max(1, n-1)+1) == 0 || i == len(names)-1 {
			chosen = append(chosen, name)
		}
	}
	sample, err := c.partitionsNamed(ctx, t, chosen)
	return sample, len(names), err
}
