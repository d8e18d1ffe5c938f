package sqlerr

// The classes that only values and functions raise.
var (
	InvalidTimezone = Class{"INVALID_TIMEZONE", "22009"}
)
