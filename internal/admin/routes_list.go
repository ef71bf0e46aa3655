package admin

import (
	"maps"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/report"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/attention"
)

// RouteSearch is embedded in the input of a call that lists routes, so that a page gets only those that it shows.
type RouteSearch struct {
	Revealing
	Find  string `query:"find" doc:"Only routes with this in their name, owner or functions, in any letter case."`
	First int    `query:"first" minimum:"0" doc:"Only so many. Left out: all."`
}

// narrow returns the routes that were asked for, in the order given.
func (in *RouteSearch) narrow(routes []*attention.Route) ([]*attention.Route, api.RoutesFound) {
	found, wanted := api.RoutesFound{Total: len(routes)}, strings.ToLower(in.Find)
	routes = slices.DeleteFunc(routes, func(route *attention.Route) bool {
		return wanted != "" && !strings.Contains(strings.ToLower(wordsOf(route)), wanted)
	})
	if found.Matched = len(routes); in.First > 0 {
		routes = routes[:min(in.First, len(routes))]
	}
	return routes, found
}

func wordsOf(route *attention.Route) string {
	if route.Settings == nil {
		return route.Name
	}
	return strings.Join(append([]string{route.Name, route.Settings.Owner}, functionNames(route.Settings.Functions)...), " ")
}

func functionNames(functions []config.Function) []string {
	return convert(functions, func(f config.Function) string { return f.Name })
}

// routesWhere points at the routes that pass a test.
func routesWhere(routes []attention.Route, passes func(*attention.Route) bool) (chosen []*attention.Route) {
	for i := range routes {
		if passes(&routes[i]) {
			chosen = append(chosen, &routes[i])
		}
	}
	return chosen
}

type listRoutesInput struct {
	RouteSearch
	Configured bool `query:"configured" doc:"Leave out the routes that have been removed."`
}

func (s *Server) listRoutes(c *call, in *listRoutesInput) (api.Routes, error) {
	all, err := s.opts.Attention.Routes(c, c.table)
	routes, found := in.narrow(routesWhere(all, func(route *attention.Route) bool {
		return c.token.HasRoute(route.Name) && (route.Settings != nil || !in.Configured)
	}))
	return api.Routes{List: list(s.routeViews(c, routes), ""), RoutesFound: found}, err
}

func (s *Server) listRouteNames(c *call, _ *noInput) (api.List[api.RouteName], error) {
	counts, err := s.store.Counts(c)
	var names []api.RouteName
	for _, route := range c.table.Routes {
		names = append(names, api.RouteName{Name: route.Name, Origin: originOf(route.Version)})
	}
	removed := slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(name string) bool { return c.table.Route(name) != nil })
	slices.Sort(removed)
	for _, name := range removed {
		names = append(names, api.RouteName{Name: name, Removed: true})
	}
	return list(slices.DeleteFunc(names, func(route api.RouteName) bool { return !c.token.HasRoute(route.Name) }), ""), err
}

type countsInput struct {
	Revealing
	Route string `query:"route" doc:"Left out: all routes together."`
}

func (s *Server) countEvents(c *call, in *countsInput) (api.Counts, error) {
	all, err := s.store.Counts(c)
	var total event.Counts
	for name, counts := range all {
		if (in.Route == "" || in.Route == name) && c.token.HasRoute(name) {
			total.Add(&counts)
		}
	}
	return report.Tally("", &total).Counts, err
}
