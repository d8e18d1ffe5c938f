package session

import (
	"math"
	"slices"
	"strings"

	"skep/conf"
	"skep/exec/vector"
	"skep/metastore"
	"skep/session/cluster"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// onCluster checks a statement, brings a session of the cluster up to date, and has it run there.
func (r *run) onCluster(statement ast.Statement, why string) error {
	explain, explains := statement.(*ast.Explain)
	if explains && explain.Mode == "ANALYZE" {
		return &staying{why: "Spark has no EXPLAIN ANALYZE"}
	}
	own := r.sql
	if r.routing.step != "" {
		own = r.routing.step
	}
	load, err := r.ship(func(s *shipment) error { return s.statement(own, r.params) })
	if err != nil {
		return err
	}
	r.place(site{cluster: true, why: why})
	if _, err := r.admit(); err != nil {
		return err
	}
	return r.mirrored(load, func(m *mirror) error {
		text := r.inScript().enclose(withParameters(own, r.params))
		switch s := statement.(type) {
		case *ast.QueryStatement, *ast.DescribeQuery, *ast.Explain:
			return r.relay(m.session, text, explains)
		case *ast.SetVariable:
			return r.setRemotely(m, text, s)
		}
		return r.writeRemotely(m.session, text, load.created)
	})
}

// relay gives the client, or the script, the rows of a statement on the cluster.
func (r *run) relay(session *cluster.Session, text string, explains bool) error {
	var result *cluster.Result
	err := r.wait(func() (err error) {
		result, err = session.Execute(r.ctx, text, func(share float64) { r.op.relayed.Store(math.Float64bits(share)) })
		return err
	})
	if result != nil {
		defer result.Close()
	}
	if err != nil {
		return err
	} else if err := r.checkBinaryStyle(result.Columns); err != nil {
		return err
	}
	held := &heldRows{columns: result.Columns, zone: r.env.Zone, memory: r.task.Memory().Account("a script's rows")}
	s, consume := r.inScript(), func(b *vector.Batch) error { return r.emit(r.task, b) }
	if s == nil {
		r.op.setColumns(result.Columns, r.env.Zone)
	} else {
		consume = held.add
	}
	err = r.drain(result, func(b *vector.Batch) error { return consume(r.dressed(b, explains)) })
	if s != nil && !explains && err == nil {
		s.keep(held)
	} else {
		held.memory.Release()
	}
	return err
}

// drain waits for rows without a worker, and decodes them with one.
func (r *run) drain(result *cluster.Result, consume func(*vector.Batch) error) error {
	inHand := r.task.Memory().Account("rows from the cluster")
	defer inHand.Release()
	for {
		if more, err := await(r, result.Receive); !more || err != nil {
			return err
		}
		inHand.Release()
		if err := inHand.Add(result.Bytes()); err != nil {
			return err
		}
		if err := result.Decode(func(b *vector.Batch) error {
			r.op.relayedRows.Add(int64(b.N))
			return firstError(consume(b), r.task.Yield())
		}); err != nil {
			return err
		}
	}
}

// dressed returns b as the client gets it from here: a plan says where it runs, and a collated string is in quotes.
func (r *run) dressed(b *vector.Batch, explains bool) *vector.Batch {
	for k, col := range b.Cols {
		before, after := `"`, `"`
		if explains {
			before, after = r.routing.site.heading(), ""
		} else if col.Type.Collation == "" || !r.settings.Bool(conf.QuoteCollated) {
			continue
		}
		wrapped := vector.New(col.Type)
		for i := range b.N {
			if col.IsNull(i) {
				wrapped.AppendNull()
			} else {
				wrapped.AppendStr(before + col.Str(i) + after)
			}
		}
		b = &vector.Batch{Cols: slices.Clone(b.Cols), N: b.N}
		b.Cols[k] = wrapped
	}
	return b
}

// writeRemotely sends a write once. If it creates a table, the user comes to own that.
func (r *run) writeRemotely(session *cluster.Session, text string, created *metastore.Table) error {
	err := r.relayCommand(session, text)
	if sqlerr.ClusterUnavailable.Has(err) {
		return sqlerr.ClusterUnavailable.Errorf(
			"%s The write may or may not have been done, and was not sent again: look at its target before you repeat it.", causeOf(err))
	} else if err != nil || created == nil {
		return err
	}
	return r.wait(func() error {
		return r.store().Update(r.ctx, func(tx *metastore.Tx) error {
			t, err := tx.Table(r.ctx, created.Database, created.Name)
			if t == nil {
				return firstError(err, sqlerr.CannotRunOnCluster.Errorf(
					"The cluster created %s in a catalog of its own, which this server cannot see. %s", quoted(created), shareAdvice))
			} else if t.Owner == r.session.user {
				return nil
			}
			t.Owner = r.session.user
			return tx.PutTable(r.ctx, t)
		})
	})
}

// relayCommand runs a statement that has done its work by the time that it has a result.
func (r *run) relayCommand(session *cluster.Session, text string) error {
	if r.inScript() != nil {
		_, err := await(r, func() ([][]types.Value, error) { return session.Run(r.ctx, text) })
		return err
	}
	return r.relay(session, text, false)
}

// setRemotely runs SET VAR on the cluster, and takes the values back.
func (r *run) setRemotely(m *mirror, text string, s *ast.SetVariable) error {
	targets, err := r.assignable(s.Names)
	if err != nil {
		return err
	}
	names := make([]string, len(targets))
	for i, v := range targets {
		names[i] = variableSQL(v.Name)
	}
	m.spent = true // its variables are no longer as it lists them
	rows, err := await(r, func() ([][]types.Value, error) {
		if _, err := m.session.Run(r.ctx, text); err != nil {
			return nil, err
		}
		return m.session.Run(r.ctx, "SELECT "+strings.Join(names, ", "))
	})
	if err != nil {
		return err
	}
	values := make([]*plan.Expr, len(targets))
	for i, v := range targets {
		values[i] = plan.Literal(v.Type, rows[0][i])
	}
	return r.assign(targets, values)
}
