package store

import (
	"bytes"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// The horizon is an ID below which events may have been indexed. A transaction that adds an event below it, or replaces the
// payload of one, flags that event. So whoever raises it, waits for HorizonGrace and then reads the events below it, either
// sees each as it is or finds a flag, whatever the clocks say.
//
// Intake must not pay for a read, so a transaction that only adds goes by what this process has lately read.
type horizon struct {
	latest atomic.Pointer[horizonReading]
}

type horizonReading struct {
	id    event.ID
	began time.Time
}

const (
	ownGrace = 3 * time.Second
	// sharedGrace also covers the time in which a database can still carry out a commit that its node has given up.
	sharedGrace = 30 * time.Second
	// A reading serves for this part of the grace. The rest is for the commit.
	readingsPerGrace = 3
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
func (s *Store) flagBelowHorizon(tx *Tx) (err error) {
	for i := range tx.change.Events {
		var limit event.ID
		change := &tx.change.Events[i]
		switch {
		case change.Added:
			if tx.horizon == nil {
				if tx.horizon, err = s.recentHorizon(); err != nil {
					return err
				}
			}
			limit = tx.horizon.id
		case change.Saved && change.Payload != nil:
			limit, err = decodeHorizon(tx.KV.Get(horizonKey()))
		}
		if err == nil && change.ID.Compare(limit) < 0 {
			err = tx.Flag(change.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flagIfStalled follows a commit, once its locks are free. One that took longer than the grace may have missed a new horizon.
func (s *Store) flagIfStalled(committed *Tx) {
	if committed.horizon == nil || time.Since(committed.horizon.began) < s.HorizonGrace {
		return
	}
	// The commit stands, so its caller must not hear of an error.
	_ = s.Update(func(tx *Tx) error {
		limit, err := s.Horizon()
		for e := range committed.Added() {
			if err == nil && e.ID.Compare(limit) < 0 {
				err = tx.Flag(e.ID)
			}
		}
		return err
	})
}
