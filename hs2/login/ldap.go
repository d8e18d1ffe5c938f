package login

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"skep/conf"
)

const directoryTimeout = 10 * time.Second

// directory checks passwords by binding to LDAP. It reads Hive's settings.
type directory struct {
	conf.Settings
	servers []*url.URL
	trusted *x509.CertPool
}

func newDirectory(settings conf.Settings) (_ *directory, err error) {
	d := &directory{Settings: settings}
	if err := required(settings, conf.LDAPURL); err != nil {
		return nil, err
	}
	for _, text := range strings.Fields(settings.Get(conf.LDAPURL)) {
		server, err := url.Parse(text)
		if err != nil || server.Scheme != "ldap" && server.Scheme != "ldaps" {
			return nil, fmt.Errorf("%s takes ldap://HOST or ldaps://HOST", conf.LDAPURL)
		}
		d.servers = append(d.servers, server)
	}
	if d.Get(conf.LDAPBindDN) != "" {
		err = required(settings, conf.LDAPBindPassword)
	}
	if d.Get(conf.LDAPUserPattern) == "" || d.Get(conf.LDAPGroupFilter) != "" && d.Get(conf.LDAPGroupPattern) == "" {
		err = cmp.Or(err, required(settings, conf.LDAPBase))
	}
	if err != nil {
		return nil, err
	}
	d.trusted, err = trustedAuthorities(settings)
	return d, err
}

// trustedAuthorities returns nil for the machine's.
func trustedAuthorities(settings conf.Settings) (*x509.CertPool, error) {
	path := settings.Get(conf.TrustedCAs)
	if path == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	pem, err := os.ReadFile(path)
	if err == nil && !pool.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, err
}

func (d *directory) connect() (conn *ldap.Conn, err error) {
	for _, server := range d.servers {
		secure := &tls.Config{RootCAs: d.trusted, ServerName: server.Hostname()}
		conn, err = ldap.DialURL(server.String(), ldap.DialWithDialer(&net.Dialer{Timeout: directoryTimeout}), ldap.DialWithTLSConfig(secure))
		if err != nil {
			continue
		}
		conn.SetTimeout(directoryTimeout)
		if server.Scheme == "ldap" && d.Bool(conf.LDAPStartTLS) {
			err = conn.StartTLS(secure)
		}
		if err == nil {
			return conn, nil
		}
		_ = conn.Close() // err says more
	}
	return nil, err
}

// bindAsSearcher does nothing if there is no such account.
func (d *directory) bindAsSearcher(conn *ldap.Conn) error {
	if dn := d.Get(conf.LDAPBindDN); dn != "" {
		if err := conn.Bind(dn, d.Get(conf.LDAPBindPassword)); err != nil {
			return fmt.Errorf("binding as %s: %w", conf.LDAPBindDN, err)
		}
	}
	return nil
}

// shortName gives the one spelling of a name that the directory takes in many.
func (d *directory) shortName(user string) string {
	user = strings.ToLower(strings.Join(strings.Fields(user), " "))
	if domain := d.Get(conf.LDAPDomain); domain != "" {
		return strings.TrimSuffix(user, "@"+strings.ToLower(domain))
	}
	return user
}

func (d *directory) login(user, password string) (*Identity, error) {
	user = d.shortName(user)
	conn, err := d.connect()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	dn, err := d.bind(conn, user, password)
	if err == nil {
		err = d.bindAsSearcher(conn)
	}
	if err != nil {
		return nil, err
	}
	groups, err := d.groupsOf(conn, user, dn)
	if err != nil {
		return nil, err
	}
	if !d.passes(conf.LDAPUserFilter, user) || !d.passes(conf.LDAPGroupFilter, groups...) {
		return nil, refuse("%s is not among the users or groups that this server lets in", user)
	}
	return &Identity{User: user, Groups: groups}, nil
}

// passes reports whether a filter is unset or lists one of the names.
func (d *directory) passes(filter string, names ...string) bool {
	allowed := d.List(filter)
	return len(allowed) == 0 || slices.ContainsFunc(allowed, func(name string) bool { return slices.Contains(names, strings.ToLower(name)) })
}

