package sqlerr

// The classes of statements about databases, tables, views and settings.
var (
	CannotModifyConfig               = Class{"CANNOT_MODIFY_CONFIG", "46110"}
	CannotModifyStaticConfig         = Class{"CANNOT_MODIFY_STATIC_CONFIG", "46110"}
	CatalogNotFound                  = Class{"CATALOG_NOT_FOUND", "42P08"}
	ColumnNotDefinedInTable          = Class{"COLUMN_NOT_DEFINED_IN_TABLE", "42703"}
	ColumnNotFound                   = Class{"COLUMN_NOT_FOUND", "42703"}
	DataSourceNotFound               = Class{"DATA_SOURCE_NOT_FOUND", "42K02"}
	DescribeJSONNotExtended          = Class{"DESCRIBE_JSON_NOT_EXTENDED", "0A000"}
	DuplicateAssignments             = Class{"DUPLICATE_ASSIGNMENTS", "42701"}
	ExpectPermanentViewNotTemp       = Class{"EXPECT_PERMANENT_VIEW_NOT_TEMP", "42809"}
	ExpectTableNotView               = Class{"EXPECT_TABLE_NOT_VIEW", "42809"}
	FailedToCreatePlanForDirectQuery = Class{"FAILED_TO_CREATE_PLAN_FOR_DIRECT_QUERY", "58030"}
	FeatureNotEnabled                = Class{"FEATURE_NOT_ENABLED", "56038"}
	ForbiddenOperation               = Class{"FORBIDDEN_OPERATION", "42809"}
	InvalidConfValue                 = Class{"INVALID_CONF_VALUE", "22022"}
	InvalidDefaultValue              = Class{"INVALID_DEFAULT_VALUE", "42623"}
	InvalidPartitionOperation        = Class{"INVALID_PARTITION_OPERATION", "42601"}
	InvalidStatementOrClause         = Class{"INVALID_STATEMENT_OR_CLAUSE", "42601"}
	LocationAlreadyExists            = Class{"LOCATION_ALREADY_EXISTS", "42710"}
	NotAPartitionedTable             = Class{"NOT_A_PARTITIONED_TABLE", "42809"}
	NotSupportedChangeColumn         = Class{"NOT_SUPPORTED_CHANGE_COLUMN", "0A000"}
	PartitionsAlreadyExist           = Class{"PARTITIONS_ALREADY_EXIST", "428FT"}
	PartitionsNotFound               = Class{"PARTITIONS_NOT_FOUND", "428FT"}
	RequiresSinglePartNamespace      = Class{"REQUIRES_SINGLE_PART_NAMESPACE", "42K05"}
	RowSubqueryTooManyRows           = Class{"ROW_SUBQUERY_TOO_MANY_ROWS", "21000"}
	SchemaAlreadyExists              = Class{"SCHEMA_ALREADY_EXISTS", "42P06"}
	SchemaNotEmpty                   = Class{"SCHEMA_NOT_EMPTY", "2BP01"}
	SchemaNotFound                   = Class{"SCHEMA_NOT_FOUND", "42704"}
	ShowColumnsWithConflictNamespace = Class{"SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "42K05"}
	TableOrViewAlreadyExists         = Class{"TABLE_OR_VIEW_ALREADY_EXISTS", "42P07"}
	TableOrViewNotFound              = Class{"TABLE_OR_VIEW_NOT_FOUND", "42P01"}
	TaskWriteFailed                  = Class{"TASK_WRITE_FAILED", "58030"}
	TempTableOrViewAlreadyExists     = Class{"TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "42P07"}
	TempViewNameTooManyNameParts     = Class{"TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "428EK"}
	WrongCommandForObjectType        = Class{"WRONG_COMMAND_FOR_OBJECT_TYPE", "42809"}
)
