package embedded

import (
	"fmt"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
)

// apply brings memory up to date with a record, the same way for a commit as for a replay. The caller holds e.mu.
func (e *engine) apply(head []byte, size int, at journal.Position) error {
	active := e.layers[0]
	if active.journalBytes == 0 {
		active.started = time.Now()
	}
	active.journalBytes += size
	return eachOperation(head, size, at, func(op operation, payload blobRef) error {
		switch op.kind {
		case opKey:
			active.keys.Put(op.key, op.value, op.existed)
		case opScrub:
			if segment := e.totals.segments[op.segment]; segment != nil {
				segment.scrub = true
			}
		default:
			if op.scrub && op.existed {
				e.totals.leftovers.noteErasure(at)
			}
			return e.applyToEvent(&op, payload)
		}
		return nil
	})
}

func (e *engine) applyToEvent(op *operation, payload blobRef) error {
	active := e.layers[0]
	var route *routeTotals
	latest, post := row(op.value), op.size > 0
	if op.existed {
		old, holder, err := e.lockedRow(op.id)
		if err != nil {
			return err
		}
		if old == nil {
			return fmt.Errorf("%w: it lacks event %s", errIndexDamaged, op.id)
		}
		route = e.tally(op.id, old, old.payload(), holder, -1)
		if op.size > 0 || op.kind == opDrop {
			e.totals.segment(old.payload().at.Segment).release(op.scrub)
		} else {
			payload, post = old.payload(), old.keyHash() != latest.keyHash()
		}
	}
	if latest != nil {
		route = e.tally(op.id, latest, payload, active, +1)
	}
	if route == nil {
		return fmt.Errorf("%w: an operation on event %s has no row", journal.ErrDamaged, op.id)
	}
	active.put(op.id, route, latest, payload)
	if post {
		active.post(payload.at.Segment, latest.keyHash(), op.id)
	}
	return nil
}

// tally counts a row in or out, and lists or unlists it in the queues of the layer that holds it, if one does.
func (e *engine) tally(id event.ID, r row, payload blobRef, holder *layer, by int64) *routeTotals {
	route := e.totals.route(r.route())
	route.counts[r.class()] += by
	route.bytes += by * r.size(payload)
	e.layers[0].count(id, route, r.class(), by)
	e.totals.segment(payload.at.Segment).live += by * r.footprint(payload)
	e.totals.indexBytes += by * int64(len(r)+listOverhead)
	for destination, rank := range r.queued() {
		queue := route.queue(destination)
		queue.length += by
		switch {
		case by > 0:
			holder.queue(queue).add(listItem{rank, id})
		case holder != nil:
			holder.queue(queue).remove(listItem{rank, id})
		}
	}
	return route
}
