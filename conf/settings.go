package conf

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"skep/sql/sqlerr"
)

// Settings is a set of values over the registry's defaults. It is immutable, and its zero value holds the defaults.
type Settings struct{ values map[string]entry }

type entry struct{ written, canonical string }

// Get returns a value in its canonical spelling, or the default.
func (s Settings) Get(key string) string {
	if e, ok := s.values[key]; ok {
		return e.canonical
	}
	if def := Lookup(key); def != nil {
		return def.Default
	}
	return ""
}

// Written returns a value as it was given, or the default. It reports false if there is neither.
func (s Settings) Written(key string) (string, bool) {
	if e, ok := s.values[key]; ok {
		return e.written, true
	}
	value := s.Get(key)
	return value, value != ""
}

// Keys returns the keys that were set, sorted.
func (s Settings) Keys() []string { return slices.Sorted(maps.Keys(s.values)) }

// Bool returns a Bool setting.
func (s Settings) Bool(key string) bool { return s.Get(key) == "true" }

// Int returns an Int setting, or 0 if it is unset.
func (s Settings) Int(key string) int64 {
	n, _ := strconv.ParseInt(s.Get(key), 10, 64)
	return n
}

// Size returns a Size setting in bytes, or 0 if it is unset.
func (s Settings) Size(key string) int64 {
	n, _ := parseAmount(s.Get(key), sizeUnits)
	return n
}

// List returns the items of a setting that parts them by commas.
func (s Settings) List(key string) []string {
	var items []string
	for item := range strings.SplitSeq(s.Get(key), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Duration returns a Duration setting, or 0 if it is unset.
func (s Settings) Duration(key string) time.Duration {
	text := s.Get(key)
	if _, err := strconv.Atoi(text); err == nil && strings.HasPrefix(key, "hive.") && key != CookieAge && key != LoginTimeout && key != HiveTimeout {
		text += "ms" // Hive's other bare numbers are milliseconds
	}
	n, _ := parseAmount(text, durationUnits)
	return time.Duration(n)
}

// Configure returns s with a value given at the server's start.
func (s Settings) Configure(key, value string) (Settings, error) {
	canonical, err := check(key, value)
	if err != nil {
		return s, err
	}
	values := make(map[string]entry, len(s.values)+1)
	maps.Copy(values, s.values)
	values[key] = entry{value, canonical}
	return Settings{values}, nil
}

// Set returns s with a value given by a session.
func (s Settings) Set(key, value string) (Settings, error) {
	if definesCatalog(key) && s.Get(key) == value {
		return s, nil // tools repeat the server's catalogs in each session
	}
	if err := checkChangeable(key); err != nil {
		return s, err
	}
	return s.Configure(key, value)
}

// Reset returns s with key as it is in base.
func (s Settings) Reset(key string, base Settings) (Settings, error) {
	if err := checkChangeable(key); err != nil {
		return s, err
	}
	if e, ok := base.values[key]; ok {
		return s.Configure(key, e.written)
	}
	values := maps.Clone(s.values)
	delete(values, key)
	return Settings{values}, nil
}

func check(key, value string) (canonical string, err error) {
	def := Lookup(key)
	if def == nil {
		return value, checkUnregistered(key, value)
	}
	canonical, ok := def.canonical(value)
	if !ok {
		kind := "TYPE_MISMATCH"
		if def.Type == Choice {
			kind = "OUT_OF_RANGE_OF_OPTIONS"
		}
		return "", sqlerr.InvalidConfValue.Sub(kind).Errorf("%s takes %s, not '%s'.", key, def.Expects(), value)
	}
	if def.Scope == Pinned && canonical != def.Default {
		return "", sqlerr.Unsupported("the setting %s=%s; leave it unset", key, Redact(key, value))
	}
	return canonical, nil
}

func checkUnregistered(key, value string) error {
	switch {
	case strings.HasPrefix(key, "skep."):
		return sqlerr.InvalidConfValue.Errorf("There is no setting %s. SET -v lists the settings.", key)
	case strings.HasPrefix(key, CatalogPrefix):
		return checkCatalog(key, value)
	case strings.HasPrefix(key, "spark.sql.") && strings.Contains(strings.ToLower(key), "legacy") &&
		!strings.EqualFold(strings.TrimSpace(value), "false"):
		// Each of these switches brings back the answers of an older Spark.
		return sqlerr.Unsupported("the setting %s=%s; leave it unset", key, value)
	}
	return nil
}

// processPrefixes begin the settings of a Spark process, which Spark too refuses to change in a session.
var processPrefixes = []string{
	"spark.driver.", "spark.executor.", "spark.memory.", "spark.dynamicAllocation.", "spark.shuffle.",
	"spark.serializer", "spark.eventLog.", "spark.ui.", "spark.task.", "spark.network.", "spark.master", "spark.scheduler.mode",
}

func checkChangeable(key string) error {
	if slices.ContainsFunc(processPrefixes, func(p string) bool { return strings.HasPrefix(key, p) }) {
		return sqlerr.CannotModifyConfig.Errorf("%s belongs to the process. Give it with --conf when the server starts.", key)
	}
	if def := Lookup(key); def != nil && def.Scope == Static || definesCatalog(key) {
		return sqlerr.CannotModifyStaticConfig.Errorf("%s is static. Give it with --conf when the server starts.", key)
	}
	return nil
}

// Ignored reports whether key is a setting of Spark or Hive that has no effect here.
func Ignored(key string) bool {
	if def := Lookup(key); def != nil {
		return def.Scope == Inert
	}
	return strings.HasPrefix(key, "spark.") && !definesCatalog(key) || strings.HasPrefix(key, "hive.") || strings.HasPrefix(key, "javax.jdo.")
}

// Language returns the values that were set and that change what SQL text means. A view keeps them.
func (s Settings) Language() map[string]string {
	values := map[string]string{}
	for _, def := range languageSettings {
		if e, ok := s.values[def.Key]; ok {
			values[def.Key] = e.canonical
		}
	}
	return values
}
