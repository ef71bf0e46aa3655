package boltkv

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv/arena"
)

// pagesPerTx bounds the pages that one transaction rewrites, each of which takes about 12 KiB of heap until it commits.
const pagesPerTx = 3000

// Transact runs fn in a transaction, as bbolt's View and Update do.
type Transact func(fn func(tx *bbolt.Tx) error) error

// Fold writes the layer into bbolt in name order, over as many transactions as keep memory bounded. Doing so again after an
// interruption is harmless. Entries that have expired by now are not written. The filter, if there is one, is told of
// every key.
func (l *Layer) Fold(update Transact, filter *Filter, now time.Time) error {
	for store, s := range l.stores {
		err := editStore(update, store, l.inNameOrder(s.slots), func(e *storeEdit, next rankedSlot) error {
			w := write{l.bytes.Bytes(next.name), l.bytes.Bytes(next.entry)}
			if !isLive(w.entry, now) {
				return e.delete(w.name)
			}
			var old []byte
			if filter.add(store, w.name) {
				old = e.stored(w.name)
			}
			return e.put(w, old, now)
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
	bucket   *bbolt.Bucket
	cursor   *bbolt.Cursor
	count    uint64
	expiring map[int64][][]byte // names, by when to look at them
	sealed   arena.Arena
}

func editStore[T any](update Transact, store string, items []T, edit func(*storeEdit, T) error) error {
	for len(items) > 0 {
		err := update(func(tx *bbolt.Tx) error {
			stores := tx.Bucket(keysBucket)
			bucket, err := stores.CreateBucketIfNotExists([]byte(store))
			if err != nil {
				return err
			}
			bucket.FillPercent = 0.8
			e := storeEdit{bucket: bucket, cursor: bucket.Cursor(), count: bucket.Sequence(), expiring: map[int64][][]byte{}}
			for done := 0; len(items) > 0 && (done%256 != 0 || pagesTouched(tx) < pagesPerTx); done++ {
				if err := edit(&e, items[0]); err != nil {
					return err
				}
				items = items[1:]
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

// stored returns the name's sealed entry or nil, and leaves the cursor on it.
func (e *storeEdit) stored(name []byte) []byte {
	if found, entry := e.cursor.Seek(name); bytes.Equal(found, name) {
		return entry
	}
	return nil
}

func (e *storeEdit) put(w write, old []byte, now time.Time) error {
	if old == nil {
		e.count++
	}
	if expires := expiryOf(w.entry); !expires.IsZero() && !expires.Equal(expiryOf(old)) {
		at := sweepTime(expires, now)
		e.expiring[at] = append(e.expiring[at], w.name)
	}
	_, room := e.sealed.Alloc(len(w.entry) + checksumSize)
	return e.bucket.Put(w.name, AppendSealed(room[:0], w.name, w.entry))
}

func (e *storeEdit) delete(name []byte) error {
	if e.stored(name) == nil {
		return nil
	}
	e.count--
	return e.cursor.Delete()
}
