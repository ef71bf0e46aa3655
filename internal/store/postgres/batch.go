package postgres

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hookonce/hookonce/internal/store"
)

const (
	// Every batch shares wholeDatabase. One that needs more than maxLocks takes it alone instead, because the server's
	// lock table is small. So does a fence.
	wholeDatabase int64 = 0x686f6f6b6f6e6365
	maxLocks            = 2 * batchWeight

	// keyClass is the class under which keys are tallied.
	keyClass = 0
)

// batch is the arguments of hookonce.commit, which describes them.
type batch struct {
	id, node int64
	size     int

	locks struct {
		lock      bigints
		exclusive booleans
	}
	changes struct {
		writes             booleans
		until, since, hold bigints
	}
	uses struct {
		change        integers
		lock          bigints
		reads, writes booleans
	}
	keys struct {
		change                    integers
		op                        smallints
		version, expires          bigints
		store, name, owner, value byteas
	}
	listings struct {
		change                  integers
		store, from, to, digest byteas
		now, limit              bigints
	}
	reads struct {
		change  integers
		op      smallints
		version bigints
		id      byteas
	}
	events struct {
		change, slot                              integers
		isNew                                     booleans
		class                                     smallints
		id, route, byClass, byReason, byKey, data byteas
	}
	payloads struct {
		change   integers
		id, data byteas
	}
	queue struct {
		change                 integers
		due                    bigints
		id, route, destination byteas
	}
	tallies struct {
		change, slot integers
		n, bytes     bigints
		class        smallints
		name         byteas
	}
}

type column interface {
	bytes() []byte
	reset()
}

// columns lists the arrays in the procedure's order.
func (b *batch) columns() []column {
	a, c, u, k, l, r := &b.locks, &b.changes, &b.uses, &b.keys, &b.listings, &b.reads
	e, p, q, t := &b.events, &b.payloads, &b.queue, &b.tallies
	return []column{
		&a.lock, &a.exclusive,
		&c.writes, &c.until, &c.since, &c.hold,
		&u.change, &u.lock, &u.reads, &u.writes,
		&k.change, &k.op, &k.version, &k.store, &k.name, &k.expires, &k.owner, &k.value,
		&l.change, &l.store, &l.from, &l.to, &l.now, &l.limit, &l.digest,
		&r.change, &r.op, &r.version, &r.id,
		&e.change, &e.isNew, &e.slot, &e.class, &e.id, &e.route, &e.byClass, &e.byReason, &e.byKey, &e.data,
		&p.change, &p.id, &p.data,
		&q.change, &q.due, &q.id, &q.route, &q.destination,
		&t.change, &t.n, &t.bytes, &t.slot, &t.class, &t.name,
	}
}

func (b *batch) arguments(deadline int64, again bool) [][]byte {
	arguments := append(make([][]byte, 0, 64), bigint(b.id), bigint(deadline), boolean(again), bigint(b.node),
		bigint(int64(store.NewestFormat)))
	for _, column := range b.columns() {
		arguments = append(arguments, column.bytes())
	}
	return arguments
}

var callCommit = sync.OnceValue(func() string {
	var placeholders strings.Builder
	for i := range new(batch).arguments(0, false) {
		placeholders.WriteString(",$" + strconv.Itoa(i+1))
	}
	return "CALL hookonce.commit(NULL,NULL" + placeholders.String() + ")"
})

func (b *batch) statement(deadline int64, again bool) statement {
	return statement{sql: callCommit(), encoded: b.arguments(deadline, again), size: b.size}
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) release() {
	for _, column := range b.columns() {
		column.reset()
	}
	batches.Put(b)
}

func newBatch(node int64, commits []*commit) *batch {
	b := batches.Get().(*batch)
	b.id, b.node, b.size = 1+rand.Int64N(math.MaxInt64), node, 0
	for i, c := range commits {
		b.add(int32(i+1), c)
	}
	b.addLocks(commits)
	return b
}

