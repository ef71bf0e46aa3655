package kv_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/kv"
)

var now = time.UnixMilli(1_800_000_000_000)

// stored is a Source of one store.
type stored map[string]kv.Entry

func (s stored) Entry(key kv.Key) (kv.Entry, bool, error) {
	if key.Name == "unreadable" {
		return kv.Entry{}, false, errors.New("the disk is gone")
	}
	entry, found := s[key.Name]
	return entry, found, nil
}

func (s stored) Entries(r kv.Range, at time.Time) (items []kv.Item, _ error) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if r.Holds(key(name)) && s[name].LiveAt(at) && len(items) < r.Limit {
			items = append(items, kv.Item{Name: name, Entry: s[name]})
		}
	}
	return items, nil
}

func key(name string) kv.Key { return kv.Key{Store: "s", Name: name} }

func value(json string) kv.Entry { return kv.Entry{Value: []byte(json)} }

func begin(source kv.Source, locks *kv.Locks) *kv.Tx {
	var tx kv.Tx
	tx.Begin(source, locks, now)
	return &tx
}

func TestAKeyIsGoneAtItsExpiry(t *testing.T) {
	tx := begin(stored{"due": {Expires: now}, "later": {Expires: now.Add(time.Millisecond)}, "never": {}}, &kv.Locks{})
	for name, want := range map[string]bool{"due": false, "later": true, "never": true, "absent": false} {
		_, found, err := tx.Get(key(name))
		require.NoError(t, err)
		assert.Equal(t, want, found, name)
	}
}

func TestIncrSetsTTLAndOwnerOnlyWhenItCreates(t *testing.T) {
	tx := begin(stored{"expired": {Value: []byte("9"), Expires: now}}, &kv.Locks{})
	first, second := ulid.ULID{1}, ulid.ULID{2}
	count, err := tx.Incr(key("expired"), 2, time.Minute, first)
	require.NoError(t, err)
	assert.EqualValues(t, 2, count)
	count, err = tx.Incr(key("expired"), -5, time.Hour, second)
	require.NoError(t, err)
	assert.EqualValues(t, -3, count)
	entry, _, _ := tx.Get(key("expired"))
	assert.Equal(t, kv.Entry{Value: []byte("-3"), Expires: now.Add(time.Minute), Owner: first}, entry)
}

func TestBadInputIsRefusedAndLeavesTheTransactionUsable(t *testing.T) {
	tx := begin(stored{"text": value(`"a"`), "huge": value("9007199254740991")}, &kv.Locks{})
	_, notANumber := tx.Incr(key("text"), 1, 0, ulid.ULID{})
	_, inexact := tx.Incr(key("huge"), 1, 0, ulid.ULID{})
	for _, err := range []error{
		notANumber, inexact,
		tx.Put(key(""), value("1")),
		tx.Put(key(strings.Repeat("k", kv.MaxKeySize+1)), value("1")),
		tx.Put(key("big"), value(strings.Repeat("1", kv.MaxValueSize+1))),
		kv.CheckStoreName("$leases"),
	} {
		require.ErrorIs(t, err, kv.ErrInvalid)
	}
	require.NoError(t, tx.Put(key(strings.Repeat("k", kv.MaxKeySize)), value(strings.Repeat("1", kv.MaxValueSize))))
	require.NoError(t, tx.Err())
}

func TestAStorageErrorIsFinal(t *testing.T) {
	tx := begin(stored{}, &kv.Locks{})
	_, _, err := tx.Get(key("unreadable"))
	require.Error(t, err)
	assert.Equal(t, err, tx.Put(key("other"), value("1")))
	assert.Equal(t, err, tx.Err())
}

func TestListSeesOwnWritesAndStillFillsItsLimit(t *testing.T) {
	tx := begin(stored{"a1": value("1"), "a2": value("2"), "a4": value("4"), "a5": value("5"), "b": value("0")}, &kv.Locks{})
	_, err := tx.Delete(key("a1"))
	require.NoError(t, err)
	require.NoError(t, tx.Put(key("a3"), value("3")))
	items, err := tx.List(kv.Range{Store: "s", Prefix: "a", Limit: 3})
	require.NoError(t, err)
	assert.Equal(t, []kv.Item{{Name: "a2", Entry: value("2")}, {Name: "a3", Entry: value("3")}, {Name: "a4", Entry: value("4")}}, items)

	tx.DiscardWrites()
	items, err = tx.List(kv.Range{Store: "s", Prefix: "a", Limit: 1})
	require.NoError(t, err)
	assert.Equal(t, "a1", items[0].Name)
}

func TestWaitersGetAHotKeyInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks kv.Locks
		holder := begin(stored{}, &locks)
		require.NoError(t, holder.Lock(key("hot")))
		order := make(chan int, 5)
		for i := range cap(order) {
			go func() {
				tx := begin(stored{}, &locks)
				defer tx.Release()
				assert.NoError(t, tx.Lock(key("hot")))
				order <- i
			}()
			synctest.Wait()
		}
		assert.Empty(t, order)
		holder.Release()
		for i := range cap(order) {
			assert.Equal(t, i, <-order)
		}
	})
}

func TestTheTransactionThatWouldCloseACycleRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks kv.Locks
		first, second := begin(stored{}, &locks), begin(stored{}, &locks)
		require.NoError(t, first.Lock(key("a")))
		require.NoError(t, second.Lock(key("b1")))
		listed := make(chan error)
		go func() {
			_, err := first.List(kv.Range{Store: "s", Prefix: "b", Limit: 1})
			listed <- err
		}()
		synctest.Wait()
		require.ErrorIs(t, second.Lock(key("a")), kv.ErrRestart)
		second.Release()
		require.NoError(t, <-listed)

		time.AfterFunc(time.Second, first.Release)
		start := time.Now()
		second.AwaitRestart()
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestAListHoldsOffNewKeysUnderItsPrefixOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks kv.Locks
		lister, writer := begin(stored{}, &locks), begin(stored{}, &locks)
		_, err := lister.List(kv.Range{Store: "s", Prefix: "a", Limit: 1})
		require.NoError(t, err)
		start := time.Now()
		require.NoError(t, writer.Put(key("b"), value("1")))
		assert.Zero(t, time.Since(start))
		require.ErrorIs(t, writer.Put(key("a1"), value("1")), kv.ErrBusy)
		assert.Equal(t, kv.MaxLockWait, time.Since(start))
	})
}

func TestATransactionThatMetAnotherIsNotReusable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks kv.Locks
		holder, waiter, apart := begin(stored{}, &locks), begin(stored{}, &locks), begin(stored{}, &locks)
		require.NoError(t, holder.Lock(key("hot")))
		require.NoError(t, apart.Lock(key("cold")))
		go func() { assert.NoError(t, waiter.Lock(key("hot"))) }()
		synctest.Wait()
		assert.False(t, apart.Reusable(), "it still holds a lock")
		for tx, want := range map[*kv.Tx]bool{holder: false, apart: true} {
			tx.Release()
			assert.Equal(t, want, tx.Reusable())
		}
		synctest.Wait()
		waiter.Release()
		assert.False(t, waiter.Reusable())
	})
}
