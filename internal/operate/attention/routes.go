package attention

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/retention"
	"github.com/hookonce/hookonce/internal/store/system"
)

// routesAtOnce lets a database answer for many in one round trip.
const routesAtOnce = 64

// passedClasses hold only events for which event.Passed holds.
var passedClasses = append(store.ClassesOf(event.DeliveryStatuses...), event.Duplicate,
	event.Superseded, event.Stale, event.Collected, event.CollectedLast)

// Route is how one route stands.
type Route struct {
	Name         string
	Settings     *routing.Route // nil once it has left the configuration
	Counts       event.Counts
	LastEvent    *event.Event
	LastPassedAt time.Time // when its sender last got through, even if that event is no longer kept
	BacklogSince time.Time // since when an event has been pending, not counting waits on purpose
	Refusals     *Refusals // nil unless they need attention
	Keyless      bool      // its latest accepted events got no key, so their repeats are not stopped
	Destinations []Destination

	lastPassed      event.ID // of those that are kept
	strangersErrors bool     // none of its errors seems to be its sender's
	evidence        *evidence
}

// evidence is the events that are judged anew in each survey, since time alone changes what they mean.
type evidence struct {
	turnedAway, uncheckedErrors []*event.Event
	held                        map[string]*event.Delivery // by destination
}

// reading is what is read once for all the routes that are described together.
type reading struct {
	counts map[string]event.Counts
	fronts map[store.Queue]store.Front
}

// read gives the counts and fronts, again only when an event has changed.
func (s *Surveyor) read(ctx context.Context) (reading, error) {
	stored := s.options.Store
	if err := stored.CatchUp(ctx); err != nil {
		return reading{}, err
	}
	return s.readings.Get("", stored.Stamp(store.AnyRoute), func() (r reading, err error) {
		if r.counts, err = stored.Counts(ctx); err == nil {
			r.fronts, err = stored.FrontsByQueue(ctx, nil)
		}
		return r, err
	})
}

// Routes describes the configured routes, then those that have left the configuration and still have events.
func (s *Surveyor) Routes(ctx context.Context, table *routing.Table) ([]Route, error) {
	r, err := s.read(ctx)
	if r.counts == nil {
		return nil, err
	}
	routes := r.routes(table)
	return routes, cmp.Or(s.describeAll(ctx, table, routes, r.fronts), err)
}

func (r reading) routes(table *routing.Table) []Route {
	routes := make([]Route, 0, len(table.Routes))
	for _, settings := range table.Routes {
		routes = append(routes, Route{Name: settings.Name, Settings: settings, Counts: r.counts[settings.Name]})
	}
	for name, counts := range r.counts {
		if table.Route(name) == nil {
			routes = append(routes, Route{Name: name, Counts: counts})
		}
	}
	slices.SortFunc(routes[len(table.Routes):], func(a, b Route) int { return strings.Compare(a.Name, b.Name) })
	return routes
}

// Route describes one route. It returns nil if that is neither configured nor has events.
func (s *Surveyor) Route(ctx context.Context, table *routing.Table, name string) (*Route, error) {
	stored := s.options.Store
	if err := stored.CatchUp(ctx); err != nil {
		return nil, err
	}
	all, err := stored.Counts(ctx)
	counts, hasEvents := all[name]
	if err != nil || !hasEvents && table.Route(name) == nil {
		return nil, err
	}
	fronts, err := stored.FrontsByQueue(ctx, []string{name})
	routes := []Route{{Name: name, Settings: table.Route(name), Counts: counts}}
	return &routes[0], cmp.Or(s.describeAll(ctx, table, routes, fronts), err)
}

func (s *Surveyor) describeAll(ctx context.Context, table *routing.Table, routes []Route, fronts map[store.Queue]store.Front) error {
	stored := s.options.Store
	board, boardErr := s.options.Dispatch.Board(fronts)
	var readAny atomic.Bool
	err := eachRoute(routes, func(route *Route) error {
		eventsErr := s.recallEvents(ctx, route, &readAny)
		return cmp.Or(describeDestinations(board, route), eventsErr, s.findOverdueWait(ctx, route, fronts))
	})
	if err = cmp.Or(boardErr, err); err == nil && readAny.Load() {
		err = stored.CatchUp(ctx) // so that an event which was dropped meanwhile is not missed
	}
	if err != nil {
		return err
	}
	dropped, err := s.dropped.Get("", stored.Stamp(system.Dropped), func() (map[string]retention.Dropped, error) {
		return retention.DroppedByRoute(stored)
	})
	if err != nil {
		return err
	}
	return eachRoute(routes, func(route *Route) (err error) {
		if at := dropped[route.Name].Passed; at.After(route.LastPassedAt) {
			route.LastPassedAt = at
		}
		if route.Settings == nil {
			return nil
		}
		if route.strangersErrors, err = s.errorsAreStrangers(route); err != nil {
			return err
		}
		route.Refusals, err = s.findRefusals(ctx, route, backlogAge(table, route))
		return err
	})
}

