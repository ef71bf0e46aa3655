package store

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// The horizon is an ID below which events may have been indexed. A transaction that adds an event below it, or replaces the
// payload of one, flags that event. So whoever raises it, calls AwaitHorizon and then reads the events below it, either
// sees each as it is or finds a flag, however long a commit takes.
//
// Intake must not pay for a read, so a transaction that only adds goes by what this process has lately read.
// Its commit then has a deadline within the grace. If it misses that, it runs again and reads the horizon like any key.
type horizon struct {
	latest atomic.Pointer[horizonReading]
}

type horizonReading struct {
	id    event.ID
	began time.Time
}

const (
	ownGrace = 3 * time.Second
	// sharedGrace leaves a commit time to reach a database.
	sharedGrace = 30 * time.Second
	// A reading serves for this part of the grace. The rest is for the commit, less a margin for a database's clock.
	readingsPerGrace = 3
	marginsPerGrace  = 10
)

func graceFor(reader Reader) time.Duration {
	if reader.Shared() {
		return sharedGrace
	}
	return ownGrace
}

func horizonKey() kv.Key { return kv.Key{Store: system.SearchState, Name: "horizon"} }

// decodeHorizon takes what cannot be read to be above every event.
func decodeHorizon(entry kv.Entry, found bool, err error) (event.ID, error) {
	switch size := len(event.ID{}); {
	case errors.Is(err, ErrDamaged) || found && len(entry.Value) != size:
		return event.ID(bytes.Repeat([]byte{0xff}, size)), nil
	case !found:
		return event.ID{}, err
	default:
		return event.ID(entry.Value), err
	}
}

// Horizon returns the stored horizon, which is zero until it is first set.
func (s *Store) Horizon() (event.ID, error) { return decodeHorizon(s.Entry(horizonKey())) }

// SetHorizon moves the horizon.
func (tx *Tx) SetHorizon(id event.ID) error { return tx.KV.Put(horizonKey(), kv.Entry{Value: id[:]}) }

// Flag notes that what the index holds of an event is not to be trusted.
func (tx *Tx) Flag(id event.ID) error {
	return tx.KV.Put(kv.Key{Store: system.SearchFlags, Name: id.String()}, kv.Entry{Value: []byte{1}})
}

func (s *Store) recentHorizon() (*horizonReading, error) {
	if latest := s.horizon.latest.Load(); latest != nil && time.Since(latest.began) < s.HorizonGrace/readingsPerGrace {
		return latest, nil
	}
	began := time.Now()
	id, err := s.Horizon()
	if err != nil {
		return nil, err
	}
	latest := &horizonReading{id, began}
	s.horizon.latest.Store(latest)
	return latest, nil
}

// flagBelowHorizon comes last in a transaction.
func (s *Store) flagBelowHorizon(tx *Tx) error {
	for i := range tx.change.Events {
		change := &tx.change.Events[i]
		if !change.Added && (!change.Saved || change.Payload == nil) {
			continue
		}
		limit, err := s.horizonFor(tx, change)
		if err == nil && change.ID.Compare(limit) < 0 {
			err = tx.Flag(change.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) horizonFor(tx *Tx, change *EventChange) (event.ID, error) {
	if tx.wasLate || !change.Added {
		return decodeHorizon(tx.KV.Get(horizonKey()))
	}
	reading, err := s.recentHorizon()
	if err != nil {
		return event.ID{}, err
	}
	if deadline := reading.began.Add(s.HorizonGrace - s.HorizonGrace/marginsPerGrace); tx.change.Deadline.IsZero() ||
		deadline.Before(tx.change.Deadline) {
		tx.change.Deadline = deadline
	}
	return reading.id, nil
}

// AwaitHorizon returns once no commit that went by an earlier horizon can still take effect.
func (s *Store) AwaitHorizon(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(s.HorizonGrace):
	}
	return s.Update(func(tx *Tx) error {
		tx.change.Fence = true
		return nil
	})
}
