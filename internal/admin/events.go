package admin

import (
	"errors"
	"strings"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/operate/search"
	"github.com/hookonce/hookonce/internal/store"
)

const maxNamedEvents = 200

type listEventsInput struct {
	api.EventFilter
	Paging
	IDs   string `query:"ids" doc:"Only these events, up to 200 with commas between, whatever the other parameters say."`
	Order string `query:"order" enum:"newest,oldest" default:"newest"`
}

func (s *Server) listEvents(c *call, in *listEventsInput) (page api.Events, err error) {
	now := s.store.Now()
	query, err := s.parseQuery(c, in.EventFilter)
	if err != nil {
		return page, err
	}
	query.Filter.Oldest, query.Filter.Limit = in.Order == "oldest", in.Limit
	switch reason := query.Filter.Reason; {
	case in.IDs != "":
		page, err = s.namedEvents(c, strings.Split(in.IDs, ","))
	case query.Text == "" && strings.TrimSpace(in.Search) != "":
		page, err = s.namedEvents(c, []string{in.Search})
		page.Matched = "id"
	case query.Text != "" || reason != "" && reason != event.ReasonDuplicate:
		page, err = s.scannedEvents(c, query, in.Cursor)
	default:
		page, err = s.indexedEvents(c, query.Filter, in.Cursor)
	}
	if page.Progress != nil {
		page.AsOf = now.UTC()
	}
	return page, err
}

// namedEvents leaves out those that are no longer stored.
func (s *Server) namedEvents(c *call, ids []string) (page api.Events, err error) {
	if len(ids) > maxNamedEvents {
		return page, invalid("ids: give up to %d", maxNamedEvents)
	}
	var events []*event.Event
	for _, text := range ids {
		id, err := event.ParseID(strings.TrimSpace(text))
		if err != nil {
			return page, invalid("ids: %.40q is not an event's ID", text)
		}
		if e, err := c.event(id); err == nil {
			events = append(events, e)
		} else if !errors.Is(err, refusal.NotFound) {
			return page, err
		}
	}
	return api.Events{Items: s.summaries(c, events)}, nil
}

func (s *Server) indexedEvents(c *call, filter store.Filter, cursor string) (page api.Events, err error) {
	if cursor != "" {
		last, err := event.ParseID(cursor)
		if err != nil || last.IsZero() {
			return page, badCursor()
		}
		filter = filter.Past(last)
	}
	limit := filter.Limit
	filter.Limit++
	events, err := s.store.Events(c, filter)
	if len(events) > limit {
		events, page.Next = events[:limit], events[limit-1].ID.String()
	}
	page.Items = s.summaries(c, events)
	return page, err
}

func (s *Server) scannedEvents(c *call, query search.Query, from string) (page api.Events, err error) {
	cursor, ok := search.ParseCursor(from)
	if !ok {
		return page, badCursor()
	}
	next := s.opts.Search.Next
	if query.Scope == search.InRequest {
		next, page.Matched = s.opts.Search.NextBest, "body"
	}
	hits, err := next(c, query, &cursor)
	if err != nil {
		return page, err
	}
	if page.Matched != "" && len(hits) > 0 && hits[0].Event.Key.Name == query.Text {
		page.Matched = "key"
	}
	page.Items, page.Next, page.InsideWords = s.hitSummaries(c, hits), cursor.String(), cursor.InsideWords()
	page.Progress = &api.Progress{Done: cursor.Examined, Total: cursor.Total}
	return page, nil
}

func (s *Server) hitSummaries(c *call, hits []search.Hit) []api.Event {
	items := s.summaries(c, convert(hits, func(hit search.Hit) *event.Event { return hit.Event }))
	for i, hit := range hits {
		if hit.Fit != search.None {
			items[i].Match = &api.Match{
				In: string(hit.Place), WholeWord: hit.Fit == search.Word, Before: hit.Before, Text: hit.Text, After: hit.After,
			}
		}
	}
	return items
}
