//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

// clusterFunction drops repeats of a body, and orders by the X-Order header if there is one.
const clusterFunction = `
const seen = require("kv:seen")
if (seen.has(r.body)) return r.stopForwarding()
seen.set(r.body, true, "1h")
if (r.headers["X-Order"]) r.orderBy(r.headers["X-Order"])
`

// cluster is three nodes on one database, with the route "orders".
type cluster struct {
	nodes       []*harness.Node
	destination *harness.Destination
	config      string
}

// clusterSetup gives the route's further settings; those of forward are indented by six spaces and come first.
func clusterSetup(storage, url, settings string) harness.Setup {
	return harness.Setup{
		Config: storage + "\nlog: {level: warn}\nroutes:\n  orders:\n    functions: [./seen.js]\n    forward:\n      url: " +
			url + "\n" + settings + "\n",
		Files: map[string]string{"seen.js": clusterFunction},
	}
}

func startCluster(t *testing.T, database, settings string) *cluster {
	c := &cluster{destination: harness.NewDestination(t)}
	setup := clusterSetup("database: "+database, c.destination.URL, settings)
	for range 3 {
		c.nodes = append(c.nodes, harness.Start(t, setup))
	}
	c.config = setup.Config
	return c
}

func (c *cluster) node(i int) *harness.Node { return c.nodes[i%len(c.nodes)] }

// spread sends a number of requests at once, to each node in turn.
func (c *cluster) spread(count int, body func(i int) string) ([]harness.Response, error) {
	var group errgroup.Group
	responses := make([]harness.Response, count)
	for i := range count {
		group.Go(func() (err error) {
			responses[i], err = harness.Send(http.MethodPost, c.node(i).URL+"/orders", body(i))
			if err == nil && responses[i].Status/100 != 2 {
				err = fmt.Errorf("node %d answered %d %s", i%len(c.nodes), responses[i].Status, responses[i].Body)
			}
			return err
		})
	}
	return responses, group.Wait()
}

func TestCluster(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	for name, test := range map[string]func(t *testing.T, database string){
		"simultaneous copies on all nodes are delivered once": clusterRace,
		"a rare repeat is stopped before it makes a call":     clusterRareRepeats,
		"a pause on one node holds on all":                    clusterPause,
		"order is kept across nodes":                          clusterOrder,
		"concurrency and rate are for the whole cluster":      clusterLimits,
		"a sync repeat on another node gets the same answer":  clusterSync,
		"every node shows the same":                           clusterAdmin,
		"an alert is sent once":                               clusterAlerts,
		"a rolling restart leaves nothing unknown":            clusterRolls,
		"a data folder is migrated":                           clusterMigrate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.Database().URL())
		})
	}
}

func clusterRace(t *testing.T, database string) {
	const ids, copies = 200, 50
	c := startCluster(t, database, "")
	var rounds errgroup.Group
	rounds.SetLimit(5)
	for id := range ids {
		rounds.Go(func() error {
			_, err := c.spread(copies, func(int) string { return fmt.Sprint("id-", id) })
			return err
		})
	}
	require.NoError(t, rounds.Wait())
	c.node(0).AwaitCount("orders", "delivered", ids)

	bodies := slices.Sorted(slices.Values(c.destination.Bodies()))
	assert.Len(t, bodies, ids)
	assert.Len(t, slices.Compact(bodies), ids)
	originals := map[string]string{}
	for _, e := range c.node(1).Events("status=delivered") {
		originals[e.Key] = e.ID
	}
	duplicates := c.node(2).Events("reason=duplicate")
	require.Len(t, duplicates, ids*(copies-1))
	for _, e := range duplicates {
		require.Equal(t, originals[e.Key], e.Original)
	}
}

func clusterPause(t *testing.T, database string) {
	c := startCluster(t, database, "")
	for round := range c.nodes { // so that the node which delivers is not always the one that is told
		c.node(round).Call(http.MethodPost, "/routes/orders/pause", "", nil)
		_, err := c.spread(6, func(i int) string { return fmt.Sprint(round, "-", i) })
		require.NoError(t, err)
		assert.Never(t, func() bool { return len(c.destination.Received()) > 6*round }, time.Second, 50*time.Millisecond)
		c.node(round+1).Call(http.MethodPost, "/routes/orders/resume", "", nil)
		c.node(round+2).AwaitCount("orders", "delivered", 6*(round+1))
	}
}

