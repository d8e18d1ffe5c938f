// Package codec holds hashes, digests and the encodings between bytes and text.
package codec

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"unicode/utf8"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// Functions returns the family's table.
func Functions() []fn.Def {
	return []fn.Def{
		fn.Func("hash", hashing(types.Int, murmur{})),
		fn.Func("xxhash64", hashing(types.BigInt, xxHash64{})),
		fn.Func("md5", digestOf(md5.New)),
		fn.Func("sha1 sha", digestOf(sha1.New)),
		fn.Func("sha2", fn.Safe(fn.Append2(sha2))),
		fn.Func("crc32", fn.Map1(func(data fn.Binary) int64 { return int64(crc32.ChecksumIEEE(bytesOf(data))) })),
		fn.Func("hex", toHex),
		fn.Func("unhex", fn.OrNull(fn.Try1(fromHex))),
		fn.Func("base64", fn.Safe(fn.Append1(toBase64))),
		fn.Func("unbase64", fn.Try1(fromBase64)),
		fn.Func("to_binary", toBinary),
		fn.Func("try_to_binary", fn.OrNull(toBinary)),
		fn.Func("encode", func(c *fn.Call) *plan.Expr { return fn.Try2(coderOf(c).encode)(c) }),
		fn.Func("decode", decode),
		fn.Func("is_valid_utf8", fn.Map1(utf8.ValidString)),
		fn.Func("make_valid_utf8", fn.Try1(makeValid)),
		fn.Func("validate_utf8", fn.Try1(validate)),
		fn.Func("try_validate_utf8", fn.OrNull(fn.Try1(validate))),
		fn.Func("aes_encrypt", aesCipher(true)),
		fn.Func("aes_decrypt", aesCipher(false)),
		fn.Func("try_aes_decrypt", fn.OrNull(aesCipher(false))),
		fn.Func("url_encode", fn.Map1(encodeURL)),
		fn.Func("url_decode", fn.Try1(decodeURL)),
		fn.Func("try_url_decode", fn.OrNull(fn.Try1(decodeURL))),
		fn.Func("parse_url", fn.OnlyText(0, fn.Lenient(parseURL))),
		fn.Func("try_parse_url", fn.OnlyText(0, fn.OrNull(parseURL))),
	}
}

func bytesOf(data fn.Binary) []byte { return vector.Bytes(string(data)) }

func appendDigest(dst []byte, h hash.Hash, data fn.Binary) []byte {
	h.Write(bytesOf(data))
	return hex.AppendEncode(dst, h.Sum(nil))
}

func digestOf(start func() hash.Hash) fn.Binder {
	return fn.Safe(fn.Append1(func(dst []byte, data fn.Binary) ([]byte, error) { return appendDigest(dst, start(), data), nil }))
}

var sha2Sizes = map[int32]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}

func sha2(dst []byte, data fn.Binary, size int32) ([]byte, error) {
	start, ok := sha2Sizes[size]
	if !ok {
		return dst, fn.ErrNull
	}
	return appendDigest(dst, start(), data), nil
}
