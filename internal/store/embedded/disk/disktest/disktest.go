// Package disktest is a disk that can fail and lose power.
//
// The real files stand for the kernel's cache. Beside them the Disk keeps what has been synced and what is still on its
// way, and Cut replaces the files with one of the things that the platters could then hold.
package disktest

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/hookonce/hookonce/internal/store/embedded/disk"
)

// Disk is a disk.FS that is safe for concurrent use. Use it only on files that it made. Folders are taken to be durable,
// and what a library writes through Commit to be atomic.
type Disk struct {
	// SkipSync and SkipSyncDir make those calls do nothing, to show that a test depends on them.
	SkipSync, SkipSyncDir bool

	mu         sync.Mutex
	random     *rand.Rand
	names      map[string]*inode // as programs see them
	durable    map[string]*inode
	pending    []nameChange
	operations int
	failFrom   int
	failTo     int
	failures   int
	space      *disk.Space
}

// nameChange creates (no from), removes (no to) or renames.
type nameChange struct {
	from, to string
	file     *inode
}

// New returns a disk whose losses follow from the seed.
func New(seed uint64) *Disk {
	return &Disk{random: rand.New(rand.NewPCG(seed, 0)), names: map[string]*inode{}, durable: map[string]*inode{}}
}

// Forever, as a count for Fail, is a machine that has stopped.
const Forever = 1 << 30

// Fail makes count operations fail, after skip more have succeeded. Whatever writes, syncs or changes a name is one.
func (d *Disk) Fail(skip, count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failFrom, d.failTo = d.operations+skip, d.operations+skip+count
}

// Heal ends the failures.
func (d *Disk) Heal() { d.Fail(0, 0) }

// Operations is the number of operations so far.
func (d *Disk) Operations() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.operations
}

// Failures is the number of operations that have failed.
func (d *Disk) Failures() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failures
}

// SetSpace sets what Space reports.
func (d *Disk) SetSpace(space disk.Space) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.space = &space
}

// operate counts an operation, and returns its failure if it is to have one. The caller holds d.mu.
func (d *Disk) operate(name, path string) error {
	at := d.operations
	d.operations++
	if at < d.failFrom || at >= d.failTo {
		return nil
	}
	d.failures++
	return &fs.PathError{Op: name, Path: path, Err: syscall.EIO}
}

// halfDone reports whether a failing operation takes some effect. Only the first of a run of failures can.
func (d *Disk) halfDone() bool { return d.operations-1 == d.failFrom && d.random.IntN(2) == 0 }

// OpenFile implements disk.FS.
func (d *Disk) OpenFile(path string, flag int) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if flag&(os.O_CREATE|os.O_TRUNC) != 0 {
		if err := d.operate("create", path); err != nil {
			return nil, err
		}
	}
	cached, err := os.OpenFile(path, flag, disk.FileMode)
	if err != nil {
		return nil, err
	}
	node := d.inode(path)
	if flag&os.O_TRUNC != 0 {
		node.pending = append(node.pending, change{truncate: true})
	}
	return &file{cached, d, node}, nil
}

// OpenBlocks implements disk.FS.
func (d *Disk) OpenBlocks(path string) (disk.File, error) { return d.OpenFile(path, os.O_RDWR) }

func (d *Disk) inode(path string) *inode {
	if d.names[path] == nil {
		d.names[path] = &inode{}
		d.pending = append(d.pending, nameChange{to: path, file: d.names[path]})
	}
	return d.names[path]
}

// Rename implements disk.FS.
func (d *Disk) Rename(from, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.operate("rename", from); err != nil {
		return err
	}
	d.capture(to)
	if err := os.Rename(from, to); err != nil {
		return err
	}
	d.changeName(nameChange{from, to, d.names[from]})
	return nil
}

// Remove implements disk.FS.
func (d *Disk) Remove(path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.operate("remove", path); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	d.changeName(nameChange{from: path})
	return nil
}

func (d *Disk) changeName(c nameChange) {
	c.apply(d.names)
	d.pending = append(d.pending, c)
}

func (c nameChange) apply(names map[string]*inode) {
	delete(names, c.from)
	if c.to != "" {
		names[c.to] = c.file
	}
}

// ReadDir implements disk.FS.
func (d *Disk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// SyncDir implements disk.FS.
func (d *Disk) SyncDir(path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.operate("sync", path); err != nil || d.SkipSyncDir {
		return err
	}
	var elsewhere []nameChange
	for _, c := range d.pending {
		if filepath.Dir(c.from) == path || filepath.Dir(c.to) == path {
			c.apply(d.durable)
		} else {
			elsewhere = append(elsewhere, c)
		}
	}
	d.pending = elsewhere
	return nil
}

// Commit implements disk.FS. One that fails may have happened all the same.
func (d *Disk) Commit(path string, write func() error) error {
	d.mu.Lock()
	failure := d.operate("commit", path)
	skipped := failure != nil && !d.halfDone()
	d.mu.Unlock()
	if skipped {
		return failure
	}
	err := write()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inode(path).atomic = true
	if failure != nil {
		return failure
	}
	return err
}

// capture notes what a library has written to a file.
func (d *Disk) capture(path string) {
	if node := d.names[path]; node != nil && node.atomic {
		node.synced, _ = os.ReadFile(path) // the library's owner may have deleted it
	}
}

// Space implements disk.FS.
func (d *Disk) Space(path string) (disk.Space, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.space != nil {
		return *d.space, nil
	}
	return disk.OS{}.Space(path)
}

// Cut is a loss of power and its return. Of what was not synced, any part is kept. Every file must be closed.
func (d *Disk) Cut() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for path := range d.names {
		d.capture(path)
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	odds := []float64{0, 0.5, 0.5, 0.9, 1}[d.random.IntN(5)]
	arrives := func() bool { return d.random.Float64() < odds }
	for _, c := range d.pending {
		if arrives() {
			c.apply(d.durable)
		}
	}
	d.pending, d.names, d.failTo = nil, map[string]*inode{}, 0
	for _, path := range slices.Sorted(maps.Keys(d.durable)) {
		old := d.durable[path]
		node := &inode{synced: old.after(arrives), atomic: old.atomic}
		d.names[path], d.durable[path] = node, node
		if err := os.WriteFile(path, node.synced, disk.FileMode); err != nil {
			return err
		}
	}
	return nil
}
