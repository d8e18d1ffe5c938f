package iceberg

import (
	"slices"
	"strconv"
	"strings"

	"skep/sql/sqlerr"
)

const maxFormatVersion = 2

// The keys of a table's properties.
const (
	formatVersionKey = "format-version"
	commentKey       = "comment"
	encryptionKey    = "encryption.key-id"
	nameMappingKey   = "schema.name-mapping.default"
	codecKey         = "write.parquet.compression-codec"
	metricsKey       = "write.metadata.metrics."
	gcKey            = "gc.enabled"
	maxAgeKey        = "history.expire.max-snapshot-age-ms"
	minSnapshotsKey  = "history.expire.min-snapshots-to-keep"
)

// checkHonoured fails for a property that tells writers to do what this one does not.
func checkHonoured(key, value string) error {
	switch {
	case key == "write.format.default" && !strings.EqualFold(value, "parquet"), key == encryptionKey, key == "write.location-provider.impl",
		slices.Contains([]string{"write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"}, key):
		return sqlerr.Unsupported("writing to an Iceberg table whose property %s is '%s'", key, value)
	}
	return nil
}

// checkProperty fails for a value that a statement must not give.
func checkProperty(key, value string) error {
	valid := true
	switch {
	case key == maxAgeKey, key == minSnapshotsKey:
		n, err := strconv.ParseInt(value, 10, 64)
		valid = err == nil && n > 0
	case key == gcKey:
		valid = strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	case key == metricsKey+"default", strings.HasPrefix(key, metricsKey+"column."):
		_, valid = parseMetricsMode(value)
	case strings.HasPrefix(key, "write.") && strings.HasSuffix(key, ".isolation-level"):
		valid = strings.EqualFold(value, "serializable") || strings.EqualFold(value, "snapshot")
	}
	if !valid {
		return sqlerr.IcebergInvalidArgument.Errorf("The table property %s cannot be '%s'.", key, value)
	}
	return checkHonoured(key, value)
}
