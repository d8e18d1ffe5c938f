package delta

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"skep/sql/sqlerr"
	"skep/storage/parquet"
)

// The table properties that this package reads.
const (
	appendOnly         = "delta.appendOnly"
	changeFeed         = "delta.enableChangeDataFeed"
	checkpointInterval = "delta.checkpointInterval"
	codec              = "delta.parquet.compression.codec"
	constraintPrefix   = "delta.constraints."
	fileRetention      = "delta.deletedFileRetentionDuration"
	isolationLevel     = "delta.isolationLevel"
	mappingMode        = "delta.columnMapping.mode"
	maxColumnID        = "delta.columnMapping.maxColumnId"
	statsColumns       = "delta.dataSkippingNumIndexedCols"
	commitTimestamps   = "delta.enableInCommitTimestamps"
	timestampsSince    = "delta.inCommitTimestampEnablementVersion"
)

// lasting reports whether a property describes the table's past too, and so outlives a replacement or a restore.
func lasting(key string) bool {
	return key == mappingMode || key == maxColumnID || key == commitTimestamps || strings.HasPrefix(key, "delta.inCommitTimestamp")
}

func matching(pattern string) func(string) bool {
	return regexp.MustCompile(`^(?i:` + pattern + `)$`).MatchString
}

var (
	isFlag     = matching(`true|false`)
	isInterval = func(text string) bool { _, ok := parseInterval(text); return ok }
	isCodec    = func(text string) bool { _, err := parquet.New(parquet.Options{Compression: text}); return err == nil }
)

// settable has the properties that users may set, with a test of the value. Those without a constant are for other engines.
var settable = map[string]func(string) bool{
	appendOnly: isFlag, changeFeed: isFlag, checkpointInterval: matching(`[1-9]\d{0,8}`), codec: isCodec, fileRetention: isInterval,
	isolationLevel: matching(`Serializable|WriteSerializable`), mappingMode: matching(`none|name|id`), statsColumns: matching(`-1|\d{1,9}`),
	"delta.minReaderVersion": matching(`[1-3]`), "delta.minWriterVersion": matching(`[1-7]`),
	"delta.enableDeletionVectors": isFlag, "delta.logRetentionDuration": isInterval, "delta.enableExpiredLogCleanup": isFlag,
	"delta.autoOptimize.optimizeWrite": isFlag, "delta.autoOptimize.autoCompact": isFlag,
}

// checkProperty returns the key as Delta spells it.
func checkProperty(key string, value *string) (string, error) {
	if !strings.HasPrefix(strings.ToLower(key), "delta.") {
		return key, nil
	}
	for known, valid := range settable {
		if strings.EqualFold(key, known) && value != nil && !valid(*value) {
			return "", sqlerr.DeltaInvalidProperty.Errorf("The property %s cannot be '%s'.", known, *value)
		} else if strings.EqualFold(key, known) {
			return known, nil
		}
	}
	return "", sqlerr.Unsupported("setting or removing the property %s of a Delta table", key)
}

func (s *shape) flag(key string) bool {
	return strings.EqualFold(s.metadata.Configuration[key], "true")
}

func (s *shape) number(key string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(s.metadata.Configuration[key], 10, 64); err == nil {
		return n
	}
	return otherwise
}

var intervalUnits = map[string]time.Duration{
	"week": 7 * 24 * time.Hour, "day": 24 * time.Hour, "hour": time.Hour, "minute": time.Minute, "second": time.Second, "millisecond": time.Millisecond,
}

// parseInterval reads such as "interval 1 week 2 days".
func parseInterval(text string) (total time.Duration, ok bool) {
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval"))
	for i := 0; i+1 < len(words); i += 2 {
		n, err := strconv.ParseUint(words[i], 10, 32)
		unit := intervalUnits[strings.TrimSuffix(words[i+1], "s")]
		if err != nil || unit == 0 {
			return 0, false
		}
		total = time.Duration(min(float64(total)+float64(n)*float64(unit), 1<<62))
	}
	return total, len(words) > 0 && len(words)%2 == 0
}

func (s *shape) Retention() (time.Duration, error) {
	text := cmp.Or(s.metadata.Configuration[fileRetention], "1 week")
	retention, ok := parseInterval(text)
	if !ok {
		return 0, sqlerr.DeltaInvalidProperty.Errorf("The property %s is '%s', and not an interval such as '7 days'.", fileRetention, text)
	}
	return retention, nil
}
