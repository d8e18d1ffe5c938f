package types

import "unicode/utf8"

// IsASCII reports whether each byte of s is a character.
func IsASCII(s string) bool {
	var bits byte
	for i := range len(s) {
		bits |= s[i]
	}
	return bits < utf8.RuneSelf
}
