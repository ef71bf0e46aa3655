package embedded

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/kv/boltkv"
)

const (
	// packedShare is the live share, in percent, from which Compact leaves a segment alone.
	packedShare = 95
	// compactionSlack is how many layers' worth of commits may gather while the index is copied. Then the copy is given up,
	// well before commits would have to wait.
	compactionSlack = 4
	// compactionPause is the least time between compactions that nobody asked for.
	compactionPause = time.Minute
)

// Compaction is the bytes that the files took before and after Compact.
type Compaction struct{ IndexBefore, IndexAfter, JournalBefore, JournalAfter int64 }

// journalBytes leaves out the zeros that are laid ahead of the next batch.
func (e *engine) journalBytes() (size int64) {
	for _, file := range e.journal.Durable() {
		size += file.Size
	}
	return size
}

// Compact gives back the room of dropped events and expired keys, while commits go on.
func (b *Backend) Compact(ctx context.Context, progress Progress) (Compaction, error) {
	if !b.longJob.TryLock() {
		return Compaction{}, errLongJobRunning
	}
	defer b.longJob.Unlock()
	e := b.engine.Load()
	result, files := Compaction{IndexBefore: e.index.fileBytes(), JournalBefore: e.journalBytes()}, e.journal.Segments()
	done, total := int64(0), result.JournalBefore+result.IndexBefore
	for _, file := range files {
		progress(done, total)
		if err := ctx.Err(); err != nil {
			return result, err
		}
		if err := b.withUpkeep(func(e *engine, now time.Time) error { return e.pack(file, now) }); err != nil {
			return result, err
		}
		done += file.Size
	}
	var declined error
	err := b.withUpkeep(func(e *engine, now time.Time) (err error) {
		declined, err = e.compactIndex(ctx, now, func(copied int64) { progress(min(done+copied, total), total) })
		result.IndexAfter, result.JournalAfter = e.index.fileBytes(), e.journalBytes()
		return err
	})
	return result, cmp.Or(err, declined)
}

// pack retires a segment unless it is nearly all live. It does the checkpoint that it may be holding up.
func (e *engine) pack(file journal.Segment, now time.Time) error {
	if e.checkpointDue() {
		if err := e.checkpoint(now); err != nil {
			return err
		}
	}
	files := e.journal.Durable()
	at := slices.IndexFunc(files, func(other journal.Segment) bool { return other.Number == file.Number })
	if at < 0 {
		return nil
	}
	e.mu.Lock()
	use := *e.totals.segment(file.Number)
	e.mu.Unlock()
	if use.share(files[at]) >= packedShare && !use.dropped {
		return nil
	}
	return e.retire(file.Number, now)
}

// compactIfOversized keeps the index's free pages, which bbolt never gives back, from taking the folder past MaxSize or
// filling the disk.
func (b *Backend) compactIfOversized(e *engine, now time.Time) error {
	indexBytes := e.index.fileBytes()
	e.mu.Lock()
	spare, full := indexBytes-e.folded.usedBytes, e.room.bytes <= 0
	e.mu.Unlock()
	oversized := full || indexBytes+e.journal.Size() > e.options.MaxSize
	if !oversized || spare < 2*e.options.SegmentSize || time.Since(b.compactedAt) < compactionPause || !b.longJob.TryLock() {
		return nil
	}
	defer b.longJob.Unlock()
	b.compactedAt = time.Now()
	declined, err := e.compactIndex(b.running, now, func(int64) {})
	if declined != nil && b.running.Err() == nil {
		e.options.Log.Warn("the index could not be compacted", "error", declined)
	}
	return err
}

// compactIndex replaces the index with a packed copy. The caller holds Backend.upkeep and Backend.longJob. A failure to make
// the copy leaves the engine as it was, and is returned as declined.
func (e *engine) compactIndex(ctx context.Context, now time.Time, progress func(copied int64)) (declined, err error) {
	e.setCompacting(true)
	defer e.setCompacting(false)
	if err := e.checkpoint(now); err != nil {
		return nil, err
	}
	for more := true; more; {
		if more, err = boltkv.Sweep(e.index.view, e.keyWriter(), now); err != nil {
			return nil, err
		}
		more = more && ctx.Err() == nil && e.checkSlack() == nil
	}
	scratch := e.options.path(scratchFile)
	defer os.Remove(scratch)
	if err := e.remeasureIndex(); err != nil {
		return nil, err
	}
	if declined = e.options.checkFreeFor(e.folded.usedBytes); declined == nil {
		declined = e.options.FS.Commit(scratch, func() error {
			return e.copyIndex(scratch, func(copied int64) error {
				progress(copied)
				return cmp.Or(ctx.Err(), e.checkSlack())
			})
		})
	}
	if declined == nil {
		if err := e.options.FS.SyncDir(e.options.Dir); err != nil {
			return nil, err
		}
		if err := e.index.replace(scratch); err != nil {
			return nil, err
		}
		if err := cmp.Or(e.options.FS.SyncDir(e.options.Dir), e.remeasureIndex()); err != nil {
			return nil, err
		}
	}
	return declined, e.checkpoint(now)
}

func (e *engine) setCompacting(on bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.compacting = on
}

func (e *engine) checkSlack() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fullness() >= compactionSlack && !e.options.Manual {
		return fmt.Errorf("%w: requests arrive too fast to copy the index beside them; try again at a quieter time", ErrDeclined)
	}
	return nil
}
