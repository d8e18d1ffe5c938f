package session

import (
	"slices"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// cacheCommand checks its names and keeps nothing: every statement reads the files as they are.
func (r *run) cacheCommand(statement ast.Statement) (err error) {
	switch s := statement.(type) {
	case *ast.CacheTable:
		r.op.logf("WARNING: Skep does not cache tables; queries on %s read its sources each time", s.Table)
		return r.cacheTable(s)
	case *ast.UncacheTable:
		if _, err = r.tableOrView(s.Table); s.IfExists && sqlerr.TableOrViewNotFound.Has(err) {
			return nil
		}
	case *ast.RefreshTable:
		_, err = r.tableOrView(s.Table)
	case *ast.RefreshFunction:
		_, err = r.describeFunction(&ast.DescribeFunction{Name: s.Function})
	}
	return err
}

func (r *run) cacheTable(s *ast.CacheTable) (err error) {
	var b *bound
	if s.Query != nil {
		b, err = r.bindQuery(s.Query)
	} else {
		var t *metastore.Table
		if t, err = r.tableOrView(s.Table); err == nil {
			b, err = r.bindRelation(t)
		}
	}
	if err != nil {
		return err
	}
	volatile := false
	plan.Visit(b.plan, func(n plan.Node) { volatile = volatile || slices.ContainsFunc(plan.Exprs(n), (*plan.Expr).Volatile) })
	if volatile {
		return sqlerr.Unsupported("caching a query that gives other rows each time; store them with CREATE TABLE ... AS")
	}
	if s.Query == nil {
		return nil
	}
	return r.createView(&ast.CreateView{Name: s.Table, Temporary: true, Query: s.Query, Text: s.Text})
}
