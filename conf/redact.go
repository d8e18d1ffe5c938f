package conf

import (
	"regexp"
	"slices"
	"strings"
)

// Redacted stands for a secret.
const Redacted = "*********(redacted)"

const (
	secretWord = `(?:secret|passw(?:or)?d|bindpw|token|credential|(?:access|account|api|private)[._-]?key)`
	quotedText = `'(?:\\.|''|[^'\\])*'?|"(?:\\.|""|[^"\\])*"?`
)

var (
	secretSigns = []string{"://", "secret", "passw", "bindpw", "token", "credential", "access", "account", "api", "private"}

	secretKey   = regexp.MustCompile(`(?i)` + secretWord)
	secretValue = regexp.MustCompile(`(?i)://[^/]*:.*@|(?:password|token)\s*=|^\s*sc://.*;`)

	urlPassword = regexp.MustCompile("(://[^/:@\\s]*:)[^@\\s'\"`]+@")
	secretSet   = regexp.MustCompile(`(?is)(\bSET\s[^=]*` + secretWord + `[^=\s]*\s*=\s*).*`)
	secretPair  = regexp.MustCompile(`(?is)(` + secretWord + "[\\w.-]*(?:['\"`](?:\\s*=\\s*|\\s+)|\\s*=\\s*|\\s+))(?:" + quotedText + `)`)
	secretParam = regexp.MustCompile(`(?i)([?&;][\w.-]*` + secretWord + "[\\w.-]*=)[^&;\\s'\"`]+")
)

// Redact returns value, unless it is or holds a secret.
func Redact(key, value string) string {
	if secretKey.MatchString(key) || secretValue.MatchString(value) {
		return Redacted
	}
	return value
}

// RedactURLs hides the passwords of the URLs in a text.
func RedactURLs(text string) string {
	return secretParam.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+Redacted+"@"), "${1}"+Redacted)
}

// RedactSQL hides what a statement gives to a setting, option or column that is named like a secret.
func RedactSQL(sql string) string {
	// Every statement comes here, and the expressions are slow.
	lower := strings.ToLower(sql)
	if !slices.ContainsFunc(secretSigns, func(sign string) bool { return strings.Contains(lower, sign) }) {
		return sql
	}
	sql = secretPair.ReplaceAllString(RedactURLs(sql), "${1}'"+Redacted+"'")
	return secretSet.ReplaceAllString(sql, "${1}"+Redacted)
}
