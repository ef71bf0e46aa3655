package attention

import (
	"context"
	"slices"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/egress/dispatch"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

const (
	// enoughFailures in a row need attention even if the destination's breaker is off, or opens later.
	enoughFailures = 10
	heldSample     = 50
)

// Destination is how one destination stands.
type Destination struct {
	dispatch.State
	Settings *config.Destination
	Held     *event.Delivery // the newest that is failed or unknown, if there is any
}

// Failing reports whether nothing is getting through to it.
func (d *Destination) Failing() bool {
	return d.Breaker == dispatch.BreakerOpen || d.Failures >= enoughFailures
}

func describeDestinations(board *dispatch.Board, route *Route) error {
	if route.Settings == nil {
		return nil
	}
	for _, settings := range route.Settings.Destinations {
		state, err := board.State(route.Name, settings)
		if err != nil {
			return err
		}
		route.Destinations = append(route.Destinations, Destination{state, settings, route.evidence.held[settings.Name]})
	}
	return nil
}

// findHeld finds each destination's newest delivery that is failed or unknown.
func (s *Surveyor) findHeld(ctx context.Context, route *Route) error {
	events, err := s.newest(ctx, route, heldSample, store.ClassesOf(event.Failed, event.Unknown)...)
	route.evidence.held = map[string]*event.Delivery{}
	for _, e := range slices.Backward(events) {
		for i := range e.Deliveries {
			if d := &e.Deliveries[i]; d.Status == event.Failed || d.Status == event.Unknown {
				route.evidence.held[d.Destination] = d
			}
		}
	}
	return err
}
