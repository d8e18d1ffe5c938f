package session

import (
	"slices"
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

func (rows *heldRows) add(b *vector.Batch) error {
	kept := b.Clone()
	rows.batches = append(rows.batches, kept)
	return rows.memory.Add(kept.Bytes())
}

func (r *run) collect(bound *bound) (*heldRows, error) {
	rows := &heldRows{columns: bound.columns, zone: r.env.Zone, memory: r.task.Memory().Account("a script's rows")}
	err := r.execute(bound.plan, func(_ *pool.Task, b *vector.Batch) error { return rows.add(b) })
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
	return r.answer(bound)
}

func (r *run) answer(bound *bound) error {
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

func nestsBinary(f types.Field) bool {
	return f.Type.IsNested() && f.Type.Contains(func(t *types.Type) bool { return t.Kind == types.KindBinary })
}

func (r *run) checkBinaryStyle(columns []types.Field) error {
	if style := r.settings.Get("spark.sql.binaryOutputStyle"); style != "" && style != "UTF-8" && slices.ContainsFunc(columns, nestsBinary) {
		return sqlerr.Unsupported("a BINARY within a nested result under spark.sql.binaryOutputStyle=%s", style)
	}
	return nil
}

// bindResult binds a query whose rows go to the client. Spark's server sends a collated string in double quotes.
func (r *run) bindResult(q ast.Query) (*bound, error) {
	bound, err := r.bindQuery(q)
	if err != nil {
		return nil, err
	}
	if err := r.checkBinaryStyle(bound.columns); err != nil {
		return nil, err
	}
	isCollated := func(col plan.Column) bool { return col.Type.Collation != "" }
	if !slices.ContainsFunc(bound.plan.Output(), isCollated) || !r.settings.Bool(conf.QuoteCollated) {
		return bound, nil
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
	plan.Visit(n, func(n plan.Node) {
		if _, ok := n.(*plan.Join); ok { // it takes as long to optimise as a thread takes to wake
			r.task.Alert()
		}
	})
	n, err := r.optimize(n)
	if err != nil {
		return err
	}
	options, err := r.admit()
	if err != nil {
		return err
	}
	r.op.logf("Planned; running on up to %d workers", r.task.Workers())
	return exec.Run(r.task, n, options, consume)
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
