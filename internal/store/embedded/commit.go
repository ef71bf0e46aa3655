package embedded

import (
	"errors"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/kv"
)

const (
	// maxFoldWait is how long a commit waits when both layers are full, before the sender is told to come back.
	maxFoldWait = 2 * time.Second
	// maxPooledRecord is below the size from which the journal borrows a part, so a pooled buffer is never still in use.
	maxPooledRecord = 128 << 10
)

var errBehind = errors.New("the disk is not keeping up")

var records = sync.Pool{New: func() any { return &record{} }}

func newRecord() *record {
	r, _ := records.Get().(*record)
	r.reset()
	return r
}

func (r *record) recycle() {
	if cap(r.head) <= maxPooledRecord && cap(r.scratch) <= maxPooledRecord {
		r.reset()
		records.Put(r)
	}
}

type receipt struct{ batch *journal.Batch }

func (r receipt) Wait() error { return unavailable(r.batch.Wait()) }

func (e *engine) commit(change *store.Change) (store.Receipt, error) {
	// A transaction older than the engine may have read writes that a failure has since undone.
	if !change.Began.IsZero() && change.Began.Before(e.opened) {
		return nil, kv.ErrRestart
	}
	r := newRecord()
	defer r.recycle()
	if err := e.encode(r, change); err != nil {
		return nil, err
	}
	e.mu.Lock()
	batch, err := e.admit(r, change)
	e.mu.Unlock()
	if errors.Is(err, kv.ErrRestart) {
		return nil, err
	} else if err != nil {
		return nil, unavailable(err)
	}
	if change.Detached {
		batch.Start()
	}
	return receipt{batch}, nil
}

func (e *engine) encode(r *record, change *store.Change) error {
	for i := range change.Keys {
		if access := &change.Keys[i]; access.Written {
			r.addKey(access)
		}
	}
	for i := range change.Events {
		c := &change.Events[i]
		switch {
		case c.Dropped:
			r.add(&operation{kind: opDrop, id: c.ID, existed: true})
		case c.Added || c.Saved:
			r.addEvent(c)
		}
		if c.Saved && c.Payload != nil && c.Event.Erased {
			segments, err := e.segmentsThatHeld(c.ID)
			if err != nil {
				return err
			}
			for _, segment := range segments {
				r.add(&operation{kind: opScrub, segment: segment})
			}
		}
	}
	r.finish()
	return nil
}

// admit commits a record if there is memory and disk for it. The caller holds e.mu, which makes every commit a fence.
func (e *engine) admit(r *record, change *store.Change) (*journal.Batch, error) {
	if r.empty() {
		return e.journal.Latest(), e.err
	}
	if err := e.index.damage.toPages(); err != nil && r.adds {
		return nil, err
	}
	if e.overfull() {
		if err := e.awaitFold(); err != nil {
			return nil, err
		}
	}
	if change.Late() {
		return nil, kv.ErrRestart
	}
	if r.adds && e.err == nil && !e.takeRoom(r) {
		return nil, store.ErrFull
	}
	return e.append(r)
}

// append gives a record its place in the journal and applies it. The caller holds e.mu.
func (e *engine) append(r *record) (*journal.Batch, error) {
	if e.err != nil {
		return nil, e.err
	}
	at, batch, err := e.journal.Append(r.parts...)
	if err != nil {
		e.askForMaintenance()
		return nil, err
	}
	if err := e.apply(r.head, r.size, at); err != nil {
		e.lockedFail(err)
		return nil, err
	}
	if len(e.layers) == 1 && e.fullness() >= 1 {
		e.askForMaintenance()
	}
	return batch, nil
}

// fullness is the active layer's size in multiples of the size at which it is folded. Its share of the journal counts too,
// because that bounds the time to replay it.
func (e *engine) fullness() int {
	const journalBytesPerLayerByte = 10
	active := e.layers[0]
	return max(active.size(), active.journalBytes/journalBytesPerLayerByte) / e.options.LayerSize
}

func (e *engine) overfull() bool {
	if e.compacting {
		return e.fullness() >= 2*compactionSlack
	}
	return e.fullness() >= 2
}

// awaitFold releases e.mu while it waits for the active layer to be replaced.
func (e *engine) awaitFold() error {
	if e.options.Manual {
		return nil
	}
	timeout := time.NewTimer(maxFoldWait)
	defer timeout.Stop()
	for e.err == nil && e.overfull() {
		frozen := e.frozen
		e.askForMaintenance()
		e.mu.Unlock()
		select {
		case <-frozen:
			e.mu.Lock()
		case <-timeout.C:
			e.mu.Lock()
			return errBehind
		}
	}
	return nil
}
