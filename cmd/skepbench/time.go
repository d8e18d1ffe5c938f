package main

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"skep/hs2/client"
)

// series is one engine's seconds, by query.
type series struct {
	name    string
	seconds []float64
}

func timeQueries(ctx context.Context, flags *flag.FlagSet, args []string, out io.Writer) error {
	tables, folder := flags.String("tables", "", ""), flags.String("queries", "", "")
	runs, chart := flags.Int("runs", 3, ""), flags.String("chart", "", "")
	turns := flags.Bool("turns", false, "")
	var beside []string
	flags.Func("beside", "", func(arg string) error { beside = append(beside, arg); return nil })
	if err := flags.Parse(args); err != nil {
		return err
	} else if *folder == "" || *runs < 1 || flags.NArg()+len(beside) == 0 {
		return flag.ErrHelp
	}
	queries, err := readQueries(*folder)
	if err != nil {
		return err
	}
	var all []series
	answers := map[string]answer{}
	together := 1
	if *turns {
		together = max(1, flags.NArg())
	}
	for endpoints := range slices.Chunk(flags.Args(), together) {
		timed, err := timeInTurns(ctx, endpoints, *tables, queries, *runs, answers)
		if err != nil {
			return err
		}
		all = append(all, timed...)
	}
	for _, arg := range beside {
		name, path, _ := strings.Cut(arg, "=")
		seconds, err := readTimes(path, queries)
		if err != nil {
			return err
		}
		all = append(all, series{name, seconds})
	}
	if err := printTimes(out, queries, all); err != nil || *chart == "" {
		return err
	}
	return os.WriteFile(*chart, drawChart(queries, all), 0o644)
}

// answer identifies a result, whatever the order of its rows.
type answer struct {
	rows int
	sum  uint64
}

func (a *answer) add(rows []client.Row) {
	for _, row := range rows {
		hash := fnv.New64a()
		for _, cell := range row {
			text := "NULL"
			if cell != nil {
				text = "'" + *cell
				// The last digits of a sum of doubles depend on the order of its terms.
				if x, err := strconv.ParseFloat(*cell, 64); err == nil && strings.Contains(*cell, ".") {
					text = strconv.FormatFloat(x, 'g', 9, 64)
				}
			}
			hash.Write(append([]byte(text), 0))
		}
		a.rows, a.sum = a.rows+1, a.sum+hash.Sum64()
	}
}

// timeInTurns gives each endpoint a turn at each run of a query, so that a change in the machine's speed falls on all.
func timeInTurns(ctx context.Context, endpoints []string, tables string, queries []query, runs int, answers map[string]answer) ([]series, error) {
	all, conns := make([]series, len(endpoints)), make([]*client.Conn, len(endpoints))
	for e, endpoint := range endpoints {
		name, address, named := strings.Cut(endpoint, "=")
		if !named {
			address = name
		}
		conn, err := connect(ctx, address, "bench", tables)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		defer conn.Close()
		all[e].name, conns[e] = name, conn
	}
	for _, q := range queries {
		seconds := make([][]float64, len(conns))
		for e, conn := range conns {
			if err := warmUp(ctx, conn, q, answers); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", all[e].name, q.name, err)
			}
		}
		for range runs {
			for e, conn := range conns {
				start := time.Now()
				if err := execute(ctx, conn, q.sql, func([]client.Row) {}); err != nil {
					return nil, fmt.Errorf("%s: %s: %w", all[e].name, q.name, err)
				}
				seconds[e] = append(seconds[e], time.Since(start).Seconds())
			}
		}
		for e := range all {
			slices.Sort(seconds[e])
			all[e].seconds = append(all[e].seconds, seconds[e][runs/2])
		}
	}
	return all, nil
}

// warmUp runs q, and fails if another endpoint gave other rows.
func warmUp(ctx context.Context, conn *client.Conn, q query, answers map[string]answer) error {
	var got answer
	if err := execute(ctx, conn, q.sql, got.add); err != nil {
		return err
	}
	if want, known := answers[q.name]; known && got != want {
		return fmt.Errorf("its %d rows are not the first endpoint's %d", got.rows, want.rows)
	}
	answers[q.name] = got
	return nil
}

func readTimes(path string, queries []query) (seconds []float64, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	times := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			times[fields[0]] = fields[1]
		}
	}
	for _, q := range queries {
		x, err := strconv.ParseFloat(times[q.name], 64)
		if err != nil || !(x > 0) {
			return nil, fmt.Errorf("%s has no line with %s and its seconds", path, q.name)
		}
		seconds = append(seconds, x)
	}
	return seconds, nil
}

func printTimes(out io.Writer, queries []query, all []series) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(label string, cell func(series) string) {
		for _, s := range all {
			label += "\t" + cell(s)
		}
		fmt.Fprintln(table, label)
	}
	line("query", func(s series) string { return s.name })
	for i, q := range queries {
		line(q.name, func(s series) string { return fmt.Sprintf("%.4f", s.seconds[i]) })
	}
	line("total", func(s series) string {
		total := 0.0
		for _, seconds := range s.seconds {
			total += seconds
		}
		return fmt.Sprintf("%.4f", total)
	})
	return table.Flush()
}
