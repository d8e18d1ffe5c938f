package session

import (
	"slices"
	"strings"
	"time"

	"skep/conf"
	"skep/exec"
	"skep/exec/vector"
	"skep/pool"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/optimizer"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// heldRows is a query's whole result, charged to the statement.
type heldRows struct {
	columns []types.Field
	zone    *time.Location
	batches []*vector.Batch
	memory  *pool.Account
}

func (r *run) collect(bound *bound) (*heldRows, error) {
	rows := &heldRows{columns: bound.columns, zone: r.env.Zone, memory: r.task.Memory().Account("a script's rows")}
	err := r.execute(bound.plan, func(_ *pool.Task, b *vector.Batch) error {
		kept := b.Clone()
		rows.batches = append(rows.batches, kept)
		return rows.memory.Add(kept.Bytes())
	})
	if err != nil {
		rows.memory.Release()
		return nil, err
	}
	return rows, nil
}

func (r *run) query(q ast.Query) error {
	bound, err := r.bindResult(q)
	if err != nil {
		return err
	}
	if s := r.inScript(); s != nil {
		rows, err := r.collect(bound)
		if err == nil {
			s.keep(rows)
		}
		return err
	}
	r.op.setColumns(bound.columns, r.env.Zone)
	return r.execute(bound.plan, r.emit)
}

// bindResult binds a query whose rows go to the client. Spark's server sends a collated string in double quotes.
func (r *run) bindResult(q ast.Query) (*bound, error) {
	bound, err := r.bindQuery(q)
	isCollated := func(col plan.Column) bool { return col.Type.Collation != "" }
	if err != nil || !slices.ContainsFunc(bound.plan.Output(), isCollated) || !r.settings.Bool(conf.QuoteCollated) {
		return bound, err
	}
	items := plan.Pass(bound.plan.Output())
	for i, it := range items {
		if isCollated(it.Col) {
			quoted, err := r.env.Call("concat", plan.String(`"`), it.Expr, plan.String(`"`))
			if err != nil {
				return nil, err
			}
			items[i] = r.env.IDs.Item(it.Col.Name, coerce.To(quoted, it.Col.Type, r.env))
		}
	}
	bound.plan = &plan.Project{Input: bound.plan, Items: items}
	return bound, nil
}

func (r *run) optimize(n plan.Node) (plan.Node, error) {
	if r.engine().config.Unoptimized {
		return optimizer.Lower(n, r.env)
	}
	return optimizer.Optimize(n, r.env)
}

func (r *run) execute(n plan.Node, consume exec.Consumer) error {
	n, err := r.optimize(n)
	if err != nil {
		return err
	}
	r.op.logf("Planned; running on up to %d workers", r.task.Workers())
	return exec.Run(r.task, n, r.engine().config.Exec, consume)
}

// emit hands rows to the client, and waits without a worker while the client is a whole buffer behind.
func (r *run) emit(t *pool.Task, b *vector.Batch) error {
	if b.N == 0 || len(b.Cols) == 0 {
		return nil
	}
	full, err := r.op.results.add(b)
	if err != nil || !full {
		return err
	}
	r.op.stream()
	return t.Block(func() { r.op.results.awaitRoom(t.Context()) })
}

// reply makes rows the statement's result. A script gives only those of queries.
func (r *run) reply(rows *Rows) error {
	if r.inScript() != nil {
		return nil
	}
	r.op.setColumns(rows.Columns, r.env.Zone)
	batch := vector.NewBatch(types.StructOf(rows.Columns...).Children())
	for some := range slices.Chunk(rows.Values, vector.Size) {
		batch.Reset()
		for _, row := range some {
			for i, value := range row {
				batch.Cols[i].AppendValue(value)
			}
		}
		batch.N = len(some)
		if err := r.emit(r.task, batch); err != nil {
			return err
		}
	}
	return nil
}

// onlyRow runs a query that may give one row. Without a row, all values are NULL.
func (r *run) onlyRow(n plan.Node) ([]types.Value, error) {
	row, rows := make([]types.Value, len(n.Output())), 0
	return row, r.execute(n, func(_ *pool.Task, b *vector.Batch) error {
		if rows += b.N; rows > 1 {
			return sqlerr.RowSubqueryTooManyRows.Errorf("The query gives more than one row. Filter or aggregate it to one.")
		}
		for i := 0; i < len(b.Cols) && b.N > 0; i++ {
			row[i] = b.Cols[i].Cell(0).Value()
		}
		return nil
	})
}

func (r *run) explain(s *ast.Explain) error {
	var query ast.Query
	switch inner := s.Statement.(type) {
	case *ast.QueryStatement:
		query = inner.Query
	case *ast.Insert:
		query = inner.Query
	case *ast.InsertDirectory:
		query = inner.Query
	case *ast.CreateTable:
		query = inner.Query
	}
	const physical = "== Physical Plan ==\n"
	if query == nil {
		return r.reply(newRows("plan").add(physical + "Execute " + nodeName(s.Statement) + "\n"))
	}
	bound, err := r.bindQuery(query)
	if err != nil {
		return err
	}
	optimized, err := r.optimize(bound.plan)
	if err != nil {
		return err
	}
	var sections []string
	if s.Mode == "EXTENDED" {
		sections = append(sections, "== Analyzed Logical Plan ==\n"+plan.Format(bound.plan))
	}
	if s.Mode == "EXTENDED" || s.Mode == "COST" {
		sections = append(sections, "== Optimized Logical Plan ==\n"+plan.Format(optimized))
	}
	sections = append(sections, physical+exec.Explain(optimized))
	return r.reply(newRows("plan").add(strings.Join(sections, "\n")))
}
