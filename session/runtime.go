package session

import (
	"context"
	"fmt"
	"strings"
	"time"

	"skep/pool"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/types"
)

// runtimeRelation returns a table of system.runtime, or nil for a name that is not there.
func (r *run) runtimeRelation(name ast.Name) (*analyzer.Relation, error) {
	if len(name.Parts) != 3 || !strings.EqualFold(name.Parts[0], "system") || !strings.EqualFold(name.Parts[1], "runtime") {
		return nil, nil
	}
	var rows *Rows
	table := strings.ToLower(name.Last())
	switch view := r.engine().View(r.session.client); table {
	case "sessions":
		rows = tabulate(view.Sessions(), sessionColumns)
	case "queries":
		rows = tabulate(view.Queries(), queryColumns)
	case "pools":
		rows = tabulate(r.engine().config.Scheduler.Pools(), poolColumns)
	default:
		return nil, tableNotFound(name)
	}
	return &analyzer.Relation{Name: []string{"system", "runtime", table}, Table: memoryTable(rows)}, nil
}

// runtimeColumn is a column of a table that has a row for each T.
type runtimeColumn[T any] struct {
	types.Field
	of func(T) types.Value
}

func tabulate[T any](items []T, columns []runtimeColumn[T]) *Rows {
	rows := &Rows{Values: make([][]types.Value, len(items))}
	for _, column := range columns {
		rows.Columns = append(rows.Columns, column.Field)
		for i, item := range items {
			rows.Values[i] = append(rows.Values[i], column.of(item))
		}
	}
	return rows
}

func textOf[T any](name string, of func(T) string) runtimeColumn[T] {
	return runtimeColumn[T]{types.Field{Name: name, Type: types.String}, func(item T) types.Value {
		if text := of(item); text != "" {
			return types.StringValue(text)
		}
		return types.Null
	}}
}

func countOf[T any, N ~int | ~int64 | ~uint64](name string, of func(T) N) runtimeColumn[T] {
	return runtimeColumn[T]{types.Field{Name: name, Type: types.BigInt}, func(item T) types.Value { return types.IntValue(int64(of(item))) }}
}

func realOf[T any](name string, of func(T) float64) runtimeColumn[T] {
	return runtimeColumn[T]{types.Field{Name: name, Type: types.Double}, func(item T) types.Value { return types.FloatValue(of(item)) }}
}

func instantOf[T any](name string, of func(T) time.Time) runtimeColumn[T] {
	return runtimeColumn[T]{types.Field{Name: name, Type: types.Timestamp}, func(item T) types.Value { return types.IntValue(of(item).UnixMicro()) }}
}

var sessionColumns = []runtimeColumn[*Session]{
	countOf("session_id", func(s *Session) uint64 { return s.ID }),
	textOf("user_name", (*Session).User),
	textOf("address", func(s *Session) string { return s.client.Address }),
	instantOf("opened", func(s *Session) time.Time { return s.Opened }),
	textOf("current_database", (*Session).Database),
	countOf("open_statements", func(s *Session) int { return len(s.Operations()) }),
}

var queryColumns = []runtimeColumn[Query]{
	countOf("query_id", func(q Query) uint64 { return q.ID }),
	countOf("session_id", func(q Query) uint64 { return q.Session }),
	textOf("user_name", func(q Query) string { return q.User }),
	textOf("pool", func(q Query) string { return q.Pool }),
	textOf("state", func(q Query) string { return string(q.State) }),
	textOf("query", func(q Query) string { return q.SQL }),
	textOf("error", func(q Query) string { return q.Error }),
	instantOf("started", func(q Query) time.Time { return q.Started }),
	realOf("elapsed_seconds", func(q Query) float64 { return q.Elapsed.Seconds() }),
	realOf("worker_seconds", func(q Query) float64 { return q.Worked.Seconds() }),
	realOf("progress", func(q Query) float64 { return q.Progress }),
	countOf("output_rows", func(q Query) int64 { return q.Rows }),
	countOf("peak_memory_bytes", func(q Query) int64 { return q.Memory }),
	countOf("spilled_bytes", func(q Query) int64 { return q.Spilled }),
	textOf("site", func(q Query) string { return q.Site }),
	textOf("site_reason", func(q Query) string { return q.Reason }),
}

var poolColumns = []runtimeColumn[pool.Standing]{
	textOf("pool", func(p pool.Standing) string { return p.Name }),
	textOf("mode", func(p pool.Standing) string { return p.Mode.String() }),
	countOf("weight", func(p pool.Standing) int { return p.Weight }),
	countOf("min_share", func(p pool.Standing) int { return p.MinShare }),
	countOf("max_running", func(p pool.Standing) int { return p.MaxRunning }),
	countOf("running", func(p pool.Standing) int { return p.Running }),
	countOf("queued", func(p pool.Standing) int { return p.Queued }),
	countOf("workers", func(p pool.Standing) int { return p.Workers }),
	countOf("memory_bytes", func(p pool.Standing) int64 { return p.MemoryUsed }),
	realOf("worker_seconds", func(p pool.Standing) float64 { return p.Time.Seconds() }),
}

// Database returns the session's current database.
func (s *Session) Database() string { return s.current().database }

// Ready returns why the server should be sent no new work, or nil.
func (e *Engine) Ready(ctx context.Context) error {
	e.mu.Lock()
	draining := e.draining
	e.mu.Unlock()
	if draining {
		return ErrStopping
	}
	if _, err := e.config.Store.Database(ctx, defaultDatabase); err != nil {
		return fmt.Errorf("the metastore does not answer: %w", err)
	}
	return nil
}
