package session

import (
	"path"
	"slices"
	"strings"
	"time"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
)

func checkPartitioned(t *metastore.Table) error {
	if t.Partitions == 0 {
		return sqlerr.InvalidPartitionOperation.Sub("PARTITION_SCHEMA_IS_EMPTY").Errorf("%s is not partitioned.", quoted(t))
	}
	return nil
}

func partitionNotFound(t *metastore.Table, name string) error {
	return sqlerr.PartitionsNotFound.Errorf("%s has no partition %s. SHOW PARTITIONS lists them.", quoted(t), name)
}

func partitionExists(t *metastore.Table, name string) error {
	return sqlerr.PartitionsAlreadyExist.Errorf("%s has the partition %s already.", quoted(t), name)
}

func partitionIndex(partitions []metastore.Partition, name string) int {
	return slices.IndexFunc(partitions, func(p metastore.Partition) bool { return p.Name == name })
}

func (r *run) partitions(t *metastore.Table) ([]metastore.Partition, error) {
	return await(r, func() ([]metastore.Partition, error) { return r.store().Partitions(r.ctx, t) })
}

// partition finds the one partition that spec names.
func (r *run) partition(t *metastore.Table, spec ast.PartitionSpec) (metastore.Partition, error) {
	name, err := r.partitionName(t, spec)
	if err != nil {
		return metastore.Partition{}, err
	}
	p, err := await(r, func() (*metastore.Partition, error) { return r.store().Partition(r.ctx, t, name) })
	if p != nil {
		return *p, nil
	}
	return metastore.Partition{}, firstError(err, partitionNotFound(t, name))
}

// updatePartitions changes a table's partitions, given those that it has.
func (r *run) updatePartitions(t *metastore.Table, change func(*metastore.Tx, []metastore.Partition) error) error {
	return r.update(func(tx *metastore.Tx) error {
		if _, err := r.reread(tx.Reader, t); err != nil {
			return err
		}
		existing, err := tx.Partitions(r.ctx, t)
		if err != nil {
			return err
		}
		return change(tx, existing)
	})
}

