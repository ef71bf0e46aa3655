// Package admin serves the admin listener: the JSON API, health checks, and the pages and metrics that it is given.
package admin

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"golang.org/x/net/netutil"

	"github.com/hookonce/hookonce/internal/admin/access"
	"github.com/hookonce/hookonce/internal/admin/alert"
	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/nodes"
	"github.com/hookonce/hookonce/internal/admin/web"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/egress/dispatch"
	"github.com/hookonce/hookonce/internal/egress/pull"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/ingress/intake"
	"github.com/hookonce/hookonce/internal/ingress/schedule"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/operate/attention"
	"github.com/hookonce/hookonce/internal/operate/bulk"
	"github.com/hookonce/hookonce/internal/operate/search"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/routing/catalog"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
)

const (
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
		"connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
	dataPolicy = "default-src 'none'; frame-ancestors 'none'; sandbox"

	maxConnections = 1024 // so that the admin side cannot use up the front door's file descriptors
	readyTimeout   = 2 * time.Second
	shutdownGrace  = 3 * time.Second
)

// Options are the parts that the admin side reads and commands.
type Options struct {
	Store     *store.Store
	Live      *routing.Live
	Catalog   *catalog.Catalog
	Dispatch  *dispatch.Service
	Pull      *pull.Service
	Intake    *intake.Intake
	Schedules *schedule.Service
	Actions   *actions.Service
	Attention *attention.Surveyor
	Jobs      *bulk.Service
	Search    *search.Scanner
	Log       *slog.Logger

	Version   string
	FrontDoor string // the address that it is bound to

	// These may be nil.
	Folder  *embedded.Backend                 // the store's data folder, to back up, verify and compact
	Pages   http.Handler                      // served at /, with no token
	Metrics func(event.RouteSet) http.Handler // served at /metrics to the tokens that read
}

// Server is the admin side's http.Handler.
type Server struct {
	opts        Options
	store       *store.Store
	gate        *access.Gate
	nodes       *nodes.Registry
	reports     chan struct{}               // one for each report being built, which bounds their memory
	stored      atomic.Pointer[mask.Stored] // as last loaded
	channels    alert.Masks
	reveals     reveals
	trials      *semaphore.Weighted // held while a route's history is read for a backtest or for suggestions
	crossOrigin http.CrossOriginProtection
	api         func() http.Handler // built at its first call, so that start-up does not wait for it
	fingerprint atomic.Pointer[tableFingerprint]
}

type tableFingerprint struct {
	table *routing.Table
	value string
}

// New returns a server, having generated and kept the full token if there is none.
func New(opts Options) (*Server, error) {
	gate, err := access.NewGate(opts.Live.Load().Config, opts.Store)
	if err != nil {
		return nil, err
	}
	s := &Server{opts: opts, store: opts.Store, gate: gate, reports: make(chan struct{}, 2), trials: semaphore.NewWeighted(1)}
	s.nodes = nodes.New(opts.Store, opts.FrontDoor, opts.Version, s.currentFingerprint)
	opts.Attention.Include(s.nodes.Check)
	s.api = sync.OnceValue(func() http.Handler { return s.buildAPI("hookonce admin API", api.Prefix, s.register) })
	return s, nil
}

// NodesAgree reports whether every node is known to run the same configuration.
func (s *Server) NodesAgree() bool { return s.nodes.Agree() }

// Token returns the full token.
func (s *Server) Token() (string, error) { return s.gate.FullToken(s.opts.Live.Load().Config) }

// Serve answers on the listener and keeps this node listed, until ctx ends or the listener fails.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelWarn),
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel()
	helpers.Go(func() { s.nodes.Run(ctx, s.opts.Log) })
	helpers.Go(func() {
		<-ctx.Done()
		grace, stop := context.WithTimeout(context.Background(), shutdownGrace)
		defer stop()
		if server.Shutdown(grace) != nil {
			_ = server.Close() // it can only fail to close the listener, which is closed
		}
	})
	if err := server.Serve(netutil.LimitListener(listener, maxConnections)); ctx.Err() == nil {
		return fmt.Errorf("the admin listener failed: %w", err)
	}
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", dataPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	c := s.newCall(w, r)
	err := s.serve(c)
	if err == nil {
		return
	}
	if problem := c.problem(err); web.IsNavigation(r) && !strings.HasPrefix(r.URL.Path, "/api/") {
		web.Refuse(w, problem.Status, problem.Detail)
	} else {
		writeProblem(w, problem)
	}
}

