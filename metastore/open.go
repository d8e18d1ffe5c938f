// Package metastore keeps the catalog and the journal of writes, in Postgres or in an embedded SQLite file.
// Any number of servers may share either.
package metastore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// Keys of Postgres advisory locks.
const (
	migrationLock = 0x736b657001
	catalogLock   = 0x736b657002
)

const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)"

// Store is an open metastore. Its own methods read; changes go through Update.
type Store struct {
	Reader
	db       *sql.DB
	catalogs catalogs
	postgres bool
	writing  chan struct{} // queues this server's writers, which SQLite would make sleep and poll
}

// OpenPostgres connects to the database at a postgres:// URL and brings its schema up to date.
func OpenPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("the metastore's URL is not of the form postgres://user:password@host:port/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	db := stdlib.OpenDB(*config)
	s := newStore(db, db, 8)
	s.postgres = true
	// The lock is held by a transaction of its own, so it ends with this process at the latest.
	lock, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.opened(fmt.Errorf("it is unreachable: %w", err))
	}
	if _, err = lock.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", int64(migrationLock)); err == nil {
		err = s.migrate(ctx, goose.DialectPostgres)
	}
	return s.opened(errors.Join(err, lock.Rollback()))
}

// OpenFile opens or creates an embedded store.
func OpenFile(ctx context.Context, path string) (*Store, error) {
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createFile(ctx, path); err != nil {
			return nil, err
		}
	}
	return openSQLite(ctx, path, "&_pragma=synchronous(FULL)", 4)
}

// createFile builds a new store beside path and moves it there, which needs one flush in place of one for each step.
func createFile(ctx context.Context, path string) error {
	draft := path + ".new"
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.RemoveAll(draft + suffix); err != nil {
			return err
		}
	}
	s, err := openSQLite(ctx, draft, "&_pragma=synchronous(OFF)", 1)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL")
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	file, err := os.Open(draft)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// OpenMemory returns a store that ends with the process.
func OpenMemory(ctx context.Context) (*Store, error) { return openSQLite(ctx, ":memory:", "", 1) }

func openSQLite(ctx context.Context, path, options string, connections int) (*Store, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+sqliteOptions+options)
	if err != nil {
		return nil, err
	}
	s := newStore(db, &preparing{DB: db}, connections)
	return s.opened(s.migrate(ctx, goose.DialectSQLite3))
}

func newStore(db *sql.DB, reads querier, connections int) *Store {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &Store{Reader: Reader{own{conn{reads}}, conn{reads}}, db: db, writing: make(chan struct{}, 1)}
}

func (s *Store) opened(err error) (*Store, error) {
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the metastore: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.db, files, goose.WithTableName("skep_migrations"))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil || stored == known {
		return err
	}
	if stored > known {
		return fmt.Errorf("its schema has version %d and this Skep knows only %d; upgrade Skep", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close ends all connections.
func (s *Store) Close() error { return s.db.Close() }

// Update runs change as one transaction. Updates run one at a time across all servers,
// so what change reads stays true until it returns.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// Were a cancel to reach COMMIT, the caller would not know whether the change was made.
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return failure(err)
	}
	defer func() { _ = tx.Rollback() }() // fails only after a commit, or on a connection that is gone
	catalogs, batch := s.catalogs, Batch(nil)
	if batcher, ok := catalogs.over.(Batcher); ok {
		batch = batcher.Begin()
		catalogs.over = batch
	}
	catalog := catalogs.through(conn{tx})
	t := &Tx{Reader{catalog, conn{tx}}, catalog}
	if s.postgres {
		if err := t.exec(ctx, "SELECT pg_advisory_xact_lock($1)", int64(catalogLock)); err != nil {
			return err
		}
	}
	if err = change(t); err == nil && batch != nil {
		err = batch.Apply(context.WithoutCancel(ctx))
	}
	if err != nil {
		return err
	}
	return failure(tx.Commit())
}
