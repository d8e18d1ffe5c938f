package codec

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	fn "skep/exec/function"
	"skep/sql/sqlerr"
)

var ascii, _ = ianaindex.IANA.Encoding("US-ASCII")

var charsets = map[string]encoding.Encoding{
	"US-ASCII": ascii, "ISO-8859-1": charmap.ISO8859_1, "UTF-8": unicode.UTF8,
	"UTF-16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-32": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

// coder converts between strings and a charset's bytes.
type coder struct {
	anyCharset bool
	replacing  bool // what the charset cannot hold is no error
}

func coderOf(c *fn.Call) coder {
	return coder{c.Env.Flag("spark.sql.legacy.javaCharsets"), c.Env.Flag("spark.sql.legacy.codingErrorAction")}
}

func (k coder) charset(name string) (encoding.Encoding, error) {
	charset := charsets[strings.ToUpper(name)]
	if charset == nil && k.anyCharset {
		charset, _ = ianaindex.IANA.Encoding(name) // nil if it is unknown or not built
	}
	if charset == nil {
		return nil, fn.InvalidParameter("CHARSET", "'%s' is none of US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE, UTF-16 and UTF-32.", name)
	}
	return charset, nil
}

func malformed(charset string) error {
	return sqlerr.MalformedCharacterCoding.Errorf("A value is not valid in %s.", charset)
}

func (k coder) encode(s, name string) (fn.Binary, error) {
	charset, err := k.charset(name)
	if err != nil || s == "" {
		return "", err
	}
	encoder := charset.NewEncoder()
	data, err := encoder.String(s)
	if err != nil && k.replacing {
		data, err = encoder.String(strings.Map(func(r rune) rune {
			if _, err := encoder.String(string(r)); err != nil {
				return '?'
			}
			return r
		}, s))
	}
	if err != nil {
		return "", malformed(name)
	}
	return fn.Binary(data), nil
}

func (k coder) decode(data fn.Binary, name string) (string, error) {
	charset, err := k.charset(name)
	if err != nil {
		return "", err
	}
	s, err := charset.NewDecoder().String(string(data))
	if err != nil {
		return "", malformed(name)
	}
	if !k.replacing && strings.ContainsRune(s, utf8.RuneError) { // it stands for bad input, unless it was there already
		if back, _ := charset.NewEncoder().String(s); back != string(data) {
			return "", malformed(name)
		}
	}
	return s, nil
}
