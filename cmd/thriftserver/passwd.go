package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"skep/hs2/login"
)

// setPassword is the passwd command.
func setPassword(args []string) error {
	if len(args) != 2 {
		return errors.New("write: thriftserver passwd FILE USER; the password comes from the terminal or from standard input")
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		line := bufio.NewScanner(os.Stdin)
		line.Scan()
		return login.SetPassword(args[0], args[1], line.Text())
	}
	password, err := askPassword("New password")
	if err != nil {
		return err
	}
	if again, err := askPassword("Again"); err != nil || again != password {
		return errors.Join(err, errors.New("the two passwords differ"))
	}
	return login.SetPassword(args[0], args[1], password)
}

func askPassword(prompt string) (string, error) {
	fmt.Fprint(os.Stderr, prompt, ": ")
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(os.Stderr)
	return string(password), err
}
