package embedded

import (
	"errors"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv/runs"
)

// digest stands for a set of keys, in any order.
type digest struct{ count, sum uint64 }

func (d digest) with(key []byte) digest { return digest{d.count + 1, d.sum + xxhash.Sum64(key)} }

// census is what the index should hold, worked out from its events.
type census struct {
	totals  *totals
	lists   map[listName]digest
	history map[string]*event.Counts
}

func (c *census) add(id event.ID, r row) {
	var key [24]byte
	route := c.totals.route(r.route())
	route.counts[r.class()]++
	c.totals.segment(r.payload().at.Segment).live += r.footprint(r.payload())
	class := listName{route: route.name, class: r.class()}
	c.lists[class] = c.lists[class].with(listItem{id: id}.appendKey(key[:0]))
	for destination, rank := range r.queued() {
		queue := route.queue(destination)
		queue.length++
		name := listName{route: route.name, destination: queue.destination}
		c.lists[name] = c.lists[name].with(listItem{rank, id}.appendKey(key[:0]))
	}
	slot := string(slotKey(historySlot(id), route.name))
	if c.history[slot] == nil {
		c.history[slot] = &event.Counts{}
	}
	c.history[slot][r.class()]++
}

func (v *verifier) checkEvents() error {
	want := census{newTotals(), map[listName]digest{}, map[string]*event.Counts{}}
	var buffer []byte
	unreadable := false
	for key, stored := range eventsTable(v.tx).From(nil) {
		r, err := unsealRow(key, stored)
		if err == nil {
			_, err = r.event(event.ID(key))
		}
		if v.fault(err); err != nil {
			unreadable = true
			continue
		}
		want.add(event.ID(key), r)
		buffer = slices.Grow(buffer[:0], int(r.payload().size))[:r.payload().size]
		v.fault(v.checkPayload(event.ID(key), r.payload(), buffer))
		if err := v.advance(len(stored) + len(buffer)); err != nil {
			return err
		}
	}
	if unreadable { // every comparison would fail
		return nil
	}
	v.checkLists(want.lists)
	v.checkHistory(want.history)
	v.checkPostings(want.totals)
	return v.checkTotals(want.totals)
}

func (v *verifier) checkPayload(id event.ID, ref blobRef, buffer []byte) error {
	if v.engine.journal.ReadAt(buffer, ref.at) == nil && ref.matches(buffer) {
		if _, err := event.DecodePayload(buffer); err == nil {
			return nil
		}
	}
	// It may have been moved or dropped since the snapshot.
	if _, err := v.engine.payload(id); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

func (v *verifier) checkLists(want map[listName]digest) {
	lists, found := v.tx.Bucket(listsBucket), map[string]digest{}
	_ = lists.ForEachBucket(func(name []byte) error { // the function does not fail
		var d digest
		for key := range (runs.Table{Bucket: lists.Bucket(name)}).From(nil) {
			d = d.with(key)
		}
		if d.count > 0 {
			found[string(name)] = d
		}
		return nil
	})
	for name, d := range want {
		if found[string(name.key())] != d {
			v.disagree("a list of the route %q", name.route)
		}
		delete(found, string(name.key()))
	}
	for name := range found {
		v.disagree("the list %q", name)
	}
}

func (v *verifier) checkHistory(want map[string]*event.Counts) {
	found := map[string]*event.Counts{}
	_ = v.tx.Bucket(historyBucket).ForEach(func(key, value []byte) error { // the function does not fail
		found[string(key)] = decodeCounts(value)
		return nil
	})
	if !maps.EqualFunc(want, found, func(a, b *event.Counts) bool { return *a == *b }) {
		v.disagree("the history of counts")
	}
}

// checkPostings makes sure that the cleaner can find every live payload of each segment.
func (v *verifier) checkPostings(want *totals) {
	events := eventsTable(v.tx)
	for number, segment := range want.segments {
		seen, live := map[event.ID]bool{}, int64(0)
		for _, postings := range storedPostings(v.tx, number) {
			for _, id := range (postingRun{number, postings}).newestFirst() {
				if r, _ := indexedRow(events, id); r != nil && !seen[id] && r.payload().at.Segment == number {
					seen[id], live = true, live+r.footprint(r.payload())
				}
			}
		}
		// A segment's postings go just before it does, when its payloads' moves are in the journal alone.
		v.engine.mu.Lock()
		inUse := v.engine.totals.segments[number] != nil && v.engine.totals.segments[number].live > 0
		v.engine.mu.Unlock()
		if live != segment.live && inUse {
			v.disagree("the list of payloads in journal file %d", number)
		}
	}
}

func (v *verifier) checkTotals(want *totals) error {
	found, _, err := storedTotals(v.tx)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(want.routes)), slices.Collect(maps.Keys(found.routes))) {
		a, b := want.route(name), found.route(name)
		differs := func(q *queueTotals) bool { return a.queue(q.destination).length != b.queue(q.destination).length }
		if a.counts != b.counts || slices.ContainsFunc(slices.Concat(a.queues, b.queues), differs) {
			v.disagree("a count of the route %q", name)
			break
		}
	}
	for _, number := range slices.Concat(slices.Collect(maps.Keys(want.segments)), slices.Collect(maps.Keys(found.segments))) {
		if want.segment(number).live != found.segment(number).live {
			v.disagree("the use of journal file %d", number)
			break
		}
	}
	return nil
}
