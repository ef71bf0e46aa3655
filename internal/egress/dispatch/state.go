package dispatch

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

// The states of a breaker.
const (
	BreakerClosed = "closed"
	BreakerOpen   = "open"
)

// State is how a destination stands. Apart from Unavailable it is the same on every node.
type State struct {
	Destination string
	Paused      bool
	Breaker     string
	Failures    int       // in a row, whether or not the breaker is on
	NextTry     time.Time // after a failure, when the next attempt is due; zero when paused or when no event waits
	WaitUntil   time.Time // no attempt starts before this, for the breaker or a Retry-After; zero when one may
	Reason      string    // the last failure, masked; empty after a success
	Unavailable bool      // no node can use its connector, or nobody pulls it
	Stranded    bool      // nobody pulls it, and events are due
}

// Board is how every destination stands at one moment. It takes a few reads however many there are, and none for what has not changed.
type Board struct {
	service                     *Service
	now                         time.Time
	fronts                      map[store.Queue]store.Front
	controls, health, consumers map[string]kv.Entry
	served                      func() (map[string]bool, error)
}

// Board is given the fronts of the queues that it will be asked about.
func (s *Service) Board(fronts map[store.Queue]store.Front) (*Board, error) {
	b := &Board{service: s, now: s.store.Now(), fronts: fronts, served: sync.OnceValues(s.servedElsewhere)}
	var errs [3]error
	b.controls, errs[0] = s.store.Mirror(system.Controls)
	b.health, errs[1] = s.store.Mirror(system.Health)
	b.consumers, errs[2] = s.store.Mirror(system.Consumers)
	return b, errors.Join(errs[:]...)
}

// State returns the state of one of a route's destinations.
func (b *Board) State(route string, destination *config.Destination) (State, error) {
	name := store.Queue{Route: route, Destination: destination.Name}
	path, front := queuePath(name), b.fronts[name]
	var c control
	var h health
	if err := cmp.Or(decode(b.controls[path], c.fields), decode(b.health[path], h.fields)); err != nil {
		return State{}, err
	}
	h.resetIfChanged(destination, c.resumes)
	state := State{
		Destination: destination.Name, Paused: c.paused(destination),
		Breaker: BreakerClosed, Failures: h.failures, Reason: h.reason,
	}
	if h.open(destination) {
		state.Breaker = BreakerOpen
	}
	if until := h.waitUntil(destination); until.After(b.now) {
		state.WaitUntil = until
	}
	if h.failures > 0 && !state.Paused && front.Queued {
		next := front.Due
		if early := h.earlyProbeAt(destination); h.open(destination) && early.Before(next) {
			next = early
		}
		state.NextTry = latest(latest(next, b.now), h.waitUntil(destination))
	}
	if destination.Pull {
		consumer, found := b.consumers[path]
		state.Unavailable = !front.InFlight && (!found || !consumer.LiveAt(b.now))
		state.Stranded = state.Unavailable && front.Queued && !front.Due.After(b.now)
		return state, nil
	}
	if b.service.transportFor(destination) != nil {
		return state, nil
	}
	served, err := b.served()
	state.Unavailable = !served[connectorsPrefix+destination.Via] && !served[leaseName(name)]
	return state, err
}

// servedElsewhere holds the names of the leases that are taken, and after connectorsPrefix the connectors that some node can use.
// An older node announces none, but keeps the lease of each queue that it can serve.
func (s *Service) servedElsewhere() (map[string]bool, error) {
	leases, err := s.store.AllEntries(system.Leases)
	served := map[string]bool{}
	for name, entry := range leases {
		if served[name] = true; strings.HasPrefix(name, connectorsPrefix) {
			for connector := range strings.SplitSeq(string(entry.Value), "\n") {
				served[connectorsPrefix+connector] = true
			}
		}
	}
	return served, err
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (s *Service) destinations(routeName, name string) ([]*config.Destination, error) {
	route := s.options.Routes.Load().Route(routeName)
	switch {
	case route == nil:
		return nil, refusal.New(refusal.NotFound, "there is no route %q", routeName)
	case name == "":
		return route.Destinations, nil
	case route.Destination(name) == nil:
		return nil, refusal.New(refusal.NotFound, "the route %q has no destination %q", routeName, name)
	default:
		return []*config.Destination{route.Destination(name)}, nil
	}
}

func stateKey(kind string, name store.Queue) kv.Key {
	return kv.Key{Store: kind, Name: queuePath(name)}
}

// load leaves the fields as they are when nothing is stored.
func load(get func(kv.Key) (kv.Entry, bool, error), key kv.Key, fields func(*wire.Codec)) error {
	entry, _, err := get(key)
	if err != nil {
		return err
	}
	return decode(entry, fields)
}

func decode(entry kv.Entry, fields func(*wire.Codec)) error {
	if len(entry.Value) == 0 {
		return nil
	}
	codec := wire.Reader(entry.Value)
	fields(&codec)
	return codec.Err()
}

func save(tx *store.Tx, key kv.Key, fields func(*wire.Codec)) error {
	codec := wire.Writer(nil)
	fields(&codec)
	return tx.KV.Put(key, kv.Entry{Value: codec.Output()})
}
