package actions

import (
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/wordindex"
)

func isUnknown(d *event.Delivery) bool { return d.Status == event.Unknown }

func (a *action) checkResolve() error {
	if len(a.steps(isUnknown)) == 0 {
		return conflict("only an unknown delivery can be resolved, and this event is %s", a.event.Status())
	}
	return nil
}

func (a *action) resolve() error {
	step, err := one(a.steps(isUnknown))
	if err != nil {
		return err
	}
	a.record(delivery.Finding(a.Delivered, a.Note))
	if a.Delivered {
		return step.ResolveDelivered(a.ExternalID, a.Note)
	}
	return step.Restart()
}

func wasSent(d *event.Delivery) bool { return d.AttemptCount > 0 && d.Status != event.Discarded }

func (r *Request) failure() delivery.Failure {
	return delivery.Failure{Note: r.Note, Retry: r.Retry, Release: r.Release}
}

func (a *action) checkFail() error {
	if len(a.steps(wasSent)) == 0 {
		return conflict("only an event that was sent can be marked failed, and this one is %s", a.event.Status())
	}
	return nil
}

func (a *action) fail() error {
	step, err := one(a.steps(wasSent))
	if err != nil {
		return err
	}
	if last := step.LastAttempt(); last != nil && step.Status == event.Pending && !a.Report && !a.Retry {
		last.Reported = false // a person who stops the retry is not repeating the report that asked for it
	}
	changed, err := step.Fail(a.failure(), step.Settings(a.table))
	if changed {
		a.record(a.Note)
	} else if err == nil && a.Seen != "" {
		return conflict("nothing was done, because the event has been marked failed already and is %s", step.Status)
	}
	return err
}

func isOpen(d *event.Delivery) bool { return !d.Status.Finished() }

func (a *action) checkDiscard() error {
	if a.event.Status() != event.Error && len(a.steps(isOpen)) == 0 {
		return conflict("there is nothing left to discard: the event is %s", a.event.Status())
	}
	if e := a.event; e.Waiting() && e.Timing.Rule == event.Collect && !e.IsCollection() && len(a.steps(isOpen)) < len(e.Deliveries) {
		return conflict("the event waits to be collected with others, so it can only be discarded for all its destinations")
	}
	return a.checkNotInFlight()
}

// discard keeps the event's keys: a person who closes an event does not want its repeats either.
func (a *action) discard() error {
	if len(a.event.Deliveries) == 0 {
		a.event.Decision = event.Discarded
	}
	for _, step := range a.steps(isOpen) {
		if err := step.Discard(a.Note); err != nil {
			return err
		}
	}
	a.record(a.Note)
	return nil
}

func (a *action) checkErase() error {
	if a.event.Erased {
		return conflict("the event's payload is already erased")
	}
	return a.checkFinished()
}

func (a *action) checkFinished() error {
	if status := a.event.Status(); !status.Finished() {
		return conflict("the event is %s and may still have to be sent; replay, resolve or discard it first", status)
	}
	return a.checkNotInFlight()
}

// erase keeps what became of the event, and its keys, so that repeats are still stopped.
func (a *action) erase() error {
	if err := a.eraseCollection(); err != nil {
		return err
	}
	a.record(a.Note)
	return erasePayload(a.tx, a.event)
}

func erasePayload(tx *store.Tx, e *event.Event) error {
	payload, err := tx.Payload(e)
	if err != nil {
		return err
	}
	erased := &event.Payload{Steps: bareSteps(payload.Steps), RerunAt: payload.RerunAt}
	erased.Request.Method, erased.Reply.Status = payload.Request.Method, payload.Reply.Status
	for _, run := range payload.Earlier {
		eraseAnswers(run.Deliveries)
		erased.Earlier = append(erased.Earlier, event.Run{
			RerunAt: run.RerunAt, Decision: run.Decision, Original: run.Original, Steps: bareSteps(run.Steps), Deliveries: run.Deliveries,
		})
	}
	eraseAnswers(e.Deliveries)
	if e.Decision == event.Discarded {
		e.Reason = "" // a function's error message, which can quote the body
	}
	e.Erased = true
	tx.SaveWithPayload(e, erased)
	if err := wordindex.Forget(tx, e.ID); err != nil {
		return err
	}
	return delivery.DropAnswer(tx, e.ID)
}

func bareSteps(steps []event.Step) (bare []event.Step) {
	for _, step := range steps {
		bare = append(bare, event.Step{Function: step.Function, Stopped: step.Stopped, Keys: step.Keys})
	}
	return bare
}

func eraseAnswers(deliveries []event.Delivery) {
	for _, d := range deliveries {
		for i := range d.Attempts {
			d.Attempts[i].Answer = ""
		}
	}
}
