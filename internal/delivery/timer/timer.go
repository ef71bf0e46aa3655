// Package timer ends the waits whose time has come. It keeps one time a route in memory and needs no lease: every node runs one,
// and the transaction that comes second finds nothing to do.
package timer

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/agenda"
)

const (
	// betweenLooks bounds what a flood of new waits costs.
	betweenLooks = 10 * time.Millisecond
	maxBatch     = 256
)

// Run ends waits until ctx ends.
func Run(ctx context.Context, s *store.Store, log *slog.Logger) {
	routes := agenda.New(s.Now)
	defer s.Watch(func(n store.Notice) {
		if n.OfRoutes() && (n.Event == nil || !n.Event.WakesAt().IsZero()) {
			routes.Mark(n.Name)
		}
	})()
	failing := false
	routes.Run(ctx, func(names []string) error {
		ended, err := round(ctx, s, names, s.Now(), routes.MarkAt)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error("events that have waited their time are waiting for storage", "error", err)
		}
		if failing = err != nil; !ended {
			time.Sleep(betweenLooks)
		}
		return err
	})
}

// EndDue ends every wait that is due by the store's clock. It is for a store whose clock is moved by hand.
func EndDue(ctx context.Context, s *store.Store) error {
	for now := s.Now(); ; {
		if ended, err := round(ctx, s, nil, now, func(string, time.Time) {}); err != nil || !ended {
			return err
		}
	}
}

// round ends one batch of the waits of each of the routes, or with nil of all, and tells next when to look at each again.
func round(ctx context.Context, s *store.Store, routes []string, now time.Time, next func(string, time.Time)) (ended bool, err error) {
	fronts, err := s.Fronts(ctx, routes)
	for _, front := range fronts {
		if front.Destination != event.WaitQueue {
			continue
		}
		if next(front.Route, front.Due); front.Due.After(now) {
			continue
		}
		due, _, dueErr := s.Due(ctx, front.Queue, now, maxBatch)
		if len(due) > 0 {
			ended, dueErr = true, end(s, due)
		}
		err = errors.Join(err, dueErr)
	}
	return ended, err
}

// end gives each collect window a transaction of its own, since one may be as large as a batch of others.
func end(s *store.Store, ids []event.ID) (err error) {
	var receipt store.Receipt
	for len(ids) > 0 {
		done := 0
		receipt, err = s.Submit(func(tx *store.Tx) (err error) {
			done, err = endSome(tx, ids)
			return err
		})
		if err != nil {
			return err
		}
		ids = ids[done:]
	}
	return receipt.Wait()
}

func endSome(tx *store.Tx, ids []event.ID) (done int, err error) {
	for i, id := range ids {
		e, err := tx.Event(id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return 0, err
		}
		collects := e.Timing != nil && e.Timing.Rule == event.Collect
		if i == 0 && !collects {
			if err := tx.Preload(ids[1:]); err != nil {
				return 0, err
			}
		}
		if at := e.WakesAt(); at.IsZero() || at.After(tx.Now()) {
			continue
		}
		if err := delivery.EndWait(tx, e); err != nil || collects {
			return i + 1, err
		}
	}
	return len(ids), nil
}
