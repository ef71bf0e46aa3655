package embedded

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/disk"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv/boltkv"
	"github.com/hookonce/hookonce/kv/runs"
)

// The index's buckets, beside those of boltkv. Numbers in keys are big-endian.
var (
	metaBucket     = []byte("meta")     // formatKey; totalsKey, which has the journal position
	eventsBucket   = []byte("events")   // a runs.Table of ID → row
	listsBucket    = []byte("lists")    // a runs.Table of listItem keys for each class of each route, and for each queue
	postingsBucket = []byte("postings") // segment, sequence → the postings of payloads written to the segment
	historyBucket  = []byte("history")  // slot, route → counts

	formatKey = []byte("format")
	totalsKey = []byte("totals")
)

func createIndex(tx *bbolt.Tx) error {
	for _, name := range [][]byte{metaBucket, eventsBucket, listsBucket, postingsBucket, historyBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	meta := tx.Bucket(metaBucket)
	start := journal.Mark{Batch: journal.Start, Next: journal.Start.Offset}
	return errors.Join(boltkv.Create(tx), putFormat(tx, store.NewestFormat), meta.Put(totalsKey, newTotals().encode(start)))
}

// index is the bbolt file. Never take the engine's lock inside one of its transactions: the lock's holder may be opening
// another, which waits while bbolt remaps, which waits for the first.
type index struct {
	options *Options
	swap    sync.RWMutex // held for writing while the file is replaced
	db      *bbolt.DB
	damage  *damage
	latest  atomic.Int64 // the ID of the last transaction written
	// wedged is set by a panic that may have left bbolt's own locks held, after which any call could wait for ever.
	wedged atomic.Bool

	naming sync.RWMutex // held for writing while the file is replaced; unlike swap, never for long
	file   os.FileInfo
}

func (ix *index) open() error {
	db, err := openBolt(ix.options.indexPath(), ix.options, false)
	if err != nil {
		return err
	}
	file, err := os.Stat(ix.options.indexPath())
	if err != nil {
		return errors.Join(err, db.Close())
	}
	ix.db, ix.file = db, file
	ix.latest.Store(0)
	return nil
}

func openBolt(path string, o *Options, readOnly bool) (db *bbolt.DB, err error) {
	var file *os.File
	options := &bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType, ReadOnly: readOnly}
	options.OpenFile = func(path string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(path, flag, mode)
		return file, err
	}
	// Mapping more waits for every reader and holds up new ones. On Windows the mapping would set the file's size.
	if runtime.GOOS != "windows" {
		options.InitialMmapSize = int(min(max(o.MaxSize, 1<<30), 64<<30, math.MaxInt/2))
	}
	returned := false
	err = guard(func() (err error) {
		db, err = bbolt.Open(path, disk.FileMode, options)
		returned = true
		return err
	})
	if !returned && file != nil {
		disk.Unlock(file) // bbolt's mapping, which a panic leaks, would keep the lock
		_ = file.Close()  // nothing was written
	}
	_, refused := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		db.AllocSize = int(o.SegmentSize / 4)
		return db, nil
	case errors.Is(err, errIndexDamaged):
		return nil, err
	case refused, errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s: %w", indexFile, err)
	default:
		return nil, fmt.Errorf("%w: %s: %w", errIndexDamaged, indexFile, err)
	}
}

// guard turns a panic or a memory fault into an error. bbolt meets a page that makes no sense with one or the other.
func guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s: %v", errPageDamaged, indexFile, cause)
		}
	}()
	return read()
}

// errRolledBack reports a damaged meta page, which bbolt passes over for the one before without a word.
var errRolledBack = fmt.Errorf("%w: %s has lost its last change", errPageDamaged, indexFile)

