// Package intake turns a request into an event: it runs the route's functions and commits their decision, their KV writes
// and the request as one unit.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/quota"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/runtime"
)

// Options are what an Intake works with.
type Options struct {
	Store   *store.Store
	Log     *slog.Logger
	MaxSize int64 // storage.max_size, which the routes share; zero: they are not held to it
	// Observe, if set, is told of each request's event and how long it took. It must be quick, and not keep the event.
	Observe func(e *event.Event, took time.Duration)
	// Guess saves reading keys that are nearly always new. It is for a store that checks every read when it commits.
	Guess bool
}

// Intake is safe for concurrent use.
type Intake struct {
	Options
	allowance *allowance
	guard     *quota.Guard
	shutOuts  shutOuts
	odds      kv.Odds
}

// New returns an Intake.
func New(options Options) *Intake {
	return &Intake{
		Options:   options,
		allowance: newAllowance(options.MaxSize, options.Log),
		guard:     quota.NewGuard(options.Store, options.MaxSize),
		shutOuts:  shutOuts{byRoute: map[string]shutOut{}},
	}
}

// Request is one request to one route. Nothing in it may change afterwards.
type Request struct {
	event.Request
	Table   *routing.Table
	Route   *routing.Route
	Source  event.Source // see HandIn
	URL     string       // the public URL that was called
	IP      string
	Decoded []byte // the body with any gzip undone; nil when that is the body itself
}

// Outcome is a request's event as it was committed, and the reply that its functions chose.
type Outcome struct {
	Event *event.Event
	Reply event.Reply
	run   *intakeRun
}

// Recycle lets a later request have the memory of Event, which must not be used again. Calling it is optional.
func (o Outcome) Recycle() {
	if o.run != nil {
		*o.run = intakeRun{}
		spareRuns.Put(o.run)
	}
}

// maxGuessedBody is the size past which a read saves little, and a second run costs much.
const maxGuessedBody = 64 << 10

// intakeRun holds one request's objects, so that they are reused together. Functions see only copies of them.
type intakeRun struct {
	decision
	event    event.Event
	payload  event.Payload
	delivery [1]event.Delivery
	admitted int64 // by the guard, over all runs of the transaction
}

var spareRuns = sync.Pool{New: func() any { return new(intakeRun) }}

// Accept returns once the request's event is durable. After an error nothing was acknowledged, and the sender must get 503.
func (in *Intake) Accept(request *Request) (Outcome, error) {
	started, now := time.Now(), in.Store.Now()
	id := in.Store.NewID(now)
	run, _ := spareRuns.Get().(*intakeRun)
	run.decision = decision{table: request.Table, route: request.Route, input: runtime.Input{
		ID: id, ReceivedAt: now, Request: &run.payload.Request, Decoded: request.Decoded, URL: request.URL, IP: request.IP,
	}}
	run.input.Source, run.input.BesideOlderNode = request.Source, in.Store.OlderNodeRuns()
	if request.Decoded == nil {
		run.input.Decoded = request.Body
	}
	firstRun := true
	err := in.Store.Update(func(tx *store.Tx) error {
		if in.Guess && len(request.Body) <= maxGuessedBody && !request.Source.HandedIn() {
			tx.KV.Guess(&in.odds, firstRun)
			firstRun = false
		}
		err := in.decide(tx, run, request)
		if err != nil || isRefusal(&run.event) { // a refusal stands even if its commit fails
			tx.KV.Confirm()
		}
		return err
	})
	in.guard.Settle(request.Route.Name, run.admitted)
	outcome, failure := in.conclude(&run.event, &run.payload, run.mask, started, err)
	if err == nil {
		outcome.run = run
	}
	return outcome, failure
}

