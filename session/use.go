package session

import (
	"skep/conf"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// firstDatabase is where a session is when it enters the catalog of a root.
func (e *Engine) firstDatabase(root string) string {
	if root == "" {
		return defaultDatabase
	}
	return root + e.config.Settings.Catalogs()[catalogOf(root)].Options["default-namespace"]
}

func catalogNotFound(name string) error {
	return sqlerr.CatalogNotFound.Errorf("There is no catalog %s. SHOW CATALOGS lists them, and the server's setting %s%s would define it.",
		types.Quote(name), conf.CatalogPrefix, name)
}

// followDefaultCatalog moves a session into the catalog that its settings name, unless it has chosen one.
func (e *Engine) followDefaultCatalog(sc *scope) error {
	name := sc.settings.Get(conf.DefaultCatalog)
	root, found := e.catalogNamed(name)
	if !found {
		return catalogNotFound(name)
	} else if !sc.chosen && rootOf(sc.database) != root {
		sc.database = e.firstDatabase(root)
	}
	return nil
}

func (r *run) enter(database string) error {
	return r.session.change(func(sc *scope) error {
		sc.database, sc.chosen = database, sc.chosen || rootOf(database) != rootOf(sc.database)
		return nil
	})
}

func (r *run) use(s *ast.Use) error {
	parts := s.Database.Parts
	if _, isCatalog := r.engine().catalogNamed(parts[0]); isCatalog && len(parts) == 1 {
		return r.setCatalog(&ast.SetCatalog{Catalog: parts[0]})
	}
	db, err := r.namedDatabase(parts...)
	if sqlerr.RequiresSinglePartNamespace.Has(err) {
		return sqlerr.SchemaNotFound.Errorf("There is no database %s. SHOW CATALOGS and SHOW DATABASES list them.", s.Database)
	} else if err != nil {
		return err
	}
	return r.enter(db.Name)
}

func (r *run) setCatalog(s *ast.SetCatalog) error {
	root, found := r.engine().catalogNamed(s.Catalog)
	if !found {
		return catalogNotFound(s.Catalog)
	} else if root == rootOf(r.database) {
		return nil
	}
	return r.enter(r.engine().firstDatabase(root))
}
