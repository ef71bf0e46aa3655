package admin

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/routing/catalog"
)

// The keys that a workflow may set. They are listed, so that a new key is closed to workflows until someone decides otherwise.
var (
	workflowRouteKeys       = []string{"functions", "config", "allow", "methods", "cors", "quiet_after", "forward"}
	workflowDestinationKeys = []string{"url", "name", "concurrency", "rate", "paused", "retry", "when"}
)

func (c *call) workflowRoute(name string) (*routing.Route, error) {
	if route := c.table.Route(name); route != nil {
		return route, nil
	}
	return nil, noSuchRoute(name)
}

func (s *Server) listWorkflowRoutes(c *call, _ *struct{}) (api.Items[api.WorkflowRoute], error) {
	answer := api.Items[api.WorkflowRoute]{Items: []api.WorkflowRoute{}}
	for _, route := range c.table.Routes {
		if !c.token.HasRoute(route.Name) {
			continue
		}
		view, err := s.workflowRouteView(c, route)
		if err != nil {
			return answer, err
		}
		answer.Items = append(answer.Items, view)
	}
	return answer, nil
}

type workflowRouteInput struct {
	Name string `path:"name"`
}

func (s *Server) getWorkflowRoute(c *call, in *workflowRouteInput) (api.WorkflowRoute, error) {
	route, err := c.workflowRoute(in.Name)
	if err != nil {
		return api.WorkflowRoute{}, err
	}
	return s.workflowRouteView(c, route)
}

func (s *Server) workflowRouteView(c *call, route *routing.Route) (api.WorkflowRoute, error) {
	view := api.WorkflowRoute{
		Name: route.Name, URL: s.publicURL(c) + cmp.Or(route.Path, "/"), Pull: []string{}, Version: route.Version,
		Functions: functionNames(route.Functions),
	}
	for _, destination := range route.Destinations {
		if destination.Pull {
			view.Pull = append(view.Pull, destination.Name)
		}
	}
	if route.Version == 0 {
		return view, nil
	}
	_, err := s.replaceable(c, route.Name)
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return view, nil
	}
	view.Editable, view.Warnings = true, convert(route.Warnings, c.table.Mask.Text)
	return view, err
}

// replaceable returns the version that the token may replace, which is zero for a new route.
func (s *Server) replaceable(c *call, name string) (version int, err error) {
	current, err := s.opts.Catalog.Get(name)
	switch {
	case errors.Is(err, refusal.NotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case current.Number == 0:
		return 0, refusal.New(refusal.ReadOnly, "the route %q comes from the configuration file; pull it as it is, or choose another name", name)
	case current.Creator != c.token.Name:
		return 0, refusal.New(refusal.Conflict, "the route %q was not created with this token; pull it as it is, or choose another name", name)
	case current.By != c.token.Name || len(current.Sources) > 0 || checkWorkflowRoute(current.Route) != nil:
		return 0, refusal.New(refusal.Conflict,
			"a person has changed the route %q, and replacing it would undo that; pull it as it is, or choose another name", name)
	}
	return current.Number, nil
}

type publishRouteInput struct {
	Name string `path:"name"`
	Body api.PublishRoute
}

func (s *Server) publishRoute(c *call, in *publishRouteInput) (api.WorkflowRoute, error) {
	tree := config.Tree{"forward": config.PullTarget}
	maps.Copy(tree, in.Body.Route)
	if err := checkWorkflowRoute(tree); err != nil {
		return api.WorkflowRoute{}, err
	}
	// Several processes of one n8n publish at the same moment, and all but the first find the route changed.
	const tries = 5
	for try := 1; ; try++ {
		version, err := s.replaceable(c, in.Name)
		if err != nil {
			return api.WorkflowRoute{}, err
		}
		change := s.routeChange(c, in.Name, version, "route.save")
		change.SkipUnchanged = true
		_, err = s.opts.Catalog.Put(change, config.Definition{Route: tree})
		if err == nil {
			c.table = s.opts.Live.Load()
			return s.getWorkflowRoute(c, &workflowRouteInput{in.Name})
		}
		if _, wrong := errors.AsType[catalog.Mistakes](err); wrong || try == tries || !errors.Is(err, refusal.Changed) && !errors.Is(err, refusal.Conflict) {
			return api.WorkflowRoute{}, err
		}
	}
}

// checkWorkflowRoute refuses whatever could run code or call a URL. With no sources, a function can only be a built-in.
func checkWorkflowRoute(tree config.Tree) error {
	if err := checkKeys(tree, workflowRouteKeys, ""); err != nil {
		return err
	}
	for _, function := range oneOrMany(tree["functions"]) {
		if name, _ := function.(string); strings.ContainsAny(name, `./\`) {
			return notForWorkflows("functions may only name built-ins")
		}
	}
	for _, target := range oneOrMany(tree["forward"]) {
		if keys, isMap := target.(map[string]any); isMap {
			if err := checkKeys(keys, workflowDestinationKeys, "forward."); err != nil {
				return err
			}
			target = keys["url"]
		}
		if text, _ := target.(string); !config.IsPull(text) {
			return notForWorkflows("forward must be pull")
		}
	}
	return checkNoURL(tree["config"])
}

func checkKeys(keys map[string]any, allowed []string, prefix string) error {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(allowed, key) {
			return notForWorkflows(prefix + clip(key, 60) + " cannot be set; the keys are " + strings.Join(allowed, ", "))
		}
	}
	return nil
}

func checkNoURL(settings any) error {
	for _, item := range oneOrMany(settings) {
		keys, _ := item.(map[string]any)
		for key, value := range keys {
			if strings.HasSuffix(strings.ToLower(key), "url") {
				return notForWorkflows("config may not name a URL, as " + clip(key, 60) + " does")
			}
			if err := checkNoURL(value); err != nil {
				return err
			}
		}
	}
	return nil
}

func oneOrMany(value any) []any {
	if items, isList := value.([]any); isList {
		return items
	}
	return []any{value}
}

func notForWorkflows(problem string) error {
	return refusal.New(refusal.Forbidden, "with a workflow's token, %s; a person can set that up in hookonce's pages", problem)
}
