package runs

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv/arena"
)

// PackedSize is the size of a full run. bbolt puts at least two values on a page, and two of these fit in 4 KiB.
const PackedSize = 1990

// Editor changes a table in one pass, from low keys to high. It rewrites each run that it touches.
type Editor struct {
	table   Table
	cursor  *bbolt.Cursor
	maxSize int
	err     error

	old       run    // the run that is being rewritten
	passed    int    // of its entries
	following []byte // the bucket's key after it
	atEnd     bool   // the bucket has nothing more

	keys, ends, values []byte      // the run that is being made
	written            arena.Arena // bbolt needs the values until it commits
}

// Edit returns an editor that makes runs of up to maxSize bytes; with zero, every entry that it writes stands alone.
func (t Table) Edit(maxSize int) *Editor {
	t.Bucket.FillPercent = 1
	return &Editor{table: t, cursor: t.Bucket.Cursor(), maxSize: maxSize}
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
	for ; e.passed < e.old.count && (key == nil || bytes.Compare(e.old.key(e.passed), key) < 0); e.passed++ {
		e.Put(e.old.key(e.passed), e.old.value(e.passed))
	}
}

// open takes the run that a key belongs in out of the bucket. The run being made goes on into it if nothing lies between.
func (e *Editor) open(key []byte) {
	found, value := e.cursor.Seek(key)
	adjacent := bytes.Equal(found, e.following)
	if e.old, e.passed, e.atEnd = e.table.parse(found, value), 0, found == nil; !e.atEnd {
		e.following, _ = e.cursor.Next()
		e.err = cmp.Or(e.err, e.table.Bucket.Delete(found))
	}
	if !adjacent {
		e.flush()
	}
}

// Put stores a copy of a value under the key that was last taken.
func (e *Editor) Put(key, value []byte) {
	if 2+len(e.keys)+len(e.ends)+len(e.values)+len(key)+2+len(value) > e.maxSize {
		e.flush()
	}
	e.keys, e.values = append(e.keys, key...), append(e.values, value...)
	e.ends = binary.LittleEndian.AppendUint16(e.ends, uint16(len(e.values))) // a value too large for this stands alone
}

func (e *Editor) flush() {
	count, width := len(e.ends)/2, e.table.Width
	switch {
	case count == 1:
		e.err = cmp.Or(e.err, e.table.Bucket.Put(e.keys, e.written.Bytes(arena.Add(&e.written, e.values))))
	case count > 1:
		_, value := e.written.Alloc(2 + len(e.keys) + len(e.ends) + len(e.values))
		value = binary.LittleEndian.AppendUint16(value[:0], uint16(count))
		value = append(append(append(value, e.keys...), e.ends...), e.values...)
		e.err = cmp.Or(e.err, e.table.Bucket.Put(append(e.keys[len(e.keys)-width:], 0), value))
	}
	e.keys, e.ends, e.values = e.keys[:0], e.ends[:0], e.values[:0]
}

// Close writes what is left, and returns the first error of any write.
func (e *Editor) Close() error {
	e.passBelow(nil)
	e.flush()
	return e.err
}
