package delta

import (
	"slices"
	"strings"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/lake"
)

func columnExists(name string) error {
	return sqlerr.ColumnAlreadyExists.Errorf("There would be two columns named %s. Delta ignores letter case.", types.Quote(name))
}

func noColumn(path ...string) error {
	return sqlerr.UnresolvedColumn.Sub("WITHOUT_SUGGESTION").Errorf("The table has no column or field %s. DESCRIBE lists them.", types.Quote(strings.Join(path, ".")))
}

// structAt returns the struct that a path names, or nil. The words element, key and value lead into arrays and maps.
func (t *dataType) structAt(path []string) *dataType {
	for _, name := range path {
		if i := indexOf(t.Fields, name); i >= 0 {
			t = &t.Fields[i].Type
		} else if t = map[string]*dataType{"element": t.Element, "key": t.Key, "value": t.Value}[strings.ToLower(name)]; t == nil {
			return nil
		}
	}
	if t.Type != "struct" {
		return nil
	}
	return t
}

func (t *transaction) EditColumn(e lake.ColumnEdit) error {
	if (e.Drop || e.Rename != "") && t.mode == "" {
		return sqlerr.DeltaNeedsColumnMapping.Errorf(
			"Dropping or renaming a column needs column mapping: ALTER TABLE ... SET TBLPROPERTIES ('%s' = 'name').", mappingMode)
	}
	return t.edit(func(d *draft) error {
		last := len(e.Path) - 1
		parent, name := d.schema.structAt(e.Path[:last]), e.Path[last]
		if parent == nil {
			return noColumn(e.Path[:last]...)
		}
		if e.Add != nil {
			added, err := fieldsOf([]types.Field{{Name: name, Type: e.Add}})
			if err != nil {
				return err
			} else if indexOf(parent.Fields, name) >= 0 {
				return columnExists(name)
			}
			parent.Fields = append(parent.Fields, added...)
		}
		i, partition := indexOf(parent.Fields, name), -1
		if i < 0 {
			return noColumn(e.Path...)
		} else if last == 0 {
			partition = slices.IndexFunc(d.PartitionColumns, func(column string) bool { return strings.EqualFold(column, name) })
		}
		if e.Drop && (partition >= 0 || len(parent.Fields) == 1 || last == 0 && len(parent.Fields) == len(d.PartitionColumns)+1) {
			return sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf("%s cannot be dropped: it is a partition column, or the last other one.", types.Quote(name))
		}
		if e.Rename != "" && partition >= 0 {
			d.PartitionColumns[partition] = e.Rename
		}
		return parent.editField(i, e)
	})
}

func (t *dataType) editField(i int, e lake.ColumnEdit) error {
	f := t.Fields[i]
	if t.Fields = slices.Delete(t.Fields, i, i+1); e.Drop {
		return nil
	}
	if e.Rename != "" {
		if f.Name = e.Rename; indexOf(t.Fields, f.Name) >= 0 {
			return columnExists(f.Name)
		}
	}
	if e.Comment != nil {
		f.note("comment", quote(*e.Comment))
	}
	if e.NotNull != nil {
		f.Nullable = !*e.NotNull
	}
	if e.First {
		i = 0
	} else if e.After != "" {
		if i = indexOf(t.Fields, e.After) + 1; i == 0 {
			return noColumn(e.After)
		}
	}
	t.Fields = slices.Insert(t.Fields, i, f)
	return nil
}
