package sqlerr

// The classes of names that cannot be resolved, and of functions and variables that users define.
var (
	AllParametersMustBeNamed                = Class{"ALL_PARAMETERS_MUST_BE_NAMED", "07001"}
	AmbiguousLateralColumnAlias             = Class{"AMBIGUOUS_LATERAL_COLUMN_ALIAS", "42702"}
	AmbiguousReference                      = Class{"AMBIGUOUS_REFERENCE", "42704"}
	AmbiguousReferenceToFields              = Class{"AMBIGUOUS_REFERENCE_TO_FIELDS", "42000"}
	CannotResolveStarExpand                 = Class{"CANNOT_RESOLVE_STAR_EXPAND", "42704"}
	CyclicFunctionReference                 = Class{"CYCLIC_FUNCTION_REFERENCE", "42887"}
	DuplicateRoutineParameterAssignment     = Class{"DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "4274K"}
	DuplicateRoutineParameterNames          = Class{"DUPLICATE_ROUTINE_PARAMETER_NAMES", "42734"}
	DuplicateRoutineReturnsColumns          = Class{"DUPLICATE_ROUTINE_RETURNS_COLUMNS", "42711"}
	DuplicateVariableNameInsideDeclare      = Class{"DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE", "42734"}
	ExecImmediateDuplicateArgumentAliases   = Class{"EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES", "42701"}
	FieldNotFound                           = Class{"FIELD_NOT_FOUND", "42704"}
	InvalidExprTypeForQueryExecuteImmediate = Class{"INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", "42K09"}
	InvalidQueryMixedQueryParameters        = Class{"INVALID_QUERY_MIXED_QUERY_PARAMETERS", "42613"}
	InvalidSQLFunctionDataAccess            = Class{"INVALID_SQL_FUNCTION_DATA_ACCESS", "42K0E"}
	InvalidStatementForExecuteInto          = Class{"INVALID_STATEMENT_FOR_EXECUTE_INTO", "07501"}
	InvalidUsageOfStarOrRegex               = Class{"INVALID_USAGE_OF_STAR_OR_REGEX", "42000"}
	NamedParametersNotSupported             = Class{"NAMED_PARAMETERS_NOT_SUPPORTED", "4274K"}
	NotAConstantString                      = Class{"NOT_A_CONSTANT_STRING", "42601"}
	NotAScalarFunction                      = Class{"NOT_A_SCALAR_FUNCTION", "42887"}
	NotATableFunction                       = Class{"NOT_A_TABLE_FUNCTION", "42887"}
	NullQueryStringExecuteImmediate         = Class{"NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "22004"}
	RequiredParameterNotFound               = Class{"REQUIRED_PARAMETER_NOT_FOUND", "4274K"}
	RoutineNotFound                         = Class{"ROUTINE_NOT_FOUND", "42883"}
	UnboundSQLParameter                     = Class{"UNBOUND_SQL_PARAMETER", "42P02"}
	UnexpectedPositionalArgument            = Class{"UNEXPECTED_POSITIONAL_ARGUMENT", "4274K"}
	UnrecognizedParameterName               = Class{"UNRECOGNIZED_PARAMETER_NAME", "4274K"}
	UnresolvableTableValuedFunction         = Class{"UNRESOLVABLE_TABLE_VALUED_FUNCTION", "42883"}
	UnresolvedAllInGroupBy                  = Class{"UNRESOLVED_ALL_IN_GROUP_BY", "42803"}
	UnresolvedColumn                        = Class{"UNRESOLVED_COLUMN", "42703"}
	UnresolvedRoutine                       = Class{"UNRESOLVED_ROUTINE", "42883"}
	UnresolvedUsingColumnForJoin            = Class{"UNRESOLVED_USING_COLUMN_FOR_JOIN", "42703"}
	UnresolvedVariable                      = Class{"UNRESOLVED_VARIABLE", "42883"}
	UnsupportedExprForParameter             = Class{"UNSUPPORTED_EXPR_FOR_PARAMETER", "42K0E"}
	UserDefinedFunctions                    = Class{"USER_DEFINED_FUNCTIONS", "42601"}
	VariableNotFound                        = Class{"VARIABLE_NOT_FOUND", "42883"}
	WrongNumArgs                            = Class{"WRONG_NUM_ARGS", "42605"}
)
