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

	blocksPerTurn = 256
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
		var ids []event.ID
		var listed *wordindex.Stretch
		if err := s.inTurn(ctx, func() (err error) { ids, listed, err = gather(lookup); return err }); err != nil {
			return false, err
		}
		if finished, err = s.eachNamed(ctx, &filter, ids, visit); finished && listed != nil {
			finished, err = s.eachListed(ctx, listed, visit)
		}
	}
	return finished, err
}

// gather goes through many blocks in one turn, since each turn may have to wait for a page of another scan. It returns about a
// page of candidates, and the stretch that follows them if that is better listed.
func gather(lookup *wordindex.Lookup) (ids []event.ID, listed *wordindex.Stretch, err error) {
	for left := blocksPerTurn; left > 0 && len(ids) < pageSize && !lookup.Done(); left-- {
		stretch, err := lookup.Next()
		if err != nil {
			return nil, nil, err
		}
		if n := len(stretch.Candidates); !stretch.Indexed || n > listAbove || n > listOfClassAbove && len(stretch.Filter.Classes) > 0 {
			return ids, &stretch, nil
		}
		ids = append(ids, stretch.Candidates...)
	}
	return ids, nil, nil
}

func (s *Scanner) eachListed(ctx context.Context, stretch *wordindex.Stretch, visit func(*event.Event) bool) (finished bool, err error) {
	slices.SortFunc(stretch.Candidates, event.ID.Compare)
	return s.Each(ctx, stretch.Filter, func(e *event.Event) bool {
		_, candidate := slices.BinarySearchFunc(stretch.Candidates, e.ID, event.ID.Compare)
		return stretch.Indexed && !candidate || visit(e)
	}, nil)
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
