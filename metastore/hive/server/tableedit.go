package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/google/uuid"

	"skep/metastore"
	"skep/metastore/hive/form"
)

// home returns the default location of a table whose name must be free.
func home(ctx context.Context, tx *metastore.Tx, given *hms.Table) (string, error) {
	db, err := database(ctx, tx, given.DbName)
	if err := cmp.Or(err, checkName(given.TableName)); err != nil {
		return "", err
	}
	if old, err := lookUp(ctx, tx, db.Name, given.TableName); old != nil || err != nil {
		return "", cmp.Or(err, exists("Table %s.%s", db.Name, given.TableName))
	}
	given.DbName = db.Name
	return db.Location + "/" + strings.ToLower(given.TableName), nil
}

func (h *handler) CreateTable(ctx context.Context, given *hms.Table) error {
	if given.Sd == nil {
		return invalid("The table %s has no storage descriptor", given.TableName)
	} else if strings.EqualFold(given.Parameters["transactional"], "true") {
		return invalid("Skep's metastore keeps no Hive ACID tables")
	}
	return failed(h.Store.Update(ctx, func(tx *metastore.Tx) error {
		location, err := home(ctx, tx, given)
		if err != nil {
			return err
		}
		given.CreateTime, given.TableType = int32(time.Now().Unix()), cmp.Or(given.TableType, form.ManagedTable)
		if given.TableType != form.VirtualView {
			given.Sd.Location = cmp.Or(given.Sd.Location, location)
		}
		t := form.Table(given)
		if t.ID = uuid.NewString(); t.Location != "" && t.Location == form.Location(given.Sd.Location) {
			err = h.makeFolder(ctx, t.Location)
		}
		return cmp.Or(err, tx.PutTable(ctx, t))
	}))
}

func (h *handler) CreateTableWithEnvironmentContext(ctx context.Context, given *hms.Table, _ *hms.EnvironmentContext) error {
	return h.CreateTable(ctx, given)
}

func (h *handler) CreateTableReq(ctx context.Context, r *hms.CreateTableRequest) error {
	if len(r.PrimaryKeys)+len(r.ForeignKeys)+len(r.UniqueConstraints)+len(r.NotNullConstraints)+len(r.DefaultConstraints)+len(r.CheckConstraints) > 0 {
		return invalid("Skep's metastore keeps no constraints of Hive's")
	}
	return h.CreateTable(ctx, r.Table)
}

// isManaged reports whether clients take a table for managed, and so expect its folder to follow it.
func isManaged(t *metastore.Table) bool {
	return t.Kind == metastore.Managed && form.HiveTable(t).TableType == form.ManagedTable
}

func (h *handler) dropTable(ctx context.Context, tx *metastore.Tx, t *metastore.Table, deleteData bool, folders *doomed) (err error) {
	if deleteData && isManaged(t) {
		err = h.doom(ctx, tx, folders, t.Location, t)
	}
	return cmp.Or(err, tx.DeleteTable(ctx, t))
}

func (h *handler) DropTable(ctx context.Context, db, name string, deleteData bool) error {
	return h.drop(ctx, func(tx *metastore.Tx, folders *doomed) error {
		t, err := table(ctx, tx, db, name)
		if err != nil {
			return err
		}
		return h.dropTable(ctx, tx, t, deleteData, folders)
	})
}

func (h *handler) DropTableWithEnvironmentContext(ctx context.Context, db, name string, deleteData bool, _ *hms.EnvironmentContext) error {
	return h.DropTable(ctx, db, name, deleteData)
}

func (h *handler) AlterTable(ctx context.Context, db, name string, given *hms.Table) error {
	return h.AlterTableWithEnvironmentContext(ctx, db, name, given, nil)
}

// AlterTableWithCascade is AlterTable, as partitions here have no columns of their own.
func (h *handler) AlterTableWithCascade(ctx context.Context, db, name string, given *hms.Table, _ bool) error {
	return h.AlterTable(ctx, db, name, given)
}

