package runs

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"sort"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv/arena"
)

// Size is the most bytes in a run, with its key.
type Size int

// bbolt puts from two to four large values in a leaf, whatever their size. These sizes fill its page of 4 KiB.
const (
	Unpacked    Size = 0    // every entry stands alone
	QuarterPage Size = 1000 // for a table that grows everywhere
	HalfPage    Size = 2020 // for one that grows at its end
)

// splitFill is how full bbolt leaves a page that it splits: three runs of a QuarterPage, or two of a HalfPage. A page left
// fuller would soon split again, each time shedding a few small entries into a page of their own.
const splitFill = 0.75

// Editor changes a table in one pass, from low keys to high. It rewrites each run that it touches.
type Editor struct {
	bucket *bbolt.Bucket
	cursor *bbolt.Cursor
	size   int
	err    error

	old       run    // the run that is being rewritten
	passed    int    // of its entries
	stale     []byte // its key, until that has been overwritten or deleted
	following []byte // the bucket's key after it
	atEnd     bool   // the bucket has nothing more

	data    []byte      // keys and values that are still to be written
	ends    []int       // of each of them
	written arena.Arena // bbolt needs the values until it commits
}

// Edit returns an editor that makes runs of up to a size.
func (t Table) Edit(size Size) *Editor {
	t.Bucket.FillPercent = splitFill
	return &Editor{bucket: t.Bucket, cursor: t.Bucket.Cursor(), size: int(size), ends: []int{0}}
}

// Take removes a key, which must be above all that were taken before, and returns the value that it had, or nil.
func (e *Editor) Take(key []byte) []byte {
	if e.passBelow(key); e.passed == e.old.count && !e.atEnd {
		e.open(key)
		e.passBelow(key)
	}
	if e.passed == e.old.count || !bytes.Equal(e.old.key(e.passed), key) {
		return nil
	}
	e.passed++
	return e.old.value(e.passed - 1)
}

// passBelow keeps the old entries below a key, or with nil all of them.
func (e *Editor) passBelow(key []byte) {
	for ; e.passed < e.old.count; e.passed++ {
		next := e.old.key(e.passed)
		if key != nil && bytes.Compare(next, key) >= 0 {
			return
		}
		e.Put(next, e.old.value(e.passed))
	}
}

// open starts on the run that a key belongs in. What is still to be written goes on into it if nothing lies between.
func (e *Editor) open(key []byte) {
	found, value := e.cursor.Seek(key)
	next, adjacent := parse(found, value), bytes.Equal(found, e.following)
	next.checkOrder()
	e.following = found
	if next.ends == nil && len(found)+len(value) >= e.size && !bytes.Equal(found, key) {
		next = run{} // it would stand alone again
	} else {
		e.following, _ = e.cursor.Next()
	}
	if !adjacent {
		e.flush()
	}
	e.dropStale()
	e.old, e.passed, e.stale, e.atEnd = next, 0, next.last, found == nil
}

// Put stores a copy of a value under the key that was last taken.
func (e *Editor) Put(key, value []byte) {
	e.data = append(append(e.data, key...), value...)
	e.ends = append(e.ends, len(e.data)-len(value), len(e.data))
	for e.waiting() > 0 && e.sizeOf(e.waiting()) > 2*e.size {
		e.write(e.size)
	}
}

// Close writes what is left, and returns the first error of any write.
func (e *Editor) Close() error {
	e.passBelow(nil)
	e.flush()
	e.dropStale()
	return e.err
}

func (e *Editor) dropStale() {
	if e.stale != nil {
		e.err = cmp.Or(e.err, e.bucket.Delete(e.stale))
	}
}

// flush splits a run that has outgrown its size in halves, which leaves both room to grow, unless it ends the table.
func (e *Editor) flush() {
	if whole := e.sizeOf(e.waiting()); whole > e.size && e.waiting() > 0 && !e.atEnd {
		e.write(min(whole*3/5, e.size))
	}
	for e.waiting() > 0 {
		e.write(e.size)
	}
}

func (e *Editor) waiting() int { return len(e.ends) / 2 }

// sizeOf is the Size of a run of the first entries that wait.
func (e *Editor) sizeOf(count int) int {
	if count == 0 {
		return 0
	}
	return len(e.key(count-1)) + headerSize + count*endsSize + e.ends[2*count]
}

func (e *Editor) key(i int) []byte { return e.data[e.ends[2*i]:e.ends[2*i+1]] }

// write stores as many of the waiting entries as fit in a size, and at least one.
func (e *Editor) write(size int) {
	count := max(sort.Search(e.waiting(), func(i int) bool { return e.sizeOf(i+1) > size }), 1)
	key, end := e.key(count-1), e.ends[2*count]
	var value []byte
	if count == 1 {
		value = e.written.Bytes(arena.Add(&e.written, e.data[len(key):end]))
	} else {
		_, value = e.written.Alloc(e.sizeOf(count) - len(key))
		value = binary.LittleEndian.AppendUint16(append(value[:0], mark...), uint16(count))
		for _, end := range e.ends[1 : 2*count+1] {
			value = binary.LittleEndian.AppendUint16(value, uint16(end))
		}
		value = append(value, e.data[:end]...)
	}
	if bytes.Equal(key, e.stale) {
		e.stale = nil
	}
	e.err = cmp.Or(e.err, e.bucket.Put(key, value))

	e.data = append(e.data[:0], e.data[end:]...)
	e.ends = append(e.ends[:0], e.ends[2*count:]...)
	for i := range e.ends {
		e.ends[i] -= end
	}
}
