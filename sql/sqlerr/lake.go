package sqlerr

// The classes of changes to rows, and of Delta and Iceberg tables.
var (
	// NonLastClauseOmitsCondition has a class for each ast.Match.
	NonLastClauseOmitsCondition = [...]Class{
		{"NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION", "42613"}, {"NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION", "42613"},
		{"NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION", "42613"},
	}
	ColumnAliasesNotAllowed   = Class{"COLUMN_ALIASES_NOT_ALLOWED", "42601"}
	MergeWithoutWhen          = Class{"MERGE_WITHOUT_WHEN", "42601"}
	MergeCardinalityViolation = Class{"MERGE_CARDINALITY_VIOLATION", "23K01"}
	InvalidTimeTravel         = Class{"INVALID_TIME_TRAVEL_TIMESTAMP_EXPR", "42K0E"}
	InvalidTimeTravelSpec     = Class{"INVALID_TIME_TRAVEL_SPEC", "42K0E"}

	DeltaCannotModifyAppendOnly      = Class{"DELTA_CANNOT_MODIFY_APPEND_ONLY", "42809"}
	DeltaConcurrentAppend            = Class{"DELTA_CONCURRENT_APPEND", "2D521"}
	DeltaConcurrentDeleteDelete      = Class{"DELTA_CONCURRENT_DELETE_DELETE", "2D521"}
	DeltaConcurrentDeleteRead        = Class{"DELTA_CONCURRENT_DELETE_READ", "2D521"}
	DeltaConstraintAlreadyExists     = Class{"DELTA_CONSTRAINT_ALREADY_EXISTS", "42710"}
	DeltaConstraintDoesNotExist      = Class{"DELTA_CONSTRAINT_DOES_NOT_EXIST", "42704"}
	DeltaCreateTableMismatch         = Class{"DELTA_CREATE_TABLE_SCHEME_MISMATCH", "42KD7"}
	DeltaInvalidColumnNames          = Class{"DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", "42K05"}
	DeltaInvalidConstraint           = Class{"DELTA_INVALID_CHECK_CONSTRAINT_REFERENCES", "42621"}
	DeltaInvalidProperty             = Class{"DELTA_INVALID_TABLE_PROPERTY", "F0000"}
	DeltaInvalidProtocolVersion      = Class{"DELTA_INVALID_PROTOCOL_VERSION", "KD004"}
	DeltaMetadataChanged             = Class{"DELTA_METADATA_CHANGED", "2D521"}
	DeltaMissingTable                = Class{"DELTA_MISSING_DELTA_TABLE", "42P01"}
	DeltaNeedsColumnMapping          = Class{"DELTA_UNSUPPORTED_RENAME_COLUMN", "0AKDC"}
	DeltaNotNullViolated             = Class{"DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "23502"}
	DeltaProtocolChanged             = Class{"DELTA_PROTOCOL_CHANGED", "2D521"}
	DeltaRestoreMissingFiles         = Class{"DELTA_RESTORE_MISSING_DATA_FILES", "42K03"}
	DeltaStateRecoverError           = Class{"DELTA_STATE_RECOVER_ERROR", "XXKDS"}
	DeltaTimestampTooEarly           = Class{"DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "42816"}
	DeltaTimestampTooLate            = Class{"DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "42816"}
	DeltaTruncatedLog                = Class{"DELTA_TRUNCATED_TRANSACTION_LOG", "42K03"}
	DeltaUnsupportedDataTypes        = Class{"DELTA_UNSUPPORTED_DATA_TYPES", "0AKDC"}
	DeltaUnsupportedFeaturesForRead  = Class{"DELTA_UNSUPPORTED_FEATURES_FOR_READ", "56038"}
	DeltaUnsupportedFeaturesForWrite = Class{"DELTA_UNSUPPORTED_FEATURES_FOR_WRITE", "56038"}
	DeltaVacuumRetentionTooShort     = Class{"DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", "22003"}
	DeltaVersionNotFound             = Class{"DELTA_VERSION_NOT_FOUND", "22003"}
	DeltaViolateConstraint           = Class{"DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "23001"}

	NotNullAssertViolation = Class{"NOT_NULL_ASSERT_VIOLATION", "42000"}
	// Iceberg's own errors have no classes, so these are Skep's.
	IcebergCommitConflict     = Class{"ICEBERG_COMMIT_CONFLICT", "40001"}
	IcebergCommitFailed       = Class{"ICEBERG_COMMIT_FAILED", "40001"}
	IcebergInvalidArgument    = Class{"ICEBERG_INVALID_ARGUMENT", "22023"}
	IcebergRetentionTooShort  = Class{"ICEBERG_RETENTION_TOO_SHORT", "22003"}
	IcebergSnapshotNotFound   = Class{"ICEBERG_SNAPSHOT_NOT_FOUND", "22003"}
	IcebergUnreadableMetadata = Class{"ICEBERG_UNREADABLE_METADATA", "58030"}
)
