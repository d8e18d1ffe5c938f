package server

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// databaseName drops the catalog that clients of Hive 3 put before a database's name or pattern, as in @hive#sales.
func databaseName(text string) string {
	if _, name, found := strings.Cut(text, "#"); found && strings.HasPrefix(text, "@") {
		text = strings.TrimPrefix(name, "!")
	}
	return strings.ToLower(text)
}

var storableName = regexp.MustCompile(`^\w{1,128}$`)

// checkName also keeps a name from leading a default location out of its folder.
func checkName(name string) error {
	if !storableName.MatchString(name) {
		return invalid("%q is not a valid object name; use up to 128 ASCII letters, digits and underscores", name)
	}
	return nil
}

// matcher reads Hive's patterns for names: * is any text, a dot any character, and | parts alternatives. None matches all.
func matcher(pattern string) (func(string) bool, error) {
	if pattern = strings.TrimSpace(pattern); pattern == "" {
		pattern = "*"
	}
	expression, err := regexp.Compile("(?i)^(?:" + strings.NewReplacer(".*", ".*", "*", ".*").Replace(pattern) + ")$")
	if err != nil {
		return nil, failed(err)
	}
	return expression.MatchString, nil
}

// matching returns the names of the items that fit a pattern.
func matching[T any](items []T, err error, pattern string, name func(*T) string) (names []string, _ error) {
	matches, patternErr := matcher(pattern)
	if err := errors.Join(err, patternErr); err != nil {
		return nil, failed(err)
	}
	names = []string{}
	for i := range items {
		if n := name(&items[i]); n != "" && matches(n) {
			names = append(names, n)
		}
	}
	return names, nil
}

func notFound(format string, args ...any) error {
	return &hms.NoSuchObjectException{Message: fmt.Sprintf(format, args...)}
}

func exists(format string, args ...any) error {
	return &hms.AlreadyExistsException{Message: fmt.Sprintf(format, args...) + " already exists"}
}

func invalid(format string, args ...any) error {
	return &hms.InvalidObjectException{Message: fmt.Sprintf(format, args...)}
}

// failed makes a MetaException of an error that is none of Hive's.
func failed(err error) error {
	if known, ok := err.(thrift.TException); ok || err == nil { //nolint:errorlint // the generated code does not unwrap
		return known
	}
	return &hms.MetaException{Message: err.Error()}
}

func message(err error) string {
	if known, ok := err.(interface{ GetMessage() string }); ok {
		return known.GetMessage()
	}
	return err.Error()
}

// asInvalidOperation is failed for the calls that alter, which declare just that and MetaException.
func asInvalidOperation(err error) error {
	if _, meta := errors.AsType[*hms.MetaException](failed(err)); meta || err == nil {
		return failed(err)
	}
	return &hms.InvalidOperationException{Message: message(err)}
}

// asInvalidObject is failed for the calls that add, which do not declare NoSuchObjectException.
func asInvalidObject(err error) error {
	if missing, ok := errors.AsType[*hms.NoSuchObjectException](err); ok {
		return &hms.InvalidObjectException{Message: missing.Message}
	}
	return failed(err)
}
