//go:build !amd64

package text

func suspect(s string, from int, needle string) int { return indexFrom(s, from, needle) }
