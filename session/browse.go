package session

import (
	"skep/metastore"
	"skep/sql/parser"
	"skep/sql/types"
)

// Keywords lists the words of the SQL grammar.
func Keywords() []string { return parser.Keywords() }

// Browser lists the catalog as a session sees it, for tools that do not ask in SQL.
type Browser struct{ run *run }

// Browse starts an operation whose result is what list returns.
func (s *Session) Browse(list func(*Browser) (*Rows, error)) (*Operation, error) {
	return s.start(Request{}, func(r *run) error {
		rows, err := list(&Browser{r})
		if err != nil {
			return err
		}
		return r.reply(rows)
	})
}

// Databases returns the databases of spark_catalog by name, and then that of global temporary views.
func (b *Browser) Databases() ([]string, error) {
	names, err := b.run.databaseNames("")
	return append(names, b.run.globalTemp()), err
}

// Relation is a table or view.
type Relation struct {
	Database string // empty for a session's temporary view
	Name     string
	View     bool
	Comment  string
	Columns  []types.Field
}

// Relations returns the tables and views of the databases, and then the session's temporary views.
func (b *Browser) Relations(databases []string) ([]Relation, error) {
	var tables []metastore.Table
	for _, database := range databases {
		some, err := b.run.tablesIn(database)
		if err != nil {
			return nil, err
		}
		tables = append(tables, some...)
	}
	var relations []Relation
	for _, t := range append(tables, b.run.session.views.all()...) {
		relations = append(relations, Relation{t.Database, t.Name, isView(&t), t.Comment, metastore.Fields(t.Columns)})
	}
	return relations, nil
}

// Function is a function that can be called in a database.
type Function struct{ Database, Name, Usage string }

// Functions returns the built-in functions and the user's, for each of the databases.
func (b *Browser) Functions(databases []string) ([]Function, error) {
	var functions []Function
	for _, database := range databases {
		if database == b.run.globalTemp() {
			continue
		}
		for _, name := range b.run.env.Library.Names() {
			functions = append(functions, Function{database, name, usage(b.run.env.Library.Lookup(name))})
		}
		defined, err := b.run.userFunctions(database)
		if err != nil {
			return nil, err
		}
		for _, f := range defined {
			functions = append(functions, Function{database, f.Name, f.Text})
		}
	}
	return functions, nil
}
