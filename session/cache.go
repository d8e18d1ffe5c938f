package session

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/google/uuid"

	"skep/exec"
	"skep/exec/vector"
	"skep/metastore"
	"skep/pool"
	"skep/sql/analyzer"
	"skep/sql/ast"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage"
)

// storageLevels are Spark's. All but NONE mean memory here.
var storageLevels = strings.Fields(`NONE DISK_ONLY DISK_ONLY_2 DISK_ONLY_3 MEMORY_ONLY MEMORY_ONLY_2 MEMORY_ONLY_SER MEMORY_ONLY_SER_2
	MEMORY_AND_DISK MEMORY_AND_DISK_2 MEMORY_AND_DISK_SER MEMORY_AND_DISK_SER_2 OFF_HEAP`)

func (r *run) cacheCommand(statement ast.Statement) (err error) {
	var t *metastore.Table
	switch s := statement.(type) {
	case *ast.CacheTable:
		return r.cacheTable(s)
	case *ast.ClearCache:
		r.engine().cache.clear()
	case *ast.UncacheTable:
		if t, err = r.tableOrView(s.Table); err == nil {
			r.uncache(t)
		} else if s.IfExists && sqlerr.TableOrViewNotFound.Has(err) {
			return nil
		}
	case *ast.RefreshTable:
		if t, err = r.tableOrView(s.Table); err == nil {
			r.engine().cache.empty(r.cacheKey(t))
		}
	case *ast.RefreshFunction:
		_, err = r.describeFunction(&ast.DescribeFunction{Name: s.Function})
	}
	return err
}

func (r *run) cacheKey(t *metastore.Table) cacheKey {
	if !isTemporary(t) {
		return cacheKey{name: t.ID}
	}
	return cacheKey{r.temporaryViews(ast.Name{Parts: fullName(t)}), t.Name}
}

func (r *run) uncache(t *metastore.Table) { r.engine().cache.remove(r.cacheKey(t)) }

func (r *run) cacheTable(s *ast.CacheTable) error {
	level, given := optionsOf(&metastore.Table{}, s.Options)["storagelevel"]
	if level = strings.ToUpper(level); given && !slices.Contains(storageLevels, level) {
		return sqlerr.Unclassified.Errorf("There is no storage level %s. Use one of %v.", level, storageLevels)
	}
	if s.Query != nil {
		if err := r.createView(&ast.CreateView{Name: s.Table, Temporary: true, Query: s.Query, Text: s.Text}); err != nil {
			return err
		}
	}
	t, err := r.tableOrView(s.Table)
	if err != nil || level == "NONE" {
		return err
	}
	table, err := r.bindCached(t)
	if err != nil {
		return err
	}
	if r.engine().cache.add(table.key); s.Lazy {
		return nil
	}
	if _, err = r.admit(); err == nil {
		_, err = table.load()
	}
	if err != nil {
		r.uncache(t)
	}
	return err
}

// cachedTable is one statement's use of a cached table or view.
type cachedTable struct {
	run     *run
	name    string
	key     cacheKey
	version string // of all that the rows depend on
	source  *bound
	rows    *storage.MemoryTable // once loaded
}

// bindCached binds t's sources as they are now, which is what shows a write by any session or server.
func (r *run) bindCached(t *metastore.Table) (*cachedTable, error) {
	sources := &versionedCatalog{Catalog: checkedCatalog{catalog{r}}, digest: sha256.New()}
	defer r.bypassCache()()
	a := analyzer.New(r.env, sources)
	n, err := a.Query(&ast.Table{Name: ast.Name{Parts: fullName(t)}})
	if err != nil {
		return nil, err
	}
	fmt.Fprint(sources.digest, r.settings.Language())
	if t.View != nil {
		fmt.Fprint(sources.digest, r.session.user) // a view may filter by current_user()
	}
	source := &bound{plan: n, columns: declaredFields(n, nil)}
	return &cachedTable{run: r, name: quoted(t), key: r.cacheKey(t), version: string(sources.digest.Sum(nil)), source: source}, nil
}

// bypassCache makes names stand for their definitions until the result is called.
func (r *run) bypassCache() (restore func()) {
	was := r.reading.uncached
	r.reading.uncached = true
	return func() { r.reading.uncached = was }
}

