// Package pull hands the events of a pull destination to the consumers that ask for them, and takes their reports.
//
// Everything that counts is in the store, so any node serves any consumer, and a ticket outlives the process that gave it.
// The rules are package delivery's, and package dispatch ends the leases that run out.
package pull

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
)

// The bounds of a pull.
const (
	MaxBatch = 256
	MaxWait  = time.Minute
	MinLease = time.Second
	MaxLease = 24 * time.Hour
	// waitingShare keeps calls that wait to a fifth of the front door's connections.
	waitingShare = 5
	// maxBytes is where an answer stops growing. It always has room for one event.
	maxBytes = 8 << 20
)

// Options is what a Service needs.
type Options struct {
	Store  *store.Store
	Routes *routing.Live
	// Observe, if set, is told of every attempt that a report ends.
	Observe func(store.Queue, event.Attempt)
}

// Service is safe for concurrent use.
type Service struct {
	Options
	waiting atomic.Int64

	mu     sync.RWMutex
	queues map[string][]*queue // by route

	running context.Context
	stop    context.CancelFunc
}

// New returns a Service.
func New(options Options) *Service {
	s := &Service{Options: options, queues: map[string][]*queue{}}
	s.running, s.stop = context.WithCancel(context.Background())
	context.AfterFunc(s.running, s.Store.Watch(s.notice))
	return s
}

// EndWaits answers the calls that are waiting, and lets no more wait, so that the node can stop.
func (s *Service) EndWaits() { s.stop() }

// Request is one pull.
type Request struct {
	Route       string
	Destination string // empty: the route's only pull destination
	Max         int
	Wait        time.Duration
	Lease       time.Duration
	Idempotent  bool
	// ID, unless empty, makes the pull safe to repeat: the same one gets the same tickets.
	ID string
	// StillAllowed, if set, is asked after each wait, since the caller's token may have been revoked meanwhile.
	StillAllowed func() error
}

// Pull leases events to the caller. It returns none if the wait ends first, and takes none once ctx has ended.
func (s *Service) Pull(ctx context.Context, r Request) ([]Item, error) {
	name, _, err := s.Find(r.Route, r.Destination)
	if err != nil {
		return nil, err
	}
	r.Destination = name.Destination
	q, deadline := s.queue(name), time.Now().Add(r.Wait)
	if err := q.announce(r.Wait); err != nil {
		return nil, err
	}
	for {
		changed, route := q.changed(), s.Routes.Load().Route(name.Route)
		taken, err := q.take(ctx, &r)
		if err != nil {
			return nil, err
		}
		if len(taken.offers) > 0 {
			q.wake() // there may be more, and this pull may have been repeated
			return q.handOver(ctx, &r, taken)
		}
		if again, err := q.await(ctx, changed, route, deadline, taken.again); !again {
			return nil, err
		}
		if r.StillAllowed != nil {
			if err := r.StillAllowed(); err != nil {
				return nil, err
			}
		}
	}
}

// Find returns a route's pull destination of that name, or its only one.
func (s *Service) Find(route, destination string) (store.Queue, *config.Destination, error) {
	settings := s.Routes.Load().Route(route)
	if settings == nil {
		return store.Queue{}, nil, refusal.New(refusal.NotFound, "there is no route %.100q", route)
	}
	var found *config.Destination
	var names []string
	for _, d := range settings.Destinations {
		if d.Pull && (destination == "" || destination == d.Name) {
			found, names = d, append(names, d.Name)
		}
	}
	switch {
	case len(names) == 1:
		return store.Queue{Route: route, Destination: found.Name}, found, nil
	case len(names) > 1:
		return store.Queue{}, nil, refusal.New(refusal.Invalid, "name the destination: %s", strings.Join(names, " or "))
	case destination != "":
		return store.Queue{}, nil, refusal.New(refusal.NotConfigured, "the route %q has no pull destination %.100q", route, destination)
	default:
		return store.Queue{}, nil, refusal.New(refusal.NotConfigured, `the route %q cannot be pulled; give it "forward: pull"`, route)
	}
}

// errUnchanged leaves a transaction that has nothing to commit.
var errUnchanged = errors.New("nothing to commit")

func (s *Service) update(fn func(*store.Tx) error) error {
	if err := s.Store.Update(fn); !errors.Is(err, errUnchanged) {
		return err
	}
	return nil
}
