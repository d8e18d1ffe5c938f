// Package sqlerr holds the errors that reach a client: Spark's classes and SQLSTATEs, with messages of our own.
package sqlerr

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Class is one of Spark's error conditions. Each is declared once, in this package.
type Class struct {
	Name  string // with its subclass after a dot, if any
	State string
}

// Unclassified stands for the failures to which Spark gives no class.
var Unclassified = Class{}

// Sub returns the subclass of c with the given name.
func (c Class) Sub(name string) Class { return Class{c.Name + "." + name, c.State} }

// Errorf returns an *Error of class c. A %w verb wraps, as in fmt.Errorf.
func (c Class) Errorf(format string, args ...any) error {
	return &Error{Class: c, Cause: fmt.Errorf(format, args...)}
}

// Has reports whether err is of class c or of one of its subclasses.
func (c Class) Has(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.Class.Name == c.Name || strings.HasPrefix(e.Class.Name, c.Name+"."))
}

// Unsupported refuses, by name, something that Spark does and Skep does not.
func Unsupported(format string, args ...any) error {
	return UnsupportedFeature.Sub("NOT_BUILT").Errorf("Skep does not support %s.", fmt.Sprintf(format, args...))
}

// IsUnsupported reports whether Unsupported made err.
func IsUnsupported(err error) bool { return UnsupportedFeature.Sub("NOT_BUILT").Has(err) }

// Pos is a byte offset in a statement's text, counted from 1. Zero is unknown.
type Pos int32

// Error is a statement's failure.
type Error struct {
	Class Class
	Cause error
	Pos   Pos
}

func (e *Error) Error() string {
	if e.Class.Name == "" {
		return e.Cause.Error()
	}
	return fmt.Sprintf("[%s] %s SQLSTATE: %s", e.Class.Name, e.Cause, e.Class.State)
}

func (e *Error) Unwrap() error { return e.Cause }

// At gives err the position pos, unless it is nil, not an *Error, or has one already.
func At(err error, pos Pos) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Pos != 0 {
		return err
	}
	return &Error{Class: e.Class, Cause: e.Cause, Pos: pos}
}

// Unplaced removes err's position, which points into another text than the statement's, such as a view's.
func Unplaced(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Class: e.Class, Cause: e.Cause}
	}
	return err
}

// Render returns the message, then the place in sql with a caret under it.
func (e *Error) Render(sql string) string {
	at := int(e.Pos) - 1
	if at < 0 || at > len(sql) {
		return e.Error()
	}
	before := sql[strings.LastIndexByte(sql[:at], '\n')+1 : at]
	after, _, _ := strings.Cut(sql[at:], "\n")
	line, column := strings.Count(sql[:at], "\n")+1, utf8.RuneCountInString(before)

	// Tools send statements of megabytes on one line.
	const context = 80
	before = strings.ToValidUTF8(before[max(0, len(before)-context):], "")
	after = strings.ToValidUTF8(after[:min(len(after), context)], "")
	return fmt.Sprintf("%s (line %d, pos %d)\n%s%s\n%s^", e.Error(), line, column,
		strings.ReplaceAll(before, "\t", " "), after, strings.Repeat("-", utf8.RuneCountInString(before)))
}
