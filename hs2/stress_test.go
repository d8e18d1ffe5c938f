package hs2

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
	"skep/exec/spill"
	"skep/hs2/client"
	"skep/hs2/login"
	"skep/metastore"
	"skep/metastore/pgtest"
	"skep/pool"
	"skep/session"
	"skep/session/sessiontest"
)

// stressQueries need more memory together than the server has. An empty answer is one that cannot be given.
var stressQueries = []struct{ sql, want string }{
	{"SELECT 1", "1"},
	{"SELECT count(DISTINCT concat('key', id % 100000)) FROM range(200000)", "100000"},
	{"SELECT count(*), sum(a.id - b.id) FROM range(150000) a JOIN range(150000) b ON string(a.id) = string(b.id)", "150000,0"},
	{"SELECT sum(n), max(n) FROM (SELECT row_number() OVER (ORDER BY lpad(id, 40, '0') DESC) n FROM range(100000))", "5000050000,100000"},
	{"SELECT size(collect_list(repeat('x', 1000) || id)) FROM range(100000)", ""},
	{"SELECT count(*) FROM (SELECT batch FROM ledger GROUP BY batch HAVING count(*) != 1000)", "0"},
	{"SELECT count(*), count(DISTINCT version) FROM latest", "500,1"},
}

var stressRefusals = []string{"UNABLE_TO_ACQUIRE_MEMORY", "the metastore failed", "CANCELED"}

// stressClient is a user who at times cancels a statement or hangs up on it.
type stressClient struct {
	*testing.T
	address string
	random  *rand.Rand
	conn    *client.Conn
	kept    []int // the batches whose insert was acknowledged
}

// try reports whether the statement gave its answer, and fails the test unless that is want.
func (c *stressClient) try(sql, want string) bool {
	ctx := c.Context()
	var err error
	if c.conn == nil {
		if c.conn, err = client.Dial(ctx, c.address, "ana", "x", nil); err != nil {
			c.judge("connecting", err)
			return false
		}
	}
	r, err := c.conn.Start(ctx, sql)
	if err != nil {
		c.judge(sql, err)
		return false
	}
	if fate := c.random.IntN(8); fate < 2 {
		time.Sleep(time.Duration(c.random.IntN(20000)) * time.Microsecond)
		if fate == 0 {
			c.hangUp()
			return false
		}
		_, err = c.conn.Service.CancelOperation(ctx, &hiveserver.TCancelOperationReq{OperationHandle: r.Handle})
		c.judge("cancelling", err)
	}
	var rows []client.Row
	if err = r.Wait(ctx); err == nil {
		rows, err = r.Fetch(ctx)
	}
	c.judge("closing", r.Close(ctx))
	if c.judge(sql, err); err != nil {
		return false
	}
	var cells []string
	for _, row := range rows {
		for _, cell := range row {
			cells = append(cells, *cell)
		}
	}
	if got := strings.Join(cells, ","); got != want {
		c.Errorf("%s gave %q, want %q", sql, got, want)
	}
	return true
}

func (c *stressClient) judge(what string, err error) {
	if refused, named := errors.AsType[*client.Error](err); named {
		for _, name := range stressRefusals {
			if strings.Contains(refused.Message, name) {
				return
			}
		}
	}
	if err != nil {
		c.Errorf("%s: %v", what, err)
	}
}

func (c *stressClient) hangUp() {
	if c.conn != nil {
		c.judge("hanging up", c.conn.Close())
		c.conn = nil
	}
}

func (c *stressClient) turn(id int) {
	switch c.random.IntN(8) {
	case 0:
		if c.try(fmt.Sprintf("INSERT INTO ledger SELECT %d, id %% 3 FROM range(1000)", id), "") {
			c.kept = append(c.kept, id)
		}
	case 1:
		c.try(fmt.Sprintf("INSERT OVERWRITE latest SELECT %d FROM range(500)", id), "")
	case 2:
		if c.try(fmt.Sprintf("CREATE TABLE t%d USING parquet AS SELECT id FROM range(100)", id), "") {
			c.try(fmt.Sprintf("SELECT sum(id) FROM t%d", id), "4950")
			c.try(fmt.Sprintf("DROP TABLE t%d", id), "")
		}
	default:
		q := stressQueries[c.random.IntN(len(stressQueries))]
		c.try(q.sql, q.want)
	}
}

func TestStressLeavesNothingBehind(t *testing.T) {
	const clients, turns = 6, 30
	postgres, config := pgtest.StartServer(t), sessiontest.Config(t, conf.LongPoll+"=20ms")
	goroutines := runtime.NumGoroutine()
	var err error
	config.Store, err = metastore.OpenPostgres(t.Context(), postgres.URL)
	must(t, err)
	config.Memory = pool.NewBudget(conf.MemoryLimit, 40<<20)
	config.Scheduler = pool.New(2, pool.Fair, config.Memory, nil)
	config.Exec.Disk = spill.NewDisk(t.TempDir(), conf.SpillLimit, 1<<30)
	config.Log = slog.New(slog.NewTextHandler(faults{t}, nil))
	engine, err := session.NewEngine(t.Context(), config)
	must(t, err)
	gate, err := login.New(config.Settings, config.Log, nil)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server, address := NewServer(Config{Engine: engine, Settings: config.Settings, Log: config.Log, Gate: gate}), listener.Addr().String()
	server.Serve(listener)
	calm := connect(t, address, nil)
	expect(t, ask(t, calm, "CREATE TABLE ledger (batch INT) USING parquet PARTITIONED BY (part INT)"), "")
	expect(t, ask(t, calm, "CREATE TABLE latest USING parquet AS SELECT 0 AS version FROM range(500)"), "")

	var all []*stressClient
	var running sync.WaitGroup
	halfway := make(chan struct{}, clients)
	for n := range clients {
		c := &stressClient{T: t, address: address, random: rand.New(rand.NewPCG(uint64(n), 1))}
		all = append(all, c)
		running.Go(func() {
			defer c.hangUp()
			for turn := range turns {
				if c.turn(n*turns + turn); turn == turns/2 {
					halfway <- struct{}{}
				}
			}
		})
	}
	<-halfway
	postgres.Restart()
	running.Wait()

	eventually(func() bool { return idle(server) })
	eventually(func() bool { return ask(t, calm, "SELECT count(*) FROM latest") == "500" })
	for _, q := range stressQueries {
		if got := ask(t, calm, q.sql); q.want != "" || !strings.Contains(got, "UNABLE_TO_ACQUIRE_MEMORY") {
			expect(t, got, q.want)
		}
	}
	for _, c := range all {
		for _, batch := range c.kept {
			expect(t, ask(t, calm, fmt.Sprintf("SELECT count(*) FROM ledger WHERE batch = %d", batch)), "1000")
		}
	}

	server.Close()
	must(t, errors.Join(engine.Close(t.Context()), config.Store.Close()))
	if memory, disk := config.Memory.Used(), config.Exec.Disk.Used(); memory != 0 || disk != 0 {
		t.Errorf("%d bytes of memory and %d of disk are still charged", memory, disk)
	}
	must(t, filepath.WalkDir(config.Settings.Get(conf.WarehouseDir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(path, "/_skep") {
			t.Errorf("%s is still staged", path)
		}
		return err
	}))
	eventually(func() bool { return runtime.NumGoroutine() <= goroutines })
}
