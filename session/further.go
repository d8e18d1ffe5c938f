package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/metastore/jdbc"
	"skep/sql/ast"
	"skep/sql/sqlerr"
)

// catalogTypes are the values of a catalog's option type, by the class that its option catalog-impl may give instead.
var catalogTypes = map[string]string{
	"org.apache.iceberg.rest.RESTCatalog": "rest",
	"org.apache.iceberg.jdbc.JdbcCatalog": "jdbc",
	"org.apache.iceberg.hive.HiveCatalog": "hive",
}

// openCatalogs connects to none, so one that is down fails only its own statements.
func (e *Engine) openCatalogs() error {
	further := map[string]metastore.TableCatalog{}
	for name, c := range e.config.Settings.Catalogs() {
		if c.Class == "" {
			return fmt.Errorf("the catalog %s has options but no class; add %s%[1]s=org.apache.iceberg.spark.SparkCatalog", name, conf.CatalogPrefix)
		}
		opened, err := e.openCatalog(name, c.Options)
		if err != nil {
			return fmt.Errorf("%s%s: %w", conf.CatalogPrefix, name, err)
		}
		further[name] = opened
	}
	e.config.Store = e.config.Store.With(further)
	return nil
}

func (e *Engine) openCatalog(name string, options map[string]string) (metastore.TableCatalog, error) {
	class := options["catalog-impl"]
	switch kind := strings.ToLower(cmp.Or(catalogTypes[class], class, options["type"], "hive")); kind {
	case "jdbc":
		return jdbc.Open(name, options["uri"], optionsWithin(options, "jdbc."))
	default:
		return nil, sqlerr.Unsupported("a catalog of the type %s; the types are rest, jdbc and hive", cmp.Or(class, kind))
	}
}

func optionsWithin(options map[string]string, prefix string) map[string]string {
	within := map[string]string{}
	for key, value := range options {
		if rest, found := strings.CutPrefix(key, prefix); found {
			within[rest] = value
		}
	}
	return within
}

func (e *Engine) closeCatalogs() (err error) {
	for _, name := range e.config.Store.Catalogs() {
		if c, ok := e.config.Store.Further(name).(io.Closer); ok {
			err = errors.Join(err, c.Close())
		}
	}
	return err
}

// withCatalogsFormat makes a table of a further catalog an Iceberg table, which is all that one holds.
func (r *run) withCatalogsFormat(s *ast.CreateTable) (*ast.CreateTable, error) {
	database, _, err := r.qualify(r.env, s.Name)
	if at, _ := r.atPath(s.Name); err != nil || at != nil || !isFurther(database) {
		return s, nil // the statement says what is wrong with its name
	}
	// To Iceberg's catalog, USING parquet names the format of the table's files.
	if format := formatName(s.Using); isHive(s.Hive) || format != "" && format != "iceberg" && format != "parquet" {
		return nil, onlyInSparkCatalog(database, "a table in the format "+cmp.Or(s.Using, "of Hive"))
	}
	s = new(*s)
	s.Using = "iceberg"
	return s, nil
}
