package dispatch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookonce/hookonce/internal/egress/outcome"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/internal/store/system"
)

const (
	// maxSyncing is how many of a dispatcher's commits may await the disk. Many share one sync, and a slot whose commit
	// had to wait for the next would be idle meanwhile.
	maxSyncing = 32
	// worthwhileBatch is how many results are committed without waiting for more.
	worthwhileBatch = 8
	// maxBytesInFlight bounds the bodies that a dispatcher holds. It is each one's own, so that none can hold up another.
	maxBytesInFlight = 32 << 20
	// storageRetry is the pause after storage has failed, and stopGrace how long a stopping dispatcher keeps trying.
	storageRetry = 250 * time.Millisecond
	stopGrace    = 10 * time.Second

	// afterConflict is the pause when the events that were to be claimed have changed meanwhile.
	afterConflict = 20 * time.Millisecond
	// longestSleep bounds how late a jump of the clock or a transport's departure is noticed.
	longestSleep = 5 * time.Second
)

// dispatcher serves a queue for one term of its lease. Only run's goroutine touches its fields, apart from the channels
// and backend.
//
// Each turn commits one batch: the results that have come in, and claims for the slots that they free. The claims go to
// the workers, who wait until the batch is durable, and whose results come back for a later turn.
type dispatcher struct {
	*queue
	lease *lease.Lease

	view         *view
	control      control
	controlStale bool // control must be read again
	health       health
	storedHealth health         // as last committed
	deliveredAt  time.Time      // by the store's clock, when anything was last delivered
	pacer        *pacer         // nil without a rate
	backoffLimit *time.Duration // set while backoffs that end further away than this are being cut short
	idleSince    time.Time      // zero while it has work
	leases       leases         // of a pull destination

	results        []*attempt // ended and not yet committed
	inFlight       int        // claimed and not yet ended
	syncing        int
	checkingHealth bool
	storageRetryAt time.Time
	storageFailing bool

	batches    chan *batch
	synced     chan *batch
	jobs       chan *attempt
	ended      chan *attempt
	workers    int
	memory     *semaphore.Weighted
	goroutines sync.WaitGroup
}

func newDispatcher(q *queue, l *lease.Lease) (*dispatcher, error) {
	d := &dispatcher{
		queue: q, lease: l, controlStale: true,
		batches: make(chan *batch, maxSyncing), synced: make(chan *batch, maxSyncing),
		memory: semaphore.NewWeighted(maxBytesInFlight),
		jobs:   make(chan *attempt, maxBatch), ended: make(chan *attempt, maxBatch),
	}
	err := load(q.store.Entry, stateKey(system.Health, q.name), d.health.fields)
	d.storedHealth, d.deliveredAt = d.health, d.health.deliveredAt
	return d, err
}

// run dispatches until ctx ends, the destination cannot be served or the queue may rest, and returns when every result is recorded.
func (d *dispatcher) run(ctx context.Context) (rested bool) {
	d.goroutines.Go(d.awaitSyncs)
	defer func() {
		close(d.batches)
		close(d.jobs)
		d.goroutines.Wait()
		d.arrivals.forget()
	}()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timer := time.NewTimer(longestSleep)
	defer timer.Stop()
	for ctx.Err() == nil && d.refresh() {
		d.arrivals.age(time.Now())
		next := d.turn(ctx, true)
		if d.mayRest(ctx) {
			return true
		}
		timer.Reset(min(next.sleep, d.options.Linger))
		newEvent := d.queued
		if !next.orOnEnqueue {
			newEvent = nil
		}
		select {
		case <-ctx.Done():
		case <-newEvent:
		case <-timer.C:
		case <-d.changed:
			d.controlStale = true
		case a := <-d.ended:
			d.collect(a)
		case b := <-d.synced:
			d.finish(b)
		}
		d.gather()
	}
	stop()
	d.drain(ctx)
	_ = d.handOver(context.WithoutCancel(ctx)) // without it the next holder starts as after a crash
	return false
}

// gather lets whatever is ready to run go first, so that one commit serves all the results and events that it brings.
func (d *dispatcher) gather() {
	if len(d.results) < worthwhileBatch {
		runtime.Gosched()
	}
	if len(d.ended) > 0 {
		d.collect(<-d.ended)
	}
	for len(d.synced) > 0 {
		d.finish(<-d.synced)
	}
}