// cached returns the table that stands for t in a query, or nil if t is to be read from its sources.
func (r *run) cached(t *metastore.Table) *cachedTable {
	key := r.cacheKey(t)
	if r.reading.uncached || !r.engine().cache.has(key) {
		return nil
	}
	if table := r.reading.cached[key]; table != nil {
		return table
	}
	table, err := r.bindCached(t)
	if err != nil || r.engine().cache.tooLarge(key, table.version) {
		return nil // reading t itself says what is wrong, or has the rights of a view's owner
	}
	if r.reading.cached == nil {
		r.reading.cached = map[cacheKey]*cachedTable{}
	}
	r.reading.cached[key] = table
	return table
}

func (c *cachedTable) Schema() []types.Field { return c.source.columns }

func (c *cachedTable) Stats() (*types.Stats, error) {
	if rows := c.run.engine().cache.get(c.key, c.version); rows != nil {
		return rows.Stats()
	}
	largest := &types.Stats{Rows: 1}
	plan.Visit(c.source.plan, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			if stats, err := scan.Table.Stats(); err == nil {
				largest.Rows = max(largest.Rows, stats.Rows)
			}
		}
	})
	return largest, nil
}

func (c *cachedTable) Scan(ctx context.Context, req *storage.Request) (storage.Scan, error) {
	kept, err := c.load()
	if err == nil && !kept {
		err = sqlerr.Unclassified.Errorf("%s has outgrown the cache. Run the statement again, and it is read from its sources.", c.name)
	}
	if err != nil {
		return nil, err
	}
	return c.rows.Scan(ctx, req)
}

var errOutgrown = errors.New("the rows outgrow the cache")

// load finds or computes the rows. It reports false if they are more than the statement can hold.
func (c *cachedTable) load() (ok bool, err error) {
	r, cache := c.run, &c.run.engine().cache
	if c.rows == nil {
		c.rows = cache.get(c.key, c.version)
	}
	if c.rows != nil {
		return true, nil
	}
	rows, memory := &storage.MemoryTable{Fields: c.source.columns}, r.task.Memory().Account("cached table")
	n, err := r.optimize(c.source.plan)
	if err != nil {
		return false, err
	}
	err = exec.Run(r.task, n, r.engine().config.Exec, func(_ *pool.Task, b *vector.Batch) error {
		if rows.Append(b); memory.Set(rows.Bytes()) != nil {
			return errOutgrown
		}
		return nil
	})
	if err != nil && !errors.Is(err, errOutgrown) {
		return false, err
	}
	if memory.Release(); err == nil && cache.put(c.key, c.version, rows) {
		c.rows = rows
		return true, nil
	}
	cache.put(c.key, c.version, nil)
	r.op.logf("WARNING: %s does not fit in the cache, so queries read its sources; raise skep.cache.limit", c.name)
	if err == nil && memory.Set(rows.Bytes()) == nil {
		c.rows = rows
	}
	return c.rows != nil, nil
}

// versionedCatalog digests all that a query names.
type versionedCatalog struct {
	analyzer.Catalog
	digest hash.Hash
}

func (c *versionedCatalog) Relation(env *plan.Env, name ast.Name, options ast.Properties, temporary bool) (*analyzer.Relation, error) {
	found, err := c.Catalog.Relation(env, name, options, temporary)
	if err != nil {
		return nil, err
	}
	version := uuid.NewString() // of what has none, such as information_schema
	if v := found.View; v != nil {
		version = fmt.Sprint(v.Text, types.StructOf(v.Schema...), v.QueryColumns, v.Mode, v.Collation)
	} else if table, ok := found.Table.(storage.Versioned); ok {
		version, err = table.Version()
	}
	fmt.Fprintf(c.digest, "%q %q", found.Name, version)
	return found, err
}

func (c *versionedCatalog) Function(env *plan.Env, name ast.Name, temporary bool) (*analyzer.Function, error) {
	f, err := c.Catalog.Function(env, name, temporary)
	if f != nil {
		fmt.Fprintf(c.digest, "%q %q %v %v %v", f.Name, f.Text, f.Params, f.Returns, f.Columns)
	}
	return f, err
}

func (c *versionedCatalog) Variable(name string) *analyzer.Variable {
	v := c.Catalog.Variable(name)
	if v != nil {
		fmt.Fprint(c.digest, *v)
	}
	return v
}
