package delivery

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
)

// Result is what an attempt came to.
type Result struct {
	event.Attempt // with no Outcome if it was never tried
	Ticket        uint64
	RetryAfter    time.Duration // the least wait that the destination asked for
	Reply         *event.Reply  // for a sync event, the answer, if there was one
	Caller        *Caller       // for a sync event, if it is known without reading the request again
	early         bool          // see ClaimEarly
}

// Claim starts an attempt, if the delivery is ready, and returns the result to fill in. Send nothing until it is durable.
func (s Step) Claim() (result Result, claimed bool) {
	if !s.Queued || s.InFlight || s.Due.After(s.Tx.Now()) {
		return result, false
	}
	s.Tries++
	return s.start(), true
}

// ClaimEarly is Claim for a delivery that is BackingOff. The attempt is an extra one: if it ends in a retry, the delivery's
// schedule and budget are as they were.
func (s Step) ClaimEarly() (result Result, claimed bool) {
	if !BackingOff(s.Delivery) {
		return result, false
	}
	result = s.start()
	result.early = true
	return result, true
}

// BackingOff reports whether a delivery waits only because its last attempt failed, and not at someone's request.
func BackingOff(d *event.Delivery) bool {
	last := d.LastAttempt()
	return d.Queued && !d.InFlight && d.Tries > 0 && last != nil && !last.Reported
}

func (s Step) start() Result {
	s.InFlight, s.Ticket = true, rand.Uint64()
	s.AttemptCount++
	s.Attempts = append(s.Attempts, event.Attempt{Number: s.AttemptCount, At: s.Tx.Now()})
	return Result{Attempt: *s.LastAttempt(), Ticket: s.Ticket}
}

// Expects reports whether the result is that of the attempt in flight. Any other is stale and must not be settled.
func (s Step) Expects(result *Result) bool { return s.InFlight && s.Ticket == result.Ticket }

// Abandon settles the attempt in flight when whoever was making it is gone. The destination may be nil.
func (s Step) Abandon(destination *config.Destination) error {
	result := Result{Attempt: event.Attempt{
		Number: s.AttemptCount, At: s.Tx.Now(), Outcome: event.Unknown,
		Error: "hookonce stopped during this attempt",
		Hint:  "The request may have been sent. Check the destination's records, then resolve the event.",
	}}
	if last := s.LastAttempt(); last != nil {
		result.At, result.Run, result.Link = last.At, last.Run, last.Link
	} else {
		s.Attempts = []event.Attempt{result.Attempt}
	}
	if destination == nil {
		destination = &config.Destination{}
	}
	return s.Settle(&result, destination)
}

// Settle records the result of the attempt in flight and moves the delivery on.
func (s Step) Settle(result *Result, destination *config.Destination) error {
	overruled := s.Overruled
	s.InFlight, s.Ticket, s.Overruled = false, 0, false
	if result.Outcome == 0 {
		s.AttemptCount--
		if !result.early {
			s.Tries = max(s.Tries-1, 0)
		}
		s.Attempts = s.Attempts[:len(s.Attempts)-1]
		return nil
	}
	last := s.LastAttempt()
	reported := last.Reported
	*last = result.Attempt
	last.Reported, s.Checks = reported, 0
	s.TrimAttempts()
	if overruled {
		return s.keepOverruledAnswer(result)
	}
	badCredentials := result.Outcome == event.Failed && event.RefusesCredentials(result.Status)
	if s.Awaited && (result.Outcome == event.Pending || badCredentials) {
		return s.leaveToCaller("the destination did not act, so the caller was left to retry", result.Reply)
	}
	if result.Outcome == event.Pending || result.Outcome == event.Unknown && destination.OnUnknown.Retry {
		if result.early {
			return nil
		}
		s.Spent += result.Took
		return s.retry(destination.Retry, max(Backoff(destination.Retry, s.Tries), result.RetryAfter))
	}
	if err := s.Close(result.Outcome, ""); err != nil {
		return err
	}
	if result.Outcome == event.Unknown {
		s.Due = s.Tx.Now().Add(Backoff(destination.Retry, 1))
	}
	return s.keepAnswer(result.Reply, result.Caller)
}

// retry queues the next attempt, or gives up when the budget is spent.
func (s Step) retry(retry config.Retry, delay time.Duration) error {
	if retry.Attempts > 0 && s.Tries >= retry.Attempts || retry.For > 0 && s.Spent >= retry.For {
		return s.Close(event.Failed, fmt.Sprintf("out of retries after %d attempts", s.Tries))
	}
	s.Spent += delay
	return s.queue(delay)
}

// Withdraw gives up on a sync delivery that was never sent, and reports whether it could.
func (s Step) Withdraw() (bool, error) {
	if !s.Awaited || s.InFlight {
		return false, nil
	}
	return true, s.leaveToCaller("it was not sent in time, so the caller was left to retry", nil)
}

// Discard closes the delivery for a person. A sync caller who is still waiting is left to retry.
func (s Step) Discard(note string) error {
	if s.Awaited {
		return s.leaveToCaller(note, nil)
	}
	return s.Close(event.Discarded, note)
}

// leaveToCaller closes a sync delivery on which the destination did not act, and releases its keys for the caller's retry.
func (s Step) leaveToCaller(note string, reply *event.Reply) error {
	if err := s.Close(event.Discarded, note); err != nil {
		return err
	}
	if err := s.releaseKeys(); err != nil {
		return err
	}
	if reply != nil && reply.Status < http.StatusBadRequest {
		reply = nil // it would look like success, as n8n's start-up page does
	}
	return s.keepAnswer(reply, nil)
}

// Backoff is the wait after the given number of tries: it doubles from Initial up to Max, less up to a fifth at random.
func Backoff(retry config.Retry, tries int) time.Duration {
	wait := retry.Initial
	for ; tries > 1 && 0 < wait && wait < retry.Max; tries-- {
		wait += min(wait, retry.Max-wait)
	}
	return wait - rand.N(wait/5+1)
}
