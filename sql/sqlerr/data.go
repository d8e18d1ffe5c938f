package sqlerr

// The classes that only values and functions raise.
var (
	ComparatorReturnsNull                   = Class{"COMPARATOR_RETURNS_NULL", "22004"}
	ExceedLimitLength                       = Class{"EXCEED_LIMIT_LENGTH", "54006"}
	InvalidBitmapPosition                   = Class{"INVALID_BITMAP_POSITION", "22003"}
	InvalidDelimiterValue                   = Class{"INVALID_DELIMITER_VALUE", "42602"}
	InvalidEscapeChar                       = Class{"INVALID_ESCAPE_CHAR", "42604"}
	InvalidIntervalWithMicrosecondsAddition = Class{"INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "22006"}
	InvalidTimezone                         = Class{"INVALID_TIMEZONE", "22009"}
	InvalidURL                              = Class{"INVALID_URL", "22P02"}
	NegativeValuesInFrequencyExpression     = Class{"NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "22003"}
	NumericOutOfSupportedRange              = Class{"NUMERIC_OUT_OF_SUPPORTED_RANGE", "22003"}
)
