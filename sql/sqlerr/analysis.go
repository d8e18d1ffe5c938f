package sqlerr

import "errors"

// More of Spark's classes, which parsing and analysis raise.
var (
	AmbiguousLateralColumnAlias                  = Class{"AMBIGUOUS_LATERAL_COLUMN_ALIAS", "42702"}
	AmbiguousReferenceToFields                   = Class{"AMBIGUOUS_REFERENCE_TO_FIELDS", "42000"}
	CollationInvalidName                         = Class{"COLLATION_INVALID_NAME", "42704"}
	DatatypeMissingSize                          = Class{"DATATYPE_MISSING_SIZE", "42K01"}
	DistinctWindowFunctionUnsupported            = Class{"DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "0A000"}
	DuplicateClauses                             = Class{"DUPLICATE_CLAUSES", "42614"}
	DuplicateKey                                 = Class{"DUPLICATE_KEY", "23505"}
	ExpressionTypeIsNotOrderable                 = Class{"EXPRESSION_TYPE_IS_NOT_ORDERABLE", "42822"}
	GroupExpressionTypeIsNotOrderable            = Class{"GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "42822"}
	GroupingColumnMismatch                       = Class{"GROUPING_COLUMN_MISMATCH", "42803"}
	GroupingIDColumnMismatch                     = Class{"GROUPING_ID_COLUMN_MISMATCH", "42803"}
	GroupingSizeLimitExceeded                    = Class{"GROUPING_SIZE_LIMIT_EXCEEDED", "54000"}
	IncompleteTypeDefinition                     = Class{"INCOMPLETE_TYPE_DEFINITION", "42K01"}
	InvalidEsc                                   = Class{"INVALID_ESC", "42604"}
	InvalidExtractFieldType                      = Class{"INVALID_EXTRACT_FIELD_TYPE", "42000"}
	InvalidLateralJoinType                       = Class{"INVALID_LATERAL_JOIN_TYPE", "42613"}
	InvalidResetCommandFormat                    = Class{"INVALID_RESET_COMMAND_FORMAT", "42000"}
	JoinConditionIsNotBooleanType                = Class{"JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", "42K0E"}
	MultiAliasWithoutGenerator                   = Class{"MULTI_ALIAS_WITHOUT_GENERATOR", "42K0E"}
	NonPartitionColumn                           = Class{"NON_PARTITION_COLUMN", "42000"}
	ScalarSubqueryIsInGroupByOrAggregateFunction = Class{"SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION", "0A000"}
	StaticPartitionColumnInInsertColumnList      = Class{"STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST", "42713"}
	SumOfLimitAndOffsetExceedsMaxInt             = Class{"SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT", "22003"}
	UnpivotValueDataTypeMismatch                 = Class{"UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "42K09"}
	UnpivotValueSizeMismatch                     = Class{"UNPIVOT_VALUE_SIZE_MISMATCH", "428C4"}
	UnsupportedExprForWindow                     = Class{"UNSUPPORTED_EXPR_FOR_WINDOW", "42P20"}
	ViewExceedMaxNestedDepth                     = Class{"VIEW_EXCEED_MAX_NESTED_DEPTH", "54K00"}
	WindowFunctionWithoutOverClause              = Class{"WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "42601"}
)

// Unplaced removes err's position, which points into another text than the statement's, such as a view's.
func Unplaced(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Class: e.Class, Cause: e.Cause}
	}
	return err
}