func (r *run) addPartitions(t *metastore.Table, s *ast.AddPartitions) error {
	added := make([]metastore.Partition, len(s.Partitions))
	for i, p := range s.Partitions {
		name, err := r.partitionName(t, p.Spec)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(p.Spec, func(v ast.PartitionValue) bool { return v.Value == "" && !v.Null }) {
			return sqlerr.Unclassified.Errorf("A partition's value cannot be empty. Rows with an empty one are in the partition of NULL.")
		}
		added[i] = metastore.Partition{Name: name, CreatedMs: time.Now().UnixMilli()}
		if p.Location != nil {
			if added[i].Location, err = locationWithin(t.Location, *p.Location); err != nil {
				return err
			}
		}
	}
	return r.updatePartitions(t, func(tx *metastore.Tx, existing []metastore.Partition) error {
		for _, p := range added {
			if partitionIndex(existing, p.Name) >= 0 && !s.IfNotExists {
				return partitionExists(t, p.Name)
			}
			if err := r.addPartition(tx, t, p); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *run) dropPartitions(t *metastore.Table, s *ast.DropPartitions) (err error) {
	filters := make([]partitionFilter, len(s.Partitions))
	for i, spec := range s.Partitions {
		if filters[i], err = r.partitionFilter(t, spec); err != nil {
			return err
		}
	}
	var dropped []metastore.Partition
	if err := r.updatePartitions(t, func(tx *metastore.Tx, existing []metastore.Partition) error {
		for _, filter := range filters {
			matched := slices.DeleteFunc(slices.Clone(existing), func(p metastore.Partition) bool { return !filter.matches(p.Name) })
			if len(matched) == 0 && !s.IfExists {
				return partitionNotFound(t, filter.name(t))
			}
			dropped = append(dropped, matched...)
		}
		return r.deletePartitions(tx, t, dropped)
	}); err != nil || t.Kind != metastore.Managed {
		return err
	}
	root, err := storage.Locate(t.Location)
	for _, p := range dropped {
		// A folder that the user named may hold files that are not this table's.
		if err == nil && p.Location == "" {
			err = r.deleteFiles(root.Join(p.Name).String(), t)
		}
	}
	return err
}

func (r *run) deletePartitions(tx *metastore.Tx, t *metastore.Table, partitions []metastore.Partition) error {
	for _, p := range partitions {
		if err := tx.DeletePartition(r.ctx, t, p.Name); err != nil {
			return err
		}
	}
	return nil
}

// replacePartition changes a partition's entry, and leaves its files where they are.
func (r *run) replacePartition(t *metastore.Table, old, next metastore.Partition) error {
	return r.updatePartitions(t, func(tx *metastore.Tx, existing []metastore.Partition) error {
		if next.Name != old.Name && partitionIndex(existing, next.Name) >= 0 {
			return partitionExists(t, next.Name)
		}
		return r.swapPartition(tx, t, old.Name, next)
	})
}

func (r *run) swapPartition(tx *metastore.Tx, t *metastore.Table, old string, next metastore.Partition) error {
	if err := tx.DeletePartition(r.ctx, t, old); err != nil {
		return err
	}
	return r.addPartition(tx, t, next)
}

// renamePartition moves a managed partition's files as a write does, so that it is whole or absent.
func (r *run) renamePartition(t *metastore.Table, s *ast.RenamePartition) error {
	old, err := r.partition(t, s.From)
	if err != nil {
		return err
	}
	next := old
	if next.Name, err = r.partitionName(t, s.To); err != nil {
		return err
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	from := root.Join(old.Name)
	if old.Location != "" {
		return r.replacePartition(t, old, next)
	} else if t.Kind != metastore.Managed {
		next.Location = from.String()
		return r.replacePartition(t, old, next)
	}
	return r.commitFiles(root, nil, func(tx *metastore.Tx) (*storage.Moves, error) {
		existing, err := tx.Partitions(r.ctx, t)
		if partitionIndex(existing, next.Name) >= 0 || err != nil {
			return nil, firstError(err, partitionExists(t, next.Name))
		}
		files, err := storage.List(r.ctx, from)
		if err != nil {
			return nil, err
		}
		moves := &storage.Moves{Prune: []string{from.Path}}
		for _, f := range files {
			moves.Publish = append(moves.Publish, storage.Move{From: f.Path, To: root.Join(next.Name, strings.TrimPrefix(f.Path, from.Path)).Path})
		}
		return moves, r.swapPartition(tx, t, old.Name, next)
	})
}

// repair makes the catalog's partitions those of the table's folders.
func (r *run) repair(s *ast.RepairTable) error {
	t, err := r.table(s.Table, "MSCK REPAIR TABLE")
	if err != nil {
		return err
	}
	if t.Partitions == 0 {
		return sqlerr.NotAPartitionedTable.Errorf("%s is not partitioned, so it has no partitions to recover.", quoted(t))
	}
	root, err := storage.Locate(t.Location)
	if err != nil {
		return err
	}
	var found []metastore.Partition
	if s.Add {
		if found, err = await(r, func() ([]metastore.Partition, error) { return r.findPartitions(t, root, nil) }); err != nil {
			return err
		}
	}
	return r.updatePartitions(t, func(tx *metastore.Tx, existing []metastore.Partition) error {
		taken := map[string]bool{}
		var gone []metastore.Partition
		for _, p := range existing {
			at, err := partitionLocation(root, p)
			if err != nil {
				return err
			}
			if taken[at.String()] = true; s.Drop && at.Absent(r.ctx) {
				gone = append(gone, p)
			}
		}
		for _, p := range found {
			if taken[p.Location] {
				continue // a renamed partition of an external table keeps its folder
			}
			if p.Location == root.Join(p.Name).String() {
				p.Location = ""
			}
			if err := r.addPartition(tx, t, p); err != nil {
				return err
			}
		}
		return r.deletePartitions(tx, t, gone)
	})
}

// findPartitions returns the partition folders at and below one that keys lead to, each with its location.
func (r *run) findPartitions(t *metastore.Table, at storage.Location, keys []storage.PartitionKey) ([]metastore.Partition, error) {
	if len(keys) == t.Partitions {
		return []metastore.Partition{{Name: storage.PartitionName(keys), Location: at.String(), CreatedMs: time.Now().UnixMilli()}}, nil
	}
	if at.Absent(r.ctx) {
		return nil, nil
	}
	entries, err := at.FS.ReadDir(r.ctx, at.Path)
	if err != nil {
		return nil, err
	}
	var found []metastore.Partition
	column := t.PartitionColumns()[len(keys)].Name
	for _, e := range entries {
		key, ok := storage.ParsePartitionKey(e.Name)
		if !e.IsDir || storage.Hidden(e.Name) {
			continue
		} else if !ok || !r.sameName(key.Column, column) {
			r.op.logf("WARNING: skipped the folder %s, whose name does not start with %s=", path.Join(at.Path, e.Name), column)
			continue
		}
		below, err := r.findPartitions(t, at.Join(e.Name), append(slices.Clip(keys), storage.PartitionKey{Column: column, Value: key.Value}))
		if err != nil {
			return nil, err
		}
		found = append(found, below...)
	}
	return found, nil
}

func (r *run) showPartitions(s *ast.ShowPartitions) (*Rows, error) {
	t, err := r.table(s.Table, "SHOW PARTITIONS")
	if err != nil {
		return nil, err
	}
	filter, err := r.partitionFilter(t, s.Partition)
	if err := firstError(checkPartitioned(t), err); err != nil {
		return nil, err
	}
	partitions, err := r.partitions(t)
	rows := newRows("partition")
	for _, p := range partitions {
		if filter.matches(p.Name) {
			rows.add(p.Name)
		}
	}
	return rows, err
}
