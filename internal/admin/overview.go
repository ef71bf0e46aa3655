package admin

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/report"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/attention"
	"github.com/hookonce/hookonce/internal/store"
)

type overviewInput struct {
	RouteSearch
	Period string `query:"period" enum:"6h,24h,7d" default:"24h" doc:"What each route's history covers."`
}

func (in *overviewInput) steps() (step time.Duration, count int) {
	switch in.Period {
	case "6h":
		return store.SlotWidth, 36
	case "7d":
		return 3 * time.Hour, 56
	default:
		return 30 * time.Minute, 48
	}
}

func (s *Server) overview(c *call, in *overviewInput) (api.Overview, error) {
	survey, err := s.opts.Attention.Survey(c)
	if err != nil {
		return api.Overview{}, err
	}
	survey = survey.Within(c.token.Routes)
	var total event.Counts
	for i := range survey.Routes {
		total.Add(&survey.Routes[i].Counts)
	}
	routes, found := in.narrow(troubledFirst(survey, in.First))
	view := api.Overview{
		Now: survey.Now, Listen: cmp.Or(s.opts.FrontDoor, c.table.Config.Listen), Counts: report.Tally("", &total).Counts,
		Routes: s.routeViews(c, routes), RoutesFound: found, Storage: s.storageView(c, survey.Usage), Attention: []api.Attention{},
	}
	for _, item := range survey.Items {
		item.Message = c.text(item.Message)
		view.Attention = append(view.Attention, api.Attention(item))
	}
	return view, s.addHistory(c, &view, survey, in)
}

// fewRoutes are taken in at a glance. Of more, those in trouble lead whatever the room, so that a list which grows keeps its order.
const fewRoutes = 25

// troubledFirst keeps the routes' own order if room is zero, or if they are few and all fit.
func troubledFirst(survey *attention.Survey, room int) []*attention.Route {
	troubled := map[string]bool{}
	if room > 0 && len(survey.Routes) > min(room, fewRoutes) {
		for _, item := range survey.Items {
			troubled[item.Route] = true
		}
	}
	return append(routesWhere(survey.Routes, func(route *attention.Route) bool { return troubled[route.Name] }),
		routesWhere(survey.Routes, func(route *attention.Route) bool { return !troubled[route.Name] })...)
}

func (s *Server) storageView(c *call, usage store.Usage) api.Storage {
	limits := c.table.Config.Storage
	view := api.Storage{
		Kind: "embedded", Live: usage.Live, Disk: usage.Disk, Full: usage.Full, Max: limits.MaxSize,
		RetentionSeconds: int64(limits.Retention.Seconds()),
	}
	if c.limited() {
		view.Max = 0
	}
	if s.store.Shared() {
		view.Kind = "postgres"
	}
	return view
}

func (s *Server) addHistory(c *call, view *api.Overview, survey *attention.Survey, in *overviewInput) error {
	step, count := in.steps()
	start := view.Now.Truncate(step).Add(-step * time.Duration(count-1))
	steps := store.Steps{First: store.SlotOf(start), Width: int64(step / store.SlotWidth), Count: count}
	var routes []string
	if c.limited() { // its total is of its own routes
		for i := range survey.Routes {
			routes = append(routes, survey.Routes[i].Name)
		}
	} else {
		for i := range view.Routes {
			routes = append(routes, view.Routes[i].Name)
		}
	}
	stored, err := s.store.History(c, steps, routes)
	if errors.Is(err, store.ErrDamaged) { // the overview is where the damage is reported
		stored = store.NewHistory(steps, routes)
	} else if err != nil {
		return err
	}
	sum := func(parts ...[]event.Counts) *api.History {
		series := func() []int64 { return make([]int64, count) }
		history := &api.History{
			Start: start, StepSeconds: int64(step.Seconds()),
			Accepted: series(), Duplicate: series(), Rejected: series(), Filtered: series(), Refused: series(), Failed: series(),
			Replaced: series(), RunsSaved: series(),
		}
		for _, part := range parts {
			for at := range part {
				addCounts(history, at, &part[at])
			}
		}
		return history
	}
	if view.History = sum(stored.All); c.limited() {
		view.History = sum(slices.Collect(maps.Values(stored.Routes))...)
	}
	for i := range view.Routes {
		view.Routes[i].History = sum(stored.Routes[view.Routes[i].Name])
	}
	return nil
}

func addCounts(history *api.History, at int, n *event.Counts) {
	history.Accepted[at] += n.Of(event.Pending) + n[event.ClassDelivered] + n[event.ClassFailed] + n[event.ClassUnknown] + n[event.ClassDiscarded]
	history.Duplicate[at] += n[event.Duplicate]
	history.Rejected[at] += n.Of(event.Rejected) - n[event.Duplicate]
	history.Replaced[at] += n.Replaced()
	history.RunsSaved[at] += n.RunsSaved()
	history.Filtered[at] += n.Filtered()
	history.Refused[at] += n[event.Unauthorized]
	history.Failed[at] += n[event.ClassFailed] + n[event.ClassUnknown] + n.Of(event.Error)
}
