package attention

import (
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/runtime"
)

const (
	backlogSample = 100
	// overdue is how long after its time a wait that has not ended counts as backlog.
	overdue = time.Minute
)

func (r *Route) noteBacklog(e *event.Event) {
	if since := e.ReadyAt(); r.BacklogSince.IsZero() || since.Before(r.BacklogSince) {
		r.BacklogSince = since.UTC()
	}
}

func (s *Surveyor) noteAllBacklog(route *Route, ids []event.ID) {
	for _, id := range ids {
		if e, err := s.options.Store.Event(id); err == nil { // else it has just gone
			route.noteBacklog(e)
		}
	}
}

func (s *Surveyor) findOverdueWait(ctx context.Context, route *Route, fronts map[store.Queue]store.Front) error {
	front, limit := fronts[store.Queue{Route: route.Name, Destination: event.WaitQueue}], s.options.Store.Now().Add(-overdue)
	if !front.Queued || front.Due.After(limit) {
		return nil
	}
	late, _, err := s.options.Store.Due(ctx, front.Queue, limit, 1)
	s.noteAllBacklog(route, late)
	return err
}

// findBacklog counts an event from when its wait ended, and leaves out one that is in order behind a waiting one.
func (s *Surveyor) findBacklog(ctx context.Context, route *Route) error {
	if route.Counts[event.ClassPending] == 0 {
		return nil
	}
	filter := store.Filter{Route: route.Name, Classes: []event.Class{event.ClassPending}, Oldest: true, Limit: backlogSample}
	oldest, err := s.options.Store.Events(ctx, filter)
	excused := map[event.ID]bool{}
	isLate := func(d event.Delivery) bool {
		return d.Status == event.Pending && !excused[d.Behind] && !s.isWaiting(d.Behind)
	}
	for _, e := range oldest {
		if excused[e.ID] = route.Counts[event.Waiting] > 0 && !slices.ContainsFunc(e.Deliveries, isLate); !excused[e.ID] {
			route.noteBacklog(e)
		}
	}
	if err != nil || len(oldest) < backlogSample || route.Counts[event.Waiting] == 0 {
		return err
	}
	queued, err := s.firstInQueues(ctx, route.Name) // those in order behind a waiting one may have filled the sample
	s.noteAllBacklog(route, queued)
	return err
}

// firstInQueues returns some of the events that each of a route's destinations gets next, even if they are backing off.
func (s *Surveyor) firstInQueues(ctx context.Context, route string) (first []event.ID, err error) {
	stored := s.options.Store
	fronts, err := stored.Fronts(ctx, []string{route})
	for _, front := range fronts {
		if err == nil && front.Destination != event.WaitQueue {
			var ids []event.ID
			ids, _, err = stored.Due(ctx, front.Queue, stored.Now().Add(runtime.MaxWait), backlogSample)
			first = append(first, ids...)
		}
	}
	return first, err
}

func (s *Surveyor) isWaiting(id event.ID) bool {
	if id.IsZero() {
		return false
	}
	e, err := s.options.Store.Event(id)
	return err == nil && e.Waiting()
}
