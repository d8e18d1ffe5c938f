package session

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/sql/ast"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// pattern is the LIKE of a SHOW command.
type pattern func(name string) bool

// like reads alternatives parted by |, in which * is any text. As in Spark, each is otherwise a regular
// expression, and one that is not matches nothing. No pattern matches all.
func like(text *string) pattern {
	if text == nil {
		return func(string) bool { return true }
	}
	var alternatives []*regexp.Regexp
	for alternative := range strings.SplitSeq(strings.TrimSpace(*text), "|") {
		if re, err := regexp.Compile("(?i)^(?:" + strings.ReplaceAll(alternative, "*", ".*") + ")$"); err == nil {
			alternatives = append(alternatives, re)
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(alternatives, func(re *regexp.Regexp) bool { return re.MatchString(name) })
	}
}

func (p pattern) filter(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !p(name) })
}

func (r *run) databaseNames(parent string) ([]string, error) {
	databases, err := r.visibleDatabases(parent)
	names := make([]string, len(databases))
	for i, db := range databases {
		names[i] = namespaceOf(db.Name)
	}
	return names, err
}

func (r *run) showDatabases(s *ast.ShowDatabases) (*Rows, error) {
	parent, isRoot := rootOf(r.database), len(s.In.Parts) == 0
	if len(s.In.Parts) == 1 {
		parent, isRoot = r.engine().catalogNamed(s.In.Parts[0])
	}
	if !isRoot {
		db, err := r.namedDatabase(s.In.Parts...)
		if err != nil {
			return nil, err
		}
		parent = db.Name
	}
	names, err := r.databaseNames(parent)
	return textColumn("namespace", like(s.Pattern).filter(names)), err
}

// tablesIn returns the tables and views of a database, which may be that of global temporary views.
func (r *run) tablesIn(database string) ([]metastore.Table, error) {
	if database == r.globalTemp() {
		return r.visibleTables(r.engine().globalViews.all(), nil)
	}
	return r.visibleTables(await(r, func() ([]metastore.Table, error) {
		if _, err := r.existingDatabase(r.store().Reader, database); err != nil {
			return nil, err
		}
		return r.store().Tables(r.ctx, database)
	}))
}

// listed returns what SHOW TABLES does: a database's tables and views, then, in spark_catalog, the session's temporary views.
func (r *run) listed(database ast.Name, matches pattern) ([]metastore.Table, error) {
	name, err := r.databaseName(r.env, database.Parts)
	if err != nil {
		return nil, err
	}
	tables, err := r.tablesIn(name)
	if !isFurther(name) {
		tables = append(tables, r.session.views.all()...)
	}
	return slices.DeleteFunc(tables, func(t metastore.Table) bool { return !matches(t.Name) }), err
}

func tableListing(nameColumn string, tables []metastore.Table) *Rows {
	rows := newRows("namespace", nameColumn)
	rows.Columns = append(rows.Columns, types.Field{Name: "isTemporary", Type: types.Boolean})
	for _, t := range tables {
		rows.Values = append(rows.Values, []types.Value{types.StringValue(namespaceOf(t.Database)), types.StringValue(t.Name), types.BoolValue(isTemporary(&t))})
	}
	return rows
}

func (r *run) showTables(s *ast.ShowTables) (*Rows, error) {
	tables, err := r.listed(s.Database, like(s.Pattern))
	rows := tableListing("tableName", tables)
	if err != nil || !s.Extended {
		return rows, err
	}
	if len(s.Partition) > 0 && (len(tables) != 1 || !strings.EqualFold(tables[0].Name, *s.Pattern)) {
		return nil, tableNotFound(ast.Name{Parts: []string{*s.Pattern}})
	}
	rows.Columns = append(rows.Columns, types.Field{Name: "information", Type: types.String})
	for i := range tables {
		text, err := r.information(r.whole(&tables[i]), s.Partition)
		if err != nil {
			return nil, err
		}
		rows.Values[i] = append(rows.Values[i], types.StringValue(text))
	}
	return rows, nil
}

func (r *run) showViews(s *ast.ShowViews) (*Rows, error) {
	tables, err := r.listed(s.Database, like(s.Pattern))
	return tableListing("viewName", slices.DeleteFunc(tables, func(t metastore.Table) bool { return !isView(&t) })), err
}

func (r *run) showColumns(s *ast.ShowColumns) (*Rows, error) {
	name := s.Table
	if len(s.Database.Parts) > 0 && len(name.Parts) == 1 {
		name.Parts = append(slices.Clone(s.Database.Parts), name.Last())
	}
	t, err := r.tableOrPath(name)
	if err != nil {
		return nil, err
	}
	if len(s.Database.Parts) > 0 && !strings.EqualFold(s.Database.Last(), t.Database[strings.LastIndex(t.Database, ".")+1:]) {
		return nil, sqlerr.ShowColumnsWithConflictNamespace.Errorf("%s is not in the database %s. Name the database once.", quoted(t), s.Database)
	}
	return textColumn("col_name", columnNames(r.currentColumns(t))), nil
}

func (r *run) showProperties(s *ast.ShowProperties) (*Rows, error) {
	t, err := r.tableOrPath(s.Table)
	rows := newRows("key", "value")
	if err != nil || isTemporary(t) && !isLake(t) {
		return rows, err
	}
	all := shownProperties(t)
	for key, value := range t.Options {
		all["option."+key] = value
	}
	if s.Key != nil {
		value, found := all[*s.Key]
		if !found {
			value = "Table " + strings.Join(fullName(t), ".") + " does not have property: " + *s.Key
		}
		return rows.add(*s.Key, conf.Redact(*s.Key, value)), nil
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		rows.add(key, conf.Redact(key, all[key]))
	}
	return rows, nil
}