func clusterOrder(t *testing.T, database string) {
	const objects, steps = 3, 10
	c := startCluster(t, database, "      retry: {initial: 50ms, max: 50ms}\n      breaker: {failures: 0}")
	var mu sync.Mutex
	tried, accepted := map[string]bool{}, map[string][]string{}
	c.destination.Answer(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // from memory
		mu.Lock()
		defer mu.Unlock()
		if !tried[string(body)] && len(tried)%4 == 0 {
			answerWith(http.StatusServiceUnavailable, "")(w, r)
		} else {
			accepted[r.Header.Get("X-Order")] = append(accepted[r.Header.Get("X-Order")], string(body))
		}
		tried[string(body)] = true
	})
	want := map[string][]string{}
	for step := range steps {
		for object := range objects {
			key, body := fmt.Sprint("object-", object), fmt.Sprint(object, "-", step)
			c.node(step+object).Accept("/orders", body, "X-Order: "+key)
			want[key] = append(want[key], body)
		}
	}
	c.node(0).AwaitCount("orders", "delivered", objects*steps)
	mu.Lock()
	defer mu.Unlock()
	assert.Equal(t, want, accepted)
}

func clusterLimits(t *testing.T, database string) {
	const events, perSecond = 30, 20
	c := startCluster(t, database, fmt.Sprintf("      concurrency: 2\n      rate: %d/s", perSecond))
	var running atomic.Int32
	c.destination.Answer(func(_ http.ResponseWriter, r *http.Request) {
		assert.LessOrEqual(t, running.Add(1), int32(2))
		defer running.Add(-1)
		if body, _ := io.ReadAll(r.Body); strings.HasPrefix(string(body), "slow") {
			time.Sleep(200 * time.Millisecond)
		}
	})
	start := time.Now()
	_, err := c.spread(events, func(i int) string { return fmt.Sprint("quick-", i) })
	require.NoError(t, err)
	c.destination.Await(events)
	assert.GreaterOrEqual(t, time.Since(start), (events-2)*time.Second/perSecond)

	_, err = c.spread(9, func(i int) string { return fmt.Sprint("slow-", i) })
	require.NoError(t, err)
	c.node(0).AwaitCount("orders", "delivered", events+9)
}

func clusterSync(t *testing.T, database string) {
	c := startCluster(t, database, "    mode: sync")
	var invoices atomic.Int32
	c.destination.Answer(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(100 * time.Millisecond) // so that most copies come while the first is in flight
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, "invoice ", invoices.Add(1))
	})
	for range 2 {
		responses, err := c.spread(6, func(int) string { return "order" })
		require.NoError(t, err)
		for _, response := range responses {
			assert.Equal(t, http.StatusCreated, response.Status)
			assert.Equal(t, "invoice 1", response.Body)
		}
	}
}

func clusterAdmin(t *testing.T, database string) {
	c := startCluster(t, database, "")
	_, err := c.spread(9, func(i int) string { return fmt.Sprint(i / 2) })
	require.NoError(t, err)
	c.node(0).AwaitCount("orders", "delivered", 5)
	for _, n := range c.nodes[1:] {
		assert.Equal(t, c.node(0).Events(""), n.Events(""))
		assert.Equal(t, c.node(0).Counts("orders"), n.Counts("orders"))
		assert.Equal(t, c.node(0).Admin(http.MethodGet, "/kv", "").Body, n.Admin(http.MethodGet, "/kv", "").Body)
	}
	c.node(1).Call(http.MethodDelete, "/kv/seen/0", "", nil)
	c.node(2).Accept("/orders", "0")
	c.node(0).AwaitCount("orders", "delivered", 6)

	differing := func(viewer *harness.Node) (flags []bool) {
		var list struct{ Items []api.Node }
		viewer.Call(http.MethodGet, "/nodes", "", &list)
		for _, n := range list.Items {
			if n.Self {
				flags = slices.Insert(flags, 0, n.Differs)
			} else {
				flags = append(flags, n.Differs)
			}
		}
		return flags
	}
	harness.Eventually(t, "three equal nodes", func() bool { return slices.Equal(differing(c.node(0)), []bool{false, false, false}) })
	c.node(2).Stop()
	c.node(2).WriteConfig(c.config + "      timeout: 5s\n")
	c.node(2).Start()
	harness.Eventually(t, "one node to differ", func() bool { return slices.Equal(differing(c.node(2)), []bool{true, false, false}) })
	harness.Eventually(t, "the others to see it", func() bool { return slices.Contains(differing(c.node(0)), true) })
}

