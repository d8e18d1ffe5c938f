package main

import "strings"

// splitStatements cuts text at the semicolons outside quotes and comments. The rest is what follows the last,
// or empty if that is only spaces and whole comments.
func splitStatements(text string) (statements []string, rest string) {
	start, blank := 0, true
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == ';':
			if !blank {
				statements = append(statements, strings.TrimSpace(text[start:i]))
			}
			start, blank = i+1, true
		case strings.HasPrefix(text[i:], "--"):
			line, _, _ := strings.Cut(text[i:], "\n")
			i += len(line)
		case strings.HasPrefix(text[i:], "/*"):
			i = commentEnd(text, i)
			blank = blank && i < len(text)
		case c == '\'' || c == '"' || c == '`':
			i, blank = quoteEnd(text, i), false
		case c > ' ':
			blank = false
		}
	}
	if blank {
		return statements, ""
	}
	return statements, text[start:]
}

// commentEnd returns the last byte of the comment that opens at i, or the text's length. Comments nest.
func commentEnd(text string, i int) int {
	for depth := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "/*") {
			depth, i = depth+1, i+1
		} else if strings.HasPrefix(text[i:], "*/") {
			if depth, i = depth-1, i+1; depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// quoteEnd returns the closing quote of the string or name that opens at i, or the text's length.
func quoteEnd(text string, i int) int {
	quote, before := text[i], strings.ToLower(text[max(0, i-2):i])
	raw := before == "r" || len(before) == 2 && before[1] == 'r' && !strings.ContainsAny(before[:1], "abcdefghijklmnopqrstuvwxyz0123456789_")
	for i++; i < len(text) && text[i] != quote; i++ {
		if text[i] == '\\' && quote != '`' && !raw {
			i++
		}
	}
	return min(i, len(text))
}
