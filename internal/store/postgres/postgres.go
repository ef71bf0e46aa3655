// Package postgres is the store.Backend that several nodes share.
//
// Transactions read without locks. Commit sends many of them to the database at once, where one procedure locks what
// they touch, checks that nothing they read has changed, and writes those that pass. The schema folder
// holds the tables, and routines.sql the rest.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/store"
)

const (
	// startPatience is how long Open waits for a database that is starting beside it.
	startPatience = 30 * time.Second

	readers      = 2
	writers      = 2
	largeWriters = 2
	// queryConnections serve everything but point reads and commits, which therefore never wait for a report.
	queryConnections = 4
)

var errClosed = fmt.Errorf("%w: it is closed", store.ErrUnavailable)

// Options configures a backend.
type Options struct {
	URL     string
	MaxSize int64        // zero: no limit
	Log     *slog.Logger // nil: none
}

// Backend keeps events and keys in PostgreSQL.
type Backend struct {
	log     *slog.Logger
	node    atomic.Int64 // names this node in its receipts and turns
	maxSize int64

	// core has a connection for each batch worker and one for the monitor.
	core, queries *pool
	reads         *batcher[*lookup]
	pages         *batcher[*page]
	commits       *batcher[*commit]
	largeCommits  *batcher[*commit]
	waitlist      waitlist
	clock         clock
	feed          feed
	keysAt        moment // when this node last changed or swept a user's key

	outage  atomic.Pointer[error]   // set while the database does not answer
	refusal atomic.Pointer[refusal] // set when the last batch failed
	full    atomic.Bool

	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

var _ store.Backend = (*Backend)(nil)

// Open connects, and creates or upgrades the schema, so it is only for a node that is about to serve.
// ctx bounds only the opening.
func Open(ctx context.Context, options Options) (*Backend, error) {
	b, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := b.checkImported(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.workers.Go(b.housekeep)
	return b, nil
}

// open is Open for a database in any state, without the housekeeping.
func open(ctx context.Context, options Options) (*Backend, error) {
	config, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	b := &Backend{log: options.Log, maxSize: options.MaxSize, clock: clock{origin: time.Now()}}
	b.node.Store(rand.Int64())
	if b.log == nil {
		b.log = slog.New(slog.DiscardHandler)
	}
	if b.core, err = newPool(config, readers+writers+largeWriters+1); err != nil {
		return nil, err
	}
	if b.queries, err = newPool(config, queryConnections); err != nil {
		b.core.Close()
		return nil, err
	}
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := b.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("database %s: %w", b.core.name(), err), b.Close())
	}
	b.reads = startBatcher(b, readers, b.runLookups)
	b.pages = startBatcher(b, readers, b.runPages)
	b.commits = startBatcher(b, writers, b.runCommits)
	b.largeCommits = startBatcher(b, largeWriters, b.runCommits)
	b.workers.Go(b.monitor)
	return b, nil
}

func (b *Backend) prepare(ctx context.Context) error {
	for _, step := range []func(context.Context) error{b.awaitDatabase, b.upgradeTables, b.checkFormat, b.installRoutines} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	_, err := b.Usage(ctx)
	return cmp.Or(err, b.CatchUp(ctx))
}

func (b *Backend) awaitDatabase(ctx context.Context) error {
	for start, told := time.Now(), false; ; told = true {
		_, err := b.probe(b.readDirectly(ctx), statement{})
		if !mayBeStarting(err) {
			return err
		}
		if time.Since(start) > startPatience {
			return fmt.Errorf("%w; check that PostgreSQL is running and that `database` has its address", err)
		}
		if !told {
			b.log.Warn("waiting for the database", "database", b.core.name(), "error", err)
		}
		if !sleep(ctx, retryPause) {
			return err
		}
	}
}

// mayBeStarting tells a database that is not there yet from one that refuses us, by password or certificate.
func mayBeStarting(err error) bool {
	if sqlState(err) != "" {
		return isDisconnect(err)
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, errSilent) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// Close fails the calls that are still waiting, and disconnects. It can be called again.
func (b *Backend) Close() error {
	b.cancel()
	b.workers.Wait()
	b.core.Close()
	b.queries.Close()
	return nil
}

// Shared is true: other nodes use the same data.
func (b *Backend) Shared() bool { return true }

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
