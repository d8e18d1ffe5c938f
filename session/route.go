package session

import (
	"errors"
	"fmt"
	"slices"

	"skep/conf"
	"skep/exec"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/storage"
)

// site is where a statement runs, and why. Without a cluster it has no reason.
type site struct {
	cluster bool
	why     string
}

func (s site) name() string {
	if s.cluster {
		return "cluster"
	}
	return "local"
}

func (s site) String() string {
	if s.cluster {
		return "Runs on the Spark cluster, because " + s.why
	}
	return "Runs on this server, because " + s.why
}

// heading starts the text of EXPLAIN.
func (s site) heading() string {
	if s.why == "" {
		return ""
	}
	return "== Route ==\n" + s.String() + "\n\n"
}

// routing is a statement's state on its way to where it runs.
type routing struct {
	site  site
	began bool   // it may have given rows or written some
	step  string // its text, if it is a step of a script
}

func (r *run) place(at site) {
	r.routing.site = at
	r.op.mu.Lock()
	defer r.op.mu.Unlock()
	if at.cluster || !r.op.site.cluster { // a script counts as the cluster's if any of it is
		r.op.site = at
	}
}

// begin notes that the statement's place is final.
func (r *run) begin() {
	if !r.routing.began && r.routing.site.why != "" {
		r.op.logf("%v", r.routing.site)
	}
	r.routing.began = true
}

// asksForCluster returns why the session's work goes to the cluster whatever it is, or nothing.
func (r *run) asksForCluster() string {
	switch choice := r.settings.Get(conf.ClusterRoute); {
	case choice == "cluster":
		return conf.ClusterRoute + " is cluster"
	case choice == "auto" && (r.op.job.Remote || slices.Contains(r.settings.List(conf.ClusterPools), r.op.job.Pool)):
		return "the pool " + r.op.job.Pool + " is remote"
	}
	return ""
}

// routed runs a statement that has passed its guard, here or on the cluster.
func (r *run) routed(statement ast.Statement) error {
	why := r.asksForCluster()
	if r.engine().config.Cluster == nil {
		if why != "" && readsRows(explained(statement)) {
			return sqlerr.ClusterUnavailable.Errorf("The statement is for a Spark cluster, because %s, and the server has none. Start it with --remote, or SET %s=local.",
				why, conf.ClusterRoute)
		}
		return r.here(statement)
	}
	r.routing.began = false
	work, here := explained(statement), func() error { return r.here(statement) }
	switch {
	case !readsRows(work):
		why = ""
		r.place(site{why: "it is a command"})
	case r.settings.Get(conf.ClusterRoute) == "local":
		r.place(site{why: conf.ClusterRoute + " is local"})
	case why == "":
		why, here = r.weigh(statement, here)
	}
	if why != "" {
		err := r.onCluster(statement, why)
		stay, stays := errors.AsType[*staying](err)
		if !stays {
			return err
		}
		r.place(site{why: stay.why})
	}
	var refusal error
	if work != statement {
		refusal = r.targetRefusal(work) // which EXPLAIN would not come upon
	}
	if !r.onlyOnCluster(refusal) {
		refusal = here()
	}
	if !r.onlyOnCluster(refusal) || !r.mayMove(statement) {
		return refusal
	}
	r.routing.began = false
	return r.takeOver(statement, refusal)
}

// mayMove reports whether a statement that failed here has left no trace. A scan may come upon its refusal late,
// such as a partition with a serde of its own.
func (r *run) mayMove(statement ast.Statement) bool {
	_, isQuery := statement.(*ast.QueryStatement)
	return !r.op.isShielded() && (!r.routing.began || isQuery && r.op.results.added() == 0)
}

func explained(statement ast.Statement) ast.Statement {
	if s, ok := statement.(*ast.Explain); ok {
		return s.Statement
	}
	return statement
}

// readsRows reports whether a statement is a query or a write, which may run on either side.
func readsRows(statement ast.Statement) bool {
	switch statement.(type) {
	case *ast.MultiInsert, *ast.ChangeRows:
		return true
	}
	return queryOf(statement) != nil
}

// onlyOnCluster reports whether err refuses something that the cluster may do instead.
func (r *run) onlyOnCluster(err error) bool {
	if err == nil || r.engine().config.Cluster == nil || r.settings.Get(conf.ClusterRoute) == "local" {
		return false
	}
	return isRefusal(err) && (r.settings.Bool(conf.ClusterFallback) || r.asksForCluster() != "")
}

func isRefusal(err error) bool {
	return sqlerr.IsUnsupported(err) || sqlerr.DataSourceNotFound.Has(err)
}

func needsJVM(refusal error) string {
	classed, _ := errors.AsType[*sqlerr.Error](refusal)
	return "it needs the JVM: " + conf.RedactURLs(classed.Cause.Error())
}

