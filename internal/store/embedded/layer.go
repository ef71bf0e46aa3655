package embedded

import (
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/kv/arena"
	"github.com/hookonce/hookonce/kv/boltkv"
)

// slotOverhead is about what an event costs in a layer beyond its row.
const slotOverhead = 130

// layer is the changes since a checkpoint began. Its large parts hold no pointers, to spare the garbage collector.
type layer struct {
	keys     *boltkv.Layer
	bytes    arena.Arena
	byID     map[event.ID]int32
	slots    []slot
	queues   map[*queueTotals]*layerQueue // the queue items of rows that no newer layer replaces
	postings []postingRun
	history  map[historyKey]*event.Counts // changes

	started      time.Time // at the first record
	journalBytes int

	// Set when the layer is frozen for a checkpoint.
	totals     []byte
	indexBytes int64
	mark       journal.Mark
	lastBatch  *journal.Batch
}

// slot is one event's latest row. Listings read id, route and class without the engine's lock.
type slot struct {
	id    event.ID
	route uint32
	class uint32 // atomic; zero once dropped
	row   arena.Span
}

type historyKey struct {
	slot  int64
	route *routeTotals
}

func historySlot(id event.ID) int64 { return int64(id.Time()) / store.SlotWidth.Milliseconds() }

func newLayer() *layer {
	return &layer{
		keys:    boltkv.NewLayer(),
		byID:    map[event.ID]int32{},
		queues:  map[*queueTotals]*layerQueue{},
		history: map[historyKey]*event.Counts{},
	}
}

// successor returns an empty layer with room for as much as this one took.
func (l *layer) successor() *layer {
	next, n := newLayer(), len(l.slots)
	next.keys, next.byID, next.slots = l.keys.Successor(), make(map[event.ID]int32, n), make([]slot, 0, n+n/16)
	return next
}

func (l *layer) size() int { return l.keys.Size() + l.bytes.Size() + len(l.slots)*slotOverhead }

// row returns the event's row, which never changes, and whether the layer has a say.
func (l *layer) row(id event.ID) (row, bool) {
	at, known := l.byID[id]
	if !known {
		return nil, false
	}
	return l.bytes.Bytes(l.slots[at].row), true
}

// put copies a row in and points it at the payload. A nil row drops the event.
func (l *layer) put(id event.ID, route *routeTotals, r row, payload blobRef) {
	at, known := l.byID[id]
	if !known {
		at = int32(len(l.slots))
		l.byID[id] = at
		l.slots = append(l.slots, slot{id: id, route: route.number})
	}
	s := &l.slots[at]
	s.row = arena.Add(&l.bytes, []byte(r))
	var class uint32
	if r != nil {
		row(l.bytes.Bytes(s.row)).setPayload(payload)
		class = uint32(r.class())
	}
	atomic.StoreUint32(&s.class, class)
}

func (l *layer) queue(queue *queueTotals) *layerQueue {
	items := l.queues[queue]
	if items == nil {
		items = newLayerQueue()
		l.queues[queue] = items
	}
	return items
}

func (l *layer) count(id event.ID, route *routeTotals, class event.Class, by int64) {
	key := historyKey{historySlot(id), route}
	counts := l.history[key]
	if counts == nil {
		counts = &event.Counts{}
		l.history[key] = counts
	}
	counts[class] += by
}
