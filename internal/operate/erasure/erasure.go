// Package erasure finds all that is stored about a person, and erases it once that has been confirmed.
package erasure

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/ingress/schedule"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/operate/bulk"
	"github.com/hookonce/hookonce/internal/operate/search"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/wordindex"
	"github.com/hookonce/hookonce/kv"
)

const (
	minText = 3
	// maxEvents bounds memory. A text that more events hold is not one person's.
	maxEvents   = 250_000
	maxExamples = 10
	maxListed   = 100
)

// Service finds and erases. It is safe for concurrent use.
type Service struct {
	Store  *store.Store
	Search *search.Scanner
	Jobs   *bulk.Service
}

// Question says whom to look for.
type Question struct {
	Text      string
	WholeWord bool   // leave out what holds the text only inside a longer word
	By        string // who asks; only they can confirm
	Shown     func(e *event.Event, payload *event.Payload, place search.Place, text string) string
}

// Findings is what erasing would do, and what it would leave.
type Findings struct {
	Selection string       // what Confirm takes
	Count     int          // the events that it would erase
	Related   int          // of those, duplicates, items, batches and collections that do not hold the text themselves
	Partial   int          // of those, the ones that hold it only inside a longer word
	Examples  []search.Hit // some of them, with partial ones if there are any

	Unfinished     []*event.Event // the first of those that stay because they may still have to be sent
	UnfinishedSize int
	Keys           []kv.Key // the first of those whose name or value holds the text
	KeysSize       int
}

// Find changes no event and no key, and stores the text nowhere.
func (s *Service) Find(ctx context.Context, q Question) (*Findings, error) {
	if q.Text = strings.TrimSpace(q.Text); utf8.RuneCountInString(q.Text) < minText {
		return nil, refusal.New(refusal.Invalid, "give at least %d characters, such as an email address", minText)
	}
	found := &Findings{}
	held, err := s.findHolders(ctx, &q, found)
	if err != nil {
		return nil, err
	}
	spec := specFor(q.By)
	spec.Query.Filter.From = event.FirstID(held.first.Add(-store.CopyLead))
	spec.Query.Keep = func(hit search.Hit) bool { return found.take(hit.Event, held) }
	tally, err := s.Jobs.Count(ctx, spec)
	if err != nil {
		return nil, err
	}
	found.Selection, found.Count = tally.Selection, tally.Count
	return found, s.findKeys(ctx, &q, found)
}

// Confirm starts a job that erases exactly the events that Find counted, each only if it is unchanged.
func (s *Service) Confirm(selection, by string) (job *bulk.Job, fresh bool, err error) {
	if err := wordindex.ForgetDropped(s.Store); err != nil { // first, so that the job clears their pages from the files too
		return nil, false, err
	}
	if job, fresh, err = s.Jobs.Confirm(selection, specFor(by)); err != nil {
		return nil, false, err
	}
	return job, fresh, schedule.EraseConsoles(s.Store) // the text is no longer at hand, so all of them go
}

func specFor(by string) bulk.Spec {
	return bulk.Spec{Request: actions.Request{Action: actions.Forget, By: by}}
}

func (q *Question) wants(fit search.Fit) bool {
	return fit == search.Word || fit == search.Part && !q.WholeWord
}

// holders are the events that hold the text.
type holders struct {
	fits  map[event.ID]search.Fit
	first time.Time // when the oldest came; a batch has the time of its items
	// batches are those that items among them were cut from. Such a batch may hold the text encoded, as in base64.
	batches map[event.ID]bool
	// bodies has those batches' hashes. A repeat of one is known by it, since its Original may be someone else's item.
	bodies map[uint64]bool
	// collections have the body of an event that is taken.
	collections map[event.ID]bool
}

func (s *Service) findHolders(ctx context.Context, q *Question, found *Findings) (*holders, error) {
	held := &holders{
		collections: map[event.ID]bool{},
		fits:        map[event.ID]search.Fit{}, first: s.Store.Now(), batches: map[event.ID]bool{}, bodies: map[uint64]bool{},
	}
	examples := map[search.Fit]int{}
	query := search.Query{
		Text: q.Text, Scope: search.Anywhere, Shown: q.Shown, Trusted: true,
		Keep: func(hit search.Hit) bool { return q.wants(hit.Fit) },
	}
	err := s.Search.All(ctx, query, func(hits []search.Hit) error {
		for _, hit := range hits {
			held.fits[hit.Event.ID], held.first = hit.Fit, hit.Event.ReceivedAt()
			if batch := hit.Event.Parent; !batch.IsZero() {
				held.batches[batch] = true
			}
			if hit.Event.Status().Finished() && examples[hit.Fit] < maxExamples/2 {
				examples[hit.Fit]++
				found.Examples = append(found.Examples, hit)
			}
		}
		if len(held.fits) > maxEvents {
			return refusal.New(refusal.Invalid, "more than %d events hold that text; give one that only this person has", maxEvents)
		}
		return nil
	})
	return held, err
}

// take reports whether the event holds the text or is a duplicate, item, batch or collection of one that does.
// Events come oldest first.
func (f *Findings) take(e *event.Event, held *holders) bool {
	fit, holds := held.fits[e.ID]
	_, repeats := held.fits[e.Original]
	_, isItem := held.fits[e.Parent]
	if held.batches[e.ID] {
		held.bodies[e.BodyHash] = true
	}
	switch {
	case !holds && !repeats && !isItem && !held.bodies[e.BodyHash] && !held.collections[e.ID]:
		return false
	case !e.Status().Finished():
		if f.UnfinishedSize++; len(f.Unfinished) < maxListed {
			f.Unfinished = append(f.Unfinished, e)
		}
	case !holds:
		f.Related++
	case fit == search.Part:
		f.Partial++
	}
	if e.Replaced() && e.Timing.Rule == event.Collect {
		held.collections[e.Timing.Successor] = true
	}
	if isItem && !holds {
		held.fits[e.ID] = search.None // so that its own duplicates follow
	}
	return true
}

func (s *Service) findKeys(ctx context.Context, q *Question, found *Findings) error {
	const pageSize = 200
	stores, err := s.Store.Stores(ctx)
	if err != nil {
		return err
	}
	text := search.NewText(q.Text)
	holds := func(data []byte) bool {
		fit, _ := text.In(data)
		return q.wants(fit)
	}
	for _, each := range stores {
		for r := (kv.Range{Store: each.Store, Limit: pageSize}); !kv.IsSystem(each.Store) && ctx.Err() == nil; {
			items, err := s.Store.Entries(r, s.Store.Now())
			if err != nil {
				return err
			}
			for _, item := range items {
				if r.After = item.Name; !holds([]byte(item.Name)) && !holds(item.Value) {
					continue
				}
				if found.KeysSize++; len(found.Keys) < maxListed {
					found.Keys = append(found.Keys, kv.Key{Store: each.Store, Name: item.Name})
				}
			}
			if len(items) < pageSize {
				break
			}
		}
	}
	return ctx.Err()
}
