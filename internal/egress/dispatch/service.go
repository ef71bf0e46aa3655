// Package dispatch sends what is queued: while a destination has work, its dispatcher claims events, sends them and records the results.
package dispatch

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/egress/transport"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/agenda"
)

// maxStarting is how many queues may be taking their leases at once, so that thousands that fall due together do not swamp the store.
const maxStarting = 16

// Options is what a Service needs. Store, Routes and Log are required.
type Options struct {
	Store  *store.Store
	Routes *routing.Live
	Log    *slog.Logger

	// Observe is told of every attempt that ends. It must be quick, and safe for concurrent use.
	Observe func(store.Queue, event.Attempt)
	// SyncSettled is told of each sync event whose attempt's result has become durable.
	SyncSettled func(event.ID)
	// CallbackURL makes an attempt's Hookonce-Callback header. Without it, or without public_url, there is none.
	CallbackURL func(publicURL string, id event.ID, destination string, attempt *event.Attempt) (string, error)
	// Via returns the transport of a connector, or nil if this node has none for it.
	Via func(connector string) transport.Transport
	// NodesAgree reports whether every node runs this one's configuration. Without it, they are taken to.
	NodesAgree func() bool
	// Direct carries the other destinations. The default is a transport.HTTP.
	Direct transport.Transport
	// Stdout is where the stdout destination prints. The default is os.Stdout.
	Stdout io.Writer
	// Linger is how long a queue with nothing to do goes on running. The default is 3 s.
	Linger time.Duration
}

// Service runs the dispatchers. Its methods are safe for concurrent use, and work whether or not Run is running.
type Service struct {
	options  Options
	store    *store.Store
	reloaded signal
	stopping atomic.Bool
	printing sync.Mutex
	agenda   *agenda.Agenda
	starting *semaphore.Weighted
	began    time.Time // of Run

	arrivalBytes atomic.Int64 // held by all queues

	mu     sync.RWMutex
	queues map[string][]*queue // by route, those that have held anything
}

// New returns a Service that does nothing until Run.
func New(options Options) *Service {
	options.Direct = cmp.Or[transport.Transport](options.Direct, &transport.HTTP{})
	options.Stdout = cmp.Or[io.Writer](options.Stdout, os.Stdout)
	options.Linger = cmp.Or(options.Linger, defaultLinger)
	return &Service{
		options:  options,
		store:    options.Store,
		reloaded: newSignal(),
		agenda:   agenda.New(options.Store.Now),
		starting: semaphore.NewWeighted(maxStarting),
		queues:   map[string][]*queue{},
	}
}

// Run delivers until ctx ends. It then lets the attempts in flight finish, records them and returns.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer s.stopping.Store(true)
	defer s.store.Watch(s.notice)()
	s.began = time.Now()
	running.Go(func() { s.keepUp(ctx) })
	s.agenda.Run(ctx, func(routes []string) error { return s.look(ctx, routes, &running) })
}

// Reload tells the service that Routes holds a new table, or that a transport has come or gone.
func (s *Service) Reload() {
	s.reloaded.send()
	s.agenda.Mark(store.Anything)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, queues := range s.queues {
		for _, q := range queues {
			if q.running.Load() {
				q.changed.send()
				q.newUnknown.send()
			}
		}
	}
}

func (s *Service) nodesAgree() bool { return s.options.NodesAgree == nil || s.options.NodesAgree() }

// transportFor returns the destination's transport, or nil while this node cannot reach it.
func (s *Service) transportFor(destination *config.Destination) transport.Transport {
	if destination.Via == "" {
		return ifAvailable(s.options.Direct)
	}
	return s.connector(destination.Via)
}

func (s *Service) connector(name string) transport.Transport {
	if s.options.Via == nil {
		return nil
	}
	return ifAvailable(s.options.Via(name))
}

func ifAvailable(carrier transport.Transport) transport.Transport {
	if carrier == nil || !carrier.Available() {
		return nil
	}
	return carrier
}

// signal wakes one goroutine. Signals that it has not seen yet count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
