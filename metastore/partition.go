package metastore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
)

// Partition is a folder of a partitioned table.
type Partition struct {
	Name      string // as Hive spells it: year=2025/region=a%2Fb
	Location  string // empty is the folder Name within the table's location
	CreatedMs int64
}

func scanPartition(rows *sql.Rows, p *Partition) error {
	return rows.Scan(&p.Name, &p.Location, &p.CreatedMs)
}

func scanCount(rows *sql.Rows, n *int) error { return rows.Scan(n) }

const selectPartitions = "SELECT name, location, created_ms FROM skep_partitions WHERE table_id = $1"

func byName(all []Partition, err error) ([]Partition, error) {
	slices.SortFunc(all, func(a, b Partition) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Partitions returns a table's partitions by name.
func (r Reader) Partitions(ctx context.Context, tableID string) ([]Partition, error) {
	return byName(list(ctx, r, scanPartition, selectPartitions, tableID))
}

// Partition returns a partition, or nil.
func (r Reader) Partition(ctx context.Context, tableID, name string) (*Partition, error) {
	return first(list(ctx, r, scanPartition, selectPartitions+" AND name = $2", tableID, name))
}

// PartitionsBetween returns, by name, the partitions whose sort keys are from lo and below hi.
func (r Reader) PartitionsBetween(ctx context.Context, tableID string, lo, hi []byte) ([]Partition, error) {
	return byName(list(ctx, r, scanPartition, selectPartitions+" AND sort_key >= $2 AND sort_key < $3", tableID, sortKey(lo), sortKey(hi)))
}

// sortKey keeps a key from being empty, which drivers take for NULL.
func sortKey(key []byte) []byte { return append([]byte{0}, key...) }

// HasMorePartitions reports whether a table has more than n, at the cost of n.
func (r Reader) HasMorePartitions(ctx context.Context, tableID string, n int) (bool, error) {
	more, err := list(ctx, r, scanCount, "SELECT 1 FROM skep_partitions WHERE table_id = $1 LIMIT 1 OFFSET $2", tableID, n)
	return len(more) > 0, err
}

// SamplePartitions returns up to n partitions, evenly spread from the first sort key to the last, and the count of all.
func (r Reader) SamplePartitions(ctx context.Context, tableID string, n int) (sample []Partition, count int, err error) {
	counts, err := list(ctx, r, scanCount, "SELECT count(*) FROM skep_partitions WHERE table_id = $1", tableID)
	if err != nil {
		return nil, 0, err
	}
	count = counts[0]
	sample, err = list(ctx, r, scanPartition, `SELECT name, location, created_ms FROM (
			SELECT name, location, created_ms, row_number() OVER (ORDER BY sort_key) AS place FROM skep_partitions WHERE table_id = $1
		) AS numbered WHERE (place - 1) % $2 = 0 OR place = $3`, tableID, count/max(1, n-1)+1, count)
	return sample, count, err
}

// AddPartition adds a partition, unless the table has one of that name.
func (t *Tx) AddPartition(ctx context.Context, tableID string, p Partition, key []byte) error {
	const longest = 1024 // Postgres limits an index's entries
	if len(key) > longest {
		return errors.New("The values of a partition are longer than a folder's name can be.")
	}
	return t.exec(ctx, `INSERT INTO skep_partitions (table_id, name, location, created_ms, sort_key) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (table_id, name) DO NOTHING`, tableID, p.Name, p.Location, p.CreatedMs, sortKey(key))
}

// DeletePartition removes a partition.
func (t *Tx) DeletePartition(ctx context.Context, tableID, name string) error {
	return t.exec(ctx, "DELETE FROM skep_partitions WHERE table_id = $1 AND name = $2", tableID, name)
}
