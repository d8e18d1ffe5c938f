package metastore

// HiveProvider is the provider of the tables that are defined by a serde.
const HiveProvider = "hive"

// Format is the Java classes by which Hive reads and writes a table's files.
type Format struct {
	Serde  string `json:"serde"`
	Input  string `json:"input"`
	Output string `json:"output"`
}

const (
	hiveIO     = "org.apache.hadoop.hive.ql.io."
	textInput  = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput = hiveIO + "HiveIgnoreKeyTextOutputFormat"
)

// The formats that Skep reads, and the one by which Spark describes views and the data sources that Hive cannot read.
var (
	TextFormat    = Format{"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", textInput, textOutput}
	OpenCSVFormat = Format{"org.apache.hadoop.hive.serde2.OpenCSVSerde", textInput, textOutput}
	ParquetFormat = Format{hiveIO + "parquet.serde.ParquetHiveSerDe", hiveIO + "parquet.MapredParquetInputFormat", hiveIO + "parquet.MapredParquetOutputFormat"}
	ORCFormat     = Format{hiveIO + "orc.OrcSerde", hiveIO + "orc.OrcInputFormat", hiveIO + "orc.OrcOutputFormat"}

	PlaceholderFormat = Format{TextFormat.Serde, "org.apache.hadoop.mapred.SequenceFileInputFormat", hiveIO + "HiveSequenceFileOutputFormat"}
)
