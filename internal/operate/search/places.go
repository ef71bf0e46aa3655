package search

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// Scope is the parts of an event that are searched. The numbers are stored.
type Scope uint8

// The scopes.
const (
	InBody    Scope = 0 // the body as received, with gzip undone
	InRequest Scope = 1 // also the key, path and query
	Anywhere  Scope = 2 // also the headers, all that functions and people wrote, and the destinations' answers
)

// Place is a part of an event.
type Place string

// The places.
const (
	Key       Place = "key"
	Path      Place = "path"
	URLQuery  Place = "query"
	Body      Place = "body"
	Elsewhere Place = "elsewhere"
)

// An excerpt has this many bytes on each side of a match.
const (
	excerptBefore = 24
	excerptAfter  = 80
)

// Match is where an event holds a text, at its best fit.
type Match struct {
	Fit   Fit
	Place Place
	// The text as it is spelt there, and what stands round it.
	Before, Text, After string
}

// contents is what is stored apart from the event.
type contents struct {
	payload *event.Payload // nil when retention has dropped the event since it was listed
	answer  *delivery.Answer
}

func (c *contents) read(s *store.Store, e *event.Event, scope Scope) (err error) {
	if c.payload, err = s.Payload(e.ID); errors.Is(err, store.ErrNotFound) {
		c.payload = nil
		return nil
	}
	if err != nil || scope != Anywhere || !e.Sync {
		return err
	}
	return s.DryRun(func(tx *store.Tx) (err error) {
		c.answer, err = delivery.StoredAnswer(tx, e.ID)
		return err
	})
}

func (f *finder) match(e *event.Event, stored *contents) (best Match) {
	if stored.payload == nil {
		return best
	}
	for place, data := range stored.parts(e, f.query.Scope) {
		f.bytes += len(data)
		fit, span := f.text.In(data)
		if fit <= best.Fit {
			continue
		}
		var found Match
		if f.query.Shown == nil {
			found = excerpt(data, fit, span)
		} else {
			shown := []byte(f.query.Shown(e, stored.payload, place, string(data)))
			shownFit, span := f.text.In(shown)
			if found = excerpt(shown, shownFit, span); f.query.Trusted && shownFit != fit {
				found = Match{Fit: fit}
			}
			found.Fit = min(found.Fit, fit) // masking the start of a word does not make a whole word of the rest
		}
		if found.Fit > best.Fit {
			best = found
			best.Place = place
		}
		if best.Fit == Word {
			break
		}
	}
	return best
}

func excerpt(data []byte, fit Fit, span Span) Match {
	text := func(part []byte) string { return string(bytes.ToValidUTF8(part, nil)) }
	match := Match{
		Fit:    fit,
		Before: text(data[max(span.Start-excerptBefore, 0):span.Start]),
		Text:   text(data[span.Start:span.End]),
		After:  text(data[span.End:min(span.End+excerptAfter, len(data))]),
	}
	if span.Start > excerptBefore {
		match.Before = "…" + match.Before
	}
	return match
}

// parts yields what the scope covers, the smallest and most telling first.
func (c *contents) parts(e *event.Event, scope Scope) iter.Seq2[Place, []byte] {
	received := &c.payload.Request
	return func(yield func(Place, []byte) bool) {
		if scope >= InRequest &&
			(!yield(Key, []byte(e.Key.Name)) || !yield(Path, []byte(received.Path)) || !yield(URLQuery, []byte(received.Query))) {
			return
		}
		if !yield(Body, decoded(received)) || scope != Anywhere {
			return
		}
		if changed := c.payload.Changed; changed != nil && !yield(Elsewhere, decoded(changed)) {
			return
		}
		yield(Elsewhere, []byte(strings.Join(c.remainder(e), "\n")))
	}
}

// remainder is every other text that came from a sender, a function, a destination or a person.
func (c *contents) remainder(e *event.Event) []string {
	p := c.payload
	texts := append([]string{e.Reason, p.URL, p.IP}, p.Credentials...)
	addMessage := func(headers event.Headers, more ...string) {
		for _, header := range headers {
			texts = append(texts, header.Value)
		}
		texts = append(texts, more...)
	}
	addMessage(p.Request.Headers)
	addMessage(p.Reply.Headers, string(p.Reply.Body))
	if p.Changed != nil {
		addMessage(p.Changed.Headers, p.Changed.Path, p.Changed.Query)
	}
	if c.answer != nil {
		addMessage(c.answer.Reply.Headers, string(c.answer.Reply.Body))
	}
	steps, deliveries := p.Steps, e.Deliveries
	for _, run := range p.Earlier {
		texts, steps, deliveries = append(texts, run.Reason), slices.Concat(steps, run.Steps), slices.Concat(deliveries, run.Deliveries)
	}
	for _, step := range steps {
		texts = append(texts, step.Error)
		for _, line := range step.Console {
			texts = append(texts, line.Text)
		}
		for _, use := range step.Keys {
			texts = append(texts, use.Key.Name)
		}
	}
	for _, d := range deliveries {
		texts = append(texts, d.Note, d.ExternalID, d.OrderKey)
		for _, attempt := range d.Attempts {
			texts = append(texts, attempt.Answer, attempt.Error, attempt.Hint, attempt.Link)
		}
		for _, released := range d.Released {
			texts = append(texts, released.Key.Name, string(released.Value))
		}
	}
	for _, action := range e.Actions {
		texts = append(texts, action.Note)
	}
	return texts
}

// decoded undoes gzip, up to any limit under which the body may have been taken. A body that cannot be unpacked is searched as it is.
func decoded(r *event.Request) []byte {
	if body, err := r.DecodedBody(config.MaxBody, nil); err == nil {
		return body
	}
	return r.Body
}
