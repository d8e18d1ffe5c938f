package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"skep/conf"
	"skep/metastore"
	"skep/metastore/hive"
	hiveserver "skep/metastore/hive/server"
	"skep/session"
	"skep/storage"
)

// dialHive returns the Hive metastore at some addresses.
func dialHive(settings conf.Settings, uris string) (*hive.Client, error) {
	return hive.Dial(uris, settings.Duration(conf.HiveTimeout), settings.Get)
}

// overHive returns the store with the Hive metastore of the settings, if they name one, in place of its own catalog.
func overHive(store *metastore.Store, settings conf.Settings) (*metastore.Store, error) {
	uris := settings.Get(conf.HiveMetastore)
	if strings.TrimSpace(uris) == "" || settings.Get(conf.CatalogKind) == "in-memory" {
		return store, nil
	} else if settings.Get(conf.MetastorePort) != "" {
		return store, fmt.Errorf("%s shares Skep's own catalog, and with %s it has none; point other engines at that metastore", conf.MetastorePort, conf.HiveMetastore)
	}
	client, err := dialHive(settings, uris)
	if err != nil {
		return store, fmt.Errorf("%s: %w", conf.HiveMetastore, err)
	}
	return store.Over(client), nil
}

// shareMetastore serves the catalog as a Hive metastore if the settings ask for it, until stop.
func shareMetastore(ctx context.Context, settings conf.Settings, store *metastore.Store, engine *session.Engine, log *slog.Logger) (stop func(), err error) {
	if settings.Get(conf.MetastorePort) == "" {
		return func() {}, nil
	}
	warehouse, err := storage.Locate(settings.Get(conf.WarehouseDir))
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(cmp.Or(settings.Get(conf.MetastoreBindHost), "127.0.0.1"), settings.Get(conf.MetastorePort)))
	if err != nil {
		return nil, fmt.Errorf("check %s and %s: %w", conf.MetastoreBindHost, conf.MetastorePort, err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() || settings.Bool(conf.Authorization) {
		fmt.Println("Warning: anyone who can reach the metastore's port can read, change and drop every table, whatever the grants.")
	}
	fmt.Printf("The metastore is shared at thrift://%s\n", listener.Addr())
	return hiveserver.Serve(listener, hiveserver.Config{Store: store, Warehouse: warehouse.String(), CheckFolder: engine.CheckFolder, Log: log}).Close, nil
}

// importMetastore copies a Hive metastore's definitions into the store that the server's flags and files name.
func importMetastore(args []string) (err error) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return errors.New("write thriftserver import thrift://HOST:PORT [the server's flags]")
	}
	startup, err := loadSettings(args[1:])
	if err != nil {
		return err
	} else if startup.Settings.Get(conf.CatalogKind) == "in-memory" {
		return fmt.Errorf("with %s=in-memory, nothing would be kept", conf.CatalogKind)
	}
	client, err := dialHive(startup.Settings, args[0])
	if err != nil {
		return err
	}
	defer client.Close()
	ctx := context.Background()
	store, err := openMetastore(ctx, startup.Settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	n, err := hive.Import(ctx, client, store, func(note string) { fmt.Println(note) })
	if err == nil {
		fmt.Printf("Added %d databases, %d tables and views, %d partitions and %d functions.\n", n.Databases, n.Tables, n.Partitions, n.Functions)
	}
	return err
}