// drain waits for the attempts in flight and records them.
func (d *dispatcher) drain(ctx context.Context) {
	for giveUp := time.Now().Add(stopGrace); ; {
		d.turn(ctx, false)
		if d.inFlight > 0 || d.syncing > 0 || d.checkingHealth {
			giveUp = time.Now().Add(stopGrace)
		} else if len(d.results) == 0 {
			return
		} else if d.stopping.Load() && time.Now().After(giveUp) {
			d.log.Error("stopping with results that could not be stored; those events will be unknown", "events", len(d.results))
			return
		}
		select {
		case a := <-d.ended:
			d.collect(a)
		case b := <-d.synced:
			d.finish(b)
		case <-time.After(storageRetry):
		}
	}
}

// nextTurn says when the dispatcher must look again, apart from results.
type nextTurn struct {
	sleep       time.Duration
	orOnEnqueue bool // or sooner, when an event is queued
}

// turn commits what has ended and, if claim is set, claims what may start.
func (d *dispatcher) turn(ctx context.Context, claim bool) nextTurn {
	if wait := time.Until(d.storageRetryAt); wait > 0 {
		return nextTurn{sleep: wait}
	}
	if d.syncing == maxSyncing {
		return nextTurn{sleep: longestSleep}
	}
	var (
		b    = &batch{results: d.results}
		next nextTurn
		err  error
	)
	if claim {
		next, err = d.plan(ctx, b)
	}
	if err == nil && (len(b.results) > 0 || len(b.due) > 0 || d.health != d.storedHealth) {
		err = d.commit(b)
	}
	if err != nil {
		d.storageFailed(ctx, err)
		return nextTurn{sleep: storageRetry}
	}
	if len(b.due) > len(b.claims) { // they changed under us: look again, but do not spin
		next.sleep = afterConflict
	}
	return next
}

func (d *dispatcher) storageFailed(ctx context.Context, err error) {
	d.storageRetryAt = time.Now().Add(storageRetry)
	if !d.storageFailing && ctx.Err() == nil && !errors.Is(err, lease.ErrLost) {
		d.log.Error("delivery is waiting for storage", "error", err)
	}
	d.storageFailing = true
}

// collect takes in an attempt that has ended, and any others that are waiting.
func (d *dispatcher) collect(a *attempt) {
	for now := d.store.Now(); ; a = <-d.ended {
		d.learn(a, now)
		if len(d.ended) == 0 {
			return
		}
	}
}

func (d *dispatcher) learn(a *attempt, now time.Time) {
	destination := d.view.target.Destination
	// What an old address did says nothing about the new one.
	current := a.address == d.health.address
	if a.id.IsZero() {
		if d.checkingHealth = false; current {
			d.health.checked(&a.result.Attempt, destination, now)
		}
		return
	}
	d.inFlight--
	a.place.end()
	d.results = append(d.results, a)
	if a.result.Outcome == 0 {
		d.storageRetryAt = time.Now().Add(storageRetry)
		return
	}
	if observe := d.options.Observe; observe != nil {
		observe(d.name, a.result.Attempt)
	}
	if !current {
		return
	}
	if a.result.Outcome == event.Delivered {
		d.deliveredAt = now
	} else if d.isOwnTrouble(a) {
		d.health.ignore(now)
		return
	}
	wasOpen, hadRetries := d.health.open(destination), d.health.hadRetries
	d.health.learn(&a.result, a.probe, destination, now)
	if open := d.health.open(destination); open && !wasOpen {
		d.log.Warn("the destination keeps failing; events wait until a probe gets through", "cause", d.health.reason)
	} else if wasOpen && !open {
		d.log.Info("the destination is back")
		if hadRetries {
			d.cutBackoffsBeyond(0) // they were for an outage that is over
		}
	}
}

// isOwnTrouble reports whether a failure says nothing of the destination, which turns this event away while it takes others.
func (d *dispatcher) isOwnTrouble(a *attempt) bool {
	result := &a.result
	if result.Outcome != event.Pending || result.RetryAfter > 0 || outcome.DestinationAtFault(&result.Attempt) {
		return false
	}
	return outcome.IsStrayVisit(&result.Attempt) || !a.failedFirst.IsZero() && d.deliveredAt.After(a.failedFirst)
}
