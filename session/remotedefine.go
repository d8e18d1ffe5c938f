package session

import (
	"strings"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// These definitions need the JVM to be checked, or to find their columns. They are kept here all the same.

// consult has the cluster look at a definition.
func (r *run) consult(why string, collect func(*shipment) error, ask func(*mirror) error) (*shipment, error) {
	load, err := r.ship(collect)
	if err != nil {
		return nil, err
	}
	r.place(site{cluster: true, why: why})
	r.begin()
	return load, r.mirrored(load, func(m *mirror) error { return r.wait(func() error { return ask(m) }) })
}

// bindRemotely returns the columns and uses of a view's query that was refused here. It has no plan.
func (r *run) bindRemotely(text string, refusal error) (*bound, error) {
	view := &bound{}
	load, err := r.consult(needsJVM(refusal), func(s *shipment) error { return s.statement(text, nil) }, func(m *mirror) (err error) {
		view.columns, err = m.session.Describe(r.ctx, text)
		return err
	})
	if err != nil {
		return nil, mustLeave(err, refusal)
	}
	view.uses = load.uses
	return view, nil
}

// inferredRemotely marks a temporary view whose columns the cluster found. Some sources refuse to be told theirs.
const inferredRemotely = "skep.inferred"

// createRemoteView defines a temporary view over a source that only the cluster reads.
func (r *run) createRemoteView(s *ast.CreateViewUsing, why string) error {
	t, views, err := r.newTemporaryView(s.Name, s.Global)
	if err != nil {
		return err
	}
	t.Kind, t.Provider, t.Options = metastore.External, s.Using, withProperties(nil, s.Options)
	t.Location = orEmpty(takePath(t.Options))
	if t.Columns, err = r.declaredColumns(s.Columns); err != nil {
		return err
	} else if len(t.Columns) == 0 {
		t.Properties = map[string]string{inferredRemotely: "true"}
	}
	if !s.OrReplace && views.get(t.Name) != nil {
		return putTemporaryView(views, t, false)
	}
	if _, err := r.consult(why, func(load *shipment) error {
		if t.Location == "" {
			return load.table(t, nil)
		}
		return firstError(load.path(t.Location, toSelect), load.table(t, nil))
	}, func(m *mirror) error {
		columns, err := m.session.Describe(r.ctx, "SELECT * FROM "+quoted(t))
		t.Columns = metastore.Columns(columns)
		return err
	}); err != nil {
		return err
	}
	return putTemporaryView(views, t, s.OrReplace)
}

func writtenForJVM(f *metastore.Function) error {
	return sqlerr.Unsupported("the function %s, whose class %s runs only on a Spark cluster", nameSQL(functionName(f)...), f.Class)
}

// defineClass gives f the class that s names. As in Spark, only a temporary function's is loaded at once.
func (r *run) defineClass(f *metastore.Function, s *ast.CreateFunction) error {
	if r.engine().config.Cluster == nil {
		return sqlerr.Unsupported("functions written for the JVM (%s); define the function in SQL", s.Class)
	}
	f.Class = s.Class
	for _, resource := range s.Resources {
		f.Resources = append(f.Resources, metastore.Resource(resource))
	}
	if err := r.checkExecute(r.session.user, "CREATE FUNCTION ... AS 'class'"); err != nil || !s.Temporary {
		return err
	}
	return r.tryFunction(f, "it needs the JVM to load the class "+s.Class)
}

// tryFunction creates a temporary function on the cluster.
func (r *run) tryFunction(f *metastore.Function, why string) error {
	_, err := r.consult(why, func(load *shipment) error { return load.addFunction(f, r.env) }, func(*mirror) error { return nil })
	return err
}

// defineRemotely takes a SQL function whose body was refused here, if it declares what it returns.
func (r *run) defineRemotely(f *metastore.Function, s *ast.CreateFunction, refusal error) (*analyzer.Function, error) {
	defined := &analyzer.Function{Returns: s.Returns}
	for _, c := range s.Columns {
		defined.Columns = append(defined.Columns, c.Field)
	}
	if s.Returns == nil && s.Columns == nil {
		return nil, sqlerr.CannotRunOnCluster.Errorf("Give %s a RETURNS clause with its types, because %s", s.Name, needsJVM(refusal))
	} else if s.Temporary {
		return defined, mustLeave(r.tryFunction(f, needsJVM(refusal)), refusal)
	}
	load, err := r.ship(func(load *shipment) error { return within(load, s, load.own()) })
	for i := 0; err == nil && i < len(load.uses); i++ {
		if load.uses[i].Temporary && load.uses[i].Kind != "VARIABLE" { // a parameter may have a variable's name
			err = needsTemporary(s.Name.String(), load.uses[i])
		}
	}
	return defined, mustLeave(err, refusal)
}

// resources runs ADD JAR, LIST JARS and their like. What is added holds for the session's later statements on the cluster.
func (r *run) resources(s *ast.Resources) error {
	what := s.Verb + " " + s.Kind
	if r.engine().config.Cluster == nil {
		return sqlerr.Unsupported("%s", what)
	} else if err := r.checkExecute(r.session.user, what); err != nil {
		return err
	}
	text, rows := what+" "+s.Paths, &Rows{Columns: []types.Field{{Name: "Results", Type: types.String}}}
	if _, err := r.consult("it needs the JVM for "+what, func(*shipment) error { return nil }, func(m *mirror) (err error) {
		rows.Values, err = m.session.Run(r.ctx, strings.TrimSpace(text))
		return err
	}); err != nil {
		return err
	} else if s.Verb == "LIST" {
		return r.reply(rows)
	}
	all := &r.session.mirrors
	all.mu.Lock()
	defer all.mu.Unlock()
	all.resources = append(all.resources, text)
	return nil
}
