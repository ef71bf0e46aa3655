package admin_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/event"
)

func needsAttention(f *fixture) (kinds []string) {
	for _, item := range get[api.Overview](f, "/overview").Attention {
		if item.Kind != "config" {
			kinds = append(kinds, strings.TrimSpace(item.Kind+" "+item.Route+" "+item.Destination))
		}
	}
	return kinds
}

func sum(series []int64) (total int64) {
	for _, n := range series {
		total += n
	}
	return total
}

func TestOverviewCountsAndCharts(t *testing.T) {
	f := start(t)
	assert.Empty(t, needsAttention(f))
	f.settle("orders", `{"id":1}`, 200, "delivered")
	f.settle("orders", `{"id":2}`, 400, "failed")
	last := f.receive("orders", `{"id":1}`)
	f.seed(1, func(_ int, e *event.Event, _ *event.Payload) {
		e.Route, e.ID = "orders", f.store.NewID(time.Now().Add(-30*time.Hour))
	})

	for period, rejected := range map[string]int64{"6h": 0, "24h": 0, "7d": 1} {
		route := get[api.Overview](f, "/overview?period="+period).Routes[0]
		assert.Equal(t, "http://127.0.0.1:8080/orders", route.URL)
		assert.Equal(t, api.Counts{Delivered: 1, Failed: 1, Rejected: 2}, route.Counts)
		assert.Equal(t, last, route.LastEvent.ID)
		h := route.History
		assert.Equal(t, []int64{2, 1, 1, rejected}, []int64{sum(h.Accepted), sum(h.Duplicate), sum(h.Failed), sum(h.Rejected)})
	}
	counts := get[struct{ Counts map[string]int }](f, "/routes/plain").Counts
	for _, status := range event.Statuses {
		assert.Contains(t, counts, status.String())
	}
	refused(t, f.as(fullToken, "GET /routes/none", ""), http.StatusNotFound, "none")
}

func TestPagesCanAskForOnlyTheRoutesThatTheyShow(t *testing.T) {
	f := start(t)
	f.settle("orders", `{"id":1}`, 200, "delivered")
	f.settle("plain", "a", 400, "failed")
	f.seed(1, func(_ int, e *event.Event, _ *event.Payload) { e.Route = "gone" })
	names := func(routes []api.Route) (names []string) {
		for _, route := range routes {
			names = append(names, route.Name)
		}
		return names
	}

	overview := get[api.Overview](f, "/overview?first=1")
	assert.Equal(t, []string{"plain"}, names(overview.Routes), "it needs attention")
	assert.Equal(t, api.RoutesFound{Total: 3, Matched: 3}, overview.RoutesFound)
	assert.Equal(t, []int64{2, 1}, []int64{sum(overview.History.Accepted), sum(overview.Routes[0].History.Accepted)})
	assert.Equal(t, []string{"orders", "plain", "gone"}, names(get[api.Overview](f, "/overview?first=3").Routes))

	found := get[api.Routes](f, "/routes?find=S.JS&configured=true")
	assert.Equal(t, []string{"orders"}, names(found.Items))
	assert.Equal(t, api.RoutesFound{Total: 2, Matched: 1}, found.RoutesFound)

	assert.Equal(t, []api.RouteName{{Name: "orders", Origin: "file"}, {Name: "plain", Origin: "file"}, {Name: "gone", Removed: true}},
		get[api.List[api.RouteName]](f, "/route-names").Items)
	assert.Equal(t, overview.Counts, get[api.Counts](f, "/counts"))
	assert.Equal(t, api.Counts{Failed: 1}, get[api.Counts](f, "/counts?route=plain"))

	f.seed(30, func(i int, e *event.Event, _ *event.Payload) { e.Route = fmt.Sprint("gone-", i) })
	short, long := get[api.Overview](f, "/overview?first=25"), get[api.Overview](f, "/overview?first=75")
	assert.Equal(t, names(short.Routes), names(long.Routes[:25]), "asking for more moves none")
	assert.Equal(t, "orders", get[api.Overview](f, "/overview").Routes[0].Name)
}

