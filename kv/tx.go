package kv

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// maxCount is the largest counter that JavaScript and Lua numbers hold exactly.
const maxCount = 1<<53 - 1

// Access is what a transaction saw of one key and what it leaves there.
type Access struct {
	Key     Key
	Stored  Entry // as read, expired or not
	Found   bool  // whether Stored exists
	Written bool  // whether the transaction replaces or deletes it
	Deleted bool
	Entry   Entry // the replacement, when Written and not Deleted

	guessed bool // to be absent, and not read
}

// Listing is a range that a transaction read, with what the Source returned for it.
type Listing struct {
	Range Range
	Items []Item
}

// Tx is one serializable transaction. It is not safe for concurrent use.
//
// An error that does not wrap ErrInvalid is final: every later call returns it and the transaction must not be committed.
type Tx struct {
	source   Source
	locks    *Locks
	holder   holder
	now      time.Time
	accesses []Access
	first    [1]Access
	index    map[Key]int // built once searching accesses would be slow
	listings []Listing
	err      error
	reusable bool
	odds     *Odds
	mayGuess bool
}

// Begin starts a transaction in tx, which must be unused. Every TTL in it is judged at now. The caller must call Release.
func (tx *Tx) Begin(source Source, locks *Locks, now time.Time) {
	tx.source, tx.locks, tx.now = source, locks, now
	tx.accesses = tx.first[:0]
}

// Release frees the locks. Call it once the writes are visible in the Source, or to abandon the transaction.
func (tx *Tx) Release() { tx.reusable = tx.locks.release(&tx.holder) }

// Reusable follows Release. It reports whether no other transaction knows of this one, so that its memory may be zeroed.
func (tx *Tx) Reusable() bool { return tx.reusable }

// AwaitRestart follows ErrRestart and Release. It returns when running the transaction again can make progress.
func (tx *Tx) AwaitRestart() { tx.locks.awaitVictor(&tx.holder) }

// Now is the transaction's clock. It does not move.
func (tx *Tx) Now() time.Time { return tx.now }

// Err returns the final error, if there was one.
func (tx *Tx) Err() error { return tx.err }

// Accesses lists the keys touched, in order of first touch.
func (tx *Tx) Accesses() []Access { return tx.accesses }

// Listings lists the ranges read.
func (tx *Tx) Listings() []Listing { return tx.listings }

// DiscardWrites forgets every write so far. The locks and reads stay.
func (tx *Tx) DiscardWrites() {
	for i := range tx.accesses {
		a := &tx.accesses[i]
		a.Written, a.Deleted, a.Entry = false, false, Entry{}
	}
}

// Lock takes a key's lock without reading it, for things kept outside the stores.
func (tx *Tx) Lock(key Key) error { return tx.lock(key, false) }

func (tx *Tx) lock(key Key, prefix bool) error {
	if tx.err == nil {
		tx.err = tx.locks.acquire(&tx.holder, key, prefix)
	}
	return tx.err
}

// Get returns the key's live entry, as this transaction sees it.
func (tx *Tx) Get(key Key) (entry Entry, found bool, err error) {
	a, err := tx.touch(key)
	if err != nil {
		return Entry{}, false, err
	}
	entry, found = a.live(tx.now)
	return entry, found, nil
}

// Put stores an entry and keeps entry.Value, which the caller must not change.
func (tx *Tx) Put(key Key, entry Entry) error {
	if len(entry.Value) > MaxValueSize && !IsSystem(key.Store) {
		return fmt.Errorf("%w: the value of %.60q is %d bytes and the limit is %d", ErrInvalid, key.Name, len(entry.Value), MaxValueSize)
	}
	a, err := tx.touch(key)
	if err == nil {
		a.Written, a.Deleted, a.Entry = true, false, entry
	}
	return err
}

// Delete removes a key and reports whether it was live.
func (tx *Tx) Delete(key Key) (found bool, err error) {
	a, err := tx.touch(key)
	if err != nil {
		return false, err
	}
	_, found = a.live(tx.now)
	a.Written, a.Deleted, a.Entry = a.Found, a.Found, Entry{}
	return found, nil
}

