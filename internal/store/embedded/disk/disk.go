// Package disk is the few file operations that the embedded store's durability rests on, behind an interface so that tests
// can fail them and cut the power.
package disk

import (
	"io"
	"io/fs"
	"os"
)

// Files and folders are private to the user, since they hold payloads and credentials.
const (
	FileMode   fs.FileMode = 0o600
	FolderMode fs.FileMode = 0o700
)

// FS is a file system. Creating, renaming and removing are durable only after SyncDir.
type FS interface {
	// OpenFile takes the flags of os.OpenFile.
	OpenFile(path string, flag int) (File, error)
	// OpenBlocks opens a file that is only written, in whole blocks, from memory that NewBlocks gave.
	OpenBlocks(path string) (File, error)
	Rename(from, to string) error
	Remove(path string) error
	ReadDir(path string) ([]fs.DirEntry, error)
	SyncDir(path string) error
	// Commit runs a durable write that a library makes to the file by itself.
	Commit(path string, write func() error) error
	// Space reports on the file system that holds the path.
	Space(path string) (Space, error)
}

// File is an open file. Writing and truncating are durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
	Stat() (fs.FileInfo, error)
}

// Space is a file system's size and what this user can still write to it, in bytes.
type Space struct{ Total, Free int64 }

// OS is the real file system.
type OS struct{}

type osFile struct{ *os.File }

// OpenFile implements FS.
func (OS) OpenFile(path string, flag int) (File, error) {
	file, err := os.OpenFile(path, flag, FileMode)
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// ReadDir implements FS.
func (OS) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// Commit implements FS.
func (OS) Commit(_ string, write func() error) error { return write() }
