package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"skep/exec/vector"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// script is a BEGIN ... END at work.
type script struct {
	root   *run
	frames []*frame  // the blocks that have been entered, outermost first
	result *heldRows // of the last query
}

// frame holds the variables of a block, or of one row of FOR.
type frame struct {
	label     string
	variables registry[variable]
}

type scriptKey struct{}

// inScript returns the script whose statement r is, or nil.
func (r *run) inScript() *script {
	s, _ := r.ctx.Value(scriptKey{}).(*script)
	return s
}

// runScript gives the client the rows of the last query that the script runs.
func (r *run) runScript(body *ast.Block) error {
	s := &script{root: r}
	if err := s.block(body); err != nil || s.result == nil {
		return err
	}
	r.op.setColumns(s.result.columns, s.result.zone)
	for _, batch := range s.result.batches {
		if err := r.emit(r.task, batch); err != nil {
			return err
		}
	}
	return nil
}

// statement gives work a run of its own, which sees the files and the time of now.
func (s *script) statement(work func(*run) error) (err error) {
	root := s.root
	r := &run{scope: root.scope, session: root.session, op: root.op, task: root.task, sql: root.sql, kind: root.kind, touched: root.touched}
	r.ctx = context.WithValue(root.ctx, scriptKey{}, s)
	if r.env, err = r.newEnv(); err != nil {
		return err
	}
	r.env.Now = time.Now()
	err = work(r)
	if root.touched = slices.Compact(slices.Sorted(slices.Values(r.touched))); err != nil && r.sql != root.sql {
		err = sqlerr.Unplaced(err)
	}
	return cmp.Or(root.op.shield(false), root.task.Yield(), err)
}

// jump unwinds to the block or loop that LEAVE or ITERATE names.
type jump struct{ *ast.Jump }

func (j jump) Error() string { return "a jump to " + j.Label }

func jumpTo(label string, err error) (j jump, ok bool) {
	j, ok = errors.AsType[jump](err)
	return j, ok && j.Label == label
}

