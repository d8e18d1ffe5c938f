package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"skep/hs2/client"
)

// group is clients that do the same, and what they have measured.
type group struct {
	name    string
	queries []query
	conns   []*client.Conn

	mu        sync.Mutex
	latencies []time.Duration
	rows      int
	failure   error
}

func applyLoad(ctx context.Context, flags *flag.FlagSet, args []string, out io.Writer) error {
	tables, period := flags.String("tables", "", ""), flags.Duration("for", 10*time.Second, "")
	if err := flags.Parse(args); err != nil {
		return err
	} else if flags.NArg() < 2 {
		return flag.ErrHelp
	}
	var groups []*group
	for _, spec := range flags.Args()[1:] {
		g := &group{name: spec}
		defer g.close()
		if err := g.open(ctx, flags.Arg(0), *tables); err != nil {
			return err
		}
		groups = append(groups, g)
	}
	end := time.Now().Add(*period)
	var clients sync.WaitGroup
	for _, g := range groups {
		for i := range g.conns {
			clients.Go(func() { g.repeat(ctx, i, end) })
		}
	}
	clients.Wait()

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "group\tqueries\ta second\trows a second\tmedian\tp99")
	for _, g := range groups {
		n := len(g.latencies)
		if g.failure != nil {
			return fmt.Errorf("%s: %w", g.name, g.failure)
		} else if n == 0 {
			return fmt.Errorf("%s: no query ended in time; give a longer -for", g.name)
		}
		slices.Sort(g.latencies)
		fmt.Fprintf(table, "%s\t%d\t%.2f\t%.0f\t%v\t%v\n", g.name, n, float64(n)/period.Seconds(), float64(g.rows)/period.Seconds(),
			g.latencies[n/2].Round(time.Microsecond), g.latencies[n*99/100].Round(time.Microsecond))
	}
	return table.Flush()
}

func (g *group) open(ctx context.Context, address, tables string) (err error) {
	count, rest, _ := strings.Cut(g.name, ":")
	pool, path, whole := strings.Cut(rest, ":")
	clients, err := strconv.Atoi(count)
	if err != nil || clients < 1 || !whole {
		return fmt.Errorf("%q is not CLIENTS:POOL:QUERIES", g.name)
	}
	if g.queries, err = readQueries(path); err != nil {
		return err
	}
	var setup []string
	if pool != "" {
		setup = []string{"SET spark.sql.thriftserver.scheduler.pool=" + pool}
	}
	for range clients {
		conn, err := connect(ctx, address, "bench", tables, setup...)
		if err != nil {
			return err
		}
		g.conns = append(g.conns, conn)
	}
	return nil
}

func (g *group) close() {
	for _, conn := range g.conns {
		conn.Close()
	}
}

// repeat counts only the queries that end in time, since the others had less competition.
func (g *group) repeat(ctx context.Context, i int, end time.Time) {
	for turn := i; time.Now().Before(end); turn++ {
		start, rows := time.Now(), 0
		err := execute(ctx, g.conns[i], g.queries[turn%len(g.queries)].sql, func(some []client.Row) { rows += len(some) })
		g.mu.Lock()
		if g.failure = errors.Join(g.failure, err); time.Now().Before(end) {
			g.latencies, g.rows = append(g.latencies, time.Since(start)), g.rows+rows
		}
		g.mu.Unlock()
		if err != nil {
			return
		}
	}
}
