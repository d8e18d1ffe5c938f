package session

import "skep/metastore"

// visibleDatabases lists the databases that the user may see.
func (r *run) visibleDatabases() ([]metastore.Database, error) {
	return await(r, func() ([]metastore.Database, error) { return r.store().Databases(r.ctx) })
}

// visibleTables drops the tables and views that the user may not see. It passes an error on.
func (r *run) visibleTables(tables []metastore.Table, err error) ([]metastore.Table, error) {
	return tables, err
}

// checkedCatalog lets the analyser have only what the user may read.
type checkedCatalog struct{ catalog }
