package store

import (
	"errors"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// BulkReader is a Backend for which many reads at once cost little more than one.
type BulkReader interface {
	// EventsByID returns the event for each ID, or nil where there is none.
	EventsByID(ids []event.ID) ([]*event.Event, error)
	// EntriesByKey returns the stored entry for each key, even if it has expired, or an empty one where there is none.
	EntriesByKey(keys []kv.Key) ([]kv.Entry, error)
}

// EntriesByKey is BulkReader's, on any backend. With ErrDamaged it still returns the entries that could be read.
func (s *Store) EntriesByKey(keys []kv.Key) (entries []kv.Entry, err error) {
	if bulk, ok := s.backend.(BulkReader); ok {
		return bulk.EntriesByKey(keys)
	}
	entries = make([]kv.Entry, len(keys))
	var damage error
	for i, key := range keys {
		if entries[i], _, err = s.Entry(key); errors.Is(err, ErrDamaged) {
			entries[i], damage = kv.Entry{}, err
		} else if err != nil {
			return nil, err
		}
	}
	return entries, damage
}

// Preload locks and reads events that the transaction is about to ask for, where that saves round trips.
func (tx *Tx) Preload(ids []event.ID) error {
	bulk, ok := tx.backend.(BulkReader)
	if !ok {
		return nil
	}
	for _, id := range ids {
		if err := tx.KV.Lock(kv.Key{Store: system.EventLocks, Name: string(id[:])}); err != nil {
			return err
		}
	}
	events, err := bulk.EventsByID(ids)
	for i, e := range events {
		if tx.find(ids[i]) == nil {
			tx.track(EventChange{ID: ids[i], Event: e})
		}
	}
	return err
}
