package search

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// stage is one pass of a ranked search.
type stage uint8

const (
	exactKeys stage = iota // from the index, so that they come at once
	wholeWords
	partsOfWords
	partsAnywhere // in place of partsOfWords, after a pass for whole words that did not read every event
	ended
)

// Cursor is how far a search has come. The zero Cursor is its start.
type Cursor struct {
	Examined, Total int64 // events that were read, of about so many

	stage stage
	last  event.ID
	// The first and last events in which the pass for whole words saw a part of one. The last pass reads only these and
	// those between.
	firstPart, lastPart event.ID
	narrowed            bool // this pass has not read every event
}

// Ended reports whether there is nothing more to find.
func (c *Cursor) Ended() bool { return c.stage == ended }

// InsideWords reports whether every key and whole word has been found, and only parts of longer words are left.
func (c *Cursor) InsideWords() bool { return c.stage == partsOfWords || c.stage == partsAnywhere }

// String is the cursor for a client to hand back, and empty at the end.
func (c *Cursor) String() string {
	if c.Ended() {
		return ""
	}
	return fmt.Sprintf("%s.%d.%d.%d.%s.%s.%t", c.last, c.Examined, c.Total, c.stage, c.firstPart, c.lastPart, c.narrowed)
}

// ParseCursor reads what String wrote. The empty text is the start.
func ParseCursor(text string) (c Cursor, ok bool) {
	if text == "" {
		return c, true
	}
	var last, firstPart, lastPart string
	_, err := fmt.Sscan(strings.ReplaceAll(text, ".", " "), &last, &c.Examined, &c.Total, &c.stage, &firstPart, &lastPart, &c.narrowed)
	return c, err == nil && c.stage < ended && c.last.UnmarshalText([]byte(last)) == nil &&
		c.firstPart.UnmarshalText([]byte(firstPart)) == nil && c.lastPart.UnmarshalText([]byte(lastPart)) == nil
}

// Next returns the hits that follow the cursor in the filter's order, and moves the cursor on.
func (s *Scanner) Next(ctx context.Context, query Query, cursor *Cursor) ([]Hit, error) {
	filter := query.Filter
	query.Filter = filter.Past(cursor.last)
	page, err := s.Find(ctx, query)
	if err != nil {
		return nil, err
	}
	if cursor.last = page.Last; page.Finished {
		cursor.stage = ended
	}
	return page.Hits, s.addProgress(ctx, filter, cursor, &page)
}

func (s *Scanner) addProgress(ctx context.Context, filter store.Filter, cursor *Cursor, page *Page) (err error) {
	cursor.narrowed = cursor.narrowed || page.narrowed
	if cursor.Examined += page.Examined; page.Finished && !cursor.narrowed {
		cursor.Total = cursor.Examined
	} else if cursor.Total == 0 {
		cursor.Total, err = s.Estimate(ctx, filter)
	}
	if page.timedOut && err == nil {
		var left int64
		left, err = s.Estimate(ctx, filter.Past(page.Last))
		cursor.Examined = max(cursor.Examined, cursor.Total-left)
	}
	if page.Finished && cursor.narrowed {
		cursor.Examined = cursor.Total
	}
	cursor.Total = max(cursor.Total, cursor.Examined)
	return err
}

// NextBest is Next with the best matches first: events whose key is the text, then those that hold it as a whole word, and
// then those that hold it inside a longer one. Each of the three is in the filter's order. Where the last takes much longer than
// the others, it begins with a new call.
func (s *Scanner) NextBest(ctx context.Context, query Query, cursor *Cursor) (hits []Hit, err error) {
	passes := [...]func(context.Context, Query, *Cursor) (Page, error){s.exactKeys, s.wholeWords, s.partsOfWords, s.partsAnywhere}
	for !cursor.Ended() && query.Filter.Limit > 0 {
		page, err := passes[cursor.stage](ctx, query, cursor)
		if err != nil {
			return nil, err
		}
		hits, cursor.last = append(hits, page.Hits...), page.Last
		switch {
		case !page.Finished:
			return hits, nil
		case cursor.stage == wholeWords && cursor.narrowed:
			*cursor = Cursor{stage: partsAnywhere, Total: cursor.Total}
			return hits, nil
		case cursor.stage == exactKeys, cursor.stage == wholeWords && !cursor.firstPart.IsZero():
			cursor.stage++
		default:
			cursor.stage = ended
		}
		cursor.last = event.ID{}
		query.Filter.Limit -= len(page.Hits)
	}
	return hits, nil
}

func (s *Scanner) exactKeys(ctx context.Context, query Query, cursor *Cursor) (Page, error) {
	filter := query.Filter.Past(cursor.last)
	if filter.Key != "" && filter.Key != query.Text {
		return Page{Finished: true}, nil
	}
	filter.Key = query.Text
	events, err := s.store.Events(ctx, filter)
	page := Page{Finished: len(events) < filter.Limit}
	for _, e := range events {
		page.Hits, page.Last = append(page.Hits, Hit{e, Match{Fit: Word, Place: Key, Text: query.Text}}), e.ID
	}
	return page, err
}

func (s *Scanner) wholeWords(ctx context.Context, query Query, cursor *Cursor) (Page, error) {
	filter := query.Filter
	query.Filter = filter.Past(cursor.last)
	query.Keep = func(hit Hit) bool {
		if hit.Fit == Part {
			if cursor.lastPart = hit.Event.ID; cursor.firstPart.IsZero() {
				cursor.firstPart = hit.Event.ID
			}
		}
		return hit.Fit == Word && hit.Event.Key.Name != query.Text
	}
	page, err := s.find(ctx, query, Word)
	if err != nil {
		return page, err
	}
	if cursor.narrowed || page.narrowed {
		cursor.firstPart, cursor.lastPart = event.ID{}, event.ID{} // they would only say which events the index has
	}
	return page, s.addProgress(ctx, filter, cursor, &page)
}

func (s *Scanner) partsOfWords(ctx context.Context, query Query, cursor *Cursor) (Page, error) {
	query.Filter = query.Filter.Between(cursor.firstPart, cursor.lastPart).Past(cursor.last)
	query.Keep = func(hit Hit) bool { return hit.Fit == Part }
	return s.Find(ctx, query)
}

func (s *Scanner) partsAnywhere(ctx context.Context, query Query, cursor *Cursor) (Page, error) {
	filter := query.Filter
	query.Filter, query.Keep = filter.Past(cursor.last), func(hit Hit) bool { return hit.Fit == Part }
	page, err := s.Find(ctx, query)
	if err != nil {
		return page, err
	}
	return page, s.addProgress(ctx, filter, cursor, &page)
}
