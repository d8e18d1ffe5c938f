package conf

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"strings"
)

// Keys of the Spark cluster that takes some statements.
const (
	Remote           = "spark.remote"
	ClusterMaster    = "skep.cluster.master"
	ClusterPools     = "skep.cluster.pools"
	ClusterRoute     = "skep.cluster.route"
	ClusterThreshold = "skep.cluster.scan.threshold"
	ClusterFallback  = "skep.cluster.jvm"
	ClusterPatience  = "skep.cluster.start.timeout"
	ClusterUIPort    = "skep.cluster.ui.port"
)

var clusterSettings = []Setting{
	define(Static, Remote, Text, "", "The sc:// address of a running Spark Connect server, also set by --remote."),
	define(Static, ClusterMaster, Text, "", "The master of the Connect server that Skep starts from SPARK_HOME. Unset is spark.master, if that is a cluster's."),
	define(Static, ClusterPools, Text, "", "The pools whose queries and writes run on the cluster, parted by commas."),
	define(Static, ClusterThreshold, Size, "", "A statement that would scan more bytes of files runs on the cluster. Unset is no limit."),
	define(Static, ClusterFallback, Bool, "true", "A statement that needs the JVM runs on the cluster. Otherwise it is refused."),
	define(Static, ClusterPatience, Duration, "3min", "How long a statement waits for the Connect server to start."),
	define(Static, ClusterUIPort, Int, "", "The port of Spark's own web UI, which has no login. Unset is no UI."),
	define(Session, ClusterRoute, Choice, "auto", "Where the session's queries and writes run. auto follows the pool, the scan's size and the need for the JVM.",
		"auto", "cluster", "local"),
}

// SparkMaster returns the master for a Connect server of Skep's own, or nothing if none is wanted.
func (s Settings) SparkMaster() string {
	master := s.Get(Master)
	if strings.HasPrefix(master, "local") {
		master = ""
	}
	if s.Get(Remote) != "" {
		return ""
	}
	return cmp.Or(s.Get(ClusterMaster), master)
}

// SharedMetastore returns the Hive metastore at which that server finds Skep's catalog, or nothing if there is none.
func (s Settings) SharedMetastore() string {
	if uris := strings.TrimSpace(s.Get(HiveMetastore)); uris != "" && s.Get(CatalogKind) != "in-memory" {
		return uris
	}
	port, host := s.Get(MetastorePort), s.Get(MetastoreBindHost)
	if port == "" || port == "0" {
		return ""
	} else if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "thrift://" + net.JoinHostPort(host, port)
}

// Submission returns the flags and settings that spark-submit gets for that server.
func (s *Startup) Submission() (flags []string, settings map[string]string, err error) {
	settings = map[string]string{}
	for _, key := range s.Settings.Keys() {
		switch value, _ := s.Settings.Written(key); {
		case strings.HasPrefix(key, "spark."):
			settings[key] = value
		case !strings.HasPrefix(key, "skep.") && !strings.HasPrefix(key, "hive.server2."):
			settings["spark.hadoop."+key] = value
		}
	}
	settings[Master], settings[UIEnabled] = s.Settings.SparkMaster(), "false"
	if port := s.Settings.Get(ClusterUIPort); port != "" {
		settings[UIEnabled], settings[UIPort] = "true", port
	}
	// Java functions need Hive's support, which without a metastore would make a Derby database in the working directory.
	settings[CatalogKind], settings["spark.hadoop."+HiveMetastore] = "hive", s.Settings.SharedMetastore()
	settings["spark.hadoop.javax.jdo.option.ConnectionURL"] = "jdbc:derby:memory:skep;create=true"
	settings["spark.app.name"] = cmp.Or(settings["spark.app.name"], "Skep")
	for _, flag := range s.sparkFlags {
		switch {
		case flag[0] == "--deploy-mode":
			settings["spark.submit.deployMode"] = flag[1]
		case flag[0] != "--class":
			flags = slices.Concat(flags, flag)
		}
	}
	if strings.EqualFold(settings["spark.submit.deployMode"], "cluster") {
		return nil, nil, errors.New("the Connect server runs on this machine, so the deploy mode must be client; for one elsewhere, give --remote")
	}
	return flags, settings, nil
}

// tuningPrefixes begin the settings that change how Spark runs a statement, and can name no class, file or address.
var tuningPrefixes = []string{"spark.sql.adaptive.", "spark.sql.cbo.", "spark.sql.join.", "spark.sql.shuffle."}

// ForCluster returns what gives a statement the same meaning on Spark, and the others, which Spark may refuse.
// Unless the session is trusted, those of its own that might run code are withheld.
func (s Settings) ForCluster(server Settings, trusted bool) (meaning, others map[string]string, withheld []string) {
	meaning, others = map[string]string{}, map[string]string{}
	sql := func(key string) bool {
		return (strings.HasPrefix(key, "spark.sql.") || strings.HasPrefix(key, "hive.exec.")) && !strings.HasPrefix(key, CatalogPrefix)
	}
	for _, def := range registry {
		if value := s.Get(def.Key); sql(def.Key) && (def.Scope == Session || def.Scope == Pinned) && value != "" {
			meaning[def.Key] = value
		}
	}
	meaning[Substitute] = "false"             // it has been done here
	meaning[DefaultCatalog] = "spark_catalog" // USE names the current one
	for key, e := range s.values {
		def, servers := Lookup(key), server.values[key] == e
		tunes := def != nil && sql(key) || slices.ContainsFunc(tuningPrefixes, func(p string) bool { return strings.HasPrefix(key, p) })
		switch _, sent := meaning[key]; {
		case sent || strings.HasPrefix(key, "skep."):
		case def != nil && def.Scope == Static && !strings.HasPrefix(key, CatalogPrefix):
		case servers && !strings.HasPrefix(key, "spark.sql."):
		case servers || trusted || tunes:
			others[key] = e.canonical
		case Ignored(key):
			withheld = append(withheld, key)
		}
	}
	slices.Sort(withheld)
	return meaning, others, withheld
}

// RestoreLanguage changes settings for Spark to those that Language gave when a view or function was created.
func RestoreLanguage(settings, captured map[string]string) {
	for _, def := range languageSettings {
		if settings[def.Key] = cmp.Or(captured[def.Key], def.Default); settings[def.Key] == "" {
			delete(settings, def.Key)
		}
	}
}
