package dispatch

import (
	"hash/fnv"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery"
	"github.com/hookonce/hookonce/internal/egress/outcome"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/wire"
)

const (
	// maxProbeWait caps the wait between probes that each leave an event unknown.
	maxProbeWait = 30 * time.Minute
	// notFoundProbes is how many probes go in one cooldown while they meet a 404. That costs the destination nothing, and is
	// often the fault of the event's own path or method.
	notFoundProbes = 20
	// earlyProbeCooldowns is how much longer the breaker waits for an event to fall due, before it takes one that is backing off.
	earlyProbeCooldowns = 5
)

// riskyProbeCooldowns is the wait after each probe that leaves its event unknown, and so costs a person's time. The first are
// close enough together to get past a few bad events, or an outage of some minutes, within a minute. Then they thin out.
var riskyProbeCooldowns = [...]int{1, 2, 4, 9, 9, 9, 9, 18, 36, 72, 144, 288, 360}

// health is a destination's circuit breaker and Retry-After. It is stored, so that a restart or another node carries on from it.
type health struct {
	failures       int // in a row
	riskyProbes    int // probes since the last success that left an event unknown
	reason         string
	probeAt        time.Time // while the breaker is open
	holdUntil      time.Time // from Retry-After
	hadRetries     bool      // among the failures was one that left its event backing off
	eventSuspected bool      // the last failure may have been its event's fault
	checkPassed    bool      // the health URL has answered, so an event may follow

	// What the above was learnt under.
	address uint64
	resumes int

	// What a dispatcher left for the next when it ended.
	pacedUntil  time.Time     // the rate allows no attempt before this,
	pacedEvery  time.Duration // as long as it still spaces them by this
	deliveredAt time.Time

	unknown wire.Unknown
}

func (h *health) fields(c *wire.Codec) {
	wire.Int(c, &h.failures)
	wire.Int(c, &h.riskyProbes)
	c.String(&h.reason)
	c.Time(&h.probeAt)
	c.Time(&h.holdUntil)
	h.unknown.Flags(c, &h.checkPassed, &h.hadRetries, &h.eventSuspected)
	c.Uint64(&h.address)
	wire.Int(c, &h.resumes)
	c.Time(&h.pacedUntil)
	wire.Int(c, &h.pacedEvery)
	c.Time(&h.deliveredAt)
	h.unknown.Fields(c)
}

// resetIfChanged starts afresh if the destination has a new address or has been resumed, and reports whether it did.
func (h *health) resetIfChanged(destination *config.Destination, resumes int) bool {
	sum := fnv.New64a()
	if destination.URL != nil {
		_, _ = sum.Write([]byte(destination.Via + " " + destination.URL.String()))
	}
	fresh := health{address: sum.Sum64(), resumes: resumes}
	if h.address == 0 { // its first run
		h.address = fresh.address
	}
	if h.address == fresh.address && h.resumes == resumes {
		return false
	}
	*h = fresh
	return true
}

func (h *health) open(destination *config.Destination) bool {
	return destination.Breaker.Failures > 0 && h.failures >= destination.Breaker.Failures
}

func (h *health) waitUntil(destination *config.Destination) time.Time {
	if h.open(destination) && h.probeAt.After(h.holdUntil) {
		return h.probeAt
	}
	return h.holdUntil
}

// paced is when the rate allows the next dispatcher its first attempt.
func (h *health) paced(destination *config.Destination) time.Time {
	if destination.Rate.Count == 0 || h.pacedEvery != intervalOf(destination.Rate) {
		return time.Time{}
	}
	return h.pacedUntil
}

// nextStart is when the next dispatcher may start an attempt.
func (h *health) nextStart(destination *config.Destination) time.Time {
	return latest(h.waitUntil(destination), h.paced(destination))
}

// concurrency is how many attempts may be in flight. After a failure it is no more than would open the breaker.
func (h *health) concurrency(destination *config.Destination) int {
	if h.failures == 0 || destination.Breaker.Failures == 0 {
		return destination.Concurrency
	}
	return min(destination.Concurrency, max(destination.Breaker.Failures-h.failures, 1))
}

// needsCheck reports whether the next probe is the health URL.
func (h *health) needsCheck(destination *config.Destination) bool {
	return h.open(destination) && destination.Breaker.HealthURL != nil && !h.checkPassed
}

// learn takes in an attempt's result. A refusal for good shows a destination that is up, as a success does.
func (h *health) learn(result *delivery.Result, probe bool, destination *config.Destination, now time.Time) {
	if result.Outcome == event.Delivered || result.Outcome == event.Failed {
		*h = health{holdUntil: h.holdUntil, address: h.address, resumes: h.resumes}
		return
	}
	h.failures++
	h.hadRetries = h.hadRetries || result.Outcome == event.Pending || destination.OnUnknown.Retry
	h.eventSuspected = !outcome.DestinationAtFault(&result.Attempt)
	h.reason, h.checkPassed = outcome.Brief(&result.Attempt), false
	if until := now.Add(result.RetryAfter); result.RetryAfter > 0 && until.After(h.holdUntil) {
		h.holdUntil = until
	}
	cooldown := destination.Breaker.Cooldown
	wait := cooldown
	if probe && result.Outcome == event.Unknown && !destination.OnUnknown.Retry {
		planned := min(cooldown, maxProbeWait) * time.Duration(riskyProbeCooldowns[min(h.riskyProbes, len(riskyProbeCooldowns)-1)])
		wait = max(min(planned, maxProbeWait)-result.Took, cooldown)
		h.riskyProbes++
	} else if result.Outcome == event.Pending && result.Status == http.StatusNotFound {
		wait = cooldown / notFoundProbes
	}
	h.probeAt = now.Add(wait)
}

// ignore passes over a failure that was its event's own. If that was a probe, the next need not wait.
func (h *health) ignore(now time.Time) {
	if h.failures > 0 {
		h.probeAt = latest(h.probeAt, now)
	}
}

// probesNewest reports whether the next probe should be the newest event. While events may be at fault, probes take turns at
// the two ends of the queue, so that bad ones at either end cannot hide the rest.
func (h *health) probesNewest() bool { return h.eventSuspected && h.failures%2 == 1 }

// earlyProbeAt is when an open breaker stops waiting for an event to fall due.
func (h *health) earlyProbeAt(destination *config.Destination) time.Time {
	return h.probeAt.Add(earlyProbeCooldowns * destination.Breaker.Cooldown)
}

// checked takes in the health URL's answer.
func (h *health) checked(check *event.Attempt, destination *config.Destination, now time.Time) {
	if h.checkPassed = check.Outcome == event.Delivered; !h.checkPassed {
		h.reason, h.probeAt = "health URL: "+outcome.Brief(check), now.Add(destination.Breaker.Cooldown)
	}
}

// rewind follows a clock that has jumped back by the given amount, and caps the waits in case it did so unseen.
func (h *health) rewind(jump time.Duration, destination *config.Destination, now time.Time) {
	limit := func(t *time.Time, longest time.Duration) {
		if t.After(now) {
			*t = now.Add(min(t.Sub(now)-jump, longest))
		}
	}
	limit(&h.probeAt, max(maxProbeWait, destination.Breaker.Cooldown))
	limit(&h.holdUntil, outcome.MaxRetryAfter)
	limit(&h.pacedUntil, destination.Rate.Per+time.Second)
}
