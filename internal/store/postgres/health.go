package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/store"
)

// refusalMemory outlasts a batch that hangs, so a database that answers but cannot commit never looks ready.
const refusalMemory = 4 * callTimeout

var errReadOnly = errors.New("the database is read-only; `database` must name the primary")

// refusal is a failed batch. It makes the node unready until a write succeeds, or for refusalMemory if none is tried.
type refusal struct {
	err error
	at  time.Time
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}

// available lets calls fail at once during an outage, so that those queued for one key do not each wait their turn.
func (b *Backend) available() error {
	if b.ctx.Err() != nil {
		return errClosed
	}
	if outage := b.outage.Load(); outage != nil {
		return unavailable(*outage)
	}
	return nil
}

// Ready implements store.Reader.
func (b *Backend) Ready(context.Context) error {
	if last := b.refusal.Load(); last != nil && time.Since(last.at) < refusalMemory {
		return last.err
	}
	if err := b.available(); err != nil || !b.full.Load() {
		return err
	}
	return store.ErrFull
}

// monitor keeps the clock set, reads the feed, and finds the start and end of each outage.
func (b *Backend) monitor() {
	for pause := calmPoll; sleep(b.ctx, pause); {
		err := b.readFeed(b.readDirectly(b.ctx))
		switch {
		case b.ctx.Err() != nil:
		case err != nil:
			if pause = retryPause; b.outage.Swap(&err) == nil {
				b.log.Error("the database is unavailable; senders get 503 until it is back", "error", err)
			}
		default:
			if pause = b.feed.pause(); b.outage.Swap(nil) != nil {
				b.refusal.Store(nil)
				b.feed.missed.Store(true) // it may be another server now
				b.log.Info("the database is back")
			}
		}
	}
}

// readDirectly runs statements even during an outage, on a connection that no report can be using.
func (b *Backend) readDirectly(ctx context.Context) func(statement) error {
	return func(s statement) error { return b.core.read(ctx, s) }
}

// probe sets the clock and checks that the database takes writes. rest is any more columns, for the targets, and what follows them.
func (b *Backend) probe(run func(statement) error, rest statement, targets ...any) (now time.Time, err error) {
	var readOnly bool
	rest.sql = `SELECT clock_timestamp(), current_setting('transaction_read_only')::boolean` + rest.sql
	rest.row = into(append([]any{&now, &readOnly}, targets...)...)
	asked := time.Now()
	if err := run(rest); err != nil {
		return now, err
	}
	b.clock.set(now, asked, time.Now())
	if readOnly {
		b.core.Reset() // after a fail-over, new connections find the new primary
		b.queries.Reset()
		return now, errReadOnly
	}
	return now, nil
}

// Now is the database's clock.
func (b *Backend) Now() time.Time { return b.clock.now() }

// clock follows the database's clock with this process's monotonic one, so the node's own date does not matter.
type clock struct {
	origin time.Time
	offset atomic.Int64 // the database's time at origin, in Unix nanoseconds
}

func (c *clock) now() time.Time { return time.Unix(0, c.offset.Load()+int64(time.Since(c.origin))) }

// set takes a reading that was made between two moments. The offset moves only as far as the reading proves that it
// must, so a slow answer does no harm.
func (c *clock) set(reading, asked, answered time.Time) {
	earliest := reading.UnixNano() - int64(answered.Sub(c.origin))
	latest := reading.UnixNano() - int64(asked.Sub(c.origin))
	c.offset.Store(min(max(c.offset.Load(), earliest), latest))
}
