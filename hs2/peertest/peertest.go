// Package peertest starts throwaway LDAP, Kerberos and ZooKeeper servers on loopback, from the installed programs.
// Without one, its test is skipped, or fails if SKEP_REQUIRE_SERVERS is 1.
package peertest

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func require(t testing.TB, debianPackage, path string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil && os.Getenv("SKEP_REQUIRE_SERVERS") == "1" {
		t.Fatalf("%s is required and is not installed", debianPackage)
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "!!! SKIPPING %s: Debian's %s is not installed, so this is UNTESTED\n", t.Name(), debianPackage)
		t.Skipf("%s is not installed", debianPackage)
	}
}

// File writes a scratch file and returns its path.
func File(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

func run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// serve returns once the program listens at address.
func serve(t testing.TB, address string, cmd *exec.Cmd) {
	t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is killed
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			check(t, conn.Close())
			return
		}
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", cmd, &out)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Certificate is one for 127.0.0.1 that signs itself.
type Certificate struct {
	*x509.Certificate
	Key           *ecdsa.PrivateKey
	File, KeyFile string
	Pool          *x509.CertPool
}

// PEM writes a certificate to a scratch file.
func PEM(t testing.TB, der []byte) string {
	return File(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
}

// NewCertificate makes a key and its certificate.
func NewCertificate(t testing.TB) Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	c := Certificate{
		Key: key, Pool: x509.NewCertPool(), File: PEM(t, der),
		KeyFile: File(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))),
	}
	c.Certificate, err = x509.ParseCertificate(der)
	check(t, err)
	c.Pool.AddCert(c.Certificate)
	return c
}

// LDAP starts slapd for dc=test with some entries, and returns its addresses without and with TLS.
// Like many directories, it takes a name with an empty password for an anonymous login.
func LDAP(t testing.TB, c Certificate, ldif string) (plain, secure string) {
	require(t, "slapd", "/usr/sbin/slapd")
	config := File(t, fmt.Sprintf(`include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload ppolicy
allow bind_anon_dn
TLSCertificateFile %s
TLSCertificateKeyFile %s
database mdb
dbnosync
suffix dc=test
directory %s
overlay ppolicy
ppolicy_default cn=policy,dc=test
access to attrs=userPassword by anonymous auth
access to * by users read
`, c.File, c.KeyFile, t.TempDir()))
	run(t, command(nil, "/usr/sbin/slapadd", "-f", config, "-l", File(t, ldif)))
	plain, secure = freeAddress(t), freeAddress(t)
	serve(t, secure, command(nil, "/usr/sbin/slapd", "-d", "0", "-f", config, "-h", "ldap://"+plain+" ldaps://"+secure))
	return plain, secure
}

// KDC is the realm TEST.
type KDC struct {
	Config string // the text of a client's krb5.conf
	env    []string
}

// Kerberos starts MIT's KDC without principals.
func Kerberos(t testing.TB) KDC {
	require(t, "krb5-kdc", "/usr/sbin/krb5kdc")
	require(t, "krb5-admin-server", "/usr/sbin/kadmin.local")
	address, dir := freeAddress(t), t.TempDir()
	k := KDC{Config: fmt.Sprintf(`[libdefaults]
default_realm = TEST
udp_preference_limit = 1
dns_lookup_kdc = false
dns_canonicalize_hostname = false
rdns = false
[realms]
TEST = {
kdc = %s
}
`, address)}
	k.env = []string{"KRB5_CONFIG=" + File(t, k.Config), "KRB5_KDC_PROFILE=" + File(t, fmt.Sprintf(`[realms]
TEST = {
kdc_listen = %s
kdc_tcp_listen = %[1]s
database_name = %s/db
key_stash_file = %[2]s/stash
}
`, address, dir))}
	run(t, command(k.env, "/usr/sbin/kdb5_util", "create", "-s", "-P", "master"))
	serve(t, address, command(k.env, "/usr/sbin/krb5kdc", "-n"))
	return k
}

// Keytab adds principals, and returns a file with their keys.
func (k KDC) Keytab(t testing.TB, principals ...string) string {
	path, admin := filepath.Join(t.TempDir(), "keytab"), command(k.env, "/usr/sbin/kadmin.local")
	var script strings.Builder
	for _, principal := range principals {
		fmt.Fprintf(&script, "addprinc -randkey %s\nktadd -k %s %[1]s\n", principal, path)
	}
	admin.Stdin = strings.NewReader(script.String())
	run(t, admin)
	return path
}

// ZooKeeper starts one and returns its address.
func ZooKeeper(t testing.TB) string {
	const jar = "/usr/share/java/zookeeper.jar"
	require(t, "libzookeeper-java", jar)
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	config := File(t, fmt.Sprintf("tickTime=2000\ndataDir=%s\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\nforceSync=no\npreAllocSize=64\n", t.TempDir(), host, port))
	serve(t, address, command(nil, "java", "-XX:TieredStopAtLevel=1", "-Xmx64m", "-cp", jar, "org.apache.zookeeper.server.ZooKeeperServerMain", config))
	// It listens before it serves, and leaves a client that comes then without an answer.
	for !serving(t, address) {
		time.Sleep(20 * time.Millisecond)
	}
	return address
}

func serving(t testing.TB, address string) bool {
	conn, err := net.Dial("tcp", address)
	check(t, err)
	defer conn.Close()
	check(t, conn.SetDeadline(time.Now().Add(time.Second)))
	_, err = io.WriteString(conn, "srvr")
	answer, _ := io.ReadAll(conn)
	return err == nil && bytes.Contains(answer, []byte("Mode:"))
}
