package session

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

const shareAdvice = "Give both sides one metastore (" + conf.HiveMetastore + " or " + conf.MetastorePort + "), or SET " + conf.ClusterRoute + "=local."

func unshared(what, how string) error {
	return sqlerr.CannotRunOnCluster.Errorf("The Spark cluster does not see %s: it %s. %s", what, how, shareAdvice)
}

// checkShared fails unless each permanent name means to the cluster what it means here.
func (m *mirror) checkShared(load *shipment) error {
	for prefix := range load.prefixes {
		if m.plain[prefix] {
			continue
		} else if isCatalog, err := m.session.Has(load.ctx, conf.CatalogPrefix+prefix); err != nil {
			return err
		} else if isCatalog {
			return unshared("the database "+types.Quote(prefix), "takes that name for a catalog, so put "+catalogName+" before it")
		}
		m.plain[prefix] = true
	}
	for _, t := range load.tables {
		if err := m.checkTable(load, t); err != nil {
			return err
		}
	}
	for _, f := range load.functions {
		if err := m.checkFunction(load, f); err != nil {
			return err
		}
	}
	if db := load.home; db != nil {
		what, config := "the database "+databaseSQL(db.Name), load.engine().config
		// Such a server has a database default of its own, in the same folder as ours.
		if config.Cluster.Launched() && config.Settings.SharedMetastore() == "" && !isFurther(db.Name) {
			return unshared(what, "has a catalog of its own")
		}
		facts, err := m.describe(load, what, "DESCRIBE DATABASE "+databaseSQL(db.Name))
		if err != nil {
			return err
		} else if theirs := described(facts, "Location"); theirs != "" && db.Location != "" && !sameLocation(theirs, db.Location) {
			return unshared(what, "has one of that name in another folder")
		}
	}
	return m.checkFiles(load)
}

// describe runs a statement about an object that the cluster should have.
func (m *mirror) describe(load *shipment, what, statement string) ([][]types.Value, error) {
	rows, err := m.session.Run(load.ctx, statement)
	for _, missing := range []sqlerr.Class{sqlerr.TableOrViewNotFound, sqlerr.SchemaNotFound, sqlerr.UnresolvedRoutine, sqlerr.RoutineNotFound} {
		if missing.Has(err) {
			return nil, unshared(what, "has none of that name")
		}
	}
	return rows, err
}

// described returns the value in the last row with a name, since a table's columns come first and may have any.
func described(rows [][]types.Value, name string) (value string) {
	for _, row := range rows {
		if len(row) > 1 && row[0].Str() == name {
			value = row[1].Str()
		}
	}
	return value
}

func (m *mirror) checkTable(load *shipment, t *metastore.Table) error {
	what := "the table or view " + quoted(t)
	facts, err := m.describe(load, what, "DESCRIBE TABLE EXTENDED "+quoted(t))
	switch {
	case err != nil:
		return err
	case t.View != nil && strings.TrimSpace(described(facts, "View Text")) != strings.TrimSpace(t.View.Text):
		return unshared(what, "has one of that name with another definition")
	case t.View != nil:
		return nil
	case isIceberg(t) && !strings.EqualFold(described(facts, "Provider"), icebergFormat):
		// Spark would take it for a Hive table, and an overwrite would empty its folder.
		return sqlerr.CannotRunOnCluster.Errorf(
			"The Spark cluster does not know %s as an Iceberg table. Give it Iceberg's jar and catalog, or SET %s=local.", quoted(t), conf.ClusterRoute)
	case !sameLocation(described(facts, "Location"), t.Location) && (described(facts, "Location") != "" || !strings.EqualFold(described(facts, "Provider"), "jdbc")):
		return unshared(what, "has one of that name in another folder")
	}
	// Spark keeps a table's definition and list of files, and would miss what was written here.
	_, err = m.session.Run(load.ctx, "REFRESH TABLE "+quoted(t))
	return err
}

var (
	s3Scheme   = regexp.MustCompile(`^s3[an]:`)
	fileScheme = regexp.MustCompile(`^file:(//)?`)
)

// sameLocation compares the cluster's URI, which may have escapes, with one of this server.
func sameLocation(theirs, ours string) bool {
	plain := func(uri string) string {
		return strings.TrimSuffix(fileScheme.ReplaceAllString(s3Scheme.ReplaceAllString(uri, "s3:"), ""), "/")
	}
	unescaped, _ := url.PathUnescape(theirs)
	return plain(theirs) == plain(ours) || unescaped != "" && plain(unescaped) == plain(ours)
}

func definitionOf(f *metastore.Function) string {
	return fmt.Sprintf("%q %q %q", f.Source, f.Class, f.Resources)
}

// checkFunction does not use REFRESH FUNCTION, with which Spark takes a function in SQL for a class.
func (m *mirror) checkFunction(load *shipment, f *metastore.Function) error {
	name := nameSQL(functionName(f)...)
	what := "the function " + name
	if _, used := m.loaded[name]; used {
		return nil
	}
	rows, err := m.describe(load, what, "DESCRIBE FUNCTION EXTENDED "+name)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(row[0].Str() + "\n")
	}
	_, body, inSQL := strings.Cut(text.String(), "\nBody:")
	squeezed := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	if f.Class != "" && !strings.Contains(text.String(), "Class: "+f.Class+"\n") || f.Class == "" && (!inSQL || !strings.Contains(squeezed(f.Text), squeezed(body))) {
		return unshared(what, "has one of that name with another definition")
	}
	m.loaded[name] = definitionOf(f)
	return nil
}

var globCharacters = regexp.MustCompile(`[\\*?\[\]{}]`)

// checkFiles matters since Spark takes a table whose folder it lacks for an empty one.
func (m *mirror) checkFiles(load *shipment) error {
	for location, file := range load.files {
		if m.seen[location] || load.engine().config.Cluster.Launched() {
			continue
		}
		_, err := m.session.Describe(load.ctx, "SELECT path FROM "+nameSQL("binaryFile", globCharacters.ReplaceAllString(file, `\$0`)))
		if sqlerr.PathNotFound.Has(err) {
			return sqlerr.CannotRunOnCluster.Errorf(
				"The Spark cluster does not see the files in %s, which are on this machine. Keep them in storage that both sides reach.", location)
		} else if err != nil {
			return err
		}
		m.seen[location] = true
	}
	return nil
}
