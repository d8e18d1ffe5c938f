package sqlerr

// The classes of commands and of files' layout.
var (
	AllPartitionColumnsNotAllowed    = Class{"ALL_PARTITION_COLUMNS_NOT_ALLOWED", "KD005"}
	CannotAlterPartitionColumn       = Class{"CANNOT_ALTER_PARTITION_COLUMN", "428FR"}
	ConflictingDirectoryStructures   = Class{"CONFLICTING_DIRECTORY_STRUCTURES", "KD009"}
	ConflictingPartitionColumnNames  = Class{"CONFLICTING_PARTITION_COLUMN_NAMES", "KD009"}
	CreatePermanentViewWithoutAlias  = Class{"CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", "0A000"}
	CreateViewColumnArityMismatch    = Class{"CREATE_VIEW_COLUMN_ARITY_MISMATCH", "21S01"}
	ExpectViewNotTable               = Class{"EXPECT_VIEW_NOT_TABLE", "42809"}
	InvalidBucketCount               = Class{"INVALID_BUCKET_COUNT", "22003"}
	InvalidPartitionColumnDataType   = Class{"INVALID_PARTITION_COLUMN_DATA_TYPE", "0A000"}
	InvalidPartitionValue            = Class{"INVALID_PARTITION_VALUE", "42846"}
	InvalidSchemaOrRelationName      = Class{"INVALID_SCHEMA_OR_RELATION_NAME", "42602"}
	LoadDataPathNotExists            = Class{"LOAD_DATA_PATH_NOT_EXISTS", "42K03"}
	UnsupportedShowCreateTable       = Class{"UNSUPPORTED_SHOW_CREATE_TABLE", "0A000"}
	NestedExecuteImmediate           = Class{"NESTED_EXECUTE_IMMEDIATE", "07501"}
	RoutineAlreadyExists             = Class{"ROUTINE_ALREADY_EXISTS", "42723"}
	UnsupportedDataTypeForDatasource = Class{"UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "0A000"}
	UnsupportedInsert                = Class{"UNSUPPORTED_INSERT", "42809"}
	UnsupportedOverwrite             = Class{"UNSUPPORTED_OVERWRITE", "42902"}
	VariableAlreadyExists            = Class{"VARIABLE_ALREADY_EXISTS", "42723"}
)
