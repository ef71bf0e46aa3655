package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/kv"
)

var (
	// ErrNotFound means that there is no such event.
	ErrNotFound = errors.New("no such event")
	// ErrUnavailable is wrapped by errors that mean storage cannot be used now. Senders get 503.
	ErrUnavailable = errors.New("storage is unavailable")
	// ErrFull is what Commit returns, while Usage.Full, for a change that NeedsRoom. Other changes go on.
	ErrFull = fmt.Errorf("%w: there is no room for new events", ErrUnavailable)
	// ErrDamaged is wrapped by the error of a read that meets damaged data, and from then on by Ready's.
	ErrDamaged = fmt.Errorf("%w", ErrUnavailable)
	// ErrMissing is wrapped by Ready's error while files that hold the data are not where they were.
	ErrMissing = fmt.Errorf("%w", ErrUnavailable)
)

// Backend keeps bytes and indexes. It holds no rule about functions, outcomes or retries, and is safe for concurrent use.
type Backend interface {
	Reader
	// Commit applies a change as one unit, which every later read sees. It keeps no reference to the change.
	// A Shared backend returns kv.ErrRestart, having written nothing, if anything that the change read has changed since.
	Commit(change *Change) (Receipt, error)
	// RaiseFormat durably shuts out the versions that cannot read the format: they neither open the data nor commit to it.
	RaiseFormat(format Format) error
	Close() error
}

// Receipt stands for a commit that may not be on disk yet.
type Receipt interface {
	// Wait returns nil once the commit, and every commit whose writes it could have read, is durable.
	Wait() error
}

// Reader reads committed state without locks. What it returns belongs to the caller.
type Reader interface {
	kv.Source
	Queues
	Browser

	// Now is the clock that TTLs and due times use.
	Now() time.Time
	// Shared reports whether other processes use the same data, so that work needs leases.
	Shared() bool
	// Ready returns nil while new events can be stored and nothing is known to be damaged.
	Ready(ctx context.Context) error
	// Usage reports how much room the data takes.
	Usage(ctx context.Context) (Usage, error)

	// Event returns an event, or ErrNotFound.
	Event(id event.ID) (*event.Event, error)
	// Payload returns an event's payload, or ErrNotFound.
	Payload(id event.ID) (*event.Payload, error)
}

// Queues reads the index of deliveries that are Queued or InFlight. A route's event.WaitQueue is read in the same way.
type Queues interface {
	// Due returns up to limit events whose delivery is Queued, not InFlight and due by now, ordered by due time and then ID.
	// It removes nothing. With fewer than limit, next is the earliest later due time, or zero when there is none.
	Due(ctx context.Context, queue Queue, now time.Time, limit int) (ids []event.ID, next time.Time, err error)
	// DueAfter returns up to limit queued events that are due later than t: after the clock has jumped back, too late.
	DueAfter(ctx context.Context, queue Queue, t time.Time, limit int) ([]event.ID, error)
	// InFlight returns the events whose delivery is InFlight.
	InFlight(ctx context.Context, queue Queue) ([]event.ID, error)
	// Fronts describes those queues of the routes, or with nil of all, that hold a Queued or InFlight delivery.
	Fronts(ctx context.Context, routes []string) ([]Front, error)
}

// Browser answers the admin side's questions from indexes and kept counts.
type Browser interface {
	// Events returns up to filter.Limit matching events in ID order.
	Events(ctx context.Context, filter Filter) ([]*event.Event, error)
	// Counts returns the number of stored events for each route that has any.
	Counts(ctx context.Context) (map[string]event.Counts, error)
	// Sizes returns about how much of Usage.Live each route's events take. The rest is keys.
	Sizes(ctx context.Context) (map[string]int64, error)
	// History counts the stored events that were received in each step, for the routes and for all together.
	History(ctx context.Context, steps Steps, routes []string) (*History, error)
	// Stores lists the KV stores that hold keys, system stores included, by name.
	Stores(ctx context.Context) ([]KeyCount, error)
}

// Queue names one destination of one route.
type Queue struct{ Route, Destination string }

// Front is what comes next in a queue.
type Front struct {
	Queue
	InFlight bool      // some delivery is
	Queued   bool      // some other is
	Due      time.Time // of the first of those
}

// KeyCount is the size of one KV store. Expired keys count until they are swept.
type KeyCount struct {
	Store string
	Keys  int64
}

// Usage is the room that a backend takes, in bytes.
type Usage struct {
	Live int64 // what stored events and keys need; dropping events lowers it at once
	Disk int64 // Live plus room that is not reclaimed yet
	Full bool  // no room for new events: storage.max_size is reached, or the disk is nearly full
	Room int64 // what new events can still take; above zero unless Full
	// Capacity is what the data can grow to before the disk is nearly full. Zero: not known.
	Capacity int64
}

// Change is one transaction: what it read and what it writes.
type Change struct {
	Began    time.Time // on this process's monotonic clock, before the first read
	Detached bool      // nobody is about to wait for the receipt
	// Deadline, if set, is on the same clock as Began. A commit that has not begun to write by then returns kv.ErrRestart.
	Deadline time.Time
	// Fence makes the commit wait until every other that has begun to write can be read.
	Fence    bool
	Now      time.Time
	Keys     []kv.Access
	Listings []kv.Listing
	Events   []EventChange
}

// Late reports whether the change's Deadline has passed.
func (c *Change) Late() bool { return !c.Deadline.IsZero() && time.Until(c.Deadline) <= 0 }

// EventChange is what a transaction does to one event. With no flag set it was only read.
type EventChange struct {
	ID      event.ID
	Event   *event.Event   // nil when it was looked for and not found; its Version is as read
	Payload *event.Payload // set for a new event, and to replace the payload of a Saved one
	Added   bool
	Saved   bool
	Dropped bool
}

// NeedsRoom reports whether a full store refuses the change. It takes a collection, whose members could not leave otherwise.
func (c EventChange) NeedsRoom() bool { return c.Added && !c.Event.IsCollection() }
