package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"skep/conf"
	"skep/hs2"
	"skep/hs2/web"
)

// pageRetries is how many later ports are tried, as Spark does, so that several servers start on one machine.
const pageRetries = 16

// servePage starts the web page, which stays up through a drain and until the process ends.
func servePage(ctx context.Context, settings conf.Settings, access hs2.Config, log *slog.Logger) {
	if !settings.Bool(conf.UIEnabled) {
		return
	}
	var listener net.Listener
	err := error(syscall.EADDRINUSE)
	for retry := int64(0); retry <= pageRetries && errors.Is(err, syscall.EADDRINUSE); retry++ {
		port := strconv.FormatInt(settings.Int(conf.UIPort)+retry, 10)
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(settings.Get(conf.BindHost), port))
	}
	if err != nil {
		fmt.Printf("Warning: there is no web page (%v). Give --conf %s=PORT.\n", err, conf.UIPort)
		return
	}
	scheme, address := "http", reachable(listener.Addr().(*net.TCPAddr))
	if access.TLS != nil {
		scheme, listener = "https", tls.NewListener(listener, access.TLS)
	}
	server := &http.Server{
		Handler: web.Handler(access.Engine, access.Gate), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	go func() { log.Error("the web page has stopped", "error", server.Serve(listener)) }()
	fmt.Printf("Queries and pools are shown at %s://%s\n", scheme, address)
}

// reachable returns an address at which this machine's clients find a listener.
func reachable(address *net.TCPAddr) *net.TCPAddr {
	if address.IP.IsUnspecified() {
		return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return address
}
