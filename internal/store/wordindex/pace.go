package wordindex

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
)

const (
	// A change to an event weighs one, and one more for each weightBytes of its body. A node is busy at busyWeight a second,
	// which is a few hundred ordinary events taken and delivered.
	weightBytes = 2 << 10
	busyWeight  = 3000
	// otherNodeWeight is a guess for the changes behind one notice from another node.
	otherNodeWeight = 10

	// While anything else happens, the builder rests restFactor times as long as it works, after each stint.
	stint      = 3 * time.Millisecond
	restFactor = 4
	maxRest    = time.Second
)

var errBusy = errors.New("the node is busy")

// pace keeps the builder to spare time.
type pace struct {
	weight atomic.Int64 // of all changes so far

	window      time.Time // when the present one began; it lasts a second or more
	windowStart int64
	lastRate    float64 // in the window before
	resumed     time.Time
}

func (p *pace) note(notice store.Notice) {
	if notice.Event != nil {
		p.weight.Add(1 + int64(notice.Event.BodySize/weightBytes))
	} else if notice.OfRoutes() || notice.OfStore(system.SearchFlags) {
		p.weight.Add(otherNodeWeight)
	}
}

// rate is the weight of changes in a second, lately.
func (p *pace) rate() float64 {
	weight, age := p.weight.Load(), time.Since(p.window)
	rate := float64(weight-p.windowStart) / max(age.Seconds(), 1)
	if age >= time.Second {
		p.window, p.windowStart, p.lastRate = time.Now(), weight, rate
	}
	return max(rate, p.lastRate)
}

func (p *pace) busy() bool { return p.rate() >= busyWeight }

// giveWay comes between small steps of work, and rests if that is due.
func (p *pace) giveWay(ctx context.Context) (err error) {
	worked := time.Since(p.resumed)
	switch {
	case worked < stint:
		return nil
	case p.busy():
		return errBusy
	case p.rate() > 0:
		err = sleep(ctx, min(restFactor*worked, maxRest))
	default:
		err = ctx.Err()
	}
	p.resumed = time.Now()
	return err
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err()
}
