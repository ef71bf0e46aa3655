package dispatch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// outlook is when a queue next needs a dispatcher. It follows from what is stored, so every node can tell without the lease.
type outlook struct {
	at time.Time // zero: not until something changes
	// blocked means that a newly queued event would not bring that forward.
	blocked bool
}

func (o *outlook) needBy(at time.Time) {
	if !at.IsZero() && (o.at.IsZero() || at.Before(o.at)) {
		o.at = at
	}
}

// outlooks covers those of the routes' queues, or with nil of all, that are wanted and hold anything. Damage to one holds up no other.
func (s *Service) outlooks(ctx context.Context, routes []string, wanted func(store.Queue) bool) (map[store.Queue]outlook, error) {
	table := s.options.Routes.Load()
	fronts, err := s.store.Fronts(ctx, routes)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return nil, err
	}
	fronts = slices.DeleteFunc(fronts, func(f store.Front) bool { return f.Destination == event.WaitQueue || !wanted(f.Queue) })
	keys := make([]kv.Key, 0, 2*len(fronts))
	for _, front := range fronts {
		keys = append(keys, stateKey(system.Controls, front.Queue), stateKey(system.Health, front.Queue))
	}
	entries, err := s.store.EntriesByKey(keys)
	if err != nil && !errors.Is(err, store.ErrDamaged) { // a damaged key reads as empty, and then its dispatcher meets it
		return nil, err
	}
	now, outlooks := s.store.Now(), make(map[store.Queue]outlook, len(fronts))
	for i, front := range fronts {
		var c control
		var h health
		unreadable := cmp.Or(decode(entries[2*i], c.fields), decode(entries[2*i+1], h.fields)) != nil
		switch destination := destinationOf(table, front.Queue); {
		case front.InFlight: // being sent, on a consumer's lease, or left by a node that died
			outlooks[front.Queue] = outlook{at: now}
		case destination == nil || s.transportFor(destination) == nil || c.paused(destination) && !destination.Pull:
			outlooks[front.Queue] = outlook{blocked: true}
		case unreadable: // its dispatcher says so, and holds up no other queue
			outlooks[front.Queue] = outlook{at: now}
		default:
			outlooks[front.Queue] = outlookOfQueued(front.Due, destination, c, h, now)
		}
	}
	return outlooks, s.addReconciling(ctx, table, routes, wanted, outlooks)
}

// outlookOfQueued is for a queue that this node can serve, and whose first delivery is due then.
func outlookOfQueued(due time.Time, destination *config.Destination, c control, h health, now time.Time) outlook {
	wait := h.nextStart(destination)
	h.rewind(0, destination, now)
	rewound := !h.nextStart(destination).Equal(wait)
	switch {
	case rewound, h.resetIfChanged(destination, c.resumes), due.Sub(now) > longestBackoff(destination):
		return outlook{at: now} // there are waits to cut short
	case destination.Pull:
		return outlook{blocked: true}
	case wait.After(now):
		return outlook{at: wait, blocked: true}
	case h.needsCheck(destination):
		return outlook{at: now}
	}
	o := outlook{at: due}
	if h.open(destination) {
		o.needBy(h.earlyProbeAt(destination))
	}
	return o
}

// addReconciling counts in the unknown deliveries that a reconcile function is to check, which are in no queue.
func (s *Service) addReconciling(
	ctx context.Context, table *routing.Table, routes []string, wanted func(store.Queue) bool, outlooks map[store.Queue]outlook,
) error {
	if routes == nil && slices.ContainsFunc(table.Routes, func(route *routing.Route) bool { return len(route.Reconcilers) > 0 }) {
		counts, err := s.store.Counts(ctx)
		if err != nil {
			return err
		}
		maps.DeleteFunc(counts, func(_ string, c event.Counts) bool { return c.Of(event.Unknown) == 0 })
		routes = slices.Collect(maps.Keys(counts))
	}
	for _, routeName := range routes {
		route := table.Route(routeName)
		if route == nil {
			continue
		}
		for _, destination := range route.Destinations {
			name := store.Queue{Route: routeName, Destination: destination.Name}
			if destination.OnUnknown.Reconcile != nil && wanted(name) && s.transportFor(destination) != nil {
				o := outlooks[name]
				o.needBy(s.nextReconcile(ctx, name, destination))
				outlooks[name] = o
			}
		}
	}
	return nil
}

// nextReconcile is now if there are too many unknown events to tell, or they cannot be read.
func (s *Service) nextReconcile(ctx context.Context, name store.Queue, destination *config.Destination) time.Time {
	events, err := s.store.Events(ctx, unknownEvents(name))
	now := s.store.Now()
	if err != nil || len(events) == maxBatch {
		return now
	}
	var o outlook
	for _, e := range events {
		if d := e.Delivery(name.Destination); d != nil && d.Status == event.Unknown {
			o.needBy(now.Add(untilCheck(d, destination, now)))
		}
	}
	return o.at
}

// longestBackoff is exceeded only if the clock went back unseen or the setting was lowered.
func longestBackoff(destination *config.Destination) time.Duration {
	return max(destination.Retry.Max, destination.Retry.Initial)
}

func destinationOf(table *routing.Table, name store.Queue) *config.Destination {
	if route := table.Route(name.Route); route != nil {
		return route.Destination(name.Destination)
	}
	return nil
}
