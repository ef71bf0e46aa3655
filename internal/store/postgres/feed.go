package postgres

import (
	"context"
	"errors"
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
)

// feed is how far this node has read the other nodes' receipts.
type feed struct {
	tell     atomic.Pointer[func(name string)]
	missed   atomic.Bool // something may have changed untold
	eventsAt moment      // when any node last changed an event
	othersAt moment      // when another node last changed anything

	reading  sync.Mutex
	snapshot *string // of the last read
	readAt   time.Time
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
	since := f.snapshot
	f.reading.Unlock()
	var snapshot string
	var names [][]byte
	now, err := b.probe(run, statement{
		sql: `, snapshot, names FROM hookonce.changes($1, $2)`, args: []any{b.node, since},
	}, &snapshot, &names)
	if err != nil {
		return err
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	if f.missed.Swap(false) || since != nil && now.Sub(f.readAt).Abs() > longestGap {
		names = [][]byte{[]byte(store.Anything)}
	}
	f.snapshot, f.readAt = &snapshot, now // reads that overtake each other tell of some changes twice, and miss none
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
