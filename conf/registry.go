package conf

import "slices"

// Keys that the server itself reads.
const (
	Port             = "hive.server2.thrift.port"
	BindHost         = "hive.server2.thrift.bind.host"
	LongPoll         = "hive.server2.long.polling.timeout"
	IdleSession      = "hive.server2.idle.session.timeout"
	DataDir          = "skep.data.dir"
	MetastoreURL     = "skep.metastore.url"
	MemoryLimit      = "skep.memory.limit"
	QueryMemoryLimit = "skep.query.memory.limit"
	ResultBuffer     = "skep.result.buffer"
	DrainTimeout     = "skep.drain.timeout"
	Master           = "spark.master"
	DriverMemory     = "spark.driver.memory"
	SchedulerMode    = "spark.scheduler.mode"
	AllocationFile   = "spark.scheduler.allocation.file"
	SchedulerPool    = "spark.sql.thriftserver.scheduler.pool"
	QueryTimeout     = "spark.sql.thriftServer.queryTimeout"
	SingleSession    = "spark.sql.hive.thriftServer.singleSession"
	WarehouseDir     = "spark.sql.warehouse.dir"
	CatalogKind      = "spark.sql.catalogImplementation"
	GlobalTemp       = "spark.sql.globalTempDatabase"
	ANSI             = "spark.sql.ansi.enabled"
	CaseSensitive    = "spark.sql.caseSensitive"
	TimeZone         = "spark.sql.session.timeZone"
	Substitute       = "spark.sql.variable.substitute"
	QuoteCollated    = "skep.result.quoteCollatedStrings"
	DefaultSource    = "spark.sql.sources.default"
	OverwriteMode    = "spark.sql.sources.partitionOverwriteMode"
	InferPartitions  = "spark.sql.sources.partitionColumnTypeInference.enabled"
	MaxFileRecords   = "spark.sql.files.maxRecordsPerFile"
	ParquetCodec     = "spark.sql.parquet.compression.codec"
	CorruptColumn    = "spark.sql.columnNameOfCorruptRecord"
	ParquetMerge     = "spark.sql.parquet.mergeSchema"
	ParquetAsString  = "spark.sql.parquet.binaryAsString"
)

var registry = slices.Concat(serverSettings, accessSettings, lakeSettings, hiveSettings, resourceSettings, clusterSettings, sessionSettings, languageSettings, pinnedSettings, inertSettings)

func define(scope Scope, key string, t Type, value, meaning string, choices ...string) Setting {
	return Setting{Key: key, Type: t, Scope: scope, Default: value, Meaning: meaning, Choices: choices}
}

var serverSettings = []Setting{
	define(Static, Port, Int, "10000", "The port to listen on. 0 picks a free one."),
	define(Static, BindHost, Text, "127.0.0.1", "The address to listen on. 0.0.0.0 opens the server to the network."),
	define(Static, LongPoll, Duration, "500ms", "How long a status call waits for its statement to end."),
	define(Static, IdleSession, Duration, "7d", "Closes a session that makes no call for this long. 0 is never."),
	define(Static, DataDir, Text, "", "Holds the embedded metastore, the default warehouse and logs. Unset is $XDG_DATA_HOME/skep."),
	define(Static, MetastoreURL, Text, "", "The postgres:// URL of the metastore. Unset is the embedded store."),
	define(Static, MemoryLimit, Size, "", "The whole process's memory. Unset is spark.driver.memory, or else half of the machine's."),
	define(Static, DriverMemory, Size, "", "Spark's name for skep.memory.limit, also set by --driver-memory."),
	define(Static, QueryMemoryLimit, Size, "", "The most that one query's operators may hold. Unset is all that queries share."),
	define(Static, ResultBuffer, Size, "4m", "How far a query runs ahead of its client."),
	define(Static, DrainTimeout, Duration, "30s", "How long a stopping server waits for open statements."),
	define(Static, Master, Text, "local[*]", "local[N] runs N workers. With a cluster's master and SPARK_HOME, Skep also starts a Spark Connect server."),
	define(Static, SchedulerMode, Choice, "FAIR", "How statements share the workers.", "FAIR", "FIFO"),
	define(Static, AllocationFile, Text, "", "The file of FAIR pools. Unset is fairscheduler.xml in the configuration folder."),
	define(Static, SingleSession, Bool, "false", "All connections share one set of settings, temporary views and current database."),
	define(Static, WarehouseDir, Text, "", "Holds managed tables. Unset is the folder warehouse in skep.data.dir."),
	define(Static, CatalogKind, Choice, "hive", "in-memory keeps the catalog only until the server stops.", "hive", "in-memory"),
	define(Static, GlobalTemp, Text, "global_temp", "The database of global temporary views."),
}

