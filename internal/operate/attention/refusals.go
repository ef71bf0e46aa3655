package attention

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/units"
)

const (
	// refusalSample is how many of a route's newest refusals are looked at.
	refusalSample = 50
	// It takes this many refusals that carry a signature or token, or this many within refusalWindow that carry none.
	// Strangers send the odd unsigned request, and have no reason to imitate the sender's signature.
	enoughSigned   = 3
	enoughUnsigned = 10
	refusalWindow  = units.Day
)

// Refusals are the requests, evidently its sender's, that a route has been turning away.
type Refusals struct {
	Events []*event.Event // newest first, up to refusalSample
	// Some means that other requests get through meanwhile, as when one of several senders has a new secret.
	Some bool
}

func (s *Surveyor) findTurnedAway(ctx context.Context, route *Route) (err error) {
	if route.Settings == nil {
		return nil
	}
	classes := []event.Class{event.Unauthorized}
	if route.LastEvent != nil && !route.LastEvent.Passed() { // a function may be refusing with a status of its own
		classes = append(classes, event.ClassRejected, event.UncheckedRejected)
	}
	rejections, err := s.newest(ctx, route, refusalSample, classes...)
	route.evidence.turnedAway = slices.DeleteFunc(rejections, func(e *event.Event) bool { return !e.TurnedAway() })
	if err == nil && route.Counts[event.ClassError] == 0 {
		route.evidence.uncheckedErrors, err = s.newest(ctx, route, refusalSample, event.UncheckedError)
	}
	return err
}

// findRefusals returns nil if the route's refusals are no cause for concern.
func (s *Surveyor) findRefusals(ctx context.Context, route *Route, patience time.Duration) (*Refusals, error) {
	now := s.options.Store.Now()
	var signedInARow, inARow, signedLately, tooLarge []*event.Event
	for _, e := range route.evidence.turnedAway {
		recent, unbroken := now.Sub(e.ReceivedAt()) < refusalWindow, route.refusedSincePassing(e)
		if !recent && !unbroken {
			continue
		}
		signed, err := s.signatures.carriedBy(e)
		if errors.Is(err, store.ErrNotFound) { // retention has just dropped it
			continue
		} else if err != nil {
			return nil, err
		}
		if signed && unbroken {
			signedInARow = append(signedInARow, e)
		}
		if recent && unbroken && (signed || !isBrowsing(e.Method)) {
			inARow = append(inARow, e)
		}
		if recent && signed && e.Class() == event.Unauthorized {
			signedLately = append(signedLately, e)
		}
		if recent && e.ReplyStatus == http.StatusRequestEntityTooLarge {
			tooLarge = append(tooLarge, e)
		}
	}
	// On a route with one event a day, a single signed refusal is all the notice that there will be.
	if n := len(signedInARow); n >= enoughSigned || n > 0 && now.Sub(signedInARow[n-1].ReceivedAt()) > patience {
		return &Refusals{Events: signedInARow}, nil
	}
	if len(inARow) >= enoughUnsigned {
		return &Refusals{Events: inARow}, nil
	}
	if n := len(signedLately); n > enoughSigned {
		// One run of refusals that has ended was a fault that is fixed. Those that go on after an event has passed are not.
		between := store.Filter{Route: route.Name, Classes: passedClasses, From: signedLately[n-1].ID, Before: signedLately[enoughSigned-1].ID}
		if passed, err := s.first(ctx, between); err != nil || passed != nil {
			return &Refusals{Events: signedLately, Some: true}, err
		}
	}
	if len(tooLarge) > 0 {
		return &Refusals{Events: tooLarge, Some: true}, nil
	}
	return nil, nil
}

// errorsAreStrangers reports whether all of a route's errors are unsigned requests that broke its check, and too few in a row
// to be a sender's.
func (s *Surveyor) errorsAreStrangers(route *Route) (bool, error) {
	if route.Counts[event.ClassError] > 0 {
		return false, nil
	}
	inARow := 0
	for _, e := range route.evidence.uncheckedErrors {
		if signed, err := s.signatures.carriedBy(e); signed || err != nil && !errors.Is(err, store.ErrNotFound) {
			return false, err
		}
		if route.refusedSincePassing(e) && s.options.Store.Now().Sub(e.ReceivedAt()) < refusalWindow && !isBrowsing(e.Method) {
			inARow++
		}
	}
	// Past the sample, a signed one could be hidden.
	return inARow < enoughUnsigned && route.Counts[event.UncheckedError] <= refusalSample, nil
}

func (r *Route) refusedSincePassing(e *event.Event) bool {
	return e.ID.Compare(r.lastPassed) > 0 && !e.ReceivedAt().Before(r.LastPassedAt)
}

func isBrowsing(method string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, method)
}

// checkRefusals gives the reply's status and not the reason, which a function may have made from the payload.
func (s *Survey) checkRefusals(route *Route) {
	if route.Refusals == nil {
		return
	}
	newest, n := route.Refusals.Events[0], int64(len(route.Refusals.Events))
	cause := "Open the newest to see why."
	switch {
	case newest.ReplyStatus == http.StatusRequestEntityTooLarge:
		cause = "Raise limits.body."
	case newest.ReplyStatus >= http.StatusInternalServerError:
	case newest.Reason == event.ReasonSignature || newest.ReplyStatus == http.StatusUnauthorized:
		cause = "Check that the route has the sender's present secret."
	case newest.ReplyStatus == http.StatusForbidden && len(route.Settings.Allow) > 0:
		cause = "Check the route's allow list, and trusted_proxies."
	}
	item := Item{Kind: "refused", Severity: Critical, Route: route.Name, Status: newest.Class().Word(), Count: n}
	requests, when := units.Count(n, "request"), ", and none has got through since"
	if n >= refusalSample {
		requests = "at least " + requests
	}
	if route.Refusals.Some {
		item.Severity, when = Warning, " in the last 24 hours"
	}
	s.Add(item, cause+" Then have the sender send them again.", "%s: %s refused with %d%s.", route.Name, requests, newest.ReplyStatus, when)
}
