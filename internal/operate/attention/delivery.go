package attention

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/units"
)

const defaultBacklogAge = 15 * time.Minute

func backlogAge(table *routing.Table, route *Route) time.Duration {
	if route.Settings != nil && route.Settings.Alerts.BacklogAge > 0 {
		return route.Settings.Alerts.BacklogAge
	}
	return cmp.Or(table.Config.Alerts.BacklogAge, defaultBacklogAge)
}

func events(n int64) string { return units.Count(n, "event") }

func (s *Surveyor) checkRoutes(ctx context.Context, survey *Survey) error {
	for i := range survey.Routes {
		route := &survey.Routes[i]
		if route.Settings == nil {
			survey.checkRemoved(route)
			continue
		}
		survey.checkRefusals(route)
		replaced, err := s.recallReplaced(ctx, route)
		if survey.endedBy(err) {
			return err
		}
		survey.checkHeld(route, replaced)
		for _, destination := range route.Destinations {
			survey.checkDestination(route, destination)
		}
		survey.checkBacklog(route)
	}
	return nil
}

func (s *Survey) checkRemoved(route *Route) {
	counts := &route.Counts
	if n := counts.Of(event.Pending) + counts.Of(event.Failed) + counts.Of(event.Unknown) + counts.Of(event.Error); n > 0 {
		s.Add(Item{Kind: "orphaned", Severity: Critical, Route: route.Name, Status: "pending,failed,unknown,error", Count: n},
			"Put the route back, or discard them.", "%s has left the configuration with %s unfinished.", route.Name, events(n))
	}
}

// checkHeld finds the events that go no further until a person acts. replaced of the failed ones cannot be replayed.
func (s *Survey) checkHeld(route *Route, replaced int64) {
	for _, held := range []struct {
		status       event.Status
		what, remedy string
	}{
		{event.Unknown, "sent with no clear answer", "Check whether the destination acted, then resolve."},
		{event.Failed, "failed", "Fix the cause, then replay or discard."},
		{event.Error, "stopped by an error in a function", "Fix the function, then rerun or discard."},
	} {
		status, n := held.status.String(), route.Counts.Of(held.status)
		item := Item{Kind: status, Severity: Critical, Route: route.Name, Status: status, Count: n}
		if held.status == event.Error && route.strangersErrors {
			item.Severity, held.remedy = Info, "They carry no signature, so anybody may have sent them. Look, then discard."
		}
		switch {
		case n == 0:
		case held.status != event.Failed || replaced == 0:
			s.Add(item, held.remedy, "%s: %s %s.", route.Name, events(n), held.what)
		case replaced < n:
			s.Add(item, "Fix the cause and replay the others, then discard what is left.",
				"%s: %s failed. A later copy has taken the place of %d.", route.Name, events(n), replaced)
		default:
			item.Severity = Info
			s.Add(item, "There is nothing to replay. Discard to tidy up.",
				"%s: %s failed, and a later copy has taken the place of each.", route.Name, events(n))
		}
	}
}

// recallReplaced counts again when any route's events have changed, since the later copy may be in another.
func (s *Surveyor) recallReplaced(ctx context.Context, route *Route) (int64, error) {
	failed := route.Counts.Of(event.Failed)
	if failed == 0 {
		return 0, nil
	}
	asOf := [...]uint64{s.options.Store.Stamp(store.AnyRoute), uint64(failed)}
	return s.replaced.Get(route.Name, asOf, func() (int64, error) { return s.countReplaced(ctx, route) })
}

// countReplaced returns how many of the newest failed events have given way to a later copy.
func (s *Surveyor) countReplaced(ctx context.Context, route *Route) (replaced int64, err error) {
	failed, err := s.newest(ctx, route, heldSample, store.ClassesOf(event.Failed)...)
	if err != nil {
		return 0, err
	}
	for _, e := range failed {
		if found, err := actions.IsReplaced(ctx, s.options.Store, e); err != nil {
			return 0, err
		} else if found {
			replaced++
		}
	}
	return replaced, nil
}

func (s *Survey) checkDestination(route *Route, d Destination) {
	item := Item{Severity: Warning, Route: route.Name, Destination: d.Destination, Status: event.Pending.String()}
	name := route.Name
	if len(route.Destinations) > 1 {
		name += " to " + d.Destination
	}
	switch {
	case d.Paused:
		item.Kind, item.Severity = "paused", Info
		s.Add(item, "Resume it to deliver what waits.", "%s: delivery is paused.", name)
	case d.Stranded:
		item.Kind = "consumer"
		s.Add(item, "Start or publish the workflow that pulls them; they wait for it.", "%s: events are waiting, and nobody is pulling them.", name)
	case d.Unavailable && !d.Settings.Pull:
		item.Kind = "connector"
		s.Add(item, "Start hookonce connect; events wait for it.", "%s: the connector %s is not connected.", name, d.Settings.Via)
	case d.Failing():
		item.Kind = "breaker"
		s.Add(item, "Events wait, and go on by themselves once it answers.", "%s: the destination keeps failing (%s).", name, d.Reason)
	}
}

func (s *Survey) checkBacklog(route *Route) {
	if age := s.Now.Sub(route.BacklogSince); !route.BacklogSince.IsZero() && age > backlogAge(s.Table, route) {
		n := max(route.Counts[event.ClassPending], 1) // or a wait is overdue
		s.Add(Item{Kind: "backlog", Severity: Warning, Route: route.Name, Status: event.Pending.String(), Count: n},
			"Open the oldest to see what holds it.",
			"%s: %s waiting, the oldest for %s.", route.Name, events(n), units.FormatDuration(age))
	}
}

func checkQueues(_ context.Context, survey *Survey) error {
	from := len(survey.Items)
	for queue := range survey.fronts {
		route := survey.Table.Route(queue.Route)
		if route != nil && queue.Destination != event.WaitQueue && route.Broken == nil && route.Destination(queue.Destination) == nil {
			item := Item{
				Kind: "orphaned", Severity: Critical, Route: queue.Route, Destination: queue.Destination,
				Status: event.Pending.String(),
			}
			survey.Add(item, "Put the destination back, replay its events to another, or discard them.",
				"%s: events wait for the destination %s, which has left the configuration.", queue.Route, queue.Destination)
		}
	}
	slices.SortFunc(survey.Items[from:], func(a, b Item) int { return strings.Compare(a.Subject(), b.Subject()) })
	return nil
}
