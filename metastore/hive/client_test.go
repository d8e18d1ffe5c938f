package hive_test

import (
	"strings"
	"testing"
	"time"

	"skep/metastore"
	"skep/metastore/hive"
	"skep/metastore/hive/hivetest"
)

func TestFailoverAndReconnection(t *testing.T) {
	first := hivetest.Start(t)
	second := hivetest.Serve(t, "127.0.0.1:0", first.Config)
	client, err := hive.Dial(first.URI+", "+second.URI, time.Minute, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	create := func(name string, want int) {
		t.Helper()
		if err := client.PutDatabase(t.Context(), &metastore.Database{Name: name}); err != nil {
			t.Fatal(err)
		} else if all, err := client.Databases(t.Context()); err != nil || len(all) != want {
			t.Fatalf("after %s there are %v (%v)", name, all, err)
		}
	}
	create("a", 1)
	first.Close()
	create("b", 2)
	second.Close()
	if _, err := client.Databases(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot be reached") {
		t.Errorf("with both down, got %v", err)
	}
	hivetest.Serve(t, strings.TrimPrefix(first.URI, "thrift://"), first.Config)
	create("c", 3)
}

func TestDialRefuses(t *testing.T) {
	for want, c := range map[string]struct{ uris, enabled string }{
		"thrift://host:port": {"127.0.0.1:1", ""},
		"Kerberos":           {"thrift://127.0.0.1:1", "hive.metastore.sasl.enabled"},
		"TLS":                {"thrift://127.0.0.1:1", "hive.metastore.use.SSL"},
	} {
		settings := map[string]string{c.enabled: "TRUE"}
		if _, err := hive.Dial(c.uris, 0, func(key string) string { return settings[key] }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want an error with %q", c, err, want)
		}
	}
}
