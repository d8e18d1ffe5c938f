package csv

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"skep/sql/types"
	"skep/storage"
)

// inspectedRecords is how far into a file the inspector looks.
const inspectedRecords = 100

// inspector warns of the ways in which people and spreadsheets save files that Spark's rules misread in silence.
// It changes no result.
type inspector struct {
	*fileFormat
	file    storage.File
	records int
	fields  int // of the first record
	tallies []tally
	warned  map[string]bool
}

func (f *fileFormat) newInspector(file storage.File) *inspector {
	return &inspector{fileFormat: f, file: file, warned: map[string]bool{}}
}

func (in *inspector) warn(format string, args ...any) {
	if !in.warned[format] {
		in.warned[format] = true
		in.options.Warn(in.file.Path + " " + fmt.Sprintf(format, args...))
	}
}

// inspect looks at a record that s has just split, and reports whether it wants more.
func (in *inspector) inspect(record string, s *Splitter) bool {
	if in.records++; in.records > inspectedRecords {
		return false
	}
	if in.records == 1 {
		in.fields = len(s.values)
		in.inspectFirst(record, s.values)
	}
	switch {
	case strings.Contains(record, "\x00"):
		in.warn("has zero bytes, as UTF-16 does. If it is that, set the options encoding 'UTF-16' and multiLine 'true'.")
	case !utf8.ValidString(record):
		in.warn("is not UTF-8. Set the option encoding, for example to 'ISO-8859-1'.")
	case s.strayQuote && in.escape != in.quote:
		in.warn(`has quotes within quoted fields that are not escaped by %q. If they are doubled, as spreadsheets do, set the option escape '"'.`, in.escape)
	case s.unclosed:
		in.warn("has a quote that is not closed on its line. If fields span lines, set the option multiLine 'true'.")
	case len(s.values) > in.fields:
		in.warn("has %d fields in its first record and %d in a later one. If the first is a title, remove it or mark it with the option comment.", in.fields, len(s.values))
	case in.records > 1 && strings.Trim(record, in.separator+" ") == "":
		in.warn("has records of empty fields only, which give rows of NULLs.")
	}
	return true
}

func (in *inspector) inspectFirst(record string, values []string) {
	for _, separator := range []string{",", ";", "\t", "|"} {
		if separator != in.separator && strings.Count(record, separator) >= len(values) {
			in.warn("seems to be separated by %q, and is read as separated by %q. Set the option sep.", separator, in.separator)
		}
	}
	if !in.header {
		return
	}
	for _, name := range values {
		switch {
		case name != strings.TrimSpace(name):
			in.warn("has spaces around the column name %q. Set the options ignoreLeadingWhiteSpace and ignoreTrailingWhiteSpace.", name)
		case name == in.null:
			in.warn("has a header with empty names. If the first record is a title, remove it or mark it with the option comment.")
		}
	}
}

var (
	localDate   = regexp.MustCompile(`^\s*(\d{1,4}[./]\d{1,2}[./]\d{1,4}|\d{1,2}[- ](\d{1,2}|\pL{3,9})[- ]\d{2,4}|\pL{3,9} \d{1,2},? \d{4})\b`)
	localNumber = regexp.MustCompile(`^\s*[-(]?\p{Sc}?\s*\d[\d.,' ]*\s*[)%\p{Sc}]?\s*$`)
)

// tally counts the first values of a column.
type tally struct {
	typed, texts int
	text         string // the first
}

// inspectValue says why a column that looks like dates or numbers is inferred to be a STRING.
func (in *inspector) inspectValue(i int, column types.Field, value string, inferred *types.Type) {
	const stray = "has %q among the %s values of the column %s, which is read as STRING. If it means NULL, set the option nullValue."
	if i >= len(in.tallies) {
		in.tallies = append(in.tallies, make([]tally, i+1-len(in.tallies))...)
	}
	switch seen := &in.tallies[i]; {
	case inferred.IsNumeric() || inferred.IsDatetime():
		if seen.typed++; seen.texts > 0 && seen.typed > seen.texts {
			in.warn(stray, seen.text, inferred, column.Name)
		}
	case inferred != types.String:
	case column.Type == types.String:
		seen.texts++
	case localDate.MatchString(value):
		in.warn("has dates such as %q in the column %s, which is read as STRING. Set the option dateFormat or timestampFormat.", value, column.Name)
	case localNumber.MatchString(value):
		in.warn("has numbers such as %q in the column %s, which is read as STRING. Declare it DECIMAL and set the option locale.", value, column.Name)
	case column.Type.IsNumeric() || column.Type.IsDatetime():
		in.warn(stray, value, column.Type, column.Name)
	default:
		seen.texts, seen.text = 1, strings.Clone(value)
	}
}
