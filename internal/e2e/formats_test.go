//go:build unix

package e2e

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

// Each archive in testdata/formats is what a release stored, with the routes that it ran and the requests that it got.
// They are never regenerated: a release that changes what is stored adds its own, with TestWriteFormatFixtures.
const (
	formatsFolder = "testdata/formats"
	contentsFile  = "contents.json"
	folderInside  = "data"
	backupInside  = "backup.tar.gz"
	dumpInside    = "postgres.sql"
)

// longestJobList is how long a job keeps the list of its events, at most. After that it skips those that are left.
const longestJobList = (3650 + 30) * 24 * time.Hour

// fixture is an archive's contentsFile.
type fixture struct {
	Config   string // reads ${DESTINATION}
	Files    map[string]string
	Requests []storedRequest // each has left a key that stops it
	Events   []storedEvent
	Keys     []storedKey
	Job      string // a replay of two events, which has done one
	JobsNext string // the other event

	Format2 *format2            `json:",omitempty"`
	Found   map[string][]string `json:",omitempty"` // the events that a search gives for each word
}

type storedRequest struct {
	Path    string
	Headers []string
	Body    []byte
}

// storedEvent is what must survive of an event, in terms that do not depend on the API's shape.
type storedEvent struct {
	ID, Route, Status, Reason, Key, Original, Parent string
	Received                                         int64
	Headers, Console, Attempts, Actions              []string
	Body, Outgoing                                   []byte
	Source                                           string   `json:",omitempty"` // unless it is the sender
	Runs                                             []string `json:",omitempty"`
}

type storedKey struct {
	Store, Key, Text, Owner string
	ExpiresAt               time.Time `json:"expires_at"`
}

func (f *fixture) prepare(t *testing.T, storage string) (*harness.Node, *harness.Destination) {
	destination := harness.NewDestination(t)
	// As the proxy, the destination also gets what is sent to a stored address. Loopback is never proxied.
	env := []string{"DESTINATION=" + destination.URL, "HTTP_PROXY=" + destination.URL, "NO_PROXY=", "no_proxy="}
	return harness.Prepare(t, harness.Setup{Config: storage + f.Config, Files: f.Files, Env: env}), destination
}

func (r storedRequest) send(node *harness.Node) harness.Response {
	return node.Post(r.Path, string(r.Body), r.Headers...)
}

func storedEvents(node *harness.Node) (events []storedEvent) {
	for _, listed := range node.Events("") {
		if strings.HasPrefix(listed.Route, timedPrefix) || listed.Route == bulkyRoute {
			continue
		}
		var e api.EventDetail // revealed, since what is masked may change
		node.Call(http.MethodGet, "/events/"+listed.ID+"?reveal=true", "", &e)
		path := "/events/" + listed.ID + "/body?reveal=true"
		stored := storedEvent{
			ID: e.ID, Route: e.Route, Status: e.Status, Reason: e.Reason, Key: e.Key, Original: e.Original, Parent: e.Parent,
			Received: e.ReceivedAt.UnixMilli(), Body: []byte(node.Admin(http.MethodGet, path, "").Body),
		}
		if e.Source != "sender" {
			stored.Source = e.Source
		}
		for _, run := range e.Runs {
			stored.Runs = append(stored.Runs, run.Decision+" "+run.Reason)
		}
		for _, header := range e.Request.Headers {
			stored.Headers = append(stored.Headers, header.Name)
		}
		if e.Outgoing != nil {
			stored.Outgoing = []byte(node.Admin(http.MethodGet, path+"&form=outgoing", "").Body)
		}
		for _, step := range e.Steps {
			for _, line := range step.Console {
				stored.Console = append(stored.Console, step.Function+" "+line.Level+" "+line.Text)
			}
		}
		for _, delivery := range e.Deliveries {
			for _, attempt := range delivery.Attempts {
				stored.Attempts = append(stored.Attempts, attempt.Outcome+" "+http.StatusText(attempt.Status)+" "+attempt.Answer)
			}
		}
		for _, action := range e.Actions {
			stored.Actions = append(stored.Actions, action.Name+" "+action.Note)
		}
		events = append(events, stored)
	}
	return events
}

