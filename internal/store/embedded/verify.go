package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv/boltkv"
	"github.com/hookonce/hookonce/kv/runs"
)

const maxProblems = 50

// Findings are what Verify found.
type Findings struct {
	Events   int64
	Keys     int64
	Bytes    int64
	Faults   int64
	Problems []string // the first of the faults
}

// Verify reads everything that is stored, and checks each checksum, the index's structure, and that its counts and lists
// agree with its events. An error means that it could not finish; damage is in the findings.
func (b *Backend) Verify(ctx context.Context, progress Progress) (Findings, error) {
	v := verifier{ctx: ctx, backend: b, progress: progress, Findings: Findings{Problems: []string{}}}
	if err := b.withSnapshot(false, func(s *snapshot) error { v.snapshot = s; return v.run() }); err != nil {
		return v.Findings, err
	}
	routes, _ := b.Counts(ctx) // never fails
	for _, counts := range routes {
		for _, n := range counts {
			v.Events += n
		}
	}
	stores, _ := b.Stores(ctx) // nor does this
	for _, s := range stores {
		if !system.IsSearch(s.Store) {
			v.Keys += s.Keys
		}
	}
	return v.Findings, nil
}

type verifier struct {
	*snapshot
	Findings
	ctx      context.Context
	backend  *Backend
	progress Progress
	done     int64
	total    int64
}

func (v *verifier) fault(err error) {
	if err == nil || v.ctx.Err() != nil {
		return
	}
	if errors.Is(err, errIndexDamaged) {
		_ = v.engine.index.damage.keep(&v.engine.index.damage.entry, err) // no commit or delivery has met it yet
	}
	if v.Faults++; len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, err.Error())
	}
}

func (v *verifier) disagree(what string, args ...any) {
	v.fault(fmt.Errorf("%w: %s disagrees with the events", errIndexDamaged, fmt.Sprintf(what, args...)))
}

// advance counts bytes read, and returns an error when it is time to stop.
func (v *verifier) advance(bytes int) error {
	const step = 1 << 20
	before := v.done
	if v.done += int64(bytes); before/step == v.done/step {
		return nil
	}
	v.progress(min(v.done, v.total), v.total)
	return v.ctx.Err()
}

func (v *verifier) run() error {
	v.Bytes = v.tx.Size()
	for _, segment := range v.segments {
		v.Bytes += segment.Size
	}
	v.engine.mu.Lock()
	v.total = v.Bytes + v.engine.totals.livePayloadBytes()
	v.engine.mu.Unlock()
	v.progress(0, v.total)

	v.fault(guard(v.checkKeys))
	v.fault(guard(v.checkEvents))
	v.fault(guard(func() error { return v.tx.ForEach(func(_ []byte, b *bbolt.Bucket) error { b.Stats(); return nil }) }))
	// Check runs in a goroutine of its own, where a memory fault would end the process, so every page is tried first.
	if v.Faults == 0 && v.ctx.Err() == nil {
		for err := range v.tx.Check() {
			v.fault(fmt.Errorf("%w: %w", errIndexDamaged, err))
		}
	}
	for i, segment := range v.segments {
		v.fault(v.checkSegment(segment, i == len(v.segments)-1))
	}
	if v.engine.replaced.Load() {
		return errReplaced
	}
	return v.ctx.Err()
}

func (v *verifier) checkSegment(segment journal.Segment, newest bool) error {
	j := v.engine.journal
	err := journal.Check(j.FS, j.Dir, segment, newest, func(record []byte, at journal.Position) error {
		if err := eachOperation(record, len(record), at, func(operation, blobRef) error { return nil }); err != nil {
			return err
		}
		return v.advance(len(record))
	})
	if err != nil {
		v.backend.upkeep.Lock() // the cleaner may be in the middle of deleting it
		defer v.backend.upkeep.Unlock()
		if !slices.ContainsFunc(j.Segments(), func(file journal.Segment) bool { return file.Number == segment.Number }) {
			return nil
		}
	}
	return err
}

func (v *verifier) checkKeys() error {
	stores := boltkv.Stores(v.tx)
	return stores.ForEachBucket(func(name []byte) error {
		bucket, count := stores.Bucket(name), uint64(0)
		for key, stored := range (runs.Table{Bucket: bucket}).From(nil) {
			count++
			if _, err := boltkv.Unseal(key, stored); err != nil {
				v.fault(fmt.Errorf("%w: the key %.100q of the store %.100q fails its checksum", errIndexDamaged, key, name))
			}
			if err := v.advance(len(key) + len(stored)); err != nil {
				return err
			}
		}
		if count != bucket.Sequence() {
			v.fault(fmt.Errorf("%w: the store %.100q has %d keys and should have %d", errIndexDamaged, name, count, bucket.Sequence()))
		}
		return nil
	})
}
