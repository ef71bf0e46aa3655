// Package quota shares storage between routes, so that a flood on one neither shuts another out nor costs it its history.
//
// No route has a fixed part. Retention takes history from the route that holds the most, and a Guard refuses the route
// that holds several times what is still free.
package quota

import (
	"cmp"
	"context"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// hogShare is the percentage of the limit past which a route's history has no protection.
const hogShare = 35

// Holdings is who holds what at one moment.
type Holdings struct {
	store.Usage
	Limit  int64
	Routes map[string]Holding
}

// Holding is one route's events.
type Holding struct {
	Bytes     int64
	Droppable int64 // how many of them retention may drop
	// History is about the bytes of those, taking its events to be of one size. For a route past hogShare it is zero, so
	// that many small finished events cannot pass off a few huge waiting ones as history.
	History int64
}

// Measure reads the holdings from the store's kept counts.
func Measure(ctx context.Context, reader store.Reader, maxSize int64) (*Holdings, error) {
	usage, err := reader.Usage(ctx)
	if err != nil {
		return nil, err
	}
	sizes, err := reader.Sizes(ctx)
	if err != nil {
		return nil, err
	}
	counts, err := reader.Counts(ctx)
	if err != nil {
		return nil, err
	}
	h := &Holdings{usage, Limit(usage, maxSize), make(map[string]Holding, len(counts))}
	for route, classes := range counts {
		holding, all := Holding{Bytes: sizes[route]}, int64(0)
		for class, n := range classes {
			if all += n; event.Class(class).Droppable() {
				holding.Droppable += n
			}
		}
		if all > 0 && !h.Hogs(holding) {
			holding.History = holding.Bytes / all * holding.Droppable
		}
		h.Routes[route] = holding
	}
	return h, nil
}

// Limit is storage.max_size, or what the disk can take if that is less.
func Limit(usage store.Usage, maxSize int64) int64 {
	return min(maxSize, cmp.Or(usage.Capacity, maxSize))
}

// Share is a percentage of the limit.
func (h *Holdings) Share(percent int64) int64 { return h.Limit / 100 * percent }

// Hogs reports whether a route holds so much that its history has no protection.
func (h *Holdings) Hogs(holding Holding) bool { return holding.Bytes > h.Share(hogShare) }

// Total adds up the routes.
func (h *Holdings) Total() (total Holding) {
	for _, holding := range h.Routes {
		total = Holding{total.Bytes + holding.Bytes, total.Droppable + holding.Droppable, total.History + holding.History}
	}
	return total
}