var sessionSettings = []Setting{
	define(Session, DefaultCatalog, Text, "spark_catalog", "The catalog that a session starts in. spark.sql.catalog.NAME defines further ones."),
	define(Session, SchedulerPool, Text, "", "The FAIR pool of the session's statements."),
	define(Session, QueryTimeout, Duration, "0ms", "Ends a statement that runs longer. 0 is no limit."),
	define(Session, Substitute, Bool, "true", "Replaces ${name} in statements."),
	define(Session, QuoteCollated, Bool, "true", "Sends a string that has a collation in double quotes, as Spark's server does."),
	define(Session, "spark.sql.legacy.viewSchemaBindingMode", Bool, "true", "A view may say WITH SCHEMA how it follows changes of its tables."),
	define(Session, "spark.sql.legacy.viewSchemaCompensation", Bool, "true", "A view that does not say so casts changed columns back to their types, even with loss."),
	define(Session, DefaultSource, Text, "parquet", "The format of a table created without USING."),
	define(Session, OverwriteMode, Choice, "STATIC", "DYNAMIC makes INSERT OVERWRITE replace only the partitions that get rows.", "STATIC", "DYNAMIC"),
	define(Session, InferPartitions, Bool, "true", "Infers the types of discovered partition columns. Otherwise they are STRING."),
	define(Session, MaxFileRecords, Int, "0", "The most rows in a written file. 0 is no limit."),
	define(Session, ParquetCodec, Choice, "snappy", "The compression of written Parquet files.",
		"none", "uncompressed", "snappy", "gzip", "lzo", "brotli", "lz4", "lz4_raw", "zstd"),
	define(Session, ParquetMerge, Bool, "false", "Infers a Parquet schema from all files, not from one."),
	define(Session, ParquetAsString, Bool, "false", "Reads unannotated Parquet byte arrays as STRING."),
}

func pin(key, value string, choices ...string) Setting {
	s := Setting{Key: key, Type: Text, Scope: Pinned, Default: value, Meaning: "Only the default is supported."}
	if value == "true" || value == "false" {
		s.Type = Bool
	} else if len(choices) > 0 {
		s.Type, s.Choices = Choice, append([]string{value}, choices...)
	}
	return s
}

var pinnedSettings = []Setting{
	pin("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"),
	pin("spark.sql.allowNamedFunctionArguments", "true"),
	pin("spark.sql.ansi.enforceReservedKeywords", "false"),
	pin("spark.sql.ansi.relationPrecedence", "false"),
	pin("spark.sql.catalog.spark_catalog.defaultDatabase", "default"),
	pin("spark.sql.charAsVarchar", "false"),
	pin("spark.sql.chunkBase64String.enabled", "true"),
	pin("spark.sql.files.ignoreInvalidPartitionPaths", "false"),
	pin("spark.sql.hive.manageFilesourcePartitions", "true"),
	pin("spark.sql.icu.caseMappings.enabled", "true"),
	pin("spark.sql.jsonGenerator.ignoreNullFields", "true"),
	pin("spark.sql.legacy.ctePrecedencePolicy", "CORRECTED", "LEGACY", "EXCEPTION"),
	pin("spark.sql.legacy.interval.enabled", "false"),
	pin("spark.sql.legacy.timeParserPolicy", "CORRECTED", "LEGACY", "EXCEPTION"),
	pin("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED", "LEGACY", "EXCEPTION"),
	pin("spark.sql.parquet.fieldId.read.enabled", "false"),
	pin("spark.sql.parquet.inferTimestampNTZ.enabled", "true"),
	pin("spark.sql.parquet.int96AsTimestamp", "true"),
	pin("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED", "LEGACY", "EXCEPTION"),
	pin("spark.sql.parquet.int96TimestampConversion", "false"),
	pin("spark.sql.parquet.writeLegacyFormat", "false"),
	pin("spark.sql.preserveCharVarcharTypeInfo", "false"),
	pin("spark.sql.prioritizeOrdinalResolutionInSort.enabled", "true"),
	pin("spark.sql.readSideCharPadding", "true"),
	pin("spark.sql.scripting.enabled", "true"),
}

// inert registers a setting that scripts commonly read back, or set to values that Spark checks.
func inert(key string, t Type, value string) Setting {
	return define(Inert, key, t, value, "Accepted, and without effect.")
}

var inertSettings = []Setting{
	inert("hive.server2.thrift.resultset.default.fetch.size", Int, "1000"),
	inert("spark.sql.adaptive.enabled", Bool, "true"),
	inert("spark.sql.autoBroadcastJoinThreshold", Size, "10MB"),
	inert("spark.sql.broadcastTimeout", Duration, "300"),
	inert("spark.sql.cbo.enabled", Bool, "false"),
	inert("spark.sql.crossJoin.enabled", Bool, "true"),
	inert("spark.sql.files.maxPartitionBytes", Size, "128MB"),
	inert("spark.sql.shuffle.partitions", Int, "200"),
	inert("spark.sql.thriftServer.incrementalCollect", Bool, "false"),
}
