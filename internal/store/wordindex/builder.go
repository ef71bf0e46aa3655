package wordindex

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	// A round is due once changes have added up to roundWeight, or quietInterval after a smaller one. With no change at all,
	// nothing is read until keepDropped has passed.
	interval      = 3 * time.Second
	roundWeight   = 500
	quietInterval = time.Minute
	// lag keeps the horizon behind the requests that are in progress, which would have to be flagged.
	lag = 2 * time.Second
	// keepDropped is how long a block may keep the words of events that retention has dropped.
	keepDropped = time.Hour
)

var errNotClaimed = errors.New("another builder has worked on the index")

// Builder keeps the index up with the events. One is enough for a store, though a second does no harm.
type Builder struct {
	// BlockEvents is the size of a block, and may be lowered. The newest events wait until they fill one.
	BlockEvents int

	store   *store.Store
	maxSize int64
	words   Words
	claim   string
	pace    pace
}

// NewBuilder returns a builder that indexes the words, in a store of up to maxSize bytes.
func NewBuilder(s *store.Store, maxSize int64, words Words) *Builder {
	return &Builder{BlockEvents: maxBlockEvents, store: s, maxSize: maxSize, words: words, claim: rand.Text()}
}

// Run builds in spare time until ctx ends.
func (b *Builder) Run(ctx context.Context, log *slog.Logger) {
	defer b.store.Watch(b.pace.note)()
	b.pace.window = time.Now()
	var lastRound time.Time
	// Changes are followed by two rounds, since they may have been too new for the first.
	for seen, owed := int64(0), 0; sleep(ctx, interval) == nil; {
		weight, since := b.pace.weight.Load(), time.Since(lastRound)
		if weight-seen >= roundWeight || weight != seen && since >= quietInterval || since >= keepDropped {
			seen, owed = weight, 2
		}
		if owed == 0 {
			continue
		}
		owed, lastRound = owed-1, time.Now()
		switch err := b.Round(ctx); {
		case errors.Is(err, errBusy):
			owed = 1
		case err != nil && ctx.Err() == nil:
			seen, owed = seen-1, 0                     // so that it is tried again after quietInterval
			if !errors.Is(err, store.ErrUnavailable) { // storage reports its own failures
				log.Warn("the search index could not be brought up to date", "error", err)
			}
		}
	}
}

// Round goes through the index once, oldest first. It removes the blocks that are out of date, and builds where there is none.
func (b *Builder) Round(ctx context.Context) error {
	err := (&round{Builder: b}).run(ctx)
	if !errors.Is(err, errNotClaimed) {
		return err
	}
	err = b.store.Update(func(tx *store.Tx) error {
		if err := tx.Require(store.Format3, "the search index"); err != nil {
			return err
		}
		return tx.KV.Put(claimKey(), kv.Entry{Value: []byte(b.claim)})
	})
	if err != nil {
		return err
	}
	return (&round{Builder: b}).run(ctx)
}

func claimKey() kv.Key { return kv.Key{Store: system.SearchState, Name: "builder"} }

// update commits only if no other builder has written since this round began. So the round knows every block that there is.
func (b *Builder) update(fn func(tx *store.Tx) error) error {
	return b.store.Update(func(tx *store.Tx) error {
		if entry, _, err := tx.KV.Get(claimKey()); err != nil {
			return err
		} else if string(entry.Value) != b.claim {
			return errNotClaimed
		}
		return fn(tx)
	})
}

type round struct {
	*Builder
	now    time.Time
	blocks []*block
	draft  *draft // made when first needed
}

func (r *round) run(ctx context.Context) (err error) {
	if r.blocks, err = readBlocks(r.store, event.ID{}); err != nil {
		return err
	}
	if err := r.prune(); err != nil {
		return err
	}
	if err := r.yieldRoom(ctx); err != nil {
		return err
	}
	if r.pace.resumed = time.Now(); r.pace.busy() {
		return errBusy
	}
	from, err := r.mend(ctx)
	if err != nil {
		return err
	}
	return r.extend(ctx, from)
}

// prune removes what must go even while the node is busy. After the clock has jumped back, that is all that lies ahead of it,
// or else every new event would be flagged.
func (r *round) prune() error {
	horizon, err := r.store.Horizon()
	if err != nil {
		return err
	}
	r.now = r.store.Now()
	present := event.FirstID(r.now)
	var kept []*block
	for _, b := range r.blocks {
		outlived := b.dropped > 0 && (b.dropped >= b.events || r.now.Sub(b.builtAt).Abs() > keepDropped)
		if !b.unreadable && !outlived && b.before.Compare(present) <= 0 && b.before.Compare(horizon) <= 0 {
			kept = append(kept, b)
		} else if err := r.update(b.remove); err != nil {
			return err
		}
	}
	if r.blocks = kept; horizon.Compare(present) <= 0 {
		return nil
	}
	return r.update(func(tx *store.Tx) error { return tx.SetHorizon(present) })
}

// mend fills the gaps between blocks, and builds anew those with flags, those that have lost half their events, and small
// ones that can join a neighbour. It returns where the blocks end.
func (r *round) mend(ctx context.Context) (from event.ID, err error) {
	flags, err := readFlags(r.store, from)
	if err != nil {
		return from, err
	}
	worn := func(b *block) bool { return 2*b.dropped > b.events || slices.ContainsFunc(flags, b.covers) }
	for i, b := range r.blocks {
		if !flagsReach(flags, b.before) {
			if flags, err = readFlags(r.store, b.from); err != nil {
				return from, err
			}
		}
		joins := b.from != from || i+1 == len(r.blocks) && b.events == 0
		if i+1 < len(r.blocks) {
			next := r.blocks[i+1]
			joins = joins || next.from != b.before || !next.full || worn(next)
		}
		if worn(b) || !b.full && joins {
			if err = r.update(b.remove); err == nil {
				from, err = r.fill(ctx, from, b.before, false)
			}
		} else {
			_, err = r.fill(ctx, from, b.from, true)
			from = b.before
		}
		if err != nil {
			return from, err
		}
	}
	if len(flags) > 0 {
		err = r.clearFlags(from, event.FirstID(r.now))
	}
	return from, err
}

// extend builds blocks of the newest events, if they fill one.
func (r *round) extend(ctx context.Context, from event.ID) error {
	horizon := event.FirstID(r.now.Add(-lag))
	// The first block ends the way back to an earlier version, which a stranger must not bring about.
	if _, full, err := r.nextEnd(ctx, from, horizon, !from.IsZero()); err != nil || !full {
		return err
	}
	if err := r.checkRoom(ctx); err != nil {
		return err
	}
	err := r.update(func(tx *store.Tx) error {
		if stored, err := r.store.Horizon(); err != nil || stored.Compare(horizon) >= 0 {
			return err
		}
		return tx.SetHorizon(horizon)
	})
	if err == nil {
		err = r.store.AwaitHorizon(ctx)
	}
	if r.pace.resumed = time.Now(); err == nil {
		_, err = r.fill(ctx, from, horizon, false)
	}
	return err
}
