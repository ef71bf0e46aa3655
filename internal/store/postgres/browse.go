package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// facet starts the index entries of one route's events of one class, with one key or reason if text is given.
func facet(route string, class event.Class, text string) []byte {
	var digest xxhash.Digest
	digest.ResetWithSeed(xxhash.Sum64String(route) + uint64(class))
	_, _ = digest.WriteString(text) // it never fails
	return binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(event.ID{})), digest.Sum64())
}

// indexesReason reports whether a filter can find events of the class by a reason that the class does not imply.
func indexesReason(class event.Class) bool {
	return class.Status() == event.Rejected && class != event.Duplicate
}

// Events returns up to filter.Limit matching events in ID order.
func (b *Backend) Events(ctx context.Context, filter store.Filter) ([]*event.Event, error) {
	routes := []string{filter.Route}
	if filter.Route == "" {
		counts, err := b.Counts(ctx)
		if err != nil {
			return nil, err
		}
		routes = slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(name string) bool { return !filter.HasRoute(name) })
	}
	// The index can offer more than the filter takes: two facets may share a hash, and a key's events differ in reason.
	var events []*event.Event
	for page := filter; len(events) < filter.Limit; {
		candidates, err := b.candidates(ctx, routes, page)
		if err != nil {
			return nil, err
		}
		for _, e := range candidates {
			if filter.Matches(e) && len(events) < filter.Limit {
				events = append(events, e)
			}
		}
		if len(candidates) < page.Limit {
			break
		}
		page = page.Past(candidates[len(candidates)-1].ID)
	}
	return events, nil
}

func (b *Backend) candidates(ctx context.Context, routes []string, filter store.Filter) (events []*event.Event, err error) {
	column, text := "by_class", ""
	if filter.Key != "" {
		column, text = "by_key", filter.Key
	} else if filter.Reason != "" && filter.Reason != event.ReasonDuplicate {
		column, text = "by_reason", filter.Reason
	}
	facets := [][]byte{}
	for class := event.Class(1); class < event.Classes; class++ {
		for _, route := range routes {
			if filter.Admits(class) {
				facets = append(facets, facet(route, class, text))
			}
		}
	}
	before := filter.Before[:]
	if filter.Before.IsZero() {
		before = bytes.Repeat([]byte{0xff}, len(before)+1)
	}
	if column == "by_class" && filter.Route != "" && filter.Limit <= maxBatchedPage {
		return b.readPage(&page{facets: slices.Concat(facets...), before: before, filter: filter})
	}
	err = b.query(ctx, statement{
		sql:  `SELECT id, version, data FROM hookonce.browse($1, $2, $3, $4, $5, $6)`,
		args: []any{column, facets, filter.From[:], before, filter.Oldest, filter.Limit},
		row: func(rows pgx.Rows) error {
			var id, data []byte
			var version int64
			if err := rows.Scan(&id, &version, &data); err != nil {
				return err
			}
			e, err := decodeEvent(event.ID(id), uint64(version), data)
			events = append(events, e)
			return err
		},
	})
	return events, err
}
