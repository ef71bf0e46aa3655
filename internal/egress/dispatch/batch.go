package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/internal/egress/outcome"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/internal/store/system"
)

// batch is one commit of a dispatcher.
type batch struct {
	results []*attempt
	due     []event.ID
	early   bool // due is one probe, which is not due yet
	claims  []*attempt
	receipt store.Receipt
	err     error // from the receipt
}

// commit submits a batch and hands it to awaitSyncs, and its claims to the workers.
func (d *dispatcher) commit(b *batch) (err error) {
	ids := append(make([]event.ID, 0, len(b.due)+len(b.results)), b.due...)
	for _, a := range b.results {
		ids = append(ids, a.id)
	}
	b.receipt, err = d.store.Submit(func(tx *store.Tx) error {
		b.claims = b.claims[:0]
		if err := tx.Preload(ids); err != nil {
			return err
		}
		if err := d.record(tx, b.results); err != nil {
			return err
		}
		// Results are fenced by their attempts, so they are worth recording even without the lease.
		if err := d.lease.Fence(tx); errors.Is(err, lease.ErrLost) {
			return nil
		} else if err != nil {
			return err
		}
		if d.health != d.storedHealth {
			if err := save(tx, stateKey(system.Health, d.name), d.health.fields); err != nil {
				return err
			}
		}
		return d.claim(tx, b)
	})
	if err != nil {
		// The commit may have gone through with only its answer lost. A claim with no outcome is undone, if it exists.
		d.results = append(d.results, b.claims...)
		return err
	}
	d.results, d.storedHealth = nil, d.health
	d.inFlight += len(b.claims)
	if d.pacer != nil {
		d.pacer.take(b.claims, time.Now())
	}
	for ; d.workers < d.inFlight; d.workers++ {
		d.goroutines.Go(d.work)
	}
	d.arrivals.handTo(b.claims, time.Now())
	for _, a := range b.claims {
		a.claim = b.receipt
		d.jobs <- a // there is a worker for each
	}
	d.syncing++
	d.batches <- b
	return nil
}

func (d *dispatcher) record(tx *store.Tx, results []*attempt) error {
	for _, a := range results {
		step, found, err := d.step(tx, a.id)
		a.status = 0
		if found && step.Expects(&a.result) {
			err = step.Settle(&a.result, d.view.target.Destination)
			tx.Save(step.Event)
			a.status = step.Status
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claim reads the pause in the same transaction, so that no attempt starts once Pause has returned.
func (d *dispatcher) claim(tx *store.Tx, b *batch) error {
	if len(b.due) == 0 {
		return nil
	}
	var c control
	if err := load(tx.KV.Get, stateKey(system.Controls, d.name), c.fields); err != nil {
		return err
	}
	if c != d.control {
		d.controlStale = true
		return nil
	}
	attempts, probe, now := make([]attempt, len(b.due)), d.health.open(d.view.target.Destination), time.Now()
	for i, id := range b.due {
		step, found, err := d.step(tx, id)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		if held, err := step.HoldLostRun(d.view.target.Destination); err != nil {
			return err
		} else if held {
			tx.Save(step.Event)
			continue
		}
		claim, last := step.Claim, step.LastAttempt()
		if b.early {
			claim = step.ClaimEarly
		}
		var failedFirst time.Time
		if step.Tries > 0 && last != nil {
			failedFirst = step.Attempts[0].At
		}
		if result, claimed := claim(); claimed {
			tx.SaveAndKeep(step.Event)
			attempts[i] = attempt{
				id: id, key: step.Event.Key.Name, sync: step.Event.Sync, size: step.Event.BodySize,
				view: d.view, address: d.health.address, probe: probe, result: result,
				isPart: !step.Event.Parent.IsZero(), claimedAt: now, failedFirst: failedFirst,
				asAdded:     last == nil && len(step.Event.Actions) == 0 && !step.Event.Erased,
				followsA502: last != nil && last.Status == http.StatusBadGateway,
			}
			b.claims = append(b.claims, &attempts[i])
		}
	}
	return nil
}

// awaitSyncs passes each batch on once its fate is known.
func (d *dispatcher) awaitSyncs() {
	for b := range d.batches {
		b.err = b.receipt.Wait()
		d.synced <- b
	}
}

// finish takes in a batch whose fate is known. If it failed, its results are recorded again; its claims come back untried.
func (d *dispatcher) finish(b *batch) {
	d.syncing--
	if b.err != nil {
		d.results = append(d.results, b.results...)
		d.storedHealth = health{}
		d.storageFailed(context.Background(), b.err)
		return
	}
	d.storageFailing = false
	for _, a := range b.results {
		if a.sync && d.options.SyncSettled != nil {
			d.options.SyncSettled(a.id)
		}
		if a.status == event.Unknown {
			d.newUnknown.send()
		}
		d.logResult(a)
	}
}

func (d *dispatcher) logResult(a *attempt) {
	level, message := slog.LevelWarn, a.status.String()
	switch {
	case a.result.Outcome == 0:
		return
	case a.status == 0:
		message = "an attempt ended after its event had moved on"
	case a.status == event.Delivered:
		level = slog.LevelDebug
	case a.status == event.Pending:
		level, message = slog.LevelInfo, "will retry"
	}
	if ctx := context.Background(); d.log.Enabled(ctx, level) {
		d.log.Log(ctx, level, message,
			"event", a.id.String(), "attempt", a.result.Number, "result", outcome.Brief(&a.result.Attempt), "hint", a.result.Hint)
	}
}