func storedKeys(node *harness.Node) (keys []storedKey) {
	var stores struct{ Items []struct{ Name string } }
	node.Call(http.MethodGet, "/kv", "", &stores)
	for _, store := range stores.Items {
		var page struct{ Items []storedKey }
		node.Call(http.MethodGet, "/kv/"+store.Name+"?limit=500&reveal=true", "", &page)
		keys = append(keys, page.Items...)
	}
	return keys
}

type jobProgress struct {
	ID, State            string
	Total, Done, Skipped int
}

func progressOf(node *harness.Node, id string) (job jobProgress) {
	node.Call(http.MethodGet, "/bulk/"+id, "", &job)
	return job
}

// eachFixture runs a test for every release's archive of one kind.
func eachFixture(t *testing.T, kind string, test func(t *testing.T, f *fixture, archive fs.FS)) {
	paths, err := filepath.Glob(filepath.Join(formatsFolder, "*-"+kind+".zip"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			defer archive.Close()
			var f fixture
			require.NoError(t, json.Unmarshal(readFrom(t, archive, contentsFile), &f))
			test(t, &f, archive)
		})
	}
}

func readFrom(t *testing.T, archive fs.FS, name string) []byte {
	content, err := fs.ReadFile(archive, name)
	require.NoError(t, err)
	return content
}

func TestAReleasedFolderOpensWhole(t *testing.T) {
	t.Parallel()
	eachFixture(t, "folder", func(t *testing.T, f *fixture, archive fs.FS) {
		node, destination := f.prepare(t, "")
		folder, err := fs.Sub(archive, folderInside)
		require.NoError(t, err)
		require.NoError(t, os.CopyFS(dataFolder(node), folder))
		node.Start()
		f.checkItCarriesOn(t, node, destination)
		assert.Zero(t, node.Run("verify").Code)
	})
}

// The first archive is a bare data folder, with a list of its events.
func TestTheFirstFolderOpensWhole(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader(filepath.Join(formatsFolder, "1.zip"))
	require.NoError(t, err)
	defer archive.Close()
	type listed struct {
		ID, Status, Reason, Key, Original, Body string
		Attempts                                int
	}
	var want, got []listed
	require.NoError(t, json.Unmarshal(readFrom(t, archive, contentsFile), &want))
	node, destination := (&fixture{Config: fixtureConfig, Files: fixtureFiles}).prepare(t, "")
	require.NoError(t, os.CopyFS(dataFolder(node), archive))
	node.Start()
	for _, e := range storedEvents(node) {
		got = append(got, listed{e.ID, e.Status, e.Reason, e.Key, e.Original, string(e.Body), len(e.Attempts)})
	}
	assert.Equal(t, want, got)
	assert.Zero(t, node.Run("verify").Code)
	assert.Equal(t, "invoice 7", node.Post("/invoices", `{"id":"invoice"}`).Body, "the stored answer")
	node.Accept("/orders", `{"id":"delivered"}`)
	node.Call(http.MethodPost, "/routes/orders/resume", "", nil)
	node.AwaitCount("orders", "pending", 0)
	assert.Equal(t, []string{"first", "second"}, ordersAt(destination))
}

func TestAReleasedDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	eachFixture(t, "postgres", func(t *testing.T, f *fixture, archive fs.FS) {
		url := server.Database().URL()
		conn, err := pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), string(readFrom(t, archive, dumpInside)))
		require.NoError(t, err)
		require.NoError(t, conn.Close(t.Context()))
		node, destination := f.prepare(t, "database: "+url)
		node.Start()
		f.checkItCarriesOn(t, node, destination)
	})
}

