package storetest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// model is the plainest thing that answers as a backend must.
type model struct {
	keys     map[kv.Key]kv.Entry
	events   map[event.ID]*event.Event
	payloads map[event.ID]*event.Payload

	// What was ever written, so that reads also ask for what is gone.
	knownKeys   map[kv.Key]bool
	knownIDs    map[event.ID]bool
	knownQueues map[store.Queue]bool
	filters     map[facet]bool
}

// facet is the comparable part of a filter.
type facet struct {
	route, reason, key string
	class              event.Class
}

func newModel() *model {
	return &model{
		keys: map[kv.Key]kv.Entry{}, events: map[event.ID]*event.Event{}, payloads: map[event.ID]*event.Payload{},
		knownKeys: map[kv.Key]bool{}, knownIDs: map[event.ID]bool{}, knownQueues: map[store.Queue]bool{},
		filters: map[facet]bool{{}: true},
	}
}

// A write changes a transaction and the model alike. It can be repeated.
type write func(tx *store.Tx, m *model) error

func put(key kv.Key, entry kv.Entry) write {
	return func(tx *store.Tx, m *model) error {
		m.keys[key], m.knownKeys[key] = entry, true
		return tx.KV.Put(key, entry)
	}
}

func remove(key kv.Key) write {
	return func(tx *store.Tx, m *model) error {
		delete(m.keys, key)
		_, err := tx.KV.Delete(key)
		return err
	}
}

func add(e event.Event, payload *event.Payload) write {
	return func(tx *store.Tx, m *model) error {
		tx.Add(stored(&e), payload)
		m.keep(&e, payload, tx.Now())
		return nil
	}
}

// save edits an event, and replaces its payload if one is given.
func save(id event.ID, payload *event.Payload, edit func(e *event.Event)) write {
	return func(tx *store.Tx, m *model) error {
		e, err := tx.Event(id)
		if err != nil {
			return err
		}
		edit(e)
		if payload == nil {
			tx.Save(e)
		} else {
			tx.SaveWithPayload(e, payload)
		}
		m.keep(e, payload, tx.Now())
		return nil
	}
}

func drop(id event.ID) write {
	return func(tx *store.Tx, m *model) error {
		e, err := tx.Event(id)
		if err != nil {
			return err
		}
		tx.Drop(e)
		delete(m.events, id)
		delete(m.payloads, id)
		return nil
	}
}

// stored returns a copy of the event as encoding leaves it: times to the millisecond, and no version.
func stored(e *event.Event) *event.Event {
	clone, err := event.Decode(e.ID, e.Encode(nil))
	if err != nil {
		panic(err)
	}
	return clone
}

func (m *model) keep(e *event.Event, payload *event.Payload, now time.Time) {
	e = stored(e)
	e.UpdatedAt = time.UnixMilli(now.UnixMilli())
	m.events[e.ID], m.knownIDs[e.ID] = e, true
	if payload != nil {
		m.payloads[e.ID] = payload
	}
	for _, d := range e.Deliveries {
		m.knownQueues[store.Queue{Route: e.Route, Destination: d.Destination}] = true
	}
	for _, f := range []facet{
		{route: e.Route}, {class: e.Class()}, {reason: e.Reason}, {key: e.Key.Name},
		{route: e.Route, class: e.Class()}, {e.Route, e.Reason, e.Key.Name, e.Class()},
	} {
		m.filters[f] = true
	}
}

func (m *model) ids() []event.ID {
	return slices.SortedFunc(maps.Keys(m.events), event.ID.Compare)
}

func (m *model) entries(r kv.Range, now time.Time) []kv.Item {
	var items []kv.Item
	for key, entry := range m.keys {
		if r.Holds(key) && entry.LiveAt(now) {
			items = append(items, kv.Item{Name: key.Name, Entry: entry})
		}
	}
	slices.SortFunc(items, func(a, b kv.Item) int { return cmp.Compare(a.Name, b.Name) })
	return first(items, r.Limit)
}

func (m *model) selected(filter store.Filter) []*event.Event {
	var events []*event.Event
	for _, id := range m.ids() {
		if filter.Matches(m.events[id]) {
			events = append(events, m.events[id])
		}
	}
	if !filter.Oldest {
		slices.Reverse(events)
	}
	return first(events, filter.Limit)
}

// queue returns a queue's events: those waiting and due by now, those due later, and those in flight.
func (m *model) queue(queue store.Queue, now time.Time) (due, later, inFlight []event.ID) {
	for _, id := range m.ids() {
		switch d := m.events[id].Delivery(queue.Destination); {
		case d == nil || m.events[id].Route != queue.Route:
		case d.InFlight:
			inFlight = append(inFlight, id)
		case d.Queued && d.Due.After(now):
			later = append(later, id)
		case d.Queued:
			due = append(due, id)
		}
	}
	byDue := func(a, b event.ID) int { return m.due(a, queue).Compare(m.due(b, queue)) }
	slices.SortStableFunc(due, byDue)
	slices.SortStableFunc(later, byDue)
	return due, later, inFlight
}

func (m *model) due(id event.ID, queue store.Queue) time.Time {
	return m.events[id].Delivery(queue.Destination).Due
}

func (m *model) history(steps store.Steps, routes []string) *store.History {
	history := store.NewHistory(steps, routes)
	for _, e := range m.events {
		if slot := store.SlotOf(e.ReceivedAt()); slot >= steps.First && slot < steps.End() {
			step := (slot - steps.First) / steps.Width
			if history.All[step][e.Class()]++; slices.Contains(routes, e.Route) {
				history.Routes[e.Route][step][e.Class()]++
			}
		}
	}
	return history
}

// first returns up to n items, and nil for none, so that results compare equal.
func first[T any](items []T, n int) []T {
	if len(items) == 0 {
		return nil
	}
	return items[:min(len(items), n)]
}