func clusterAlerts(t *testing.T, database string) {
	const longerThanACheck = 6 * time.Second
	alerts := harness.NewDestination(t)
	c := startCluster(t, database+"\nalerts: {webhook: \""+alerts.URL+"\"}", "")
	c.destination.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	c.node(1).Accept("/orders", "refused")
	assert.Contains(t, alerts.Await(1)[0].Body, "failed")
	c.node(0).Stop() // it started first, so the alerts were probably its job
	assert.Never(t, func() bool { return len(alerts.Received()) > 1 }, longerThanACheck, 100*time.Millisecond)
}

func clusterRolls(t *testing.T, database string) {
	c := startCluster(t, database, "")
	c.destination.Answer(func(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) })
	const each = 24
	for round, n := range c.nodes {
		_, err := c.spread(each, func(i int) string { return fmt.Sprint(round, "-", i) })
		require.NoError(t, err)
		c.destination.Await(each*round + 1)
		n.Stop()
		n.Start()
	}
	c.node(0).AwaitCount("orders", "delivered", each*len(c.nodes))
	assert.Len(t, c.destination.Received(), each*len(c.nodes))
}

func clusterMigrate(t *testing.T, database string) {
	destination := harness.NewDestination(t)
	n := harness.Prepare(t, clusterSetup("", destination.URL, "      concurrency: 1"))
	configure := func(storage string) { // with no admin token, so that one is generated
		n.WriteFile("hookonce.yaml", fmt.Sprintf("listen: %s\nadmin: {listen: %q}\n%s", n.Addr, strings.TrimPrefix(n.AdminURL, "http://"),
			clusterSetup(storage, destination.URL, "      concurrency: 1").Config))
	}
	configure("")
	n.Start()
	n.Accept("/orders", "delivered")
	destination.Await(1)
	destination.Answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	n.Accept("/orders", "in flight")
	destination.Await(2)
	n.Accept("/orders", "waiting")
	token := n.Run("token").Stdout
	require.NotEmpty(t, token)

	assert.Contains(t, n.Run("migrate").Stderr, "names no database")
	configure("database: " + database)
	assert.Contains(t, n.Run("migrate").Stderr, "another hookonce is using the data folder")
	n.Kill()
	assert.Contains(t, n.Run("migrate", "--from", "elsewhere").Stderr, "not a hookonce data folder")
	output := n.Run("migrate")
	require.Zero(t, output.Code, output.Stderr)
	assert.Contains(t, output.Stdout, "and 3 events")
	assert.Contains(t, output.Stderr, "copied ")
	assert.Contains(t, n.Run("migrate").Stdout, "migrated already")

	require.NoError(t, os.RemoveAll(filepath.Join(n.Dir, "hookonce-data")))
	destination.Answer(nil)
	n.Start()
	assert.Equal(t, token, n.Run("token").Stdout)
	assert.Zero(t, n.Run("routes").Code, "the token opens the admin API")
	n.Accept("/orders", "delivered")
	n.Stop()
	n.WriteConfig(clusterSetup("database: "+database, destination.URL, "").Config)
	n.Start()
	n.AwaitCount("orders", "delivered", 2)
	n.AwaitCount("orders", "unknown", 1)
	n.AwaitCount("orders", "rejected", 1)
	assert.Equal(t, []string{"delivered", "in flight", "waiting"}, destination.Bodies())
}
