// Package login decides who a client is, for any transport and for any HTTP handler.
package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"skep/conf"
)

// Identity is a user who has logged in.
type Identity struct {
	User    string
	Groups  []string
	Expires time.Time // of the ticket or token; zero for a password
}

// Refusal is what a client is told. It starts as Hive's does, since clients match on that.
type Refusal struct {
	Told  string // safe to show to anyone
	Cause error  // for the server's logs, or nil
}

func (r *Refusal) Error() string { return "Error validating the login: " + r.Told }

func (r *Refusal) Unwrap() error { return r.Cause }

func refuse(format string, args ...any) error { return &Refusal{Told: fmt.Sprintf(format, args...)} }

const wrongPassword = "the user name or password is wrong"

// wrong refuses a password without telling the client whether the user exists.
func wrong(cause string) error { return &Refusal{Told: wrongPassword, Cause: errors.New(cause)} }

// parallelChecks bounds the cores and directory connections that clients who have not logged in can use.
const parallelChecks = 4

// Gate checks logins as the settings say.
type Gate struct {
	settings  conf.Settings
	log       *slog.Logger
	audit     *slog.Logger
	unchecked bool
	userFile  string
	directory *directory
	kerberos  *kerberos
	tokens    *tokens

	checks   chan struct{}
	failures expiring[string, int]
	recent   expiring[[32]byte, *Identity] // by Authorization header
	secret   [32]byte                      // signs cookies
	groups   sync.Map                      // of each user who has any, for cookies
}

// New reads the files that the settings name. audit may be nil.
func New(settings conf.Settings, log, audit *slog.Logger) (*Gate, error) {
	g := &Gate{settings: settings, log: log, audit: audit, checks: make(chan struct{}, parallelChecks)}
	_, _ = rand.Read(g.secret[:]) // it never fails
	methods := settings.List(conf.Authentication)
	if len(methods) == 0 {
		return nil, fmt.Errorf("%s is empty; give NONE to check nothing", conf.Authentication)
	}
	for _, method := range methods {
		var err error
		switch strings.ToUpper(method) {
		case "NONE", "NOSASL":
			if g.unchecked = true; len(methods) > 1 {
				err = errors.New("it lets everyone in, so it cannot stand beside another method")
			}
		case "FILE":
			if err = required(settings, conf.UserFile); err == nil {
				g.userFile = settings.Get(conf.UserFile)
				_, err = readUsers(g.userFile)
			}
		case "LDAP":
			g.directory, err = newDirectory(settings)
		case "KERBEROS":
			g.kerberos, err = newKerberos(settings)
		case "JWT":
			g.tokens, err = newTokens(settings)
		default:
			err = errors.New("Skep supports only NONE, NOSASL, FILE, LDAP, KERBEROS and JWT")
		}
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", conf.Authentication, method, err)
		}
	}
	_, err := g.filedGroups("")
	return g, err
}

func required(settings conf.Settings, keys ...string) error {
	for _, key := range keys {
		if settings.Get(key) == "" {
			return fmt.Errorf("%s must be set", key)
		}
	}
	return nil
}

// Unchecked reports whether anyone gets in under any name.
func (g *Gate) Unchecked() bool { return g.unchecked }

// TakesPasswords reports whether Password can succeed.
func (g *Gate) TakesPasswords() bool {
	return g.unchecked || g.userFile != "" || g.directory != nil || g.tokens != nil
}

const maxName = 256

func checkName(user string) error {
	if user == "" || len(user) > maxName || !utf8.ValidString(user) || strings.ContainsFunc(user, unicode.IsControl) {
		return refuse("a user name has 1 to %d bytes of printable UTF-8", maxName)
	}
	return nil
}

// Password checks a password, which may be a token. The address is the client's, as host:port.
func (g *Gate) Password(ctx context.Context, address, user, password string) (*Identity, error) {
	method, who, err := g.password(ctx, hostOf(address), user, password)
	return g.conclude(method, address, user, who, err)
}

func (g *Gate) password(ctx context.Context, host, user, password string) (method string, _ *Identity, err error) {
	hasPasswords := g.userFile != "" || g.directory != nil
	switch err := checkName(user); {
	case password == "":
		return "PASSWORD", nil, refuse("the password is empty")
	case g.tokens != nil && (!hasPasswords || looksLikeToken(password)):
		who, err := g.tokens.verify(ctx, password)
		return "JWT", who, err
	case err != nil:
		return "PASSWORD", nil, err
	case g.unchecked:
		return "NONE", &Identity{User: user}, nil
	case !hasPasswords:
		return "PASSWORD", nil, refuse("this server takes only Kerberos; add principal=... to the URL")
	}
	select {
	case g.checks <- struct{}{}:
		defer func() { <-g.checks }()
	case <-ctx.Done():
		return "PASSWORD", nil, context.Cause(ctx)
	}
	if g.lockedOut(host, user) {
		return "PASSWORD", nil, refuse("too many wrong passwords came from %s (%s); wait a minute", host, conf.MaxFailedLogins)
	}
	method, who, err := g.checkPassword(user, password)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Told == wrongPassword {
		for _, key := range []string{g.attemptKey(host, user), host} {
			g.failures.update(key, time.Minute, func(n int) int { return n + 1 })
		}
	}
	return method, who, err
}

// attemptKey counts by address too, which keeps a stranger from locking a user out.
func (g *Gate) attemptKey(host, user string) string {
	if g.directory != nil {
		user = g.directory.shortName(user)
	}
	return host + " " + user
}

func (g *Gate) lockedOut(host, user string) bool {
	limit := int(g.settings.Int(conf.MaxFailedLogins))
	return limit > 0 && (g.failures.get(g.attemptKey(host, user)) >= limit || g.failures.get(host) >= 10*limit)
}

// checkPassword asks the directory only about those whom the file does not list.
func (g *Gate) checkPassword(user, password string) (method string, _ *Identity, _ error) {
	if g.userFile != "" {
		users, err := readUsers(g.userFile)
		if err != nil {
			return "FILE", nil, err
		}
		// The directory ignores letter case, so another spelling must not get past the file.
		if g.directory == nil || users[user] != nil || users[g.directory.shortName(user)] != nil {
			return "FILE", &Identity{User: user}, users.check(user, password)
		}
	}
	who, err := g.directory.login(user, password)
	return "LDAP", who, err
}

// conclude completes a login's groups, records its outcome, and keeps the server's own troubles from the client.
func (g *Gate) conclude(method, address, claimed string, who *Identity, err error) (*Identity, error) {
	if err == nil {
		var filed []string
		filed, err = g.filedGroups(who.User)
		claimed, who.Groups = who.User, slices.Compact(slices.Sorted(slices.Values(slices.Concat(who.Groups, filed))))
	}
	attrs := []slog.Attr{slog.String("user", claimed[:min(len(claimed), maxName)]), slog.String("address", address), slog.String("method", method)}
	if err == nil {
		g.record("login", append(attrs, slog.String("outcome", "ACCEPTED")))
		return who, nil
	}
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		g.log.Error("cannot check a login", "method", method, "error", err)
		refusal = &Refusal{Told: "logins cannot be checked now; the server's log says why", Cause: err}
	}
	reason := refusal.Told
	if refusal.Cause != nil {
		reason = refusal.Cause.Error()
	}
	g.record("login", append(attrs, slog.String("outcome", "REFUSED"), slog.String("reason", reason)))
	return nil, refusal
}

func (g *Gate) record(event string, attrs []slog.Attr) {
	if g.audit != nil {
		g.audit.LogAttrs(context.Background(), slog.LevelInfo, event, attrs...)
	}
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
