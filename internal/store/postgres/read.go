package postgres

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// maxBatchedRead is the size above which data is fetched on its own, so that it delays no other read.
const maxBatchedRead = 64 << 10

// The kinds of lookup, as hookonce.read numbers them.
const (
	readKey int16 = iota
	readEvent
	readPayload
)

// lookup is a point read and its answer.
type lookup struct {
	job
	kind        int16
	store, name []byte

	found bool
	size  int
	entry kv.Entry // for an event or payload, Value is its data
}

// lookupAll is the statement that answers the lookups, leaving out data that is longer than maxSize.
func lookupAll(lookups []*lookup, maxSize int64) statement {
	var kinds smallints
	var stores, names byteas
	for _, l := range lookups {
		kinds.add(l.kind)
		stores.add(l.store)
		names.add(l.name)
	}
	return statement{
		sql:     `SELECT nth, size, version, expires, owner, data FROM hookonce.read($1, $2, $3, $4)`,
		encoded: [][]byte{bigint(maxSize), kinds.bytes(), stores.bytes(), names.bytes()},
		row: func(rows pgx.Rows) error {
			var nth, size int
			entry, err := scanEntry(rows, &nth, &size)
			if err == nil {
				l := lookups[nth-1]
				l.found, l.size, l.entry = true, size, entry
			}
			return err
		},
	}
}

// scanEntry reads a row that ends in version, expires, owner and value.
func scanEntry(rows pgx.Rows, leading ...any) (entry kv.Entry, err error) {
	var version, expires int64
	var owner []byte
	err = rows.Scan(append(leading, &version, &expires, &owner, &entry.Value)...)
	entry.Version, entry.Expires = uint64(version), fromMillis(expires)
	copy(entry.Owner[:], owner)
	return entry, err
}

func (b *Backend) runLookups(lookups []*lookup) {
	s := lookupAll(lookups, maxBatchedRead)
	err := unavailable(b.core.read(b.ctx, s))
	for _, l := range lookups {
		l.done <- err
	}
}

func (b *Backend) look(kind int16, store, name []byte) (entry kv.Entry, found bool, err error) {
	l := &lookup{job: job{weight: 1}, kind: kind, store: store, name: name}
	if err := b.reads.do(l); err != nil {
		return kv.Entry{}, false, err
	}
	if l.size > maxBatchedRead {
		s := lookupAll([]*lookup{l}, math.MaxInt64)
		s.size, l.found, l.entry = l.size, false, kv.Entry{}
		err = b.query(b.ctx, s)
	}
	return l.entry, l.found, err
}

// Entry returns the stored entry, even if it has expired.
func (b *Backend) Entry(key kv.Key) (entry kv.Entry, found bool, err error) {
	return b.look(readKey, []byte(key.Store), []byte(key.Name))
}

// Event returns an event, or store.ErrNotFound.
func (b *Backend) Event(id event.ID) (*event.Event, error) {
	row, found, err := b.look(readEvent, nil, id[:])
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, store.ErrNotFound
	}
	return decodeEvent(id, row.Version, row.Value)
}

// EventsByID returns the event for each ID, or nil where there is none, in one round trip.
func (b *Backend) EventsByID(ids []event.ID) ([]*event.Event, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	lookups := make([]*lookup, len(ids))
	for i := range ids {
		lookups[i] = &lookup{kind: readEvent, name: ids[i][:]}
	}
	err := b.query(b.ctx, lookupAll(lookups, math.MaxInt64))
	events := make([]*event.Event, len(ids))
	for i, l := range lookups {
		if err == nil && l.found {
			events[i], err = decodeEvent(ids[i], l.entry.Version, l.entry.Value)
		}
	}
	if err != nil {
		return nil, err
	}
	return events, nil
}

// EntriesByKey implements store.BulkReader.
func (b *Backend) EntriesByKey(keys []kv.Key) ([]kv.Entry, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	lookups := make([]*lookup, len(keys))
	for i, key := range keys {
		lookups[i] = &lookup{kind: readKey, store: []byte(key.Store), name: []byte(key.Name)}
	}
	err := b.query(b.ctx, lookupAll(lookups, math.MaxInt64))
	entries := make([]kv.Entry, len(keys))
	for i, l := range lookups {
		entries[i] = l.entry
	}
	return entries, err
}

func decodeEvent(id event.ID, version uint64, data []byte) (*event.Event, error) {
	e, err := event.Decode(id, data)
	if err != nil {
		return nil, fmt.Errorf("event %s: %w", id, err)
	}
	e.Version = version
	return e, nil
}

// Payload returns an event's payload, or store.ErrNotFound.
func (b *Backend) Payload(id event.ID) (*event.Payload, error) {
	row, found, err := b.look(readPayload, nil, id[:])
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, store.ErrNotFound
	}
	return event.DecodePayload(row.Value)
}

// Entries returns up to r.Limit entries that are live at now, in name order.
func (b *Backend) Entries(r kv.Range, now time.Time) (items []kv.Item, err error) {
	from, to := bounds(r)
	err = b.query(b.ctx, statement{
		sql:  `SELECT name, version, expires, owner, value FROM hookonce.list($1, $2, $3, $4, $5)`,
		args: []any{[]byte(r.Store), from, to, millis(now), max(r.Limit, 0)},
		row: func(rows pgx.Rows) error {
			var name []byte
			entry, err := scanEntry(rows, &name)
			items = append(items, kv.Item{Name: string(name), Entry: entry})
			return err
		},
	})
	return items, err
}

// bounds returns the lowest name in the range, and one that is above them all.
func bounds(r kv.Range) (from, to []byte) {
	from = []byte(max(r.Prefix, r.After+"\x00"))
	for i := len(r.Prefix) - 1; i >= 0; i-- {
		if r.Prefix[i] != 0xff {
			return from, append([]byte(r.Prefix[:i]), r.Prefix[i]+1)
		}
	}
	return from, bytes.Repeat([]byte{0xff}, kv.MaxKeySize+1)
}

// millis is how the tables keep a time: 0 for none, and otherwise positive.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return max(t.UnixMilli(), 1)
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}
