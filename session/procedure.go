package session

import (
	"maps"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/coerce"
	"skep/sql/parser"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// procedure is one of the namespace system. Its first parameter names a table.
type procedure struct {
	parameters []parameter
	required   int
	run        func(*run, procedureCall) (*Rows, error)
}

// parameter has no type if it is not built.
type parameter struct {
	name string
	t    *types.Type
}

type procedureCall struct {
	guard
	name string
	of   ast.Name
	args map[string]types.Value // one that was not given is NULL
}

func (r *run) callProcedure(s *ast.CallProcedure) error {
	parts, name := s.Name.Parts, strings.ToLower(s.Name.Last())
	root, found := rootOf(currentDatabase(r.env)), len(parts) == 2
	if len(parts) == 3 {
		root, found = r.engine().catalogNamed(parts[0])
	}
	p, built := procedures[name]
	if !found || !built || !strings.EqualFold(parts[len(parts)-2], "system") {
		return sqlerr.Unsupported("the procedure %s; a catalog's namespace system has %s", s.Name, strings.Join(slices.Sorted(maps.Keys(procedures)), ", "))
	}
	who, err := r.rightsOf(r.session.user)
	if err != nil {
		return err
	}
	call := procedureCall{guard: guard{r, who}, name: name}
	if call.args, err = r.procedureArguments(name, p, s.Args); err != nil {
		return err
	} else if call.of, err = r.nameInCatalog(root, call.args["table"].Str()); err != nil {
		return err
	}
	rows, err := p.run(r, call)
	if err != nil {
		return err
	}
	return r.reply(rows)
}

// nameInCatalog reads the name of a table of a procedure's catalog.
func (r *run) nameInCatalog(root, text string) (ast.Name, error) {
	name, err := parser.ParseName(text, parser.Options{})
	if err != nil {
		return name, sqlerr.IcebergInvalidArgument.Errorf("'%s' is not the name of a table.", text)
	}
	named, found := r.engine().catalogNamed(name.Parts[0])
	switch name.At = (ast.At{}); {
	case found && len(name.Parts) > 2 && named != root:
		return name, sqlerr.IcebergInvalidArgument.Errorf("%s is not a table of the procedure's catalog %s.", name, catalogOf(root))
	case found && len(name.Parts) > 2:
	case len(name.Parts) == 1 && root == rootOf(currentDatabase(r.env)):
		name.Parts = nameIn(currentDatabase(r.env), name.Parts...)
	default:
		name.Parts = append([]string{catalogOf(root)}, name.Parts...)
	}
	return name, nil
}

func (r *run) procedureArguments(name string, p procedure, given []ast.Expr) (map[string]types.Value, error) {
	args, byName := map[string]types.Value{}, false
	for i, arg := range given {
		if named, ok := arg.(*ast.NamedArg); ok {
			arg, byName = named.Value, true
			if i = slices.IndexFunc(p.parameters, func(p parameter) bool { return strings.EqualFold(p.name, named.Name) }); i < 0 {
				return nil, sqlerr.UnrecognizedParameterName.Errorf("%s has no parameter %s.", name, types.Quote(named.Name))
			}
		} else if byName || i >= len(p.parameters) {
			return nil, sqlerr.IcebergInvalidArgument.Errorf("%s takes up to %d arguments, and those with names last.", name, len(p.parameters))
		}
		to := p.parameters[i]
		value, err := r.evaluate(arg)
		switch _, twice := args[to.name]; {
		case err != nil:
		case twice:
			err = sqlerr.IcebergInvalidArgument.Errorf("%s is given twice.", to.name)
		case to.t == nil:
			err = sqlerr.Unsupported("the argument %s of %s", to.name, name)
		case !coerce.CanCast(value.Type, to.t, plan.CastANSI) || value.Type.IsNumeric() && to.t.IsDatetime():
			err = sqlerr.IcebergInvalidArgument.Errorf("%s takes %s, not %s.", to.name, to.t, value.Type)
		default:
			args[to.name], err = r.cast(value, to.t)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, needed := range p.parameters[:p.required] {
		if args[needed.name].IsNull() {
			return nil, sqlerr.RequiredParameterNotFound.Errorf("%s needs the argument %s.", name, needed.name)
		}
	}
	return args, nil
}

// target returns the Iceberg table that the call changes, if the user may write to it and has p on it.
func (c procedureCall) target(p privilege) (*metastore.Table, *lakeTable, error) {
	if err := firstError(c.guard.table(p, c.of), c.guard.write(c.of)); err != nil {
		return nil, nil, err
	}
	t, err := c.tableOrView(c.of)
	if err != nil {
		return nil, nil, err
	} else if !isIceberg(t) {
		return nil, nil, notIceberg(t, c.name)
	}
	l, err := c.lake(t)
	if err != nil {
		return nil, nil, err
	}
	return t, l, c.checkWritable(l.root)
}
