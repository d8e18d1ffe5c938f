package delta

import (
	"bytes"
	"context"
	"encoding/ascii85"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"skep/sql/sqlerr"
	"skep/storage"
)

// deletionVector says where the positions of a file's deleted rows are kept.
type deletionVector struct {
	StorageType  string `json:"storageType"`
	PathOrInline string `json:"pathOrInlineDv"`
	Offset       *int32 `json:"offset,omitempty"`
	Size         int32  `json:"sizeInBytes"`
	Cardinality  int64  `json:"cardinality"`
}

func (v *deletionVector) id() string {
	switch {
	case v == nil:
		return ""
	case v.Offset == nil:
		return v.StorageType + v.PathOrInline
	}
	return fmt.Sprint(v.StorageType, v.PathOrInline, "@", *v.Offset)
}

const (
	z85Digits   = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	bitmapMagic = 1681511377
	uuidDigits  = 20
)

// fromZ85 decodes Ascii85 in another alphabet.
func fromZ85(text string) ([]byte, error) {
	ascii := strings.Map(func(digit rune) rune {
		if i := strings.IndexRune(z85Digits, digit); i >= 0 {
			return '!' + rune(i)
		}
		return '~'
	}, text)
	return io.ReadAll(ascii85.NewDecoder(strings.NewReader(ascii)))
}

// file returns the place of a vector that is not inline.
func (v *deletionVector) file(root storage.Location) (storage.Location, error) {
	if v.StorageType == "p" {
		return locate(root, v.PathOrInline)
	}
	folder := max(len(v.PathOrInline)-uuidDigits, 0)
	id, err := fromZ85(v.PathOrInline[folder:])
	if err != nil || v.StorageType != "u" || len(id) != len(uuid.UUID{}) {
		return root, fmt.Errorf("%q names no deletion vector", v.id())
	}
	return root.Join(v.PathOrInline[:folder], "deletion_vector_"+uuid.UUID(id).String()+".bin"), nil
}

var errDamagedVector = errors.New("its deletion vector is damaged")

func (v *deletionVector) bytes(ctx context.Context, root storage.Location) (data []byte, err error) {
	if v.StorageType == "i" {
		return fromZ85(v.PathOrInline)
	}
	at, err := v.file(root)
	if err != nil {
		return nil, err
	} else if !root.Holds(at) { // grants are checked for data files only
		return nil, sqlerr.Unsupported("a deletion vector outside its table's folder")
	}
	offset, size := int64(1), int64(v.Size)
	if v.Offset != nil {
		offset = int64(*v.Offset)
	}
	if err := withFile(ctx, at, func(r *io.SectionReader) error {
		if offset < 0 || size < 0 || offset+size+8 > r.Size() {
			return errDamagedVector
		}
		data = make([]byte, size+8) // between its size and its checksum
		_, err := io.ReadFull(io.NewSectionReader(r, offset, size+8), data)
		return err
	}); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(data[4:4+size]) != binary.BigEndian.Uint32(data[4+size:]) {
		return nil, errDamagedVector
	}
	return data[4 : 4+size], nil
}

func (r record) DeletionsID() string { return r.add.DeletionVector.id() }

func (r record) Deletions(ctx context.Context) (deleted *roaring64.Bitmap, err error) {
	defer storage.BlameFile(&err)
	data, err := r.add.DeletionVector.bytes(ctx, r.table.log.root)
	if err != nil {
		return nil, err
	}
	// The library allocates for the count of buckets that follows the magic number.
	if len(data) < 12 || binary.LittleEndian.Uint32(data) != bitmapMagic || binary.LittleEndian.Uint64(data[4:]) > uint64(len(data)) {
		return nil, errDamagedVector
	}
	deleted = roaring64.New()
	if _, err := deleted.ReadFrom(bytes.NewReader(data[4:])); err != nil || int64(deleted.GetCardinality()) != r.add.DeletionVector.Cardinality {
		return nil, errDamagedVector
	}
	return deleted, nil
}
