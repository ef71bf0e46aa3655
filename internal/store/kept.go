package store

import (
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/event"
)

// maxKept bounds the events that are kept decoded.
const maxKept = 4096

// keptEvents holds events as they were last committed, each for the next transaction that asks for it. That one takes it for
// its own, whatever becomes of it. Both happen under the event's lock, so no change can pass a kept event by.
type keptEvents struct {
	mu   sync.Mutex
	byID map[event.ID]keptEvent
}

type keptEvent struct {
	event *event.Event
	began time.Time // of the transaction that read it
}

// SaveAndKeep is Save for an event that another transaction is sure to ask for soon, which is then spared the read. The caller
// must not use the event once its transaction has ended.
func (tx *Tx) SaveAndKeep(e *event.Event) {
	tx.Save(e)
	if tx.kept != nil && !tx.backend.Shared() {
		tx.toKeep = append(tx.toKeep, e)
	}
}

// readEvent is for the holder of the event's lock.
func (tx *Tx) readEvent(id event.ID) (*event.Event, error) {
	kept, found := tx.kept.take(id)
	if !found {
		return tx.backend.Event(id)
	}
	// A backend restarts a transaction that began before a failure undid some commits, and so now one that relies on such a one.
	if kept.began.Before(tx.change.Began) {
		tx.change.Began = kept.began
	}
	return kept.event, nil
}

// take finds nothing in the nil set of a dry run.
func (k *keptEvents) take(id event.ID) (kept keptEvent, found bool) {
	if k == nil {
		return kept, false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if kept, found = k.byID[id]; found {
		delete(k.byID, id)
	}
	return kept, found
}

// keep follows a commit, and comes before its locks are released.
func (k *keptEvents) keep(events []*event.Event, began time.Time) {
	if len(events) == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byID == nil || len(k.byID) > maxKept {
		k.byID = map[event.ID]keptEvent{}
	}
	for _, e := range events {
		k.byID[e.ID] = keptEvent{e, began}
	}
}
