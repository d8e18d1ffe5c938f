// Package lake is what a table format, Delta or Iceberg, gives the engine: versions of a list of Parquet files, and a way
// to commit the next. Scans, UPDATE, DELETE and MERGE are built once on it.
package lake

import (
	"context"
	"errors"
	"time"

	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
	"skep/storage/parquet"
)

// Absent is the version of a place where there is no table yet.
const Absent = -1

// Definition is all of a table but its rows.
type Definition struct {
	Columns    []types.Field
	Partition  []int       // positions in Columns
	Hidden     []Transform // instead, in a format whose files hold all columns
	Comment    string
	Properties map[string]string
}

// Shape is a definition, and the way in which files hold it.
type Shape interface {
	Definition() Definition
	// Format reads and writes the columns that are not partition columns.
	Format(opts parquet.Options) (storage.Format, error)
}

// Snapshot is one version of a table. It never changes.
type Snapshot interface {
	Shape
	Version() int64
	// Files lists the rows' files, always in the same order, with the texts of their partition values.
	Files(ctx context.Context) (*storage.Discovery, error)
	Detail() Detail

	// At returns an earlier version.
	At(ctx context.Context, version int64) (Snapshot, error)
	// VersionAt returns the version that was the latest at a time.
	VersionAt(ctx context.Context, at time.Time) (int64, error)
	// History lists up to limit commits, newest first.
	History(ctx context.Context, limit int) ([]Commit, error)

	// Retention is how long replaced files must be kept.
	Retention() (time.Duration, error)
	// Garbage lists the files that no version has needed since a time.
	Garbage(ctx context.Context, since time.Time) ([]storage.File, error)

	// Begin fails if the table forbids such a change, or has a feature that the writer would have to ignore.
	Begin(intent Intent) (Transaction, error)
}

// Detail is what DESCRIBE DETAIL adds to a Definition.
type Detail struct {
	ID                           string
	Created                      time.Time
	ReaderVersion, WriterVersion int
	Features                     []string
	Revision                     string // changes with the definition, in a format whose versions do not
}

// Commit is a line of a table's history.
type Commit struct {
	Version             int64
	Time                time.Time
	User, Operation     string
	Parameters, Metrics map[string]string
	ReadVersion         *int64
	Isolation, Engine   string
	BlindAppend         *bool
}

// Intent is the most that a transaction does to the rows that are there.
type Intent uint8

// The intents.
const (
	Keep      Intent = iota // adds rows, or changes the definition
	Rearrange               // moves rows between files
	Remove                  // removes whole files
	Rewrite                 // changes some rows of a file
)

// Check is a condition that must be true of every row.
type Check struct {
	Name    string
	Text    string       // SQL over the table's columns
	NotNull bool         // Name is that of a column
	Class   sqlerr.Class // of a violation, unless it is Delta's
}

// ColumnEdit changes one column, or one field of a struct. What is zero stays as it is.
type ColumnEdit struct {
	Path    []string
	Add     *types.Type
	Drop    bool
	Rename  string
	Retype  *types.Type
	Comment *string
	NotNull *bool
	First   bool
	After   string
}

// Transaction is the next version, in the making.
type Transaction interface {
	Shape
	Checks() []Check

	// Define gives the table a new definition. The caller removes all files.
	Define(Definition) error
	EditColumn(ColumnEdit) error
	SetComment(string) error
	// SetProperty removes the property if value is nil.
	SetProperty(key string, value *string) error
	// SetCheck drops the constraint if text is empty. The caller has tested the rows that are there.
	SetCheck(name, text string) error
	// Restore brings back the definition and the files of an earlier version.
	Restore(ctx context.Context, earlier Snapshot) (restored, removed []storage.File, err error)

	// Commit follows any commits that came first, unless it conflicts with one.
	// Unless the error is ErrUncertain, nothing has changed.
	Commit(ctx context.Context, change Change) (version int64, err error)
	// Tidy does what is due after the commit, and only makes later reads faster.
	Tidy(ctx context.Context) error
}

// ErrUncertain says that a commit may have happened, so its files must stay.
var ErrUncertain = errors.New("the commit may or may not have happened; DESCRIBE HISTORY tells")

// Change is what a transaction does to files.
type Change struct {
	Operation, User     string
	Parameters, Metrics map[string]string

	Added   []*storage.Written // written in place
	Removed []storage.File     // from Files

	// Read reports whether the statement would have read any of the files. It is nil if it did not read the table.
	Read func(*storage.Discovery) (bool, error)
}
