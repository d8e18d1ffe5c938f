package session

import (
	"cmp"
	"slices"

	"skep/metastore"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/parser"
)

// effects collects what a statement changes. Its guard has checked the grants for that.
func (s *shipment) effects(statement ast.Statement) error {
	switch statement := statement.(type) {
	case *ast.MultiInsert:
		for _, insert := range statement.Inserts {
			if err := s.effects(insert); err != nil {
				return err
			}
		}
	case *ast.InsertDirectory:
		return s.directory(statement)
	case *ast.CreateTable:
		return s.creation(statement)
	case *ast.SetVariable:
		for _, name := range statement.Names {
			if err := s.reference(name, s.own()); err != nil {
				return err
			}
		}
	case *ast.Insert:
		return firstError(s.options(optionsOf(&metastore.Table{}, statement.Options)), s.target(statement.Table))
	case *ast.AlterTable:
		return firstError(s.unchecked("a change to this table's definition"), s.target(statement.Name))
	default:
		if name := targetOf(statement); len(name.Parts) > 0 {
			return s.target(name)
		}
	}
	return nil
}

func (s *shipment) target(name ast.Name) error {
	s.notePrefix(name)
	t, err := s.lookUpTable(s.env, name, true)
	switch {
	case err != nil:
		return err
	case t == nil && len(name.Parts) == 2 && isFormat(name.Parts[0]):
		return firstError(s.path(name.Last(), toModify), s.noteFiles(name.Last(), nil))
	case t == nil:
		return tableNotFound(name)
	case t.View != nil:
		return notATable(t, "A write")
	case isTemporary(t) && t.Location != "":
		if err := s.path(t.Location, toModify); err != nil {
			return err
		}
	}
	for _, c := range t.Columns {
		if e, err := parser.ParseExpr(c.Default, analyzer.ParserOptions(s.env)); err == nil {
			if err := within(s, e, sight{env: s.env}); err != nil {
				return err
			}
		}
	}
	return s.table(t, nil)
}

// source checks the format that a statement names, which Spark takes for a class if it does not know it.
func (s *shipment) source(using string, hive ast.HiveFormat, given ast.Properties) error {
	opts := optionsOf(&metastore.Table{}, given)
	delete(opts, "path")
	t := &metastore.Table{Options: withProperties(nil, given)}
	if s.setProvider(t, using, hive) != nil && cmp.Or(hive.Serde, hive.InputFormat, opts["serde"], opts["inputformat"]) != "" {
		return s.unchecked("a SerDe that is named by its class")
	} else if provider := formatName(t.Provider); provider != "" && provider != hiveProvider && (!isFormat(provider) || provider == "jdbc") {
		return s.unchecked("the data source " + t.Provider)
	} else if class := cmp.Or(hive.OutputFormat, opts["outputformat"]); class != "" && !slices.ContainsFunc(serdes, func(s serde) bool { return s.output == class }) {
		return s.unchecked("the output format " + class)
	}
	return firstError(s.options(opts), s.options(optionsOf(&metastore.Table{}, hive.SerdeProperties)))
}

func (s *shipment) directory(insert *ast.InsertDirectory) error {
	if insert.Local {
		return &staying{why: "it writes a LOCAL directory"}
	}
	for _, path := range append(pathsOf(insert.Options), insert.Path) {
		if path == "" {
			continue
		}
		if err := s.path(path, toModify); err != nil {
			return err
		}
	}
	return s.source(insert.Using, insert.Hive, insert.Options)
}

func (s *shipment) creation(create *ast.CreateTable) error {
	err := firstError(s.source(create.Using, create.Hive, create.Options), s.options(optionsOf(&metastore.Table{}, create.Properties)))
	if err == nil && len(create.Like.Parts) > 0 {
		err = s.target(create.Like)
	}
	if err != nil {
		return err
	}
	if s.notePrefix(create.Name); len(create.Name.Parts) == 2 && isFormat(create.Name.Parts[0]) && !storableName.MatchString(create.Name.Last()) {
		return s.path(create.Name.Last(), toModify)
	}
	if old, err := s.lookUpTable(s.env, create.Name, false); err != nil {
		return err
	} else if old != nil {
		s.share(old)
		return nil
	}
	t, db, err := s.newTable(create.Name)
	if err != nil {
		return err
	}
	s.created, s.home = t, db
	return nil
}
