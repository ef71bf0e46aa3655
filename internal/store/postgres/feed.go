package postgres

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

const (
	// A node asks what the others have changed every calmPoll, and every briskPoll while events have changed within briskFor. That
	// outlasts an idle queue's lease, so its holder soon hears of a sync caller who waits on another node.
	calmPoll  = 150 * time.Millisecond
	briskPoll = 25 * time.Millisecond
	briskFor  = 4 * time.Second
	// aloneAfter is the silence, longer than between heartbeats, after which there is taken to be no other node.
	aloneAfter = 10 * time.Second
	// longestGap is well within the life of a receipt.
	longestGap = 30 * time.Second
	// refreshEvery bounds how long a node can overlook a change that left no receipt, such as a restore in place.
	refreshEvery = 10 * time.Minute
)

// feed is how far this node has read the other nodes' receipts.
type feed struct {
	tell     atomic.Pointer[func(name string)]
	missed   atomic.Bool // something may have changed untold
	eventsAt moment      // when any node last changed an event
	othersAt moment      // when another node last changed anything

	reading     sync.Mutex
	snapshot    *string // of the last read
	readAt      time.Time
	server      time.Time // when it started, which shows a fail-over that no call has failed for
	refreshedAt time.Time // when it last told of Anything
}

// moment is when something last happened.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) mark() { m.at.Store(new(time.Now())) }

func (m *moment) within(d time.Duration) bool {
	at := m.at.Load()
	return at != nil && time.Since(*at) < d
}

var _ store.Feed = (*Backend)(nil)

// Follow implements store.Feed.
func (b *Backend) Follow(tell func(name string)) { b.feed.tell.Store(&tell) }

// CatchUp implements store.Feed.
func (b *Backend) CatchUp(ctx context.Context) error {
	err := b.readFeed(func(s statement) error { return b.query(ctx, s) })
	if errors.Is(err, errReadOnly) {
		return unavailable(err)
	}
	return err
}

// disown follows a batch that failed, and yet may have committed or may still. Under a new name, the node hears of it as of another's.
func (b *Backend) disown() {
	b.feed.reading.Lock()
	defer b.feed.reading.Unlock()
	b.node.Store(rand.Int64())
	b.feed.missed.Store(true)
}

func (f *feed) pause() time.Duration {
	if f.eventsAt.within(briskFor) && f.othersAt.within(aloneAfter) {
		return briskPoll
	}
	return calmPoll
}

// readFeed tells of the batches that have committed since the last read. The same statement serves as a probe.
func (b *Backend) readFeed(run func(statement) error) error {
	f := &b.feed
	f.reading.Lock()
	since, node := f.snapshot, b.node.Load()
	f.reading.Unlock()
	var snapshot string
	var names [][]byte
	var server time.Time
	now, err := b.probe(run, statement{
		sql: `, pg_postmaster_start_time(), snapshot, names FROM hookonce.changes($1, $2)`, args: []any{node, since},
	}, &server, &snapshot, &names)
	if err != nil {
		return err
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	gap := !server.Equal(f.server) || now.Sub(f.readAt).Abs() > longestGap || node != b.node.Load()
	if since == nil {
		f.refreshedAt = time.Now()
	} else if f.missed.Swap(false) || gap || time.Since(f.refreshedAt) > refreshEvery {
		names, f.refreshedAt = [][]byte{[]byte(store.Anything)}, time.Now()
	}
	f.snapshot, f.readAt, f.server = &snapshot, now, server // reads that overtake each other tell of some changes twice, and miss none
	for _, name := range names {
		if f.othersAt.mark(); !kv.IsSystem(string(name)) {
			f.eventsAt.mark()
		}
		if tell := f.tell.Load(); tell != nil {
			(*tell)(string(name))
		}
	}
	return nil
}
