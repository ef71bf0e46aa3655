package dispatch

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
)

// A queue runs only while it has work. At rest it has no goroutine and no lease, and reads nothing: the store's notices and the
// agenda wake it.

// notice passes a change on to the running queues that it concerns, and has the agenda look at the others.
func (s *Service) notice(n store.Notice) {
	switch {
	case n.OfStore(system.Controls):
		s.Reload()
	case n.Event != nil:
		s.noticeEvent(n.Event, n.Added)
	case n.OfRoutes():
		s.mu.RLock()
		defer s.mu.RUnlock()
		running := 0
		for _, q := range s.queues[n.Name] {
			if q.running.Load() {
				running++
				q.queued.send()
			}
		}
		if route := s.options.Routes.Load().Route(n.Name); route == nil || running != len(route.Destinations) {
			s.agenda.Mark(n.Name)
		}
	}
}

func (s *Service) noticeEvent(e *event.Event, added *event.Payload) {
	for i := range e.Deliveries {
		d := &e.Deliveries[i]
		if !d.Queued && !d.InFlight && d.Status != event.Unknown {
			continue
		}
		switch q := s.find(store.Queue{Route: e.Route, Destination: d.Destination}); {
		case q != nil && q.running.Load():
			if d.Queued && !d.InFlight {
				q.arrivals.offer(e, added)
				q.queued.send()
			}
		case q == nil || !q.blocked.Load() || d.InFlight || d.Status == event.Unknown:
			s.agenda.Mark(e.Route)
		}
	}
}

// look starts those of the routes' queues, or with nil of all, that have work now, and notes when the others will.
func (s *Service) look(ctx context.Context, routes []string, running *sync.WaitGroup) error {
	outlooks, err := s.outlooks(ctx, routes, func(name store.Queue) bool {
		q := s.find(name)
		return q == nil || !q.running.Load()
	})
	if err != nil {
		return err
	}
	now := s.store.Now()
	for _, q := range s.restingQueues(routes, outlooks) {
		o, holdsAny := outlooks[q.name]
		if q.blocked.Swap(o.blocked) && !o.blocked {
			s.agenda.Mark(q.name.Route) // an event may have come since the read, and been passed over
		}
		if clock := q.clock; holdsAny && (clock.jumpBack(now) > 0 || !o.at.IsZero() && !o.at.After(now)) {
			q.running.Store(true)
			running.Go(func() {
				q.run(ctx)
				q.running.Store(false)
				s.agenda.Mark(q.name.Route)
			})
			continue
		}
		if q.clock = newClock(now); !o.at.IsZero() {
			s.agenda.MarkAt(q.name.Route, o.at)
		}
	}
	return nil
}

// restingQueues returns the routes' queues that are not running. It adds those that have an outlook, and forgets the empty ones
// that have left the configuration.
func (s *Service) restingQueues(routes []string, outlooks map[store.Queue]outlook) (resting []*queue) {
	table := s.options.Routes.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range outlooks {
		if s.findLocked(name) == nil {
			s.queues[name.Route] = append(s.queues[name.Route], s.newQueue(name))
		}
	}
	if routes == nil {
		routes = slices.Collect(maps.Keys(s.queues))
	}
	for _, route := range routes {
		s.queues[route] = slices.DeleteFunc(s.queues[route], func(q *queue) bool {
			if q.running.Load() {
				return false
			}
			resting = append(resting, q)
			_, holdsAny := outlooks[q.name]
			return !holdsAny && destinationOf(table, q.name) == nil
		})
		if len(s.queues[route]) == 0 {
			delete(s.queues, route)
		}
	}
	return resting
}

func (s *Service) find(name store.Queue) *queue {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.findLocked(name)
}

func (s *Service) findLocked(name store.Queue) *queue {
	for _, q := range s.queues[name.Route] {
		if q.name.Destination == name.Destination {
			return q
		}
	}
	return nil
}
