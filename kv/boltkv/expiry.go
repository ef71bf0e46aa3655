package boltkv

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/wire"
)

const (
	// An expiry entry is keyed by Unix second and a sequence number. Its value is a store's name and then key names.
	maxExpiryValue = 64 << 10
	// sweepBytes bounds the names that one Sweep takes on. Many at once share the pages that they rewrite.
	sweepBytes = 4 << 20
)

// sweepTime rounds an expiry up by about a sixteenth of the time left, and an hour at most, so that keys are listed in groups.
func sweepTime(expires, now time.Time) int64 {
	left := max(expires.Unix()-now.Unix(), 0)
	step := int64(1) << min(bits.Len64(uint64(left/32)), 12)
	return (expires.Unix()/step + 1) * step
}

func indexExpiry(tx *bbolt.Tx, store string, expiring map[int64][][]byte) error {
	index := tx.Bucket(expiryBucket)
	for at, names := range expiring {
		for len(names) > 0 {
			c := wire.Writer(nil)
			c.String(&store)
			for len(names) > 0 && len(c.Output()) < maxExpiryValue {
				c.Bytes(&names[0])
				names = names[1:]
			}
			sequence, err := index.NextSequence()
			if err != nil {
				return err
			}
			key := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(at)), sequence)
			if err := index.Put(key, c.Output()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Sweep deletes a bounded number of expired keys, and reports whether it found any to look at.
func Sweep(view Transact, w Writer, now time.Time) (swept bool, err error) {
	var listings [][]byte
	byStore := map[string][][]byte{}
	err = view(func(tx *bbolt.Tx) error {
		cursor, size := tx.Bucket(expiryBucket).Cursor(), 0
		for key, value := cursor.First(); key != nil && size < sweepBytes; key, value = cursor.Next() {
			if int64(binary.BigEndian.Uint64(key)) > now.Unix() {
				break
			}
			listings, size = append(listings, bytes.Clone(key)), size+len(value)
			var store string
			c := wire.Reader(bytes.Clone(value))
			for c.String(&store); c.More(); {
				var name []byte
				c.Bytes(&name)
				byStore[store] = append(byStore[store], name)
			}
			if c.Err() != nil {
				return c.Err()
			}
		}
		return nil
	})
	if err != nil || len(listings) == 0 {
		return false, err
	}
	for store, names := range byStore {
		slices.SortFunc(names, bytes.Compare)
		err := editStore(w, store, slices.CompactFunc(names, bytes.Equal), func(e *storeEdit, name []byte) {
			stored := e.take(name)
			// A damaged entry stays, for verify to report.
			if entry, err := Unseal(name, stored); err != nil || isLive(entry, now) {
				e.put(name, stored)
			}
		})
		if err != nil {
			return false, err
		}
	}
	return true, w.Update(func(tx *bbolt.Tx) error {
		for _, key := range listings {
			if err := tx.Bucket(expiryBucket).Delete(key); err != nil {
				return err
			}
		}
		return nil
	})
}
