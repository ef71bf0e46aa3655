// Package agenda tells a background service which routes are worth a look, so that one where nothing happens costs nothing.
package agenda

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/store"
)

const (
	// tick bounds how late a jump of the store's clock is noticed, and is the pause after a look that failed.
	tick = 250 * time.Millisecond
	// reviewEvery is how often every route gets a look anyway.
	reviewEvery = time.Minute
	// restFactor keeps looks at every route to a fifth of the time, however often they are asked for.
	restFactor = 4
	// longestRest is for a look that only seemed long, because the store hung or the process was frozen.
	longestRest = 5 * time.Second
)

// Agenda is the routes that have been marked, or whose time will come.
type Agenda struct {
	now  func() time.Time
	wake chan struct{}

	mu     sync.Mutex
	marked map[string]bool
	all    bool

	// Only Run and its looks use these.
	alarms    map[string]time.Time
	earliest  time.Time // no alarm is before it; zero with none
	lastNow   time.Time
	reviewed  time.Time
	restUntil time.Time
}

// New returns an empty agenda whose times are those of a store's clock.
func New(now func() time.Time) *Agenda {
	return &Agenda{now: now, wake: make(chan struct{}, 1), marked: map[string]bool{}, alarms: map[string]time.Time{}}
}

// Mark asks for a look at a route, or with store.Anything at all. It is safe for concurrent use.
func (a *Agenda) Mark(route string) {
	a.mu.Lock()
	if route == store.Anything {
		a.all = true
	} else {
		a.marked[route] = true
	}
	a.mu.Unlock()
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// MarkAt asks for another look at a route by the given time. Only a look may call it, and the next look at the route cancels it.
func (a *Agenda) MarkAt(route string, at time.Time) {
	if set, found := a.alarms[route]; !found || at.Before(set) {
		a.alarms[route] = at
	}
	if a.earliest.IsZero() || at.Before(a.earliest) {
		a.earliest = at
	}
}

// Run calls look with the routes that need one, or with nil for all, until ctx ends. A look that fails is repeated.
func (a *Agenda) Run(ctx context.Context, look func(routes []string) error) {
	a.Mark(store.Anything)
	timer := time.NewTimer(tick)
	defer timer.Stop()
	for ctx.Err() == nil {
		wake, sleep := a.wake, tick
		if !a.round(look) {
			wake = nil
		} else if !a.earliest.IsZero() {
			sleep = min(sleep, a.earliest.Sub(a.now()))
		}
		timer.Reset(sleep)
		select {
		case <-ctx.Done():
		case <-wake:
		case <-timer.C:
		}
	}
}

func (a *Agenda) round(look func(routes []string) error) (ok bool) {
	routes, all := a.take()
	if all {
		clear(a.alarms)
		a.reviewed = time.Now()
		if look(nil) != nil {
			a.Mark(store.Anything)
			return false
		}
		a.restUntil = time.Now().Add(min(restFactor*time.Since(a.reviewed), longestRest) - tick) // quick ones need no rest
		return true
	}
	for _, route := range routes {
		delete(a.alarms, route)
	}
	if len(routes) == 0 || look(routes) == nil {
		return true
	}
	for _, route := range routes {
		a.Mark(route)
	}
	return false
}

func (a *Agenda) take() (routes []string, all bool) {
	now := a.now().Round(0)
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.earliest.IsZero() && !a.earliest.After(now) {
		a.earliest = time.Time{}
		for route, at := range a.alarms {
			if at.After(now) {
				a.MarkAt(route, at)
			} else {
				a.marked[route] = true
			}
		}
	}
	wentBack := now.Before(a.lastNow.Add(-tick))
	a.all, a.lastNow = a.all || wentBack || time.Since(a.reviewed) > reviewEvery, now
	if all = a.all && time.Now().After(a.restUntil); all {
		a.all = false
	}
	if len(a.marked) > 0 {
		routes, a.marked = slices.Collect(maps.Keys(a.marked)), map[string]bool{}
	}
	return routes, all
}
