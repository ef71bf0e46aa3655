// Package dispatchtest runs intake and delivery in one process, on a real store, against a real HTTP server.
package dispatchtest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/delivery/callback"
	"github.com/hookonce/hookonce/internal/egress/dispatch"
	"github.com/hookonce/hookonce/internal/egress/syncreply"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/ingress/intake"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
)

// Route is the name of a rig's only route.
const Route = "hook"

// Quick is settings for a destination that retries and probes without delay.
const Quick = "retry: {initial: 5ms, max: 20ms}, breaker: {cooldown: 10ms}"

// function is ./fn.js until a test writes its own. Headers steer it.
const function = `
if (r.headers["X-Order"]) r.orderBy(r.headers["X-Order"]);
if (r.headers["X-Key"]) r.dedupe(r.headers["X-Key"], "1h");
`

// Call is a request that the destination received.
type Call struct {
	Path, Body string
	Header     http.Header
}

// Rig is one route with a store and a destination. Its dispatchers start with Start.
type Rig struct {
	*dispatch.Service
	Options   dispatch.Options // what further nodes are made from
	Backend   *Backend
	Store     *store.Store
	Actions   *actions.Service
	Replies   *syncreply.Waiter
	Callbacks *callback.Service
	URL       string // of the destination

	t      testing.TB
	dir    string
	intake *intake.Intake

	mu      sync.Mutex
	handler func(http.ResponseWriter, Call)
	calls   []Call
}

// New returns a rig whose route has the given settings. See Configure.
func New(t testing.TB, route string) *Rig {
	t.Helper()
	r := &Rig{t: t, dir: t.TempDir(), Backend: NewBackend(t)}
	r.Store = store.New(r.Backend)
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.URL = server.URL
	r.Options = dispatch.Options{Store: r.Store, Routes: &routing.Live{}, Log: slog.New(slog.DiscardHandler)}
	r.Options.Linger = 10 * time.Millisecond // so that every test also has its queue rest and wake
	r.Replies, r.Callbacks = syncreply.New(r.Store, r.Options.Routes), callback.New(r.Store, r.Options.Routes)
	r.Options.SyncSettled, r.Options.CallbackURL = r.Replies.Settled, r.Callbacks.URL
	r.Service, r.Actions = dispatch.New(r.Options), actions.New(r.Store, r.Options.Routes)
	r.intake = intake.New(intake.Options{Store: r.Store, Log: r.Options.Log, MaxSize: 1 << 30})
	r.Write("fn.js", function)
	r.Configure(route)
	return r
}

// Write saves a function, which counts from the next Configure.
func (r *Rig) Write(name, source string) {
	r.t.Helper()
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(source), 0o600))
}

// Configure reloads with the route's settings, apart from its functions, in YAML's flow style. URL stands for the destination's.
func (r *Rig) Configure(route string) {
	r.t.Helper()
	source := "public_url: https://hooks.example.com\nconnectors: [{name: office, token: a-long-enough-connector-token}]\n" +
		"routes:\n  " + Route + ": {functions: [./fn.js], " + strings.ReplaceAll(route, "URL", r.URL) + "}\n"
	cfg, err := config.Parse([]byte(source), filepath.Join(r.dir, "hookonce.yaml"))
	require.NoError(r.t, err)
	table, err := routing.Compile(cfg)
	require.NoError(r.t, err)
	r.Options.Routes.Store(table)
	r.Reload()
}

// Start runs the rig's own service. See Background.
func (r *Rig) Start() (stop func()) { return Background(r.t, r.Run) }

// Background calls run until the test ends or stop is called, which waits for it to return.
func Background(t testing.TB, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func (r *Rig) serve(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	call := Call{request.URL.Path, string(body), request.Header}
	r.mu.Lock()
	r.calls = append(r.calls, call)
	handler := r.handler
	r.mu.Unlock()
	if handler != nil {
		handler(w, call)
	}
}

// Handle sets how the destination answers. It starts with an empty 200.
func (r *Rig) Handle(handler func(http.ResponseWriter, Call)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

// Answer makes the destination answer every request with a status.
func (r *Rig) Answer(status int) {
	r.Handle(func(w http.ResponseWriter, _ Call) { WriteStatus(w, status) })
}

// WriteStatus answers with a status. A 503 says that nothing ran, so that it is retried however long it took.
func WriteStatus(w http.ResponseWriter, status int) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "0")
	}
	w.WriteHeader(status)
}