// bind binds as the user, and returns the user's DN.
func (d *directory) bind(conn *ldap.Conn, user, password string) (string, error) {
	names, err := d.bindNames(conn, user)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		err := conn.Bind(name, password)
		switch {
		case ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultInvalidDNSyntax, ldap.LDAPResultNoSuchObject):
			continue
		case err != nil || d.Get(conf.LDAPDomain) == "" || d.Get(conf.LDAPBindDN) != "":
			return name, err
		}
		found, err := d.find(conn, user)
		if err != nil || len(found) != 1 {
			return name, err
		}
		return found[0], nil
	}
	return "", wrong("the directory refused the user or the password")
}

func (d *directory) bindNames(conn *ldap.Conn, user string) (names []string, err error) {
	if d.Get(conf.LDAPBindDN) != "" {
		if err := d.bindAsSearcher(conn); err != nil {
			return nil, err
		}
		if names, err = d.find(conn, user); len(names) > 1 {
			return nil, wrong("the directory has several users of that name")
		}
		return names, err
	}
	if domain := d.Get(conf.LDAPDomain); domain != "" {
		return []string{user + "@" + domain}, nil
	}
	for pattern := range strings.SplitSeq(cmp.Or(d.Get(conf.LDAPUserPattern), d.Get(conf.LDAPUserKey)+"=%s,"+d.Get(conf.LDAPBase)), ":") {
		names = append(names, strings.ReplaceAll(pattern, "%s", ldap.EscapeDN(user)))
	}
	return names, nil
}

// search looks below the DNs of a setting's patterns, or else below the base.
func (d *directory) search(conn *ldap.Conn, patterns, filter string) (dns []string, err error) {
	bases := []string{d.Get(conf.LDAPBase)}
	if text := d.Get(patterns); text != "" {
		bases = strings.Split(text, ":")
	}
	for _, base := range bases {
		if _, parent, ok := strings.Cut(base, "%s,"); ok {
			base = parent
		}
		if base == "" {
			continue
		}
		const noAttributes = "1.1"
		found, err := conn.Search(ldap.NewSearchRequest(base, ldap.ScopeWholeSubtree, ldap.NeverDerefAliases, 0, 0, false, filter, []string{noAttributes}, nil))
		if err != nil {
			return nil, fmt.Errorf("searching %s: %w", base, err)
		}
		for _, entry := range found.Entries {
			dns = append(dns, entry.DN)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dns))), nil
}

func (d *directory) find(conn *ldap.Conn, user string) ([]string, error) {
	name := ldap.EscapeFilter(user)
	filter := fmt.Sprintf("(%s=%s)", d.Get(conf.LDAPUserKey), name)
	if domain := d.Get(conf.LDAPDomain); domain != "" {
		filter = fmt.Sprintf("(|%s(sAMAccountName=%s)(userPrincipalName=%s@%s))", filter, name, name, ldap.EscapeFilter(domain))
	}
	return d.search(conn, conf.LDAPUserPattern, filter)
}

// groupsOf names each group by the first value of its DN, in lower case.
func (d *directory) groupsOf(conn *ldap.Conn, user, dn string) (groups []string, err error) {
	key := d.Get(conf.LDAPMemberKey)
	found, err := d.search(conn, conf.LDAPGroupPattern, fmt.Sprintf("(&(objectClass=%s)(|(%s=%s)(%s=%s)))",
		ldap.EscapeFilter(d.Get(conf.LDAPGroupClass)), key, ldap.EscapeFilter(dn), key, ldap.EscapeFilter(user)))
	for _, group := range found {
		if parsed, err := ldap.ParseDN(group); err == nil && len(parsed.RDNs) > 0 {
			groups = append(groups, strings.ToLower(parsed.RDNs[0].Attributes[0].Value))
		}
	}
	return groups, err
}

// lookUp finds the groups of a user who gives no password. That takes an account to search with.
func (d *directory) lookUp(user string) ([]string, error) {
	if d.Get(conf.LDAPBindDN) == "" {
		return nil, nil
	}
	conn, err := d.connect()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	names, err := d.bindNames(conn, user)
	if _, ambiguous := errors.AsType[*Refusal](err); ambiguous {
		return nil, nil
	} else if len(names) == 0 {
		return nil, err
	}
	return d.groupsOf(conn, user, names[0])
}
