package iceberg

import (
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/lake"
)

func columnExists(name string) error {
	return sqlerr.ColumnAlreadyExists.Errorf("There would be two columns or partition fields named %s.", types.Quote(name))
}

func noColumn(path ...string) error {
	return sqlerr.UnresolvedColumn.Sub("WITHOUT_SUGGESTION").Errorf("The table has no column or field %s. DESCRIBE lists them.", types.Quote(strings.Join(path, ".")))
}

func cannotChange(e lake.ColumnEdit, why string) error {
	return sqlerr.NotSupportedChangeColumn.Errorf("%s cannot be changed so: %s.", types.Quote(strings.Join(e.Path, ".")), why)
}

func (t *Transaction) EditColumn(e lake.ColumnEdit) error {
	edited, err := t.editWithin(withParts(nil, t.fields), e.Path, e)
	if err != nil {
		return err
	}
	fields := partsOf(edited)
	byID := func(id int) *ice.NestedField {
		return findField(fields, func(f ice.NestedField) bool { return f.ID == id })
	}
	for _, f := range partitionFields(t.spec()) {
		if byID(f.SourceID()) == nil {
			return cannotChange(e, "the partition field "+types.Quote(f.Name)+" needs it")
		} else if slices.ContainsFunc(fields, func(c ice.NestedField) bool { return c.Name == f.Name && c.ID != f.SourceID() }) {
			return columnExists(f.Name)
		}
	}
	if slices.ContainsFunc(t.schema.IdentifierFieldIDs, func(id int) bool { return byID(id) == nil || !byID(id).Required }) {
		return cannotChange(e, "it identifies the table's rows")
	}
	t.edits.fields = fields
	return t.reshape()
}

// editWithin follows path, in which the words element, key and value lead into lists and maps.
func (t *Transaction) editWithin(parent ice.Type, path []string, e lake.ColumnEdit) (_ ice.Type, err error) {
	parts := slices.Clone(partsOf(parent))
	if len(path) == 1 && e.Add != nil && isStruct(parent) {
		added, err := t.edits.lastField.fields([]types.Field{{Name: path[0], Type: e.Add}})
		if err != nil {
			return nil, err
		} else if indexOf(parts, path[0]) >= 0 {
			return nil, columnExists(path[0])
		}
		parts = append(parts, added...)
	}
	_, isMap := parent.(*ice.MapType)
	switch i := indexOf(parts, path[0]); {
	case i < 0:
		err = noColumn(e.Path...)
	case isMap && i == 0:
		err = cannotChange(e, "it is of a map's key")
	case len(path) > 1:
		parts[i].Type, err = t.editWithin(parts[i].Type, path[1:], e)
	case !isStruct(parent) && (e.Add != nil || e.Drop || e.Rename != "" || e.First || e.After != "" || e.Comment != nil):
		err = cannotChange(e, "it is not a field of a struct")
	case e.Drop && len(parts) == 1:
		err = cannotChange(e, "it is the only one")
	default:
		parts, err = editField(parts, i, e)
	}
	if err != nil {
		return nil, err
	}
	return withParts(parent, parts), nil
}

func editField(fields []ice.NestedField, i int, e lake.ColumnEdit) (_ []ice.NestedField, err error) {
	f := fields[i]
	if fields = slices.Delete(fields, i, i+1); e.Drop {
		return fields, nil
	}
	if e.Rename != "" {
		if f.Name = e.Rename; indexOf(fields, f.Name) >= 0 {
			return nil, columnExists(f.Name)
		}
	}
	if e.Retype != nil {
		if f.Type, err = promoted(f, e); err != nil {
			return nil, err
		}
	}
	if e.Comment != nil {
		f.Doc = *e.Comment
	}
	if e.NotNull != nil {
		f.Required = *e.NotNull
	}
	if e.First {
		i = 0
	} else if e.After != "" {
		if i = indexOf(fields, e.After) + 1; i == 0 {
			return nil, noColumn(e.After)
		}
	}
	return slices.Insert(fields, i, f), nil
}

func promoted(f ice.NestedField, e lake.ColumnEdit) (ice.Type, error) {
	from, err := sqlType(f)
	switch to := e.Retype; {
	case err != nil || from.Equal(to):
		return f.Type, err
	case from.Kind == types.KindInt && to.Kind == types.KindBigInt, from.Kind == types.KindFloat && to.Kind == types.KindDouble,
		from.Kind == types.KindDecimal && to.Kind == from.Kind && to.Scale == from.Scale && to.Precision > from.Precision:
		return new(fieldIDs).typeOf(types.Field{Name: f.Name, Type: to})
	}
	return nil, cannotChange(e, "Iceberg widens only INT to BIGINT, FLOAT to DOUBLE, and a DECIMAL's precision")
}