func (h *handler) AlterTableReq(ctx context.Context, r *hms.AlterTableRequest) (*hms.AlterTableResponse, error) {
	return &hms.AlterTableResponse{}, h.AlterTableWithEnvironmentContext(ctx, r.DbName, r.TableName, r.Table, r.EnvironmentContext)
}

func (h *handler) AlterTableWithEnvironmentContext(ctx context.Context, db, name string, given *hms.Table, env *hms.EnvironmentContext) error {
	return asInvalidOperation(h.Store.Update(ctx, func(tx *metastore.Tx) error {
		old, err := table(ctx, tx, db, name)
		if err != nil {
			return err
		} else if given.Sd == nil {
			return invalid("The table %s has no storage descriptor", name)
		}
		was := form.HiveTable(old)
		if err := checkUnmodified(was, given, cmp.Or(env, &hms.EnvironmentContext{}).Properties); err != nil {
			return err
		}
		given.DbName, given.CreateTime, given.Sd.Location = databaseName(given.DbName), was.CreateTime, cmp.Or(given.Sd.Location, was.Sd.Location)
		renames, moves := given.DbName != old.Database || !strings.EqualFold(given.TableName, old.Name), false
		if renames {
			location, err := home(ctx, tx, given)
			if err != nil {
				return err
			}
			if moves = isManaged(old) && form.Location(given.Sd.Location) == form.Location(was.Sd.Location); moves {
				form.Relocate(given, location)
			}
		}
		next := form.Table(given)
		next.ID, next.CreatedMs = old.ID, old.CreatedMs
		if err := replaceTable(ctx, tx, old, next, moves); err != nil || !moves {
			return err
		}
		return h.moveFolder(ctx, tx, old, old.Location, next.Location)
	}))
}

// checkUnmodified also refuses a commit to an Iceberg table that does not follow the latest, since Skep's own take no lock.
func checkUnmodified(was, given *hms.Table, env map[string]string) error {
	key, expected := env[form.ExpectedKey], env[form.ExpectedValue]
	if latest := was.Parameters[form.KeyMetadata]; key == "" && latest != "" && given.Parameters[form.KeyMetadata] != latest {
		key, expected = form.KeyMetadata, given.Parameters[form.KeyPreviousMetadata]
	}
	if actual := was.Parameters[key]; key != "" && actual != expected {
		// Iceberg knows a conflict by these words.
		return fmt.Errorf("%s. The parameter value for key '%s' is '%s'. The expected value was '%s'", form.Modified, key, actual, expected)
	}
	return nil
}

// replaceTable keeps each partition's place and format as they were, unless the table's folder moves with them.
func replaceTable(ctx context.Context, tx *metastore.Tx, old, next *metastore.Table, moves bool) error {
	if (old.Kind == metastore.View) != (next.Kind == metastore.View) {
		return errors.New("a table cannot become a view, nor a view a table")
	} else if !slices.EqualFunc(old.PartitionColumns(), next.PartitionColumns(), func(a, b metastore.Column) bool {
		return strings.EqualFold(a.Name, b.Name) && a.Type.Unbound().Equal(b.Type.Unbound())
	}) {
		return invalid("The partition columns of %s cannot be changed", old.Name)
	}
	partitions, err := tx.Partitions(ctx, old)
	if err := cmp.Or(err, tx.PutTable(ctx, next)); err != nil {
		return err
	}
	before, after := form.PartitionsOf(old), form.PartitionsOf(next)
	for _, p := range partitions {
		h := before.Write(p)
		if rest, within := strings.CutPrefix(h.Sd.Location, old.Location+"/"); within && moves {
			h.Sd.Location = next.Location + "/" + rest
		}
		if err := replacePartition(ctx, tx, after, p, h); err != nil {
			return err
		}
	}
	return nil
}
