package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"skep/hs2/client"
)

type query struct{ name, sql string }

func readQueries(path string) ([]query, error) {
	paths := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		paths = nil
		for _, entry := range entries {
			if strings.EqualFold(filepath.Ext(entry.Name()), ".sql") {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no .sql file", path)
	}
	var queries []query
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		queries = append(queries, query{name, strings.Trim(string(text), "\ufeff; \t\r\n")})
	}
	return queries, nil
}

// connect opens a session in which the setup has run, and each folder within tables is a view.
func connect(ctx context.Context, address, user, tables string, setup ...string) (*client.Conn, error) {
	if tables != "" {
		tables, err := filepath.Abs(tables)
		entries, readErr := os.ReadDir(tables)
		if err := errors.Join(err, readErr); err != nil {
			return nil, err
		}
		quote := strings.NewReplacer(`\`, `\\`, "'", `\'`)
		for _, entry := range entries {
			if name := entry.Name(); entry.IsDir() {
				setup = append(setup, fmt.Sprintf("CREATE TEMPORARY VIEW `%s` USING parquet OPTIONS (path '%s')",
					strings.ReplaceAll(name, "`", "``"), quote.Replace(filepath.Join(tables, name))))
			}
		}
	}
	conn, err := client.Dial(ctx, address, user, "x", nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	for _, sql := range setup {
		if err := execute(ctx, conn, sql, func([]client.Row) {}); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %s: %w", address, sql, err), conn.Close())
		}
	}
	return conn, nil
}

// execute runs a statement and fetches all of its rows.
func execute(ctx context.Context, conn *client.Conn, sql string, take func([]client.Row)) error {
	result, err := conn.Start(ctx, sql)
	if err != nil {
		return err
	}
	for err = result.Wait(ctx); err == nil; {
		var rows []client.Row
		if rows, err = result.Fetch(ctx); len(rows) == 0 {
			break
		}
		take(rows)
	}
	return errors.Join(err, result.Close(ctx))
}
