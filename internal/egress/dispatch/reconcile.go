package dispatch

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/egress/request"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/runtime"
)

const (
	// maxReconciling is how many runs of one destination's reconcile function may go on at once.
	maxReconciling = 4
	// rescan bounds the wait for an unknown delivery that nothing signalled.
	rescan = time.Minute
	// restPerEvent spaces the passes, so that a long list of unknown events is not read over and over.
	restPerEvent = 100 * time.Microsecond
)

// reconciler is a destination's reconcile function under one table.
type reconciler struct {
	*queue
	lease       *lease.Lease
	table       *routing.Table
	destination *config.Destination
	chain       *runtime.Chain
}

// reconcile runs the destination's reconcile function, whenever it has one, on its unknown deliveries as they fall due.
// Their schedule is in the events themselves, so it survives a restart and covers those from before the function was set.
func (q *queue) reconcile(ctx context.Context, l *lease.Lease) {
	for ctx.Err() == nil {
		var again <-chan time.Time
		if table, destination := q.settings(); destination != nil && destination.OnUnknown.Reconcile != nil {
			r := reconciler{q, l, table, destination, table.Route(q.name.Route).Reconcilers[destination.Name]}
			again = time.After(r.pass(ctx))
		}
		select {
		case <-ctx.Done():
		case <-q.newUnknown:
		case <-again:
		}
	}
}

// pass checks the deliveries that are due, and returns how soon the next one is.
func (r *reconciler) pass(ctx context.Context) time.Duration {
	var checks errgroup.Group
	checks.SetLimit(maxReconciling)
	wait, least := rescan, time.Duration(0)
	for e, err := range r.store.Scan(ctx, unknownEvents(r.name)) {
		if err != nil || ctx.Err() != nil {
			wait = time.Second
			break
		}
		least += restPerEvent
		d := e.Delivery(r.name.Destination)
		if d == nil || d.Status != event.Unknown {
			continue
		}
		if early := untilCheck(d, r.destination, r.store.Now()); early > 0 {
			wait = min(wait, early)
			continue
		}
		wait = min(wait, r.destination.Retry.Initial)
		checks.Go(func() error { return r.check(e, d) })
	}
	if err := checks.Wait(); err != nil {
		r.log.Error("cannot store what the reconcile function found", "error", err)
		return time.Second
	}
	return max(wait, min(least, rescan))
}

func unknownEvents(name store.Queue) store.Filter {
	return store.Filter{Route: name.Route, Classes: store.ClassesOf(event.Unknown), Oldest: true, Limit: maxBatch}
}

// untilCheck is how soon an unknown delivery is to be checked.
func untilCheck(d *event.Delivery, destination *config.Destination, now time.Time) time.Duration {
	if early := d.Due.Sub(now); early > 0 && early <= longestBackoff(destination) {
		return early
	}
	return 0
}

// check runs the function before it locks the event, so that a slow answer does not hold up a person.
func (r *reconciler) check(seen *event.Event, d *event.Delivery) error {
	input, err := r.input(seen, d)
	if errors.Is(err, store.ErrUnavailable) {
		return err
	}
	var result runtime.Result
	if err != nil {
		result = runtime.Result{Decision: event.Error, Reason: "the stored request cannot be read: " + err.Error()}
	}
	err = r.store.Update(func(tx *store.Tx) error {
		if input != nil {
			result = r.chain.Run(input, &tx.KV)
			r.table.Mask.Conceal(tx, input, &result, true)
		}
		step, found, err := r.step(tx, seen.ID)
		if !found || step.Status != event.Unknown || step.AttemptCount != d.AttemptCount {
			tx.KV.DiscardWrites()
			return err
		}
		tx.Save(step.Event)
		if err := r.settle(step, &result); err != nil {
			return err
		}
		return r.lease.Fence(tx)
	})
	if err == nil && result.Decision == event.Error {
		r.log.Warn("the reconcile function failed", "event", seen.ID.String(), "error", result.Reason)
	} else if err == nil && result.Verdict.Settled {
		r.log.Info("reconciled", "event", seen.ID.String(), "delivered", result.Verdict.Delivered)
	}
	return err
}

func (r *reconciler) input(e *event.Event, d *event.Delivery) (*runtime.Input, error) {
	payload, err := r.store.Payload(e.ID)
	if err != nil {
		return nil, err
	}
	sent := payload.Outgoing()
	decoded, err := sent.DecodedBody(r.table.Config.Limits.Body, nil)
	if err != nil {
		return nil, err
	}
	asked := &runtime.Delivery{
		Destination: d.Destination, Key: e.Key.Name, Attempts: d.AttemptCount,
		IdempotencyKey: request.NewTarget(r.destination).IdempotencyKey(e.ID, sent),
	}
	if last := d.LastAttempt(); last != nil {
		asked.SentAt = last.At
	}
	return &runtime.Input{
		ID: e.ID, ReceivedAt: e.ReceivedAt(), Source: e.Source, Delivery: asked,
		Request: sent, Decoded: decoded, URL: payload.URL, IP: payload.IP,
	}, nil
}

func (r *reconciler) settle(step delivery.Step, result *runtime.Result) error {
	verdict, name := result.Verdict, r.destination.OnUnknown.Reconcile.Name
	if result.Decision == event.Error || !verdict.Settled {
		step.Checks++
		step.Due = step.Tx.Now().Add(delivery.Backoff(r.destination.Retry, step.Checks+1))
		step.Note = name + " could not tell yet"
		if result.Decision == event.Error {
			step.Note = delivery.Clip("the reconcile function failed: " + result.Reason)
		}
		return nil
	}
	note := delivery.Clip(verdict.Note)
	step.Event.Record(event.Action{
		At: step.Tx.Now(), Name: event.ActionResolve, By: name,
		Note: delivery.Finding(verdict.Delivered, note), Destination: step.Destination,
	})
	if verdict.Delivered {
		return step.ResolveDelivered(delivery.Clip(verdict.ExternalID), note)
	}
	return step.ResolveUnsent(r.destination.Retry)
}
