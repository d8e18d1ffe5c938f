package session

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// Within the server a database of any catalog is one string: see metastore.Qualify. The functions here go between
// that and the names that SQL has.

// isFurther reports whether a database is in another catalog than spark_catalog.
func isFurther(database string) bool { return strings.Contains(database, ".") }

// catalogOf returns the name of a database's catalog.
func catalogOf(database string) string {
	catalog, _ := metastore.Unqualify(database)
	return cmp.Or(catalog, catalogName)
}

// rootOf stands for a database's catalog, as the parent of its databases.
func rootOf(database string) string {
	catalog, _ := metastore.Unqualify(database)
	return metastore.Qualify(catalog, "")
}

// namespaceParts returns the parts of a database's name within its catalog.
func namespaceParts(database string) []string {
	if _, local := metastore.Unqualify(database); local != "" {
		return strings.Split(local, ".")
	}
	return nil
}

// namespaceOf is how results show a database, without its catalog.
func namespaceOf(database string) string {
	if !isFurther(database) {
		return database
	}
	return identifiers(".", namespaceParts(database))
}

// nameIn returns all the parts of a database's name, and then those of an object.
func nameIn(database string, object ...string) []string {
	return slices.Concat([]string{catalogOf(database)}, namespaceParts(database), object)
}

func quotedDatabase(database string) string {
	return ast.Name{Parts: strings.Split(strings.TrimSuffix(database, "."), ".")}.String()
}

// fullName returns the parts that qualify a table's columns.
func fullName(t *metastore.Table) []string {
	switch {
	case t.Database == "":
		return []string{t.Name}
	case isTemporary(t):
		return []string{t.Database, t.Name}
	}
	return nameIn(t.Database, t.Name)
}

func quoted(t *metastore.Table) string { return ast.Name{Parts: fullName(t)}.String() }

// catalogNamed returns the root of a catalog. As in Spark, only spark_catalog may be in any letter case.
func (e *Engine) catalogNamed(name string) (root string, found bool) {
	if strings.EqualFold(name, catalogName) {
		return "", true
	}
	return metastore.Qualify(name, ""), e.config.Store.Further(name) != nil
}

// currentDatabase undoes what scopedEnv does to it.
func currentDatabase(env *plan.Env) string {
	if env.Catalog == catalogName {
		return env.Database
	}
	return metastore.Qualify(env.Catalog, env.Database)
}

// databaseName resolves the name of a database. No name is the current one, and a catalog's name alone is its root.
func (r *run) databaseName(env *plan.Env, parts []string) (string, error) {
	if len(parts) == 0 {
		return currentDatabase(env), nil
	} else if len(parts) == 1 && strings.EqualFold(parts[0], r.globalTemp()) {
		return r.globalTemp(), nil
	}
	root, within := rootOf(currentDatabase(env)), parts
	if named, found := r.engine().catalogNamed(parts[0]); found && (named != "" || len(parts) > 1 || root != "") {
		root, within = named, parts[1:]
	}
	switch {
	case root == "" && len(within) != 1:
		return "", sqlerr.RequiresSinglePartNamespace.Errorf(
			"The name of a database of %s has one part, so %s names nothing. SHOW CATALOGS lists the catalogs.", catalogName, ast.Name{Parts: parts})
	case root == "":
		return hideDots(strings.ToLower(within[0])), nil
	}
	hidden := make([]string, len(within))
	for i, part := range within {
		hidden[i] = hideDots(part)
	}
	return root + strings.Join(hidden, "."), nil
}

// hideDots keeps one part from passing for several. No catalog is asked for a name with a slash.
func hideDots(part string) string { return cmp.Or(strings.ReplaceAll(part, ".", "/"), "/") }

// qualify splits the name of a table or function. A further catalog decides for itself whether letter case counts.
func (r *run) qualify(env *plan.Env, name ast.Name) (database, object string, err error) {
	if database, err = r.databaseName(env, name.Parts[:len(name.Parts)-1]); isFurther(database) {
		return database, name.Last(), nil
	}
	return database, strings.ToLower(name.Last()), sqlerr.At(err, name.Pos)
}

var storableName = regexp.MustCompile(`^\w{1,128}$`)

// mayExist reports whether a catalog is to be asked for a database, or for an object in it.
// Other engines give the objects of a further catalog names that Skep would not.
func mayExist(database string, object ...string) bool {
	return len(namespaceParts(database)) > 0 && !slices.ContainsFunc(append(namespaceParts(database), object...), func(part string) bool {
		return !storableName.MatchString(part) && (!isFurther(database) || part == "" || strings.Contains(part, "/"))
	})
}

// checkName also keeps a name from leading a managed location out of its folder.
func checkName(parts ...string) error {
	for _, name := range parts {
		if !storableName.MatchString(name) {
			return sqlerr.InvalidSchemaOrRelationName.Errorf(
				"%s cannot name a table or database. Use up to 128 ASCII letters, digits and underscores.", types.Quote(name))
		}
	}
	return nil
}

// onlyInSparkCatalog refuses what a further catalog does not hold.
func onlyInSparkCatalog(database, what string) error {
	if isFurther(database) {
		return sqlerr.Unsupported("%s in the catalog %s, which holds only Iceberg tables; use a database of %s", what, catalogOf(database), catalogName)
	}
	return nil
}
