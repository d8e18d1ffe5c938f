package sqlerr

// The classes of text that does not parse.
var (
	DatatypeMissingSize                         = Class{"DATATYPE_MISSING_SIZE", "42K01"}
	DuplicateClauses                            = Class{"DUPLICATE_CLAUSES", "42614"}
	DuplicateKey                                = Class{"DUPLICATE_KEY", "23505"}
	DuplicatedCTENames                          = Class{"DUPLICATED_CTE_NAMES", "42602"}
	IncompatibleJoinTypes                       = Class{"INCOMPATIBLE_JOIN_TYPES", "42613"}
	IncompleteTypeDefinition                    = Class{"INCOMPLETE_TYPE_DEFINITION", "42K01"}
	InvalidEsc                                  = Class{"INVALID_ESC", "42604"}
	InvalidIdentifier                           = Class{"INVALID_IDENTIFIER", "42602"}
	InvalidLateralJoinType                      = Class{"INVALID_LATERAL_JOIN_TYPE", "42613"}
	InvalidNumericLiteralRange                  = Class{"INVALID_NUMERIC_LITERAL_RANGE", "22003"}
	InvalidResetCommandFormat                   = Class{"INVALID_RESET_COMMAND_FORMAT", "42000"}
	InvalidSetSyntax                            = Class{"INVALID_SET_SYNTAX", "42000"}
	MultipleQueryResultClausesWithPipeOperators = Class{"MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS", "42000"}
	NotAllowedInFrom                            = Class{"NOT_ALLOWED_IN_FROM", "42601"}
	NotAllowedInPipeOperatorWhere               = Class{"NOT_ALLOWED_IN_PIPE_OPERATOR_WHERE", "42601"}
	ParseEmptyStatement                         = Class{"PARSE_EMPTY_STATEMENT", "42617"}
	UnclosedBracketedComment                    = Class{"UNCLOSED_BRACKETED_COMMENT", "42601"}
	UnsupportedTypedLiteral                     = Class{"UNSUPPORTED_TYPED_LITERAL", "0A000"}
)
