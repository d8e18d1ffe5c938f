package hs2

import (
	"bufio"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/beltran/gohive/hiveserver"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/crypto/bcrypt"

	"skep/conf"
	"skep/hs2/client"
	"skep/hs2/peertest"
	"skep/hs2/transport"
)

const wrongPassword = "Error validating the login: the user name or password is wrong"

// userFile gives each user the password pw-NAME, as an editor on Windows would save it.
func userFile(t *testing.T, users ...string) string {
	text := "\ufeff# users\r\n\r\n"
	for _, user := range users {
		hash, err := bcrypt.GenerateFromPassword([]byte("pw-"+user), bcrypt.MinCost)
		must(t, err)
		text += user + ":" + strings.Replace(string(hash), "$2a$", "$2y$", 1) + "\r\n"
	}
	return peertest.File(t, text)
}

// logsIn checks a login over each transport. want is the user, or a part of the refusal after a colon.
func logsIn(t *testing.T, address, user, password, want string) {
	t.Helper()
	for _, kind := range transports {
		got := whoIs(t, kind, address, client.Options{User: user, Password: password})
		if reason, refused := strings.CutPrefix(want, ":"); !refused {
			expect(t, got, want)
		} else if kind == "http" {
			contains(t, got, "401")
		} else {
			contains(t, got, reason)
		}
	}
}

func groupsOf(t *testing.T, s *Server, address string, options client.Options) string {
	_, err := dialOver(t, "sasl", address, options)
	must(t, err)
	all := s.Engine.Sessions()
	return fmt.Sprint(all[len(all)-1].Client().Groups)
}

func TestFileLogins(t *testing.T) {
	path := userFile(t, "ana", "bo")
	s, address := serve(t, conf.Authentication+"=file", conf.UserFile+"="+path, conf.GroupFile+"="+peertest.File(t, "sales: bo, ana\nhr: bo\n"))
	logsIn(t, address, "ana", "pw-ana", "ana")
	logsIn(t, address, "ana", "pw-bo", ":"+wrongPassword)
	logsIn(t, address, "cy", "pw-ana", ":"+wrongPassword)
	logsIn(t, address, "ana", "", ":the password is empty")
	logsIn(t, address, "", "pw-ana", ":a user name has")
	expect(t, groupsOf(t, s, address, client.Options{User: "bo", Password: "pw-bo"}), "[hr sales]")
	must(t, os.Rename(userFile(t, "ana"), path))
	logsIn(t, address, "bo", "pw-bo", ":"+wrongPassword)
	must(t, os.WriteFile(path, []byte("ana:plain"), 0o600))
	expect(t, whoIs(t, "sasl", address, client.Options{User: "ana", Password: "plain"}), "the login was refused: Error validating the login: logins cannot be checked now...")
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	_, address := serve(t, conf.Authentication+"=FILE", conf.UserFile+"="+userFile(t, "ana", "bo"), conf.MaxFailedLogins+"=3")
	logsIn(t, address, "ana", "pw-ana", "ana")
	logsIn(t, address, "ana", "guess", ":"+wrongPassword)
	logsIn(t, address, "ana", "pw-ana", ":too many wrong passwords")
	logsIn(t, address, "bo", "pw-bo", "bo")
	for i := range 9 {
		logsIn(t, address, fmt.Sprint("user", i), "guess", ":"+wrongPassword)
	}
	contains(t, whoIs(t, "sasl", address, client.Options{User: "bo", Password: "pw-bo"}), "too many wrong passwords")
}

func TestHandlesWorkOnlyForTheirUser(t *testing.T) {
	_, address := serve(t, conf.Authentication+"=FILE", conf.UserFile+"="+userFile(t, "ana", "bo"))
	owner, err := dialOver(t, "sasl", address, client.Options{User: "ana", Password: "pw-ana"})
	must(t, err)
	op, err := owner.execute(t.Context(), "SELECT 1", false)
	must(t, err)
	for _, kind := range transports {
		for _, options := range []client.Options{{User: "bo", Password: "pw-bo"}, {User: "ana", Password: "pw-ana"}, {User: "ana", Password: "guess"}} {
			other, err := dialOver(t, kind, address, options)
			if err != nil && kind != "nosasl" {
				continue
			}
			other.session = owner.session
			fetched, err := other.FetchResults(t.Context(), &hiveserver.TFetchResultsReq{OperationHandle: op, MaxRows: 1})
			must(t, err)
			if same := options.Password == "pw-ana"; (failureOf(fetched.Status) == nil) != same || (other.user(t) == "ana") != same {
				t.Errorf("over %s, %+v got %v", kind, options, fetched.Status)
			} else if !same {
				closed, err := other.CloseSession(t.Context(), &hiveserver.TCloseSessionReq{SessionHandle: owner.session})
				must(t, err)
				expect(t, closed.Status.GetErrorMessage(), "Session does not exist!")
			}
		}
	}
}

