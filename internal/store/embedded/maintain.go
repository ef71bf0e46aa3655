package embedded

import (
	"cmp"
	"context"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv/boltkv"
)

const (
	maintenanceInterval = time.Second
	// maxLayerAge frees the memory of a quiet store, and lets its expired keys be swept.
	maxLayerAge = 15 * time.Second
	// maxRetryPause is the longest wait between tries at a disk that keeps failing.
	maxRetryPause = 5 * time.Second
	// minPause keeps a stream of requests for maintenance from spinning.
	minPause = 10 * time.Millisecond
)

func (b *Backend) maintainUntil(ctx context.Context) {
	ticker := time.NewTicker(maintenanceInterval)
	defer ticker.Stop()
	for pause := minPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-b.nudge:
		}
		if err := b.Maintain(); err != nil {
			b.options.Log.Error("storage failed; senders get 503 until it is back", "error", err)
			pause = min(4*pause, maxRetryPause)
		} else {
			pause = max(pause/2, minPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// Maintain does one bounded round of what is due: recovering from a failure, checkpointing, sweeping and cleaning.
func (b *Backend) Maintain() error {
	if b.damage.toPages() != nil {
		return nil // the index stays as it is for salvage, and the journal whole
	}
	return b.withUpkeep(func(e *engine, now time.Time) error {
		if err := e.renewFilter(); err != nil {
			return err
		}
		if e.checkpointDue() {
			if err := e.checkpoint(now); err != nil {
				return err
			}
		}
		if err := e.sweep(now); err != nil {
			return err
		}
		if err := e.clean(now, &b.pins); err != nil {
			return err
		}
		if err := b.scrub(e, now); err != nil {
			return err
		}
		return b.compactIfOversized(e, now)
	})
}

// Checkpoint folds everything committed so far into the index.
func (b *Backend) Checkpoint() error { return b.withUpkeep((*engine).checkpoint) }

// withUpkeep runs work that writes the index. After any failure the state of the files is unknown, so the engine is given up.
func (b *Backend) withUpkeep(work func(e *engine, now time.Time) error) (err error) {
	b.upkeep.Lock()
	defer b.upkeep.Unlock()
	if b.closed {
		return unavailable(errClosed)
	}
	e := b.engine.Load()
	// The engine is kept while its files are away, since whatever has their names now is not ours to open.
	if err := cmp.Or(e.checkInPlace(), e.checkSegments()); err != nil {
		e.fail(err)
		return err
	}
	if cause := e.failure(); cause != nil {
		if e, err = b.rebuild(); err != nil {
			return unavailable(err)
		}
		b.options.Log.Warn("storage was read again from disk after a failure", "failure", cause)
	}
	if err := work(e, b.deletionTime()); err != nil {
		e.fail(err)
		return unavailable(err)
	}
	return nil
}

// rebuild replaces an engine that has stopped taking commits with one built from what is known to be on disk.
func (b *Backend) rebuild() (*engine, error) {
	old := b.engine.Load()
	old.replaced.Store(true)
	_ = old.close() // it reports the failure that led here
	e, err := openEngine(&b.options, b.nudge, &b.damage, old.journal.Synced())
	if err != nil {
		return nil, err
	}
	b.engine.Store(e)
	if tell := b.tell.Load(); tell != nil {
		(*tell)(store.Anything)
	}
	return e, nil
}

// Follow implements store.Feed: a rebuild takes back the commits that did not reach the disk.
func (b *Backend) Follow(tell func(name string)) { b.tell.Store(&tell) }

// CatchUp implements store.Feed.
func (b *Backend) CatchUp(context.Context) error { return nil }

func (e *engine) checkpointDue() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.measureRoom()
	active := e.layers[0]
	age := time.Since(active.started)
	return active.journalBytes > 0 &&
		(e.fullness() >= 1 || age >= maxLayerAge || e.room.bytes <= 0 && age >= maintenanceInterval)
}

func (e *engine) sweep(now time.Time) error {
	swept, err := boltkv.Sweep(e.index.view, e.keyWriter(), now)
	if err != nil || !swept {
		return err
	}
	e.askForMaintenance()
	return e.remeasureIndex()
}

func (e *engine) remeasureIndex() error {
	used, keyCounts, err := e.measureIndex()
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.folded.usedBytes, e.folded.keyCounts = used, keyCounts
	return nil
}
