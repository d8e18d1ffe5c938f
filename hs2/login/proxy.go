package login

import (
	"fmt"
	"log/slog"
	"net/netip"
	"slices"

	"skep/conf"
)

// Proxy returns the user as whom a logged-in client wants to act, if Hadoop's rules in the settings allow it.
func (g *Gate) Proxy(login *Identity, address, user string) (*Identity, error) {
	if user == login.User {
		return login, nil
	}
	rule := func(part string) []string { return g.settings.List(conf.ProxyRules + login.User + "." + part) }
	listed := func(part string, names ...string) bool {
		return slices.ContainsFunc(rule(part), func(item string) bool { return item == "*" || slices.Contains(names, item) })
	}
	who, err := &Identity{User: user, Expires: login.Expires}, checkName(user)
	allowed := err == nil && slices.ContainsFunc(rule("hosts"), func(item string) bool { return holdsHost(item, hostOf(address)) })
	if allowed {
		if who.Groups, err = g.filedGroups(user); err == nil {
			err = g.addDirectoryGroups(who)
		}
		if err != nil {
			g.log.Error("cannot find a user's groups", "error", err)
		}
		allowed = err == nil && (listed("users", user) || listed("groups", who.Groups...))
	}
	outcome := "ACCEPTED"
	if !allowed {
		who, outcome = nil, "REFUSED"
		err = fmt.Errorf("%s may not act as %.256s from %s; that takes %[4]s%[1]s.hosts, and %[4]s%[1]s.users or .groups", login.User, user, hostOf(address), conf.ProxyRules)
	}
	g.record("proxy", []slog.Attr{
		slog.String("user", user[:min(len(user), maxName)]), slog.String("login", login.User), slog.String("address", address), slog.String("outcome", outcome),
	})
	return who, err
}

// holdsHost reads *, an address or a range such as 10.0.0.0/8.
func holdsHost(rule, host string) bool {
	client, err := netip.ParseAddr(host)
	if prefix, notRange := netip.ParsePrefix(rule); notRange == nil && err == nil {
		return prefix.Contains(client)
	}
	return rule == "*" || rule == host
}

func (g *Gate) addDirectoryGroups(who *Identity) error {
	if g.directory == nil {
		return nil
	}
	groups, err := g.directory.lookUp(who.User)
	who.Groups = append(who.Groups, groups...)
	return err
}

// Claimed takes a name without a password, as NOSASL gives it. Only an unchecked server does.
func (g *Gate) Claimed(address, user string) (*Identity, error) {
	err := checkName(user)
	if !g.unchecked {
		err = refuse("the password is empty")
	}
	return g.conclude("NONE", address, user, &Identity{User: user}, err)
}
