package store

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/kv"
)

const (
	// Anything is the name in a notice when it is not known what has changed.
	Anything = ""
	// AnyRoute is the name of the stamp that follows the events of every route.
	AnyRoute = "*"
)

// Notice says that something has been committed, so that nothing has to poll for it.
type Notice struct {
	Name  string       // the route whose events have changed, the system store whose keys have, or Anything
	Event *event.Event // the route's event, if this process changed it; only to be read, and not kept
	// Added is the Event's payload, if the event is new. It is not to be kept either, but its requests' contents never change.
	Added *event.Payload
}

// OfRoutes reports whether the notice may be about events.
func (n Notice) OfRoutes() bool { return !kv.IsSystem(n.Name) }

// OfStore reports whether the notice may be about a system store.
func (n Notice) OfStore(name string) bool { return n.Name == name || n.Name == Anything }

// Feed is a Backend whose data also changes in other ways than by a Commit that succeeds in this process.
type Feed interface {
	// Follow has tell called soon after each such change, with a Notice's name.
	Follow(tell func(name string))
	// CatchUp returns once every change from before the call has been told.
	CatchUp(ctx context.Context) error
}

type watchers struct {
	mu       sync.RWMutex
	tells    []*func(Notice)
	stamps   map[string]*atomic.Uint64 // of the names that have been asked for
	anything atomic.Uint64
	anyRoute atomic.Uint64
}

// Watch has tell called for each change until stop is. It runs inside commits, so it must be quick and leave the store alone.
func (s *Store) Watch(tell func(Notice)) (stop func()) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tells = append(w.tells, &tell)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.tells = slices.DeleteFunc(w.tells, func(each *func(Notice)) bool { return each == &tell })
	}
}

// Stamp returns a number that rises with each notice about a route, a system store or AnyRoute. What is read after it holds for as
// long as it stays the same, apart from other nodes' commits since the last CatchUp.
func (s *Store) Stamp(name string) uint64 {
	w := &s.watchers
	if name == AnyRoute {
		return w.anything.Load() + w.anyRoute.Load()
	}
	w.mu.RLock()
	stamp := w.stamps[name]
	w.mu.RUnlock()
	if stamp == nil {
		w.mu.Lock()
		if stamp = w.stamps[name]; stamp == nil {
			stamp = new(atomic.Uint64)
			w.stamps[name] = stamp
		}
		w.mu.Unlock()
	}
	return w.anything.Load() + stamp.Load()
}

// CatchUp returns once there have been notices of all that other nodes committed before the call. They come by themselves too.
func (s *Store) CatchUp(ctx context.Context) error {
	if feed, ok := s.backend.(Feed); ok {
		return feed.CatchUp(ctx)
	}
	return nil
}

func (w *watchers) tellName(name string) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	w.tell(Notice{Name: name})
}

func (w *watchers) tellChange(change *Change) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for i := range change.Events {
		if e := &change.Events[i]; e.Added || e.Saved || e.Dropped {
			notice := Notice{Name: e.Event.Route, Event: e.Event}
			if e.Added {
				notice.Added = e.Payload
			}
			w.tell(notice)
		}
	}
	told := ""
	for i := range change.Keys {
		if key := &change.Keys[i]; key.Written && key.Key.Store != told && kv.IsSystem(key.Key.Store) {
			told = key.Key.Store
			w.tell(Notice{Name: told})
		}
	}
}

func (w *watchers) tell(notice Notice) {
	if notice.Name == Anything {
		w.anything.Add(1)
	} else if notice.OfRoutes() {
		w.anyRoute.Add(1)
	}
	if stamp := w.stamps[notice.Name]; stamp != nil {
		stamp.Add(1)
	}
	for _, tell := range w.tells {
		(*tell)(notice)
	}
}
