package conf

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skep/sql/sqlerr"
)

var update = flag.Bool("update", false, "rewrite docs/configuration.md")

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSourcesOverrideInOrder(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/data")
	dir := folderWith(t, map[string]string{
		"hive-site.xml": `<configuration><property><name>a</name><value>site</value></property>
			<property><name> b </name><value>site</value></property></configuration>`,
		"spark-defaults.conf": "\ufeff# note\r\nb  defaults \r\n\r\nc=defaults\nd : one, \\\n  two\\u0021\n" +
			"spark.hadoop.hive.server2.thrift.port\t7\nspark.sql.ansi.enabled FALSE",
	})
	s, err := Load(strings.Fields("--master yarn --deploy-mode client --conf spark.master=local --hiveconf c=flag=1 "+
		"--conf=spark.executor.cores=4 --driver-memory 2G --verbose --hivevar v=1"), dir)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"a": "site", "b": "defaults", "c": "flag=1", "d": "one, two!", Port: "7", ANSI: "false", Master: "yarn",
		WarehouseDir: "file:/data/skep/warehouse", BindHost: "127.0.0.1",
	} {
		if got := s.Settings.Get(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if want := []string{"--deploy-mode", "--verbose", "spark.executor.cores"}; !slices.Equal(s.Ignored, want) {
		t.Errorf("ignored %v, want %v", s.Ignored, want)
	}
	if s.Settings.Size(DriverMemory) != 2<<30 || s.Settings.Duration(LongPoll) != 500*time.Millisecond || s.Variables["v"] != "1" {
		t.Errorf("read %+v", s)
	}
}

func TestSpellingsOfASize(t *testing.T) {
	for text, want := range map[string]int64{"7": 7, "2k": 2048, "2 KB": 2048, "-1": -1, "010b": 10} {
		if got, err := parseAmount(text, sizeUnits); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "k", "-", "+1", "--1", "1.5g", "1  k", " 1", "1k1", "1x"} {
		if got, err := parseAmount(text, sizeUnits); err == nil {
			t.Errorf("%q was read as %d", text, got)
		}
	}
}

func TestBadStartsSayWhy(t *testing.T) {
	for args, want := range map[string]string{
		"--frobnicate":                          "unknown flag --frobnicate",
		"--master":                              "--master needs a value",
		"--conf novalue":                        "needs KEY=VALUE",
		"--driver-memory lots":                  "a size such as",
		"--driver-memory 99999999999p":          "a size such as",
		"--conf skep.memory=1g":                 "no setting skep.memory",
		"--conf spark.scheduler.mode=RANDOM":    "one of FAIR, FIFO",
		"--conf spark.sql.legacy.anything=true": "does not support",
		"--properties-file /absent":             "/absent",
	} {
		if _, err := Load(strings.Fields(args), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
}

func TestSessionsChangeOnlyTheirOwn(t *testing.T) {
	var base Settings
	for key, class := range map[string]sqlerr.Class{
		WarehouseDir: sqlerr.CannotModifyStaticConfig, "spark.executor.memory": sqlerr.CannotModifyConfig, ANSI: sqlerr.InvalidConfValue,
	} {
		if _, err := base.Set(key, "x"); !class.Has(err) {
			t.Errorf("SET %s gave %v", key, err)
		}
	}
	changed, _ := base.Set(ANSI, "false")
	if reset, _ := changed.Reset(ANSI, base); changed.Bool(ANSI) || !base.Bool(ANSI) || !reset.Bool(ANSI) {
		t.Error("a change did not stay in its own copy")
	}
}

func TestRedact(t *testing.T) {
	for _, secret := range []pair{
		{MetastoreURL, "postgres://u:p@h/db"}, {MetastoreURL, "postgres://h/db?password=p"}, {"fs.s3a.secret.key", "p"},
	} {
		if got := Redact(secret.key, secret.value); got != Redacted {
			t.Errorf("%v shows as %s", secret, got)
		}
	}
	if url := "postgres://u@h:5432/db"; Redact(MetastoreURL, url) != url {
		t.Errorf("%s was hidden", url)
	}
}

func TestTemplatesLoad(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"spark-defaults.conf", "hive-site.xml", "fairscheduler.xml"} {
		text, err := os.ReadFile(name + ".template")
		if err != nil {
			t.Fatal(err)
		}
		files[name] = strings.NewReplacer("# hive.", "hive.", "# skep.", "skep.", "# spark.", "spark.").Replace(string(text))
	}
	s, err := Load(nil, folderWith(t, files))
	if err != nil || len(s.Ignored) > 0 {
		t.Fatalf("loaded %+v: %v", s, err)
	}
	if pools, err := s.Pools(); len(pools) != 2 || pools[0].Weight != 4 || pools[1].MaxRunning != 4 {
		t.Errorf("the pools are %v (%v)", pools, err)
	}
}

func TestRegistryIsSound(t *testing.T) {
	if len(byKey) != len(registry) {
		t.Error("a key is registered twice")
	}
	for _, s := range registry {
		if canonical, ok := s.canonical(s.Default); s.Default != "" && (!ok || canonical != s.Default) {
			t.Errorf("%s has the default %q", s.Key, s.Default)
		}
	}
}

const manualHead = `# Configuration

This page is generated from the registry in ` + "`conf/`" + ` by ` + "`go test ./conf -update`" + `.

Settings come from these sources, and a later one wins:

1. ` + "`hive-site.xml`" + ` in ` + "`$SPARK_CONF_DIR`" + `, or else in ` + "`conf/`" + `, which has a template of each file
2. ` + "`spark-defaults.conf`" + ` there, or the file of ` + "`--properties-file`" + `
3. ` + "`HIVE_SERVER2_THRIFT_PORT` and `HIVE_SERVER2_THRIFT_BIND_HOST`" + `
4. ` + "`--conf KEY=VALUE` and `--hiveconf KEY=VALUE`" + `
5. ` + "`--master` and `--driver-memory`" + `; the other flags of spark-submit are accepted and have no effect
6. for one session, its connection's settings and ` + "`SET`" + `

A setting of Spark or Hive that is not listed here is accepted, and named once in the log. The exceptions would change
answers, and are refused: ` + "`spark.sql.catalog.*`" + `, and an unlisted legacy switch set to anything but ` + "`false`" + `.
Passwords and keys among the server's settings show as redacted.

The scripts in ` + "`sbin/`" + ` read ` + "`SPARK_LOG_DIR`, `SPARK_PID_DIR`, `SPARK_IDENT_STRING` and `SPARK_NO_DAEMONIZE`" + `, as Spark's do.
`

func manual() string {
	page := manualHead
	for _, section := range []struct {
		scope Scope
		title string
	}{{Static, "Given at the start"}, {Session, "Changed by any session"}, {Pinned, "Refused unless at the default"}, {Inert, "Checked, and without effect"}} {
		explained := section.scope == Static || section.scope == Session
		head, rule := "| setting | default |", "| --- | --- |"
		if explained {
			head, rule = head+" takes | meaning |", rule+" --- | --- |"
		}
		page += fmt.Sprintf("\n## %s\n\n%s\n%s\n", section.title, head, rule)
		for _, s := range slices.DeleteFunc(All(), func(s Setting) bool { return s.Scope != section.scope }) {
			page += strings.ReplaceAll(fmt.Sprintf("| `%s` | `%s` |", s.Key, s.Default), "``", "unset")
			if takes := string(s.Type); explained {
				if s.Type == Choice {
					takes = strings.Join(s.Choices, ", ")
				}
				page += fmt.Sprintf(" %s | %s |", takes, s.Meaning)
			}
			page += "\n"
		}
	}
	return page
}

func TestManualIsCurrent(t *testing.T) {
	const path = "../docs/configuration.md"
	if *update {
		if err := os.WriteFile(path, []byte(manual()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(path); string(text) != manual() {
		t.Errorf("%s is out of date (%v); run go test ./conf -update", path, err)
	}
}
