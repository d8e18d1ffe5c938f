package exec

import (
	"encoding/binary"

	"skep/exec/eval"
	"skep/exec/vector"
	"skep/sql/plan"
	"skep/sql/types"
)

// keyEncoder turns each row's sort keys into bytes that order as the rows should.
type keyEncoder struct {
	keys    []plan.SortKey
	program *eval.Program
	encoded *vector.Vector
	words   []wordKey // by key

	leading int            // how many of the keys make a window's partition
	sizes   *vector.Vector // of their part of each row's bytes
}

// wordKey is a batch's values of an integer-like key, which get the bytes of appendSortKey by a shorter way.
type wordKey struct {
	values, buf []int64
	width       int
	flip        uint64
}

func newKeyEncoder(keys []plan.SortKey, leading int, input []plan.Column) (*keyEncoder, error) {
	program, err := eval.Compile(plan.KeyExprs(keys), input)
	return &keyEncoder{
		keys: keys, program: program, encoded: vector.New(types.Binary), words: make([]wordKey, len(keys)),
		leading: leading, sizes: vector.New(types.Int),
	}, err
}

func (e *keyEncoder) encode(b *vector.Batch) (*vector.Vector, error) {
	values, err := e.program.Run(b)
	if err != nil {
		return nil, err
	}
	for k, v := range values.Cols {
		w := &e.words[k]
		if w.values = nil; v.IsWord() && (v.Type.Kind != types.KindDecimal || v.Type.Precision <= 18) {
			w.values, w.width, w.flip = v.Words(&w.buf), v.Width(), 1<<63^-uint64(vector.Count(e.keys[k].Desc))
		}
	}
	e.encoded.Reset()
	data := e.encoded.Data
	_, ends := e.encoded.ResizeStrings(b.N, 0)
	sizes := vector.Resize[int32](e.sizes, b.N)
	for row := range ends {
		start := len(data)
		sizes[row] = 0
		for k, v := range values.Cols {
			if w := &e.words[k]; w.values != nil && !v.IsNull(row) {
				data = binary.BigEndian.AppendUint64(append(data, 1), uint64(w.values[row])<<(64-8*w.width)^w.flip)
				data = data[:len(data)-8+w.width]
			} else {
				data = appendSortKey(data, e.keys[k], v.Cell(row))
			}
			if k < e.leading {
				sizes[row] = int32(len(data) - start)
			}
		}
		ends[row] = len(data)
	}
	e.encoded.Data = data
	return e.encoded, nil
}

func appendSortKey(dst []byte, key plan.SortKey, value vector.Cell) []byte {
	if value.IsNull() {
		return append(dst, byte(2*vector.Count(!key.NullsFirst)))
	}
	start := len(dst) + 1 // after the byte that says "not NULL"
	dst = vector.AppendKey(dst, value)
	for i := start; key.Desc && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}
