package wordindex

import (
	"context"
	"errors"
	"slices"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

const eventsPerRead = 512

func rangeOf(from, before event.ID) store.Filter {
	return store.Filter{From: from, Before: before, Oldest: true, Limit: eventsPerRead}
}

// fill builds blocks in a range below the horizon that has none, and returns how far it came. Unless it must go to the end, it
// leaves the events that would not fill a block.
func (r *round) fill(ctx context.Context, from, before event.ID, toEnd bool) (event.ID, error) {
	for from.Compare(before) < 0 {
		if err := r.checkRoom(ctx); err != nil {
			return from, err
		}
		end, full, err := r.nextEnd(ctx, from, before, true)
		if err != nil || !full && !toEnd {
			return from, err
		}
		if from, err = r.build(ctx, from, end, full); err != nil {
			return from, err
		}
	}
	return from, nil
}

// nextEnd returns where a block would end that starts at from, going by the events' number and size. Unless all is set,
// requests that anybody can send do not count.
func (r *round) nextEnd(ctx context.Context, from, before event.ID, all bool) (end event.ID, full bool, err error) {
	if from.Compare(before) >= 0 {
		return before, false, nil
	}
	events, size := 0, 0
	isFull := func() bool { return events >= r.BlockEvents || size >= blockBytes }
	for e, err := range r.store.Scan(ctx, rangeOf(from, before)) {
		if err == nil {
			err = r.pace.giveWay(ctx)
		}
		if err != nil {
			return end, false, err
		}
		if isFull() {
			return e.ID, true, nil
		}
		if all || !e.Unchecked && e.Class() != event.Unauthorized {
			events, size = events+1, size+e.BodySize
		}
	}
	return before, isFull(), nil
}

// build makes a block of the start of a range, and returns where it ends. If an event changes meanwhile, the block is left
// for the next round: it might hold words that have just been erased.
func (r *round) build(ctx context.Context, from, before event.ID, full bool) (end event.ID, err error) {
	if err := r.clearFlags(from, before); err != nil {
		return from, err
	}
	if r.draft == nil {
		r.draft = &draft{}
	}
	d := r.draft
	d.begin(from)
	d.before, d.full, d.builtAt = before, full, r.store.Now()
	if err := r.readEvents(ctx, d); err != nil {
		return from, err
	}
	entries := map[kv.Key]kv.Entry{}
	for name, data := range d.pages() {
		key := d.pageKey(name)
		entries[key] = seal(key.Name, d.salt, data)
	}
	err = r.update(func(tx *store.Tx) error {
		if flags, err := tx.KV.List(flagsFrom(from, 1)); err != nil || len(flags) > 0 && flags[0].Name < d.before.String() {
			return err
		}
		for key, entry := range entries {
			if err := tx.KV.Put(key, entry); err != nil {
				return err
			}
		}
		return d.putHeader(tx)
	})
	if err != nil {
		return from, err
	}
	return d.before, r.recount(ctx, d)
}

func (r *round) readEvents(ctx context.Context, d *draft) error {
	// take reports whether the block goes on.
	take := func(e *event.Event, payload *event.Payload) bool {
		if d.events == maxBlockEvents || len(d.postings) >= blockPostings {
			d.before, d.full = e.ID, true
			return false
		}
		d.add(e, payload, r.words)
		return true
	}
	rest := rangeOf(d.from, d.before)
	for stored, err := range r.store.ScanWithPayloads(ctx, rest) {
		if err != nil {
			return r.readEachAlone(ctx, rest, take)
		}
		if err := r.pace.giveWay(ctx); err != nil || !take(stored.Event, stored.Payload) {
			return err
		}
		rest = rest.Past(stored.Event.ID)
	}
	return nil
}

// readEachAlone takes an event whose payload is damaged without it, so that only the searches which come to it fail.
func (r *round) readEachAlone(ctx context.Context, filter store.Filter, take func(*event.Event, *event.Payload) bool) error {
	for e, err := range r.store.Scan(ctx, filter) {
		if err != nil {
			return err
		}
		payload, err := r.store.Payload(e.ID)
		if errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		if err := r.pace.giveWay(ctx); err != nil || !take(e, payload) {
			return err
		}
	}
	return nil
}

// recount notes the events that were dropped while the block was not there to count them.
func (r *round) recount(ctx context.Context, d *draft) error {
	dropped := d.events
	for e, err := range r.store.Scan(ctx, rangeOf(d.from, d.before)) {
		if err != nil {
			return err
		}
		if _, listed := slices.BinarySearchFunc(d.ids, e.ID, event.ID.Compare); listed {
			dropped--
		}
	}
	if dropped == 0 {
		return nil
	}
	return r.update(func(tx *store.Tx) error { return d.addDropped(tx, dropped) })
}

// clearFlags is for a range that has no block.
func (r *round) clearFlags(from, before event.ID) (err error) {
	const batch = 200
	for deleted := batch; deleted == batch && err == nil; {
		err = r.update(func(tx *store.Tx) (err error) {
			deleted, err = deleteUpTo(tx, flagsFrom(from, batch), before.String())
			return err
		})
	}
	return err
}
