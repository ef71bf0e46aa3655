package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/config/yamlfile"
	"github.com/hookonce/hookonce/internal/trial"
)

// notInFile reports whether loading a route failed only because it may be a stored one.
func notInFile(path string, err error) bool {
	return errors.Is(err, config.ErrNoRoute) || err != nil && noFile(path)
}

// askServer runs fn against the configuration's server for what the file lacks. When there is no server to ask, the error
// also says what was missing.
func askServer(cmd *cobra.Command, path string, missing error, fn func(*remote) error) error {
	r, err := (&adminFlags{config: &path}).connect(cmd.Context(), cmd)
	if err == nil {
		defer r.client.Close()
		if err = fn(r); !errors.Is(err, client.ErrUnreachable) {
			return withExitCode(err)
		}
	}
	if missing == nil {
		return withExitCode(err)
	}
	return fmt.Errorf("%w\nNo running server could be asked for a stored route either: %s", missing, err.Error())
}

func storedRoutes(r *remote) ([]api.RouteName, error) {
	page, err := fetch[api.List[api.RouteName]](r, client.Path("route-names"))
	return slices.DeleteFunc(page.Items, func(route api.RouteName) bool { return route.Origin != api.OriginStore }), err
}

// findRoute returns the server's route of this name, or with none its only one.
func findRoute(r *remote, name string) (api.Route, error) {
	page, err := fetch[api.List[api.RouteName]](r, client.Path("route-names"))
	if err != nil {
		return api.Route{}, err
	}
	routes := slices.DeleteFunc(page.Items, func(route api.RouteName) bool { return route.Removed })
	var names []string
	for _, route := range routes {
		if route.Name == name || name == "" && len(routes) == 1 {
			return fetch[api.Route](r, client.Path("routes", route.Name))
		}
		names = append(names, route.Name)
	}
	switch {
	case len(names) == 0:
		return api.Route{}, exitWith(exitNotFound, errors.New("the server has no routes yet; add one in the pages, or with routes apply"))
	case name == "":
		return api.Route{}, fmt.Errorf("the server has several routes; %s", yamlfile.Suggest("(none)", names))
	}
	return api.Route{}, exitWith(exitNotFound, fmt.Errorf("there is no route %q; %s", name, yamlfile.Suggest(name, names)))
}

// revealed fetches all of a definition that the server gives out.
func revealed(r *remote, name string) (api.Definition, error) {
	return client.Get[api.Definition](r, r.client, client.With(client.Path("routes", name, "definition"), "reveal", "true"))
}

// loadRoute is config.LoadRouteWith that also finds a running server's stored routes, with made-up secrets.
func loadRoute(cmd *cobra.Command, path, name string, env map[string]string) (*config.Config, error) {
	name = strings.TrimPrefix(name, "/")
	cfg, err := config.LoadRouteWith(path, name, env)
	if !notInFile(path, err) {
		return cfg, err
	}
	err = askServer(cmd, path, err, func(r *remote) error {
		route, err := findRoute(r, name)
		if err == nil {
			cfg, err = fetchForTrial(r, route)
		}
		return err
	})
	return cfg, err
}

// fetchForTrial takes of the server's settings only those that the route shows.
func fetchForTrial(r *remote, route api.Route) (*config.Config, error) {
	cfg, err := config.ForForward("stdout", config.Flags{})
	if err != nil {
		return nil, err
	}
	cfg.PublicURL = strings.TrimSuffix(route.URL, "/"+route.Name)
	for _, destination := range route.Destinations {
		cfg.Connectors = append(cfg.Connectors, config.Connector{Name: destination.Via})
	}
	return fetchWithStandIns(r, cfg, route.Name)
}

func fetchWithStandIns(r *remote, cfg *config.Config, name string) (*config.Config, error) {
	shown, err := revealed(r, name)
	if err != nil {
		return nil, err
	}
	if cfg, err = trial.WithStandIns(cfg, name, config.Definition{Route: shown.Route, Sources: shown.Sources}); err != nil {
		return nil, fmt.Errorf("the stored route %s: %w", name, err)
	}
	return cfg, nil
}

// allRouteNames lists the file's routes, or when it has none the server's stored ones.
func allRouteNames(cmd *cobra.Command, path string) ([]string, error) {
	names, err := config.RouteNames(path)
	if !notInFile(path, err) {
		return names, err
	}
	err = askServer(cmd, path, err, func(r *remote) error {
		routes, err := storedRoutes(r)
		for _, route := range routes {
			names = append(names, route.Name)
		}
		if err == nil && len(names) == 0 {
			err = errors.New("the server has no stored routes")
		}
		return err
	})
	return names, err
}
