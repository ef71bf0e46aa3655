package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// What a change does to a row that it read, as hookonce.commit numbers it.
const (
	opRead int16 = iota
	opWrite
	opDelete
	opInsert
	opWritePayload
)

const (
	// inFlight is the due time of a delivery that is in flight.
	inFlight = -1
	// bytesPerWeight makes a full batch 4 MiB.
	bytesPerWeight = 4 << 20 / batchWeight
)

// commit is a change in the form of rows. It is built by the caller, and shares no memory that the caller may change.
type commit struct {
	job
	writes bool
	fence  bool
	size   int
	now    int64
	until  int64 // its deadline, or when the first of the live keys that it read expires
	since  int64 // its place on the waitlist
	hold   time.Duration

	uses     []use
	keys     []keyRow
	listings []listing
	reads    []eventRead
	events   []eventRow
}

// use is a change's need of one advisory lock. Every writer of a store shares its lock, and a listing takes it alone.
type use struct {
	lock                     int64
	reads, writes, exclusive bool
}

type keyRow struct {
	kv.Key
	op         int16
	version    uint64 // as read; zero when it was absent
	storedSize int    // of the value that was read
	entry      kv.Entry
}

type listing struct {
	kv.Range
	digest []byte
}

type eventRead struct {
	id      event.ID
	version uint64
	op      int16
}

type eventRow struct {
	id                       event.ID
	isNew                    bool
	route                    string
	class                    event.Class
	byClass, byReason, byKey []byte
	data, payload            []byte
	queued                   []queueRow
}

type queueRow struct {
	destination string
	due         int64
}

func newCommit(change *store.Change) *commit {
	c := &commit{fence: change.Fence, now: millis(change.Now), until: math.MaxInt64, hold: minHold}
	if !change.Began.IsZero() {
		c.hold = min(minHold+2*time.Since(change.Began), maxHold)
	}
	for i := range change.Keys {
		c.addKey(&change.Keys[i])
	}
	for _, l := range change.Listings {
		c.addListing(l)
	}
	for i := range change.Events {
		c.addEvent(&change.Events[i])
	}
	c.weight = max(1, len(c.keys)+len(c.listings)+len(c.reads), c.size/bytesPerWeight)
	return c
}

// lockOf names the lock of a key, of a whole store (no name) or of an event (no store).
func lockOf(store, name string) int64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(xxhash.Sum64String(store))
	_, _ = digest.WriteString(name) // it never fails
	return int64(digest.Sum64())
}

func (c *commit) addKey(a *kv.Access) {
	c.uses = append(c.uses, use{lock: lockOf(a.Key.Store, a.Key.Name), reads: true, writes: a.Written, exclusive: a.Written})
	c.size += len(a.Key.Name) + len(a.Entry.Value)
	row := keyRow{Key: a.Key, entry: a.Entry}
	if a.Found {
		row.version, row.storedSize = a.Stored.Version, len(a.Stored.Value)
		c.dependOn(a.Stored)
	}
	if a.Written {
		c.writes, c.uses = true, append(c.uses, use{lock: lockOf(a.Key.Store, ""), writes: true})
		switch {
		case a.Deleted:
			row.op = opDelete
		case a.Found:
			row.op = opWrite
		default:
			row.op = opInsert
		}
	}
	c.keys = append(c.keys, row)
}

// dependOn keeps the change from committing once an entry that it saw alive has expired, as a lease must.
func (c *commit) dependOn(entry kv.Entry) {
	if expires := millis(entry.Expires); expires > c.now {
		c.until = min(c.until, expires)
	}
}

func (c *commit) addListing(l kv.Listing) {
	digest := sha256.New()
	for _, item := range l.Items {
		c.dependOn(item.Entry)
		head := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, item.Version), uint32(len(item.Name)))
		digest.Write(append(head, item.Name...))
	}
	c.listings = append(c.listings, listing{l.Range, digest.Sum(nil)})
	c.uses = append(c.uses, use{lock: lockOf(l.Range.Store, ""), reads: true, exclusive: true})
}

func (c *commit) addEvent(change *store.EventChange) {
	if change.Added || change.Saved {
		row := newEventRow(change)
		c.writes, c.events, c.size = true, append(c.events, row), c.size+len(row.data)+len(row.payload)
	}
	if change.Added {
		return // nobody else can know its ID yet
	}
	read := eventRead{id: change.ID}
	if change.Event != nil {
		read.version = change.Event.Version
	}
	switch {
	case change.Dropped:
		read.op = opDelete
	case change.Saved && change.Payload != nil:
		read.op = opWritePayload
	case change.Saved:
		read.op = opWrite
	}
	writes := read.op != opRead
	c.writes, c.reads = c.writes || writes, append(c.reads, read)
	c.uses = append(c.uses, use{lock: lockOf("", string(change.ID[:])), reads: true, writes: writes, exclusive: writes})
}

func newEventRow(change *store.EventChange) eventRow {
	e, class := change.Event, change.Event.Class()
	row := eventRow{id: change.ID, isNew: change.Added, route: e.Route, class: class, data: e.Encode(make([]byte, 0, 256))}
	row.byClass = append(facet(e.Route, class, ""), e.ID[:]...)
	if e.Reason != "" && indexesReason(class) {
		row.byReason = append(facet(e.Route, class, e.Reason), e.ID[:]...)
	}
	if e.Key.Name != "" {
		row.byKey = append(facet(e.Route, class, e.Key.Name), e.ID[:]...)
	}
	if change.Payload != nil {
		row.payload = encodePayload(change.Payload)
	}
	if at := e.WakesAt(); !at.IsZero() {
		row.queued = append(row.queued, queueRow{event.WaitQueue, millis(at)})
	}
	for i := range e.Deliveries {
		if d := &e.Deliveries[i]; d.InFlight {
			row.queued = append(row.queued, queueRow{d.Destination, inFlight})
		} else if d.Queued {
			row.queued = append(row.queued, queueRow{d.Destination, millis(d.Due)})
		}
	}
	return row
}

// scratch holds a usual payload while it is encoded.
type scratch [32 << 10]byte

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func encodePayload(p *event.Payload) []byte {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	return slices.Concat(p.Encode(s[:0]))
}
