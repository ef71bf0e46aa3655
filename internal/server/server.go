// Package server wires hookonce's parts into one running node.
package server

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/admin"
	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/metrics"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery/callback"
	"github.com/hookonce/hookonce/internal/delivery/timer"
	"github.com/hookonce/hookonce/internal/egress/connect"
	"github.com/hookonce/hookonce/internal/egress/dispatch"
	"github.com/hookonce/hookonce/internal/egress/pull"
	"github.com/hookonce/hookonce/internal/egress/syncreply"
	"github.com/hookonce/hookonce/internal/ingress/frontdoor"
	"github.com/hookonce/hookonce/internal/ingress/intake"
	"github.com/hookonce/hookonce/internal/ingress/schedule"
	"github.com/hookonce/hookonce/internal/operate/attention"
	"github.com/hookonce/hookonce/internal/operate/search"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/routing/catalog"
	"github.com/hookonce/hookonce/internal/routing/reload"
	"github.com/hookonce/hookonce/internal/server/logging"
	"github.com/hookonce/hookonce/internal/socket"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/internal/store/retention"
	"github.com/hookonce/hookonce/internal/store/wordindex"
)

// requestGrace is how long requests in progress get at shutdown, before delivery stops and again after.
const requestGrace = 3 * time.Second

// Options are what a node runs with.
type Options struct {
	Config  *config.Config
	Version string
	Stdout  io.Writer // for the stdout destination
	Stderr  io.Writer // for the log
}

// Server is a running node.
type Server struct {
	Store   *store.Store
	Routes  routing.Live
	Catalog *catalog.Catalog
	Admin   *admin.Server
	Log     *slog.Logger
	// The addresses that the listeners are bound to.
	FrontDoorAddr, AdminAddr string

	options   Options
	folder    *embedded.Backend // nil with PostgreSQL
	level     slog.LevelVar
	output    *logging.Output
	intake    *intake.Intake
	schedules *schedule.Service
	front     *frontdoor.Server
	dispatch  *dispatch.Service
	pull      *pull.Service
	metrics   *metrics.Metrics
	hub       *connect.Hub
	reloader  reload.Watcher

	turnedAway  attention.FrontDoor
	certificate func() *x509.Certificate // nil without HTTPS

	delivery   *crew // stopped first, while the rest can still be reached
	background *crew
	failed     chan error
}

// Start opens the store and the listeners, and returns once requests are being served.
func Start(options Options) (*Server, error) {
	table, err := routing.Compile(options.Config)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, delivery: newCrew(), background: newCrew(), failed: make(chan error, 1)}
	s.Routes.Store(table)
	s.level.Set(options.Config.Log.Level)
	s.Log, s.output = logging.New(options.Stderr, &s.level, func(text string) string { return s.Routes.Load().Mask.Text(text) })
	for _, warning := range table.Config.Warnings {
		s.Log.Warn(warning)
	}
	if err := s.openStore(options.Config); err != nil {
		s.output.Close()
		return nil, err
	}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) start() (err error) {
	cfg := s.options.Config
	if s.Catalog, err = catalog.Open(catalog.Options{Store: s.Store, File: s.Routes.Load(), Apply: s.apply, Log: s.Log}); err != nil {
		return err
	}
	adminListener, err := s.listen("admin.listen", cfg.Admin.Listen)
	if err != nil {
		return err
	}
	frontListener, err := s.listen("listen", cfg.Listen)
	if err != nil {
		return err
	}
	if frontListener, err = s.secure(socket.Listener(frontListener)); err != nil {
		return err
	}
	s.FrontDoorAddr, s.AdminAddr = frontListener.Addr().String(), adminListener.Addr().String()

	s.metrics = metrics.New(s.options.Version)
	s.hub = connect.NewHub(&s.Routes, s.Log, func() { s.dispatch.Reload() })
	replies, callbacks := syncreply.New(s.Store, &s.Routes), callback.New(s.Store, &s.Routes)
	s.dispatch = dispatch.New(dispatch.Options{
		Store:   s.Store,
		Routes:  &s.Routes,
		Log:     s.Log,
		Stdout:  s.options.Stdout,
		Observe: s.metrics.Attempt,
		Via:     s.hub.Via,

		CallbackURL: callbacks.URL,
		SyncSettled: replies.Settled,
		NodesAgree:  func() bool { return s.Admin.NodesAgree() },
	})
	s.pull = pull.New(pull.Options{Store: s.Store, Routes: &s.Routes, Observe: s.metrics.Attempt})
	s.intake = intake.New(intake.Options{
		Store: s.Store, Log: s.Log, MaxSize: cfg.Storage.MaxSize, Observe: s.metrics.Request, Guess: s.Store.Shared(),
	})
	s.schedules = schedule.New(schedule.Options{Store: s.Store, Live: &s.Routes, Intake: s.intake, Log: s.Log})
	if err := s.startAdmin(adminListener); err != nil {
		return err
	}
	s.front = frontdoor.New(frontdoor.Options{
		Routes:   &s.Routes,
		Intake:   s.intake,
		Refused:  s.refused,
		CatchUp:  s.Catalog.CatchUp,
		Unrouted: s.turnedAway.Unrouted,
		Log:      s.Log,
		Await:    replies.Wait,
		Services: map[string]frontdoor.Service{callback.Prefix: callbacks.Handle, healthPath: healthCheck(alive), readyPath: healthCheck(s.Store.Ready)},
		Mounts:   map[string]http.Handler{config.PublicAdminPath: s.Admin.Public(), api.WorkflowPrefix + "/": s.Admin.Workflow()},
		Upgrades: map[string]http.Handler{connect.Path: s.hub},
	})

	s.delivery.run(s.dispatch.Run)
	s.delivery.run(s.schedules.Run)
	s.delivery.run(func(ctx context.Context) { timer.Run(ctx, s.Store, s.Log) })
	s.runOnOneNode("retention", s.keepStorageBounded)
	s.startReloading()
	s.background.run(s.Catalog.Follow)
	s.background.run(func(context.Context) { s.fail(s.front.Serve(frontListener)) })
	return nil
}

