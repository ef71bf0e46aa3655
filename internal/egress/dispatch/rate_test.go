package dispatch

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/config"
)

// Attempts are held up before they are sent, on their way and in the workflow, and now and then the queue changes hands.
// The clock is the test's own.
func TestNoPeriodAtTheDestinationHoldsMoreThanTheRate(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	for _, c := range []struct {
		rate               config.Rate
		disk, way, working time.Duration
		share              float64 // of the rate, that must be reached
	}{
		{config.Rate{Count: 5, Per: time.Second}, time.Millisecond, time.Millisecond, 10 * time.Millisecond, 0.97},
		{config.Rate{Count: 5, Per: time.Second}, 700 * time.Millisecond, 400 * time.Millisecond, 50 * time.Millisecond, 0.5},
		{config.Rate{Count: 30, Per: time.Second}, 20 * time.Millisecond, 80 * time.Millisecond, 5 * time.Second, 0.6},
		{config.Rate{Count: 100, Per: time.Minute}, time.Second, 400 * time.Millisecond, 5 * time.Second, 0.95},
	} {
		type flight struct {
			*place
			sent, ended time.Time
		}
		start := time.Now()
		p := newPacer(c.rate, start)
		var quiet time.Time // until then the queue does not change hands
		var flights []flight
		var arrivals []time.Time
		for now := start; len(arrivals) < 5*c.rate.Count+100; now = now.Add(time.Millisecond) {
			flights = slices.DeleteFunc(flights, func(f flight) bool {
				if !now.Before(f.sent) {
					f.sentAt.Store(&f.sent)
				}
				if !now.Before(f.ended) {
					f.endedAt = now
				}
				return !f.endedAt.IsZero()
			})
			if len(flights) == 0 && !now.Before(quiet) && random.IntN(50) == 0 {
				quiet = now.Add(c.rate.Per)
				p = newPacer(c.rate, now.Add(p.debt(now)))
			}
			for free, _ := p.free(now); free > 0; free-- {
				a := &attempt{}
				p.take([]*attempt{a}, now)
				sent := now.Add(upTo(c.disk))
				arrived := sent.Add(upTo(c.way))
				arrivals, flights = append(arrivals, arrived), append(flights, flight{a.place, sent, arrived.Add(upTo(c.working))})
			}
		}
		slices.SortFunc(arrivals, time.Time.Compare)
		for i, at := range arrivals[c.rate.Count:] {
			require.GreaterOrEqual(t, at.Sub(arrivals[i]), c.rate.Per, "%+v", c)
		}
		reached := float64(len(arrivals)) / arrivals[len(arrivals)-1].Sub(start).Seconds()
		assert.Greater(t, reached/c.rate.PerSecond(), c.share, "%+v", c)
	}
}
