package storetest

import (
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// all is a limit that no test reaches.
const all = 10_000

// verify asks every Reader method about everything that the model has seen.
func (s *subject) verify() {
	s.verifyKeys()
	s.verifyRanges()
	s.verifyStores()
	s.verifyEvents()
	s.verifyFilters()
	s.verifyQueues()
	s.verifyCounts()
}

// plain strips what backends may represent differently.
func plain(entry kv.Entry) kv.Entry {
	entry.Version, entry.Value = 0, first(entry.Value, len(entry.Value))
	if !entry.Expires.IsZero() {
		entry.Expires = time.UnixMilli(entry.Expires.UnixMilli())
	}
	return entry
}

func plainItems(items []kv.Item) []kv.Item {
	var result []kv.Item
	for _, item := range items {
		result = append(result, kv.Item{Name: item.Name, Entry: plain(item.Entry)})
	}
	return result
}

func (s *subject) verifyKeys() {
	for key := range s.model.knownKeys {
		want, exists := s.model.keys[key]
		got, found, err := s.Entry(key)
		require.NoError(s.t, err)
		if !found && exists && !want.LiveAt(s.Now()) {
			continue // swept
		}
		require.Equal(s.t, exists, found, "whether %.60q exists", key)
		if found {
			require.Equal(s.t, plain(want), plain(got), "key %.60q", key)
		}
	}
}

func (s *subject) verifyRanges() {
	ranges := map[kv.Range]bool{}
	for key := range s.model.knownKeys {
		ranges[kv.Range{Store: key.Store, Limit: all}] = true
		ranges[kv.Range{Store: key.Store, After: key.Name, Limit: 2}] = true
		ranges[kv.Range{Store: key.Store, Prefix: key.Name, Limit: 3}] = true
		ranges[kv.Range{Store: key.Store, Prefix: key.Name[:1], After: key.Name, Limit: all}] = true
	}
	now := s.Now()
	for r := range ranges {
		s.verifyRange(r, now)
		if r.Prefix == "" {
			s.verifyRange(r, now.Add(2*time.Hour))
		}
	}
}

func (s *subject) verifyRange(r kv.Range, now time.Time) {
	got, err := s.Entries(r, now)
	require.NoError(s.t, err)
	require.Equal(s.t, plainItems(s.model.entries(r, now)), plainItems(got),
		"store %.20q, prefix %.60q, after %.60q, limit %d", r.Store, r.Prefix, r.After, r.Limit)
}

// verifyStores allows for expired keys, which count until they are swept.
func (s *subject) verifyStores() {
	stores, err := s.Stores(s.t.Context())
	require.NoError(s.t, err)
	live, held, got := map[string]int64{}, map[string]int64{}, map[string]int64{}
	for key, entry := range s.model.keys {
		held[key.Store]++
		if entry.LiveAt(s.Now()) {
			live[key.Store]++
		}
	}
	var names []string
	for _, count := range stores {
		require.Positive(s.t, count.Keys, "store %q is listed", count.Store)
		require.LessOrEqual(s.t, count.Keys, held[count.Store], "keys in %q", count.Store)
		got[count.Store], names = count.Keys, append(names, count.Store)
	}
	require.Equal(s.t, slices.Sorted(maps.Keys(got)), names, "stores are listed once each, by name")
	for name, keys := range live {
		require.GreaterOrEqual(s.t, got[name], keys, "keys in %q", name)
	}
}

func (s *subject) verifyEvents() {
	for id := range s.model.knownIDs {
		e, eventErr := s.Event(id)
		payload, payloadErr := s.Payload(id)
		want := s.model.events[id]
		if want == nil {
			require.ErrorIs(s.t, eventErr, store.ErrNotFound, "dropped event %s", id)
			require.ErrorIs(s.t, payloadErr, store.ErrNotFound, "payload of dropped event %s", id)
			continue
		}
		require.NoError(s.t, eventErr, "event %s", id)
		require.NoError(s.t, payloadErr, "payload of %s", id)
		require.Equal(s.t, want, stored(e))
		wantPayload := s.model.payloads[id]
		require.Equal(s.t, slices.Concat(wantPayload.Encode(nil)), slices.Concat(payload.Encode(nil)), "payload of %s", id)
		require.True(s.t, slices.Equal(wantPayload.Request.Body, payload.Request.Body), "body of %s", id)
	}
}

func (s *subject) verifyFilters() {
	var from, before event.ID
	if ids := s.model.ids(); len(ids) > 0 {
		from, before = ids[len(ids)/4], ids[len(ids)*3/4]
	}
	for f := range s.model.filters {
		filter := store.Filter{Route: f.route, Reason: f.reason, Key: f.key, Limit: all}
		if f.class != 0 {
			filter.Classes = []event.Class{f.class}
		}
		s.verifyFilter(filter)
		filter.From, filter.Before, filter.Limit, filter.Oldest = from, before, 2, true
		s.verifyFilter(filter)
	}
	several := store.ClassesOf(event.Rejected, event.Pending, event.Failed)
	for _, oldest := range []bool{false, true} {
		s.verifyFilter(store.Filter{Classes: several, Oldest: oldest, Limit: 3})
		s.verifyFilter(store.Filter{Within: event.RouteSet{"a*", "orders"}, Oldest: oldest, Limit: 3})
		s.verifyFilter(store.Filter{From: from, Oldest: oldest, Limit: 3})
		s.verifyFilter(store.Filter{Before: before, Oldest: oldest, Limit: 3})
	}
}

func (s *subject) verifyFilter(filter store.Filter) {
	events, err := s.Events(s.t.Context(), filter)
	require.NoError(s.t, err)
	var got []*event.Event
	for _, e := range events {
		got = append(got, stored(e))
	}
	require.Equal(s.t, s.model.selected(filter), got, "filter %+.60v", filter)
}

func (s *subject) verifyQueues() {
	byRoute := map[string][]store.Front{}
	for queue := range s.model.knownQueues {
		s.verifyQueue(queue, moment(0), all)
		s.verifyQueue(queue, moment(time.Minute), 2)
		due, later, inFlight := s.model.queue(queue, moment(0))
		queued := slices.Concat(due, later)
		front := store.Front{Queue: queue, InFlight: len(inFlight) > 0, Queued: len(queued) > 0}
		if front.Queued {
			front.Due = time.UnixMilli(max(s.model.due(queued[0], queue).UnixMilli(), 0))
		}
		if front.Queued || front.InFlight {
			byRoute[queue.Route] = append(byRoute[queue.Route], front)
		}
	}
	fronts, err := s.Fronts(s.t.Context(), nil)
	require.NoError(s.t, err)
	require.ElementsMatch(s.t, slices.Concat(slices.Collect(maps.Values(byRoute))...), fronts)
	for route, want := range byRoute {
		fronts, err = s.Fronts(s.t.Context(), []string{"no-such-route", route})
		require.NoError(s.t, err)
		require.ElementsMatch(s.t, want, fronts)
	}
}

func (s *subject) verifyQueue(queue store.Queue, now time.Time, limit int) {
	due, later, inFlight := s.model.queue(queue, now)
	got, next, err := s.Due(s.t.Context(), queue, now, limit)
	require.NoError(s.t, err)
	require.Equal(s.t, first(due, limit), first(got, all), "due in %v", queue)
	if len(due) < limit {
		var want time.Time
		if len(later) > 0 {
			want = s.model.due(later[0], queue)
		}
		require.True(s.t, want.Equal(next), "next in %v is %v, not %v", queue, next, want)
	}

	got, err = s.DueAfter(s.t.Context(), queue, now, limit)
	require.NoError(s.t, err)
	require.Len(s.t, got, min(limit, len(later)), "due later in %v", queue)
	require.Subset(s.t, later, got, "due later in %v", queue)

	got, err = s.InFlight(s.t.Context(), queue)
	require.NoError(s.t, err)
	require.ElementsMatch(s.t, inFlight, got, "in flight in %v", queue)
}

func (s *subject) verifyCounts() {
	want := map[string]event.Counts{}
	for _, e := range s.model.events {
		counts := want[e.Route]
		counts[e.Class()]++
		want[e.Route] = counts
	}
	got, err := s.Counts(s.t.Context())
	require.NoError(s.t, err)
	require.True(s.t, maps.Equal(want, got), "counts are %v, not %v", got, want)

	sizes, err := s.Sizes(s.t.Context())
	require.NoError(s.t, err)
	require.Len(s.t, sizes, len(want))
	for route := range want {
		require.Positive(s.t, sizes[route], "the size of %q", route)
	}

	start, routes := store.SlotOf(moment(0)), slices.Sorted(maps.Keys(want))
	for _, steps := range []store.Steps{{First: start - 18, Width: 18, Count: 3}, {First: start + 1, Width: 2, Count: 2}, {Width: 18 << 18, Count: 1}} {
		some := routes[:len(routes)/2]
		if steps.First == 0 {
			some = routes
		}
		history, err := s.History(s.t.Context(), steps, some)
		require.NoError(s.t, err)
		require.Equal(s.t, s.model.history(steps, some), history, "history of %+v", steps)
	}
}
