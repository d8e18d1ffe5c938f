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
	Hive      *HivePartition // or nil
}

// HivePartition is what else Hive's protocol said of a partition.
type HivePartition struct {
	Format     *Format           `json:"format,omitempty"`  // if its files are not as its table's
	Options    map[string]string `json:"options,omitempty"` // of that Format's serde
	Properties map[string]string `json:"properties,omitempty"`
}

// PartitionFilter says in three ways which partitions a scan needs. Keep decides, and a catalog may narrow its search by the others.
type PartitionFilter struct {
	Lo, Hi []byte   // their sort keys are from Lo and below Hi
	Equal  []string // for each partition column, the text of its value; empty is any
	Keep   func(name string) bool
}

func scanPartition(rows *sql.Rows, p *Partition) error {
	return scanDefined(rows, &p.Hive, &p.Name, &p.Location, &p.CreatedMs)
}

func scanCount(rows *sql.Rows, n *int) error { return rows.Scan(n) }

const selectPartitions = "SELECT name, location, created_ms, hive FROM skep_partitions WHERE table_id = $1"

// ComparePartitions orders partitions as a catalog lists them.
func ComparePartitions(a, b Partition) int { return strings.Compare(a.Name, b.Name) }

func byName(all []Partition, err error) ([]Partition, error) {
	slices.SortFunc(all, ComparePartitions)
	return all, err
}

func (c own) Partitions(ctx context.Context, t *Table) ([]Partition, error) {
	return byName(list(ctx, c.conn, scanPartition, selectPartitions, t.ID))
}

func (c own) Partition(ctx context.Context, t *Table, name string) (*Partition, error) {
	return first(list(ctx, c.conn, scanPartition, selectPartitions+" AND name = $2", t.ID, name))
}

func (c own) PartitionsWithin(ctx context.Context, t *Table, f PartitionFilter) ([]Partition, error) {
	all, err := list(ctx, c.conn, scanPartition, selectPartitions+" AND sort_key >= $2 AND sort_key < $3", t.ID, sortKey(f.Lo), sortKey(f.Hi))
	return byName(slices.DeleteFunc(all, func(p Partition) bool { return !f.Keep(p.Name) }), err)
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
	sample, err = list(ctx, c.conn, scanPartition, `SELECT name, location, created_ms, hive FROM (
			SELECT name, location, created_ms, hive, row_number() OVER (ORDER BY sort_key) AS place FROM skep_partitions WHERE table_id = $1
		) AS numbered WHERE (place - 1) % $2 = 0 OR place = $3`, t.ID, count/max(1, n-1)+1, count)
	return sample, count, err
}

func (c own) AddPartition(ctx context.Context, t *Table, p Partition, key []byte) error {
	const longest = 1024 // Postgres limits an index's entries
	if len(key) > longest {
		return errors.New("The values of a partition are longer than a folder's name can be.")
	}
	return execDefined(ctx, c.conn, p.Hive, `INSERT INTO skep_partitions (table_id, name, location, created_ms, sort_key, hive) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (table_id, name) DO NOTHING`, t.ID, p.Name, p.Location, p.CreatedMs, sortKey(key))
}

func (c own) DeletePartition(ctx context.Context, t *Table, name string) error {
	return c.exec(ctx, "DELETE FROM skep_partitions WHERE table_id = $1 AND name = $2", t.ID, name)
}
