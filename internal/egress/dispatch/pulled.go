package dispatch

import (
	"context"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// The dispatcher of a pull destination sends nothing, since consumers claim its events on any node. It ends their leases.

const (
	leaseCheck = 500 * time.Millisecond
	// leaseRecheck is the longest that a lease goes unread, since its consumer may shorten it.
	leaseRecheck = 5 * time.Second
	// maxLeaseGrace caps the time that consumers get to renew their leases, after hookonce could not be reached.
	maxLeaseGrace = time.Minute
)

// leases is what a dispatcher knows of its consumers' leases.
type leases struct {
	checkedAt      time.Time
	reachableSince time.Time              // since when the checks have followed each other without a gap
	readAt         map[event.ID]time.Time // when each is next worth reading, on this process's clock
}

func (d *dispatcher) lapseLeases(ctx context.Context) error {
	l := &d.leases
	if time.Since(l.checkedAt) < leaseCheck/2 {
		return nil
	}
	ids, err := d.store.InFlight(ctx, d.name)
	if err != nil {
		return err
	}
	now := time.Now()
	if d.storageFailing || now.Sub(l.checkedAt) > leaseRecheck {
		l.reachableSince = now
	}
	var due []event.ID
	readAt := make(map[event.ID]time.Time, len(ids))
	for _, id := range ids {
		at, known := l.readAt[id] // most are settled before the next check, and so never read
		if readAt[id] = at; known && !at.After(now) {
			due = append(due, id)
		}
	}
	l.checkedAt, l.readAt, d.storageFailing = now, readAt, false
	lapsed := map[event.ID]event.Attempt{}
	err = d.changeSomeDeliveries(d.lease, due, func(step delivery.Step) (bool, error) {
		delete(lapsed, step.Event.ID)
		if !step.Leased() {
			return false, nil
		}
		if left := l.left(step); left > 0 {
			readAt[step.Event.ID] = now.Add(min(left, leaseRecheck))
			return false, nil
		}
		err := step.Lapse(d.view.target.Destination)
		lapsed[step.Event.ID] = *step.LastAttempt()
		return true, err
	})
	if err == nil && len(lapsed) > 0 {
		d.log.Warn("leases ran out with no word from the consumer", "events", len(lapsed))
		d.newUnknown.send()
		for _, attempt := range lapsed {
			if d.options.Observe != nil {
				d.options.Observe(d.name, attempt)
			}
		}
	}
	return err
}

func (l *leases) left(step delivery.Step) time.Duration {
	return max(step.Lease.Until.Sub(step.Tx.Now()), min(step.Lease.Length, maxLeaseGrace)-time.Since(l.reachableSince))
}

// Paused reads a destination's pause in a transaction, so that no claim commits once Pause has returned.
func Paused(tx *store.Tx, name store.Queue, destination *config.Destination) (bool, error) {
	var c control
	err := load(tx.KV.Get, stateKey(system.Controls, name), c.fields)
	return c.paused(destination), err
}

// ConsumerKey is live while a consumer has lately asked for the queue's events.
func ConsumerKey(name store.Queue) kv.Key { return stateKey(system.Consumers, name) }
