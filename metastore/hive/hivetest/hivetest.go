// Package hivetest gives tests a Hive metastore on loopback: Skep's own server, over a store in memory.
package hivetest

import (
	"log/slog"
	"net"
	"testing"

	"skep/metastore"
	"skep/metastore/hive/server"
	"skep/storage"
)

// Metastore ends with the test.
type Metastore struct {
	URI    string
	Config server.Config
	*server.Server
}

// Start returns a metastore with no database.
func Start(t testing.TB) *Metastore {
	t.Helper()
	store, err := metastore.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return Serve(t, "127.0.0.1:0", server.Config{
		Store: store, Warehouse: "file:" + t.TempDir(), CheckFolder: func(storage.Location) error { return nil }, Log: slog.New(slog.DiscardHandler),
	})
}

// Serve returns a further server of a store.
func Serve(t testing.TB, address string, config server.Config) *Metastore {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	m := &Metastore{"thrift://" + listener.Addr().String(), config, server.Serve(listener, config)}
	t.Cleanup(m.Close)
	return m
}
