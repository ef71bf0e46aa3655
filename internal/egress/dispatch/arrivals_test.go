package dispatch

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/hookonce/hookonce/internal/event"
)

func TestArrivalsAreBoundedInSizeAndTime(t *testing.T) {
	t.Parallel()
	var ids event.IDs
	r, now := &arrivals{held: new(atomic.Int64)}, time.Now()
	payload := &event.Payload{Request: event.Request{Body: make([]byte, 100<<10)}}
	offer := func() event.ID {
		id := ids.Next(now)
		r.offer(&event.Event{ID: id}, payload)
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

func TestArrivalsHoldNoMoreThanTheyCount(t *testing.T) {
	t.Parallel()
	var ids event.IDs
	r, now := &arrivals{held: new(atomic.Int64)}, time.Now()
	claim := func(id event.ID) arrival {
		a := &attempt{id: id, asAdded: true}
		a.result.At = now
		r.handTo([]*attempt{a}, now)
		return a.arrival
	}
	claim(ids.Next(now))

	r.offer(&event.Event{ID: ids.Next(now)}, &event.Payload{Request: event.Request{Body: make([]byte, 10, 8<<10)}})
	assert.Greater(t, r.held.Load(), int64(8<<10), "the room behind a chunked body")

	cutFrom := func(large []byte) event.Request {
		text := unsafe.String(&large[0], copy(large, "item"))
		return event.Request{Path: text, Query: text, Headers: event.Headers{{Name: text, Value: text}}, Body: large[:4:4]}
	}
	want, large := cutFrom(make([]byte, 4)), make([]byte, 1<<20)
	isHeld := weak.Make(&large[0])
	item, changed := &event.Event{ID: ids.Next(now), Parent: ids.Next(now)}, &event.Event{ID: ids.Next(now)}
	r.offer(item, &event.Payload{Request: cutFrom(large), Changed: new(cutFrom(large))})
	r.offer(changed, &event.Payload{Changed: new(cutFrom(large))})
	runtime.GC()
	assert.True(t, isHeld.Value() == nil, "the batch that they were cut from")
	ofItem := claim(item.ID)
	assert.Equal(t, want, ofItem.request)
	assert.Equal(t, &want, ofItem.changed)
	assert.Equal(t, &want, claim(changed.ID).changed)
}

func TestARequestThatWaitsForItsTurnIsNotInMemory(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := &dispatcher{queue: &queue{Service: &Service{}}, memory: semaphore.NewWeighted(maxBytesInFlight)}
		require.True(t, d.memory.TryAcquire(maxBytesInFlight))
		a := &attempt{size: 4, arrival: arrival{request: event.Request{Body: []byte("body")}, size: 4}}
		go d.tryWithinMemory(a)
		synctest.Wait()
		assert.Zero(t, a.arrival, "with none, the attempt reads the store")

		d.stopping.Store(true)
		d.memory.Release(maxBytesInFlight)
		synctest.Wait()
		assert.Zero(t, a.result.Outcome, "a node that is stopping leaves it untried")
		assert.True(t, d.memory.TryAcquire(maxBytesInFlight))
	})
}
