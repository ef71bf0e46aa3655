package dispatch_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/egress/dispatch"
	. "github.com/hookonce/hookonce/internal/egress/dispatch/dispatchtest"
	"github.com/hookonce/hookonce/internal/egress/transport"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/kv"
)

// atRest starts a node of a shared store, lets it make its first attempt, and returns once it has given up the queue's lease.
func atRest(t *testing.T, r *Rig, status int, bodies ...string) (ids []event.ID, stop func()) {
	t.Parallel()
	r.Backend.AsShared = true
	r.Answer(status)
	for _, body := range bodies {
		ids = append(ids, r.Post(body))
	}
	stop = r.Start()
	r.AwaitCalls(1)
	r.Until("the queue to rest", func() bool {
		taken, err := lease.Taken(r.Store, "queue/"+Route+"/default")
		require.NoError(t, err)
		return !taken
	})
	r.Answer(200)
	return ids, stop
}

func TestARestingQueueWakesForANewEvent(t *testing.T) {
	r := New(t, "forward: URL")
	atRest(t, r, 200, "a")
	r.Await(r.Post("b"), event.Delivered)
}

func TestARestingQueueWakesWhenItsBackoffEndsOrIsCutShort(t *testing.T) {
	for name, end := range map[string]func(*Rig){
		"its time":            func(r *Rig) { r.Backend.Jump(3 * time.Hour) },
		"a jump back":         func(r *Rig) { r.Backend.Jump(-time.Minute) },
		"try now":             func(r *Rig) { assert.NoError(t, r.TryNow(Route, "")) },
		"a new URL":           func(r *Rig) { r.Configure("forward: {url: URL/new, retry: {initial: 1h, max: 9h}}") },
		"a lower longest one": func(r *Rig) { r.Configure("forward: {url: URL, retry: {initial: 1s, max: 1s}}") },
	} {
		t.Run(name, func(t *testing.T) {
			r := New(t, "forward: {url: URL, retry: {initial: 1h, max: 9h}}")
			ids, _ := atRest(t, r, 503, "a")
			end(r)
			r.Await(ids[0], event.Delivered)
		})
	}
}

func TestASlowRateHoldsOnTheNodeThatWakesTheQueue(t *testing.T) {
	r := New(t, "forward: {url: URL, rate: 1/h}")
	ids, stop := atRest(t, r, 200, "a", "b")
	stop()
	Background(t, dispatch.New(r.Options).Run)
	r.Backend.Jump(50 * time.Minute)
	assert.Never(t, func() bool { return len(r.Calls()) > 1 }, 1500*time.Millisecond, 50*time.Millisecond)
	r.Backend.Jump(10 * time.Minute)
	r.Await(ids[1], event.Delivered)
}

func TestAnotherNodesConnectorCountsWhileItsQueuesRest(t *testing.T) {
	t.Parallel()
	r := New(t, "forward: {url: URL, via: office}")
	r.Backend.AsShared = true
	office := &link{}
	office.up.Store(true)
	r.Options.Via = func(string) transport.Transport { return office }
	stop := Background(t, dispatch.New(r.Options).Run)
	r.Until("the connector to be known", func() bool { return !r.State().Unavailable })
	stop()
	assert.True(t, r.State().Unavailable)
}

func TestAQueueWithRetriesStaysOnOneNodeWhileTheirSettingsDiffer(t *testing.T) {
	t.Parallel()
	r := New(t, "forward: {url: URL/old, retry: {initial: 1h, max: 9h}}")
	r.Backend.AsShared = true
	r.Answer(503)
	r.Options.NodesAgree = func() bool { return false }
	other := r.Options
	other.Routes = &routing.Live{}
	other.Routes.Store(r.Options.Routes.Load())
	r.Configure("forward: {url: URL/new, retry: {initial: 1h, max: 9h}}")
	Background(t, dispatch.New(r.Options).Run)
	Background(t, dispatch.New(other).Run)
	r.AwaitBackoff(r.Post("a"), 1)
	assert.Never(t, func() bool { return len(r.Calls()) > 1 }, lease.RetryEvery*3/2, 50*time.Millisecond)
}

// damaged cannot read the state of the destination "state", nor the queue of the destination "queue".
type damaged struct{ store.Backend }

func (b damaged) Entry(key kv.Key) (kv.Entry, bool, error) {
	if key.Name == Route+"/state" {
		return kv.Entry{}, false, store.ErrDamaged
	}
	return b.Backend.Entry(key)
}

func (b damaged) Fronts(ctx context.Context, routes []string) ([]store.Front, error) {
	fronts, _ := b.Backend.Fronts(ctx, routes)
	return slices.DeleteFunc(fronts, func(f store.Front) bool { return f.Destination == "queue" }), store.ErrDamaged
}

func TestDamageToOneQueueHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := New(t, "forward: [{name: state, url: URL/state}, {name: queue, url: URL/queue}, {name: whole, url: URL/whole}]")
	r.Post("a")
	r.Options.Store = store.New(damaged{r.Backend})
	Background(t, dispatch.New(r.Options).Run)
	r.AwaitCalls(1)
	assert.Equal(t, "/whole", r.Calls()[0].Path)
}
