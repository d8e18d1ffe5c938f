package session

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"skep/exec/vector"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

func (r *run) analyzeTables(s *ast.AnalyzeTables) error {
	db, err := r.namedDatabase(s.Database.Parts...)
	if err != nil {
		return err
	}
	tables, err := r.tablesIn(db.Name)
	for i := 0; i < len(tables) && err == nil; i++ {
		if t := &tables[i]; !isView(t) {
			err = r.analyze(t, nil, !s.NoScan)
		}
	}
	return err
}

// analyzeTable keeps statistics for a whole table, also when only a partition is named.
func (r *run) analyzeTable(s *ast.AnalyzeTable) error {
	t, err := r.tableOrView(s.Table)
	switch {
	case err != nil:
		return err
	case isTemporary(t):
		return sqlerr.ExpectPermanentViewNotTemp.Errorf("%s is a temporary view, which keeps no statistics.", quoted(t))
	case isView(t):
		return sqlerr.UnsupportedFeature.Sub("ANALYZE_VIEW").Errorf("%s is a view. Analyze the tables that it reads.", quoted(t))
	}
	if _, err := r.partitionFilter(t, s.Partition); err != nil {
		return err
	}
	var columns []metastore.Column
	if s.AllColumns {
		columns = t.Columns
	}
	for _, name := range s.Columns {
		i := r.indexOf(t.Columns, name)
		if i < 0 {
			return sqlerr.ColumnNotFound.Errorf("%s has no column %s. It has %v.", quoted(t), types.Quote(name), columnNames(t.Columns))
		}
		columns = append(columns, t.Columns[i])
	}
	for _, c := range columns {
		if c.Type.IsNested() || c.Type.Kind == types.KindVariant {
			return sqlerr.UnsupportedFeature.Sub("ANALYZE_UNSUPPORTED_COLUMN_TYPE").Errorf(
				"There are no statistics for %s, as %s is. Name the other columns after FOR COLUMNS.", c.Type, types.Quote(c.Name))
		}
	}
	return r.analyze(t, columns, !s.NoScan)
}

func (r *run) analyze(t *metastore.Table, columns []metastore.Column, scan bool) error {
	table, err := r.open(t, nil)
	if err != nil {
		return err
	}
	files, err := table.Listing.Files(storage.Selection{})
	if err != nil {
		return err
	}
	stats := &metastore.Statistics{Bytes: storage.TotalSize(files), Columns: map[string]metastore.ColumnStatistics{}}
	if old := t.Statistics; old != nil && old.Bytes == stats.Bytes {
		stats.Rows = old.Rows
		maps.Copy(stats.Columns, old.Columns)
	}
	if scan {
		row, err := r.aggregate(t, "count(*)")
		if err != nil {
			return err
		}
		stats.Rows = new(row[0].Int())
	}
	// A query for each column holds one set of distinct values at a time.
	for _, c := range columns {
		if stats.Columns[c.Name], err = r.columnStatistics(t, c); err != nil {
			return err
		}
	}
	if err := r.redefine(t, func(next *metastore.Table) error {
		next.Statistics = stats
		return nil
	}); err != nil {
		return err
	}
	return r.op.shield(false)
}

// aggregate returns the one row of a select list over t.
func (r *run) aggregate(t *metastore.Table, list string) ([]types.Value, error) {
	statement, err := parser.Parse("SELECT "+list+" FROM "+quoted(t), parser.Options{})
	if err != nil {
		return nil, sqlerr.Unplaced(err)
	}
	n, err := r.analyzer().Query(statement.(*ast.QueryStatement).Query)
	if err != nil {
		return nil, sqlerr.Unplaced(err)
	}
	return r.onlyRow(n)
}

func (r *run) columnStatistics(t *metastore.Table, c metastore.Column) (metastore.ColumnStatistics, error) {
	list, width := "count(*) - count(X), count(DISTINCT X), CAST(min(X) AS STRING), CAST(max(X) AS STRING)", vector.WidthOf(c.Type)
	if width == 0 {
		list = "count(*) - count(X), count(DISTINCT X), CAST(ceil(avg(length(X))) AS BIGINT), max(length(X))"
	}
	row, err := r.aggregate(t, strings.ReplaceAll(list, "X)", types.Quote(c.Name)+")"))
	if err != nil {
		return metastore.ColumnStatistics{}, err
	}
	stats := metastore.ColumnStatistics{Nulls: row[0].Int(), Distinct: row[1].Int(), AverageLength: row[2].Int(), MaxLength: row[3].Int()}
	if width > 0 {
		stats.Min, stats.Max, stats.AverageLength, stats.MaxLength = row[2].Str(), row[3].Str(), int64(width), int64(width)
	}
	return stats, nil
}

// statisticsText is a table's line in DESCRIBE EXTENDED, or empty.
func statisticsText(stats *metastore.Statistics) string {
	switch {
	case stats == nil:
		return ""
	case stats.Rows == nil:
		return fmt.Sprintf("%d bytes", stats.Bytes)
	}
	return fmt.Sprintf("%d bytes, %d rows", stats.Bytes, *stats.Rows)
}

// columnFacts are a column's statistics in DESCRIBE EXTENDED. Those that are unknown are empty.
func columnFacts(t *metastore.Table, column string) []fact {
	var c metastore.ColumnStatistics
	known := false
	if t.Statistics != nil {
		c, known = t.Statistics.Columns[column]
	}
	count := func(n int64) string {
		if !known {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	return []fact{
		{"min", c.Min}, {"max", c.Max}, {"num_nulls", count(c.Nulls)}, {"distinct_count", count(c.Distinct)},
		{"avg_col_len", count(c.AverageLength)}, {"max_col_len", count(c.MaxLength)}, {"histogram", ""},
	}
}

// distinctCounts returns what ANALYZE found for each of t's columns, and 0 where it has not looked.
func distinctCounts(t *metastore.Table) []float64 {
	if t.Statistics == nil {
		return nil
	}
	counts := make([]float64, len(t.Columns))
	for i, c := range t.Columns {
		counts[i] = float64(t.Statistics.Columns[c.Name].Distinct)
	}
	return counts
}