func (ix *index) view(fn func(tx *bbolt.Tx) error) error {
	ix.swap.RLock()
	defer ix.swap.RUnlock()
	if ix.wedged.Load() {
		return ix.damage.toPages()
	}
	began, latest := false, ix.latest.Load()
	err := ix.damage.note(guard(func() error {
		return ix.db.View(func(tx *bbolt.Tx) error {
			if began = true; int64(tx.ID()) < latest {
				return errRolledBack
			}
			return fn(tx)
		})
	}))
	if !began && errors.Is(err, errPageDamaged) {
		ix.wedged.Store(true)
	}
	return unavailable(err)
}

// update is for the holder of Backend.upkeep, as are replace and close.
func (ix *index) update(fn func(tx *bbolt.Tx) error) error {
	if err := ix.damage.toPages(); err != nil {
		return err
	}
	var id int64
	err := ix.damage.note(ix.options.FS.Commit(ix.options.indexPath(), func() error {
		return guard(func() error {
			return ix.db.Update(func(tx *bbolt.Tx) error {
				if id = int64(tx.ID()); id <= ix.latest.Load() {
					return errRolledBack
				}
				return fn(tx)
			})
		})
	}))
	if err == nil {
		ix.latest.Store(id)
	} else if errors.Is(err, errPageDamaged) {
		ix.wedged.Store(true)
	}
	return err
}

func (ix *index) close() error {
	if !ix.wedged.Load() {
		return ix.db.Close()
	}
	closed := make(chan error, 1)
	go func() { closed <- ix.db.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(time.Second):
		return ix.damage.toPages()
	}
}

// replace puts another file with the same content in the index's place. After an error the index may be closed.
func (ix *index) replace(path string) error {
	ix.swap.Lock()
	defer ix.swap.Unlock()
	ix.naming.Lock()
	defer ix.naming.Unlock()
	if err := ix.db.Close(); err != nil {
		return err
	}
	err := ix.options.FS.Rename(path, ix.options.indexPath())
	if file, statErr := os.Stat(ix.options.indexPath()); statErr == nil {
		ix.file = file // whichever it is, a rebuild may open it
	}
	if err != nil {
		return err
	}
	return ix.open()
}

// usedBytes leaves out free pages, which are used again before the file grows.
func (ix *index) usedBytes() (used int64, err error) {
	err = ix.view(func(tx *bbolt.Tx) error {
		used = tx.Size() - int64(tx.DB().Stats().FreeAlloc)
		return nil
	})
	return used, err
}

// fileBytes leaves out the end of the file, which is sparse until it is used. It is zero for an index that cannot be read.
func (ix *index) fileBytes() (size int64) {
	_ = ix.view(func(tx *bbolt.Tx) error { size = tx.Size(); return nil })
	return size
}

// listItem is an event's place in a list: by due time in a queue, and by ID alone in a class.
type listItem struct {
	rank uint64
	id   event.ID
}

// inFlightRank keeps deliveries that are in flight at the far end of their queue.
const inFlightRank = math.MaxUint64

func rankAt(t time.Time) uint64 { return uint64(max(t.UnixMilli(), 0)) }

func (a listItem) compare(b listItem) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	return bytes.Compare(a.id[:], b.id[:])
}

func (a listItem) appendKey(dst []byte) []byte {
	return append(binary.BigEndian.AppendUint64(dst, a.rank), a.id[:]...)
}

func parseListItem(key []byte) listItem {
	return listItem{binary.BigEndian.Uint64(key), event.ID(key[8:])}
}

// listName names a class's list or, with a zero class, a queue.
type listName struct {
	route       string
	class       event.Class
	destination string
}

func queueList(q store.Queue) listName { return listName{route: q.Route, destination: q.Destination} }

func (n listName) key() []byte {
	c := wire.Writer(nil)
	c.String(&n.route)
	wire.Int(&c, &n.class)
	c.String(&n.destination)
	return c.Output()
}

func (n listName) table(tx *bbolt.Tx) runs.Table {
	return runs.Table{Bucket: tx.Bucket(listsBucket).Bucket(n.key())}
}

func eventsTable(tx *bbolt.Tx) runs.Table { return runs.Table{Bucket: tx.Bucket(eventsBucket)} }