func TestAttentionComesMostUrgentFirst(t *testing.T) {
	f := start(t)
	assert.True(t, do[api.Route](f, "POST /routes/orders/pause", "").Paused)
	waiting := f.receive("orders", `{"id":1}`)
	f.settle("plain", "a", 500, "unknown")
	assert.Equal(t, []string{"unknown plain", "paused orders default"}, needsAttention(f))
	assert.Equal(t, get[api.Event](f, "/events/"+waiting).ReceivedAt, get[api.Route](f, "/routes/orders").BacklogSince)

	failure := errors.New("hookonce.yaml:3: unknown key")
	f.reloadError.Store(&failure)
	f.load("admin: {token: " + fullToken + "}\nalerts: {backlog_age: 1s}\n" +
		"routes: {orders: {forward: {name: crm, url: DESTINATION/}}}")
	eventually(t, func() bool { return len(needsAttention(f)) == 4 })
	assert.Equal(t, []string{"reload", "orphaned plain", "orphaned orders default", "backlog orders"}, needsAttention(f))
	assert.True(t, get[api.Route](f, "/routes/plain").Removed)
	assert.True(t, get[api.EventDetail](f, "/events/"+waiting).Deliveries[0].Removed)
}

func TestOpenBreakerShowsUntilResumed(t *testing.T) {
	f := start(t)
	f.answer.Store(http.StatusServiceUnavailable)
	for range 6 {
		f.receive("plain", "a")
	}
	eventually(t, func() bool { return len(needsAttention(f)) > 0 })
	assert.Equal(t, []string{"breaker plain default"}, needsAttention(f))
	f.answer.Store(http.StatusOK)
	do[api.Route](f, "POST /routes/plain/resume", "")
	eventually(t, func() bool { return get[api.Route](f, "/routes/plain").Counts.Delivered == 6 })
}

func TestReportComesAsJSONLinesAndCSV(t *testing.T) {
	f := start(t)
	original := f.settle("orders", `{"id":1}`, 200, "delivered")
	f.receive("orders", `{"id":1}`)
	f.receive("orders", `{"id":1}`)
	f.receive("orders", `{"boom":1}`)
	earlier, slipped := f.settle("plain", "same", 200, "delivered"), f.settle("plain", "same", 400, "failed")

	report := get[api.Report](f, "/report")
	counts := api.Counts{Delivered: 2, Rejected: 2, Error: 1, Failed: 1}
	assert.Equal(t, api.ReportTally{Tally: api.Tally{Received: 6, Duplicates: 2, Counts: counts}, Requests: 6}, report.Total)
	require.Len(t, report.RepeatedKeys, 1)
	assert.Equal(t, original, report.RepeatedKeys[0].Original)
	require.Len(t, report.Suspects, 1)
	assert.Equal(t, [2]string{earlier, slipped}, [2]string{report.Suspects[0].Earlier, report.Suspects[0].Event})
	assert.EqualValues(t, 2, get[api.Report](f, "/report?route=plain").Total.Received)
	assert.Zero(t, get[api.Report](f, "/report?until=1h").Total.Received)

	lines := strings.Split(strings.TrimSpace(f.as(readToken, "GET /report?format=ndjson", "").body), "\n")
	assert.JSONEq(t, `{"progress":{"done":0,"total":6}}`, lines[0])
	var last api.ReportLine
	require.NoError(t, json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	assert.Equal(t, report.Total, last.Report.Total)

	rows, err := csv.NewReader(strings.NewReader(f.as(readToken, "GET /report?format=csv", "").body)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3, "a heading and the two routes, with no total among them")
	assert.Equal(t, [][]string{{"route", "requests"}, {"orders", "4"}, {"plain", "2"}}, [][]string{rows[0][:2], rows[1][:2], rows[2][:2]})
	assert.Equal(t, last.CSV["suspects"], f.as(readToken, "GET /report?format=csv&table=suspects", "").body)
	assert.Contains(t, last.CSV["repeated_keys"], "orders,order:1,2,"+original)
	refused(t, f.as(readToken, "GET /report?since=1h&until=2h", ""), http.StatusUnprocessableEntity, "before")
}
