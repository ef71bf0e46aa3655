package store

import (
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// EventOverhead is about what any event takes in storage, beside its payload.
const EventOverhead = 512

// Tx is one transaction over keys and events. It is not safe for concurrent use. Keep it to a few hundred events.
type Tx struct {
	KV kv.Tx

	backend Backend
	formats *formats
	ids     *event.IDs
	wasLate bool // an earlier run missed its deadline
	kept    *keptEvents
	toKeep  []*event.Event
	change  Change
	first   [1]EventChange
}

var spareTxs = sync.Pool{New: func() any { return new(Tx) }}

func (s *Store) newTx(detached bool) *Tx {
	tx, _ := spareTxs.Get().(*Tx)
	tx.backend, tx.formats, tx.ids, tx.kept = s.backend, &s.formats, &s.ids, &s.kept
	tx.change.Began, tx.change.Detached = time.Now(), detached
	return tx
}

// recycle follows a commit.
func (tx *Tx) recycle() {
	if tx.KV.Reusable() {
		*tx = Tx{}
		spareTxs.Put(tx)
	}
}

// Now is the transaction's clock. It does not move.
func (tx *Tx) Now() time.Time { return tx.KV.Now() }

// NewID returns the ID for an event that the transaction makes.
func (tx *Tx) NewID() event.ID { return tx.ids.Next(tx.Now()) }

// Event locks and returns an event, or ErrNotFound. Asking again returns the same value. Changes to it count after Save.
func (tx *Tx) Event(id event.ID) (*event.Event, error) {
	if known := tx.find(id); known != nil {
		if known.Event == nil || known.Dropped {
			return nil, ErrNotFound
		}
		return known.Event, nil
	}
	if err := tx.KV.Lock(kv.Key{Store: system.EventLocks, Name: string(id[:])}); err != nil {
		return nil, err
	}
	e, err := tx.readEvent(id)
	if err == nil || errors.Is(err, ErrNotFound) {
		tx.track(EventChange{ID: id, Event: e})
	}
	return e, err
}

// Payload returns the payload of an event that this transaction has read or added.
func (tx *Tx) Payload(e *event.Event) (*event.Payload, error) {
	if payload := tx.find(e.ID).Payload; payload != nil {
		return payload, nil
	}
	return tx.backend.Payload(e.ID)
}

// Add stores a new event, as it stands when the transaction ends.
func (tx *Tx) Add(e *event.Event, payload *event.Payload) {
	tx.track(EventChange{ID: e.ID, Event: e, Payload: payload, Added: true})
}

// Added yields the events added so far.
func (tx *Tx) Added() iter.Seq2[*event.Event, *event.Payload] {
	return func(yield func(*event.Event, *event.Payload) bool) {
		for i := range tx.change.Events {
			if change := &tx.change.Events[i]; change.Added && !yield(change.Event, change.Payload) {
				return
			}
		}
	}
}

// Save stores an event that Event returned, as it stands when the transaction ends.
func (tx *Tx) Save(e *event.Event) {
	change := tx.find(e.ID)
	change.Saved = !change.Added
}

// SaveWithPayload is Save, and also replaces the event's payload. The event must be Erased or have an action on record,
// by which a dispatcher knows that a request in its memory no longer holds.
func (tx *Tx) SaveWithPayload(e *event.Event, payload *event.Payload) {
	tx.Save(e)
	tx.find(e.ID).Payload = payload
}

// Drop deletes an event that Event returned, with its payload.
func (tx *Tx) Drop(e *event.Event) {
	*tx.find(e.ID) = EventChange{ID: e.ID, Event: e, Dropped: true}
}

func (tx *Tx) find(id event.ID) *EventChange {
	for i := range slices.Backward(tx.change.Events) {
		if tx.change.Events[i].ID == id {
			return &tx.change.Events[i]
		}
	}
	return nil
}

func (tx *Tx) track(change EventChange) {
	if tx.change.Events == nil {
		tx.change.Events = tx.first[:0]
	}
	tx.change.Events = append(tx.change.Events, change)
}

// run calls fn. A final KV error wins over fn's result, since a script may have caught it.
func (tx *Tx) run(fn func(tx *Tx) error) error {
	err := fn(tx)
	if final := tx.KV.Err(); final != nil {
		return final
	}
	return err
}

func (tx *Tx) finish() *Change {
	change := &tx.change
	change.Now, change.Keys, change.Listings = tx.Now(), tx.KV.Accesses(), tx.KV.Listings()
	for i := range change.Events {
		if e := &change.Events[i]; e.Added || e.Saved {
			e.Event.UpdatedAt = change.Now
		}
	}
	return change
}
