package codec

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	fn "skep/exec/function"
	"skep/sql/coerce"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

func toHex(c *fn.Call) *plan.Expr {
	if c.Want(coerce.Type(types.BigInt, types.Binary, types.String)); c.Is(0, types.KindBigInt) {
		return fn.Map1(func(x int64) string { return fmt.Sprintf("%X", uint64(x)) })(c)
	}
	return fn.Map1(func(data fn.Binary) string { return fmt.Sprintf("%X", data) })(c)
}

func badInput(s, format string) error {
	return sqlerr.ConversionInvalidInput.Errorf("'%.200s' is not valid %s. Use try_to_binary to get NULL.", s, format)
}

func fromHex(s string) (fn.Binary, error) {
	data, err := hex.DecodeString("0"[:len(s)%2] + s)
	if err != nil {
		return "", badInput(s, "hex")
	}
	return fn.Binary(data), nil
}

// toBase64 breaks lines as MIME does.
func toBase64(dst []byte, data fn.Binary) ([]byte, error) {
	const bytesPerLine = 57
	for ; len(data) > bytesPerLine; data = data[bytesPerLine:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, bytesOf(data[:bytesPerLine])), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, bytesOf(data)), nil
}

var wellFormed64 = regexp.MustCompile(`^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?$`)

// onlyBase64 drops the characters that are no digit of Base64.
func onlyBase64(s string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '+' || c == '/' {
			return c
		}
		return -1
	}, s)
}

// fromBase64 takes text without padding, but none that goes on after it.
func fromBase64(s string) (fn.Binary, error) {
	digits, after, padded := strings.Cut(s, "=")
	digits = onlyBase64(digits)
	fits := len(digits)%4 == 3 || len(digits)%4 == 2 && strings.HasPrefix(after, "=")
	data, err := base64.RawStdEncoding.DecodeString(digits)
	if err != nil || padded && (!fits || onlyBase64(after) != "") {
		return "", badInput(s, "base64")
	}
	return fn.Binary(data), nil
}

func fromStrictBase64(s string) (fn.Binary, error) {
	if !wellFormed64.MatchString(strings.Join(strings.Fields(s), "")) || strings.Contains(s, "= ") || strings.Contains(s, "=\n") {
		return "", badInput(s, "base64")
	}
	return fromBase64(s)
}

func toBinary(c *fn.Call) *plan.Expr {
	format := "hex"
	if c.Arity(1, 2); len(c.Args) == 2 {
		c.Coerce(1, coerce.Type(types.String))
		if c.Const(1).IsNull() {
			return plan.Null(types.Binary)
		}
		format = strings.ToLower(c.Const(1).Str())
	}
	switch format {
	case "hex":
		return fn.Try1(fromHex)(withoutFormat(c, format))
	case "base64":
		return fn.Try1(fromStrictBase64)(withoutFormat(c, format))
	case "utf-8", "utf8":
		return c.Call("encode", c.Args[0], plan.String("utf-8"))
	}
	if !c.NullOnError {
		c.Mismatch("INVALID_ARG_VALUE", "the format must be hex, base64 or utf-8")
	}
	return plan.Null(types.Binary)
}

// withoutFormat moves the format from the arguments to the name.
func withoutFormat(c *fn.Call, format string) *fn.Call {
	c.AsWritten()
	c.Name, c.Args = c.Name+" "+format, c.Args[:1]
	return c
}

// decode with more than two arguments is Oracle's CASE.
func decode(c *fn.Call) *plan.Expr {
	if c.Arity(2, fn.Many); len(c.Args) == 2 {
		return fn.Try2(coderOf(c).decode)(c)
	}
	branches := append([]*plan.Expr{}, c.Args[1:]...)
	for i := 0; i+1 < len(branches); i += 2 {
		branches[i] = c.Call("<=>", c.Args[0], branches[i])
	}
	if len(branches)%2 == 0 {
		branches = append(branches, plan.Null(types.String))
	}
	return c.Call("when", branches...)
}

func makeValid(s string) (string, error) { return unicode.UTF8.NewDecoder().String(s) }

func validate(s string) (string, error) {
	if !utf8.ValidString(s) {
		return "", sqlerr.InvalidUTF8String.Errorf("%.200q is not valid UTF-8.", s)
	}
	return s, nil
}
