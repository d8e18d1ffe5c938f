package sqlerr

// The classes of reading and writing files.
var (
	CannotMergeSchemas       = Class{"CANNOT_MERGE_SCHEMAS", "42KD9"}
	CodecNotAvailable        = Class{"CODEC_NOT_AVAILABLE", "56038"}
	FailedReadFile           = Class{"FAILED_READ_FILE", "KD001"}
	InvalidCorruptRecordType = Class{"INVALID_CORRUPT_RECORD_TYPE", "42804"}
	InvalidEmptyLocation     = Class{"INVALID_EMPTY_LOCATION", "42K05"}
	InvalidJSONRecordType    = Class{"INVALID_JSON_RECORD_TYPE", "22023"}
	ParquetTypeIllegal       = Class{"PARQUET_TYPE_ILLEGAL", "42846"}
	PathNotFound             = Class{"PATH_NOT_FOUND", "42K03"}
	UnableToInferSchema      = Class{"UNABLE_TO_INFER_SCHEMA", "42KD9"}
)
