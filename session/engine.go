// Package session runs statements for sessions that share one engine. It knows no wire protocol.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"skep/conf"
	"skep/exec"
	"skep/metastore"
	"skep/pool"
	"skep/session/cluster"
	"skep/session/further"
	"skep/session/journal"
	"skep/storage"
)

// SparkVersion is the Spark whose answers Skep gives.
const SparkVersion = "4.1.2"

// The names that always exist.
const (
	catalogName     = "spark_catalog"
	defaultDatabase = "default"
)

// Config is what an Engine is made of.
type Config struct {
	Settings  conf.Settings     // with the warehouse set
	Variables map[string]string // every session's ${hivevar:name}
	Store     *metastore.Store
	Scheduler *pool.Scheduler
	Memory    *pool.Budget    // shared by all statements
	Cluster   *cluster.Client // or nil
	Log       *slog.Logger
	Audit     *slog.Logger // or nil
	Private   []string     // files and folders that SQL must not reach, besides the data folder

	// Exec and Unoptimized change how a query runs and never its answer, which tests hold them to.
	Exec        exec.Options
	Unoptimized bool
}

// Engine is what all sessions share.
type Engine struct {
	config      Config
	journal     *journal.Journal
	warehouse   storage.Location
	cache       tableCache
	private     privateFiles
	globalViews registry[metastore.Table]
	further     []*further.Catalog
	firstScope  scope
	single      *state   // of all sessions, in single-session mode
	noted       sync.Map // the ignored settings that the log has named
	running     sync.WaitGroup
	activity    activity
	numbers     atomic.Uint64 // of sessions and operations
	spooled     *pool.Budget  // the disk space of all results

	mu         sync.Mutex
	operations map[*Operation]bool          // those not closed
	sessions   map[string]map[*Session]bool // by user
	draining   bool
}

// NewEngine recovers interrupted writes and makes sure that the default database exists.
func NewEngine(ctx context.Context, config Config) (*Engine, error) {
	e := &Engine{config: config, operations: map[*Operation]bool{}, sessions: map[string]map[*Session]bool{}}
	e.spooled = pool.NewBudget(conf.SpoolTotal, config.Settings.Size(conf.SpoolTotal))
	err := e.checkAuthorization()
	if err != nil {
		return nil, err
	}
	if e.config.Settings, err = withZone(config.Settings); err != nil {
		return nil, err
	}
	mountObjectStores(config.Settings)
	e.cache.open(config.Settings, config.Memory)
	if e.warehouse, err = storage.Locate(config.Settings.Get(conf.WarehouseDir)); err != nil {
		return nil, fmt.Errorf("%s: %w", conf.WarehouseDir, err)
	}
	if e.private, err = newPrivateFiles(config, e.warehouse); err != nil {
		return nil, err
	}
	if err := e.createDefaultDatabase(ctx); err != nil {
		return nil, err
	}
	if err := e.openCatalogs(); err != nil {
		return nil, err
	}
	e.firstScope = scope{settings: e.config.Settings, hivevars: config.Variables, database: defaultDatabase}
	if err := e.followDefaultCatalog(&e.firstScope); err != nil {
		return nil, err
	}
	if e.config.Settings.Bool(conf.SingleSession) {
		e.single = e.newState()
	}
	if e.journal, err = journal.Open(ctx, config.Store, config.Log); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Engine) createDefaultDatabase(ctx context.Context) error {
	if db, err := e.config.Store.Database(ctx, defaultDatabase); db != nil || err != nil {
		return err
	}
	return e.config.Store.Update(ctx, func(tx *metastore.Tx) error {
		if db, err := tx.Database(ctx, defaultDatabase); db != nil || err != nil {
			return err
		}
		return tx.PutDatabase(ctx, &metastore.Database{Name: defaultDatabase, Location: e.warehouse.String(), Comment: "default database"})
	})
}

// ErrStopping refuses work while the server drains.
var ErrStopping = errors.New("the server is stopping and takes no new statements")

func (e *Engine) admit(op *Operation) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.draining {
		return ErrStopping
	}
	if op.Session.operations == nil {
		return ErrClosed
	}
	e.operations[op], op.Session.operations[op] = true, true
	e.running.Add(1)
	return nil
}

func (e *Engine) dismiss(op *Operation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.operations, op)
	delete(op.Session.operations, op)
}

// Operations returns those that are not closed, oldest first.
func (e *Engine) Operations() []*Operation {
	e.mu.Lock()
	defer e.mu.Unlock()
	return oldestFirst(e.operations)
}

func oldestFirst(operations map[*Operation]bool) []*Operation {
	return slices.SortedFunc(maps.Keys(operations), func(a, b *Operation) int { return cmp.Compare(a.ID, b.ID) })
}

func (e *Engine) refuseStatements() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.draining = true
}

// Drain refuses new statements, and waits until clients have the outcome of the open ones or ctx ends.
func (e *Engine) Drain(ctx context.Context) {
	e.refuseStatements()
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for slices.ContainsFunc(e.Operations(), (*Operation).awaited) && ctx.Err() == nil {
		<-ticker.C
	}
}

// Close ends all statements and waits for them. It leaves the metastore open.
func (e *Engine) Close(ctx context.Context) error {
	e.refuseStatements()
	for _, op := range e.Operations() {
		op.Close()
	}
	e.running.Wait()
	if e.single != nil {
		e.single.mirrors.close()
	}
	e.cache.clear()
	return errors.Join(e.closeCatalogs(), e.journal.Close(ctx))
}

// registry holds temporary objects by name. The objects are immutable.
type registry[T any] struct {
	mu    sync.Mutex
	items map[string]*T
}

func (r *registry[T]) get(name string) *T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.items[name]
}

// put reports false if the name is taken and replace is not set.
func (r *registry[T]) put(name string, item *T, replace bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.items[name] != nil && !replace {
		return false
	}
	if r.items == nil {
		r.items = map[string]*T{}
	}
	r.items[name] = item
	return true
}

func (r *registry[T]) remove(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, found := r.items[name]
	delete(r.items, name)
	return found
}

// all returns the objects by name.
func (r *registry[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	var items []T
	for _, name := range slices.Sorted(maps.Keys(r.items)) {
		items = append(items, *r.items[name])
	}
	return items
}

// PromptRequest is the longest that Expect spins.
const PromptRequest = pool.PromptRequest

// Expect spins for a client's next request, if a core is idle.
func (e *Engine) Expect(arrived func() bool) { e.config.Scheduler.Expect(arrived) }
