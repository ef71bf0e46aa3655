package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/egress/oauth"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
)

// maxBatch bounds the events that one transaction claims or changes.
const maxBatch = 128

// queue is this node's side of one destination, whether or not it holds the lease.
type queue struct {
	*Service
	name       store.Queue
	log        *slog.Logger
	queued     signal // there may be a new event to send
	changed    signal // the settings, the pause or the transport
	newUnknown signal // there may be something new to reconcile
	running    atomic.Bool
	blocked    atomic.Bool // as in its last outlook
	arrivals   arrivals

	// These outlast a dispatcher. They are run's while the queue is running, and otherwise look's.
	clock       clock
	tokens      *oauth.Source // nil without oauth2
	backend     backend       // shared with the workers
	contestedAt time.Time     // when another node last had the lease
}

func (s *Service) newQueue(name store.Queue) *queue {
	log := s.options.Log.With("route", name.Route)
	if name.Destination != config.DefaultDestination {
		log = log.With("destination", name.Destination)
	}
	return &queue{
		Service: s, name: name, log: log, clock: newClock(s.store.Now()),
		queued: newSignal(), changed: newSignal(), newUnknown: newSignal(), arrivals: arrivals{held: &s.arrivalBytes},
	}
}

func queuePath(name store.Queue) string { return name.Route + "/" + name.Destination }

func leaseName(name store.Queue) string { return "queue/" + queuePath(name) }

// settings returns the table in force and the queue's destination in it, which is nil if it has left.
func (q *queue) settings() (*routing.Table, *config.Destination) {
	table := q.options.Routes.Load()
	return table, destinationOf(table, q.name)
}

// run is one term of the queue's lease, if that is free. It settles whatever the last holder left in flight, and then delivers if
// this node can. Unless the queue came to rest, it returns only when it is worth trying again.
func (q *queue) run(ctx context.Context) {
	if q.starting.Acquire(ctx, 1) != nil {
		return
	}
	started := sync.OnceFunc(func() { q.starting.Release(1) })
	var rested bool
	var workErr error
	held, err := lease.Try(ctx, q.store, leaseName(q.name), func(ctx context.Context, l *lease.Lease) {
		workErr = q.abandon(ctx, l)
		if started(); workErr == nil {
			rested, workErr = q.serve(ctx, l)
		}
	})
	if started(); rested {
		return
	}
	if err = errors.Join(err, workErr); err != nil && ctx.Err() == nil {
		q.log.Debug("cannot start delivering", "error", err)
	}
	select {
	case <-ctx.Done():
	case <-q.changed:
	case <-time.After(lease.RetryEvery):
	}
	if !held && err == nil {
		q.contestedAt = time.Now()
	}
	if err == nil {
		q.clock = newClock(q.store.Now()) // a jump is for whoever delivers to follow
	}
}

func (q *queue) serve(ctx context.Context, l *lease.Lease) (rested bool, err error) {
	d, err := newDispatcher(q, l)
	if err != nil || !d.refresh() {
		return false, err
	}
	ctx, stop := context.WithCancel(ctx)
	var reconciling sync.WaitGroup
	reconciling.Go(func() { q.reconcile(ctx, l) })
	rested = d.run(ctx)
	stop()
	reconciling.Wait()
	return rested, nil
}

func (q *queue) abandon(ctx context.Context, l *lease.Lease) error {
	ids, err := q.store.InFlight(ctx, q.name)
	if err != nil || len(ids) == 0 {
		return err
	}
	_, destination := q.settings()
	abandoned := map[event.ID]bool{}
	err = q.changeSomeDeliveries(l, ids, func(step delivery.Step) (bool, error) {
		// A consumer goes on working while hookonce is away.
		if !step.InFlight || step.Leased() && destination != nil && destination.Pull {
			return false, nil
		}
		abandoned[step.Event.ID] = true
		return true, step.Abandon(destination)
	})
	if err == nil && len(abandoned) > 0 {
		q.log.Warn("attempts were in flight when hookonce stopped, so their outcome is unknown", "events", len(abandoned))
	}
	return err
}

// changeDeliveries changes the deliveries of the events, a batch at a time.
func (q *queue) changeDeliveries(l *lease.Lease, ids []event.ID, change func(delivery.Step) error) error {
	return q.changeSomeDeliveries(l, ids, func(step delivery.Step) (bool, error) { return true, change(step) })
}

// changeSomeDeliveries saves only those that change says it has changed.
func (q *queue) changeSomeDeliveries(l *lease.Lease, ids []event.ID, change func(delivery.Step) (bool, error)) error {
	for batch := range slices.Chunk(ids, maxBatch) {
		err := q.store.Update(func(tx *store.Tx) error {
			if err := tx.Preload(batch); err != nil {
				return err
			}
			for _, id := range batch {
				step, found, err := q.step(tx, id)
				var changed bool
				if found {
					changed, err = change(step)
				}
				if changed {
					tx.Save(step.Event)
				}
				if err != nil {
					return err
				}
			}
			return l.Fence(tx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// step locks an event and returns its delivery to this queue, if both still exist.
func (q *queue) step(tx *store.Tx, id event.ID) (step delivery.Step, found bool, err error) {
	e, err := tx.Event(id)
	if errors.Is(err, store.ErrNotFound) {
		return step, false, nil
	} else if err != nil {
		return step, false, err
	}
	step = delivery.Step{Tx: tx, Event: e, Delivery: e.Delivery(q.name.Destination)}
	return step, step.Delivery != nil, nil
}
