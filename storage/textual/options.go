// Package textual holds what the text formats have in common: options, the text of single values,
// the inference of types, and files read as records.
package textual

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Session is what a format takes from the statement that uses it.
type Session struct {
	Zone          datetime.Zone
	CaseSensitive bool
	CorruptColumn string
	Timestamp     *types.Type // the type that inference gives timestamps

	// Warn tells the user that a file is probably not read as they meant. Several workers may call it at once.
	Warn func(message string)
}

// Options reads a format's options, whose names ignore case. It keeps the first fault for Err.
type Options struct {
	Session
	values map[string]string
	err    error
}

// NewOptions returns a reader of values.
func NewOptions(values map[string]string, session Session) *Options {
	o := &Options{Session: session, values: make(map[string]string, len(values))}
	for name, value := range values {
		o.values[strings.ToLower(name)] = value
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	o.CorruptColumn = o.Text("columnNameOfCorruptRecord", o.CorruptColumn)
	if name := o.Text("timeZone", ""); name != "" {
		location, err := datetime.LoadZone(name)
		if o.Fail(err); err == nil {
			o.Zone = datetime.ZoneOf(location)
		}
	}
	return o
}

// Err returns the first fault in the options that have been read.
func (o *Options) Err() error { return o.err }

// Fail records a fault, unless err is nil.
func (o *Options) Fail(err error) { o.err = cmp.Or(o.err, err) }

// Text returns an option, or fallback if it is not given.
func (o *Options) Text(name, fallback string) string {
	if value, ok := o.values[strings.ToLower(name)]; ok {
		return value
	}
	return fallback
}

// Flag returns an option that is true or false.
func (o *Options) Flag(name string, fallback bool) bool {
	switch value := o.Text(name, ""); strings.ToLower(value) {
	case "":
		return fallback
	case "true":
		return true
	case "false":
	default:
		o.Fail(sqlerr.Unclassified.Errorf("The option %s must be true or false, not %q.", name, value))
	}
	return false
}

// Char returns an option of one ASCII character. An empty one is 0, for none.
func (o *Options) Char(name string, fallback byte) byte {
	switch value := o.Text(name, string(fallback)); {
	case len(value) == 1:
		return value[0]
	case utf8.RuneCountInString(value) == 1:
		o.Fail(sqlerr.Unsupported("a character outside ASCII as the option %s", name))
	case value != "":
		o.Fail(sqlerr.Unclassified.Errorf("The option %s must be one character, not %q.", name, value))
	}
	return 0
}

// Only refuses an option that is given with another value than the one that Skep honours.
func (o *Options) Only(name, honoured string) {
	if value := o.Text(name, honoured); !strings.EqualFold(value, honoured) {
		o.Fail(sqlerr.Unsupported("the option %s=%s", name, value))
	}
}

// Mode says what becomes of a record that does not fit its schema.
type Mode uint8

// The modes.
const (
	Permissive Mode = iota
	DropMalformed
	FailFast
)

// Mode returns the option of that name. As in Spark, an unknown one is Permissive.
func (o *Options) Mode() Mode {
	name := strings.ToUpper(o.Text("mode", "PERMISSIVE"))
	mode, known := map[string]Mode{"PERMISSIVE": Permissive, "DROPMALFORMED": DropMalformed, "FAILFAST": FailFast}[name]
	if !known {
		o.Warn("The mode " + name + " is unknown, so PERMISSIVE is used. The others are DROPMALFORMED and FAILFAST.")
	}
	return mode
}
