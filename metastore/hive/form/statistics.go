package form

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/metastore"
	"skep/sql/types"
)

const (
	statisticsPrefix = "spark.sql.statistics."
	columnPrefix     = statisticsPrefix + "colStats."
	// keyAccurate lets Hive answer a query from the statistics alone.
	keyAccurate = "COLUMN_STATS_ACCURATE"
)

func isStatistic(key string) bool {
	return strings.HasPrefix(key, statisticsPrefix) ||
		slices.Contains([]string{keyAccurate, "numFiles", "numFilesErasureCoded", "numRows", "rawDataSize", "totalSize"}, key)
}

// DropStatistics removes them from a partition's parameters, and reports whether it had any.
func DropStatistics(parameters map[string]string) bool {
	before := len(parameters)
	maps.DeleteFunc(parameters, func(key, _ string) bool { return isStatistic(key) })
	return len(parameters) < before
}

func (p properties) number(key string) int64 {
	n, _ := strconv.ParseInt(p[key], 10, 64)
	return n
}

// statistics prefers Spark's to Hive's.
func (p properties) statistics() *metastore.Statistics {
	if p[statisticsPrefix+"totalSize"] == "" {
		stats := &metastore.Statistics{Bytes: p.number("totalSize")}
		if rows := p.number("numRows"); rows > 0 {
			stats.Rows = &rows
		} else if stats.Bytes <= 0 && p[keyAccurate] == "" {
			return nil
		}
		return stats
	}
	stats := &metastore.Statistics{Bytes: p.number(statisticsPrefix + "totalSize")}
	if p[statisticsPrefix+"numRows"] != "" {
		stats.Rows = new(p.number(statisticsPrefix + "numRows"))
	}
	columns := p.within(columnPrefix)
	for key := range columns {
		name, ok := strings.CutSuffix(key, ".version")
		if !ok {
			continue
		} else if stats.Columns == nil {
			stats.Columns = map[string]metastore.ColumnStatistics{}
		}
		stats.Columns[name] = metastore.ColumnStatistics{
			Min: columns[name+".min"], Max: columns[name+".max"], Nulls: columns.number(name + ".nullCount"), Distinct: columns.number(name + ".distinctCount"),
			AverageLength: columns.number(name + ".avgLen"), MaxLength: columns.number(name + ".maxLen"),
		}
	}
	return stats
}

func (p properties) putStatistics(t *metastore.Table) {
	stats := t.Statistics
	if stats == nil {
		return
	}
	put := func(key string, n int64) { p[key] = strconv.FormatInt(n, 10) }
	if put(statisticsPrefix+"totalSize", stats.Bytes); stats.Rows != nil {
		put(statisticsPrefix+"numRows", *stats.Rows)
	}
	for _, column := range t.Columns {
		c, known := stats.Columns[column.Name]
		if !known {
			continue
		}
		prefix := columnPrefix + column.Name + "."
		for key, n := range map[string]int64{"version": 2, "nullCount": c.Nulls, "distinctCount": c.Distinct, "avgLen": c.AverageLength, "maxLen": c.MaxLength} {
			put(prefix+key, n)
		}
		// Skep has a timestamp as text in some session's zone, and Spark would take it for UTC.
		if kind := column.Type.Kind; column.Type.IsNumeric() || kind == types.KindDate || kind == types.KindBoolean {
			p.putUnlessEmpty(prefix+"min", c.Min)
			p.putUnlessEmpty(prefix+"max", c.Max)
		}
	}
}
