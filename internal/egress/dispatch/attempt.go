package dispatch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/egress/outcome"
	"github.com/hookonce/hookonce/internal/egress/request"
	"github.com/hookonce/hookonce/internal/egress/syncreply"
	"github.com/hookonce/hookonce/internal/egress/transport"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// attempt is a claim on its way to a worker, and the result on its way back.
type attempt struct {
	id      event.ID // zero for a check of the health URL
	key     string
	sync    bool
	size    int // of the body
	view    *view
	address uint64 // see health
	probe   bool
	place   *place
	claim   store.Receipt // nothing may be sent until it is durable

	isPart      bool    // of a split batch
	asAdded     bool    // never tried or acted on; only an action replaces a payload
	arrival     arrival // zero if the payload must be read
	claimedAt   time.Time
	followsA502 bool
	failedFirst time.Time // when the event was first tried, if this is a retry

	result delivery.Result
	status event.Status // of the delivery once the result is recorded; zero if it came too late
}

func (d *dispatcher) work() {
	for a := range d.jobs {
		if a.claim.Wait() == nil {
			d.tryWithinMemory(a)
		}
		a.arrival = arrival{}
		d.ended <- a
	}
}

// tryWithinMemory has large bodies take turns. One that is still waiting when the node stops is left untried.
func (d *dispatcher) tryWithinMemory(a *attempt) {
	size := int64(min(a.size, maxBytesInFlight))
	if !d.memory.TryAcquire(size) {
		// A body that waits its turn must not be in memory.
		a.arrival = arrival{}
		_ = d.memory.Acquire(context.Background(), size) // fails only with its context
		if d.stopping.Load() {
			d.memory.Release(size)
			return
		}
	}
	defer d.memory.Release(size)
	d.try(a)
}

// try makes the attempt. It leaves the result without an outcome if the trouble is ours and nothing was sent.
func (d *dispatcher) try(a *attempt) {
	var err error
	payload := &event.Payload{Request: a.arrival.request, Changed: a.arrival.changed}
	if a.arrival.size == 0 {
		payload, err = d.store.Payload(a.id)
	}
	if errors.Is(err, store.ErrUnavailable) {
		return
	} else if err != nil {
		a.result.Outcome, a.result.Error = event.Failed, "the stored request cannot be read: "+err.Error()
		a.result.Hint = "Nothing was sent. Run hookonce verify."
		return
	}
	result, target := &a.result, a.view.target
	before, hold := d.checkBefore(a, payload.Outgoing())
	if hold {
		result.Outcome, result.Status, result.Took = event.Pending, http.StatusBadGateway, before.waited.Truncate(time.Microsecond)
		result.Hint = "The proxy still cannot reach the destination, so the event was not sent."
		return
	}
	start := time.Now()
	d.backend.begin(a, start)
	defer d.backend.end(a)
	response, sent, err := d.send(a, payload)
	if errors.Is(err, transport.ErrUnavailable) {
		return
	}
	result.Took = time.Since(start).Truncate(time.Microsecond)
	unexplained := outcome.Describe(&result.Attempt, a.view.rules, response, err, outcome.Masker{Secrets: a.view.table.Mask, Sent: sent})
	if err != nil {
		return
	}
	if outcome.FromBackend(response.Status) {
		d.backend.answered(start)
	} else if unexplained && d.reachedNobody(a, payload.Outgoing(), before, waited(response, start)) {
		outcome.NothingRan(&result.Attempt)
	}
	if result.Outcome == event.Pending {
		result.RetryAfter = outcome.RetryAfter(&response.Reply, d.store.Now(), target.Retry.Initial)
	}
	if a.sync {
		result.Reply, result.Caller = syncreply.Keep(response), new(delivery.CallerOf(a.id, &payload.Request))
	}
}

func (d *dispatcher) send(a *attempt, payload *event.Payload) (response *transport.Response, sent event.Headers, err error) {
	target, stored := a.view.target, payload.Outgoing()
	details := request.AttemptOf(a.id, payload, a.isPart)
	details.Key, details.Number, details.At = a.key, a.result.Number, a.result.At
	if publicURL := a.view.table.Config.PublicURL; publicURL != "" && d.options.CallbackURL != nil {
		if details.Callback, err = d.options.CallbackURL(publicURL, a.id, d.name.Destination, &a.result.Attempt); err != nil {
			return nil, nil, transport.ErrUnavailable
		}
	}
	carrier := d.transportFor(target.Destination)
	if carrier == nil || !d.lease.Held() {
		return nil, nil, transport.ErrUnavailable
	}
	if target.URL == nil {
		response, err = d.print(a.view, stored, &details)
		return response, nil, err
	}
	sendAs := func(authorization string) (*transport.Response, error) {
		details.Authorization = authorization
		request, err := target.Request(stored, &details)
		if err != nil {
			return nil, err
		}
		if sent = request.Headers; a.sync {
			request.MaxAnswer = syncreply.MaxSize
		}
		a.place.sending()
		// Cutting an attempt short would make it unknown, so only its own time-out ends it.
		return carrier.Send(context.Background(), request)
	}
	if a.view.tokens != nil {
		response, err = a.view.tokens.Send(sendAs)
	} else {
		response, err = sendAs("")
	}
	return response, sent, err
}

// print is the stdout destination. Standard output is often a log, so credentials are masked.
func (d *dispatcher) print(v *view, stored *event.Request, details *request.Attempt) (*transport.Response, error) {
	masked := *stored
	masked.Headers = v.table.Mask.Headers(stored.Headers)
	printed, err := request.ForStdout(d.name.Route, &masked, details)
	if err != nil {
		return nil, transport.NotSent(err)
	}
	d.printing.Lock()
	defer d.printing.Unlock()
	if n, err := d.options.Stdout.Write(printed); err != nil && n == 0 {
		return nil, transport.NotSent(err)
	} else if err != nil {
		return nil, err
	}
	return &transport.Response{Reply: event.Reply{Status: http.StatusOK}}, nil
}

// checkHealth asks the health URL in the background. The result comes back as an attempt's does.
func (d *dispatcher) checkHealth(ctx context.Context) {
	carrier := d.transport()
	if carrier == nil {
		return
	}
	d.checkingHealth = true
	a := &attempt{view: d.view, address: d.health.address}
	d.goroutines.Go(func() {
		response, err := carrier.Send(ctx, a.view.target.HealthRequest())
		outcome.Describe(&a.result.Attempt, nil, response, err, outcome.Masker{Secrets: a.view.table.Mask})
		d.ended <- a
	})
}
