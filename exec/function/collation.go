package function

import (
	"skep/sql/collation"
	"skep/sql/types"
)

// Collation returns that of the first argument that has one, or nil if all strings compare as bytes.
func (c *Call) Collation() *collation.Collation {
	for _, arg := range c.Args {
		if arg != nil && arg.Type.Collation != "" {
			return collation.Of(arg.Type.Collation)
		}
	}
	return nil
}

// SearchCollation is Collation for a function that looks for one string in another.
func (c *Call) SearchCollation() *collation.Collation {
	of := c.Collation()
	if of != nil && of.IgnoreAccents && !of.IgnoreCase {
		c.Mismatch("UNEXPECTED_INPUT_TYPE", "it cannot search under %s, which ignores accents and not case", of)
	}
	return of
}

// IgnoresCase reports whether a pattern is matched under UTF8_LCASE, the only collation that patterns take.
func (c *Call) IgnoresCase() bool {
	if !c.Is(0, types.KindString) || c.Type(0).Collation == "" {
		return false
	}
	if name := c.Type(0).Collation; name != collation.Lowercase {
		c.Mismatch("UNEXPECTED_INPUT_TYPE", "patterns are matched under UTF8_BINARY or UTF8_LCASE, not %s", name)
	}
	return true
}
