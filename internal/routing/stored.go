package routing

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/js"
	"github.com/hookonce/hookonce/runtime/load"
)

// CompileDefinition compiles a stored route for a configuration. Its error is yamlfile.Problems. The route is then a
// stand-in that is Broken.
func CompileDefinition(cfg *config.Config, name string, definition config.Definition) (*Route, error) {
	settings, err := cfg.ReadDefinition(name, definition)
	if err != nil {
		settings.Destinations = nil // what was not understood may say where events must not go
		return StandIn(cfg, settings, err), err
	}
	c := newCompiler(cfg)
	route := c.route(settings)
	if err := c.problems.Err(); err != nil {
		settings.Destinations = slices.DeleteFunc(settings.Destinations, func(d *config.Destination) bool {
			return d.OnUnknown.Reconcile != nil
		})
		return StandIn(cfg, settings, err), err
	}
	settings.Warnings = append(settings.Warnings, c.warnings...)
	return route, nil
}

// StandIn takes the place of a stored route that cannot be compiled. Its one function fails, so that each request is kept
// as an error, to be rerun.
func StandIn(cfg *config.Config, settings *config.Route, cause error) *Route {
	const name, message = "(not compiled)", "the route's definition does not compile here; fix it, then rerun this event"
	failing, err := load.Source(name, fmt.Sprintf("throw new Error(%s)", strconv.Quote(message)), "")
	if err != nil {
		panic(err) // the source is constant
	}
	settings.Mode, settings.Functions = config.ModeAsync, []config.Function{{Name: name}}
	chain := newCompiler(cfg).chain(settings)
	chain.Functions = []runtime.Function{failing}
	return &Route{Route: settings, Chain: chain, Broken: cause}
}

// With returns the table of a file with stored routes added. Those whose names the file has are left out, as Shadowed.
// An earlier result, or else the file's table, saves reading again the routes that it has.
func (t *Table) With(stored []*Route, earlier *Table) *Table {
	cfg, routes := *t.Config, slices.Clone(t.Routes)
	cfg.Routes, cfg.Warnings = slices.Clone(cfg.Routes), slices.Clone(cfg.Warnings)
	var shadowed []string
	for _, route := range stored {
		if t.Route(route.Name) != nil {
			shadowed = append(shadowed, route.Name)
			continue
		}
		routes, cfg.Routes, cfg.Warnings = append(routes, route), append(cfg.Routes, route.Route), append(cfg.Warnings, route.Warnings...)
	}
	whole := newTable(&cfg, routes, mask.Renew(earlier.Mask, &cfg))
	whole.Shadowed = shadowed
	return whole
}

// LoadEdit compiles a source in the place of one of a route's functions, with the helpers that this may require.
func LoadEdit(route *config.Route, function config.Function, source string) (runtime.Function, error) {
	place := js.Place{Sources: route.Sources}
	if route.Stored() {
		place.Dir = path.Dir(function.Path)
	} else if function.Path != "" {
		place.Dir = filepath.Dir(function.Path)
	}
	return load.SourceAt(function.Name, source, place)
}
