// Package conf is the registry of settings, and reads them from flags and files.
package conf

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Type is the form of a setting's value.
type Type string

// The types.
const (
	Text     Type = "text"
	Bool     Type = "boolean"
	Int      Type = "integer"
	Size     Type = "size"     // 512m, 4g; a bare number is bytes
	Duration Type = "duration" // 500ms, 10min; a bare number is seconds
	Choice   Type = "choice"
)

// Scope says who may change a setting.
type Scope string

// The scopes.
const (
	Session Scope = "session" // any session, with SET
	Static  Scope = "static"  // only the server's start
	Pinned  Scope = "pinned"  // nobody: other values change Spark's answers in ways that are not built
	Inert   Scope = "inert"   // any session; it tunes a part of Spark that has no counterpart here
)

// Setting describes one key.
type Setting struct {
	Key     string
	Type    Type
	Scope   Scope
	Default string   // empty is unset
	Choices []string // of a Choice
	Meaning string
}

// Lookup returns a registered setting, or nil.
func Lookup(key string) *Setting { return byKey[key] }

// All returns the registered settings, sorted by key.
func All() []Setting {
	return slices.SortedFunc(slices.Values(registry), func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
}

var byKey = func() map[string]*Setting {
	index := make(map[string]*Setting, len(registry))
	for i := range registry {
		index[registry[i].Key] = &registry[i]
	}
	return index
}()

// canonical returns the one spelling of value that the engine reads, or false if it is not of the setting's type.
func (s *Setting) canonical(value string) (string, bool) {
	trimmed := strings.TrimSpace(value)
	var err error
	switch s.Type {
	case Bool:
		trimmed = strings.ToLower(trimmed)
		return trimmed, trimmed == "true" || trimmed == "false"
	case Choice:
		i := slices.IndexFunc(s.Choices, func(c string) bool { return strings.EqualFold(c, trimmed) })
		return s.Choices[max(i, 0)], i >= 0
	case Int:
		_, err = strconv.ParseInt(trimmed, 10, 64)
	case Size:
		_, err = parseAmount(trimmed, sizeUnits)
	case Duration:
		_, err = parseAmount(trimmed, durationUnits)
	case Text:
		return value, true
	}
	return trimmed, err == nil
}

// Expects describes the values that the setting takes.
func (s *Setting) Expects() string {
	switch s.Type {
	case Bool:
		return "true or false"
	case Choice:
		return "one of " + strings.Join(s.Choices, ", ")
	case Int:
		return "a whole number"
	case Size:
		return "a size such as 512m or 4g"
	case Duration:
		return "a time such as 500ms, 30s or 10min"
	default:
		return "text"
	}
}

var (
	sizeUnits = map[string]int64{
		"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "g": 1 << 30, "gb": 1 << 30,
		"t": 1 << 40, "tb": 1 << 40, "p": 1 << 50, "pb": 1 << 50,
	}
	durationUnits = map[string]int64{
		"": int64(time.Second), "us": int64(time.Microsecond), "ms": int64(time.Millisecond), "s": int64(time.Second),
		"m": int64(time.Minute), "min": int64(time.Minute), "h": int64(time.Hour), "d": int64(24 * time.Hour),
		// Hive's spellings.
		"msec": int64(time.Millisecond), "sec": int64(time.Second), "seconds": int64(time.Second), "minutes": int64(time.Minute),
		"hour": int64(time.Hour), "hours": int64(time.Hour), "day": int64(24 * time.Hour), "days": int64(24 * time.Hour),
	}
	errAmount = errors.New("not a whole number with a known unit")
)

func parseAmount(text string, units map[string]int64) (int64, error) {
	name := strings.TrimLeft(strings.TrimPrefix(text, "-"), "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, name), 10, 64)
	unit := units[strings.ToLower(strings.TrimPrefix(name, " "))]
	if err != nil || unit == 0 || n > math.MaxInt64/unit || n < math.MinInt64/unit {
		return 0, errAmount
	}
	return n * unit, nil
}
