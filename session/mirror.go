package session

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"skep/conf"
	"skep/metastore"
	"skep/session/cluster"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

// replica is a temporary view, function or variable as the cluster must have it.
type replica struct {
	name    string
	create  string
	version string
	source  *metastore.Source // the database and settings that create needs, or nil for any
	view    *metastore.Table  // if it is one of a query
	fixed   bool              // create cannot replace another version
	exists  func() bool       // the name does, here
}

// mirror is a session of the cluster, and what it has been told. The state here is the truth: a mirror gets
// the part that a statement needs, and one that has too much, or has been lost, is replaced by a new one.
type mirror struct {
	session   *cluster.Session
	settings  map[string]string
	database  string
	resources int // how many of the session's it has
	held      map[string]*replica
	loaded    map[string]string // the definition of each permanent function that it has used, which Spark keeps
	seen      map[string]bool   // the locations on this machine that the cluster has too
	plain     map[string]bool   // names that are no catalogs of the cluster
	spent     bool
}

// mirrors are a session's. A statement has one to itself, so those that run at once cannot change each other's settings.
type mirrors struct {
	mu        sync.Mutex
	idle      *mirror
	closed    bool
	resources []string // the session's ADD JAR statements and their like
}

func (ms *mirrors) take() (m *mirror, resources []string) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m, ms.idle = ms.idle, nil
	return m, ms.resources
}

func (ms *mirrors) put(m *mirror) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m.spent || m.session.Broken() || ms.closed || ms.idle != nil {
		m.session.Release()
	} else {
		ms.idle = m
	}
}

func (ms *mirrors) close() {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.closed = true; ms.idle != nil {
		ms.idle.session.Release()
		ms.idle = nil
	}
}

// suits reports whether creating replicas is enough to make m agree with the session.
func (m *mirror) suits(load *shipment) bool {
	for _, held := range m.held {
		if !held.exists() {
			return false
		}
	}
	for _, f := range load.functions {
		if was, used := m.loaded[nameSQL(functionName(f)...)]; used && was != definitionOf(f) {
			return false
		}
	}
	return !slices.ContainsFunc(load.replicas, func(r *replica) bool {
		return r.fixed && m.held[r.name] != nil && m.held[r.name].version != r.version
	})
}

// mirrored calls work, at most once, with a session of the cluster that has all that load lists.
func (r *run) mirrored(load *shipment, work func(*mirror) error) error {
	client, all := r.engine().config.Cluster, &r.session.mirrors
	if err := r.wait(func() error {
		return client.Await(r.ctx, func() { r.op.logf("Waiting for the Spark Connect server to start") })
	}); err != nil {
		return err
	}
	m, resources := all.take()
	if m != nil {
		reusable, err := m.suits(load), error(nil)
		if reusable {
			err = r.wait(func() error { return m.prepare(load, resources) })
		}
		// The server may have restarted, or closed a session that was idle.
		if reusable && !sqlerr.ClusterUnavailable.Has(err) {
			defer all.put(m)
			return runIfNil(err, m, work)
		}
		m.session.Release()
	}
	m = &mirror{
		session: client.Open(r.session.user), settings: map[string]string{}, held: map[string]*replica{},
		loaded: map[string]string{}, seen: map[string]bool{}, plain: map[string]bool{},
	}
	defer all.put(m)
	return runIfNil(r.wait(func() error { return m.prepare(load, resources) }), m, work)
}

func runIfNil(err error, m *mirror, work func(*mirror) error) error {
	if err != nil {
		return err
	}
	return work(m)
}