func TestProxyUsers(t *testing.T) {
	s, address := serve(t, conf.GroupFile+"="+peertest.File(t, "sales: cy"),
		"hadoop.proxyuser.hue.hosts=10.0.0.1, 127.0.0.0/8", "hadoop.proxyuser.hue.users=ana", "hadoop.proxyuser.hue.groups=sales",
		"hadoop.proxyuser.far.hosts=10.0.0.1", "hadoop.proxyuser.far.users=*", "hadoop.proxyuser.nowhere.users=*")
	as := func(login, user string) client.Options {
		return client.Options{User: login, Password: "x", Configuration: map[string]string{proxyKey: user}}
	}
	for _, kind := range transports {
		for _, user := range []string{"ana", "cy", "hue"} {
			expect(t, whoIs(t, kind, address, as("hue", user)), user)
		}
		for _, login := range []string{"hue", "far", "nowhere", "ana"} {
			contains(t, whoIs(t, kind, address, as(login, "bo")), login+" may not act as bo")
		}
	}
	expect(t, groupsOf(t, s, address, as("hue", "cy")), "[sales]")
}

func TestTokenLogins(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	_, forged, err := ed25519.GenerateKey(nil)
	must(t, err)
	issuer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		must(t, json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: public, KeyID: "1"}}}))
	}))
	defer issuer.Close()
	s, address := serve(t, conf.Authentication+"=JWT", conf.JWKS+"="+issuer.URL, conf.TrustedCAs+"="+peertest.PEM(t, issuer.Certificate().Raw),
		conf.JWTIssuer+"=idp", conf.JWTAudience+"=skep")
	type claims struct {
		jwt.Claims
		Groups []string `json:"groups"`
	}
	token := func(key jose.SigningKey, edit func(*claims)) string {
		c := claims{jwt.Claims{Subject: "ana", Issuer: "idp", Audience: []string{"skep"}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}, []string{"sales"}}
		edit(&c)
		signer, err := jose.NewSigner(key, (&jose.SignerOptions{}).WithHeader("kid", "1"))
		must(t, err)
		text, err := jwt.Signed(signer).Claims(c).Serialize()
		must(t, err)
		return text
	}
	key, same := jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, func(*claims) {}
	good := token(key, same)
	logsIn(t, address, "anyone", good, "ana")
	expect(t, groupsOf(t, s, address, client.Options{User: "token", Password: good}), "[sales]")
	bearer, _ := overHTTP(t, address, nil, "Bearer "+good)
	must(t, bearer.open(t, client.Options{}))
	expect(t, bearer.user(t), "ana")
	for bad, reason := range map[string]string{
		token(key, func(c *claims) { c.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Hour)) }):   "has expired",
		token(key, func(c *claims) { c.NotBefore = jwt.NewNumericDate(time.Now().Add(time.Hour)) }): "not valid yet",
		token(key, func(c *claims) { c.Expiry = nil }):                                              "no expiry",
		token(key, func(c *claims) { c.Issuer = "other" }):                                          "another issuer",
		token(key, func(c *claims) { c.Audience = nil }):                                            "another audience",
		token(key, func(c *claims) { c.Subject = "" }):                                              "names no user",
		token(jose.SigningKey{Algorithm: jose.EdDSA, Key: forged}, same):                            "not signed by",
		token(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(public)}, same):                    "public-key algorithm",
		"eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + ".":                                  "public-key algorithm",
		"": "the password is empty",
	} {
		logsIn(t, address, "ana", bad, ":"+reason)
		p, _ := overHTTP(t, address, nil, "Bearer "+bad)
		contains(t, fmt.Sprint(p.open(t, client.Options{})), "401")
	}
}

