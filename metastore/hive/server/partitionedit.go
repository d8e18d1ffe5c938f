package server

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"skep/metastore"
	"skep/metastore/hive/form"
)

func addPartition(ctx context.Context, tx *metastore.Tx, t *metastore.Table, p metastore.Partition) error {
	return tx.AddPartition(ctx, t, p, metastore.SortKey(t, form.Texts(p.Name)))
}

func replacePartition(ctx context.Context, tx *metastore.Tx, forms form.Partitions, old metastore.Partition, given *hms.Partition) error {
	next, err := forms.Read(given)
	if next.CreatedMs = old.CreatedMs; err != nil || reflect.DeepEqual(old, next) {
		return err
	}
	return cmp.Or(tx.DeletePartition(ctx, forms.Table, old.Name), addPartition(ctx, tx, forms.Table, next))
}

// onTable changes a table's partitions in one transaction.
func (h *handler) onTable(ctx context.Context, db, name string, change func(*metastore.Tx, form.Partitions, *doomed) error) error {
	return h.drop(ctx, func(tx *metastore.Tx, folders *doomed) error {
		t, err := table(ctx, tx, db, name)
		if err != nil {
			return err
		}
		return change(tx, form.PartitionsOf(t), folders)
	})
}

func (h *handler) AddPartitionsReq(ctx context.Context, request *hms.AddPartitionsRequest) (*hms.AddPartitionsResult_, error) {
	result := &hms.AddPartitionsResult_{Partitions: []*hms.Partition{}}
	return result, asInvalidObject(h.onTable(ctx, request.DbName, request.TblName, func(tx *metastore.Tx, forms form.Partitions, _ *doomed) error {
		for _, given := range request.Parts {
			p, err := forms.Read(given)
			if err != nil {
				return err
			}
			switch old, err := tx.Partition(ctx, forms.Table, p.Name); {
			case err != nil || old != nil && !request.IfNotExists:
				return cmp.Or[error](err, &hms.AlreadyExistsException{Message: "Partition already exists: " + form.HiveName(p.Name)})
			case old != nil:
				continue
			}
			p.CreatedMs = time.Now().UnixMilli()
			if err := cmp.Or(h.makeFolder(ctx, forms.Location(p)), addPartition(ctx, tx, forms.Table, p)); err != nil {
				return err
			} else if request.NeedResult_ {
				result.Partitions = append(result.Partitions, forms.Write(p))
			}
		}
		return nil
	}))
}

func (h *handler) AddPartitions(ctx context.Context, given []*hms.Partition) (int32, error) {
	for _, p := range given {
		if p.DbName != given[0].DbName || p.TableName != given[0].TableName {
			return 0, invalid("The partitions are of several tables")
		}
	}
	if len(given) == 0 {
		return 0, nil
	}
	_, err := h.AddPartitionsReq(ctx, &hms.AddPartitionsRequest{DbName: given[0].DbName, TblName: given[0].TableName, Parts: given})
	return int32(len(given)), err
}

func (h *handler) AddPartition(ctx context.Context, given *hms.Partition) (*hms.Partition, error) {
	added, err := h.AddPartitionsReq(ctx, &hms.AddPartitionsRequest{DbName: given.DbName, TblName: given.TableName, Parts: []*hms.Partition{given}, NeedResult_: true})
	if err != nil {
		return nil, err
	}
	return added.Partitions[0], nil
}

func (h *handler) AddPartitionWithEnvironmentContext(ctx context.Context, given *hms.Partition, _ *hms.EnvironmentContext) (*hms.Partition, error) {
	return h.AddPartition(ctx, given)
}

