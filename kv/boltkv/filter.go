package boltkv

import (
	"hash/maphash"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv"
)

const (
	// At 12 bits for each key, about one look-up in a hundred for a new key still goes to bbolt.
	keysPerWord = 5
	// The filter takes 2 MiB to 16 MiB. Past ten million keys it is just as safe, and saves less.
	minFilterWords = 1 << 18
	maxFilterWords = 1 << 21
)

// Filter is a Bloom filter of the keys in bbolt. Most webhooks bring a new key, and it spares them the look-up.
// A nil Filter rules nothing out. MayHold is safe beside the one goroutine that folds.
type Filter struct {
	seed  maphash.Seed
	words []uint64
	added int
}

// NewFilter reads every stored key, of which there are about count. Nothing may write to bbolt meanwhile.
func NewFilter(tx *bbolt.Tx, count int64) (*Filter, error) {
	words := min(max(2*count/keysPerWord, minFilterWords), maxFilterWords)
	f := &Filter{seed: maphash.MakeSeed(), words: make([]uint64, words)}
	stores := tx.Bucket(keysBucket)
	return f, stores.ForEachBucket(func(store []byte) error {
		salt := maphash.Bytes(f.seed, store)
		for name := range tableOf(tx, string(store)).From(nil) {
			word, bits := f.place(salt, maphash.Bytes(f.seed, name))
			*word |= bits
			f.added++
		}
		return nil
	})
}

// Worn reports whether a new filter for count keys would do much better. Deleted keys never leave one.
func (f *Filter) Worn(count int64) bool {
	return f == nil || f.added > keysPerWord*len(f.words) && (len(f.words) < maxFilterWords || int64(f.added) > 2*count)
}

// MayHold is false only for a key that is not in bbolt.
func (f *Filter) MayHold(key kv.Key) bool {
	if f == nil {
		return true
	}
	word, bits := f.place(maphash.String(f.seed, key.Store), maphash.String(f.seed, key.Name))
	return atomic.LoadUint64(word)&bits == bits
}

// add must come before the key is written.
func (f *Filter) add(store string, name []byte) {
	if f == nil {
		return
	}
	if word, bits := f.place(maphash.String(f.seed, store), maphash.Bytes(f.seed, name)); atomic.OrUint64(word, bits)&bits != bits {
		f.added++
	}
}

// place gives a key five bits of one word, so that a look-up costs one cache miss.
func (f *Filter) place(storeHash, nameHash uint64) (word *uint64, bits uint64) {
	hash := 3*storeHash + nameHash
	for shift := 0; shift < 30; shift += 6 {
		bits |= 1 << (hash >> shift & 63)
	}
	return &f.words[(hash>>32)*uint64(len(f.words))>>32], bits
}