// decide runs the route's functions and adds the event.
func (in *Intake) decide(tx *store.Tx, run *intakeRun, request *Request) error {
	run.event, run.payload = newEvent(run.input.ID, request), newPayload(request)
	result := run.runChain(tx)
	if result.Decision == event.Pending {
		run.event.Deliveries = run.delivery[:0]
	}
	checked := tx.KV.Err() != nil || run.passedCheck(in.Store, &result)
	if err := run.record(tx, &run.event, &run.payload, &result); err != nil {
		return err
	}
	if result.RunSchedule && checked && run.event.ReplyStatus < http.StatusBadRequest && run.event.Class() != event.Unauthorized {
		if err := AskToRun(tx, request.Route.Schedules...); err != nil {
			return err
		}
	}
	return in.add(tx, run, checked)
}

// Refuse records a request that is turned away before its functions run, and returns the reply, which names the reason.
func (in *Intake) Refuse(request *Request, status int, reason string) event.Reply {
	started := time.Now()
	e, payload := newEvent(in.Store.NewID(in.Store.Now()), request), newPayload(request)
	e.Decision, e.Reason, e.ReplyStatus, e.Truncated = event.Rejected, reason, status, true
	payload.Reply = event.TextReply(status, reason)
	err := in.Store.Update(func(tx *store.Tx) error { return in.allowance.add(tx, &e, &payload) })
	_, _ = in.conclude(&e, &payload, request.Table.Mask, started, err) // the refusal stands whether or not it was stored
	return payload.Reply
}

func (in *Intake) add(tx *store.Tx, run *intakeRun, checked bool) error {
	e := &run.event
	switch {
	case e.Source.HandedIn():
		if err := admitSource(tx, e); err != nil {
			return err
		}
		tx.Add(e, &run.payload)
	case isRefusal(e): // it writes no keys
		return in.allowance.add(tx, e, &run.payload)
	case !checked || e.Class() == event.Unauthorized:
		if !checked {
			setApart(tx, e)
		}
		if err := in.allowance.add(tx, e, &run.payload); err != nil {
			return err
		}
	default:
		tx.Add(e, &run.payload)
	}
	if in.MaxSize == 0 || len(run.table.Routes) == 1 {
		return nil
	}
	size, err := in.guard.Admit(e.Route, tx)
	run.admitted += size
	return err
}

// isRefusal reports whether the sender was told that it is not authorized, so that it is owed nothing.
func isRefusal(e *event.Event) bool { return e.Class() == event.Unauthorized && e.ReplyStatus >= 400 }

func (in *Intake) conclude(e *event.Event, payload *event.Payload, masker *mask.Masker, started time.Time, err error) (Outcome, error) {
	switch {
	case err == nil:
		in.log(e, masker)
	case errors.Is(err, errCameAlready):
		return Outcome{Event: e, Reply: payload.Reply}, nil
	case isRefusal(e) && !e.Source.HandedIn():
	case !errors.Is(err, errNotKept):
		in.shutOuts.note(e.Route, err)
		return Outcome{}, err
	case e.ReplyStatus < 400:
		payload.Reply = notKeptReply()
		e.ReplyStatus = payload.Reply.Status
	}
	if in.Observe != nil {
		in.Observe(e, time.Since(started))
	}
	return Outcome{Event: e, Reply: payload.Reply}, nil
}

func (in *Intake) log(e *event.Event, masker *mask.Masker) {
	level, message := slog.LevelInfo, e.Status().String()
	switch e.Status() {
	case event.Pending:
		message = "accepted"
	case event.Error:
		level, message = slog.LevelError, "function failed"
	default:
	}
	handler := in.Log.Handler()
	if !handler.Enabled(context.Background(), level) {
		return
	}
	line := slog.NewRecord(time.Now(), level, message, 0)
	line.AddAttrs(slog.String("route", e.Route), slog.String("event", e.ID.String()))
	if e.Reason != "" {
		line.AddAttrs(slog.String("reason", e.Reason))
	}
	if e.Key.Name != "" {
		line.AddAttrs(slog.String("key", masker.Own(e.Key.Name)))
	}
	if !e.Original.IsZero() {
		line.AddAttrs(slog.String("original", e.Original.String()))
	}
	if e.Warned {
		line.AddAttrs(slog.Bool("warning", true))
	}
	_ = handler.Handle(context.Background(), line) // there is nowhere to report a failure to log
}
