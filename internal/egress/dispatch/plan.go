package dispatch

import (
	"context"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/egress/oauth"
	"github.com/hookonce/hookonce/internal/egress/outcome"
	"github.com/hookonce/hookonce/internal/egress/request"
	"github.com/hookonce/hookonce/internal/egress/transport"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store/system"
)

// view is the settings that an attempt is made under. It never changes.
type view struct {
	table  *routing.Table
	target *request.Target
	rules  *outcome.Rules
	tokens *oauth.Source // nil without oauth2
}

// refresh follows the table in force, and reports whether this node can go on serving the destination.
func (d *dispatcher) refresh() bool {
	if d.view == nil || d.view.table != d.options.Routes.Load() {
		table, destination := d.settings()
		// Pulled and sent attempts are left in different ways, so a change between them starts a new term.
		if destination == nil || d.view != nil && d.view.target.Pull != destination.Pull {
			return false
		}
		first := d.view == nil
		d.tokens = oauth.For(destination, d.tokens)
		d.view = &view{
			table: table, target: request.NewTarget(destination), rules: outcome.RulesFor(destination),
			tokens: d.tokens,
		}
		d.controlStale = true
		d.health.rewind(0, destination, d.store.Now())
		d.setRate(destination, first)
		d.cutBackoffsBeyond(longestBackoff(destination))
	}
	return d.transport() != nil
}

func (d *dispatcher) transport() transport.Transport {
	return d.transportFor(d.view.target.Destination)
}

func (d *dispatcher) cutBackoffsBeyond(horizon time.Duration) {
	if d.backoffLimit == nil || horizon < *d.backoffLimit {
		d.backoffLimit = &horizon
	}
}

// plan chooses the events that the batch is to claim.
func (d *dispatcher) plan(ctx context.Context, b *batch) (nextTurn, error) {
	now, destination := d.store.Now(), d.view.target.Destination
	if jump := d.clock.jumpBack(now); jump > 0 {
		d.health.rewind(jump, destination, now)
		d.cutBackoffsBeyond(0)
	}
	if err := d.readControl(destination); err != nil {
		return nextTurn{}, err
	}
	idle := longestSleep
	switch {
	case d.backoffLimit != nil:
		return nextTurn{}, d.cutSomeBackoffs(ctx, now)
	case destination.Pull:
		return nextTurn{sleep: leaseCheck}, d.lapseLeases(ctx)
	case d.control.paused(destination):
		return nextTurn{sleep: idle}, nil
	}
	slots, wait := d.slots(destination, now)
	if slots <= 0 {
		return nextTurn{sleep: min(wait, idle)}, nil
	}
	if d.health.needsCheck(destination) {
		d.checkHealth(ctx)
		return nextTurn{sleep: idle}, nil
	}
	due, next, err := d.store.Due(ctx, d.name, now, slots)
	b.due = due
	if err == nil && d.health.open(destination) {
		err = d.chooseProbe(ctx, b, now)
		if len(b.due) == 0 && !next.IsZero() {
			idle = min(idle, d.health.earlyProbeAt(destination).Sub(now))
		}
	}
	if len(b.due) == slots {
		return nextTurn{}, err
	}
	if !next.IsZero() {
		idle = min(idle, next.Sub(now))
	}
	return nextTurn{sleep: idle, orOnEnqueue: true}, err
}

// readControl reads what people have asked for, if that may have changed.
func (d *dispatcher) readControl(destination *config.Destination) error {
	if !d.controlStale {
		return nil
	}
	var c control
	if err := load(d.store.Entry, stateKey(system.Controls, d.name), c.fields); err != nil {
		return err
	}
	if d.health.resetIfChanged(destination, c.resumes) {
		d.cutBackoffsBeyond(0)
	}
	d.control, d.controlStale = c, false
	return nil
}

// slots is how many attempts may start now and, if none, when to ask again.
func (d *dispatcher) slots(destination *config.Destination, now time.Time) (int, time.Duration) {
	if wait := d.health.waitUntil(destination).Sub(now); wait > 0 {
		return 0, wait
	}
	slots := min(d.health.concurrency(destination)-d.inFlight, maxBatch)
	if slots <= 0 || d.checkingHealth {
		return 0, longestSleep
	}
	if d.pacer == nil {
		return slots, 0
	}
	free, wait := d.pacer.free(time.Now())
	return min(slots, free), wait
}

// cutSomeBackoffs cuts one batch of backoffs short. Nothing is claimed until all are, so that none is cut short twice.
func (d *dispatcher) cutSomeBackoffs(ctx context.Context, now time.Time) error {
	ids, err := d.store.DueAfter(ctx, d.name, now.Add(*d.backoffLimit), maxBatch)
	if err == nil {
		err = d.changeDeliveries(d.lease, ids, func(step delivery.Step) error {
			step.SkipBackoff()
			return nil
		})
	}
	if err == nil && len(ids) < maxBatch {
		d.backoffLimit = nil
	}
	return err
}

// clock compares the store's clock with this process's monotonic one.
type clock struct{ store, local time.Time }

func newClock(now time.Time) clock { return clock{store: now.Round(0), local: time.Now()} }

// jumpBack returns how far the store's clock has gone back since the last call, or zero for less than a second.
func (c *clock) jumpBack(now time.Time) time.Duration {
	last := *c
	*c = newClock(now)
	if jump := c.local.Sub(last.local) - c.store.Sub(last.store); jump > time.Second {
		return jump
	}
	return 0
}
