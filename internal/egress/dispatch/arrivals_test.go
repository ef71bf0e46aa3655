package dispatch

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/internal/event"
)

func TestArrivalsAreBoundedInSizeAndTime(t *testing.T) {
	t.Parallel()
	var ids event.IDs
	r, now := &arrivals{held: new(atomic.Int64)}, time.Now()
	payload := &event.Payload{Request: event.Request{Body: make([]byte, 100<<10)}}
	offer := func() event.ID {
		id := ids.Next(now)
		r.offer(id, payload)
		return id
	}
	claim := func(id event.ID) (handed bool) {
		a := &attempt{id: id, asAdded: true}
		a.result.At = now
		r.handTo([]*attempt{a}, now)
		return len(a.arrival.request.Body) > 0
	}
	pass := func() {
		now = now.Add(arrivalPeriod)
		r.age(now)
	}
	assert.False(t, claim(offer()), "nothing is kept before a new event has been claimed")
	first, second := offer(), offer()
	for range 1000 {
		offer()
	}
	assert.InDelta(t, maxArrivalBytes-payload.Size()/2, r.held.Load(), float64(payload.Size()))
	assert.LessOrEqual(t, r.held.Load(), int64(maxArrivalBytes))

	pass()
	assert.True(t, claim(first))
	assert.False(t, claim(first))
	offer()
	pass()
	assert.False(t, claim(second))
	assert.Zero(t, r.held.Load(), "a queue that is far behind holds nothing")
}
