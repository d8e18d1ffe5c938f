// Skepbench times HiveServer2 endpoints, Skep or any other, on a folder of queries over a folder of Parquet tables.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

const usage = `Usage:
  skepbench time -tables DIR -queries DIR [-runs N] [-turns] [-chart FILE.svg] [-beside NAME=FILE]... NAME=HOST:PORT...
      Runs each query on each endpoint, once to warm up and then N times, and prints the median seconds.
      It fails if an endpoint's rows differ from the first one's. -beside adds times taken elsewhere,
      as lines of a query's name and its seconds. With -turns the endpoints take turns at each run,
      which is fairer on a machine whose speed varies. Otherwise each runs all queries before the next.

  skepbench load [-tables DIR] [-for TIME] HOST:PORT CLIENTS:POOL:QUERIES...
      Runs groups of clients at once, each repeating its queries, and prints each group's rate and latencies.
      POOL may be empty.

Each folder within -tables becomes a temporary view; the server must see it at the same path.
QUERIES is a folder of .sql files with one statement each, or one such file.
`

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "skepbench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("skepbench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	switch {
	case len(args) > 0 && args[0] == "time":
		return timeQueries(ctx, flags, args[1:], out)
	case len(args) > 0 && args[0] == "load":
		return applyLoad(ctx, flags, args[1:], out)
	}
	return flag.ErrHelp
}
