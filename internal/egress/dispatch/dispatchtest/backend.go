package dispatchtest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
)

// Backend is a real embedded store with a clock that can jump and commits that can be made to fail.
type Backend struct {
	store.Backend
	// AsShared makes it ask for leases. Set it before use.
	AsShared bool
	// Intercept, if it holds a function, runs in place of each commit.
	Intercept atomic.Pointer[Interceptor]

	offset atomic.Int64
}

// Interceptor is given a change and the way to commit it.
type Interceptor func(change *store.Change, commit func(*store.Change) (store.Receipt, error)) (store.Receipt, error)

// NewBackend returns an empty backend that is closed when the test ends.
func NewBackend(t testing.TB) *Backend {
	t.Helper()
	b := &Backend{}
	now := func() time.Time { return time.Now().Round(0).Add(time.Duration(b.offset.Load())) }
	opened, err := embedded.Open(embedded.Options{Dir: t.TempDir(), Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	b.Backend = opened
	return b
}

// Jump moves the clock.
func (b *Backend) Jump(by time.Duration) { b.offset.Add(int64(by)) }

// Shared implements store.Backend.
func (b *Backend) Shared() bool { return b.AsShared }

// Commit implements store.Backend.
func (b *Backend) Commit(change *store.Change) (store.Receipt, error) {
	if intercept := b.Intercept.Load(); intercept != nil {
		return (*intercept)(change, b.Backend.Commit)
	}
	return b.Backend.Commit(change)
}

// Break makes every commit fail until the returned function is called. The channel is told of the first to do so.
func (b *Backend) Break() (failed <-chan struct{}, repair func()) {
	told := make(chan struct{}, 1)
	b.Intercept.Store(new(Interceptor(func(*store.Change, func(*store.Change) (store.Receipt, error)) (store.Receipt, error) {
		select {
		case told <- struct{}{}:
		default:
		}
		return nil, store.ErrUnavailable
	})))
	return told, func() { b.Intercept.Store(nil) }
}
