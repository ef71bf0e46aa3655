package embedded

import (
	"github.com/tidwall/btree"

	"github.com/hookonce/hookonce/internal/event"
)

// layerQueue is one queue's items in a layer. They mostly join at the back and leave at the front.
type layerQueue struct {
	waiting  *btree.BTreeG[listItem]
	front    btree.PathHint
	inFlight map[event.ID]struct{}
}

func newLayerQueue() *layerQueue {
	less := func(a, b listItem) bool { return a.compare(b) < 0 }
	return &layerQueue{waiting: btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}), inFlight: map[event.ID]struct{}{}}
}

func (q *layerQueue) len() int { return q.waiting.Len() + len(q.inFlight) }

func (q *layerQueue) add(item listItem) {
	if item.rank == inFlightRank {
		q.inFlight[item.id] = struct{}{}
	} else {
		q.waiting.Load(item)
	}
}

func (q *layerQueue) remove(item listItem) {
	if item.rank == inFlightRank {
		delete(q.inFlight, item.id)
	} else {
		q.waiting.DeleteHint(item, &q.front)
	}
}

// appendItems adds all that is in flight, in no order, for that rank, or else the first items that wait from a rank on.
func (q *layerQueue) appendItems(items []listItem, first uint64, limit int) []listItem {
	if first == inFlightRank {
		for id := range q.inFlight {
			items = append(items, listItem{inFlightRank, id})
		}
		return items
	}
	q.waiting.Ascend(listItem{rank: first}, func(item listItem) bool {
		items, limit = append(items, item), limit-1
		return limit > 0
	})
	return items
}
