package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"skep/exec/vector"
	"skep/metastore"
	"skep/pool"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/iceberg"
	"skep/storage/lake"
)

func transformOf(t *ast.Transform) *lake.Transform {
	if t == nil {
		return nil
	}
	return &lake.Transform{Name: cmp.Or(t.Function, lake.Identity), Number: t.Number, Column: t.Column.Parts, As: t.As}
}

// hidePartitions gives a new Iceberg table its partitioning. A partition column with a type is a further column.
func (r *run) hidePartitions(def *lake.Definition, s *ast.CreateTable, partitions []ast.ColumnDef) error {
	for _, p := range partitions {
		if p.Type != nil && s.Query != nil {
			return errors.New("With AS SELECT, PARTITIONED BY names columns of the query and gives no types.")
		} else if p.Type != nil {
			def.Columns = append(def.Columns, p.Field)
		}
		def.Hidden = append(def.Hidden, *transformOf(cmp.Or(p.Transform, &ast.Transform{Column: ast.Name{Parts: []string{p.Name}}})))
	}
	if b := s.Buckets; b != nil && (len(b.Columns) > 1 || len(b.SortedBy) > 0) {
		return sqlerr.Unsupported("buckets of several columns, or sorted ones, in an Iceberg table")
	} else if b != nil {
		def.Hidden = append(def.Hidden, lake.Transform{Name: "bucket", Number: b.Count, Column: b.Columns})
	}
	return r.checkDistinctFields(def.Columns)
}

// transformsOf returns the partitioning of a table that the statement has opened, unless its PartitionedBy says all.
func (r *run) transformsOf(t *metastore.Table) []lake.Transform {
	if l := r.reading.lakes[t.ID]; isIceberg(t) && l != nil && len(t.PartitionedBy) == 0 {
		return l.Definition().Hidden
	}
	return nil
}

func spelled(transforms []lake.Transform) (texts []string) {
	for _, t := range transforms {
		texts = append(texts, t.String())
	}
	return texts
}

// addTransforms adds their section to the rows of DESCRIBE.
func (r *run) addTransforms(rows *Rows, t *metastore.Table) {
	var facts []fact
	for i, text := range spelled(r.transformsOf(t)) {
		facts = append(facts, fact{fmt.Sprint("Part ", i), text})
	}
	if facts != nil {
		rows.addSection("# Partitioning", facts)
	}
}

func recordOf(f storage.File) *iceberg.Record { return f.Record.(*iceberg.Record) }

// constantColumns returns the partition columns that every listed file has one value of.
func constantColumns(l *lakeTable) []int {
	return slices.DeleteFunc(partitionedAsIs(l.Definition()), func(column int) bool {
		return slices.ContainsFunc(l.files, func(f storage.File) bool { _, constant := recordOf(f).Constant(column); return !constant })
	})
}

func (r *run) planIcebergOverwrite(w *lakeWrite, static partitionMatch, dynamic bool) {
	def := w.base.Definition()
	w.replaces = func() ([]storage.File, error) {
		files, err := r.lakeFiles(w.table, w.base)
		if err != nil {
			return nil, err
		} else if dynamic {
			return r.inWrittenPartitions(w, files)
		}
		var replaced []storage.File
		for _, f := range files {
			if all, some := holdsPartition(f, def, static); all {
				replaced = append(replaced, f)
			} else if some {
				return nil, sqlerr.UnsupportedFeature.Sub("TABLE_OPERATION").Errorf(
					"%s is from before the table was partitioned so, and may have rows of other partitions. Use INSERT INTO ... REPLACE WHERE. Nothing was changed.", f.Path)
			}
		}
		w.claims = func(f storage.File) bool { _, some := holdsPartition(f, def, static); return some }
		return replaced, nil
	}
}

// holdsPartition reports whether all of a file's rows have the values, and whether some may.
func holdsPartition(f storage.File, def lake.Definition, values partitionMatch) (all, some bool) {
	all = true
	for k, wanted := range values {
		column := partitionedAsIs(def)[k]
		value, constant := recordOf(f).Constant(column)
		if constant && !value.Identical(wanted) || !wanted.IsNull() && f.Record.Excludes([]storage.Bound{{Column: column, Min: wanted, Max: wanted}}) {
			return false, false
		}
		all = all && constant
	}
	return all, true
}

// inWrittenPartitions returns the files that a dynamic overwrite replaces.
func (r *run) inWrittenPartitions(w *lakeWrite, files []storage.File) ([]storage.File, error) {
	written, whole := map[string]bool{}, len(w.base.Definition().Hidden) == 0
	for _, f := range w.change.Added {
		id, err := w.tx.(*iceberg.Transaction).PartitionID(f)
		if err != nil {
			return nil, err
		}
		written[id] = true
	}
	w.claims = func(f storage.File) bool { return whole && len(written) > 0 || written[recordOf(f).PartitionID()] }
	if !whole && slices.ContainsFunc(files, func(f storage.File) bool { return recordOf(f).Outdated() }) {
		r.warn("as in Spark, a dynamic overwrite keeps the files from before the table's partitioning changed; rewrite_data_files with rewrite-all renews them")
	}
	return slices.DeleteFunc(slices.Clone(files), func(f storage.File) bool { return !w.claims(f) }), nil
}

// filesWithRows returns the files that have a row of which a condition is true.
func (r *run) filesWithRows(t *metastore.Table, l *lakeTable, where ast.Expr) ([]storage.File, error) {
	target, err := r.rowTarget(t, l)
	if err != nil {
		return nil, err
	}
	scan := r.scanAll(t, target.Copied.(*storage.FileTable))
	number := len(scan.Cols) - 1
	cond, err := r.analyzer().Condition(where, scan.Cols[:number])
	if err != nil {
		return nil, err
	}
	var numbers []types.Value
	err = r.execute(&plan.Aggregate{Input: &plan.Filter{Input: scan, Cond: cond}, Keys: plan.Pass(scan.Cols[number:])}, func(_ *pool.Task, b *vector.Batch) error {
		for row := range b.N {
			numbers = append(numbers, b.Cols[0].Cell(row).Value())
		}
		return nil
	})
	slices.SortFunc(numbers, func(a, b types.Value) int { return cmp.Compare(a.Int(), b.Int()) })
	files := make([]storage.File, len(numbers))
	for i, n := range numbers {
		files[i] = l.files[n.Int()]
	}
	return files, err
}
