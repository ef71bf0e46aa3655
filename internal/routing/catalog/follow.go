package catalog

import (
	"context"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
)

const (
	// FollowedWithin is how long after a save another node may still run the version before.
	FollowedWithin = 2 * time.Second

	retryEvery = 500 * time.Millisecond
	// betweenLooks bounds what a flood of requests for unknown routes costs the store.
	betweenLooks = 20 * time.Millisecond
)

// Follow takes up other nodes' changes until ctx ends. While there are none, it reads nothing.
func (c *Catalog) Follow(ctx context.Context) {
	defer c.store.Watch(func(n store.Notice) {
		if n.OfStore(system.RouteChanges) {
			c.lookSoon()
		}
	})()
	c.lookSoon()
	for failing := false; ; time.Sleep(betweenLooks) {
		var retry <-chan time.Time
		if failing {
			retry = time.After(retryEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-c.hurry:
		}
		looked := c.nextLook.Swap(new(make(chan struct{})))
		err := c.Sync()
		close(*looked)
		if err != nil && !failing {
			c.options.Log.Warn("cannot look for changes to the stored routes; those last read stay in force", "error", err)
		}
		failing = err != nil
	}
}

// CatchUp waits for Follow to take up what other nodes have saved so far, but not for a store that does not answer.
// All who wait share one read.
func (c *Catalog) CatchUp() {
	if !c.store.Shared() {
		return
	}
	looked := *c.nextLook.Load()
	c.lookSoon()
	select {
	case <-looked:
	case <-time.After(FollowedWithin):
	}
}

func (c *Catalog) lookSoon() {
	select {
	case c.hurry <- struct{}{}:
	default:
	}
}
