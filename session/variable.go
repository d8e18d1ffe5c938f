package session

import (
	"errors"
	"slices"
	"strings"

	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// variableKey returns the name under which a variable is kept, given it bare or after session or system.session.
func variableKey(name string) string {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "system.session."); ok {
		return rest
	}
	return strings.TrimPrefix(name, "session.")
}

func unresolvedVariable(name ast.Name) error {
	return sqlerr.UnresolvedVariable.Errorf("There is no variable %s in this session. Create it with DECLARE.", name)
}

func variableName(name ast.Name) (string, error) {
	key := strings.ToLower(name.Last())
	if variableKey(strings.Join(name.Parts, ".")) != key {
		return "", unresolvedVariable(name)
	}
	return key, nil
}

func (r *run) declareIn(home *registry[variable], s *ast.DeclareVariable) error {
	initial, text := plan.Null(s.Type), "NULL"
	if s.Default != nil {
		var err error
		if initial, err = r.evaluateDefault(s.Names[0].Last(), s.Default.Text, s.Type); err != nil {
			return err
		}
		text = s.Default.Text
	}
	var keys []string
	for _, name := range s.Names {
		key, err := variableName(name)
		switch {
		case err != nil:
			return err
		case slices.Contains(keys, key):
			return sqlerr.DuplicateVariableNameInsideDeclare.Errorf("The variable %s is declared twice.", name)
		case !s.OrReplace && home.get(key) != nil:
			return sqlerr.VariableAlreadyExists.Errorf("The variable %s exists already. Choose another name, or add OR REPLACE.", name)
		}
		keys = append(keys, key)
	}
	for _, key := range keys {
		home.put(key, &variable{analyzer.Variable{Name: key, Type: initial.Type.Unbound(), Value: initial.Value}, text}, true)
	}
	return nil
}

func (r *run) dropVariable(s *ast.DropVariable) error {
	key, err := variableName(s.Name)
	if err == nil && !r.session.variables.remove(key) && !s.IfExists {
		return sqlerr.VariableNotFound.Errorf("There is no variable %s in this session. Add IF EXISTS to pass over that.", s.Name)
	}
	return err
}

// target is a variable to set, and where it is kept.
type target struct {
	variable
	home *registry[variable]
}

// assignable finds the variables that a statement sets. A script's hide the session's.
func (r *run) assignable(names []ast.Name) ([]target, error) {
	var targets []target
	for _, name := range names {
		key := strings.ToLower(name.Last())
		home := r.inScript().holder(strings.Join(name.Parts[:len(name.Parts)-1], "."), key)
		if home == nil {
			if _, err := variableName(name); err != nil {
				return nil, err
			}
			home = &r.session.variables
		}
		v := home.get(key)
		if v == nil {
			return nil, unresolvedVariable(name)
		}
		if slices.ContainsFunc(targets, func(t target) bool { return t.Name == key && t.home == home }) {
			return nil, sqlerr.DuplicateAssignments.Errorf("The variable %s is set twice.", name)
		}
		targets = append(targets, target{*v, home})
	}
	return targets, nil
}

func (r *run) setVariable(s *ast.SetVariable) error {
	targets, err := r.assignable(s.Names)
	if err != nil {
		return err
	}
	if s.Query != nil {
		// A column named DEFAULT comes before the keyword.
		if err := r.assignRow(targets, s.Query); !sqlerr.UnresolvedColumn.Has(err) {
			return err
		}
		return misplacedDefault(r.assignRow(targets, r.withDefaults(s.Query, targets)))
	}
	values := make([]*plan.Expr, len(targets))
	for i, e := range s.Values {
		if ast.IsDefault(e) {
			values[i], err = r.evaluateDefault(targets[i].Name, targets[i].initial, targets[i].Type)
		} else {
			values[i], err = r.evaluate(e)
		}
		if err != nil {
			return misplacedDefault(err)
		}
	}
	return r.assign(targets, values)
}

func misplacedDefault(err error) error {
	if errors.Is(err, analyzer.ErrDefault) {
		return sqlerr.DefaultPlacementInvalid.Errorf("DEFAULT stands alone as a value, and not within an expression.")
	}
	return err
}

// withDefaults replaces the word DEFAULT, where it is a whole item of a query's select list or VALUES row.
func (r *run) withDefaults(q ast.Query, targets []target) ast.Query {
	fill := func(row []ast.Expr) []ast.Expr {
		row = slices.Clone(row)
		for i, e := range row[:min(len(row), len(targets))] {
			if !ast.IsDefault(e) {
				continue
			}
			if parsed, err := parser.ParseExpr(targets[i].initial, analyzer.ParserOptions(r.env)); err == nil {
				row[i] = parsed
			}
		}
		return row
	}
	switch q := q.(type) {
	case *ast.Select:
		filled := *q
		filled.Items = fill(q.Items)
		return &filled
	case *ast.Values:
		filled := &ast.Values{At: q.At, Columns: q.Columns}
		for _, row := range q.Rows {
			filled.Rows = append(filled.Rows, fill(row))
		}
		return filled
	case *ast.Arrange:
		filled := *q
		filled.Input = r.withDefaults(q.Input, targets)
		return &filled
	case *ast.Alias:
		filled := *q
		filled.Input = r.withDefaults(q.Input, targets)
		return &filled
	case *ast.With:
		filled := *q
		filled.Body = r.withDefaults(q.Body, targets)
		return &filled
	}
	return q
}

func (r *run) assignRow(targets []target, q ast.Query) error {
	bound, err := r.bindQuery(q)
	if err != nil {
		return err
	}
	if len(bound.columns) != len(targets) {
		return sqlerr.AssignmentArityMismatch.Errorf("%d variables are set from %d columns.", len(targets), len(bound.columns))
	}
	row, err := r.onlyRow(bound.plan)
	if err != nil {
		return err
	}
	values := make([]*plan.Expr, len(row))
	for i, column := range bound.plan.Output() {
		values[i] = plan.Literal(column.Type, row[i])
	}
	return r.assign(targets, values)
}

// assign sets all of the variables, or none.
func (r *run) assign(targets []target, values []*plan.Expr) (err error) {
	for i := range targets {
		if targets[i].Value, err = r.cast(values[i], targets[i].Type); err != nil {
			return err
		}
	}
	for _, v := range targets {
		v.home.put(v.Name, &v.variable, true)
	}
	return nil
}
