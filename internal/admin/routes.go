package admin

import (
	"cmp"
	"net/url"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/report"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/egress/outcome"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/operate/attention"
)

// RoutePath is embedded in the input of a call on a route.
type RoutePath struct {
	Revealing
	Name string `path:"name"`
}

func noSuchRoute(name string) error {
	return refusal.New(refusal.NotFound, "there is no route %.100q", name)
}

func (s *Server) getRoute(c *call, in *RoutePath) (api.Route, error) {
	route, err := s.opts.Attention.Route(c, c.table, in.Name)
	if route == nil {
		return api.Route{}, cmp.Or(err, noSuchRoute(in.Name))
	}
	return s.routeView(s.current(c), route), err
}

func (s *Server) routeViews(c *call, routes []*attention.Route) []api.Route {
	c = s.current(c)
	return convert(routes, func(route *attention.Route) api.Route { return s.routeView(c, route) })
}

// routeView needs a call that has been current since the route was read.
func (s *Server) routeView(c *call, route *attention.Route) api.Route {
	tally := report.Tally(route.Name, &route.Counts)
	view := api.Route{
		Name: route.Name, Removed: route.Settings == nil, Counts: tally.Counts, Received: tally.Received,
		Duplicates: tally.Duplicates, Filtered: tally.Filtered, Unauthorized: tally.Unauthorized, Timing: tally.Timing,
		Refusing: route.Refusals != nil, NoKey: route.Keyless, BacklogSince: route.BacklogSince,
	}
	if route.LastEvent != nil {
		view.LastEvent = &s.currentSummaries(c, []*event.Event{route.LastEvent})[0]
	}
	if settings := route.Settings; settings != nil {
		view.URL, view.Mode, view.Owner = s.publicURL(c)+cmp.Or(settings.Path, "/"), string(settings.Mode), settings.Owner
		view.Origin, view.Version, view.Broken = originOf(settings.Version), settings.Version, settings.Broken != nil
		view.Functions = functionNames(settings.Functions)
	}
	if route.Settings != nil {
		view.Schedules, _ = s.scheduleViews(c, route.Settings) // trouble with storage has an item of its own
	}
	view.Paused = len(route.Destinations) > 0
	for _, d := range route.Destinations {
		view.Paused = view.Paused && d.Paused
		view.Destinations = append(view.Destinations, destinationView(c, &d))
	}
	return view
}

func destinationView(c *call, d *attention.Destination) api.Destination {
	view := api.Destination{
		Name: d.Destination, URL: c.destinationURL(d.Settings), Via: d.Settings.Via, Paused: d.Paused, Breaker: d.Breaker,
		RetryAt: cmp.Or(d.NextTry, d.WaitUntil).UTC(), Failures: d.Failures, Failing: d.Failing(), Unavailable: d.Unavailable, LastError: c.text(d.Reason),
	}
	if d.Held != nil {
		view.Held = d.Held.Status.String()
		if last := d.Held.LastAttempt(); last != nil && view.LastError == "" {
			view.LastError = c.text(cmp.Or(d.Held.Note, outcome.Brief(last)))
		}
	}
	return view
}

// publicURL is public_url, or else the front door on the host through which the caller reached us.
func (s *Server) publicURL(c *call) string {
	cfg := c.table.Config
	if cfg.PublicURL != "" {
		return cfg.PublicURL
	}
	if c.onFrontDoor() {
		return config.ListenURL(c.r.Host, c.overHTTPS(), config.LocalHost)
	}
	return config.ListenURL(cmp.Or(s.opts.FrontDoor, cfg.Listen), cfg.TLS != nil, (&url.URL{Host: c.r.Host}).Hostname())
}

type pauseInput struct {
	RoutePath
	Body *api.Pause
}

func (s *Server) pause(c *call, in *pauseInput) (api.Route, error) {
	return s.control(c, in, "route.pause", s.opts.Dispatch.Pause)
}

func (s *Server) resume(c *call, in *pauseInput) (api.Route, error) {
	return s.control(c, in, "route.resume", s.opts.Dispatch.Resume)
}

func (s *Server) tryNow(c *call, in *pauseInput) (api.Route, error) {
	return s.control(c, in, "route.try-now", s.opts.Dispatch.TryNow)
}

func (s *Server) control(c *call, in *pauseInput, action string, do func(route, destination string) error) (api.Route, error) {
	destination := orZero(in.Body).Destination
	if err := do(in.Name, destination); err != nil {
		return api.Route{}, err
	}
	s.audit(c, action, in.Name, destination)
	return s.getRoute(c, &in.RoutePath)
}
