package session

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"skep/conf"
	"skep/sql/sqlerr"
)

// maxShownSQL bounds the text of a statement that is kept for others to see.
const maxShownSQL = 16 << 10

// SQL returns the start of the statement, with its secrets hidden. It is empty for a metadata call.
func (op *Operation) SQL() string { return conf.RedactSQL(op.sql) }

func shortSQL(sql string) string {
	if len(sql) <= maxShownSQL {
		return sql
	}
	return strings.ToValidUTF8(sql[:maxShownSQL], "") + "..."
}

// touch notes a table, database or path for the audit log.
func (r *run) touch(object string) {
	if !slices.Contains(r.touched, object) {
		r.touched = append(r.touched, object)
	}
}

// audit writes the line of a statement whose work has ended.
func (r *run) audit(failure *Failure) {
	log, client := r.engine().config.Audit, r.session.client
	if log == nil {
		return
	}
	status, outcome := r.op.peek(), string(Finished)
	if r.op.sql == "" && r.sql == "" {
		r.kind = "MetadataCall"
	}
	var more []slog.Attr
	switch classed, _ := errors.AsType[*sqlerr.Error](failure.unwrapped()); {
	case status.State == Canceled || status.State == TimedOut:
		outcome = string(status.State)
	case failure != nil:
		if outcome = string(Failed); sqlerr.InsufficientPermissions.Has(failure) {
			outcome = "DENIED"
		}
		// The message is left out, since it may quote values.
		if classed != nil {
			more = append(more, slog.String("error", classed.Class.Name))
		}
	case status.Modified >= 0:
		more = append(more, slog.Int64("written", status.Modified))
	}
	log.LogAttrs(context.Background(), slog.LevelInfo, "statement", append([]slog.Attr{
		slog.String("user", client.User), slog.String("login", client.Login), slog.String("address", client.Address),
		slog.Uint64("session", r.session.ID), slog.Uint64("id", r.op.ID), slog.Time("started", status.Started),
		slog.String("kind", r.kind), slog.String("sql", r.op.SQL()), slog.String("database", r.database),
		slog.Any("objects", append([]string{}, r.touched...)), slog.String("outcome", outcome),
	}, more...)...)
}

func (f *Failure) unwrapped() error {
	if f == nil {
		return nil
	}
	return f.cause
}
