// Package search finds stored events by their text or reason, for lists and bulk actions alike, without crowding out intake.
package search

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/wordindex"
)

const (
	// One Page reads no more than this.
	pageEvents = 5000
	pageBytes  = 64 << 20
	// For those who may not see everything, a Page that uses the index ends after pageTime instead. How many events the index
	// spares depends on other routes' traffic and on masked words, and so they learn no more of that than from their own clock.
	pageTime = 2 * time.Second
	// Payloads are read from a database in groups of this size, which share round trips.
	groupEvents = 50
	groupBytes  = 2 << 20
)

// Query selects events.
type Query struct {
	Filter store.Filter // its Limit is the most hits in a page
	Text   string       // empty: every event that the filter selects
	Scope  Scope        // where the text must be
	// Shown gives a part of an event as the person who asks would see it. Nil: they see everything.
	Shown func(e *event.Event, payload *event.Payload, place Place, text string) string
	// Trusted finds text that Shown hides, though with no excerpt. Anyone else could spell out a secret by searching.
	Trusted bool
	// Keep, if not nil, turns down some of the hits.
	Keep func(Hit) bool
}

func (q *Query) seesAll() bool { return !q.Filter.Within.Limited() && (q.Shown == nil || q.Trusted) }

// Hit is an event that a query selects.
type Hit struct {
	Event *event.Event
	Match // zero for a query with no text
}

// Page is the result of a bounded amount of work. Filter.Past(Last) goes on from it.
type Page struct {
	Hits     []Hit
	Last     event.ID // the last event that was examined
	Examined int64
	Finished bool

	narrowed bool // the index may have passed over events
	timedOut bool // then Examined is not told
}

// Find returns the next hits in the filter's order. A page that is not Finished may have none.
func (s *Scanner) Find(ctx context.Context, query Query) (Page, error) {
	return s.find(ctx, query, Part)
}

// find may pass over events that the text fits less well than least.
func (s *Scanner) find(ctx context.Context, query Query, least Fit) (_ Page, err error) {
	f := finder{store: s.store, query: query}
	var wanted wordindex.Wanted
	if query.Text != "" {
		f.text = NewText(query.Text)
		wanted = f.text.words(least)
	}
	filter := withoutReason(query.Filter)
	if wanted != nil && query.Scope != Anywhere && filter.Key == "" {
		if f.page.narrowed, err = s.worthNarrowing(ctx, filter); err != nil {
			return Page{}, err
		}
	}
	var finished bool
	if f.page.narrowed {
		if !query.seesAll() {
			f.deadline = time.Now().Add(s.PageTime)
		}
		finished, err = s.eachCandidate(ctx, filter, wanted, f.visit)
	} else {
		finished, err = s.Each(ctx, filter, f.visit, nil)
	}
	f.examine()
	f.page.Finished = finished && !f.cut
	// Nor does a page that ends in another way tell what the index has spared.
	if f.page.narrowed && len(f.page.Hits) >= query.Filter.Limit {
		f.page.Examined, f.page.Finished = int64(len(f.page.Hits)), false
	} else if !f.deadline.IsZero() && !f.page.Finished {
		f.page.Examined, f.page.timedOut = 0, true
	}
	return f.page, errors.Join(err, f.err)
}

// All gives every page of hits to take, until take fails. take may wait: no other search is held up meanwhile.
func (s *Scanner) All(ctx context.Context, query Query, take func([]Hit) error) error {
	query.Filter.Limit = pageSize
	for {
		page, err := s.Find(ctx, query)
		if err == nil {
			err = take(page.Hits)
		}
		if err != nil || page.Finished {
			return err
		}
		query.Filter = query.Filter.Past(page.Last)
	}
}

// withoutReason widens a filter to the classes that can hold its reason, so that the store never reads on unboundedly.
func withoutReason(filter store.Filter) store.Filter {
	var classes []event.Class
	for class := event.Class(1); class < event.Classes; class++ {
		if filter.Admits(class) {
			classes = append(classes, class)
		}
	}
	if len(classes) > 0 && filter.Reason != "" {
		filter.Classes, filter.Reason = classes, ""
	}
	return filter
}

// finder fills one Page.
type finder struct {
	store    *store.Store
	query    Query
	text     *Text     // nil: no payload is read
	deadline time.Time // if set, in place of pageEvents and pageBytes

	group     []*event.Event // visited and not yet examined
	groupSize int

	page  Page
	bytes int
	cut   bool // some visited events were not examined
	err   error
}

func (f *finder) spent() bool {
	switch {
	case len(f.page.Hits) >= f.query.Filter.Limit || f.err != nil:
		return true
	case f.deadline.IsZero():
		return f.page.Examined >= pageEvents || f.bytes >= pageBytes
	default:
		return f.page.Examined > 0 && time.Until(f.deadline) <= 0
	}
}

func (f *finder) visit(e *event.Event) bool {
	if f.spent() {
		return false
	}
	f.group, f.groupSize = append(f.group, e), f.groupSize+e.BodySize
	if len(f.group) >= groupEvents || f.groupSize >= groupBytes {
		f.examine()
	}
	return true
}

func (f *finder) examine() {
	stored := f.readGroup()
	for i, e := range f.group {
		if f.cut = f.spent(); f.cut {
			break
		}
		f.page.Last = e.ID
		f.page.Examined++
		hit, selected := Hit{Event: e}, f.query.Filter.Matches(e)
		if selected && f.text != nil {
			hit.Match = f.match(e, &stored[i])
			selected = hit.Fit != None
		}
		if selected && (f.query.Keep == nil || f.query.Keep(hit)) {
			f.page.Hits = append(f.page.Hits, hit)
		}
	}
	f.group, f.groupSize = f.group[:0], 0
}

// readGroup returns what is stored beside each of the group's events, for those that must be searched.
func (f *finder) readGroup() []contents {
	stored := make([]contents, len(f.group))
	var readers errgroup.Group
	for i, e := range f.group {
		if f.text == nil || !f.query.Filter.Matches(e) {
			continue
		}
		read := func() error { return stored[i].read(f.store, e, f.query.Scope) }
		if f.store.Shared() {
			readers.Go(read)
		} else if f.err == nil {
			f.err = read()
		}
	}
	f.err = errors.Join(f.err, readers.Wait())
	return stored
}
