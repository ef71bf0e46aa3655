package dispatch

import (
	"context"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
)

// defaultLinger keeps an idle queue's lease for about as long as that costs less than taking it anew.
const defaultLinger = 3 * time.Second

// mayRest reports whether the dispatcher has had nothing to do for a while, will not soon, and has handed over what it knows.
func (d *dispatcher) mayRest(ctx context.Context) bool {
	if d.inFlight > 0 || d.syncing > 0 || len(d.results) > 0 || d.checkingHealth || d.backoffLimit != nil {
		d.idleSince = time.Time{}
		return false
	}
	if d.idleSince.IsZero() {
		d.idleSince = time.Now()
	}
	if time.Since(d.idleSince) < d.options.Linger {
		return false
	}
	d.idleSince = time.Now()
	if d.handOver(ctx) != nil {
		return false
	}
	outlooks, err := d.outlooks(ctx, []string{d.name.Route}, func(name store.Queue) bool { return name == d.name })
	at := outlooks[d.name].at
	if err != nil || at.IsZero() {
		return err == nil
	}
	// Nodes with different settings would take turns at closing the breaker and cutting each other's backoffs short.
	return at.Sub(d.store.Now()) > d.options.Linger && d.nodesAgree()
}

// handOver stores what the next dispatcher must know, on whichever node it runs. Nothing may be in flight.
func (d *dispatcher) handOver(ctx context.Context) error {
	h, now := d.health, d.store.Now()
	if d.pacer != nil {
		if wait := d.pacer.debt(time.Now()); wait > 0 && (h.pacedEvery != d.pacer.interval() || now.Add(wait-paceSlack).After(h.pacedUntil)) {
			h.pacedUntil, h.pacedEvery = now.Add(wait+paceSlack), d.pacer.interval()
		}
	}
	if d.deliveredAt.After(h.deliveredAt) { // it matters only to the events that are backing off
		if left, err := d.store.DueAfter(ctx, d.name, now, 1); err != nil || len(left) > 0 {
			h.deliveredAt = d.deliveredAt
		}
	}
	if h == d.storedHealth {
		return nil
	}
	err := d.store.Update(func(tx *store.Tx) error {
		if err := d.lease.Fence(tx); err != nil {
			return err
		}
		return save(tx, stateKey(system.Health, d.name), h.fields)
	})
	if err == nil {
		d.health, d.storedHealth = h, h
	}
	return err
}
