package session

import (
	"cmp"
	"context"
	"reflect"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/pool"
	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/types"
)

// run is one statement at work. Its methods are called by the statement's task.
type run struct {
	scope
	session *Session
	op      *Operation
	ctx     context.Context
	task    *pool.Task
	env     *plan.Env
	nesting int           // of EXECUTE IMMEDIATE
	sql     string        // the text that errors' positions refer to
	params  parser.Params // of its markers

	reading reading
	routing routing

	access  access
	kind    string   // of the statement, for the audit log
	touched []string // the tables and paths that it named
}

func (r *run) engine() *Engine { return r.session.engine }

func (r *run) store() *metastore.Store { return r.engine().config.Store }

// wait runs something that waits for the metastore or a disk, without holding a worker.
func (r *run) wait(work func() error) (err error) {
	stopped := r.task.Block(func() { err = work() })
	if err != nil {
		return err
	}
	return stopped
}

// await is wait for work with a result.
func await[T any](r *run, work func() (T, error)) (result T, err error) {
	err = r.wait(func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

// update changes the catalog in one transaction. Once that is about to commit, a cancel is too late.
func (r *run) update(change func(*metastore.Tx) error) error {
	return r.wait(func() error {
		return r.store().Update(r.ctx, func(tx *metastore.Tx) error {
			if err := change(tx); err != nil {
				return err
			}
			return r.op.shield(true)
		})
	})
}

// text runs a statement as a client sent it.
func (r *run) text(sql string) (err error) {
	if r.sql, err = r.substitute(sql); err != nil {
		return err
	}
	statement, err := r.analyzer().Parse(r.sql, nil)
	if err != nil {
		return err
	}
	return r.statement(statement)
}

// statement runs the client's statement, or one within it.
func (r *run) statement(statement ast.Statement) error {
	r.kind = cmp.Or(r.kind, nodeName(statement))
	release, err := r.authorize(statement)
	if err != nil {
		return err
	}
	defer release()
	return r.routed(statement)
}

// here runs a statement on this server.
func (r *run) here(statement ast.Statement) error {
	if r.settings.Bool(conf.HiveShapes) {
		return r.hiveShaped(statement)
	}
	return r.dispatch(statement)
}

func (r *run) dispatch(statement ast.Statement) error {
	switch s := statement.(type) {
	case *ast.QueryStatement:
		return r.query(s.Query)
	case *ast.Explain:
		return r.explain(s)
	case *ast.Insert, *ast.InsertDirectory:
		return r.insert(s)
	case *ast.MultiInsert:
		return r.insert(s.Inserts...)
	case *ast.Resources:
		return r.resources(s)
	case *ast.Use:
		return r.use(s)
	case *ast.SetCatalog:
		return r.setCatalog(s)
	case *ast.Grant, *ast.GrantRole, *ast.CreateRole, *ast.DropRole, *ast.SetOwner, *ast.ShowGrants, *ast.ShowRoles, *ast.KillQuery:
		return r.administration(s)
	}
	return r.control(statement)
}

// nodeName names a kind of syntax for a refusal.
func nodeName[T any](node T) string {
	return strings.TrimPrefix(reflect.TypeOf(node).String(), "*ast.")
}

// Rows is a small result that is computed whole.
type Rows struct {
	Columns []types.Field
	Values  [][]types.Value
}

// newRows returns an empty result of STRING columns.
func newRows(columns ...string) *Rows {
	rows := &Rows{}
	for _, name := range columns {
		rows.Columns = append(rows.Columns, types.Field{Name: name, Type: types.String})
	}
	return rows
}

func (rows *Rows) add(texts ...string) *Rows {
	row := make([]types.Value, len(texts))
	for i, text := range texts {
		row[i] = types.StringValue(text)
	}
	rows.Values = append(rows.Values, row)
	return rows
}

func textColumn(name string, texts []string) *Rows {
	rows := newRows(name)
	for _, text := range texts {
		rows.add(text)
	}
	return rows
}
