// Package snappy decodes Snappy blocks. Those of columns are made of very short elements, and decoding them is the
// largest cost of a scan.
package snappy

import (
	"errors"

	"github.com/klauspost/compress/s2"
)

// Decode writes a block's bytes to the start of dst and returns their number. It fails if they do not fit.
func Decode(dst, src []byte) (int, error) {
	n, err := s2.DecodedLen(src)
	if err != nil {
		return 0, err
	} else if n > len(dst) {
		return 0, errors.New("a Snappy block is longer than its header says")
	}
	return n, decode(dst[:n], src)
}

func decodePortable(dst, src []byte) error {
	_, err := s2.Decode(dst, src)
	return err
}
