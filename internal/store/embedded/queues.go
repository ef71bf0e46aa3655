package embedded

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv/runs"
)

// Due implements store.Queues.
func (b *Backend) Due(_ context.Context, q store.Queue, now time.Time, limit int) ([]event.ID, time.Time, error) {
	items, err := b.engine.Load().queueItems(q, 0, limit)
	if later := slices.IndexFunc(items, func(item listItem) bool { return item.rank > rankAt(now) }); later >= 0 {
		return idsOf(items[:later]), time.UnixMilli(int64(items[later].rank)), err
	}
	return idsOf(items), time.Time{}, err
}

// DueAfter implements store.Queues.
func (b *Backend) DueAfter(_ context.Context, q store.Queue, t time.Time, limit int) ([]event.ID, error) {
	items, err := b.engine.Load().queueItems(q, rankAt(t)+1, limit)
	return idsOf(items), err
}

// InFlight implements store.Queues.
func (b *Backend) InFlight(_ context.Context, q store.Queue) ([]event.ID, error) {
	items, err := b.engine.Load().queueItems(q, inFlightRank, math.MaxInt)
	return idsOf(items), err
}

// Fronts implements store.Queues.
func (b *Backend) Fronts(_ context.Context, routes []string) (fronts []store.Front, err error) {
	e := b.engine.Load()
	for _, q := range e.occupiedQueues(routes) {
		queued, queuedErr := e.queueItems(q, 0, 1)
		inFlight, inFlightErr := e.queueItems(q, inFlightRank, 1)
		front := store.Front{Queue: q, InFlight: len(inFlight) > 0, Queued: len(queued) > 0}
		if front.Queued {
			front.Due = time.UnixMilli(int64(queued[0].rank))
		}
		if err = cmp.Or(err, queuedErr, inFlightErr); front.Queued || front.InFlight {
			fronts = append(fronts, front)
		}
	}
	return fronts, err
}

func (e *engine) occupiedQueues(routes []string) (queues []store.Queue) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if routes == nil {
		routes = slices.Collect(maps.Keys(e.totals.routes))
	}
	for _, name := range routes {
		if route := e.totals.routes[name]; route != nil {
			for _, queue := range route.queues {
				if queue.length > 0 {
					queues = append(queues, store.Queue{Route: name, Destination: queue.destination})
				}
			}
		}
	}
	return queues
}

func idsOf(items []listItem) []event.ID {
	var ids []event.ID
	if len(items) > 0 {
		ids = make([]event.ID, len(items))
	}
	for i := range items {
		ids[i] = items[i].id
	}
	return ids
}

// queueItems returns a queue's first items among those in flight, for that rank, or else those that wait from a rank on.
func (e *engine) queueItems(q store.Queue, first uint64, limit int) ([]listItem, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var queue *queueTotals
	if route := e.totals.routes[q.Route]; route != nil {
		queue = route.findQueue(q.Destination)
	}
	if queue == nil || queue.length == 0 || limit <= 0 {
		return nil, nil
	}
	var items []listItem
	stored := queue.length
	for _, l := range e.layers {
		if recent := l.queues[queue]; recent != nil {
			stored -= int64(recent.len())
			items = recent.appendItems(items, first, limit)
		}
	}
	if stored > 0 {
		err := e.index.view(func(tx *bbolt.Tx) error {
			items = e.appendStoredItems(items, queueList(q).table(tx), queue, first, int(min(int64(limit), stored)))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(items, listItem.compare)
	return items[:min(len(items), limit)], nil
}

// appendStoredItems passes over items whose events a layer has changed. While a backlog drains these pile up at the front,
// so it remembers where they end.
func (e *engine) appendStoredItems(items []listItem, list runs.Table, queue *queueTotals, first uint64, limit int) []listItem {
	from, atFront := listItem{rank: first}, first == 0
	if atFront {
		from = e.skipTo[queue]
	}
	for key := range list.From(from.appendKey(nil)) {
		item := parseListItem(key)
		if item.rank == inFlightRank && first != inFlightRank || limit == 0 {
			break
		}
		if atFront {
			from = item
		}
		if _, holder := e.layerRow(item.id); holder == nil {
			items, limit, atFront = append(items, item), limit-1, false
		}
	}
	if first == 0 {
		e.skipTo[queue] = from
	}
	return items
}