// addLocks starts with the batch's own lock, on which a second sending waits for the first.
func (b *batch) addLocks(commits []*commit) {
	exclusive := make(map[int64]bool, 2*len(commits))
	for _, c := range commits {
		for _, u := range c.uses {
			exclusive[u.lock] = exclusive[u.lock] || u.exclusive
		}
	}
	add := func(lock int64, exclusive bool) {
		b.locks.lock.add(lock)
		b.locks.exclusive.add(exclusive)
	}
	add(b.id, true)
	add(wholeDatabase, len(exclusive) > maxLocks || slices.ContainsFunc(commits, func(c *commit) bool { return c.fence }))
	if len(exclusive) <= maxLocks {
		for _, lock := range slices.Sorted(maps.Keys(exclusive)) {
			add(lock, exclusive[lock])
		}
	}
}

func (b *batch) add(number int32, c *commit) {
	b.size += c.size
	b.changes.writes.add(c.writes)
	b.changes.until.add(c.until)
	b.changes.since.add(c.since)
	b.changes.hold.add(c.hold.Milliseconds())
	for _, u := range c.uses {
		b.uses.change.add(number)
		b.uses.lock.add(u.lock)
		b.uses.reads.add(u.reads)
		b.uses.writes.add(u.writes)
	}
	for i := range c.keys {
		b.addKey(number, &c.keys[i])
	}
	for _, l := range c.listings {
		from, to := bounds(l.Range)
		b.listings.change.add(number)
		b.listings.store.addString(l.Store)
		b.listings.from.add(from)
		b.listings.to.add(to)
		b.listings.now.add(c.now)
		b.listings.limit.add(int64(max(l.Limit, 0)))
		b.listings.digest.add(l.digest)
	}
	for i := range c.reads {
		b.reads.change.add(number)
		b.reads.op.add(c.reads[i].op)
		b.reads.version.add(int64(c.reads[i].version))
		b.reads.id.add(c.reads[i].id[:])
	}
	for i := range c.events {
		b.addEvent(number, &c.events[i])
	}
}

func (b *batch) addKey(number int32, row *keyRow) {
	k := &b.keys
	k.change.add(number)
	k.op.add(row.op)
	k.version.add(int64(row.version))
	k.store.addString(row.Store)
	k.name.addString(row.Name)
	k.expires.add(millis(row.entry.Expires))
	k.owner.add(row.entry.Owner[:])
	k.value.add(row.entry.Value)

	var n, size int
	nameSize := 2 * (len(row.Store) + len(row.Name)) // the index holds it too
	if row.op != opRead && row.version != 0 {
		n, size = -1, -nameSize-row.storedSize
	}
	if row.op == opWrite || row.op == opInsert {
		n, size = n+1, size+nameSize+len(row.entry.Value)
	}
	if n != 0 || size != 0 {
		b.addTally(number, row.Store, keyClass, 0, n, size)
	}
}

func (b *batch) addEvent(number int32, row *eventRow) {
	slot := slotOf(int64(row.id.Time()))
	e := &b.events
	e.change.add(number)
	e.isNew.add(row.isNew)
	e.slot.add(slot)
	e.class.add(int16(row.class))
	e.id.add(row.id[:])
	e.route.addString(row.route)
	e.byClass.add(row.byClass)
	e.byReason.addOrNull(row.byReason)
	e.byKey.addOrNull(row.byKey)
	e.data.add(row.data)
	if row.payload != nil {
		b.payloads.change.add(number)
		b.payloads.id.add(row.id[:])
		b.payloads.data.add(row.payload)
	}
	for _, queued := range row.queued {
		b.queue.change.add(number)
		b.queue.due.add(queued.due)
		b.queue.id.add(row.id[:])
		b.queue.route.addString(row.route)
		b.queue.destination.addString(queued.destination)
	}
	b.addTally(number, row.route, int16(row.class), slot, 1, len(row.data)+len(row.payload))
}

func (b *batch) addTally(number int32, name string, class int16, slot int32, n, size int) {
	t := &b.tallies
	t.change.add(number)
	t.n.add(int64(n))
	t.bytes.add(int64(size))
	t.slot.add(slot)
	t.class.add(class)
	t.name.addString(name)
}
