package disk

import "unsafe"

// BlockSize is the unit in which a file from OpenBlocks is written.
const BlockSize = 4096

// WholeBlocks rounds a size up to a multiple of BlockSize.
func WholeBlocks(size int64) int64 { return (size + BlockSize - 1) &^ (BlockSize - 1) }

// NewBlocks returns zeros that start at a multiple of BlockSize in memory, as a disk needs to read them directly.
func NewBlocks(size int64) []byte {
	room := make([]byte, size+BlockSize)
	skip := -uintptr(unsafe.Pointer(&room[0])) % BlockSize
	return room[skip:][:size]
}
