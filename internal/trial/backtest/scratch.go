package backtest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/runtime"
)

const (
	maxScratchBytes = 256 << 20
	keyOverhead     = 160
	eventOverhead   = 700
)

// scratch is a store.Backend in memory, for one goroutine at a time, with a clock that is moved by hand. It holds keys, and
// events only while they wait on purpose. Under its keys lie those of the real store that the route's own events did not
// write, such as a list of blocked customers.
type scratch struct {
	store.Backend // nil: nothing else of it is asked for

	real  *store.Store
	route string
	now   time.Time
	// decided is told of each event that is added or saved, and is not waiting.
	decided func(*event.Event)
	added   []*event.Event // by the last request
	written []kv.Key       // and its keys

	keys    map[string]*btree.Map[string, scratchEntry]
	inReal  map[string]bool // the users' stores that exist there
	waiting map[event.ID]store.Stored
	wakes   *btree.BTreeG[wake]
	wakeOf  map[event.ID]wake
	bytes   int
}

type scratchEntry struct {
	kv.Entry
	deleted bool
	fill    bool // FillKeys is to store it
	had     bool // but only beside one of another kind, since its event really wrote that name
}

type wake struct {
	at time.Time
	id event.ID
}

func newScratch(ctx context.Context, real *store.Store, route string) (*scratch, error) {
	s := &scratch{
		real: real, route: route, keys: map[string]*btree.Map[string, scratchEntry]{}, inReal: map[string]bool{},
		waiting: map[event.ID]store.Stored{}, wakeOf: map[event.ID]wake{},
		wakes: btree.NewBTreeG(func(a, b wake) bool { return cmp.Or(a.at.Compare(b.at), a.id.Compare(b.id)) < 0 }),
	}
	stores, err := real.Stores(ctx)
	for _, each := range stores {
		s.inReal[each.Store] = !kv.IsSystem(each.Store) && each.Store != runtime.DedupeStore(route)
	}
	return s, err
}

func (s *scratch) Now() time.Time                 { return s.now }
func (s *scratch) Shared() bool                   { return false }
func (s *scratch) RaiseFormat(store.Format) error { return nil }
func (s *scratch) Wait() error                    { return nil }

func (s *scratch) storeNamed(name string) *btree.Map[string, scratchEntry] {
	if s.keys[name] == nil {
		s.keys[name] = &btree.Map[string, scratchEntry]{}
	}
	return s.keys[name]
}

func (s *scratch) Entry(key kv.Key) (kv.Entry, bool, error) {
	if own, found := s.storeNamed(key.Store).Get(key.Name); found || !s.inReal[key.Store] {
		return own.Entry, found && !own.deleted, nil
	}
	entry, found, err := s.real.Entry(key)
	if found && err == nil {
		found, err = s.showsThrough(entry)
	}
	return entry, found, err
}

func (s *scratch) showsThrough(entry kv.Entry) (bool, error) {
	if entry.Owner.IsZero() {
		return true, nil
	}
	owner, err := s.real.Event(entry.Owner)
	if errors.Is(err, store.ErrNotFound) {
		return true, nil // it is older than any request that is run
	}
	return err == nil && owner.Route != s.route, err
}

func (s *scratch) Entries(r kv.Range, now time.Time) (items []kv.Item, err error) {
	own := s.storeNamed(r.Store)
	own.Ascend(max(r.Prefix, r.After), func(name string, entry scratchEntry) bool {
		if r.Holds(kv.Key{Store: r.Store, Name: name}) && !entry.deleted && entry.LiveAt(now) {
			items = append(items, kv.Item{Name: name, Entry: entry.Entry})
		}
		return len(items) < r.Limit && strings.HasPrefix(name, r.Prefix)
	})
	if !s.inReal[r.Store] {
		return items, nil
	}
	under, err := s.real.Entries(r, now)
	for _, item := range under {
		if _, replaced := own.Get(item.Name); replaced || err != nil {
			continue
		}
		var shows bool
		if shows, err = s.showsThrough(item.Entry); shows {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b kv.Item) int { return strings.Compare(a.Name, b.Name) })
	return items[:min(len(items), r.Limit)], err
}

func (s *scratch) Event(id event.ID) (*event.Event, error) {
	if stored, found := s.waiting[id]; found {
		return stored.Event, nil
	}
	return nil, store.ErrNotFound
}

func (s *scratch) Payload(id event.ID) (*event.Payload, error) {
	if stored, found := s.waiting[id]; found {
		return stored.Payload, nil
	}
	return nil, store.ErrNotFound
}

func (s *scratch) Fronts(context.Context, []string) ([]store.Front, error) {
	first, found := s.wakes.Min()
	if !found {
		return nil, nil
	}
	return []store.Front{{Queue: store.Queue{Route: s.route, Destination: event.WaitQueue}, Queued: true, Due: first.at}}, nil
}

func (s *scratch) Due(_ context.Context, _ store.Queue, now time.Time, limit int) (ids []event.ID, next time.Time, _ error) {
	s.wakes.Scan(func(w wake) bool {
		if w.at.After(now) {
			next = w.at
			return false
		}
		ids = append(ids, w.id)
		return len(ids) < limit
	})
	return ids, next, nil
}

func (s *scratch) Commit(change *store.Change) (store.Receipt, error) {
	for _, access := range change.Keys {
		// The order of deliveries decides nothing, and would lead to events that are not kept.
		if access.Written && access.Key.Store != system.OrderTails {
			entry := access.Entry
			entry.Value = slices.Clone(entry.Value) // it may be part of a body
			keys := s.storeNamed(access.Key.Store)
			old, replaced := keys.Get(access.Key.Name)
			keys.Set(access.Key.Name, scratchEntry{entry, access.Deleted, old.fill, old.had})
			s.written = append(s.written, access.Key)
			if s.bytes += len(entry.Value) - len(old.Value); !replaced {
				s.bytes += keyOverhead + len(access.Key.Name)
			}
		}
	}
	for _, each := range change.Events {
		if each.Added && !each.Event.IsCollection() {
			s.added = append(s.added, each.Event)
		}
		if each.Added || each.Saved {
			s.put(each.Event, each.Payload)
		}
	}
	if s.bytes > maxScratchBytes {
		return nil, refusal.New(refusal.Invalid, "that period has too many events to try at once; choose a shorter one")
	}
	return s, nil
}

func (s *scratch) put(e *event.Event, payload *event.Payload) {
	if old, found := s.waiting[e.ID]; found {
		s.bytes -= eventOverhead + len(old.Payload.Request.Body)
		payload = cmp.Or(payload, old.Payload)
		s.wakes.Delete(s.wakeOf[e.ID])
		delete(s.waiting, e.ID)
		delete(s.wakeOf, e.ID)
	}
	if !e.Waiting() {
		s.decided(e)
		return
	}
	if e.Timing.Rule != event.Collect { // only a collection is made of bodies
		payload = &event.Payload{}
	}
	s.waiting[e.ID] = store.Stored{Event: e, Payload: payload}
	s.bytes += eventOverhead + len(payload.Request.Body)
	if at := e.WakesAt(); !at.IsZero() {
		s.wakeOf[e.ID] = wake{at, e.ID}
		s.wakes.Set(s.wakeOf[e.ID])
	}
}
