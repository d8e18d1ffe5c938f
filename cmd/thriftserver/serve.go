package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"skep/conf"
	"skep/hs2"
	"skep/hs2/discovery"
	"skep/metastore"
	"skep/session"
)

// serve runs the server until a signal, and then drains it. A second signal cuts the drain short.
func serve(args []string) (err error) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	startup, err := loadSettings(args)
	if err != nil {
		return err
	}
	ctx, log := context.Background(), slog.New(slog.NewTextHandler(os.Stderr, nil))
	if startup.Settings.Get(conf.LogFormat) == "json" {
		log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	if len(startup.Ignored) > 0 && launches(startup.Settings) {
		log.Info("these flags and settings are for the Spark cluster alone", "names", strings.Join(startup.Ignored, " "))
	} else if len(startup.Ignored) > 0 {
		log.Info("these flags and settings have no effect in Skep", "names", strings.Join(startup.Ignored, " "))
	}
	settings := startup.Settings
	config := session.Config{Settings: settings, Variables: startup.Variables, Log: log, Private: privateFiles(startup)}
	if config.Audit, err = openAudit(settings, log); err != nil {
		return err
	}
	access, err := loadAccess(settings, log, config.Audit)
	if err != nil {
		return err
	}
	if err := claimResources(startup, &config); err != nil {
		return err
	}
	listener, err := listen(ctx, settings)
	if err != nil {
		return err
	}
	if config.Store, err = openMetastore(ctx, settings); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Store.Close()) }()
	if config.Store, err = overHive(config.Store, settings); err != nil {
		return err
	}
	if config.Cluster, err = openCluster(startup, log); err != nil {
		return err
	} else if config.Cluster != nil {
		defer config.Cluster.Close()
	}
	engine, err := session.NewEngine(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close(ctx)) }()
	stopSharing, err := shareMetastore(ctx, settings, config.Store, engine, log)
	if err != nil {
		return err
	}
	defer stopSharing()
	access.Engine = engine
	server, address := hs2.NewServer(access), listener.Addr().(*net.TCPAddr)
	defer server.Close()
	server.Serve(listener)
	var registration *discovery.Registration
	if settings.Bool(conf.Discovery) {
		if registration, err = discovery.Register(settings, address, log); err != nil {
			return err
		}
	}
	servePage(ctx, settings, access, log)
	announce(address, access)

	<-signals
	if registration != nil {
		registration.Close()
	}
	log.Info("stopping: open statements may finish", "for", settings.Duration(conf.DrainTimeout))
	drain, cut := context.WithTimeout(ctx, settings.Duration(conf.DrainTimeout))
	defer cut()
	go func() { <-signals; cut() }()
	engine.Drain(drain)
	return nil
}

func loadSettings(args []string) (*conf.Startup, error) {
	dir := os.Getenv("SPARK_CONF_DIR")
	if dir == "" {
		binary, err := os.Executable()
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(filepath.Dir(binary), "..", "conf")
	}
	return conf.Load(args, dir)
}

func listen(ctx context.Context, settings conf.Settings) (net.Listener, error) {
	port := conf.Port
	if settings.Get(conf.TransportMode) == "http" {
		port = conf.HTTPPort
	}
	address := net.JoinHostPort(settings.Get(conf.BindHost), settings.Get(port))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the port of %s is taken; stop what listens there, or give --hiveconf %s=PORT", address, port)
	} else if err != nil {
		return nil, fmt.Errorf("check %s and %s: %w", conf.BindHost, port, err)
	}
	return listener, nil
}

func openMetastore(ctx context.Context, settings conf.Settings) (*metastore.Store, error) {
	if settings.Get(conf.CatalogKind) == "in-memory" {
		return metastore.OpenMemory(ctx)
	}
	if url := settings.Get(conf.MetastoreURL); url != "" {
		return metastore.OpenPostgres(ctx, url)
	}
	dir := settings.Get(conf.DataDir)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("%s: %w", conf.DataDir, err)
	}
	return metastore.OpenFile(ctx, filepath.Join(dir, "metastore.db"))
}