func (s *script) steps(steps ...ast.Step) error {
	for _, step := range steps {
		if err := s.step(step); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) step(step ast.Step) error {
	switch step := step.(type) {
	case *ast.Block:
		return s.block(step)
	case *ast.Choice:
		return s.choose(step)
	case *ast.Loop:
		return s.loop(step)
	case *ast.For:
		return s.each(step)
	case *ast.Jump:
		return jump{step}
	}
	return s.do(step.(*ast.Do))
}

func (s *script) do(step *ast.Do) error {
	statement := step.Statement
	err := s.statement(func(r *run) (err error) {
		if r.routing.step = step.Text; step.Late {
			r.sql = step.Text
			if statement, err = r.analyzer().Parse(r.sql, nil); err != nil {
				return err
			}
		}
		return r.statement(statement)
	})
	switch statement.(type) {
	case *ast.Set, *ast.Reset, *ast.SetTimeZone, *ast.Use, *ast.SetCatalog, *ast.ExecuteImmediate:
		s.root.scope = s.root.session.current()
	}
	return err
}

func (s *script) enter(label string) (entered *frame, leave func()) {
	entered = &frame{label: label}
	s.frames = append(s.frames, entered)
	return entered, func() { s.frames = s.frames[:len(s.frames)-1] }
}

func (s *script) block(b *ast.Block) (err error) {
	entered, leave := s.enter(b.Label)
	defer leave()
	for i := 0; i < len(b.Variables) && err == nil; i++ {
		err = s.statement(func(r *run) error { return r.declareIn(&entered.variables, b.Variables[i]) })
	}
	if err == nil {
		err = s.steps(b.Steps...)
	}
	if _, left := jumpTo(b.Label, err); left {
		return nil
	}
	if handler := handlerOf(b.Handlers, err); handler != nil && s.root.ctx.Err() == nil {
		s.root.op.logf("A handler takes this error: %v", err)
		return s.step(handler.Body)
	}
	return err
}

// handlerOf returns the handler that names err most closely. None takes the refusal of something that Spark
// would have done, as the script would then end well with another result.
func handlerOf(handlers []ast.Handler, err error) *ast.Handler {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || sqlerr.IsUnsupported(err) {
		return nil
	}
	main, _, _ := strings.Cut(e.Class.Name, ".")
	notFound := strings.HasPrefix(e.Class.State, "02")
	for _, names := range []func(ast.Handler) bool{
		func(h ast.Handler) bool { return slices.Contains(h.Classes, e.Class.Name) },
		func(h ast.Handler) bool { return slices.Contains(h.Classes, main) },
		func(h ast.Handler) bool { return slices.Contains(h.States, e.Class.State) },
		func(h ast.Handler) bool { return h.AnyNotFound && notFound },
		func(h ast.Handler) bool { return h.AnyError && !notFound && !strings.HasPrefix(e.Class.State, "XX") },
	} {
		if i := slices.IndexFunc(handlers, names); i >= 0 {
			return &handlers[i]
		}
	}
	return nil
}

func (s *script) evaluate(e ast.Expr) (value *plan.Expr, err error) {
	err = s.statement(func(r *run) (err error) {
		value, err = r.evaluate(e)
		return err
	})
	return value, err
}

// holds takes NULL for false.
func (s *script) holds(cond ast.Expr) (bool, error) {
	value, err := s.evaluate(cond)
	if err != nil {
		return false, err
	}
	if value.Type.Kind != types.KindBoolean {
		return false, sqlerr.At(sqlerr.InvalidBooleanStatement.Errorf("A condition must be BOOLEAN, and this one is %s.", value.Type), cond.Position())
	}
	return value.Value.Bool(), nil
}

func (s *script) choose(choice *ast.Choice) error {
	var subject ast.Expr
	if choice.Subject != nil {
		value, err := s.evaluate(choice.Subject)
		if err != nil {
			return err
		}
		subject = &ast.Literal{Type: value.Type, Value: value.Value}
	}
	for _, branch := range choice.Branches {
		cond := branch.Cond
		if cond == nil {
			return s.steps(branch.Steps...)
		} else if subject != nil {
			cond = &ast.Operator{At: ast.At{Pos: cond.Position()}, Name: "=", Args: []ast.Expr{subject, cond}}
		}
		if chosen, err := s.holds(cond); err != nil {
			return err
		} else if chosen {
			return s.steps(branch.Steps...)
		}
	}
	return nil
}

// turn runs a loop's body once, and reports whether the loop goes on.
func (s *script) turn(label string, steps []ast.Step) (again bool, err error) {
	err = cmp.Or(s.root.task.Yield(), s.root.ctx.Err())
	if err == nil {
		err = s.steps(steps...)
	}
	if j, ok := jumpTo(label, err); ok {
		return j.Iterate, nil
	}
	return err == nil, err
}

func (s *script) loop(loop *ast.Loop) error {
	for {
		if loop.While != nil {
			if again, err := s.holds(loop.While); !again {
				return err
			}
		}
		if again, err := s.turn(loop.Label, loop.Steps); !again {
			return err
		}
		if loop.Until != nil {
			if done, err := s.holds(loop.Until); done || err != nil {
				return err
			}
		}
	}
}

// each reads all rows first, as the body may change what the query reads.
func (s *script) each(loop *ast.For) error {
	var rows *heldRows
	err := s.statement(func(r *run) error {
		bound, err := r.bindQuery(loop.Query)
		if err == nil {
			rows, err = r.collect(bound)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer rows.memory.Release()
	for _, batch := range rows.batches {
		for i := range batch.N {
			if again, err := s.forRow(loop, rows.columns, batch, i); !again {
				return err
			}
		}
	}
	return nil
}

func (s *script) forRow(loop *ast.For, columns []types.Field, batch *vector.Batch, row int) (again bool, err error) {
	entered, leave := s.enter(loop.Name)
	defer leave()
	for k, column := range columns {
		v := &variable{analyzer.Variable{Name: strings.ToLower(column.Name), Type: column.Type.Unbound(), Value: batch.Cols[k].Cell(row).Value()}, "NULL"}
		if !entered.variables.put(v.Name, v, false) {
			return false, sqlerr.VariableAlreadyExists.Errorf("The query of FOR has two columns named %s. Give them different aliases.", types.Quote(v.Name))
		}
	}
	return s.turn(loop.Label, loop.Steps)
}

// holder returns the variables of the innermost block that has one of this name, and the label if that is not empty.
func (s *script) holder(label, name string) *registry[variable] {
	if s == nil {
		return nil
	}
	for _, f := range slices.Backward(s.frames) {
		if (label == "" || strings.EqualFold(label, f.label)) && f.variables.get(strings.ToLower(name)) != nil {
			return &f.variables
		}
	}
	return nil
}

func (c catalog) Local(label, name string) *analyzer.Variable {
	if holder := c.inScript().holder(label, name); holder != nil {
		return &holder.get(strings.ToLower(name)).Variable
	}
	return nil
}

// hideLocals takes the script's variables out of sight until show is called.
func (s *script) hideLocals() (show func()) {
	if s == nil {
		return func() {}
	}
	frames := s.frames
	s.frames = nil
	return func() { s.frames = frames }
}

func (s *script) keep(result *heldRows) {
	if s.result != nil {
		s.result.memory.Release()
	}
	s.result = result
}
