package embedded

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/kv/boltkv"
)

// scrubRest is how many times as long as its last copy took the index waits before it is copied for another erasure.
const scrubRest = 10

// leftovers is the work that remains before nothing of an erased event is on disk. Its payloads' segments are known at
// once. But earlier copies of its row, which hold the destinations' answers, may be in any segment, and in the index's
// free pages.
type leftovers struct {
	from, through uint32 // the segments that are still to be read for such rows; through is zero when none is
	inIndex       bool

	erasures int // tells whether another came while the lock was not held; not saved
}

func (l *leftovers) fields(c *wire.Codec) {
	wire.Int(c, &l.from)
	wire.Int(c, &l.through)
	c.Flags(&l.inIndex)
}

func (l *leftovers) noteErasure(at journal.Position) {
	*l = leftovers{through: at.Segment, inIndex: true, erasures: l.erasures + 1}
}

func (e *engine) leftovers() leftovers {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.totals.leftovers
}

// scrub does one bounded round of that work. The caller holds Backend.upkeep.
func (b *Backend) scrub(e *engine, now time.Time) error {
	for start := time.Now(); e.leftovers().through != 0; {
		if time.Since(start) > cleanBudget {
			e.askForMaintenance()
			return nil
		}
		if err := e.inspectNextSegment(); err != nil {
			return err
		}
	}
	if !e.leftovers().inIndex || time.Now().Before(b.nextIndexScrub) || !b.longJob.TryLock() {
		return nil
	}
	defer b.longJob.Unlock()
	started := time.Now()
	declined, err := e.scrubIndex(b.running, now)
	if declined != nil && b.running.Err() == nil {
		b.nextIndexScrub = started.Add(compactionPause)
		e.options.Log.Warn("what was erased is still in the index's free pages; this will be tried again", "error", declined)
	} else if !e.options.Manual {
		b.nextIndexScrub = started.Add(scrubRest * time.Since(started))
	}
	return err
}

// scrubAll does all of it. The caller holds Backend.upkeep and Backend.longJob.
func (e *engine) scrubAll(ctx context.Context, now time.Time) error {
	for e.leftovers().through != 0 {
		if err := e.inspectNextSegment(); err != nil {
			return err
		}
	}
	for _, file := range e.journal.Segments() {
		e.mu.Lock()
		scrub := e.totals.segment(file.Number).scrub
		e.mu.Unlock()
		if scrub {
			if err := e.retire(file.Number, now); err != nil {
				return err
			}
		}
	}
	_, err := e.scrubIndex(ctx, now) // if it is declined, the duty stays in the index and so in any copy of it
	return err
}

func (e *engine) scrubIndex(ctx context.Context, now time.Time) (declined, err error) {
	before := e.leftovers()
	if !before.inIndex {
		return nil, nil
	}
	if declined, err = e.compactIndex(ctx, now, func(int64) {}); declined != nil || err != nil {
		return declined, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.totals.leftovers.inIndex = e.totals.leftovers.erasures != before.erasures
	return nil, nil
}

// inspectNextSegment marks a segment for the cleaner if it holds an earlier row of an erased event, or a page that has left
// the search index, which can have its words.
func (e *engine) inspectNextSegment() error {
	before := e.leftovers()
	if err := e.journal.Latest().Wait(); err != nil {
		return err
	}
	files := e.journal.Durable()
	at := slices.IndexFunc(files, func(file journal.Segment) bool { return file.Number >= before.from })
	found := at >= 0 && files[at].Number <= before.through
	holds := found && e.holdsLeftover(files[at])

	e.mu.Lock()
	defer e.mu.Unlock()
	if holds {
		e.totals.segment(files[at].Number).release(true)
	}
	switch left := &e.totals.leftovers; {
	case left.erasures != before.erasures: // it starts over
	case found:
		left.from = files[at].Number + 1
	default:
		left.from, left.through = 0, 0
	}
	return nil
}

// stillHolds reports whether a key has the value of an encoded entry.
func (e *engine) stillHolds(key kv.Key, encoded []byte) bool {
	written, _ := boltkv.Decode(encoded)
	now, found, _ := e.entry(key)
	return found && bytes.Equal(now.Value, written.Value)
}

// holdsLeftover errs towards yes, since rewriting a segment is harmless.
func (e *engine) holdsLeftover(file journal.Segment) bool {
	found := errors.New("a leftover")
	check := func(op operation, _ blobRef) error {
		if op.kind == opKey && op.key.Store == system.SearchPages && len(op.value) > 0 && !e.stillHolds(op.key, op.value) {
			return found
		}
		if op.kind != opEvent || !op.existed { // an event's first row goes with its payload
			return nil
		}
		now, err := e.row(op.id)
		if errors.Is(err, store.ErrNotFound) || err == nil && bytes.Equal(now[rowHeaderSize:], op.value[rowHeaderSize:]) {
			return nil
		} else if err != nil {
			return err
		}
		if stored, err := now.event(op.id); err != nil || stored.Erased {
			return found
		}
		return nil
	}
	start := journal.Position{Segment: file.Number, Offset: journal.Start.Offset}
	_, err := journal.ScanSegment(e.options.FS, e.journal.Dir, start, file.Size, func(data []byte, at journal.Position) error {
		return eachOperation(data, len(data), at, check)
	})
	return err != nil
}
