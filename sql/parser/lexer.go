package parser

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	tEnd kind = iota
	tWord
	tQuoted // a quoted name
	tString
	tNumber
	tSymbol
	tUnclosedComment
)

type token struct {
	kind       kind
	start, end int32
	link       int32  // of "(", the index of its ")" or of the end; of "?", how many came before it
	key        string // a keyword in upper case, or a symbol
}

// symbols has the longer before the shorter. The shifts to the right are left as single ">", which also close types.
var symbols = []string{
	"<=>", "<>", "!=", "<=", ">=", "!>", "!<", "==", "<<", "||", "|>", "->", "=>", "::",
}

type lexer struct {
	sql          string
	at           int
	doubleQuoted bool // "x" is a name
	inHint       bool
}

// tokenize never fails: a character that starts no token is a symbol that no rule accepts.
func tokenize(sql string, doubleQuoted bool) []token {
	l := lexer{sql: sql, doubleQuoted: doubleQuoted}
	tokens := make([]token, 0, len(sql)/6+2)
	var open []int
	var markers int32
	for {
		t := l.next()
		switch {
		case t.key == "(":
			open = append(open, len(tokens))
		case t.key == ")" && len(open) > 0:
			tokens[open[len(open)-1]].link, open = int32(len(tokens)), open[:len(open)-1]
		case t.key == "?":
			t.link = markers
			markers++
		case t.kind == tEnd:
			for _, i := range open {
				tokens[i].link = int32(len(tokens))
			}
			return append(tokens, t)
		}
		tokens = append(tokens, t)
	}
}

func (l *lexer) take(k kind, size int) token {
	t := token{kind: k, start: int32(l.at), end: int32(l.at + size)}
	switch k {
	case tSymbol:
		t.key = l.sql[t.start:t.end]
	case tWord:
		t.key = keyword(l.sql[t.start:t.end])
	}
	l.at += size
	return t
}

func (l *lexer) next() token {
	if !l.skipBlanks() {
		return l.take(tUnclosedComment, len(l.sql)-l.at)
	}
	rest := l.sql[l.at:]
	if rest == "" {
		return l.take(tEnd, 0)
	}
	if size := quotedSize(rest); size > 0 {
		if rest[0] == '`' || rest[0] == '"' && l.doubleQuoted {
			return l.take(tQuoted, size)
		}
		return l.take(tString, size)
	}
	word := wordSize(rest)
	if size := numberSize(rest); size > 0 && size >= word {
		return l.take(tNumber, size)
	}
	if word > 0 {
		return l.take(tWord, word)
	}
	return l.take(tSymbol, l.symbolSize(rest))
}

func (l *lexer) symbolSize(rest string) int {
	switch {
	case strings.HasPrefix(rest, "/*+"):
		l.inHint = true
		return 3
	case l.inHint && strings.HasPrefix(rest, "*/"):
		l.inHint = false
		return 2
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return len(symbol)
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return size
}

// skipBlanks passes white space and comments. It reports false at a comment that never ends.
func (l *lexer) skipBlanks() bool {
	for l.at < len(l.sql) {
		rest := l.sql[l.at:]
		switch r, size := utf8.DecodeRuneInString(rest); {
		case unicode.IsSpace(r):
			l.at += size
		case strings.HasPrefix(rest, "--"):
			l.at += lineCommentSize(rest)
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+"):
			size := blockCommentSize(rest)
			if size < 0 {
				return false
			}
			l.at += size
		default:
			return true
		}
	}
	return true
}

func lineCommentSize(s string) int {
	for i := 2; i < len(s); i++ {
		if s[i] == '\r' || s[i] == '\n' && s[i-1] != '\\' {
			return i
		}
	}
	return len(s)
}

func blockCommentSize(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch {
		case s[i] == '/' && s[i+1] == '*' && !strings.HasPrefix(s[i:], "/*+"):
			depth++
			i++
		case s[i] == '*' && s[i+1] == '/':
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return -1
}

// quotedSize returns the length of the string or quoted name that starts s, or 0.
func quotedSize(s string) int {
	if (s[0] == 'r' || s[0] == 'R') && len(s) > 2 && (s[1] == '\'' || s[1] == '"') {
		if end := strings.IndexByte(s[2:], s[1]); end >= 0 {
			return end + 3
		}
	}
	quote := s[0]
	if quote != '\'' && quote != '"' && quote != '`' {
		return 0
	}
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && quote != '`', s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return 0
}

func wordSize(s string) int {
	for i, r := range s {
		if r != '_' && (r < '0' || r > '9') && !unicode.IsLetter(r) {
			return i
		}
	}
	return len(s)
}

var (
	wholeNumber = regexp.MustCompile(`^(?i)\d+(?:[LSY]|(?:E[+-]?\d+)?(?:BD|D|F)?)`)
	pointNumber = regexp.MustCompile(`^(?i)(?:\d+\.\d*|\.\d+)(?:E[+-]?\d+)?(?:BD|D|F)?`)
)

// numberSize returns the length of the number that starts s, or 0. A name may start with digits, so 1.a is no number.
func numberSize(s string) int {
	digits := len(s) - len(strings.TrimLeft(s, "0123456789"))
	switch {
	case strings.HasPrefix(s[digits:], "."):
		if size := len(pointNumber.FindString(s)); size > 0 && wordSize(s[size:]) == 0 {
			return size
		}
		return digits
	case digits == 0 || wordSize(s[digits:]) == 0:
		return digits
	}
	return len(wholeNumber.FindString(s))
}
