package wordindex

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

func TestTheBuilderRestsUnderTrafficAndStopsUnderLoad(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p := &pace{window: time.Now()}
		restAfter := func(events, bodySize int) (time.Duration, error) {
			for range events {
				p.note(store.Notice{Name: "orders", Event: &event.Event{BodySize: bodySize}})
			}
			p.resumed = time.Now()
			time.Sleep(stint)
			began := time.Now()
			err := p.giveWay(t.Context())
			return time.Since(began), err
		}
		rest, err := restAfter(0, 0)
		require.NoError(t, err)
		assert.Zero(t, rest)

		rest, err = restAfter(100, 2500)
		require.NoError(t, err)
		assert.Equal(t, restFactor*stint, rest)

		_, err = restAfter(100, 250_000)
		require.ErrorIs(t, err, errBusy)

		time.Sleep(time.Minute)
		_, err = restAfter(0, 0)
		require.NoError(t, err)
	})
}