// eachRoute does all, even after an error.
func eachRoute(routes []Route, do func(*Route) error) error {
	var group errgroup.Group
	var next atomic.Int64
	for range min(routesAtOnce, len(routes)) {
		group.Go(func() (err error) {
			for i := next.Add(1) - 1; i < int64(len(routes)); i = next.Add(1) - 1 {
				err = cmp.Or(err, do(&routes[i]))
			}
			return err
		})
	}
	return group.Wait()
}

// recallEvents fills in what follows from a route's events. It reads them only if they have changed since it last did.
func (s *Surveyor) recallEvents(ctx context.Context, route *Route, read *atomic.Bool) (err error) {
	if route.evidence = (&evidence{}); route.Counts == (event.Counts{}) {
		return nil
	}
	asOf := struct {
		stamp               uint64
		counts              event.Counts
		configured, checked bool
	}{s.options.Store.Stamp(route.Name), route.Counts, route.Settings != nil, route.Settings != nil && route.Settings.Check != nil}
	known, err := s.described.Get(route.Name, asOf, func() (Route, error) {
		read.Store(true)
		fresh := *route
		err := s.readEvents(ctx, &fresh)
		fresh.Settings = nil // or it would keep a former table's functions alive
		return fresh, err
	})
	known.Settings = route.Settings
	*route = known
	return err
}

func (s *Surveyor) readEvents(ctx context.Context, route *Route) (err error) {
	if route.LastEvent, err = s.first(ctx, store.Filter{Route: route.Name}); err != nil {
		return err
	}
	for _, find := range []func(context.Context, *Route) error{s.findHeld, s.findLastPassed, s.findKeyless, s.findBacklog, s.findTurnedAway} {
		if err := find(ctx, route); err != nil {
			return err
		}
	}
	return nil
}

func (s *Surveyor) findLastPassed(ctx context.Context, route *Route) error {
	candidates := []*event.Event{route.LastEvent}
	if route.LastEvent == nil || !route.LastEvent.Passed() || route.standsInForSender(route.LastEvent) {
		filtered, filteredErr := s.newest(ctx, route, refusalSample, event.ClassRejected)
		others, othersErr := s.newest(ctx, route, 1, passedClasses...)
		if len(others) > 0 && route.standsInForSender(others[0]) {
			others, othersErr = s.newest(ctx, route, standInSample, passedClasses...)
		}
		if len(others) == standInSample { // the sender's last is no newer than the oldest of them
			route.lastPassed, route.LastPassedAt = others[standInSample-1].ID, others[standInSample-1].ReceivedAt()
		}
		if err := errors.Join(filteredErr, othersErr); err != nil {
			return err
		}
		candidates = slices.Concat(filtered, others)
	}
	for _, e := range candidates {
		if e.Passed() && !route.standsInForSender(e) && e.ID.Compare(route.lastPassed) > 0 {
			route.lastPassed, route.LastPassedAt = e.ID, e.ReceivedAt()
		}
	}
	return nil
}

// standInSample is how far behind events that stand in for the sender's its own last one is looked for.
const standInSample = 500

// standsInForSender reports whether an event came because its webhook did not, so that it is no sign that webhooks get through.
func (r *Route) standsInForSender(e *event.Event) bool {
	return e.Source == event.FromCatchUp || e.Source == event.FromAPI && r.Settings != nil && r.Settings.Check != nil
}

// newest returns the route's newest events of the classes. It spares the store the question if the counts say there are none.
func (s *Surveyor) newest(ctx context.Context, route *Route, limit int, classes ...event.Class) ([]*event.Event, error) {
	if !slices.ContainsFunc(classes, func(class event.Class) bool { return route.Counts[class] > 0 }) {
		return nil, nil
	}
	return s.options.Store.Events(ctx, store.Filter{Route: route.Name, Classes: classes, Limit: limit})
}

// first returns the first event that the filter selects, or nil.
func (s *Surveyor) first(ctx context.Context, filter store.Filter) (*event.Event, error) {
	filter.Limit = 1
	events, err := s.options.Store.Events(ctx, filter)
	if len(events) == 0 {
		return nil, err
	}
	return events[0], err
}
