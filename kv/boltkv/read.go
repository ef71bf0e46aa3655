package boltkv

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/kv/runs"
)

var (
	keysBucket   = []byte("keys")
	expiryBucket = []byte("expiry")
)

// Create makes the package's buckets in a new database.
func Create(tx *bbolt.Tx) error {
	_, keysErr := tx.CreateBucket(keysBucket)
	_, expiryErr := tx.CreateBucket(expiryBucket)
	return errors.Join(keysErr, expiryErr)
}

// Get returns the encoded entry, valid until the transaction ends, or nil.
func Get(tx *bbolt.Tx, key kv.Key) ([]byte, error) {
	name := []byte(key.Name)
	return Unseal(name, tableOf(tx, key.Store).Get(name))
}

func tableOf(tx *bbolt.Tx, store string) runs.Table {
	return runs.Table{Bucket: tx.Bucket(keysBucket).Bucket([]byte(store))}
}

// Stores returns the bucket that holds a runs.Table of sealed entries for each store.
func Stores(tx *bbolt.Tx) *bbolt.Bucket { return tx.Bucket(keysBucket) }

// Counts returns the number of keys in each store.
func Counts(tx *bbolt.Tx) (map[string]int64, error) {
	counts := map[string]int64{}
	stores := tx.Bucket(keysBucket)
	return counts, stores.ForEachBucket(func(name []byte) error {
		counts[string(name)] = int64(stores.Bucket(name).Sequence())
		return nil
	})
}

// Page is writes in name order, from the start of a range. One as long as the range's Limit may have more behind it.
type Page []write

type write struct {
	name  []byte
	entry []byte // nil: deleted
}

// firstName is the lowest name that the range can hold.
func firstName(r kv.Range) []byte { return []byte(max(r.Prefix, r.After+"\x00")) }

// Merge lists the live entries at the start of a range, given the layers' pages for it, newest layer first.
// Deleted and expired keys use up the Limit too, so unless next is empty, the range goes on after that name.
func Merge(tx *bbolt.Tx, r kv.Range, now time.Time, layers []Page) (items []kv.Item, next string, err error) {
	stored, err := storedPage(tx, r)
	if err != nil {
		return nil, "", err
	}
	writes := slices.Concat(append(layers, stored)...)
	slices.SortStableFunc(writes, func(a, b write) int { return bytes.Compare(a.name, b.name) })
	writes = slices.CompactFunc(writes, func(a, b write) bool { return bytes.Equal(a.name, b.name) })
	if len(writes) >= r.Limit {
		writes = writes[:r.Limit]
		next = string(writes[r.Limit-1].name)
	}
	for _, w := range writes {
		if isLive(w.entry, now) {
			entry, err := Decode(w.entry)
			if err != nil {
				return nil, "", err
			}
			items = append(items, kv.Item{Name: string(w.name), Entry: entry})
		}
	}
	return items, next, nil
}

func storedPage(tx *bbolt.Tx, r kv.Range) (Page, error) {
	var page Page
	prefix := []byte(r.Prefix)
	for name, sealed := range tableOf(tx, r.Store).From(firstName(r)) {
		if len(page) == r.Limit || !bytes.HasPrefix(name, prefix) {
			break
		}
		entry, err := Unseal(name, sealed)
		if err != nil {
			return nil, err
		}
		page = append(page, write{name, entry})
	}
	return page, nil
}