func (h *handler) AlterPartitions(ctx context.Context, db, name string, all []*hms.Partition) error {
	return asInvalidOperation(h.onTable(ctx, db, name, func(tx *metastore.Tx, forms form.Partitions, _ *doomed) error {
		for _, given := range all {
			old, err := existingPartition(ctx, tx, forms.Table, given.Values)
			if err != nil {
				return err
			}
			given.Sd = cmp.Or(given.Sd, forms.Write(old).Sd)
			given.Sd.Location = cmp.Or(given.Sd.Location, forms.Location(old))
			if err := replacePartition(ctx, tx, forms, old, given); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (h *handler) AlterPartitionsWithEnvironmentContext(ctx context.Context, db, name string, all []*hms.Partition, _ *hms.EnvironmentContext) error {
	return h.AlterPartitions(ctx, db, name, all)
}

func (h *handler) AlterPartition(ctx context.Context, db, name string, given *hms.Partition) error {
	return h.AlterPartitions(ctx, db, name, []*hms.Partition{given})
}

func (h *handler) AlterPartitionWithEnvironmentContext(ctx context.Context, db, name string, given *hms.Partition, _ *hms.EnvironmentContext) error {
	return h.AlterPartition(ctx, db, name, given)
}

// RenamePartition moves a managed table's partition to the folder of Hive's name, where Spark looks for it.
func (h *handler) RenamePartition(ctx context.Context, db, name string, values []string, given *hms.Partition) error {
	return asInvalidOperation(h.onTable(ctx, db, name, func(tx *metastore.Tx, forms form.Partitions, _ *doomed) error {
		t := forms.Table
		old, err := existingPartition(ctx, tx, t, values)
		if err != nil {
			return err
		}
		if taken, err := partition(ctx, tx, t, given.Values); taken != nil || err != nil {
			return cmp.Or(err, exists("The partition %q", given.Values))
		}
		next := forms.Write(old)
		if next.Values = given.Values; isManaged(t) {
			next.Sd.Location = ""
		}
		p, err := forms.Read(next)
		if err := cmp.Or(err, replacePartition(ctx, tx, forms, old, next)); err != nil {
			return err
		}
		return h.moveFolder(ctx, tx, t, forms.Location(old), forms.Location(p))
	}))
}

func (h *handler) DropPartitionsReq(ctx context.Context, request *hms.DropPartitionsRequest) (*hms.DropPartitionsResult_, error) {
	result := &hms.DropPartitionsResult_{Partitions: []*hms.Partition{}}
	if len(request.Parts.Exprs) > 0 {
		return nil, failed(errors.New("Skep's metastore drops partitions by their names, not by Hive's expressions"))
	}
	return result, h.onTable(ctx, request.DbName, request.TblName, func(tx *metastore.Tx, forms form.Partitions, folders *doomed) error {
		deletes := request.GetDeleteData() && isManaged(forms.Table)
		for _, name := range request.Parts.Names {
			p, err := existingPartition(ctx, tx, forms.Table, form.Values(name))
			if _, missing := errors.AsType[*hms.NoSuchObjectException](err); missing && request.IfExists {
				continue
			} else if err == nil {
				err = h.dropPartition(ctx, tx, forms, p, deletes, folders)
			}
			if err != nil {
				return err
			} else if request.NeedResult_ {
				result.Partitions = append(result.Partitions, forms.Write(p))
			}
		}
		return nil
	})
}

// dropPartition deletes no folder outside the table's, which may hold files that are not its own.
func (h *handler) dropPartition(ctx context.Context, tx *metastore.Tx, forms form.Partitions, p metastore.Partition, deletes bool, folders *doomed) (err error) {
	if deletes && strings.HasPrefix(forms.Location(p), forms.Table.Location+"/") {
		err = h.doom(ctx, tx, folders, forms.Location(p), forms.Table)
	}
	return cmp.Or(err, tx.DeletePartition(ctx, forms.Table, p.Name))
}

func (h *handler) DropPartition(ctx context.Context, db, name string, values []string, deleteData bool) (bool, error) {
	err := h.onTable(ctx, db, name, func(tx *metastore.Tx, forms form.Partitions, folders *doomed) error {
		p, err := existingPartition(ctx, tx, forms.Table, values)
		if err != nil {
			return err
		}
		return h.dropPartition(ctx, tx, forms, p, deleteData && isManaged(forms.Table), folders)
	})
	return err == nil, err
}

func (h *handler) DropPartitionWithEnvironmentContext(ctx context.Context, db, name string, values []string, deleteData bool, _ *hms.EnvironmentContext) (bool, error) {
	return h.DropPartition(ctx, db, name, values, deleteData)
}
