package dispatch

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/internal/config"
)

const (
	// arrivalAllowance is how long after it was sent a request that has no answer yet is taken to have arrived.
	arrivalAllowance = 500 * time.Millisecond
	// paceSlack covers the rounding of a stored time, and the difference between two nodes' readings of the store's clock.
	paceSlack = 5 * time.Millisecond
)

// pacer keeps to a rate as the destination counts it. Spacing the attempts evenly is not enough, since one that is held up
// on its way arrives close behind the next. So each attempt also keeps one of the rate's places until a whole period after
// it has arrived, which its answer proves.
type pacer struct {
	rate    config.Rate
	spacing *rate.Limiter
	taken   []*place // oldest first
}

// place is one attempt's share of the rate.
type place struct {
	sentAt  atomic.Pointer[time.Time] // set by the worker
	endedAt time.Time
}

// newPacer allows its first attempt at the given time, or at once if that has passed.
func newPacer(r config.Rate, first time.Time) *pacer {
	// The burst lets a high rate keep up although each batch waits for the disk.
	burst := max(int(r.PerSecond()/50), 1)
	p := &pacer{rate: r, spacing: rate.NewLimiter(rate.Limit(r.PerSecond()), burst)}
	p.spacing.ReserveN(first.Add(-p.interval()), burst)
	return p
}

func intervalOf(r config.Rate) time.Duration { return r.Per / time.Duration(r.Count) }

func (p *pacer) interval() time.Duration { return intervalOf(p.rate) }

// debt is how long a new pacer must wait before its first attempt, so that it needs none of this one's places before they are free.
func (p *pacer) debt(now time.Time) time.Duration {
	wait := time.Duration((1 - p.spacing.TokensAt(now)) * float64(p.interval()))
	for i, place := range p.taken {
		sooner := p.rate.Count - len(p.taken) + i // attempts that do not need this place
		wait = max(wait, place.arrivedBy(now).Add(p.rate.Per).Sub(now)-time.Duration(sooner)*p.interval())
	}
	return wait
}

// free is how many attempts may start now and, if none, how soon that may change.
func (p *pacer) free(now time.Time) (int, time.Duration) {
	for len(p.taken) > 0 {
		if wait := p.taken[0].arrivedBy(now).Add(p.rate.Per).Sub(now); wait <= 0 {
			p.taken = p.taken[1:]
		} else if len(p.taken) >= p.rate.Count {
			return 0, min(wait, longestSleep)
		} else {
			break
		}
	}
	tokens := p.spacing.TokensAt(now)
	wait := min((1-tokens)/p.rate.PerSecond(), longestSleep.Seconds())
	return min(int(tokens), p.rate.Count-len(p.taken)), time.Duration(wait * float64(time.Second))
}

func (p *pacer) take(claims []*attempt, now time.Time) {
	p.spacing.ReserveN(now, len(claims))
	for _, a := range claims {
		a.place = &place{}
		p.taken = append(p.taken, a.place)
	}
}

// arrivedBy is the latest time at which the attempt can have arrived. For one that is not sent yet, it is at least now.
func (p *place) arrivedBy(now time.Time) time.Time {
	latest := now
	if sentAt := p.sentAt.Load(); sentAt != nil {
		latest = sentAt.Add(arrivalAllowance)
	} else if !p.endedAt.IsZero() {
		return p.endedAt
	}
	if !p.endedAt.IsZero() && p.endedAt.Before(latest) {
		return p.endedAt
	}
	return latest
}

// sending and end do nothing for the nil place of a destination with no rate.
func (p *place) sending() {
	if p != nil {
		p.sentAt.Store(new(time.Now()))
	}
}

func (p *place) end() {
	if p != nil {
		p.endedAt = time.Now()
	}
}

// setRate follows the destination's rate, which the dispatcher may be reading for the first time.
func (d *dispatcher) setRate(destination *config.Destination, first bool) {
	r := destination.Rate
	if r.Count == 0 {
		d.pacer = nil
	} else if d.pacer == nil || d.pacer.rate != r {
		// Another node, or this one before a crash, may have sent and left no word. That must not hold a slow rate up for long.
		now := time.Now()
		unsureSince := now
		if first {
			unsureSince = latest(d.began, d.contestedAt)
		}
		start := unsureSince.Add(min(intervalOf(r), time.Second))
		if paced := d.health.paced(destination); !paced.IsZero() {
			start = latest(start, now.Add(paced.Sub(d.store.Now())))
		}
		d.pacer = newPacer(r, start)
	}
}