// Hold makes the destination keep every request waiting until release is called or the test ends, and then answer 200.
func (r *Rig) Hold() (release func()) {
	ctx, release := context.WithCancel(r.t.Context())
	r.Handle(func(http.ResponseWriter, Call) { <-ctx.Done() })
	return release
}

// Calls returns what the destination has received.
func (r *Rig) Calls() []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// Bodies returns the bodies of Calls.
func (r *Rig) Bodies() (bodies []string) {
	for _, call := range r.Calls() {
		bodies = append(bodies, call.Body)
	}
	return bodies
}

// Accept takes a POST with headers given as names and values, and returns its event and request.
func (r *Rig) Accept(body string, headers ...string) (*event.Event, *event.Request, error) {
	table := r.Options.Routes.Load()
	request := &intake.Request{Request: event.Request{Method: "POST", Body: []byte(body)}, Table: table, Route: table.Route(Route)}
	for pair := range slices.Chunk(headers, 2) {
		request.Headers = request.Headers.With(pair[0], pair[1])
	}
	outcome, err := r.intake.Accept(request)
	return outcome.Event, &request.Request, err
}

// Post is Accept for a test that wants only the ID.
func (r *Rig) Post(body string, headers ...string) event.ID {
	r.t.Helper()
	e, _, err := r.Accept(body, headers...)
	require.NoError(r.t, err)
	return e.ID
}

// Event returns an event as it is now.
func (r *Rig) Event(id event.ID) *event.Event {
	r.t.Helper()
	e, err := r.Store.Event(id)
	require.NoError(r.t, err)
	return e
}

// Do carries out an action that must succeed.
func (r *Rig) Do(id event.ID, request actions.Request) *event.Event {
	r.t.Helper()
	e, err := r.Actions.Do(id, request)
	require.NoError(r.t, err)
	return e
}

// States returns the state of each destination.
func (r *Rig) States() (states []dispatch.State) {
	r.t.Helper()
	fronts, err := r.Store.FrontsByQueue(r.t.Context(), nil)
	require.NoError(r.t, err)
	board, err := r.Board(fronts)
	require.NoError(r.t, err)
	for _, destination := range r.Options.Routes.Load().Route(Route).Destinations {
		state, err := board.State(Route, destination)
		require.NoError(r.t, err)
		states = append(states, state)
	}
	return states
}

// State returns the first destination's state.
func (r *Rig) State() dispatch.State { return r.States()[0] }

// Count returns how many events have the status.
func (r *Rig) Count(status event.Status) int {
	r.t.Helper()
	counts, err := r.Store.Counts(r.t.Context())
	require.NoError(r.t, err)
	return int(new(counts[Route]).Of(status))
}

// Until waits for a condition.
func (r *Rig) Until(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		require.True(r.t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// AwaitCalls waits until the destination has received n requests.
func (r *Rig) AwaitCalls(n int) {
	r.t.Helper()
	r.Until("the destination's calls", func() bool { return len(r.Calls()) >= n })
}

// Await waits until an event has the status with nothing in flight, and returns its first delivery.
func (r *Rig) Await(id event.ID, status event.Status) *event.Delivery {
	r.t.Helper()
	var e *event.Event
	r.Until("an event to be "+status.String(), func() bool {
		e = r.Event(id)
		return e.Status() == status && !slices.ContainsFunc(e.Deliveries, func(d event.Delivery) bool { return d.InFlight })
	})
	return &e.Deliveries[0]
}

// AwaitBackoff waits until an event's first delivery has ended the given attempt, and returns it.
func (r *Rig) AwaitBackoff(id event.ID, attempt int) *event.Delivery {
	r.t.Helper()
	var d *event.Delivery
	r.Until("an attempt to end", func() bool {
		d = &r.Event(id).Deliveries[0]
		return d.AttemptCount >= attempt && !d.InFlight
	})
	return d
}
