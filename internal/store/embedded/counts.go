package embedded

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/internal/wire"
)

// Counts implements store.Browser.
func (b *Backend) Counts(context.Context) (map[string]event.Counts, error) {
	e := b.engine.Load()
	e.mu.Lock()
	defer e.mu.Unlock()
	counts := make(map[string]event.Counts, len(e.totals.routes))
	for name, route := range e.totals.routes {
		if route.counts != (event.Counts{}) {
			counts[name] = route.counts
		}
	}
	return counts, nil
}

// Stores implements store.Browser.
func (b *Backend) Stores(context.Context) ([]store.KeyCount, error) {
	e := b.engine.Load()
	e.mu.Lock()
	counts := maps.Clone(e.folded.keyCounts)
	for _, l := range e.layers {
		l.keys.AddGrowth(counts)
	}
	e.mu.Unlock()
	var stores []store.KeyCount
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			stores = append(stores, store.KeyCount{Store: name, Keys: counts[name]})
		}
	}
	return stores, nil
}

// historyChange is one layer's change to one slot.
type historyChange struct {
	historyKey
	counts event.Counts
	mark   journal.Mark // where the layer starts
}

// History implements store.Browser.
func (b *Backend) History(_ context.Context, steps store.Steps, routes []string) (*store.History, error) {
	e, history := b.engine.Load(), store.NewHistory(steps, routes)
	add := func(slot int64, ofRoute []event.Counts, counts *event.Counts) {
		step := (slot - steps.First) / steps.Width
		if history.All[step].Add(counts); ofRoute != nil {
			ofRoute[step].Add(counts)
		}
	}
	changes := e.historyChanges(steps.First)
	var stored journal.Mark
	err := e.index.view(func(tx *bbolt.Tx) (err error) {
		var counts event.Counts
		var reader wire.Codec
		cursor := tx.Bucket(historyBucket).Cursor()
		for key, value := cursor.Seek(slotKey(steps.First, "")); key != nil; key, value = cursor.Next() {
			slot := int64(binary.BigEndian.Uint64(key))
			if slot >= steps.End() {
				break
			}
			counts, reader = event.Counts{}, wire.Reader(value)
			countFields(&counts, &reader)
			add(slot, history.Routes[string(key[8:])], &counts)
		}
		_, stored, err = storedTotals(tx)
		return err
	})
	for _, change := range changes {
		if change.slot < steps.End() && !change.mark.Before(stored) { // else its layer has been folded meanwhile
			add(change.slot, history.Routes[change.route.name], &change.counts)
		}
	}
	return history, err
}

func (e *engine) historyChanges(first int64) (changes []historyChange) {
	e.mu.Lock()
	defer e.mu.Unlock()
	start := e.folded.mark
	for _, l := range slices.Backward(e.layers) {
		for key, counts := range l.history {
			if key.slot >= first {
				changes = append(changes, historyChange{key, *counts, start})
			}
		}
		start = l.mark
	}
	return changes
}

func slotKey(slot int64, route string) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(slot)), route...)
}

func decodeCounts(data []byte) *event.Counts {
	var counts event.Counts
	c := wire.Reader(data)
	countFields(&counts, &c)
	return &counts
}

func foldHistory(tx *bbolt.Tx, changes map[historyKey]*event.Counts) error {
	bucket := tx.Bucket(historyBucket)
	for slot, change := range changes {
		key := slotKey(slot.slot, slot.route.name)
		counts := decodeCounts(bucket.Get(key))
		counts.Add(change)
		var err error
		if *counts == (event.Counts{}) {
			err = bucket.Delete(key)
		} else {
			c := wire.Writer(nil)
			countFields(counts, &c)
			err = bucket.Put(key, c.Output())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
