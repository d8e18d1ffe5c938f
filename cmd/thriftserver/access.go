package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skep/conf"
	"skep/hs2"
	"skep/hs2/login"
)

func checksLogins(settings conf.Settings) bool {
	return !slices.Contains([]string{"NONE", "NOSASL"}, strings.ToUpper(strings.TrimSpace(settings.Get(conf.Authentication))))
}

// auditPath is empty if nothing is audited.
func auditPath(settings conf.Settings) string {
	if path := settings.Get(conf.AuditFile); path != "" || !checksLogins(settings) {
		return path
	}
	return filepath.Join(settings.Get(conf.DataDir), "logs", "audit.jsonl")
}

// auditFile says in the server's log when a line is lost, which slog would pass over.
type auditFile struct {
	*os.File
	log *slog.Logger
}

func (f auditFile) Write(line []byte) (int, error) {
	n, err := f.File.Write(line)
	if err != nil {
		f.log.Error("cannot write to the audit file", "error", err, "line", string(line))
	}
	return n, err
}

// openAudit may return nil. The file stays open until the process ends.
func openAudit(settings conf.Settings, log *slog.Logger) (*slog.Logger, error) {
	path := auditPath(settings)
	if path == "" {
		return nil, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, fmt.Errorf("%s: %w", conf.AuditFile, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", conf.AuditFile, err)
	}
	return slog.New(slog.NewJSONHandler(auditFile{file, log}, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch a.Key {
		case slog.LevelKey:
			return slog.Attr{}
		case slog.MessageKey:
			a.Key = "event"
		}
		return a
	}})), nil
}

// privateFiles lists the server's settings and keys, and the places where its libraries look for passwords.
func privateFiles(startup *conf.Startup) []string {
	paths := []string{startup.Dir, startup.File, auditPath(startup.Settings), os.Getenv("SPARK_LOG_DIR"), "/dev/stderr"}
	for _, key := range []string{
		conf.Keystore, conf.TLSCertificate, conf.TLSKey, conf.UserFile, conf.GroupFile, conf.TrustedCAs,
		conf.KerberosKeytab, conf.SPNEGOKeytab, conf.JWKS, conf.AllocationFile,
	} {
		if path := startup.Settings.Get(key); !strings.HasPrefix(path, "https:") {
			paths = append(paths, strings.TrimPrefix(path, "file:"))
		}
	}
	if binary, err := os.Executable(); err == nil {
		paths = append(paths, binary)
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".aws", ".pgpass", ".postgresql", ".ssh"} {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	return append(paths, os.Getenv("PGPASSFILE"), os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"))
}

// loadAccess returns a server's configuration, less its engine.
func loadAccess(settings conf.Settings, log, audit *slog.Logger) (config hs2.Config, err error) {
	config = hs2.Config{Settings: settings, Log: log}
	if settings.Duration(conf.LoginTimeout) <= 0 || settings.Size(conf.MaxMessage) <= 0 {
		return config, fmt.Errorf("%s and %s must be above 0", conf.LoginTimeout, conf.MaxMessage)
	}
	var gateErr error
	config.Gate, gateErr = login.New(settings, log, audit)
	config.TLS, err = hs2.LoadTLS(settings, log)
	return config, cmp.Or(gateErr, err)
}

// announce prints the start message. The start script waits for its last line.
func announce(address *net.TCPAddr, config hs2.Config) {
	settings, unchecked := config.Settings, config.Gate.Unchecked()
	switch {
	case address.IP.IsLoopback():
		fmt.Printf("Only this machine can connect. To open the server to others, give --hiveconf %s=0.0.0.0\n", conf.BindHost)
	case unchecked:
		fmt.Printf("Warning: anyone who can reach this port can log in under any name, and read and write files as the server. Set %s.\n", conf.Authentication)
	case config.TLS == nil:
		fmt.Printf("Warning: passwords, statements and results cross the network in clear. Set %s.\n", conf.UseTLS)
	}
	if unchecked && settings.Bool(conf.Authorization) {
		fmt.Printf("Warning: grants protect nothing while anyone can log in as an administrator. Set %s.\n", conf.Authentication)
	}
	reachable, options := *address, ""
	if address.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	if config.TLS != nil {
		options = "/default;ssl=true"
	}
	fmt.Printf("Skep is ready at jdbc:hive2://%s%s\n", &reachable, options)
}
