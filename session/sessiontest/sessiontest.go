// Package sessiontest makes engines for tests.
package sessiontest

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"skep/conf"
	"skep/metastore"
	"skep/pool"
	"skep/session"
)

// Config returns that of an engine in UTC with two workers, a catalog in memory and a scratch warehouse.
// Each setting is KEY=VALUE.
func Config(t testing.TB, settings ...string) session.Config {
	t.Helper()
	store, err := metastore.OpenMemory(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	memory := pool.NewBudget(conf.MemoryLimit, 1<<30)
	config := session.Config{
		Store: store, Scheduler: pool.New(2, pool.Fair, memory, nil), Memory: memory,
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	for _, setting := range append([]string{conf.TimeZone + "=UTC", conf.WarehouseDir + "=" + t.TempDir()}, settings...) {
		key, value, _ := strings.Cut(setting, "=")
		config.Settings, err = config.Settings.Configure(key, value)
		check(t, err)
	}
	return config
}

// Start returns an engine that ends with the test, which fails if any memory or disk is then still charged.
func Start(t testing.TB, config session.Config) *session.Engine {
	t.Helper()
	engine, err := session.NewEngine(t.Context(), config)
	check(t, err)
	t.Cleanup(func() {
		check(t, engine.Close(context.Background()))
		if config.Memory.Used() != 0 || config.Exec.Disk != nil && config.Exec.Disk.Used() != 0 {
			check(t, errors.New("memory or disk is still charged after all statements have ended"))
		}
	})
	return engine
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
