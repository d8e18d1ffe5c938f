package metastore

import (
	"context"
	"database/sql"
)

// CommitState is how far a write has come.
type CommitState string

// The states. A write goes from Staging to Aborted, or through Committed to Applied.
const (
	Staging   CommitState = "staging"   // its files are hidden, and it may still fail
	Aborted   CommitState = "aborted"   // its files are to be deleted
	Committed CommitState = "committed" // it has happened; whoever sees this moves its files into place
	Applied   CommitState = "applied"   // only the files that it replaced are left, for their readers
)

// Commit is the record of one write.
type Commit struct {
	ID        string
	Location  string
	ServerID  string
	State     CommitState
	ChangedMs int64
	Moves     string // JSON: what to do to the files
}

func scanCommit(rows *sql.Rows, c *Commit) error {
	return rows.Scan(&c.ID, &c.Location, &c.ServerID, &c.State, &c.ChangedMs, &c.Moves)
}

const selectCommits = "SELECT id, location, server_id, state, changed_ms, moves FROM skep_commits"

// Commit returns a write's record, or nil.
func (r Reader) Commit(ctx context.Context, id string) (*Commit, error) {
	return first(list(ctx, r.conn, scanCommit, selectCommits+" WHERE id = $1", id))
}

// Commits returns the records of all writes.
func (r Reader) Commits(ctx context.Context) ([]Commit, error) {
	return list(ctx, r.conn, scanCommit, selectCommits)
}

// CommitsAt returns the writes to a location that are committed or applied.
func (r Reader) CommitsAt(ctx context.Context, location string) ([]Commit, error) {
	return list(ctx, r.conn, scanCommit, selectCommits+" WHERE location = $1 AND state IN ('committed', 'applied')", location)
}

// PutCommit creates or changes a write's record.
func (t *Tx) PutCommit(ctx context.Context, c *Commit) error {
	return t.exec(ctx, `INSERT INTO skep_commits (id, location, server_id, state, changed_ms, moves)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, changed_ms = excluded.changed_ms, moves = excluded.moves`,
		c.ID, c.Location, c.ServerID, string(c.State), c.ChangedMs, c.Moves)
}

// DeleteCommit forgets a write.
func (t *Tx) DeleteCommit(ctx context.Context, id string) error {
	return t.exec(ctx, "DELETE FROM skep_commits WHERE id = $1", id)
}

// Server is a running server's latest sign of life.
type Server struct {
	ID        string
	Host      string
	PID       int
	SeenMs    int64
	ReadingMs int64 // none of its statements, now or later, started before this
}

// Servers returns the servers that have not signed off.
func (r Reader) Servers(ctx context.Context) ([]Server, error) {
	scan := func(rows *sql.Rows, s *Server) error {
		return rows.Scan(&s.ID, &s.Host, &s.PID, &s.SeenMs, &s.ReadingMs)
	}
	return list(ctx, r.conn, scan, "SELECT id, host, pid, seen_ms, reading_ms FROM skep_servers")
}

// PutServer records a sign of life.
func (t *Tx) PutServer(ctx context.Context, s Server) error {
	return t.exec(ctx, `INSERT INTO skep_servers (id, host, pid, seen_ms, reading_ms) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET seen_ms = excluded.seen_ms, reading_ms = excluded.reading_ms`,
		s.ID, s.Host, s.PID, s.SeenMs, s.ReadingMs)
}

// DeleteServer signs a server off.
func (t *Tx) DeleteServer(ctx context.Context, id string) error {
	return t.exec(ctx, "DELETE FROM skep_servers WHERE id = $1", id)
}
