package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/term"

	"skep/hs2/client"
)

// dial connects the sql command to HOST:PORT[/DATABASE][;ssl=true]. It asks for a password if the server wants one.
func dial(url, trusted string, options client.Options) (*client.Conn, error) {
	parts := strings.Split(strings.TrimPrefix(url, "jdbc:hive2://"), ";")
	address, database, _ := strings.Cut(parts[0], "/")
	if database != "" {
		options.Configuration["use:database"] = database
	}
	host, _, _ := net.SplitHostPort(address)
	for _, option := range parts[1:] {
		if strings.EqualFold(option, "ssl=true") {
			options.TLS = &tls.Config{ServerName: host}
		} else if name, _, _ := strings.Cut(option, "="); option != "" {
			return nil, fmt.Errorf("of a URL's options the sql command takes only ssl=true, not %s", name)
		}
	}
	if trusted != "" {
		pem, err := os.ReadFile(trusted)
		if options.TLS = (&tls.Config{ServerName: host, RootCAs: x509.NewCertPool()}); !options.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, cmp.Or(err, errors.New(trusted+" holds no PEM certificate"))
		}
	}
	given := os.Getenv("SKEP_PASSWORD")
	options.Password = cmp.Or(given, "none")
	conn, err := client.Connect(context.Background(), address, options)
	if err == nil || given != "" || !strings.Contains(err.Error(), "Error validating the login") {
		return conn, err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("the server wants a password or a token; put it in SKEP_PASSWORD")
	}
	if options.Password, err = askPassword("Password of " + options.User); err != nil {
		return nil, err
	}
	return client.Connect(context.Background(), address, options)
}