func (s *Server) serve(c *call) error {
	switch c.r.URL.Path {
	case "/healthz":
		return writeOK(c.w)
	case "/readyz":
		return s.serveReady(c)
	}
	if err := s.checkRequest(c); err != nil {
		return err
	}
	switch {
	case c.r.URL.Path == linkPath:
		return s.followLink(c)
	case c.r.URL.Path == "/metrics":
		return s.serveMetrics(c)
	case strings.HasPrefix(c.r.URL.Path+"/", "/api/"):
		return s.serveAPI(c)
	case s.opts.Pages == nil:
		return noSuchPath(api.Prefix)
	}
	c.w.Header().Set("Content-Security-Policy", pagePolicy)
	s.opts.Pages.ServeHTTP(&problemWriter{ResponseWriter: c.w}, c.r)
	return nil
}

func (s *Server) checkRequest(c *call) error {
	// The list of hosts guards a port that only some can reach.
	if !c.onFrontDoor() && !access.AllowsHost(&c.table.Config.Admin, c.r.Host) {
		return refusal.New(refusal.WrongHost,
			"the admin side does not answer to the host name %.100q; add it to admin.hosts", c.r.Host)
	}
	if s.crossOrigin.Check(c.r) != nil && !c.fromOwnOrigin() {
		return refusal.New(refusal.WrongOrigin, "a page of another origin may not change anything here")
	}
	return checkPath(c)
}

func checkPath(c *call) error {
	// ServeMux would redirect these, and a DELETE of the key "." would then clear its store.
	if raw := c.r.URL.EscapedPath(); path.Clean(raw) != raw && path.Clean(raw)+"/" != raw {
		return refusal.New(refusal.Malformed, "the path has an empty or dot segment; percent-encode the dots and slashes in names")
	}
	return nil
}

// serveReady gives no cause, since anyone may ask.
func (s *Server) serveReady(c *call) error {
	ctx, cancel := context.WithTimeout(c, readyTimeout)
	defer cancel()
	if s.store.Ready(ctx) != nil {
		return refusal.New(refusal.Unavailable, "storage cannot take events now; the log says why")
	}
	return writeOK(c.w)
}

func writeOK(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	fmt.Fprintln(w, `{"status":"ok"}`)
	return nil
}

func (s *Server) serveMetrics(c *call) error {
	if err := s.authenticate(c); err != nil {
		return err
	}
	if err := c.require(config.AccessRead); err != nil {
		return err
	}
	if s.opts.Metrics == nil {
		return noSuchPath(api.Prefix)
	}
	s.opts.Metrics(c.token.Routes).ServeHTTP(c.w, c.r)
	return nil
}

func (s *Server) serveAPI(c *call) error {
	c.w.Header().Set("Cache-Control", "no-store")
	if signingInOrOut := c.r.Method != http.MethodGet && c.r.URL.Path == api.Prefix+"/session"; !signingInOrOut {
		if err := s.authenticate(c); err != nil {
			return err
		}
	}
	if err := s.catchUpWithRoute(c); err != nil {
		return err
	}
	r := c.asJSON(api.Prefix)
	answer := &problemWriter{ResponseWriter: c.w}
	answer.succeeding = func() {
		if c.may() && c.asksToReveal() {
			s.auditReveal(c)
		}
	}
	c.w = answer // streams write to it themselves
	s.api().ServeHTTP(answer, r)
	return nil
}

// asJSON returns the request as the calls under the prefix take it.
func (c *call) asJSON(prefix string) *http.Request {
	r := c.r.Clone(context.WithValue(c.Context, callKey{}, c))
	r.Header.Set("Content-Type", "application/json") // curl -d and most workflow tools label it as a form
	r.Header.Del("Accept")
	moveLoneSlashes(r.URL, prefix)
	return r
}

func (s *Server) currentFingerprint() string {
	table := s.opts.Live.Load()
	if known := s.fingerprint.Load(); known != nil && known.table == table {
		return known.value
	}
	token, err := s.gate.FullToken(table.Config)
	if err != nil {
		return ""
	}
	value := nodes.Fingerprint(table, token)
	s.fingerprint.Store(&tableFingerprint{table, value})
	return value
}
