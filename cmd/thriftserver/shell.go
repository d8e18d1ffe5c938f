package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"

	"golang.org/x/term"

	"skep/hs2/client"
)

// shell is the sql command: it sends statements and prints their results.
type shell struct {
	conn     *client.Conn
	newTable func(io.Writer, []column) output
}

func runShell(args []string) error {
	flags := flag.NewFlagSet("thriftserver sql", flag.ExitOnError)
	address := flags.String("u", "127.0.0.1:10000", "the server, as `HOST:PORT[/DATABASE]` or its JDBC URL")
	user := flags.String("n", cmp.Or(os.Getenv("USER"), "anonymous"), "the `user` to log in as; the password is $SKEP_PASSWORD, or is asked for")
	trusted := flags.String("ca", "", "use TLS, and trust the certificates in this PEM `file`")
	text := flags.String("e", "", "run these `statements` and exit")
	file := flags.String("f", "", "run the statements in this `file` and exit")
	format := flags.String("format", "table", "print results as a `table` or as csv")
	configuration := map[string]string{}
	for _, kind := range []string{"hivevar", "hiveconf"} {
		flags.Func(kind, "set `NAME=VALUE` for the session", func(pair string) error {
			name, value, ok := strings.Cut(pair, "=")
			if configuration["set:"+kind+":"+name] = value; !ok {
				return errors.New("it needs NAME=VALUE")
			}
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	debug.SetGCPercent(400) // a fetch is all garbage once it is printed
	s := &shell{newTable: outputs[strings.ToLower(*format)]}
	switch {
	case s.newTable == nil:
		return fmt.Errorf("--format is table or csv, not %q", *format)
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected %q; give statements with -e, in quotes", flags.Arg(0))
	case *text != "" && *file != "":
		return errors.New("give -e or -f, not both")
	}
	var err error
	if s.conn, err = dial(*address, *trusted, client.Options{User: *user, Configuration: configuration}); err != nil {
		return err
	}
	defer s.conn.Close()
	return s.runInput(*text, *file)
}

func (s *shell) runInput(text, file string) (err error) {
	script := []byte(text)
	switch {
	case file != "":
		script, err = os.ReadFile(file)
	case text == "" && term.IsTerminal(int(os.Stdin.Fd())):
		return s.prompt()
	case text == "":
		script, err = io.ReadAll(os.Stdin)
	}
	if err != nil {
		return err
	}
	// The line break ends a last comment.
	statements, rest := splitStatements(strings.TrimPrefix(string(script), "\ufeff") + "\n;")
	if rest != "" {
		statements = append(statements, rest) // the server says what is left open
	}
	return s.runAll(statements)
}

// runAll stops at the first error.
func (s *shell) runAll(statements []string) error {
	for _, sql := range statements {
		if err := s.run(sql); err != nil {
			return err
		}
	}
	return nil
}

// run prints one statement's result. An interrupt ends the statement.
func (s *shell) run(sql string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	result, err := s.conn.Start(ctx, sql)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, result.Close(ctx)) }()
	if err := result.Wait(ctx); err != nil {
		return err
	}
	if err := s.print(ctx, result); err != nil {
		return err
	}
	log, err := result.Log(ctx)
	for _, line := range log {
		if strings.HasPrefix(*line[0], "WARNING") {
			fmt.Fprintln(os.Stderr, printable(*line[0]))
		}
	}
	return err
}

func (s *shell) print(ctx context.Context, result *client.Result) error {
	described, err := result.Columns(ctx)
	if err != nil {
		return err
	}
	rows, err := result.Fetch(ctx)
	if err != nil || len(rows) == 0 && len(described) == 1 && described[0].ColumnName == "Result" {
		return err // a command has nothing to show
	}
	out := s.newTable(os.Stdout, columnsOf(described))
	for len(rows) > 0 {
		if err := cmp.Or(out.add(rows), context.Cause(ctx)); err != nil {
			return err
		}
		if rows, err = result.Fetch(ctx); err != nil {
			return err
		}
	}
	return out.end()
}

// prompt reads statements from the terminal, with line editing and history.
func (s *shell) prompt() error {
	fmt.Println("End each statement with a semicolon. Ctrl-D or quit leaves; Ctrl-C stops a running statement.")
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")
	for pending := ""; ; {
		terminal.SetPrompt("skep> ")
		if pending != "" {
			terminal.SetPrompt("  ... ")
		}
		line, err := readLine(terminal)
		word := strings.ToLower(strings.Trim(line, " ;!"))
		if errors.Is(err, io.EOF) || pending == "" && (word == "quit" || word == "exit") {
			return nil
		} else if err != nil {
			return err
		}
		var statements []string
		statements, pending = splitStatements(pending + line + "\n")
		err = s.runAll(statements)
		if _, refused := errors.AsType[*client.Error](err); refused || errors.Is(err, context.Canceled) {
			fmt.Fprintln(os.Stderr, "Error:", err)
		} else if err != nil {
			return err
		}
	}
}

// readLine has the terminal raw only while it reads, so that Ctrl-C is a signal while a statement runs.
func readLine(terminal *term.Terminal) (line string, err error) {
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(fd, state)) }()
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		if err := terminal.SetSize(width, height); err != nil {
			return "", err
		}
	}
	return terminal.ReadLine()
}
