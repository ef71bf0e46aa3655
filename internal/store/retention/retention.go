// Package retention drops finished history by age and by size. It never drops an event that is owed anything, or a key.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/clock"
	"github.com/hookonce/hookonce/internal/store/wordindex"
)

const (
	interval  = 500 * time.Millisecond
	batchSize = 256
	// idleRoomCheck is how often room is measured while no event changes. Keys and the disk still can.
	idleRoomCheck = 5 * time.Second
)

var finished = store.ClassesOf(slices.DeleteFunc(slices.Clone(event.Statuses), func(s event.Status) bool { return !s.Finished() })...)

// Keeper applies the storage settings. Run only one, on one node.
type Keeper struct {
	// Routes, if set, gives the routes whose own retention counts.
	Routes func() []*config.Route

	store    *store.Store
	settings func() config.Storage
	steady   clock.Steady

	searches map[string]*search // by route, or one for all under the empty name
	counts   store.Memo[map[string]event.Counts]
	byRoute  store.Memo[map[string]time.Duration]
	trimmed  store.Memo[struct{}]
	roomMade store.Memo[struct{}]
}

// New returns a Keeper that reads the settings anew for each round.
func New(s *store.Store, settings func() config.Storage) *Keeper {
	return &Keeper{store: s, settings: settings, searches: map[string]*search{}}
}

// Run keeps storage within its bounds until ctx ends.
func (k *Keeper) Run(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Storage reports its own failures.
		if err := k.Round(ctx, k.steady.Now(k.store.Now())); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrUnavailable) {
			log.Warn("old events could not be dropped", "error", err)
		}
	}
}

// Round drops what is over the bounds at now. It reads next to nothing while no event changes or expires.
func (k *Keeper) Round(ctx context.Context, now time.Time) error {
	settings := k.settings()
	once := func(done *store.Memo[struct{}], period int64, step func(context.Context, int64) error) error {
		asOf := [...]int64{int64(k.store.Stamp(store.AnyRoute)), settings.MaxSize, period}
		_, err := done.Get("", asOf, func() (struct{}, error) { return struct{}{}, step(ctx, settings.MaxSize) })
		return err
	}
	if err := once(&k.trimmed, 0, k.trimUnchecked); err != nil {
		return err
	}
	if err := k.dropExpired(ctx, now, settings.Retention); err != nil {
		return err
	}
	return once(&k.roomMade, now.UnixNano()/int64(idleRoomCheck), k.makeRoom)
}

func (k *Keeper) readCounts(ctx context.Context) (map[string]event.Counts, error) {
	return k.counts.Get("", k.store.Stamp(store.AnyRoute), func() (map[string]event.Counts, error) { return k.store.Counts(ctx) })
}

// dropNext drops the chosen events of the filter's next page, and moves the filter past it.
func (k *Keeper) dropNext(ctx context.Context, filter *store.Filter, choose func(*event.Event) bool) (more bool, err error) {
	page, err := k.store.Events(ctx, *filter)
	if err != nil || len(page) == 0 {
		return false, err
	}
	more, last := len(page) == filter.Limit, page[len(page)-1].ID
	if page = slices.DeleteFunc(page, func(e *event.Event) bool { return !choose(e) }); len(page) > 0 {
		if err := k.store.Update(func(tx *store.Tx) error { return k.dropUnchanged(tx, page) }); err != nil {
			return false, err
		}
	}
	*filter = filter.Past(last)
	return more, nil
}

// dropUnchanged spares an event that somebody has acted on since it was listed.
func (k *Keeper) dropUnchanged(tx *store.Tx, listed []*event.Event) error {
	ids := make([]event.ID, len(listed))
	for i, seen := range listed {
		ids[i] = seen.ID
	}
	if err := tx.Preload(ids); err != nil {
		return err
	}
	var dropped []event.ID
	for _, seen := range listed {
		e, err := tx.Event(seen.ID)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return err
		case e.Class().Droppable() && e.UpdatedAt.Equal(seen.UpdatedAt) && !slices.ContainsFunc(e.Deliveries, inFlight):
			if err := drop(tx, e); err != nil {
				return err
			}
			dropped = append(dropped, e.ID)
		}
	}
	return wordindex.NoteDropped(k.store, tx, dropped)
}

func inFlight(d event.Delivery) bool { return d.InFlight }
