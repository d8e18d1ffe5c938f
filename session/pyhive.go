package session

import (
	"strings"

	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// hiveShaped runs a statement, and answers as Hive does where PyHive's SQLAlchemy dialect depends on that.
func (r *run) hiveShaped(statement ast.Statement) error {
	switch s := statement.(type) {
	case *ast.ShowTables:
		if !s.Extended {
			return r.replyWithNames(r.showTables(s))
		}
	case *ast.ShowViews:
		return r.replyWithNames(r.showViews(s))
	case *ast.DescribeTable:
		err := r.dispatch(s)
		if sqlerr.TableOrViewNotFound.Has(err) || sqlerr.SchemaNotFound.Has(err) {
			return sqlerr.TableOrViewNotFound.Errorf("SemanticException [Error 10001]: Table not found %s", strings.Join(s.Table.Parts, "."))
		}
		return err
	}
	return r.dispatch(statement)
}

// replyWithNames keeps a listing's second column.
func (r *run) replyWithNames(listed *Rows, err error) error {
	if err != nil {
		return err
	}
	names := newRows("tab_name")
	for _, row := range listed.Values {
		names.Values = append(names.Values, row[1:2])
	}
	return r.reply(names)
}
