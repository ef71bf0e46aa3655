// Package embedded is the default store.Backend: a journal and a bbolt index in one folder.
//
// A commit is one journal record, applied at once to a layer in memory. A checkpoint folds the layer into bbolt with the
// journal position that it reaches; start-up replays the journal from there. Payloads stay in the journal, whose segments
// are deleted once nothing in them is needed.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/clock"
	"github.com/hookonce/hookonce/internal/store/embedded/disk"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/kv"
)

const (
	defaultMaxSize = 10 << 30
	// defaultLayerSize holds about 100,000 events with a key each. Larger layers fold more cheaply and replay more slowly.
	defaultLayerSize = 32 << 20
)

// Options configure a backend. Only Dir is required.
type Options struct {
	Dir     string
	MaxSize int64
	Log     *slog.Logger
	Now     func() time.Time

	FS          disk.FS
	SegmentSize int64 // by default 1/32 of MaxSize or of the disk, within 256 KiB and 64 MiB
	LayerSize   int   // the memory at which a layer is folded
	// Manual turns off background work, so that Checkpoint and Maintain alone do it.
	Manual bool
	// Visit is for commands that look after a folder: it must exist, and closing writes nothing. It implies Manual.
	Visit bool
}

func (o *Options) setDefaults() {
	o.FS = cmp.Or[disk.FS](o.FS, disk.OS{})
	o.MaxSize = cmp.Or(o.MaxSize, defaultMaxSize)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Manual = o.Manual || o.Visit
}

// fitDisk keeps a segment and a checkpoint within the room that is held in reserve. The folder must exist.
func (o *Options) fitDisk() {
	size := o.MaxSize
	if space, err := o.FS.Space(o.Dir); err == nil && space.Total > 0 {
		size = min(size, space.Total)
	}
	share := max(size/32, 256<<10)
	o.SegmentSize = cmp.Or(o.SegmentSize, min(share, 64<<20))
	o.LayerSize = cmp.Or(o.LayerSize, int(min(share, defaultLayerSize)))
}

// Backend implements store.Backend. After a failed write it refuses commits until it has rebuilt its state from disk.
type Backend struct {
	options Options
	lock    *flock.Flock
	engine  atomic.Pointer[engine]
	steady  clock.Steady
	damage  damage
	tell    atomic.Pointer[func(name string)]

	upkeep  sync.Mutex // held by whoever checkpoints, sweeps, cleans or replaces the engine
	closed  bool
	nudge   chan struct{}
	running context.Context // ends at Close
	stop    context.CancelFunc
	stopped sync.WaitGroup

	longJob        sync.Mutex // held for a backup, a verification or a compaction
	pins           pins
	compactedAt    time.Time // by itself; guarded by upkeep
	nextIndexScrub time.Time // guarded by upkeep
}

var _ store.Backend = (*Backend)(nil)

// Open opens the folder, creating it if it is absent or empty. It refuses one that is in use, damaged or newer.
func Open(options Options) (*Backend, error) {
	options.setDefaults()
	b := &Backend{options: options, nudge: make(chan struct{}, 1), damage: damage{log: options.Log}}
	var err error
	if b.lock, err = claimFolder(&b.options); err != nil {
		return nil, err
	}
	e, err := openEngine(&b.options, b.nudge, &b.damage, journal.Position{})
	if err != nil {
		return nil, errors.Join(explainRefusal(options.Dir, err), b.lock.Close())
	}
	b.engine.Store(e)
	b.running, b.stop = context.WithCancel(context.Background())
	if !b.options.Manual {
		b.stopped.Go(func() { b.maintainUntil(b.running) })
	}
	return b, nil
}

// Close checkpoints, so that the next start has nothing to replay, and releases the folder.
func (b *Backend) Close() error {
	b.stop()
	b.stopped.Wait()
	b.upkeep.Lock()
	defer b.upkeep.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	e := b.engine.Load()
	err := e.checkInPlace()
	if err != nil || b.damage.toPages() != nil { // there is no index that a checkpoint could go into
		e.fail(errClosed)
		return errors.Join(err, e.close(), b.lock.Close())
	}
	if e.failure() != nil {
		e, err = b.rebuild()
	}
	if err == nil {
		if e.fail(errClosed); b.options.Visit {
			err = errors.Join(e.close(), b.options.handOver())
		} else {
			err = errors.Join(e.checkpoint(b.deletionTime()), e.close())
		}
	}
	return errors.Join(err, b.lock.Close())
}

var errClosed = errors.New("the store is closed")

func unavailable(err error) error {
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}

// Now implements store.Reader.
func (b *Backend) Now() time.Time {
	if b.options.Now != nil {
		return b.options.Now()
	}
	return time.Now()
}

// deletionTime is the clock by which expired keys are removed for good.
func (b *Backend) deletionTime() time.Time {
	if b.options.Now != nil {
		return b.options.Now()
	}
	return b.steady.Now(time.Now())
}

// Shared implements store.Reader.
func (b *Backend) Shared() bool { return false }

// Commit implements store.Backend.
func (b *Backend) Commit(change *store.Change) (store.Receipt, error) {
	return b.engine.Load().commit(change)
}

// Entry implements kv.Source.
func (b *Backend) Entry(key kv.Key) (kv.Entry, bool, error) { return b.engine.Load().entry(key) }

// Entries implements kv.Source.
func (b *Backend) Entries(r kv.Range, now time.Time) ([]kv.Item, error) {
	return b.engine.Load().entries(r, now)
}

// Event implements store.Reader.
func (b *Backend) Event(id event.ID) (*event.Event, error) {
	r, err := b.engine.Load().row(id)
	if err != nil {
		return nil, err
	}
	return r.event(id)
}

// Payload implements store.Reader.
func (b *Backend) Payload(id event.ID) (*event.Payload, error) { return b.engine.Load().payload(id) }
