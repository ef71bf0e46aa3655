package boltkv

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/kv/arena"
	"github.com/hookonce/hookonce/kv/runs"
)

// pagesPerTx bounds the pages that one transaction rewrites, each of which takes about 12 KiB of heap until it commits.
const pagesPerTx = 3000

// Transact runs fn in a transaction, as bbolt's View and Update do.
type Transact func(fn func(tx *bbolt.Tx) error) error

// Writer is how entries get into bbolt.
type Writer struct {
	Update Transact
	Runs   runs.Size
}

// Fold writes the layer into bbolt in name order, over as many transactions as keep memory bounded. Doing so again after an
// interruption is harmless. Entries that have expired by now are not written. The filter, if there is one, is told of
// every key.
func (l *Layer) Fold(w Writer, filter *Filter, now time.Time) error {
	var sealed []byte
	for store, s := range l.stores {
		for _, slot := range s.slots { // in a loop of its own, the filter's cache misses overlap
			if slot.entry.Len() > 0 {
				filter.add(store, l.bytes.Bytes(slot.name))
			}
		}
		err := editStore(w, store, l.inNameOrder(s.slots), func(e *storeEdit, next rankedSlot) {
			name, entry := l.bytes.Bytes(next.name), l.bytes.Bytes(next.entry)
			old, expires := e.take(name), expiryOf(entry)
			if entry == nil || !(kv.Entry{Expires: expires}).LiveAt(now) {
				return
			}
			if !expires.IsZero() && (old == nil || !expires.Equal(expiryOf(old))) {
				at := sweepTime(expires, now)
				e.expiring[at] = append(e.expiring[at], name)
			}
			sealed = AppendSealed(sealed[:0], name, entry)
			e.put(name, sealed)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rankedSlot has the first eight bytes in which names differ, so that sorting seldom has to fetch a name.
type rankedSlot struct {
	rank        uint64
	name, entry arena.Span
}

func (l *Layer) inNameOrder(slots []slot) []rankedSlot {
	if len(slots) == 0 {
		return nil
	}
	shared := l.bytes.Bytes(slots[0].name)
	for _, slot := range slots {
		for name := l.bytes.Bytes(slot.name); !bytes.HasPrefix(name, shared); {
			shared = shared[:len(shared)-1]
		}
	}
	ranked := make([]rankedSlot, len(slots))
	for i, slot := range slots {
		var rank [8]byte
		copy(rank[:], l.bytes.Bytes(slot.name)[len(shared):])
		ranked[i] = rankedSlot{binary.BigEndian.Uint64(rank[:]), slot.name, slot.entry}
	}
	slices.SortFunc(ranked, func(a, b rankedSlot) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return bytes.Compare(l.bytes.Bytes(a.name), l.bytes.Bytes(b.name))
	})
	return ranked
}

// storeEdit changes one store within one transaction, and keeps its count and the expiry index in step.
type storeEdit struct {
	editor   *runs.Editor
	count    uint64
	expiring map[int64][][]byte // names, by when to look at them
}

// editStore takes items whose names rise.
func editStore[T any](w Writer, store string, items []T, edit func(*storeEdit, T)) error {
	for len(items) > 0 {
		err := w.Update(func(tx *bbolt.Tx) error {
			stores := tx.Bucket(keysBucket)
			bucket, err := stores.CreateBucketIfNotExists([]byte(store))
			if err != nil {
				return err
			}
			e := storeEdit{runs.Table{Bucket: bucket}.Edit(w.Runs), bucket.Sequence(), map[int64][][]byte{}}
			for done := 0; len(items) > 0 && (done%256 != 0 || pagesTouched(tx) < pagesPerTx); done++ {
				edit(&e, items[0])
				items = items[1:]
			}
			if err := e.editor.Close(); err != nil {
				return err
			}
			if e.count == 0 {
				return stores.DeleteBucket([]byte(store))
			}
			if err := bucket.SetSequence(e.count); err != nil {
				return err
			}
			return indexExpiry(tx, store, e.expiring)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func pagesTouched(tx *bbolt.Tx) int64 {
	stats := tx.Stats()
	return stats.GetNodeCount()
}

// take removes a key and returns its sealed entry, or nil.
func (e *storeEdit) take(name []byte) []byte {
	sealed := e.editor.Take(name)
	if sealed != nil {
		e.count--
	}
	return sealed
}

// put follows take.
func (e *storeEdit) put(name, sealed []byte) {
	e.count++
	e.editor.Put(name, sealed)
}
