package codec

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"slices"
	"strings"

	fn "skep/exec/function"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/sqlerr"
	"skep/sql/types"
)

var (
	ivSizes  = map[string]int{"ECB": 0, "CBC": aes.BlockSize, "GCM": 12}
	paddings = map[string]string{"ECB": "PKCS", "CBC": "PKCS", "GCM": "NONE"}
)

// aesCipher binds (data, key, mode, padding, [iv,] aad). The IV goes in front of the encrypted bytes.
func aesCipher(encrypting bool) fn.Binder {
	return func(c *fn.Call) *plan.Expr {
		optional := []*plan.Expr{plan.String("GCM"), plan.String("DEFAULT"), plan.String("")}
		flags, run := fn.Strict, decrypt
		if encrypting {
			optional, flags, run = append(optional, plan.String("")), fn.Strict|fn.Volatile, encrypt
		}
		c.Defaults(2, optional...)
		c.Takes([]*types.Type{types.Binary, types.Binary, types.String, types.String, types.Binary, types.Binary}[:len(c.Args)]...)
		return c.Rows(types.Binary, flags, func(out *vector.Vector, args []vector.Cell) error {
			mode, padding, aad := strings.ToUpper(args[2].Str()), strings.ToUpper(args[3].Str()), []byte(args[len(args)-1].Str())
			block, err := aes.NewCipher([]byte(args[1].Str()))
			switch {
			case err != nil:
				return fn.InvalidParameter("AES_KEY_LENGTH", "An AES key has 16, 24 or 32 bytes, not %d.", len(args[1].Str()))
			case paddings[mode] == "" || padding != "DEFAULT" && padding != paddings[mode]:
				return sqlerr.UnsupportedFeature.Sub("AES_MODE").Errorf("The AES modes are ECB and CBC with PKCS padding, and GCM with NONE.")
			case len(aad) > 0 && mode != "GCM":
				return sqlerr.UnsupportedFeature.Sub("AES_MODE_AAD").Errorf("Only GCM takes additional data.")
			}
			result, err := run(block, mode, []byte(args[0].Str()), []byte(args[4].Str()), aad)
			out.AppendStr(vector.String(result))
			return err
		})
	}
}

func encrypt(block cipher.Block, mode string, data, iv, aad []byte) ([]byte, error) {
	switch size := ivSizes[mode]; {
	case len(iv) == 0:
		iv = make([]byte, size)
		_, _ = rand.Read(iv) // it never fails
	case size == 0:
		return nil, sqlerr.UnsupportedFeature.Sub("AES_MODE_IV").Errorf("ECB takes no IV.")
	case len(iv) != size:
		return nil, fn.InvalidParameter("AES_IV_LENGTH", "The IV of %s has %d bytes, not %d.", mode, size, len(iv))
	}
	if mode == "GCM" {
		gcm, _ := cipher.NewGCM(block) // it fails only for other ciphers than AES
		return gcm.Seal(slices.Clone(iv), iv, data, aad), nil
	}
	missing := aes.BlockSize - len(data)%aes.BlockSize
	data = append(data, bytes.Repeat([]byte{byte(missing)}, missing)...)
	if mode == "CBC" {
		cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
		return append(iv, data...), nil
	}
	for part := range slices.Chunk(data, aes.BlockSize) {
		block.Encrypt(part, part)
	}
	return data, nil
}

func decrypt(block cipher.Block, mode string, data, _, aad []byte) ([]byte, error) {
	if size := ivSizes[mode]; len(data) >= size+aes.BlockSize {
		if plain, ok := open(block, mode, data[:size], data[size:], aad); ok {
			return plain, nil
		}
	}
	return nil, fn.InvalidParameter("AES_CRYPTO_ERROR", "The value was not encrypted with this key and mode. Use try_aes_decrypt to get NULL.")
}

func open(block cipher.Block, mode string, iv, data, aad []byte) (plain []byte, ok bool) {
	switch {
	case mode == "GCM":
		gcm, _ := cipher.NewGCM(block)
		plain, err := gcm.Open(nil, iv, data, aad)
		return plain, err == nil
	case len(data)%aes.BlockSize != 0:
		return nil, false
	case mode == "CBC":
		cipher.NewCBCDecrypter(block, iv).CryptBlocks(data, data)
	default:
		for part := range slices.Chunk(data, aes.BlockSize) {
			block.Decrypt(part, part)
		}
	}
	padding := data[len(data)-1]
	plain, ok = bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding)))
	return plain, ok && padding >= 1 && padding <= aes.BlockSize
}
