package storage

import (
	"errors"
	"slices"
	"strings"

	"skep/sql/sqlerr"
	"skep/sql/types"
)

// SameName compares the names of columns.
func SameName(a, b string, caseSensitive bool) bool {
	return a == b || !caseSensitive && strings.EqualFold(a, b)
}

// MergeSchemas returns the columns of all files that state their own, in the order in which they first appear.
func MergeSchemas(files []File, caseSensitive bool, schemaOf func(File) (*types.Type, error)) ([]types.Field, error) {
	merged := types.StructOf()
	for _, file := range files {
		own, err := schemaOf(file)
		if err != nil {
			return nil, err
		}
		if merged, err = mergeTypes(merged, own, caseSensitive); err != nil {
			return nil, sqlerr.CannotMergeSchemas.Errorf("The schema of %s does not fit those of the files before it: %w", file.Path, err)
		}
	}
	return merged.Fields, nil
}

func mergeTypes(a, b *types.Type, caseSensitive bool) (merged *types.Type, err error) {
	switch {
	case a.Equal(b):
		return a, nil
	case a.Kind != b.Kind:
	case a.Unbound().Equal(b.Unbound()):
		return a.Unbound(), nil
	case a.Kind == types.KindDecimal && a.Scale == b.Scale:
		return types.DecimalOf(max(a.Precision, b.Precision), a.Scale), nil
	case a.Kind == types.KindArray || a.Kind == types.KindMap && a.Key.Equal(b.Key):
		merged = &types.Type{Kind: a.Kind, Key: a.Key}
		merged.Elem, err = mergeTypes(a.Elem, b.Elem, caseSensitive)
		return merged, err
	case a.Kind == types.KindStruct:
		fields := slices.Clone(a.Fields)
		for _, field := range b.Fields {
			at := slices.IndexFunc(a.Fields, func(known types.Field) bool { return SameName(known.Name, field.Name, caseSensitive) })
			if at < 0 {
				fields = append(fields, field)
			} else if fields[at].Type, err = mergeTypes(fields[at].Type, field.Type, caseSensitive); err != nil {
				return nil, err
			}
		}
		return types.StructOf(fields...), nil
	}
	return nil, errors.New("a column is " + a.String() + " in one and " + b.String() + " in another.")
}
