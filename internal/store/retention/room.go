package retention

import (
	"context"
	"slices"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/quota"
)

// Percentages of storage.max_size, or of the disk if that is smaller.
const (
	// keepShare is what history may fill. The rest is for room that has not been reclaimed yet, and for a burst.
	keepShare = 70
	// recentShare is the history that stays although a backlog or keys have passed keepShare, until they reach desperateShare.
	recentShare    = 10
	desperateShare = 90
)

// eviction is the search for one route's oldest history: first what anybody can send, and then the rest.
type eviction []store.Filter

func newEviction(route string) eviction {
	first := store.Filter{Route: route, Oldest: true, Limit: batchSize}
	second := first
	for _, kind := range unchecked {
		first.Classes = slices.Concat(first.Classes, kind.classes)
	}
	second.Classes = finished
	return eviction{first, second}
}

// makeRoom drops the oldest history of the route that holds the most, until what is stored fits keepShare.
func (k *Keeper) makeRoom(ctx context.Context, maxSize int64) error {
	if usage, err := k.store.Usage(ctx); err != nil || usage.Live <= quota.Limit(usage, maxSize)/100*keepShare {
		return err
	}
	evictions := map[string]eviction{}
	for {
		holdings, err := quota.Measure(ctx, k.store, maxSize)
		if err != nil {
			return err
		}
		route, excess := nextToEvict(holdings, evictions)
		if excess <= 0 {
			return nil
		}
		if evictions[route] == nil {
			evictions[route] = newEviction(route)
		}
		filter := &evictions[route][0]
		from := filter.From
		more, err := k.dropNext(ctx, filter, func(e *event.Event) bool {
			needed := excess > 0
			excess -= store.EventOverhead + int64(e.BodySize)
			return needed
		})
		if err != nil {
			return err
		}
		if excess <= 0 { // some may have been spared
			filter.From = from
		} else if !more {
			evictions[route] = evictions[route][1:]
		}
	}
}

// nextToEvict returns a route and how many bytes it is to give up before the next look, or no bytes.
func nextToEvict(h *quota.Holdings, evictions map[string]eviction) (route string, excess int64) {
	var largest, second quota.Holding
	for name, holding := range h.Routes {
		if left, begun := evictions[name]; holding.Droppable == 0 || begun && len(left) == 0 {
			continue
		}
		if holding.Bytes > largest.Bytes {
			route, largest, second = name, holding, largest
		} else if holding.Bytes > second.Bytes {
			second = holding
		}
	}
	excess = min(h.Live-h.Share(keepShare), max(largest.Bytes-second.Bytes, largest.Bytes/16))
	if !h.Hogs(largest) {
		excess = min(excess, max(h.Total().History-h.Share(recentShare), h.Live-h.Share(desperateShare)))
	}
	return route, excess
}
