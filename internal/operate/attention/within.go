package attention

import (
	"slices"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// Within returns what someone who has only these routes may know of the survey.
func (s *Survey) Within(routes event.RouteSet) *Survey {
	if !routes.Limited() {
		return s
	}
	part := *s
	part.Usage, part.Routes, part.Items = store.Usage{Full: s.Usage.Full}, routesWithin(s.Routes, routes), nil
	if slices.ContainsFunc(s.Items, Item.StopsEveryRoute) {
		part.Items = append(part.Items, ServerTrouble())
	}
	for _, item := range s.Items {
		if routes.Has(item.Route) {
			part.Items = append(part.Items, item)
		}
	}
	return &part
}

func routesWithin(all []Route, routes event.RouteSet) []Route {
	return slices.DeleteFunc(slices.Clone(all), func(route Route) bool { return !routes.Has(route.Name) })
}

// StopsEveryRoute reports whether the trouble is the server's own, and turns senders away.
func (i Item) StopsEveryRoute() bool {
	return i.Route == "" && i.Severity == Critical && (i.Kind == "storage" || i.Kind == "certificate")
}

// ServerTrouble stands in for the items that stop every route, whose words and figures are about the whole server.
func ServerTrouble() Item {
	return Item{
		Kind: "unavailable", Severity: Critical,
		Message: "The server is in trouble, and senders may be turned away.", Remedy: "Tell whoever runs it.",
	}
}
