// Package lease gives a piece of work to one node at a time. On a store that is not shared it always succeeds and writes nothing.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// A dead node's work moves on within TTL plus RetryEvery.
const (
	TTL = 6 * time.Second
	// RetryEvery is how often a holder renews a lease, and how often the other nodes should try for it.
	RetryEvery = time.Second
	// lazyRenewal is how often Run renews. Its work can bear an interruption, and its leases are held even by an idle node.
	lazyRenewal = 2 * time.Second
	// margin is how long before its expiry a holder stops trusting a lease.
	margin = time.Second
)

// ErrLost means that the lease ran out, so another node may be doing the work.
var ErrLost = errors.New("the lease has run out")

var errTaken = errors.New("another node holds the lease")

// Lease is one term of holding a lease.
type Lease struct {
	store   *store.Store
	key     kv.Key
	token   string // empty when the store is not shared
	start   time.Time
	trusted atomic.Int64 // for how long after start, on this process's monotonic clock
}

// Run does work whenever this node holds the named lease, until ctx ends. See Try.
func Run(ctx context.Context, s *store.Store, name string, log *slog.Logger, work func(context.Context, *Lease)) {
	for ctx.Err() == nil {
		if _, err := try(ctx, s, name, lazyRenewal, work); err != nil {
			log.Debug("cannot take a lease", "lease", name, "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(RetryEvery):
		}
	}
}

// Try does work if the named lease is free, and reports whether it did. The context that work gets ends with ctx or when
// the lease is lost. The lease is renewed until work returns, and then given up at once.
func Try(ctx context.Context, s *store.Store, name string, work func(context.Context, *Lease)) (held bool, err error) {
	return try(ctx, s, name, RetryEvery, work)
}

func try(ctx context.Context, s *store.Store, name string, renewEvery time.Duration, work func(context.Context, *Lease)) (bool, error) {
	l := &Lease{store: s, key: kv.Key{Store: system.Leases, Name: name}}
	if !s.Shared() {
		work(ctx, l)
		return true, nil
	}
	if taken, err := Taken(s, name); err != nil || taken {
		return false, err
	}
	l.token, l.start = rand.Text(), time.Now()
	if err := l.extend(l.checkFree); errors.Is(err, errTaken) {
		return false, nil
	} else if err != nil {
		return false, err
	}

	ctx, lose := context.WithCancelCause(ctx)
	done := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() { l.renew(renewEvery, done, func() { lose(ErrLost) }) })
	work(ctx, l)
	close(done)
	renewing.Wait()
	l.release()
	return true, nil
}

// Taken reports whether any node of a shared store holds the named lease.
func Taken(s *store.Store, name string) (bool, error) {
	entry, found, err := s.Entry(kv.Key{Store: system.Leases, Name: name})
	return found && entry.LiveAt(s.Now()), err
}

// Held reports, from the local clock alone, whether the lease can still be trusted. Ask just before acting outside the store.
func (l *Lease) Held() bool { return l.token == "" || l.left() > 0 }

// Fence returns ErrLost unless the lease is held. Reading it keeps tx from committing once another node has taken over.
func (l *Lease) Fence(tx *store.Tx) error {
	if l.token == "" {
		return nil
	}
	entry, _, err := tx.KV.Get(l.key)
	if err == nil && string(entry.Value) != l.token {
		return ErrLost
	}
	return err
}

func (l *Lease) left() time.Duration { return time.Duration(l.trusted.Load()) - time.Since(l.start) }

func (l *Lease) checkFree(tx *store.Tx) error {
	entry, found, err := tx.KV.Get(l.key)
	if found && string(entry.Value) != l.token {
		return errTaken
	}
	return err
}

// extend writes the lease if check allows it. Trust counts from before the write, so it ends before the stored entry does.
func (l *Lease) extend(check func(*store.Tx) error) error {
	began := time.Since(l.start)
	err := l.store.Update(func(tx *store.Tx) error {
		if err := check(tx); err != nil {
			return err
		}
		return tx.KV.Put(l.key, kv.Entry{Value: []byte(l.token), Expires: tx.KV.Expiry(TTL)})
	})
	if err == nil {
		l.trusted.Store(int64(began + TTL - margin))
	}
	return err
}

// renew keeps the lease until done, and calls lose when it runs out, even if a renewal is stuck just then.
func (l *Lease) renew(every time.Duration, done <-chan struct{}, lose func()) {
	defer lose()
	expiry := time.AfterFunc(l.left(), lose)
	defer expiry.Stop()
	for pause := every; ; {
		select {
		case <-done:
			return
		case <-time.After(pause):
		}
		switch err := l.extend(l.Fence); {
		case errors.Is(err, ErrLost):
			l.trusted.Store(0)
			return
		case err != nil:
			pause = RetryEvery
		default:
			pause = every
		}
		expiry.Reset(l.left())
	}
}

func (l *Lease) release() {
	l.trusted.Store(0)
	// If this fails, the lease expires by itself.
	_ = l.store.Update(func(tx *store.Tx) error {
		if err := l.Fence(tx); err != nil {
			return err
		}
		_, err := tx.KV.Delete(l.key)
		return err
	})
}
