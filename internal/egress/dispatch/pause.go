package dispatch

import (
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

// control is what people have asked of a destination through the API.
type control struct {
	// A pause or a resume overrides the paused setting until the setting comes to agree with it. So whichever of the two was
	// changed last counts.
	overridden bool
	resumed    bool // the override is a resume, not a pause
	withRoute  bool // it was running until its whole route was paused
	resumes    int  // how often it has been resumed
	unknown    wire.Unknown
}

func (c *control) fields(codec *wire.Codec) {
	c.unknown.Flags(codec, &c.overridden, &c.resumed, &c.withRoute)
	wire.Int(codec, &c.resumes)
	c.unknown.Fields(codec)
}

func (c *control) paused(destination *config.Destination) bool {
	if c.overridden {
		return !c.resumed
	}
	return destination.Paused
}

// redundant reports whether there is an override that only says what the setting does.
func (c *control) redundant(destination *config.Destination) bool {
	return c.overridden && c.paused(destination) == destination.Paused
}

// Pause stops new attempts at one destination of a route, or at all when destination is empty. Intake goes on.
func (s *Service) Pause(route, destination string) error {
	return s.changeControls(route, destination, func(controls []controlOf) {
		for _, c := range controls {
			c.withRoute = destination == "" && !c.pausedAlone()
			c.set(true)
		}
	})
}

// Resume undoes Pause or the paused setting. It also closes the breaker and cuts every backoff short, paused or not.
// Resuming a route leaves a destination that was paused by itself, unless all of them were.
func (s *Service) Resume(route, destination string) error {
	return s.changeControls(route, destination, func(controls []controlOf) {
		allAlone := true
		for _, c := range controls {
			allAlone = allAlone && c.pausedAlone()
		}
		for _, c := range controls {
			if allAlone || !c.pausedAlone() {
				c.set(false)
				c.withRoute = false
				c.resumes++
			}
		}
	})
}

// controlOf is a control with the destination's settings.
type controlOf struct {
	*control
	destination *config.Destination
}

func (c controlOf) pausedAlone() bool { return c.paused(c.destination) && !c.withRoute }

func (c controlOf) set(paused bool) {
	c.overridden, c.resumed = paused != c.destination.Paused, !paused
}

func (s *Service) changeControls(route, name string, change func([]controlOf)) error {
	destinations, err := s.destinations(route, name)
	if err != nil {
		return err
	}
	key := func(destination *config.Destination) kv.Key {
		return stateKey(system.Controls, store.Queue{Route: route, Destination: destination.Name})
	}
	return s.store.Update(func(tx *store.Tx) error {
		controls := make([]controlOf, len(destinations))
		for i, destination := range destinations {
			controls[i] = controlOf{&control{}, destination}
			if err := load(tx.KV.Get, key(destination), controls[i].fields); err != nil {
				return err
			}
		}
		change(controls)
		for _, c := range controls {
			if err := save(tx, key(c.destination), c.fields); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) dropOverride(name store.Queue, destination *config.Destination) error {
	key := stateKey(system.Controls, name)
	return s.store.Update(func(tx *store.Tx) error {
		var c control
		if err := load(tx.KV.Get, key, c.fields); err != nil {
			return err
		}
		if c.redundant(destination) {
			c.overridden, c.withRoute = false, false
		}
		return save(tx, key, c.fields)
	})
}
