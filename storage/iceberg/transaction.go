package iceberg

import (
	"context"
	"maps"
	"slices"
	"strconv"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/lake"
)

// Transaction is a table's next metadata, in the making.
type Transaction struct {
	*shape // as it will be
	base   *Snapshot
	intent lake.Intent
	edits  edits

	restored *table.Snapshot // or nil
}

// edits is what a transaction changes of a definition.
type edits struct {
	id            uuid.UUID // of a new table
	afresh        bool      // the table starts without rows or ancestors
	version       int       // 0 keeps the format's
	fields        []ice.NestedField
	lastField     fieldIDs
	partition     []ice.PartitionField
	repartitions  bool
	lastPartition int
	properties    map[string]*string
}

func (s *Snapshot) Begin(intent lake.Intent) (lake.Transaction, error) {
	t := &Transaction{shape: s.shape, base: s, intent: intent}
	t.edits = edits{lastPartition: ice.PartitionDataIDStart - 1, properties: map[string]*string{}}
	if s.metadata == nil {
		t.edits.id, t.edits.version = uuid.New(), maxFormatVersion
		return t, nil
	}
	t.edits.lastField = fieldIDs(s.meta.LastColumnID())
	if last := s.meta.LastPartitionSpecID(); last != nil {
		t.edits.lastPartition = max(t.edits.lastPartition, *last)
	}
	for _, spec := range s.specs {
		t.edits.lastPartition = max(t.edits.lastPartition, spec.LastAssignedFieldID())
	}
	return t, nil
}

// checkWritable fails if new files would not be as the table asks.
func (s *shape) checkWritable() error {
	for _, key := range slices.Sorted(maps.Keys(s.properties)) {
		if err := checkHonoured(key, s.properties[key]); err != nil {
			return err
		}
	}
	return nil
}

// Arrange says where new rows go.
func (t *Transaction) Arrange(layout *storage.Layout) error {
	if f := findField(t.fields, func(f ice.NestedField) bool {
		_, fixed := f.Type.(ice.FixedType)
		return fixed || f.Type.Equals(ice.UUIDType{})
	}); f != nil {
		return sqlerr.Unsupported("writing Iceberg's type %s, which %s has", f.Type, types.Quote(f.Name))
	}
	r, err := t.router()
	if layout.Folder = dataFolder; !t.spec().IsUnpartitioned() {
		layout.Router = r
	}
	if err != nil {
		return err
	}
	return t.checkWritable()
}

// PartitionID is that of the Record which a new file will have.
func (t *Transaction) PartitionID(w *storage.Written) (string, error) {
	r, err := t.router()
	if err != nil {
		return "", err
	}
	values, err := r.values(w.Key)
	if err != nil {
		return "", err
	}
	_, id, err := partitionOf(t.spec(), values)
	return id, err
}

func (t *Transaction) Checks() (checks []lake.Check) {
	for _, f := range t.fields {
		checks = append(checks, requiredChecks(f, types.Quote(f.Name), types.Quote(f.Name), func(holds string) string { return holds })...)
	}
	return checks
}

// redefinition returns the commit of the edits alone.
func (t *Transaction) redefinition(base *Metadata) *Commit {
	c, e := &Commit{Base: base}, t.edits
	add := func(updates ...table.Update) { c.updates = append(c.updates, updates...) }
	const lastAdded = -1
	if base == nil {
		c.requirements = []table.Requirement{table.AssertCreate()}
		add(table.NewAssignUUIDUpdate(e.id), table.NewSetLocationUpdate(t.base.root.String()))
	} else {
		c.requirements = []table.Requirement{
			table.AssertTableUUID(base.table.TableUUID()), table.AssertCurrentSchemaID(base.table.CurrentSchema().ID),
			table.AssertDefaultSpecID(base.table.DefaultPartitionSpec()), table.AssertLastAssignedFieldID(base.table.LastColumnID()),
		}
	}
	if e.version > 0 {
		add(table.NewUpgradeFormatVersionUpdate(e.version))
	}
	if e.fields != nil {
		var identifiers []int
		if !e.afresh {
			identifiers = t.base.schema.IdentifierFieldIDs
		}
		add(table.NewAddSchemaUpdate(ice.NewSchemaWithIdentifiers(0, append([]int{}, identifiers...), e.fields...)), table.NewSetCurrentSchemaUpdate(lastAdded))
	}
	if e.repartitions {
		add(table.NewAddPartitionSpecUpdate(new(ice.NewPartitionSpec(e.partition...)), false), table.NewSetDefaultSpecUpdate(lastAdded))
		if base != nil && base.table.LastPartitionSpecID() != nil {
			c.requirements = append(c.requirements, table.AssertLastAssignedPartitionID(*base.table.LastPartitionSpecID()))
		}
	}
	if e.afresh {
		add(table.NewAddSortOrderUpdate(new(table.UnsortedSortOrder)), table.NewSetDefaultSortOrderUpdate(lastAdded))
	}
	set, removed := ice.Properties{}, []string{}
	for key, value := range e.properties {
		if value == nil {
			removed = append(removed, key)
		} else {
			set[key] = *value
		}
	}
	if len(set) > 0 {
		add(table.NewSetPropertiesUpdate(set))
	}
	if len(removed) > 0 {
		add(table.NewRemovePropertiesUpdate(removed))
	}
	return c
}

