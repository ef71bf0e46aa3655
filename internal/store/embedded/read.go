package embedded

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/kv/boltkv"
	"github.com/hookonce/hookonce/kv/runs"
)

// Every read looks at the layers first and bbolt second. A checkpoint in between moves data the same way, so none is missed.

// errReplaced keeps a transaction that begins during a rebuild from reading writes which the rebuild undoes.
var errReplaced = fmt.Errorf("%w: it is being read again from disk", store.ErrUnavailable)

func (e *engine) entry(key kv.Key) (entry kv.Entry, found bool, err error) {
	if e.replaced.Load() {
		return entry, false, errReplaced
	}
	e.mu.Lock()
	for _, l := range e.layers {
		if data, written := l.keys.Get(key); written {
			e.mu.Unlock()
			entry, err = boltkv.Decode(data)
			return entry, data != nil, err
		}
	}
	filter := e.filter
	e.mu.Unlock()
	if !filter.MayHold(key) {
		return entry, false, nil
	}
	return e.storedEntry(key)
}

func (e *engine) storedEntry(key kv.Key) (entry kv.Entry, found bool, err error) {
	err = e.index.view(func(tx *bbolt.Tx) error {
		data, err := boltkv.Get(tx, key)
		if err != nil {
			return fmt.Errorf("%w: a key of the store %q: %w; run hookonce verify", errIndexDamaged, key.Store, err)
		}
		if found = data != nil; found {
			entry, err = boltkv.Decode(data)
		}
		return err
	})
	return entry, found, err
}

func (e *engine) entries(r kv.Range, now time.Time) ([]kv.Item, error) {
	const maxPage = 4096
	var items []kv.Item
	page := r
	for page.Limit = min(r.Limit, maxPage); len(items) < r.Limit; page.Limit = min(2*page.Limit, maxPage) {
		var recent []boltkv.Page
		e.mu.Lock()
		for _, l := range e.layers {
			recent = append(recent, l.keys.Page(page))
		}
		e.mu.Unlock()
		err := e.index.view(func(tx *bbolt.Tx) error {
			live, next, err := boltkv.Merge(tx, page, now, recent)
			items, page.After = append(items, live...), next
			return err
		})
		if err != nil {
			return nil, err
		}
		if page.After == "" {
			break
		}
	}
	return items[:min(len(items), r.Limit)], nil
}

// row returns an event's row, or store.ErrNotFound.
func (e *engine) row(id event.ID) (r row, err error) {
	if e.replaced.Load() {
		return nil, errReplaced
	}
	e.mu.Lock()
	r, holder := e.layerRow(id)
	e.mu.Unlock()
	if holder == nil {
		r, err = e.storedRow(id)
	}
	if r == nil && err == nil {
		err = store.ErrNotFound
	}
	return r, err
}

// lockedRow returns an event's row or nil, and the layer that holds it or nil. The caller holds e.mu.
func (e *engine) lockedRow(id event.ID) (r row, holder *layer, err error) {
	if r, holder = e.layerRow(id); holder == nil {
		r, err = e.storedRow(id)
	}
	return r, holder, err
}

func (e *engine) layerRow(id event.ID) (row, *layer) {
	for _, l := range e.layers {
		if r, known := l.row(id); known {
			return r, l
		}
	}
	return nil, nil
}

func (e *engine) storedRow(id event.ID) (r row, err error) {
	err = e.index.view(func(tx *bbolt.Tx) (err error) {
		r, err = indexedRow(eventsTable(tx), id)
		r = bytes.Clone(r)
		return err
	})
	return r, err
}

// indexedRow returns a row that is valid until the transaction ends, or nil.
func indexedRow(events runs.Table, id event.ID) (row, error) {
	return unsealRow(id[:], events.Get(id[:]))
}

func unsealRow(key, stored []byte) (row, error) {
	r, err := boltkv.Unseal(key, stored)
	if err != nil || r != nil && (len(key) != len(event.ID{}) || !row(r).valid()) {
		var id event.ID
		copy(id[:], key)
		return nil, fmt.Errorf("%w: event %s fails its checksum", errIndexDamaged, id)
	}
	return r, nil
}

func (e *engine) payload(id event.ID) (*event.Payload, error) {
	var missed blobRef
	for {
		r, err := e.row(id)
		if err != nil {
			return nil, err
		}
		ref := r.payload()
		data := make([]byte, ref.size)
		err = e.journal.ReadAt(data, ref.at)
		switch {
		case errors.Is(err, fs.ErrNotExist) && ref != missed: // the cleaner may just have moved it
			missed = ref
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, journal.ErrDamaged), err == nil && !ref.matches(data):
			return nil, fmt.Errorf("the payload of event %s is lost: %w in %s at byte %d",
				id, journal.ErrDamaged, journal.SegmentPath(e.journal.Dir, ref.at.Segment), ref.at.Offset)
		case err != nil:
			return nil, unavailable(err)
		default:
			return event.DecodePayload(data)
		}
	}
}
