package text

import (
	fn "skep/exec/function"
	"skep/sql/plan"
)

func levenshtein(c *fn.Call) *plan.Expr {
	if c.Arity(2, 3); len(c.Args) == 2 {
		return fn.Map2(editDistance)(c)
	}
	return fn.Map3(func(a, b string, limit int32) int32 {
		if d := editDistance(a, b); d <= limit {
			return d
		}
		return -1
	})(c)
}

func editDistance(a, b string) int32 {
	letters := []rune(b)
	costs := make([]int32, len(letters)+1)
	for j := range costs {
		costs[j] = int32(j)
	}
	for _, r := range a {
		diagonal := costs[0]
		costs[0]++
		for j, other := range letters {
			if r != other {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(letters)]
}

func soundex(s string) string {
	const sounds = "01230127022455012623017202" // by letter; 0 separates equal sounds and 7 does not
	if s == "" || s[0]|0x20-'a' >= 26 {
		return s
	}
	code, last := []byte{s[0] &^ 0x20}, sounds[s[0]|0x20-'a']
	for i := 1; i < len(s) && len(code) < 4; i++ {
		sound := byte('0')
		if letter := s[i] | 0x20 - 'a'; letter < 26 {
			sound = sounds[letter]
		}
		if sound == '7' {
			continue
		}
		if sound != '0' && sound != last {
			code = append(code, sound)
		}
		last = sound
	}
	return string(append(code, "000"...)[:4])
}

func luhn(s string) bool {
	sum := 0
	for i := range len(s) {
		digit := int(s[len(s)-1-i] - '0')
		if digit > 9 {
			return false
		}
		digit <<= i & 1
		sum += digit/10 + digit%10
	}
	return s != "" && sum%10 == 0
}
