package server

import (
	"context"
	"slices"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

// choice makes, for a table, the test of a partition's values.
type choice func(*metastore.Table) (func(values []string) bool, error)

// withValues chooses by the leading values, of which an empty one is any.
func withValues(wanted []string) choice {
	return func(t *metastore.Table) (func([]string) bool, error) {
		if len(wanted) > t.Partitions {
			return nil, &hms.MetaException{Message: "There are more values than partition columns"}
		}
		return func(values []string) bool {
			return slices.EqualFunc(wanted, values[:len(wanted)], func(w, v string) bool { return w == "" || w == v })
		}, nil
	}
}

func withFilter(text string) choice {
	return func(t *metastore.Table) (func([]string) bool, error) { return parseFilter(text, t.PartitionColumns()) }
}

// choose returns up to limit partitions, or all if that is negative.
func (h *handler) choose(ctx context.Context, db, name string, by choice, limit int16) (*metastore.Table, []metastore.Partition, error) {
	t, err := table(ctx, h.Store, db, name)
	if err != nil {
		return nil, nil, err
	}
	keep, err := by(t)
	if err != nil {
		return nil, nil, failed(err)
	}
	all, err := h.Store.Partitions(ctx, t)
	if all = slices.DeleteFunc(all, func(p metastore.Partition) bool { return !keep(form.Values(p.Name)) }); limit >= 0 {
		all = all[:min(len(all), int(limit))]
	}
	return t, all, failed(err)
}

func written(t *metastore.Table, partitions []metastore.Partition, err error) ([]*hms.Partition, error) {
	if err != nil {
		return nil, failed(err)
	}
	all, forms := make([]*hms.Partition, len(partitions)), form.PartitionsOf(t)
	for i, p := range partitions {
		all[i] = forms.Write(p)
	}
	return all, nil
}

func (h *handler) GetPartitionNamesPs(ctx context.Context, db, name string, values []string, limit int16) ([]string, error) {
	_, partitions, err := h.choose(ctx, db, name, withValues(values), limit)
	names := make([]string, len(partitions))
	for i, p := range partitions {
		names[i] = form.HiveName(p.Name)
	}
	return names, err
}

func (h *handler) GetPartitionNames(ctx context.Context, db, name string, limit int16) ([]string, error) {
	return h.GetPartitionNamesPs(ctx, db, name, nil, limit)
}

func (h *handler) GetPartitionsPs(ctx context.Context, db, name string, values []string, limit int16) ([]*hms.Partition, error) {
	return written(h.choose(ctx, db, name, withValues(values), limit))
}

func (h *handler) GetPartitionsPsWithAuth(ctx context.Context, db, name string, values []string, limit int16, _ string, _ []string) ([]*hms.Partition, error) {
	return h.GetPartitionsPs(ctx, db, name, values, limit)
}

func (h *handler) GetPartitions(ctx context.Context, db, name string, limit int16) ([]*hms.Partition, error) {
	return h.GetPartitionsPs(ctx, db, name, nil, limit)
}

func (h *handler) GetPartitionsWithAuth(ctx context.Context, db, name string, limit int16, _ string, _ []string) ([]*hms.Partition, error) {
	return h.GetPartitions(ctx, db, name, limit)
}

func (h *handler) GetPartitionsByFilter(ctx context.Context, db, name, filter string, limit int16) ([]*hms.Partition, error) {
	return written(h.choose(ctx, db, name, withFilter(filter), limit))
}

func (h *handler) GetNumPartitionsByFilter(ctx context.Context, db, name, filter string) (int32, error) {
	_, partitions, err := h.choose(ctx, db, name, withFilter(filter), -1)
	return int32(len(partitions)), err
}

// partition returns the one with Hive's values, or nil.
func partition(ctx context.Context, from metastore.CatalogReader, t *metastore.Table, values []string) (*metastore.Partition, error) {
	name, err := form.PartitionName(t, values)
	if err != nil {
		return nil, err
	}
	return from.Partition(ctx, t, name)
}

func existingPartition(ctx context.Context, from metastore.CatalogReader, t *metastore.Table, values []string) (metastore.Partition, error) {
	p, err := partition(ctx, from, t, values)
	if p != nil {
		return *p, nil
	} else if err == nil {
		err = notFound("%s.%s has no partition with the values %q", t.Database, t.Name, values)
	}
	return metastore.Partition{}, failed(err)
}

func (h *handler) GetPartitionsByNames(ctx context.Context, db, name string, names []string) ([]*hms.Partition, error) {
	t, err := table(ctx, h.Store, db, name)
	var found []metastore.Partition
	for i := 0; i < len(names) && err == nil; i++ {
		var p *metastore.Partition
		if p, err = partition(ctx, h.Store, t, form.Values(names[i])); p != nil {
			found = append(found, *p)
		}
	}
	return written(t, found, err)
}

func (h *handler) GetPartition(ctx context.Context, db, name string, values []string) (*hms.Partition, error) {
	t, err := table(ctx, h.Store, db, name)
	if err != nil {
		return nil, err
	}
	p, err := existingPartition(ctx, h.Store, t, values)
	if err != nil {
		return nil, err
	}
	return form.PartitionsOf(t).Write(p), nil
}

func (h *handler) GetPartitionWithAuth(ctx context.Context, db, name string, values []string, _ string, _ []string) (*hms.Partition, error) {
	return h.GetPartition(ctx, db, name, values)
}

func (h *handler) GetPartitionByName(ctx context.Context, db, name, partition string) (*hms.Partition, error) {
	return h.GetPartition(ctx, db, name, form.Values(partition))
}

// PartitionNameHasValidCharacters allows all, as Hive does by default.
func (h *handler) PartitionNameHasValidCharacters(context.Context, []string, bool) (bool, error) {
	return true, nil
}
