package search

import (
	"context"
	"errors"
	"slices"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/wordindex"
)

const (
	// So few events, of so few bytes, are read in a moment without the index.
	fewEvents = 2000
	fewBytes  = 16 << 20

	// With more candidates than these in a block, it is cheaper to list events than to fetch each.
	listAbove        = 2 * pageSize
	listOfClassAbove = 64
)

// worthNarrowing goes by the filter's own events alone, so that the form of an answer says nothing of other routes.
func (s *Scanner) worthNarrowing(ctx context.Context, filter store.Filter) (bool, error) {
	filter.Limit = s.FewEvents + 1
	events, err := s.store.Events(ctx, filter)
	size := 0
	for _, e := range events {
		size += e.BodySize
	}
	return len(events) > s.FewEvents || size > fewBytes, err
}

// eachCandidate is Each, less the events that the index rules out.
func (s *Scanner) eachCandidate(
	ctx context.Context, filter store.Filter, wanted wordindex.Wanted, visit func(*event.Event) bool,
) (finished bool, err error) {
	lookup, err := wordindex.Look(s.store, filter, wanted)
	for finished = err == nil; finished && !lookup.Done(); {
		var stretch wordindex.Stretch
		if err := s.inTurn(ctx, func() (err error) { stretch, err = lookup.Next(); return err }); err != nil {
			return false, err
		}
		switch ids := stretch.Candidates; {
		case !stretch.Indexed:
			finished, err = s.Each(ctx, stretch.Filter, visit, nil)
		case len(ids) > listAbove || len(ids) > listOfClassAbove && len(filter.Classes) > 0:
			slices.SortFunc(ids, event.ID.Compare)
			finished, err = s.Each(ctx, stretch.Filter, func(e *event.Event) bool {
				_, candidate := slices.BinarySearchFunc(ids, e.ID, event.ID.Compare)
				return !candidate || visit(e)
			}, nil)
		default:
			finished, err = s.eachNamed(ctx, &stretch.Filter, ids, visit)
		}
	}
	return finished, err
}

func (s *Scanner) eachNamed(
	ctx context.Context, filter *store.Filter, ids []event.ID, visit func(*event.Event) bool,
) (finished bool, err error) {
	for page := range slices.Chunk(ids, pageSize) {
		_, stopped, err := s.page(ctx, visit, func() ([]*event.Event, error) {
			events, err := s.named(page)
			return slices.DeleteFunc(events, func(e *event.Event) bool { return e == nil || !filter.Matches(e) }), err
		})
		if err != nil || stopped {
			return false, err
		}
	}
	return true, nil
}

// named has nil for each event that is gone.
func (s *Scanner) named(ids []event.ID) (events []*event.Event, err error) {
	if bulk, ok := s.store.Reader.(store.BulkReader); ok {
		return bulk.EventsByID(ids)
	}
	events = make([]*event.Event, len(ids))
	for i, id := range ids {
		if events[i], err = s.store.Event(id); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return events, nil
}
