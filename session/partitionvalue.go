package session

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

func partitionTexts(name string) []string {
	var texts []string
	for _, key := range storage.ParsePartitionName(name) {
		texts = append(texts, key.Value)
	}
	return texts
}

func partitionLocation(root storage.Location, p metastore.Partition) (storage.Location, error) {
	if p.Location == "" {
		return root.Join(p.Name), nil
	}
	return storage.Locate(p.Location)
}

func partitionURI(t *metastore.Table, p metastore.Partition) string {
	return cmp.Or(p.Location, t.Location+"/"+p.Name)
}

// cast converts a constant as ANSI mode does.
func (r *run) cast(e *plan.Expr, to *types.Type) (types.Value, error) {
	e, err := coerce.Explicit(e, to, plan.CastANSI, r.env)
	if err != nil {
		return types.Null, err
	}
	return r.env.Library.Fold(e)
}

// partitionValue reads the text of a folder's name. The empty text is NULL.
func (r *run) partitionValue(text string, column types.Field) (types.Value, error) {
	if text == "" || column.Type.Kind == types.KindVoid {
		return types.Null, nil
	}
	if column.Type.Kind == types.KindString {
		return types.StringValue(text), nil
	}
	return r.cast(plan.String(text), column.Type)
}

// setPartitionValues reads the folders' texts as the columns of schema at the given positions. -1 is no column.
func (r *run) setPartitionValues(found *storage.Discovery, schema []metastore.Column, positions []int, yield func() error) error {
	columns := make([]types.Field, len(positions))
	for k, i := range positions {
		if columns[k].Type = types.String; i >= 0 {
			columns[k] = schema[i].Field
		}
	}
	parsed := map[string][]types.Value{}
	for i := 0; i < len(found.Files) && len(columns) > 0; i++ {
		key := strings.Join(found.Values[i], "\x00")
		for k := len(parsed[key]); k < len(columns); k++ {
			value, err := r.partitionValue(found.Values[i][k], columns[k])
			if err != nil {
				return sqlerr.InvalidPartitionValue.Errorf("The partition column %s is %s, and cannot hold '%s' from the path %s.",
					types.Quote(columns[k].Name), columns[k].Type, found.Values[i][k], found.Files[i].Path)
			}
			parsed[key] = append(parsed[key], value)
		}
		found.Files[i].Partition = parsed[key]
		if err := yield(); err != nil {
			return err
		}
	}
	return nil
}

var (
	wholeText     = regexp.MustCompile(`^[+-]?0*([0-9]{1,38})$`)
	doubleText    = regexp.MustCompile(`^[+-]?(NaN|Infinity|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?[dDfF]?)$`)
	dateText      = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)
	timestampText = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9])?$`)
)

// typeOfText returns the narrowest type that Spark infers for a partition's value.
func (r *run) typeOfText(text string) *types.Type {
	candidate := types.String
	n, notLong := strconv.ParseInt(text, 10, 64)
	switch whole := wholeText.FindStringSubmatch(text); {
	case text == "":
		return types.Void
	case notLong == nil && n == int64(int32(n)):
		return types.Int
	case notLong == nil:
		return types.BigInt
	case whole != nil:
		return types.DecimalOf(len(whole[1]), 0)
	case doubleText.MatchString(text):
		candidate = types.Double
	case dateText.MatchString(text):
		candidate = types.Date
	case timestampText.MatchString(text):
		candidate = types.Timestamp
	}
	if _, err := r.partitionValue(text, types.Field{Type: candidate}); err != nil {
		return types.String
	}
	return candidate
}

// inferPartitionType returns a type for column k of values that loses none of them.
func (r *run) inferPartitionType(values [][]string, k int) *types.Type {
	if !r.settings.Bool(conf.InferPartitions) {
		return types.String
	}
	common, seen := types.Void, map[string]bool{}
	for _, row := range values {
		if seen[row[k]] {
			continue
		}
		seen[row[k]] = true
		t := r.typeOfText(row[k])
		long := func(t *types.Type) bool { return t.Kind == types.KindBigInt || t.Kind == types.KindDecimal }
		if long(t) && common.IsFloating() || t.IsFloating() && long(common) {
			return types.String
		}
		if common = coerce.WiderWithoutStrings(common, t, r.env); common == nil {
			return types.String
		}
	}
	return common
}

// partitionFilter is the constants of a PARTITION clause, by position among the partition columns,
// each spelled as a write would spell it.
type partitionFilter map[int]string

func (f partitionFilter) matches(name string) bool {
	texts := partitionTexts(name)
	for k, text := range f {
		if texts[k] != text {
			return false
		}
	}
	return true
}

func (r *run) partitionFilter(t *metastore.Table, spec ast.PartitionSpec) (partitionFilter, error) {
	filter := partitionFilter{}
	for _, given := range spec {
		k := r.indexOf(t.PartitionColumns(), given.Column)
		if k < 0 {
			return nil, sqlerr.PartitionsNotFound.Errorf("%s is not a partition column of %s, which is partitioned by %v.",
				types.Quote(given.Column), quoted(t), columnNames(t.PartitionColumns()))
		}
		if given.Dynamic {
			continue
		}
		filter[k] = ""
		if column := t.PartitionColumns()[k]; !given.Null && given.Value != storage.NullPartition {
			value, err := r.partitionValue(given.Value, column.Field)
			if err == nil {
				value, err = r.cast(plan.Literal(column.Type.Unbound(), value), types.String)
			}
			if err != nil {
				return nil, err
			}
			filter[k] = padded(value.Str(), column.Type)
		}
	}
	return filter, nil
}

// padded fills a CHAR value up to its length, as a write does.
func padded(text string, t *types.Type) string {
	if t.Bound != types.Char || text == "" {
		return text
	}
	return text + strings.Repeat(" ", max(0, t.Length-len([]rune(text))))
}

// partitionName returns the name of the one partition that spec gives all values of.
func (r *run) partitionName(t *metastore.Table, spec ast.PartitionSpec) (string, error) {
	filter, err := r.partitionFilter(t, spec)
	if err != nil {
		return "", err
	}
	if len(filter) < t.Partitions {
		return "", sqlerr.Unclassified.Errorf("Give a value for each partition column of %s: %v.", quoted(t), columnNames(t.PartitionColumns()))
	}
	return filter.name(t), nil
}

func (f partitionFilter) name(t *metastore.Table) string {
	var keys []storage.PartitionKey
	for k, column := range t.PartitionColumns() {
		if text, given := f[k]; given {
			keys = append(keys, storage.PartitionKey{Column: column.Name, Value: text})
		}
	}
	return storage.PartitionName(keys)
}
