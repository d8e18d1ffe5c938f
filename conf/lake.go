package conf

// Keys of the settings for tables and their files.
const (
	CacheLimit        = "skep.cache.limit"
	OrcCodec          = "spark.sql.orc.compression.codec"
	OrcMerge          = "spark.sql.orc.mergeSchema"
	IgnoreCorrupt     = "spark.sql.files.ignoreCorruptFiles"
	IgnoreMissing     = "spark.sql.files.ignoreMissingFiles"
	ParquetCalendar   = "spark.sql.parquet.datetimeRebaseModeInRead"
	Int96Calendar     = "spark.sql.parquet.int96RebaseModeInRead"
	HivePartitionMode = "hive.exec.dynamic.partition.mode"
	RetentionCheck    = "spark.databricks.delta.retentionDurationCheck.enabled"

	// S3 starts the keys of Hadoop's settings for S3.
	S3 = "spark.hadoop.fs.s3a."
)

const (
	deltaExtension   = "io.delta.sql.DeltaSparkSessionExtension"
	icebergExtension = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
)

var lakeSettings = []Setting{
	define(Static, CacheLimit, Size, "", "The most that cached tables may hold. Unset is a third of the memory that queries share."),
	define(Session, OrcCodec, Choice, "zstd", "The compression of written ORC files.", "none", "uncompressed", "snappy", "zlib", "lzo", "zstd", "lz4", "brotli"),
	define(Session, OrcMerge, Bool, "false", "Infers an ORC schema from all files, not from one."),
	define(Session, IgnoreCorrupt, Bool, "false", "Skips the rest of a damaged file, with a warning."),
	define(Session, IgnoreMissing, Bool, "false", "Skips a file that is deleted while a statement runs, with a warning."),
	define(Session, ParquetCalendar, Choice, "CORRECTED", "The calendar of ancient dates in Parquet files that name none.", "CORRECTED", "LEGACY", "EXCEPTION"),
	define(Session, Int96Calendar, Choice, "CORRECTED", "The calendar of ancient INT96 timestamps in Parquet files that name none.", "CORRECTED", "LEGACY", "EXCEPTION"),
	define(Session, HivePartitionMode, Choice, "strict", "strict makes an insert into partitioned Hive text name its first partition column's value.", "strict", "nonstrict"),
	define(Session, RetentionCheck, Bool, "true", "Refuses a VACUUM or a remove_orphan_files that keeps files for less time than its table asks."),
	define(Static, "spark.sql.extensions", Choice, "", "Delta and Iceberg are built in, so their extensions change nothing.",
		"", deltaExtension, icebergExtension, deltaExtension+","+icebergExtension, icebergExtension+","+deltaExtension),
	define(Session, "spark.sql.catalog.spark_catalog", Choice, "builtin", "All are the same catalog.",
		"builtin", "org.apache.spark.sql.delta.catalog.DeltaCatalog", "org.apache.iceberg.spark.SparkSessionCatalog"),
	define(Session, "spark.sql.catalog.spark_catalog.type", Choice, "hive", "The metastore holds spark_catalog's Iceberg tables beside its others.", "hive"),
	define(Session, "spark.sql.catalog.spark_catalog.cache-enabled", Bool, "false", "Has no effect: each statement sees an Iceberg table's latest commit."),
	pin("spark.wap.branch", ""),
	pin("spark.wap.id", ""),
	pin("spark.databricks.delta.schema.autoMerge.enabled", "false"),
	define(Static, S3+"endpoint", Text, "", "The address of an S3 store other than Amazon's."),
	define(Static, S3+"endpoint.region", Text, "", "The region of S3's buckets. Unset is the AWS SDK's, or else us-east-1."),
	define(Static, S3+"access.key", Text, "", "The access key for S3. Unset is the AWS SDK's chain: environment, profile, then the machine's role."),
	define(Static, S3+"secret.key", Text, "", "The secret key for S3."),
	define(Static, S3+"session.token", Text, "", "The token of temporary keys for S3."),
	define(Static, S3+"aws.credentials.provider", Text, "", "A class named Anonymous... sends unsigned requests. Any other has no effect."),
	define(Static, S3+"path.style.access", Bool, "false", "Names the bucket in a request's path, not in its host."),
	define(Static, S3+"connection.ssl.enabled", Bool, "true", "Uses HTTPS for an endpoint that is given without a scheme."),
	define(Static, S3+"attempts.maximum", Int, "5", "How often a request to S3 is tried."),
}
