// Package format holds the functions that print and read values by a format.
package format

import fn "skep/exec/function"

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Func("format_string printf", formatString),
		fn.Func("format_number", formatNumber),
		fn.Func("to_number", toNumber),
		fn.Func("try_to_number", fn.OrNull(toNumber)),
		fn.Func("to_char to_varchar", toChar),
	}
}
