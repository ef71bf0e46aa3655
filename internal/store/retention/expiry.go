package retention

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// never is later than any cutoff.
var never = ulid.Time(ulid.MaxTime())

// search is how far the look for expired events has come. Old events that finished recently are passed over until it
// starts again from the beginning.
type search struct {
	retention       time.Duration
	to              event.ID
	began, lookedAt time.Time
	// While the events keep this stamp, no finished one was received before oldest.
	stamp  uint64
	oldest time.Time
}

func (k *Keeper) dropExpired(ctx context.Context, now time.Time, usual time.Duration) error {
	retentions, err := k.retentions(ctx, usual)
	if err != nil {
		return err
	}
	maps.DeleteFunc(k.searches, func(route string, s *search) bool { return s.retention != retentions[route] })
	for route, retention := range retentions {
		s := k.searches[route]
		if s == nil {
			s = &search{retention: retention}
			k.searches[route] = s
		}
		longestPause := time.Minute // a thousand routes must not cost a thousand queries in every round
		if route == "" {
			longestPause = 5 * time.Second
		}
		if now.Sub(s.lookedAt).Abs() < min(s.retention/100, longestPause) {
			continue
		}
		if err := k.advance(ctx, now, route, s); err != nil {
			return err
		}
	}
	return nil
}

// retentions gives that of each route that has events, or just the usual one for all while no route has its own.
func (k *Keeper) retentions(ctx context.Context, usual time.Duration) (map[string]time.Duration, error) {
	var routes []*config.Route
	if k.Routes != nil {
		routes = k.Routes()
	}
	if !slices.ContainsFunc(routes, func(route *config.Route) bool { return route.Retention > 0 }) {
		return map[string]time.Duration{"": usual}, nil
	}
	asOf := [...]any{k.store.Stamp(store.AnyRoute), usual, &routes[0]}
	return k.byRoute.Get("", asOf, func() (map[string]time.Duration, error) {
		counts, err := k.readCounts(ctx)
		retentions := make(map[string]time.Duration, len(counts))
		for route := range counts {
			retentions[route] = usual
		}
		for _, route := range routes {
			if _, hasEvents := counts[route.Name]; hasEvents && route.Retention > 0 {
				retentions[route.Name] = route.Retention
			}
		}
		return retentions, err
	})
}

func (k *Keeper) advance(ctx context.Context, now time.Time, route string, s *search) error {
	cutoff := now.Add(-s.retention)
	if s.lookedAt = now; cutoff.UnixMilli() <= 0 {
		return nil
	}
	stamp := k.store.Stamp(cmp.Or(route, store.AnyRoute))
	if stamp != s.stamp || s.oldest.IsZero() {
		oldest, err := k.store.Events(ctx, store.Filter{Route: route, Classes: finished, Oldest: true, Limit: 1})
		if err != nil {
			return err
		}
		if s.stamp, s.oldest = stamp, never; len(oldest) > 0 {
			s.oldest = ulid.Time(oldest[0].ID.Time())
		}
	}
	if s.oldest.After(cutoff) {
		return nil
	}
	if now.Sub(s.began).Abs() > min(s.retention/20, time.Hour) {
		s.to, s.began = event.ID{}, now
	}
	filter := store.Filter{Route: route, Classes: finished, From: s.to, Before: event.FirstID(cutoff), Oldest: true, Limit: batchSize}
	for {
		more, err := k.dropNext(ctx, &filter, func(e *event.Event) bool { return e.UpdatedAt.Before(cutoff) })
		if s.to = filter.From; err != nil || !more {
			return err
		}
	}
}