// prepare changes nothing but the mirror, so it may be repeated. Its last call shows that the session is alive.
func (m *mirror) prepare(load *shipment, resources []string) error {
	meaning, others, withheld := load.settings.ForCluster(load.engine().config.Settings, load.who.all)
	if len(withheld) > 0 {
		load.op.logf("WARNING: only an administrator gives the cluster these settings, so they were left out: %s", strings.Join(withheld, ", "))
	}
	meaning["fs.defaultFS"] = "file:///" // as a path without a scheme is read here
	if err := m.configure(load, others, meaning, true); err != nil {
		return err
	}
	// What is written here for the cluster assumes the default syntax.
	plain := maps.Clone(meaning)
	plain["spark.sql.parser.escapedStringLiterals"], plain["spark.sql.parser.quotedRegexColumnNames"] = "false", "false"
	if err := m.configure(load, plain, others, false); err != nil {
		return err
	}
	for ; m.resources < len(resources); m.resources++ {
		if _, err := m.session.Run(load.ctx, resources[m.resources]); err != nil {
			return err
		}
	}
	if err := m.checkShared(load); err != nil {
		return err
	}
	for _, r := range load.replicas {
		if held := m.held[r.name]; held != nil && held.version == r.version {
			continue
		}
		if err := m.replicate(load, r, plain, others); err != nil {
			return err
		}
	}
	if err := firstError(m.configure(load, meaning, others, false), m.use(load, load.database)); err != nil {
		return err
	}
	_, err := m.session.Set(load.ctx, nil, false)
	return err
}

// configure gives the settings that differ, and takes back those that are neither wanted nor kept.
func (m *mirror) configure(load *shipment, wanted, kept map[string]string, lenient bool) error {
	var gone []string
	for key := range m.settings {
		_, isWanted := wanted[key]
		if _, isKept := kept[key]; !isWanted && !isKept {
			gone = append(gone, key)
			delete(m.settings, key)
		}
	}
	changed := maps.Clone(wanted)
	maps.DeleteFunc(changed, func(key, value string) bool {
		old, given := m.settings[key]
		return given && old == value
	})
	var warnings []string
	var err error
	if len(gone) > 0 {
		err = m.session.Unset(load.ctx, gone)
	}
	if len(changed) > 0 && err == nil {
		warnings, err = m.session.Set(load.ctx, changed, lenient)
	}
	if err != nil {
		m.spent = true // some may have been taken
		return err
	}
	for _, warning := range warnings {
		if lenient {
			load.op.logf("WARNING: the cluster says: %s", conf.RedactSQL(warning))
		}
	}
	maps.Copy(m.settings, changed)
	return nil
}

func (m *mirror) use(load *shipment, database string) error {
	if m.database == database {
		return nil
	}
	if _, err := m.session.Run(load.ctx, "USE "+databaseSQL(database)); sqlerr.SchemaNotFound.Has(err) {
		return unshared("the database "+databaseSQL(database), "has none of that name")
	} else if err != nil {
		return err
	}
	m.database = database
	return nil
}

// replicate creates an object under the database and settings that it was created under here.
func (m *mirror) replicate(load *shipment, r *replica, plain, others map[string]string) (err error) {
	settings := plain
	if r.source != nil {
		settings = maps.Clone(plain)
		conf.RestoreLanguage(settings, r.source.Settings)
		err = m.use(load, cmp.Or(r.source.CurrentDatabase, defaultDatabase))
	}
	if err == nil {
		err = m.configure(load, settings, others, false)
	}
	if err == nil && r.view != nil {
		err = m.checkShape(load, r.view)
	}
	if err == nil {
		_, err = m.session.Run(load.ctx, r.create)
	}
	if err == nil {
		m.held[r.name] = r
	} else if classed, ok := errors.AsType[*sqlerr.Error](err); ok && !sqlerr.ClusterUnavailable.Has(err) {
		return classed.Class.Errorf("The cluster cannot create the %s: %w", strings.Replace(r.name, "system.session.", "variable ", 1), classed.Cause)
	}
	return err
}

// checkShape keeps a view's names from going to other columns, if what its query gives has changed since.
func (m *mirror) checkShape(load *shipment, t *metastore.Table) error {
	now, err := m.session.Describe(load.ctx, t.View.Text)
	if err != nil {
		return err
	}
	same := len(now) == len(t.Columns)
	for i := 0; same && i < len(now); i++ {
		then := t.View.QueryColumns[i]
		// Spark may name a computed column otherwise.
		computed := types.QuoteIfNeeded(then) != then && !slices.ContainsFunc(now, func(f types.Field) bool { return f.Name == then })
		same = now[i].Type.Kind == t.Columns[i].Type.Kind && (computed || strings.EqualFold(now[i].Name, then))
	}
	if !same {
		return sqlerr.IncompatibleViewSchemaChange.Errorf("Its query now gives %s. Create the view again.", types.StructOf(now...))
	}
	return nil
}

func causeOf(err error) string {
	classed, _ := errors.AsType[*sqlerr.Error](err)
	return classed.Cause.Error()
}
