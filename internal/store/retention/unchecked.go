package retention

import (
	"context"
	"slices"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

const (
	// Each route keeps this many of each class, whatever is sent to the others.
	minUnchecked = 20
	maxUnchecked = 10_000
)

// unchecked lists what anybody can send. Of each kind the newest are kept: one for every so many bytes of storage.max_size.
var unchecked = []struct {
	classes []event.Class
	onePer  int64
}{
	{[]event.Class{event.Unauthorized, event.UncheckedRejected, event.UncheckedAnswered}, 256 << 10},
	{[]event.Class{event.UncheckedError}, 2 << 20}, // more of each is kept
}

// trimUnchecked cuts down the routes and classes that have the most.
func (k *Keeper) trimUnchecked(ctx context.Context, maxSize int64) error {
	counts, err := k.readCounts(ctx)
	if err != nil {
		return err
	}
	for _, kind := range unchecked {
		var sizes []int64
		for _, route := range counts {
			for _, class := range kind.classes {
				sizes = append(sizes, route[class])
			}
		}
		keep := max(fairLimit(sizes, min(maxSize/kind.onePer, maxUnchecked)), minUnchecked)
		for name, route := range counts {
			for _, class := range kind.classes {
				if err := k.dropOldest(ctx, name, class, route[class]-keep); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// fairLimit is the most that each of the sizes may be for their sum to fit the budget.
func fairLimit(sizes []int64, budget int64) int64 {
	slices.Sort(sizes)
	left := budget
	for i, size := range sizes {
		if limit := left / int64(len(sizes)-i); size > limit {
			return limit
		}
		left -= size
	}
	return budget
}

func (k *Keeper) dropOldest(ctx context.Context, route string, class event.Class, count int64) error {
	for filter := (store.Filter{Route: route, Classes: []event.Class{class}, Oldest: true}); count > 0; count -= batchSize {
		filter.Limit = int(min(count, batchSize))
		if more, err := k.dropNext(ctx, &filter, func(*event.Event) bool { return true }); err != nil || !more {
			return err
		}
	}
	return nil
}
