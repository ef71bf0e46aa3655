package search

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

const (
	pageSize = 500
	// While requests arrive, a scan rests this many times as long as it works, up to maxRest a page.
	restFactor = 4
	maxRest    = 200 * time.Millisecond
)

// Scanner lets scans take turns a page at a time, so that any number of them use one core at most.
type Scanner struct {
	// FewEvents is the number of events up to which a search does without the index.
	FewEvents int
	// PageTime is how long a page may take whose length must not tell what the index holds.
	PageTime time.Duration

	store *store.Store
	turn  chan struct{}
}

// New returns a scanner of the store.
func New(s *store.Store) *Scanner {
	return &Scanner{FewEvents: fewEvents, PageTime: pageTime, store: s, turn: make(chan struct{}, 1)}
}

// Each visits the events that the filter selects, until visit returns false. It reports whether it saw them all.
// visit holds the turn, so it must not wait for a client; between, if not nil, is called between pages and may.
func (s *Scanner) Each(
	ctx context.Context, filter store.Filter, visit func(*event.Event) bool, between func(),
) (finished bool, err error) {
	for filter.Limit = pageSize; ; {
		events, stopped, err := s.page(ctx, visit, func() ([]*event.Event, error) { return s.store.Events(ctx, filter) })
		if err != nil || stopped {
			return false, err
		}
		if len(events) < pageSize {
			return true, nil
		}
		filter = filter.Past(events[len(events)-1].ID)
		if between != nil {
			between()
		}
	}
}

func (s *Scanner) inTurn(ctx context.Context, work func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return cmp.Or(work(), ctx.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Scanner) page(
	ctx context.Context, visit func(*event.Event) bool, list func() ([]*event.Event, error),
) (events []*event.Event, stopped bool, err error) {
	err = s.inTurn(ctx, func() (err error) {
		started := s.store.Now()
		if events, err = list(); err != nil {
			return err
		}
		stopped = slices.ContainsFunc(events, func(e *event.Event) bool { return ctx.Err() != nil || !visit(e) })
		if stopped || len(events) < pageSize {
			return nil
		}
		return s.giveWay(ctx, started)
	})
	return events, stopped, err
}

// giveWay rests, keeping the turn, if a request has arrived since the page was started.
func (s *Scanner) giveWay(ctx context.Context, started time.Time) error {
	now := s.store.Now()
	arrived, err := s.store.Events(ctx, store.Filter{From: event.FirstID(started), Limit: 1})
	if len(arrived) == 0 {
		return err
	}
	select {
	case <-time.After(min(restFactor*now.Sub(started), maxRest)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Estimate gives, from kept counts, about how many events a scan with the filter visits.
func (s *Scanner) Estimate(ctx context.Context, filter store.Filter) (int64, error) {
	counts, err := s.store.Counts(ctx)
	if err != nil {
		return 0, err
	}
	maps.DeleteFunc(counts, func(route string, _ event.Counts) bool { return !filter.HasRoute(route) })
	if !filter.From.IsZero() || !filter.Before.IsZero() {
		if err := s.narrowToPeriod(ctx, filter, counts); err != nil {
			return 0, err
		}
	}
	var total int64
	for _, ofRoute := range counts {
		for class, n := range ofRoute {
			if filter.Admits(event.Class(class)) {
				total += n
			}
		}
	}
	return total, nil
}

// narrowToPeriod leaves each route with the counts of the slots that the filter's period touches.
func (s *Scanner) narrowToPeriod(ctx context.Context, filter store.Filter, counts map[string]event.Counts) error {
	last := ulid.MaxTime()
	if !filter.Before.IsZero() {
		last = max(filter.Before.Time(), 1) - 1
	}
	first := store.SlotOf(ulid.Time(filter.From.Time()))
	period := store.Steps{First: first, Width: max(store.SlotOf(ulid.Time(last))-first, 0) + 1, Count: 1}
	history, err := s.store.History(ctx, period, slices.Collect(maps.Keys(counts)))
	if err != nil {
		return err
	}
	for route, steps := range history.Routes {
		counts[route] = steps[0]
	}
	return nil
}