// A restore sends nothing by itself, since whatever was waiting may have been sent after the backup.
func TestAReleasedBackupIsRestoredWhole(t *testing.T) {
	t.Parallel()
	eachFixture(t, "backup", func(t *testing.T, f *fixture, archive fs.FS) {
		node, destination := f.prepare(t, "")
		node.WriteFile(backupInside, string(readFrom(t, archive, backupInside)))
		for _, command := range [][]string{{"verify", backupInside}, {"restore", backupInside}, {"verify"}} {
			output := node.Run(command...)
			require.Zero(t, output.Code, output.Stderr)
		}
		node.Start()
		f.checkSearches(t, node)
		f.Format2.checkTimedEvents(t, node, true)
		for i := range f.Events {
			if f.Events[i].Status == "pending" {
				f.Events[i].Status = "unknown"
			}
		}
		assert.Equal(t, jobProgress{f.Job, "cancelled", 2, 1, 0}, progressOf(node, f.Job))
		assert.Equal(t, f.Events, storedEvents(node))
		f.checkKeys(t, node)
		assert.Empty(t, destination.Received())

		node.Call(http.MethodPost, "/routes/orders/resume", "", nil)
		node.Call(http.MethodPost, "/bulk", `{"action":"resolve","delivered":false,"filter":{"route":"orders","status":"unknown","q":"line"}}`, nil)
		node.AwaitCount("orders", "delivered", 3)
		assert.Equal(t, []string{"first", "second"}, ordersAt(destination))
		f.Format2.checkTheRest(t, node, destination)
	})
}

func (f *fixture) checkItCarriesOn(t *testing.T, node *harness.Node, destination *harness.Destination) {
	f.checkSearches(t, node)
	f.Format2.checkTimedEvents(t, node, false)
	harness.Eventually(t, "the job to end", func() bool { return progressOf(node, f.Job).State != "running" })
	want := jobProgress{f.Job, "done", 2, 2, 0}
	if f.Format2 != nil && time.Since(node.Event(f.JobsNext).ReceivedAt) > longestJobList {
		want.Done, want.Skipped = 1, 1
		node.Call(http.MethodPost, "/events/"+f.JobsNext+"/replay", "", nil)
	}
	assert.Equal(t, want, progressOf(node, f.Job))
	node.AwaitCount("refunds", "delivered", 2)
	assert.Equal(t, "delivered", node.Event(f.JobsNext).Status)
	replayed := func(e storedEvent) bool { return e.ID == f.JobsNext }
	assert.Equal(t, slices.DeleteFunc(f.Events, replayed), slices.DeleteFunc(storedEvents(node), replayed))
	f.checkKeys(t, node)
	assert.Equal(t, []string{"wanted too"}, ordersAt(destination), "the job's filter, the keys and the pause")

	node.Accept("/orders", `{"id":"third","line":"a"}`)
	waiting := node.Event(node.Events("route=orders&key=third")[0].ID).Deliveries[0]
	assert.NotEmpty(t, waiting.Behind, "a new event joins the stored line")
	node.Call(http.MethodPost, "/routes/orders/resume", "", nil)
	node.AwaitCount("orders", "pending", 0)
	assert.Equal(t, []string{"wanted too", "first", "second", "third"}, ordersAt(destination))
	f.Format2.checkTheRest(t, node, destination)
}

// checkKeys sends every request again.
func (f *fixture) checkKeys(t *testing.T, node *harness.Node) {
	assert.Subset(t, storedKeys(node), f.Keys)
	for _, request := range f.Requests {
		what := request.Path + " " + string(request.Body[:min(len(request.Body), 100)])
		response := request.send(node)
		var newest struct {
			Items []struct{ Route, Status, Reason, Original string }
		}
		node.Call(http.MethodGet, "/events?limit=1", "", &newest)
		repeat := newest.Items[0]
		require.True(t, strings.HasPrefix(request.Path, "/"+repeat.Route), what)
		assert.Equal(t, "rejected", repeat.Status, what)
		if repeat.Route == "rate-limit" {
			assert.Equal(t, http.StatusTooManyRequests, response.Status)
			continue
		}
		assert.Equal(t, "duplicate", repeat.Reason, what)
		assert.True(t, slices.ContainsFunc(f.Events, func(e storedEvent) bool { return e.ID == repeat.Original }), "the original of %s", what)
		if repeat.Route == "invoices" || repeat.Route == "idempotency-key" {
			assert.Equal(t, http.StatusCreated, response.Status, what)
			assert.Equal(t, "invoice 7", response.Body, "the stored answer")
		}
	}
}

func ordersAt(destination *harness.Destination) (orders []string) {
	for _, request := range destination.Received() {
		orders = append(orders, request.Header.Get("X-Order"))
	}
	return orders
}