// reshape makes the edits show.
func (t *Transaction) reshape() error {
	meta, err := t.redefinition(t.base.metadata).apply()
	if err != nil {
		return sqlerr.IcebergInvalidArgument.Errorf("Iceberg does not allow this definition: %w", err)
	}
	next, err := newShape(meta, meta.CurrentSchema())
	if err == nil {
		t.shape = next
	}
	return err
}

// Define keeps the table's other properties and its earlier snapshots, as Iceberg's replacement of a table does.
func (t *Transaction) Define(def lake.Definition) (err error) {
	e := &t.edits
	for _, key := range slices.Sorted(maps.Keys(def.Properties)) {
		if err := t.setProperty(key, new(def.Properties[key])); err != nil {
			return err
		}
	}
	if def.Comment != "" {
		e.properties[commentKey] = &def.Comment
	}
	if e.fields, err = e.lastField.fields(def.Columns); err != nil {
		return err
	}
	for i, f := range e.fields { // the earlier specs then still find their columns
		if k := indexOf(t.fields, f.Name); k >= 0 && t.fields[k].Type.Equals(f.Type) {
			e.fields[i].ID = t.fields[k].ID
		}
	}
	if e.afresh, e.repartitions = true, true; t.base.metadata != nil {
		e.partition = partitionFields(t.spec())
		for i := range slices.Backward(e.partition) {
			t.dropPartitionField(i)
		}
	}
	for _, kept := range e.partition {
		if findField(e.fields, func(f ice.NestedField) bool { return f.ID == kept.SourceID() }) == nil {
			source, _ := t.schema.FindColumnName(kept.SourceID())
			return sqlerr.IcebergInvalidArgument.Errorf("The table was partitioned by %s, which format version 1 cannot forget. Keep that column as it is, or set the property '%s'='2'.", types.Quote(source), formatVersionKey)
		}
	}
	for _, transform := range def.Hidden {
		if err := t.addPartitionField(e.fields, transform); err != nil {
			return err
		}
	}
	return t.reshape()
}

func (t *Transaction) SetComment(comment string) error {
	if comment == "" {
		return t.SetProperty(commentKey, nil)
	}
	return t.SetProperty(commentKey, &comment)
}

func (t *Transaction) setProperty(key string, value *string) error {
	switch {
	case value == nil:
	case key == formatVersionKey:
		version, err := strconv.Atoi(*value)
		if t.edits.version = version; err != nil || version < 1 || version > maxFormatVersion {
			return sqlerr.Unsupported("Iceberg's format version %s", *value)
		}
		return nil
	default:
		if err := checkProperty(key, *value); err != nil {
			return err
		}
	}
	t.edits.properties[key] = value
	return nil
}

func (t *Transaction) SetProperty(key string, value *string) error {
	if err := t.setProperty(key, value); err != nil {
		return err
	}
	return t.reshape()
}

func (t *Transaction) SetCheck(string, string) error {
	return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf("An Iceberg table has no CHECK constraints.")
}

// Restore makes an ancestor the current snapshot. The definition stays.
func (t *Transaction) Restore(ctx context.Context, earlier lake.Snapshot) (restored, removed []storage.File, err error) {
	to := earlier.(*Snapshot)
	if !slices.ContainsFunc(t.ancestors(t.base.Version()), func(s table.Snapshot) bool { return s.SnapshotID == to.Version() }) {
		return nil, nil, sqlerr.IcebergInvalidArgument.Errorf("The table cannot go back to snapshot %d, which is not an ancestor of its current one.", to.Version())
	}
	if f := findField(t.fields, func(f ice.NestedField) bool {
		then, existed := to.schema.FindFieldByID(f.ID)
		return f.Required && (existed && !then.Required || !existed && indexOf(t.fields, f.Name) >= 0)
	}); f != nil {
		return nil, nil, sqlerr.IcebergInvalidArgument.Errorf("%s is NOT NULL, and was not at snapshot %d. Drop that first.", types.Quote(f.Name), to.Version())
	}
	t.restored = to.at
	d, err := compare(ctx, t.base, to)
	if err != nil {
		return nil, nil, err
	}
	back, err := discover(d.added)
	if err != nil {
		return nil, nil, err
	}
	gone, err := discover(d.lost)
	if err != nil {
		return nil, nil, err
	}
	return back.Files, gone.Files, nil
}

// Tidy has nothing to do: a commit joins small manifests itself.
func (t *Transaction) Tidy(context.Context) error { return nil }
