package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skep/hs2/peertest"
)

func TestASharedServer(t *testing.T) {
	data, users, c := t.TempDir(), filepath.Join(t.TempDir(), "users"), peertest.NewCertificate(t)
	for _, entry := range [][2]string{{"admin", "old"}, {"ana", "pw-ana"}, {"admin", "pw-admin"}} {
		cmd := command(t, os.Args[0], "passwd", users, entry[0])
		cmd.Stdin = strings.NewReader(entry[1] + "\r\n")
		must(t, cmd.Run())
	}
	settings := peertest.File(t, strings.Join([]string{
		"skep.data.dir " + data, "hive.server2.authentication FILE", "skep.authentication.user.file " + users, "hive.server2.use.SSL true",
		"skep.tls.certificate.file " + c.File, "skep.tls.key.file " + c.KeyFile, "skep.authorization.enabled true", "skep.authorization.admins admin",
	}, "\n"))
	server := startServer(t, "--properties-file", settings)
	for _, step := range [][4]string{
		{"admin", "old", "SELECT 1", "password is wrong"},
		{"admin", "", "SELECT 1", "put it in SKEP_PASSWORD"},
		{"admin", "pw-admin", "CREATE TABLE t AS SELECT 7 AS n; CREATE VIEW v AS TABLE t; GRANT SELECT ON v TO ana; SHOW GRANTS", "ana,SELECT,TABLE,default.v"},
		{"ana", "pw-ana", "TABLE v; TABLE t", "n\n7\nError: [INSUFFICIENT_PERMISSIONS]"},
		{"admin", "pw-admin", "TABLE text.`" + users + "`", "server's own files"},
		{"admin", "pw-admin", "TABLE text.`" + c.KeyFile + "`", "server's own files"},
		{"admin", "pw-admin", "TABLE text.`" + settings + "`", "server's own files"},
	} {
		cmd := command(t, os.Args[0], "sql", "-u", server.url, "--ca", c.File, "-n", step[0], "--format", "csv", "-e", step[2])
		cmd.Env = append(cmd.Env, "SKEP_PASSWORD="+step[1])
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), step[3]) {
			t.Errorf("%q gave %s", step, out)
		}
	}
	audit, err := os.ReadFile(filepath.Join(data, "logs", "audit.jsonl"))
	must(t, err)
	for _, want := range []string{`"event":"login","user":"admin"`, `"outcome":"REFUSED"`, `"method":"FILE","outcome":"ACCEPTED"`, `"objects":["default.t"],"outcome":"DENIED"`} {
		if !strings.Contains(string(audit), want) || strings.Contains(string(audit), "pw-") {
			t.Errorf("the audit file lacks %s, or holds a password:\n%s", want, audit)
		}
	}
}

func TestAnUnsafeOrIncompleteSetupDoesNotStart(t *testing.T) {
	for settings, want := range map[string]string{
		"hive.server2.authentication=PAM":       "supports only",
		"hive.server2.authentication=NONE,LDAP": "lets everyone in",
		"hive.server2.authentication=":          "is empty",
		"hive.server2.authentication=LDAP":      "ldap.url must be set",
		"hive.server2.authentication=FILE skep.authentication.user.file=" + peertest.File(t, "ana:plain"):                                               "line 1: the password is not hashed",
		"hive.server2.authentication=JWT hive.server2.authentication.jwt.jwks.url=/absent":                                                              "jwt.issuer must be set",
		"hive.server2.authentication=KERBEROS hive.server2.authentication.kerberos.principal=a@B hive.server2.authentication.kerberos.keytab=/dev/null": "is no keytab",
		"hive.server2.authentication.ldap.customLDAPQuery=(a=b)":                                                                                        "does not support",
		"hive.server2.use.SSL=true hive.server2.keystore.path=" + peertest.File(t, "\xfe\xed\xfe\xed"):                                                  "convert a JKS file",
		"skep.tls.certificate.file=/a":                        "use.SSL is not true",
		"skep.authorization.enabled=true":                     "needs skep.authorization.admins",
		"hive.server2.support.dynamic.service.discovery=true": "hive.zookeeper.quorum",
	} {
		args := []string{"--conf", "hive.server2.thrift.port=0", "--conf", "spark.ui.enabled=false"}
		for _, setting := range strings.Fields(settings) {
			args = append(args, "--conf", setting)
		}
		if out, err := command(t, os.Args[0], args...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s gave %s (%v), want %q", settings, out, err, want)
		}
	}
}
