package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// OpenBlocks implements FS. Where the file system says that it can, each write goes straight to the disk and returns once
// it is durable. That takes a third of the processor time of a cached write and a sync.
func (o OS) OpenBlocks(path string) (File, error) {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_DIOALIGN, &stat) != nil || stat.Mask&unix.STATX_DIOALIGN == 0 ||
		stat.Dio_offset_align == 0 || max(stat.Dio_offset_align, stat.Dio_mem_align) > BlockSize {
		return o.OpenFile(path, os.O_RDWR)
	}
	file, err := os.OpenFile(path, os.O_RDWR|unix.O_DIRECT|unix.O_DSYNC, FileMode)
	if err != nil {
		return nil, err
	}
	return &directFile{osFile: osFile{file}}, nil
}

type directFile struct {
	osFile
	truncated bool // since the last Sync
}

func (f *directFile) Truncate(size int64) error {
	f.truncated = true
	return f.osFile.Truncate(size)
}

func (f *directFile) Sync() error {
	if !f.truncated {
		return nil
	}
	f.truncated = false
	return f.osFile.Sync()
}

// Prefetch asks for part of a file to be read into the kernel's cache, without waiting for it.
func Prefetch(file File, offset, size int64) {
	if opened, ok := file.(osFile); ok {
		_ = unix.Fadvise(int(opened.Fd()), offset, size, unix.FADV_WILLNEED) // only advice
	}
}
