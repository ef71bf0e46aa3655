package delivery

import (
	"fmt"
	"strings"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
)

// MaxRequeues caps the retries that a workflow's error branch can ask for, since each one runs the workflow again.
const MaxRequeues = 3

// Failure is a report that the workflow failed.
type Failure struct {
	Note    string
	Retry   bool // send it again after a backoff, up to MaxRequeues times
	Release bool // give up the event's keys, so that the sender's own retry is accepted
}

// Validate refuses a report that contradicts itself.
func (f Failure) Validate() error {
	if f.Retry && f.Release {
		return refusal.New(refusal.Invalid, "ask for retry or for release: with both, the retry and the sender's would each act")
	}
	return nil
}

// Fail marks the delivery failed, whatever the attempt in flight comes to. It reports whether anything changed: the same
// report twice counts once. The destination is nil when it has left the configuration.
func (s Step) Fail(failure Failure, destination *config.Destination) (changed bool, err error) {
	last := s.LastAttempt()
	switch {
	case failure.Validate() != nil:
		return false, failure.Validate()
	case last == nil:
		return false, refusal.New(refusal.Conflict, "the event has not been sent, so it cannot have failed; discard it to stop it")
	case s.Status == event.Discarded:
		return false, refusal.New(refusal.Conflict, "the event was discarded")
	case failure.Retry && s.Event.Erased:
		return false, refusal.New(refusal.Conflict, "the event's payload was erased, so it cannot be retried")
	case failure.Retry && destination == nil:
		return false, refusal.New(refusal.NotConfigured,
			"the destination %q has left the configuration, so it cannot be retried", s.Destination)
	case last.Reported && (s.Status == event.Pending || s.Status == event.Failed && !failure.Retry && !failure.Release):
		return false, nil
	}
	last.Reported, s.Overruled = true, s.InFlight
	note := "reported failed"
	if failure.Retry {
		if s.Requeues < MaxRequeues {
			s.Requeues++
			if err := s.reclaimKeys(); err != nil {
				return false, err
			}
			return true, s.queue(Backoff(destination.Retry, s.Requeues))
		}
		note = fmt.Sprintf("reported failed again after %d retries", MaxRequeues)
	}
	if failure.Note != "" {
		note += ": " + failure.Note
	}
	if err := s.Close(event.Failed, note); err != nil || !failure.Release {
		return true, err
	}
	return true, s.release()
}

func (s Step) release() error {
	for i := range s.Event.Deliveries {
		if other := &s.Event.Deliveries[i]; other.Status != event.Failed && other.Status != event.Discarded {
			return refusal.New(refusal.Conflict, "the keys cannot be released: the event is %s at %q, which would get the sender's "+
				"retry too. Ask for retry instead", other.Status, other.Destination)
		}
	}
	return s.releaseKeys()
}

// Confirm records the workflow's word that it acted, and reports whether anything changed. It never undoes a Fail.
func (s Step) Confirm(externalID, note string) (changed bool, err error) {
	last := s.LastAttempt()
	switch {
	case last == nil || last.Reported:
		return false, refusal.New(refusal.Conflict, "this attempt has been reported failed")
	case s.Status == event.Discarded:
		return false, refusal.New(refusal.Conflict, "the event was discarded")
	case s.Status == event.Pending && s.Tries == 0:
		return false, refusal.New(refusal.Conflict, "a person has queued the event again")
	case s.Status == event.Delivered:
		if externalID == "" || externalID == s.ExternalID {
			return false, nil
		}
		s.ExternalID = externalID
		return true, nil
	}
	s.Overruled = s.InFlight
	return true, s.ResolveDelivered(externalID, note)
}

// ResolveDelivered settles a delivery as delivered on the word of someone other than the attempt's answer.
func (s Step) ResolveDelivered(externalID, note string) error {
	s.ExternalID = externalID
	if err := s.Close(event.Delivered, note); err != nil {
		return err
	}
	return s.keepAnswer(nil, nil)
}

// ResolveUnsent queues an unknown delivery again on a reconcile function's word. Unlike Restart it draws on the retry
// budget, so that a function and a destination that always fails cannot go round for ever.
func (s Step) ResolveUnsent(retry config.Retry) error {
	s.Lease = event.Lease{} // so that a consumer gets a new run
	wait := Backoff(retry, s.Tries)
	s.Spent += Backoff(retry, 1) // the wait before the function ran
	if s.Tries <= 1 {
		wait = 0
	}
	return s.retry(retry, wait)
}

// Clip cuts a note or an external ID down to the 1,000 bytes that an event keeps of it.
func Clip(text string) string {
	const limit = 1000
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// Finding is the note of a resolve action: what was found, and any remark.
func Finding(delivered bool, remark string) string {
	finding := "not delivered"
	if delivered {
		finding = "delivered"
	}
	return strings.TrimSuffix(finding+": "+remark, ": ")
}
