package sqlerr

// The classes that only values and functions raise.
var (
	InvalidIntervalWithMicrosecondsAddition = Class{"INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "22006"}
	InvalidTimezone                         = Class{"INVALID_TIMEZONE", "22009"}
	NumericOutOfSupportedRange              = Class{"NUMERIC_OUT_OF_SUPPORTED_RANGE", "22003"}
)