// Incr adds to a counter and returns the new count. The ttl (zero: none) and owner apply only when it creates the key.
func (tx *Tx) Incr(key Key, by int64, ttl time.Duration, owner ulid.ULID) (int64, error) {
	entry, found, err := tx.Get(key)
	if err != nil {
		return 0, err
	}
	var count int64
	if !found {
		entry = Entry{Owner: owner, Expires: tx.Expiry(ttl)}
	} else if count, err = strconv.ParseInt(string(bytes.TrimSpace(entry.Value)), 10, 64); err != nil {
		return 0, fmt.Errorf("%w: cannot increment %.60q: its value is not a whole number", ErrInvalid, key.Name)
	}
	if !isExact(count) || !isExact(by) || !isExact(count+by) {
		return 0, fmt.Errorf("%w: cannot increment %.60q: the count would pass 2^53", ErrInvalid, key.Name)
	}
	entry.Value = strconv.AppendInt(nil, count+by, 10)
	return count + by, tx.Put(key, entry)
}

func isExact(n int64) bool { return -maxCount <= n && n <= maxCount }

// Expiry is the Expires of an entry written now that lives for ttl. A zero ttl never expires.
func (tx *Tx) Expiry(ttl time.Duration) time.Time {
	if ttl == 0 {
		return time.Time{}
	}
	return tx.now.Add(ttl)
}

// List returns live entries in name order, this transaction's writes included. It locks the whole prefix.
func (tx *Tx) List(r Range) ([]Item, error) {
	if err := tx.lock(Key{r.Store, r.Prefix}, true); err != nil {
		return nil, err
	}
	written := map[string]*Access{}
	for i := range tx.accesses {
		if a := &tx.accesses[i]; a.Written && r.Holds(a.Key) {
			written[a.Key.Name] = a
		}
	}
	wider := r
	wider.Limit += len(written)
	stored, err := tx.source.Entries(wider, tx.now)
	if err != nil {
		tx.err = err
		return nil, err
	}
	tx.listings = append(tx.listings, Listing{wider, stored})
	items := slices.DeleteFunc(slices.Clone(stored), func(item Item) bool { return written[item.Name] != nil })
	for name, a := range written {
		if entry, live := a.live(tx.now); live {
			items = append(items, Item{name, entry})
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Name, b.Name) })
	return items[:min(len(items), r.Limit)], nil
}

func (a *Access) live(now time.Time) (Entry, bool) {
	entry, exists := a.Stored, a.Found
	if a.Written {
		entry, exists = a.Entry, !a.Deleted
	}
	if !exists || !entry.LiveAt(now) {
		return Entry{}, false
	}
	return entry, true
}

// touch locks and reads a key the first time, and returns its record, which is valid until the next touch.
func (tx *Tx) touch(key Key) (*Access, error) {
	if tx.err != nil {
		return nil, tx.err
	}
	if at := tx.find(key); at >= 0 {
		return &tx.accesses[at], nil
	}
	if err := key.check(); err != nil {
		return nil, err
	}
	if err := tx.lock(key, false); err != nil {
		return nil, err
	}
	a := Access{Key: key}
	if tx.err = tx.read(&a); tx.err != nil {
		return nil, tx.err
	}
	if tx.index != nil {
		tx.index[key] = len(tx.accesses)
	}
	tx.accesses = append(tx.accesses, a)
	return &tx.accesses[len(tx.accesses)-1], nil
}

func (tx *Tx) find(key Key) int {
	const searchable = 16
	if len(tx.accesses) <= searchable {
		return slices.IndexFunc(tx.accesses, func(a Access) bool { return a.Key == key })
	}
	if tx.index == nil {
		tx.index = make(map[Key]int, 2*searchable)
		for i := range tx.accesses {
			tx.index[tx.accesses[i].Key] = i
		}
	}
	if at, found := tx.index[key]; found {
		return at
	}
	return -1
}
