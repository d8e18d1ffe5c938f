package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/lake"
)

// Repartition drops one partition field and adds another; either may be nil. Files that are there keep their partitions.
func (t *Transaction) Repartition(drop, add *lake.Transform) error {
	t.edits.partition, t.edits.repartitions = partitionFields(t.spec()), true
	if drop != nil {
		wanted, err := partitionField(t.fields, *drop)
		i := slices.IndexFunc(t.edits.partition, func(f ice.PartitionField) bool {
			named := drop.Name == lake.Identity && strings.EqualFold(f.Name, strings.Join(drop.Column, "."))
			return !isVoid(f) && (named || err == nil && sameValues(f, wanted))
		})
		if i < 0 {
			return sqlerr.IcebergInvalidArgument.Errorf("The table is not partitioned by %s. DESCRIBE tells how it is.", drop)
		}
		t.dropPartitionField(i)
	}
	if add != nil {
		if err := t.addPartitionField(t.fields, *add); err != nil {
			return err
		}
	}
	return t.reshape()
}

func sameValues(a, b ice.PartitionField) bool {
	return a.SourceID() == b.SourceID() && a.Transform.Equals(b.Transform)
}

// partitionField returns one that has no id yet.
func partitionField(fields []ice.NestedField, t lake.Transform) (ice.PartitionField, error) {
	transform, suffix, err := parseTransform(t)
	if err != nil {
		return ice.PartitionField{}, err
	}
	source, names := ice.NestedField{Type: withParts(nil, fields)}, []string(nil)
	for _, name := range t.Column {
		i := indexOf(partsOf(source.Type), name)
		if i < 0 || !isStruct(source.Type) {
			return ice.PartitionField{}, noColumn(t.Column...)
		}
		source = partsOf(source.Type)[i]
		names = append(names, source.Name)
	}
	if partsOf(source.Type) != nil || !transform.CanTransform(source.Type) {
		return ice.PartitionField{}, sqlerr.InvalidPartitionColumnDataType.Errorf("The table cannot be partitioned by %s, since that column is a %s.", t, source.Type.Type())
	}
	return ice.PartitionField{SourceIDs: []int{source.ID}, Name: cmp.Or(t.As, strings.Join(names, ".")+suffix), Transform: transform}, nil
}

// inVersion1 says that partition fields go by their positions, so that none can leave.
func (t *Transaction) inVersion1() bool {
	return t.edits.version == 1 || t.edits.version == 0 && t.meta.Version() == 1
}

func (t *Transaction) dropPartitionField(i int) {
	if f := &t.edits.partition[i]; !t.inVersion1() {
		t.edits.partition = slices.Delete(t.edits.partition, i, i+1)
	} else if !isVoid(*f) {
		f.Name, f.Transform = fmt.Sprintf("%s_%d", f.Name, f.FieldID), ice.VoidTransform{}
	}
}

func (t *Transaction) addPartitionField(fields []ice.NestedField, transform lake.Transform) error {
	added, err := partitionField(fields, transform)
	if err != nil {
		return err
	}
	if transform.As == "" && transform.Number > 0 && !t.edits.afresh {
		added.Name += fmt.Sprint("_", transform.Number)
	}
	for _, f := range t.edits.partition {
		_, byTime := f.Transform.(ice.TimeTransform)
		if _, alsoByTime := added.Transform.(ice.TimeTransform); sameValues(f, added) || f.Name == added.Name || byTime && alsoByTime && f.SourceID() == added.SourceID() {
			return sqlerr.IcebergInvalidArgument.Errorf("The table has the partition field %s already, so it cannot have %s too.", types.Quote(f.Name), transform)
		}
	}
	for _, spec := range t.specs {
		for _, f := range spec.Fields() {
			if sameValues(f, added) && f.Name == added.Name && !t.inVersion1() {
				added.FieldID = f.FieldID
			}
		}
	}
	if added.FieldID == 0 {
		t.edits.lastPartition++
		added.FieldID = t.edits.lastPartition
	}
	t.edits.partition = append(t.edits.partition, added)
	return nil
}
