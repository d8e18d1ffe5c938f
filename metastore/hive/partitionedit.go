package hive

import (
	"context"
	"maps"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

// partitionEdit is the sum of some additions to a table and removals from it, by Hive's names.
type partitionEdit struct {
	table   metastore.Table
	added   map[string]metastore.Partition
	removed map[string]bool // before it was added again, if it was
}

func newPartitionEdit(t *metastore.Table) *partitionEdit {
	return &partitionEdit{*t, map[string]metastore.Partition{}, map[string]bool{}}
}

func (e *partitionEdit) add(p metastore.Partition) *partitionEdit {
	if _, added := e.added[form.HiveName(p.Name)]; !added {
		e.added[form.HiveName(p.Name)] = p
	}
	return e
}

func (e *partitionEdit) remove(name string) *partitionEdit {
	delete(e.added, form.HiveName(name))
	e.removed[form.HiveName(name)] = true
	return e
}

// AddPartition adds a partition. One that exists loses its statistics, as it may have been written.
func (c *Client) AddPartition(ctx context.Context, t *metastore.Table, p metastore.Partition, _ []byte) error {
	return c.editPartitions(ctx, newPartitionEdit(t).add(p))
}

// DeletePartition removes a partition, and leaves its files.
func (c *Client) DeletePartition(ctx context.Context, t *metastore.Table, name string) error {
	return c.editPartitions(ctx, newPartitionEdit(t).remove(name))
}

// editPartitions removes last, so that a failure loses no partition.
func (c *Client) editPartitions(ctx context.Context, e *partitionEdit) error {
	t, forms := &e.table, form.PartitionsOf(&e.table)
	existing, err := c.fetch(ctx, t.Database, t.Name, slices.Sorted(maps.Keys(e.added)))
	if err != nil {
		return err
	}
	absent := maps.Clone(e.added)
	var changed, created []*hms.Partition
	for _, h := range existing {
		old, err := forms.Read(h)
		if err != nil {
			return err
		}
		name := form.HiveName(old.Name)
		delete(absent, name)
		p, wanted := e.added[name]
		if moves := e.removed[name] && forms.Location(p) != forms.Location(old); wanted && (form.DropStatistics(h.Parameters) || moves) {
			if changed = append(changed, h); moves {
				h.Sd.Location = forms.Location(p)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		h := forms.Write(absent[name])
		form.DropStatistics(h.Parameters)
		created = append(created, h)
	}
	if err := c.createPartitions(ctx, forms, created); err != nil {
		return err
	}
	if err := c.alterPartitions(ctx, forms, changed); err != nil {
		return err
	}
	return c.dropPartitions(ctx, t, slices.DeleteFunc(slices.Sorted(maps.Keys(e.removed)), func(name string) bool {
		_, added := e.added[name]
		return added
	}))
}

// holdsPartitions reports whether the metastore has partitions where they were said to be.
func (c *Client) holdsPartitions(ctx context.Context, forms form.Partitions, sent []*hms.Partition) bool {
	places := map[string]string{}
	for _, h := range sent {
		name, _ := form.PartitionName(forms.Table, h.Values)
		places[form.HiveName(name)] = form.Location(h.Sd.Location)
	}
	found, _ := c.fetch(ctx, forms.Table.Database, forms.Table.Name, slices.Collect(maps.Keys(places)))
	return len(found) == len(sent) && !slices.ContainsFunc(found, func(h *hms.Partition) bool {
		p, _ := forms.Read(h)
		return forms.Location(p) != places[form.HiveName(p.Name)]
	})
}

func (c *Client) createPartitions(ctx context.Context, forms form.Partitions, all []*hms.Partition) error {
	for some := range slices.Chunk(all, batchSize) {
		if err := c.change(ctx, func(ctx context.Context, hive api) error {
			_, err := hive.AddPartitionsReq(ctx, &hms.AddPartitionsRequest{DbName: forms.Table.Database, TblName: forms.Table.Name, Parts: some, IfNotExists: true})
			return err
		}, func() bool { return c.holdsPartitions(ctx, forms, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) alterPartitions(ctx context.Context, forms form.Partitions, all []*hms.Partition) error {
	for some := range slices.Chunk(all, batchSize) {
		for _, h := range some {
			form.Touch(h.Parameters)
		}
		if err := c.change(ctx, func(ctx context.Context, hive api) error {
			return hive.AlterPartitionsWithEnvironmentContext(ctx, forms.Table.Database, forms.Table.Name, some, environment())
		}, func() bool { return c.holdsPartitions(ctx, forms, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) dropPartitions(ctx context.Context, t *metastore.Table, names []string) error {
	for some := range slices.Chunk(names, batchSize) {
		if err := c.change(ctx, func(ctx context.Context, hive api) error {
			_, err := hive.DropPartitionsReq(ctx, &hms.DropPartitionsRequest{
				DbName: t.Database, TblName: t.Name, Parts: &hms.RequestPartsSpec{Names: some}, DeleteData: new(false), IfExists: true,
			})
			return err
		}, func() bool {
			left, err := c.fetch(ctx, t.Database, t.Name, some)
			return len(left) == 0 && err == nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// followTable moves the entries of the partitions in a renamed table's old folder to its new one. Hive's are all absolute.
func (c *Client) followTable(ctx context.Context, t *metastore.Table, from string) error {
	names, err := c.partitionNames(ctx, t, nil, unlimited)
	if err != nil {
		return err
	}
	all, err := c.fetch(ctx, t.Database, t.Name, names)
	if err != nil {
		return err
	}
	var moved []*hms.Partition
	for _, h := range all {
		if rest, within := strings.CutPrefix(form.Location(h.Sd.Location), from+"/"); within {
			h.Sd.Location, moved = t.Location+"/"+rest, append(moved, h)
		}
	}
	return c.alterPartitions(ctx, form.PartitionsOf(t), moved)
}
