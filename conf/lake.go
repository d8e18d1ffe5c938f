package conf

// Keys of the settings for tables and their files.
const (
	CacheLimit = "skep.cache.limit"
	OrcCodec   = "spark.sql.orc.compression.codec"
	OrcMerge   = "spark.sql.orc.mergeSchema"
)

var lakeSettings = []Setting{
	define(Static, CacheLimit, Size, "", "The most that cached tables may hold. Unset is a third of the memory that queries share."),
	define(Session, OrcCodec, Choice, "zstd", "The compression of written ORC files.", "none", "uncompressed", "snappy", "zlib", "lzo", "zstd", "lz4", "brotli"),
	define(Session, OrcMerge, Bool, "false", "Infers an ORC schema from all files, not from one."),
}
