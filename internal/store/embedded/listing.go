package embedded

import (
	"context"
	"slices"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv/runs"
)

// maxCandidates bounds one round of a listing.
const maxCandidates = 1 << 14

// Events implements store.Browser. Indexes only nominate events; each is then judged by its present row.
func (b *Backend) Events(ctx context.Context, filter store.Filter) ([]*event.Event, error) {
	e := b.engine.Load()
	var events []*event.Event
	wanted := filter.Limit
	for round := min(wanted, maxCandidates); len(events) < wanted; round = min(4*round, maxCandidates) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		list := shortlist{filter: &filter, size: round}
		if err := e.nominate(&list); err != nil {
			return nil, err
		}
		list.trim()
		var err error
		if events, err = e.appendMatches(events, list.ids, &filter); err != nil {
			return nil, err
		}
		if len(list.ids) < round {
			break
		}
		last := list.ids[round-1]
		if last.IsZero() {
			break
		}
		filter = filter.Past(last)
	}
	return events, nil
}

// shortlist keeps the first size distinct IDs, in the filter's order, of those that it is offered.
type shortlist struct {
	filter *store.Filter
	size   int
	ids    []event.ID
	full   bool // ids[:size] is sorted
}

func (s *shortlist) compare(a, b event.ID) int {
	if s.filter.Oldest {
		return a.Compare(b)
	}
	return b.Compare(a)
}

// offer returns false for an ID that cannot make the list.
func (s *shortlist) offer(id event.ID) bool {
	if !s.filter.Spans(id) || s.full && s.compare(id, s.ids[s.size-1]) > 0 {
		return false
	}
	if s.ids = append(s.ids, id); len(s.ids) >= 2*s.size {
		s.trim()
	}
	return true
}

func (s *shortlist) trim() {
	slices.SortFunc(s.ids, s.compare)
	if s.ids = slices.Compact(s.ids); len(s.ids) >= s.size {
		s.ids, s.full = s.ids[:s.size], true
	}
}

// offerKeys offers the IDs that end a table's keys, which all start with prefix.
func (s *shortlist) offerKeys(table runs.Table, prefix []byte) {
	entries := table.Below(nil)
	if s.filter.Oldest {
		entries = table.From(slices.Concat(prefix, s.filter.From[:]))
	} else if !s.filter.Before.IsZero() {
		entries = table.Below(slices.Concat(prefix, s.filter.Before[:]))
	}
	taken := 0
	for key := range entries {
		if taken++; taken > s.size || !s.offer(event.ID(key[len(prefix):])) {
			return
		}
	}
}

func (e *engine) nominate(list *shortlist) error {
	filter := list.filter
	if filter.Key != "" {
		wanted := keyHash(filter.Key)
		return e.eachPostingRun(func(run postingRun) {
			for hash, id := range run.newestFirst() {
				if hash == wanted {
					list.offer(id)
				}
			}
		})
	}
	scope := e.scopeOf(filter)
	for _, slots := range scope.slots {
		for i := range slots {
			if !filter.Oldest {
				i = len(slots) - 1 - i
			}
			if s := &slots[i]; (scope.routes == nil || scope.routes[s.route]) && scope.classes[atomic.LoadUint32(&s.class)] {
				list.offer(s.id)
			}
		}
	}
	return e.index.view(func(tx *bbolt.Tx) error {
		if scope.everything {
			list.offerKeys(eventsTable(tx), nil)
			return nil
		}
		var noRank [8]byte
		for _, name := range scope.lists {
			list.offerKeys(name.table(tx), noRank[:])
		}
		return nil
	})
}

// scope is where a filter's events can be.
type scope struct {
	slots      [][]slot
	routes     []bool              // by number; nil for all
	classes    [event.Classes]bool // an empty one counts too, since a slot can move into it before it is looked at
	lists      []listName
	everything bool
}

// scopeOf holds the lock that commits need, so it goes through all routes only for a filter that picks among them.
func (e *engine) scopeOf(filter *store.Filter) scope {
	s := scope{everything: filter.Route == "" && !filter.Within.Limited()}
	for class := event.Class(1); class < event.Classes; class++ {
		s.classes[class] = filter.Admits(class)
		s.everything = s.everything && s.classes[class]
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !s.everything {
		if s.choose(e.totals.routes, filter); len(s.lists) == 0 {
			return scope{}
		}
	}
	for _, l := range e.layers {
		s.slots = append(s.slots, l.slots)
	}
	return s
}

// choose finds the routes and lists that a filter admits, and whether those hold every event after all.
func (s *scope) choose(routes map[string]*routeTotals, filter *store.Filter) {
	s.routes, s.everything = make([]bool, len(routes)), true
	if filter.Route != "" {
		route := routes[filter.Route]
		if route == nil {
			return
		}
		s.everything, routes = len(routes) == 1, map[string]*routeTotals{route.name: route}
	}
	for _, route := range routes {
		s.routes[route.number] = filter.HasRoute(route.name)
		for class := event.Class(1); class < event.Classes; class++ {
			switch {
			case route.counts[class] == 0:
			case s.routes[route.number] && s.classes[class]:
				s.lists = append(s.lists, listName{route: route.name, class: class})
			default:
				s.everything = false
			}
		}
	}
}

// appendMatches adds the events that match, up to the filter's Limit in all.
func (e *engine) appendMatches(events []*event.Event, ids []event.ID, filter *store.Filter) ([]*event.Event, error) {
	rows, recent := make([]row, len(ids)), make([]bool, len(ids))
	e.mu.Lock()
	for i, id := range ids {
		r, holder := e.layerRow(id)
		rows[i], recent[i] = r, holder != nil
	}
	e.mu.Unlock()
	err := e.index.view(func(tx *bbolt.Tx) (err error) {
		stored := eventsTable(tx)
		for i := 0; i < len(ids) && len(events) < filter.Limit; i++ {
			r := rows[i]
			if !recent[i] {
				if r, err = indexedRow(stored, ids[i]); err != nil {
					return err
				}
			}
			if r == nil || !filter.Admits(r.class()) {
				continue
			}
			found, err := r.event(ids[i])
			if err != nil {
				return err
			}
			if filter.Matches(found) {
				events = append(events, found)
			}
		}
		return nil
	})
	return events, err
}
