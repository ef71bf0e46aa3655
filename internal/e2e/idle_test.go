//go:build unix

package e2e

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

var (
	idleRoutes = flag.Int("idle-routes", 80, "how many routes TestAnIdleNodeCostsTheDatabaseLittle has")
	idleWindow = flag.Duration("idle-window", 5*time.Second, "for how long it counts")
)

// idleKinds is each way in which a route can have nothing to do now. Each gets one event, unless it is to stay empty.
var idleKinds = []struct {
	name, settings string
	empty          bool
}{
	{"unused", "functions: [./pass.js], quiet_after: 1d, forward: 'URL'", true},
	{"done", "functions: [./pass.js], retention: 9d, forward: 'URL'", false},
	{"paused", "functions: [./pass.js], alerts: {backlog_age: 1s}, forward: {url: 'URL', paused: true}", false},
	{"retrying", "functions: [./pass.js], forward: {url: 'URL/busy', retry: {initial: 2h, max: 2h}}", false},
	{"paced", "functions: [./pass.js], forward: {url: 'URL', rate: 1/h}", false},
	{"delayed", "functions: [./delay.js], forward: 'URL'", false},
	{"scheduled", "functions: [./pass.js], schedule: {every: 1d, function: ./pass.js}, forward: 'URL'", true},
	{"n8n", "functions: [./pass.js], forward: pull", true},
}

func idleSetup(storage, url string) harness.Setup {
	var routes strings.Builder
	for i := range *idleRoutes {
		kind := idleKinds[i%len(idleKinds)]
		fmt.Fprintf(&routes, "  %s-%d: {%s}\n", kind.name, i, strings.ReplaceAll(kind.settings, "URL", url))
	}
	return harness.Setup{
		Config: storage + workflowTokens + "log: {level: error}\nroutes:\n" + routes.String(),
		Files:  map[string]string{"pass.js": "// nothing", "delay.js": `r.delay("2h")`},
	}
}

// makeIdle gives the routes their events, and the pulled ones a consumer each, which waits until the test ends.
func makeIdle(t *testing.T, node *harness.Node) {
	var posts errgroup.Group
	posts.SetLimit(8)
	var consumers sync.WaitGroup
	t.Cleanup(consumers.Wait)
	for i := range *idleRoutes {
		kind := idleKinds[i%len(idleKinds)]
		route := fmt.Sprint(kind.name, "-", i)
		if !kind.empty {
			posts.Go(func() error {
				response, err := harness.Send(http.MethodPost, node.URL+"/"+route, "{}")
				assert.Equal(t, http.StatusOK, response.Status, response.Body)
				return err
			})
		} else if kind.name == "n8n" && i < 400 { // each call that ends is a request, and costs what one does
			consumers.Go(func() { awaitPulls(t.Context(), node.URL+api.WorkflowPrefix+"/routes/"+route+"/pull") })
		}
	}
	require.NoError(t, posts.Wait())
}

func awaitPulls(ctx context.Context, url string) {
	for ctx.Err() == nil {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"wait": "60s"}`)) // the URL is good
		request.Header.Set("Authorization", "Bearer "+workerToken)
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
			return
		}
	}
}

func TestAnIdleNodeCostsTheDatabaseLittle(t *testing.T) {
	t.Parallel()
	const most = 20 // transactions a second
	server, destination := postgrestest.Start(t), harness.NewDestination(t)
	destination.Answer(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	database := server.Database()
	node := harness.Start(t, idleSetup("database: "+database.URLAt(server.PgBouncer()), destination.URL))
	makeIdle(t, node)
	sent := 0
	for i := range *idleRoutes {
		if name := idleKinds[i%len(idleKinds)].name; name == "done" || name == "retrying" || name == "paced" {
			sent++
		}
	}
	destination.Await(sent)

	transactions := func() (n float64) {
		server.Exec("postgres", "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = '"+database.Name+"'", &n)
		return n
	}
	// The server reports late what was done before, so the first windows are higher. Load on the machine only lowers the count.
	rate := float64(most)
	for try := 0; rate >= most && try < 12; try++ {
		before, start := transactions(), time.Now()
		time.Sleep(*idleWindow)
		rate = (transactions() - before) / time.Since(start).Seconds()
		t.Logf("%d routes: %.1f transactions a second; %v", *idleRoutes, rate, measureFootprint(t, node))
	}
	assert.Less(t, rate, float64(most))
	assert.Positive(t, rate, "nothing was counted")
	assert.Len(t, destination.Received(), sent)

	node.Accept("/unused-0", "{}")
	destination.Await(sent + 1)
}
