package sqlerr

import "errors"

// More of Spark's classes, which parsing and analysis raise.
var (
	CollationInvalidName      = Class{"COLLATION_INVALID_NAME", "42704"}
	DatatypeMissingSize       = Class{"DATATYPE_MISSING_SIZE", "42K01"}
	DuplicateClauses          = Class{"DUPLICATE_CLAUSES", "42614"}
	DuplicateKey              = Class{"DUPLICATE_KEY", "23505"}
	IncompleteTypeDefinition  = Class{"INCOMPLETE_TYPE_DEFINITION", "42K01"}
	InvalidEsc                = Class{"INVALID_ESC", "42604"}
	InvalidLateralJoinType    = Class{"INVALID_LATERAL_JOIN_TYPE", "42613"}
	InvalidResetCommandFormat = Class{"INVALID_RESET_COMMAND_FORMAT", "42000"}
)

// Unplaced removes err's position, which points into another text than the statement's, such as a view's.
func Unplaced(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Class: e.Class, Cause: e.Cause}
	}
	return err
}