func (s *Server) refused(status int) {
	s.metrics.Refused(status)
	s.turnedAway.Refused(status)
}

// listen returns a listener that is closed with the background work, if its server has not closed it by then.
func (s *Server) listen(setting, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(s.background.ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; stop what is using %s, or change %s", err, address, setting)
	}
	s.background.run(func(ctx context.Context) {
		<-ctx.Done()
		_ = listener.Close() // it is usually closed already
	})
	return listener, nil
}

func (s *Server) keepStorageBounded(ctx context.Context) {
	keeper := retention.New(s.Store, func() config.Storage {
		return config.Storage{Retention: s.Routes.Load().Config.Storage.Retention, MaxSize: s.options.Config.Storage.MaxSize}
	})
	keeper.Routes = func() []*config.Route { return s.Routes.Load().Config.Routes }
	// The search index is built under the same lease, since each lease costs a database transactions of its own.
	var indexing sync.WaitGroup
	indexing.Go(func() { wordindex.NewBuilder(s.Store, s.options.Config.Storage.MaxSize, search.Words).Run(ctx, s.Log) })
	keeper.Run(ctx, s.Log)
	indexing.Wait()
}

func (s *Server) runOnOneNode(name string, work func(context.Context)) {
	s.background.run(func(ctx context.Context) {
		lease.Run(ctx, s.Store, name, s.Log, func(ctx context.Context, _ *lease.Lease) { work(ctx) })
	})
}

// FrontDoorURL is public_url, or else an address that works on this machine.
func (s *Server) FrontDoorURL() string {
	return cmp.Or(s.options.Config.PublicURL, config.ListenURL(s.FrontDoorAddr, s.options.Config.TLS != nil, "localhost"))
}

// AdminURL is an address of the admin side: the public one, or else one that works on this machine.
func (s *Server) AdminURL() string {
	if s.options.Config.Admin.Public {
		return s.FrontDoorURL() + config.PublicAdminPath
	}
	return config.ListenURL(s.AdminAddr, false, "localhost")
}

// apply puts a new table in force. Requests in progress finish on the old one.
func (s *Server) apply(table *routing.Table) {
	s.Routes.Store(table)
	s.level.Set(table.Config.Log.Level)
	if s.dispatch != nil { // the first table comes before it
		s.hub.Reload()
		s.dispatch.Reload()
		s.schedules.Wake()
	}
}

// Failed is told when a listener stops by itself. The caller must then Stop.
func (s *Server) Failed() <-chan error { return s.failed }

func (s *Server) fail(err error) {
	if err != nil {
		select {
		case s.failed <- err:
		default:
		}
	}
}

// Stop finishes the requests and attempts in flight, so that a restart leaves nothing unknown, and closes the store.
func (s *Server) Stop() error {
	defer s.output.Close()
	if s.front != nil {
		s.pull.EndWaits()
		s.drain()
		s.hub.Close()
	}
	s.delivery.stop()
	s.background.stop()
	return s.Store.Close()
}

// drain keeps delivery going for a moment after the door shuts, since sync callers are waiting on it.
func (s *Server) drain() {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_ = s.front.Shutdown(ctx) // a request that is cut off gets no 2xx, so its sender retries
	}()
	awaitRequests := func() {
		select {
		case <-drained:
		case <-time.After(requestGrace):
		}
	}
	awaitRequests()
	s.delivery.stop()
	s.front.ReleaseCallers()
	awaitRequests()
	giveUp()
	<-drained
}

// crew is goroutines that are stopped and awaited together.
type crew struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newCrew() *crew {
	c := &crew{}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *crew) run(work func(context.Context)) { c.running.Go(func() { work(c.ctx) }) }

func (c *crew) stop() {
	c.cancel()
	c.running.Wait()
}
