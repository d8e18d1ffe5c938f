package metastore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"sync"
)

// conn is the database, or a transaction in it.
type conn struct {
	sql querier
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// preparing keeps its queries prepared, as pgx does by itself. SQLite takes longer to plan one than to answer it.
// Their texts are few, since values are parameters.
type preparing struct {
	*sql.DB
	statements sync.Map // by text
}

func (p *preparing) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	kept, ok := p.statements.Load(query)
	if !ok {
		statement, err := p.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		if kept, ok = p.statements.LoadOrStore(query, statement); ok {
			defer statement.Close()
		}
	}
	return kept.(*sql.Stmt).QueryContext(ctx, args...)
}

// Reader reads the store, on its own or within a transaction.
type Reader struct {
	CatalogReader
	conn
}

// Tx changes the store. See Store.Update.
type Tx struct {
	Reader
	CatalogWriter
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the metastore failed: %w", err)
}

// Statements run to their end: they are short, and interrupting one would cost its connection.
func (c conn) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.sql.ExecContext(context.WithoutCancel(ctx), query, args...)
	return failure(err)
}

func list[T any](ctx context.Context, c conn, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := c.sql.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return nil, failure(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, failure(err)
		}
		all = append(all, item)
	}
	return all, failure(rows.Err())
}

// first returns nil if there are no items.
func first[T any](items []T, err error) (*T, error) {
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return &items[0], nil
}

// scanDefined reads a row whose last column is item's JSON definition.
func scanDefined[T any](rows *sql.Rows, item *T, columns ...any) error {
	var definition []byte
	if err := rows.Scan(append(columns, &definition)...); err != nil {
		return err
	}
	return json.Unmarshal(definition, item)
}

// execDefined runs a statement whose last parameter is item's JSON definition.
func execDefined[T any](ctx context.Context, c conn, item T, query string, args ...any) error {
	definition, err := json.Marshal(item)
	if err != nil {
		return err
	}
	return c.exec(ctx, query, append(args, string(definition))...)
}
