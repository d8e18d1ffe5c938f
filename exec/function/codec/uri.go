package codec

import (
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// uri is a URL as Java divides it, by RFC 2396. Its parts are cut from the text, since net/url would decode them.
type uri struct{ scheme, authority, user, host, file, path, query, fragment uriPart }

type uriPart struct {
	text    string
	present bool
}

func given(text string) uriPart { return uriPart{text, true} }

// alphabet is a set of ASCII characters. One with % also takes escapes, and the visible characters beyond ASCII.
type alphabet [utf8.RuneSelf]bool

func alphanumericsAnd(others string) *alphabet {
	var a alphabet
	for c := range rune(len(a)) {
		a[c] = unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(others, c)
	}
	return &a
}

const unreserved = "_-!.~'()*%$,;:&=+"

var (
	inScheme   = alphanumericsAnd("+-.")
	inLabel    = alphanumericsAnd("-")
	inScope    = alphanumericsAnd("_.")
	inUser     = alphanumericsAnd(unreserved)
	inRegistry = alphanumericsAnd(unreserved + "@")
	inPath     = alphanumericsAnd(unreserved + "@/")
	inQuery    = alphanumericsAnd(unreserved + "@/?[]")
)

func (a *alphabet) spells(s string) bool {
	for i, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			if !a['%'] || unicode.IsControl(r) || unicode.Is(unicode.Z, r) {
				return false
			}
		case !a[r]:
			return false
		case r == '%':
			if _, err := strconv.ParseUint(s[i+1:min(i+3, len(s))], 16, 8); err != nil || i+3 > len(s) {
				return false
			}
		}
	}
	return true
}

func startsWithLetter(s string) bool { return s != "" && s[0]|0x20 >= 'a' && s[0]|0x20 <= 'z' }

func (u *uri) parse(s string) bool {
	s, u.fragment.text, u.fragment.present = strings.Cut(s, "#")
	if !inQuery.spells(u.fragment.text) {
		return false
	}
	if scheme, rest, found := strings.Cut(s, ":"); found && !strings.ContainsAny(scheme, "/?") {
		if u.scheme, s = given(scheme), rest; !startsWithLetter(scheme) || !inScheme.spells(scheme) {
			return false
		} else if !strings.HasPrefix(s, "/") { // such as mailto:, which has no path
			return s != "" && inQuery.spells(s)
		}
	}
	if rest, found := strings.CutPrefix(s, "//"); found {
		end := strings.IndexAny(rest, "/?")
		if end < 0 {
			end = len(rest)
		}
		if s = rest[end:]; rest == "" && !u.fragment.present || end > 0 && !u.parseAuthority(rest[:end]) {
			return false
		}
	}
	u.file, u.path.present = given(s), true
	u.path.text, u.query.text, u.query.present = strings.Cut(s, "?")
	return inPath.spells(u.path.text) && inQuery.spells(u.query.text)
}

// parseAuthority gives no user and no host unless s names a server.
func (u *uri) parseAuthority(s string) bool {
	u.authority = given(s)
	user, host, hasUser := strings.Cut(s, "@")
	if !hasUser {
		user, host = "", s
	}
	port := ""
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	if !inUser.spells(user) || !isHost(host) || port != "" && !isNumber(port, 31) {
		return inRegistry.spells(s)
	}
	u.user, u.host = uriPart{user, hasUser}, given(host)
	return true
}

func isNumber(s string, bits int) bool {
	_, err := strconv.ParseUint(s, 10, bits)
	return err == nil
}

func isHost(s string) bool {
	if inner, found := strings.CutPrefix(s, "["); found {
		inner, found = strings.CutSuffix(inner, "]")
		address, err := netip.ParseAddr(inner)
		return found && err == nil && address.Is6() && inScope.spells(address.Zone())
	}
	labels, bytes, last := 0, 0, ""
	for last = range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		if last == "" || last[0] == '-' || last[len(last)-1] == '-' || !inLabel.spells(last) {
			return false
		}
		if labels++; !startsWithLetter(last) && isNumber(last, 8) {
			bytes++
		}
	}
	return labels == 1 || startsWithLetter(last) || labels == 4 && bytes == 4 && !strings.HasSuffix(s, ".")
}
