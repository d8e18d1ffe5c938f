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

func (c own) Partitions(ctx context.Context, t *Table) ([]Partition, error) {
	return byName(list(ctx, c.conn, scanPartition, selectPartitions, t.ID))
}

func (c own) Partition(ctx context.Context, t *Table, name string) (*Partition, error) {
	return first(list(ctx, c.conn, scanPartition, selectPartitions+" AND name = $2", t.ID, name))
}

func (c own) PartitionsBetween(ctx context.Context, t *Table, lo, hi []byte) ([]Partition, error) {
	return byName(list(ctx, c.conn, scanPartition, selectPartitions+" AND sort_key >= $2 AND sort_key < $3", t.ID, sortKey(lo), sortKey(hi)))
}

// sortKey keeps a key from being empty, which drivers take for NULL.
func sortKey(key []byte) []byte { return append([]byte{0}, key...) }

func (c own) HasMorePartitions(ctx context.Context, t *Table, n int) (bool, error) {
	more, err := list(ctx, c.conn, scanCount, "SELECT 1 FROM skep_partitions WHERE table_id = $1 LIMIT 1 OFFSET $2", t.ID, n)
	return len(more) > 0, err
}

func (c own) SamplePartitions(ctx context.Context, t *Table, n int) (sample []Partition, count int, err error) {
	counts, err := list(ctx, c.conn, scanCount, "SELECT count(*) FROM skep_partitions WHERE table_id = $1", t.ID)
	if err != nil {
		return nil, 0, err
	}
	count = counts[0]
	sample, err = list(ctx, c.conn, scanPartition, `SELECT name, location, created_ms FROM (
			SELECT name, location, created_ms, row_number() OVER (ORDER BY sort_key) AS place FROM skep_partitions WHERE table_id = $1
		) AS numbered WHERE (place - 1) % $2 = 0 OR place = $3`, t.ID, count/max(1, n-1)+1, count)
	return sample, count, err
}

func (c own) AddPartition(ctx context.Context, t *Table, p Partition, key []byte) error {
	const longest = 1024 // Postgres limits an index's entries
	if len(key) > longest {
		return errors.New("The values of a partition are longer than a folder's name can be.")
	}
	return c.exec(ctx, `INSERT INTO skep_partitions (table_id, name, location, created_ms, sort_key) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (table_id, name) DO NOTHING`, t.ID, p.Name, p.Location, p.CreatedMs, sortKey(key))
}

func (c own) DeletePartition(ctx context.Context, t *Table, name string) error {
	return c.exec(ctx, "DELETE FROM skep_partitions WHERE table_id = $1 AND name = $2", t.ID, name)
}
