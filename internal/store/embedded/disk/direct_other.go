//go:build !linux

package disk

import "os"

// OpenBlocks implements FS.
func (o OS) OpenBlocks(path string) (File, error) { return o.OpenFile(path, os.O_RDWR) }

// Prefetch does nothing: what was written is in the kernel's cache already.
func Prefetch(File, int64, int64) {}
