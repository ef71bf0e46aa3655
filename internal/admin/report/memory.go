package report

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/hookonce/hookonce/internal/event"
)

// What a report remembers at once. Together they take about 20 MiB.
const (
	maxKeys   = 100_000
	maxBodies = 100_000 // in each of two generations
)

// keyCounter finds the most repeated keys. When it is full it forgets the less repeated half, so counts are lower bounds.
type keyCounter struct {
	seed    maphash.Seed
	repeats map[uint64]repeat
	forgot  bool
}

type repeat struct {
	count int64
	last  event.ID
}

func newKeyCounter() keyCounter {
	return keyCounter{seed: maphash.MakeSeed(), repeats: map[uint64]repeat{}}
}

func (k *keyCounter) add(e *event.Event) {
	hash := maphash.Comparable(k.seed, [3]string{e.Route, e.Key.Store, e.Key.Name})
	k.repeats[hash] = repeat{k.repeats[hash].count + 1, e.ID}
	if len(k.repeats) > maxKeys {
		cut := k.top(maxKeys / 2)[maxKeys/2-1]
		maps.DeleteFunc(k.repeats, func(_ uint64, r repeat) bool { return byImportance(r, cut) > 0 })
		k.forgot = true
	}
}

func (k *keyCounter) top(n int) []repeat {
	repeats := slices.SortedFunc(maps.Values(k.repeats), byImportance)
	return repeats[:min(n, len(repeats))]
}

// byImportance puts the most repeated first, and among equals the most recent.
func byImportance(a, b repeat) int {
	if a.count != b.count {
		return cmp.Compare(b.count, a.count)
	}
	return b.last.Compare(a.last)
}

// recentBodies remembers the last event with each body, in two generations that each span the window or fill up.
type recentBodies struct {
	window       time.Duration
	routes       map[string]uint32
	young, old   map[body]event.ID
	youngStarted time.Time
	forgot       bool
}

type body struct {
	hash        uint64
	size, route uint32
}

// swap records the event and returns the one before it with the same body, if that is within the window.
func (r *recentBodies) swap(e *event.Event) (earlier event.ID, gap time.Duration, found bool) {
	at := e.ReceivedAt()
	if expired := at.Sub(r.youngStarted) > r.window; expired || len(r.young) >= maxBodies {
		r.forgot = r.forgot || !expired
		r.old, r.young, r.youngStarted = r.young, make(map[body]event.ID, len(r.young)), at
	}
	key := body{e.BodyHash, uint32(e.BodySize), r.routeNumber(e.Route)}
	if earlier, found = r.young[key]; !found {
		earlier, found = r.old[key]
	}
	r.young[key] = e.ID
	gap = at.Sub(ulid.Time(earlier.Time()))
	return earlier, gap, found && gap <= r.window
}

// routeNumber stands in for a route's name, which would keep its whole decoded event alive.
func (r *recentBodies) routeNumber(route string) uint32 {
	if r.routes == nil {
		r.routes = map[string]uint32{}
	}
	number, known := r.routes[route]
	if !known {
		number = uint32(len(r.routes))
		r.routes[route] = number
	}
	return number
}