// takeOver has the cluster run a statement that was refused here before it did anything. A command stays refused,
// unless it is about a table that only the cluster can read.
func (r *run) takeOver(statement ast.Statement, refusal error) error {
	if s, ok := statement.(*ast.Explain); ok && s.Mode == "ANALYZE" {
		return refusal
	}
	switch s := explained(statement).(type) {
	case *ast.CreateViewUsing:
		return mustLeave(r.createRemoteView(s, needsJVM(refusal)), refusal)
	case *ast.SetVariable:
		if r.inScript() != nil {
			return refusal
		}
	case *ast.DescribeQuery, *ast.CreateTable:
	default:
		if !readsRows(s) && !isRefusal(r.targetRefusal(s)) {
			return refusal
		}
	}
	return mustLeave(r.onCluster(statement, needsJVM(refusal)), refusal)
}

// mustLeave turns a reason to stay into the error of a statement that cannot.
func mustLeave(err, refusal error) error {
	stay, stays := errors.AsType[*staying](err)
	if !stays {
		return err
	}
	class := sqlerr.CannotRunOnCluster
	if stay.unchecked {
		class = sqlerr.InsufficientPermissions
	}
	return class.Errorf("The statement cannot go to the Spark cluster, because %s. It cannot run here, because %s", stay.why, needsJVM(refusal))
}

// targetOf returns the table that a statement changes or reports on. It has no parts if there is none.
func targetOf(statement ast.Statement) ast.Name {
	switch s := statement.(type) {
	case *ast.Insert:
		return s.Table
	case *ast.ChangeRows:
		return s.Table
	case *ast.AlterTable:
		if _, renames := s.Change.(*ast.Rename); !renames {
			return s.Name
		}
	case *ast.TruncateTable:
		return s.Table
	case *ast.RepairTable:
		return s.Table
	case *ast.AnalyzeTable:
		return s.Table
	}
	return ast.Name{}
}

// targetRefusal returns why the files of a statement's target cannot be used here, or nil.
func (r *run) targetRefusal(statement ast.Statement) error {
	if s, creates := statement.(*ast.CreateTable); creates {
		t := &metastore.Table{Options: withProperties(nil, s.Options)}
		return firstError(r.setProvider(t, s.Using, s.Hive), r.tableRefusal(t))
	} else if name := targetOf(statement); len(name.Parts) > 0 {
		if t, _ := r.lookUpTable(r.env, name, true); t != nil && t.View == nil {
			return r.tableRefusal(t)
		}
	}
	return nil
}

func (r *run) tableRefusal(t *metastore.Table) (err error) {
	if t.Location != "" {
		_, err = storage.Locate(t.Location)
	}
	if err == nil && !isLake(t) {
		_, err = r.format(t, optionsOf(t, nil))
	}
	return err
}

// weigh returns why a statement's scans are for the cluster, or nothing, and how to run it here.
func (r *run) weigh(statement ast.Statement, here func() error) (string, func() error) {
	limit := r.settings.Size(conf.ClusterThreshold)
	if limit <= 0 {
		r.place(site{why: "its pool is local and it needs no JVM"})
		return "", here
	}
	var size int64
	for _, q := range scansOf(explained(statement)) {
		bound, err := r.bindResult(q)
		if err != nil {
			continue // the statement itself says what is wrong
		}
		if _, isQuery := statement.(*ast.QueryStatement); isQuery {
			here = func() error { return r.answer(bound) }
		}
		size += r.scanSize(bound, limit)
	}
	if size > limit {
		return fmt.Sprintf("it scans about %d bytes, and %s is %d", size, conf.ClusterThreshold, limit), here
	}
	r.place(site{why: fmt.Sprintf("it scans at most about %d bytes, and %s is %d", size, conf.ClusterThreshold, limit)})
	return "", here
}

// scansOf returns queries that read what a statement does.
func scansOf(statement ast.Statement) (queries []ast.Query) {
	switch s := statement.(type) {
	case *ast.MultiInsert:
		for _, insert := range s.Inserts {
			queries = append(queries, queryOf(insert))
		}
		return queries
	case *ast.ChangeRows:
		target := &ast.Alias{Input: &ast.Table{Name: s.Table}, Name: s.Alias}
		if target.Name == "" {
			target.Name = s.Table.Last()
		}
		if s.Source != nil {
			return []ast.Query{target, s.Source}
		}
		return []ast.Query{&ast.Select{Items: []ast.Expr{&ast.Star{}}, From: target, Where: s.On}}
	}
	return []ast.Query{queryOf(statement)}
}

// scanSize plans a query, which finds the files that its filters skip, only if its whole tables pass the limit.
func (r *run) scanSize(bound *bound, limit int64) int64 {
	size, err := exec.ScanSize(bound.plan)
	if err == nil && size > limit {
		if optimized, err := r.optimize(bound.plan); err == nil {
			size, _ = exec.ScanSize(optimized) // a scan will report a listing that fails
		}
	}
	return size
}
