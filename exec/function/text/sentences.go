package text

import (
	"regexp"
	"unicode"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// The rules are those of Java's BreakIterator for languages that put spaces between words.
var (
	// A full stop ends a sentence only before a space and something other than a small letter or a digit.
	sentenceEnd = regexp.MustCompile(`[!?。！？][!?.\p{Pe}\p{Pf}"']*\s*|\.[.\p{Pe}\p{Pf}"']*\s+|\x{2029}`)
	// A number that follows a currency sign is no word, and is matched to be dropped.
	wordOrAmount = regexp.MustCompile(`(?:[\p{Sc}#.](?:` + number + `)|` + letters + `|` + number + `)(?:` + letters + `|` + number + `)*`)
)

const (
	letters = `[\pL\pM]+(?:[\p{Pd}\p{Pc}"'.][\pL\pM]+)*`
	number  = `\pN+(?:["',.]\pN+)*[%&¢‰]?`
)

func splitSentences(s string) (all []string) {
	from := 0
	for _, at := range sentenceEnd.FindAllStringIndex(s, -1) {
		next, _ := utf8.DecodeRuneInString(s[at[1]:])
		if s[at[0]] != '.' || !unicode.IsLower(next) && !unicode.IsDigit(next) {
			all, from = append(all, s[from:at[1]]), at[1]
		}
	}
	if from < len(s) {
		all = append(all, s[from:])
	}
	return all
}

func sentences(c *fn.Call) *plan.Expr {
	c.Defaults(1, plan.String(""), plan.String(""))
	c.Takes(types.String, types.String, types.String)
	return c.Rows(types.ArrayOf(types.ArrayOf(types.String)), fn.Total, func(out *vector.Vector, args []vector.Cell) error {
		if args[0].IsNull() {
			return fn.ErrNull
		}
		for _, sentence := range splitSentences(args[0].Str()) {
			words := out.Children[0]
			for _, word := range wordOrAmount.FindAllString(sentence, -1) {
				if first := firstCodePoint(word); unicode.IsLetter(first) || unicode.IsDigit(first) {
					words.Children[0].AppendStr(word)
				}
			}
			words.EndRow()
		}
		out.EndRow()
		return nil
	})
}
