// Package store gives the rest of hookonce serializable transactions over events and keys, on any Backend.
package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/kv"
)

// restartBudget bounds how long a transaction keeps being restarted by others.
const restartBudget = 20 * time.Second

// Store is a Backend with transactions. Its Reader methods take no locks.
type Store struct {
	Reader
	// HorizonGrace is how long it takes until every commit heeds a new horizon. All nodes must have the same.
	HorizonGrace time.Duration

	backend Backend
	locks   kv.Locks
	ids     event.IDs
	formats formats
	kept    keptEvents
	horizon horizon

	watchers watchers
	mirrors  Memo[map[string]kv.Entry]
}

// New returns a store that owns the backend.
func New(backend Backend) *Store {
	s := &Store{Reader: backend, HorizonGrace: graceFor(backend), backend: backend, watchers: watchers{stamps: map[string]*atomic.Uint64{}}}
	if feed, ok := backend.(Feed); ok {
		feed.Follow(s.watchers.tellName)
	}
	return s
}

// Close closes the backend. Later transactions fail with ErrUnavailable.
func (s *Store) Close() error { return s.backend.Close() }

// NewID returns the ID for an event received now.
func (s *Store) NewID(now time.Time) event.ID { return s.ids.Next(now) }

// Update runs fn as a serializable transaction and returns once it is durable. An error from fn discards it.
// fn runs again if it meets a conflict, so it must have no effect outside tx that cannot be repeated. It must not keep tx.
func (s *Store) Update(fn func(tx *Tx) error) error {
	receipt, err := s.commit(fn, false)
	if err != nil {
		return err
	}
	return receipt.Wait()
}

// Submit is Update without the wait: the writes are visible when it returns, and durable when the receipt says so.
func (s *Store) Submit(fn func(tx *Tx) error) (Receipt, error) { return s.commit(fn, true) }

func (s *Store) commit(fn func(tx *Tx) error, detached bool) (Receipt, error) {
	var firstRestart time.Time
	for wasLate := false; ; {
		tx := s.newTx(detached)
		tx.wasLate = wasLate
		receipt, err := s.attempt(tx, fn)
		if !errors.Is(err, kv.ErrRestart) {
			if err == nil {
				tx.recycle()
			}
			return receipt, err
		}
		if firstRestart.IsZero() {
			firstRestart = time.Now()
		} else if time.Since(firstRestart) > restartBudget {
			return nil, fmt.Errorf("%w: %w", ErrUnavailable, kv.ErrBusy)
		}
		wasLate = wasLate || tx.change.Late()
		tx.KV.AwaitRestart()
	}
}

// DryRun runs fn against the committed state and commits nothing. It takes no lock that others can wait for.
func (s *Store) DryRun(fn func(tx *Tx) error) error {
	tx := &Tx{backend: s.backend, ids: &s.ids}
	tx.KV.Begin(s.backend, &kv.Locks{}, s.Now())
	defer tx.KV.Release()
	return tx.run(fn)
}

func (s *Store) attempt(tx *Tx, fn func(tx *Tx) error) (Receipt, error) {
	tx.KV.Begin(s.backend, &s.locks, s.Now())
	defer tx.KV.Release()
	if err := tx.run(fn); err != nil {
		return nil, err
	}
	if err := s.flagBelowHorizon(tx); err != nil {
		return nil, err
	}
	receipt, err := s.backend.Commit(tx.finish())
	if err == nil {
		s.watchers.tellChange(&tx.change)
		s.kept.keep(tx.toKeep, tx.change.Began)
	}
	return receipt, err
}

// FrontsByQueue is Fronts as a map.
func (s *Store) FrontsByQueue(ctx context.Context, routes []string) (map[Queue]Front, error) {
	fronts, err := s.Fronts(ctx, routes)
	byQueue := make(map[Queue]Front, len(fronts))
	for _, front := range fronts {
		byQueue[front.Queue] = front
	}
	return byQueue, err
}

// Scan yields every event that the filter selects, reading filter.Limit at a time. It ends after yielding an error.
func (s *Store) Scan(ctx context.Context, filter Filter) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for page := filter; ; {
			events, err := s.Events(ctx, page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
			if len(events) == 0 || len(events) < page.Limit {
				return
			}
			page = page.Past(events[len(events)-1].ID)
		}
	}
}
