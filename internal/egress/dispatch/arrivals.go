package dispatch

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event"
)

const (
	// A request waits in memory for at least one arrivalPeriod, and is forgotten at its dispatcher's first turn after two.
	arrivalPeriod = time.Second
	// maxArrivalBytes bounds the requests that wait, all queues together.
	maxArrivalBytes = 16 << 20
	// maxArrival keeps a few large requests from taking all of that.
	maxArrival = 512 << 10
	// arrivalOverhead is about what a request takes beside its bodies and header lines.
	arrivalOverhead = 1 << 10
)

// arrivals keeps the requests of events that this node has just accepted, which their dispatcher would otherwise read back at
// once. It does so only while new events are being claimed, so a queue that is paused or far behind holds none.
type arrivals struct {
	held   *atomic.Int64 // bytes, of all queues
	wanted atomic.Bool
	since  time.Time // when the current period began; the dispatcher's own

	mu      sync.Mutex
	periods [2]map[event.ID]arrival // the current one first
}

// arrival is as much of a payload as an attempt needs.
type arrival struct {
	request event.Request
	changed *event.Request
	size    int64
}

// offer does nothing with a nil payload.
func (r *arrivals) offer(e *event.Event, payload *event.Payload) {
	if payload == nil || !r.wanted.Load() {
		return
	}
	body := payload.Request.Body // one that came in chunks has room to spare
	kept := arrival{request: payload.Request, size: int64(payload.Size() + cap(body) - len(body) + arrivalOverhead)}
	if kept.size > maxArrival || r.held.Load()+kept.size > maxArrivalBytes {
		return
	}
	if !e.Parent.IsZero() {
		kept.request = detach(kept.request, &event.Request{})
	}
	if payload.Changed != nil {
		kept.changed = new(detach(*payload.Changed, &kept.request))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.periods[0] != nil {
		r.periods[0][e.ID] = kept
		r.held.Add(kept.size)
	}
}

// detach copies a request that a function has made. Its text may be slices of a batch, an unzipped body or an answer, which they
// would keep in memory whole and uncounted. What is the same in the received request is shared with that.
func detach(made event.Request, received *event.Request) event.Request {
	made.Path, made.Query, made.Headers = strings.Clone(made.Path), strings.Clone(made.Query), slices.Clone(made.Headers)
	for i, header := range made.Headers {
		if at := slices.Index(received.Headers, header); at >= 0 {
			made.Headers[i] = received.Headers[at]
		} else {
			made.Headers[i] = event.Header{Name: strings.Clone(header.Name), Value: strings.Clone(header.Value)}
		}
	}
	if bytes.Equal(made.Body, received.Body) {
		made.Body = received.Body
	} else {
		made.Body = bytes.Clone(made.Body)
	}
	return made
}

// handTo gives the claims their requests, where it has them and they still hold.
func (r *arrivals) handTo(claims []*attempt, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var freed int64
	for _, a := range claims {
		if !a.asAdded {
			continue
		}
		for _, period := range r.periods {
			if a.arrival = period[a.id]; a.arrival.size > 0 {
				delete(period, a.id)
				freed += a.arrival.size
				break
			}
		}
		if r.periods[0] == nil && a.result.At.UnixMilli()-int64(a.id.Time()) < arrivalPeriod.Milliseconds() {
			r.periods[0], r.since = map[event.ID]arrival{}, now
			r.wanted.Store(true)
		}
	}
	r.held.Add(-freed)
}

// age ends the current period when it is over. The next claim of a new event starts another.
func (r *arrivals) age(now time.Time) {
	if now.Sub(r.since) >= arrivalPeriod {
		r.since = now
		r.endPeriod()
	}
}

func (r *arrivals) forget() {
	for range r.periods {
		r.endPeriod()
	}
}

func (r *arrivals) endPeriod() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, left := range r.periods[1] {
		r.held.Add(-left.size)
	}
	r.periods = [2]map[event.ID]arrival{1: r.periods[0]}
	r.wanted.Store(false)
}
