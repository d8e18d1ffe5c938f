package codec

import (
	"net/url"
	"regexp"
	"strings"

	fn "skep/exec/function"
	"skep/sql/plan"
	"skep/sql/sqlerr"
)

// javaEscapes covers the two characters on which Java's and Go's form encodings differ.
var javaEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

func encodeURL(s string) string { return javaEscapes.Replace(url.QueryEscape(s)) }

func decodeURL(s string) (string, error) {
	decoded, err := url.QueryUnescape(s)
	if err != nil {
		return "", sqlerr.CannotDecodeURL.Errorf("'%.200s' has a %% without two hex digits. Use try_url_decode to get NULL.", s)
	}
	return makeValid(decoded)
}

// Parts are cut from the text, since net/url would decode them.
var (
	urlParts   = regexp.MustCompile(`^(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(?://((?:([^/?#@]*)@)?([a-zA-Z0-9.-]+|\[[^\]]*\])(?::\d*)?|[^/?#]+)?)?((/[^?#]*|[^:/?#]*(?:/[^?#]*)?)(?:\?([^#]*))?|[^#]*)(?:#([^#]*))?$`)
	urlIllegal = regexp.MustCompile(`[\x00-\x20"<>\\^\x60{|}\x7f]|%[0-9a-fA-F]?(?:[^0-9a-fA-F]|$)|^[^a-zA-Z/?#][^/?#]*:|^:`)
	urlGroups  = map[string]int{"PROTOCOL": 1, "AUTHORITY": 2, "USERINFO": 3, "HOST": 4, "FILE": 5, "PATH": 6, "QUERY": 7, "REF": 8}
)

func urlPart(s, part string) (string, error) {
	at := urlParts.FindStringSubmatchIndex(s)
	if at == nil || urlIllegal.MatchString(s) {
		return "", sqlerr.InvalidURL.Errorf("'%.200s' is not a valid URL. Use try_parse_url to get NULL.", s)
	}
	group := urlGroups[part]
	opaque := at[2] >= 0 && !strings.HasPrefix(s[at[3]:], ":/") // such as mailto:, which has no path
	if group == 0 || at[2*group] < 0 || opaque && group > 1 && group < 8 {
		return "", fn.ErrNull
	}
	return s[at[2*group]:at[2*group+1]], nil
}

func queryParameter(s, part, key string) (string, error) {
	if part != "QUERY" {
		return "", fn.ErrNull
	}
	query, err := urlPart(s, part)
	if err != nil {
		return "", err
	}
	for pair := range strings.SplitSeq(query, "&") {
		if value, found := strings.CutPrefix(pair, key+"="); found {
			return value, nil
		}
	}
	return "", fn.ErrNull
}

func parseURL(c *fn.Call) *plan.Expr {
	if c.Arity(2, 3); len(c.Args) == 2 {
		return fn.Try2(urlPart)(c)
	}
	return fn.Try3(queryParameter)(c)
}
