package conf

// Keys of the settings for using a Hive metastore, and for being one.
const (
	HiveMetastore     = "hive.metastore.uris"
	HiveTimeout       = "hive.metastore.client.socket.timeout"
	MetastorePort     = "skep.metastore.thrift.port"
	MetastoreBindHost = "skep.metastore.thrift.bind.host"
)

var hiveSettings = []Setting{
	define(Static, HiveMetastore, Text, "", "The thrift://host:port addresses, with commas, of a Hive metastore that holds the catalog. Unset is Skep's own."),
	define(Static, HiveTimeout, Duration, "60s", "How long a call to a Hive metastore may take. 0 is no limit."),
	define(Static, MetastorePort, Int, "", "Serves the catalog as a Hive metastore on this port, usually 9083, without logins or grants. Unset is off."),
	define(Static, MetastoreBindHost, Text, "127.0.0.1", "The address of that port."),
}
