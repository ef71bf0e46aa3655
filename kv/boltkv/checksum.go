package boltkv

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// bbolt has no checksum on its data pages, so values end in a CRC-32C of their key and themselves.
const checksumSize = 4

// ErrChecksum reports a stored value or key that has changed by itself.
var ErrChecksum = errors.New("a stored value fails its checksum")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// AppendSealed appends a value as it is to be stored under the key.
func AppendSealed(dst, key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, value...), checksum(key, value))
}

// Unseal checks a stored value and returns it without its checksum. Nil stays nil.
func Unseal(key, stored []byte) ([]byte, error) {
	if stored == nil {
		return nil, nil
	}
	end := len(stored) - checksumSize
	if end < 0 || binary.LittleEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil, ErrChecksum
	}
	return stored[:end], nil
}
