package sqlerr

// The classes that any part may raise.
var (
	DatatypeMismatch        = Class{"DATATYPE_MISMATCH", "42K09"}
	FailedToParseTooComplex = Class{"FAILED_TO_PARSE_TOO_COMPLEX", "54001"}
	InternalError           = Class{"INTERNAL_ERROR", "XX000"}
	UnableToAcquireMemory   = Class{"UNABLE_TO_ACQUIRE_MEMORY", "53200"}
	UnsupportedFeature      = Class{"UNSUPPORTED_FEATURE", "0A000"}
)
