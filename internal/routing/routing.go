// Package routing turns a configuration into the routes that run: compiled functions, found by path or by name.
package routing

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/runtime"
)

// Table is one configuration, compiled. It never changes; a reload makes a new one.
type Table struct {
	Config *config.Config
	Routes []*Route // in the file's order, then the stored ones by name
	Mask   *mask.Masker
	// Shadowed names the stored routes that do not run because the file has the same name.
	Shadowed []string

	byName map[string]*Route
	root   *Route
}

// Route is a configured route with its compiled functions.
type Route struct {
	*config.Route
	Chain       *runtime.Chain            // its Functions are the route's, and then a runtime.When if any destination has one
	Check       *Check                    // nil on a route that is open to anybody
	Reconcilers map[string]*runtime.Chain // by destination name
	Schedules   []*Schedule
	// NamesCredentials says that the functions may take a credential, such as api_key, out of a body.
	NamesCredentials bool

	// KeysNameCallers is set when the last function's keys hold what identifies a caller. Other credentials, such as a
	// token that is refreshed, may then differ in a repeat.
	KeysNameCallers bool

	// Broken is why a stored route does not compile. It is then a StandIn.
	Broken error
}

// Live holds the table in force. Load it once for each piece of work.
type Live = atomic.Pointer[Table]

// NewTable indexes compiled routes.
func NewTable(cfg *config.Config, routes []*Route) *Table {
	return newTable(cfg, routes, mask.New(cfg))
}

func newTable(cfg *config.Config, routes []*Route, masker *mask.Masker) *Table {
	t := &Table{Config: cfg, Routes: routes, Mask: masker, byName: make(map[string]*Route, len(routes))}
	for _, route := range routes {
		t.byName[route.Name] = route
		if route.Path == "" {
			t.root = route
		}
	}
	return t
}

// Route returns the named route, or nil.
func (t *Table) Route(name string) *Route { return t.byName[name] }

// Match returns the route that serves a raw path, or nil, and what follows the route's name.
func (t *Table) Match(path string) (route *Route, suffix string) {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if route = cmp.Or(t.byName[name], t.root); route == nil {
		return nil, ""
	}
	suffix = strings.TrimPrefix(path, route.Path)
	if suffix == "/" {
		suffix = ""
	}
	return route, suffix
}

// Destination returns the named destination, or nil.
func (r *Route) Destination(name string) *config.Destination {
	for _, destination := range r.Destinations {
		if destination.Name == name {
			return destination
		}
	}
	return nil
}