const people = `dn: dc=test
objectClass: domain

dn: cn=policy,dc=test
objectClass: device
objectClass: pwdPolicy
pwdAttribute: userPassword
pwdMaxAge: 86400

dn: ou=people,dc=test
objectClass: organizationalUnit

dn: cn=Sales,dc=test
objectClass: groupOfNames
member: uid=ana,ou=people,dc=test

dn: cn=staff,dc=test
objectClass: posixGroup
gidNumber: 1
memberUid: bo

dn: uid=late,ou=people,dc=test
objectClass: account
objectClass: simpleSecurityObject
userPassword: pw-late
pwdChangedTime: 20000101000000Z
`

func TestLDAPLogins(t *testing.T) {
	ldif, c := people, peertest.NewCertificate(t)
	for _, user := range []string{"ana", "bo", "search"} {
		ldif += fmt.Sprintf("\ndn: uid=%s,ou=people,dc=test\nobjectClass: account\nobjectClass: simpleSecurityObject\nuserPassword: pw-%[1]s\n", user)
	}
	plain, secure := peertest.LDAP(t, c, ldif)
	with := func(settings ...string) (*Server, string) {
		return serve(t, append([]string{conf.Authentication + "=LDAP", conf.LDAPBase + "=dc=test", conf.MaxFailedLogins + "=0"}, settings...)...)
	}
	pattern, trust := conf.LDAPUserPattern+"=uid=%s,ou=none,dc=test:uid=%s,ou=people,dc=test", conf.TrustedCAs+"="+c.File
	for _, settings := range [][]string{
		{conf.LDAPURL + "=ldap://" + plain, pattern},
		{conf.LDAPURL + "=ldaps://" + plain + " ldaps://" + secure, trust, pattern},
		{conf.LDAPURL + "=ldap://" + plain, conf.LDAPStartTLS + "=true", trust, conf.LDAPBindDN + "=uid=search,ou=people,dc=test", conf.LDAPBindPassword + "=pw-search"},
	} {
		s, address := with(settings...)
		logsIn(t, address, " Ana", "pw-ana", "ana")
		expect(t, groupsOf(t, s, address, client.Options{User: "ana", Password: "pw-ana"}), "[sales]")
		logsIn(t, address, "ana", "", ":the password is empty")
		for user, password := range map[string]string{"ana": "pw-bo", "cy": "x", "late": "pw-late", "a*": "pw-ana", "ana)(uid=*": "pw-ana", "ana,ou=people": "pw-ana", " ": "x"} {
			logsIn(t, address, user, password, ":"+wrongPassword)
		}
	}
	for _, filter := range [][]string{{conf.LDAPUserFilter + "=cy, Bo"}, {conf.LDAPGroupFilter + "=Staff", conf.LDAPGroupClass + "=posixGroup", conf.LDAPMemberKey + "=memberUid"}} {
		_, address := with(append(filter, conf.LDAPURL+"=ldap://"+plain, pattern)...)
		logsIn(t, address, "bo", "pw-bo", "bo")
		logsIn(t, address, "ana", "pw-ana", ":is not among the users or groups")
	}
	_, untrusting := with(conf.LDAPURL+"=ldaps://"+secure, pattern)
	logsIn(t, untrusting, "ana", "pw-ana", ":cannot be checked now")

	// The file's users are not the directory's, in any spelling.
	_, both := with(conf.Authentication+"=FILE,LDAP", conf.UserFile+"="+peertest.File(t, "ana:$2y$04$"+strings.Repeat("a", 53)), conf.LDAPURL+"=ldap://"+plain, pattern)
	logsIn(t, both, "bo", "pw-bo", "bo")
	for _, user := range []string{"ana", "ANA", " ana"} {
		logsIn(t, both, user, "pw-ana", ":"+wrongPassword)
	}
}

func TestAnUnknownMechanismIsNamed(t *testing.T) {
	_, address := serve(t)
	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte("\x01\x00\x00\x00\x06GSSAPI"))
	must(t, err)
	_, err = transport.Framed(bufio.NewReader(conn), conn, 1).Receive()
	contains(t, fmt.Sprint(err), "Unsupported mechanism type GSSAPI")
}
