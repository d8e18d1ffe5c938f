package codec

import (
	"net/url"
	"slices"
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

func urlPart(s, name string) (string, error) {
	var u uri
	if !u.parse(s) {
		return "", sqlerr.InvalidURL.Errorf("'%.200s' is not a valid URL. Use try_parse_url to get NULL.", s)
	}
	at := slices.Index([]string{"HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"}, name)
	if parts := [...]uriPart{u.host, u.path, u.query, u.fragment, u.scheme, u.file, u.authority, u.user}; at >= 0 && parts[at].present {
		return parts[at].text, nil
	}
	return "", fn.ErrNull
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
