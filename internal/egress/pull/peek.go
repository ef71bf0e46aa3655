package pull

import (
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

const (
	peekPoll = 200 * time.Millisecond
	// peekDepth is how many erased events a look for a copy gets past.
	peekDepth = 20
)

// Latest copies the newest event that the route accepted, if there is one.
func (s *Service) Latest(ctx context.Context, route string) ([]Item, error) {
	return s.peek(ctx, store.Filter{Route: route})
}

// Next copies the first event that the route accepts from now on, unless the wait ends first.
func (s *Service) Next(ctx context.Context, route string, wait time.Duration) ([]Item, error) {
	leave, err := s.startWaiting()
	if err != nil {
		return nil, err
	}
	defer leave()
	filter, deadline := store.Filter{Route: route, From: event.FirstID(s.Store.Now()), Oldest: true}, time.Now().Add(wait)
	var found store.Memo[[]Item]
	for {
		items, err := found.Get(route, s.Store.Stamp(route), func() ([]Item, error) { return s.peek(ctx, filter) })
		if err != nil || len(items) > 0 || !time.Now().Before(deadline) {
			return items, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.running.Done():
			return nil, nil
		case <-time.After(min(peekPoll, time.Until(deadline))):
		}
	}
}

func (s *Service) peek(ctx context.Context, filter store.Filter) ([]Item, error) {
	filter.Classes, filter.Limit = store.ClassesOf(event.Pending, event.Delivered, event.Failed, event.Unknown), peekDepth
	events, err := s.Store.Events(ctx, filter)
	at := slices.IndexFunc(events, func(e *event.Event) bool { return !e.Erased })
	if err != nil || at < 0 {
		return nil, err
	}
	payload, err := s.Store.Payload(events[at].ID)
	if err != nil {
		return nil, err
	}
	return []Item{s.Copy(events[at], payload)}, nil
}
