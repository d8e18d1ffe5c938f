package sqlerr

// The classes of SQL scripts.
var (
	DuplicateConditionInScope        = Class{"DUPLICATE_CONDITION_IN_SCOPE", "42734"}
	DuplicateExceptionHandler        = Class{"DUPLICATE_EXCEPTION_HANDLER", "42734"}
	EndLabelWithoutBeginLabel        = Class{"END_LABEL_WITHOUT_BEGIN_LABEL", "42K0L"}
	InvalidBooleanStatement          = Class{"INVALID_BOOLEAN_STATEMENT", "22546"}
	InvalidErrorConditionDeclaration = Class{"INVALID_ERROR_CONDITION_DECLARATION", "42K0R"}
	InvalidHandlerDeclaration        = Class{"INVALID_HANDLER_DECLARATION", "42K0Q"}
	InvalidLabelUsage                = Class{"INVALID_LABEL_USAGE", "42K0L"}
	InvalidSQLState                  = Class{"INVALID_SQLSTATE", "428B3"}
	InvalidVariableDeclaration       = Class{"INVALID_VARIABLE_DECLARATION", "42K0M"}
	LabelAlreadyExists               = Class{"LABEL_OR_FOR_VARIABLE_ALREADY_EXISTS", "42K0L"}
	LabelNameForbidden               = Class{"LABEL_OR_FOR_VARIABLE_NAME_FORBIDDEN", "42K0L"}
	LabelsMismatch                   = Class{"LABELS_MISMATCH", "42K0L"}
	SQLScriptInExecuteImmediate      = Class{"SQL_SCRIPT_IN_EXECUTE_IMMEDIATE", "07501"}
)
