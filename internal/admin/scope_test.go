package admin_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/embeddedtest"
)

// Whatever is the other client's has zeta in it.
const (
	acmeOperator = "acme-operator-71c0d2e9"
	acmeReader   = "acme-reader-5be1a803"
	acmeWorkflow = "acme-workflow-90fd3c4790fd3c4790fd3c47"
	zetaOperator = "zeta-operator-2ad46b18"

	clientsConfig = `
admin:
  token: ` + fullToken + `
  tokens:
    - {name: acme, token: ` + acmeOperator + `, access: operator, routes: [acme-*]}
    - {name: acme-reader, token: ` + acmeReader + `, access: read, routes: [acme-*]}
    - {name: acme-flow, token: ` + acmeWorkflow + `, access: workflow, routes: [acme-*], stores: ["dedupe:acme-orders"]}
    - {name: zeta, token: ` + zetaOperator + `, access: operator, routes: [zeta-*]}
routes:
  acme-orders: {functions: [./orders.js], forward: DESTINATION/plain}
  acme-leads: {forward: DESTINATION/plain}
`
	zetaRoutes = "  zeta-orders: {functions: [./orders.js], forward: DESTINATION/zeta}\n"
)

// walk is what a token that has routes gets of one call.
type walk struct {
	refused bool     // it is 403, even on the token's own route
	body    string   // with which the call is made
	queries []string // each is tried, besides none
}

var (
	wholeServer = walk{refused: true}
	fullOnly    = walk{refused: true}
	open        = walk{}
)

// walks has every call but those that need no token. A new call needs a line here.
var walks = map[string]walk{
	"GET /session":  open,
	"GET /builtins": open,
	"GET /overview": {queries: []string{"period=7d", "first=1", "find=e"}},
	"GET /counts":   open,

	"GET /routes":                   {queries: []string{"first=1", "find=e"}},
	"GET /route-names":              open,
	"GET /routes/{name}":            open,
	"GET /routes/{name}/definition": open,
	"GET /routes/{name}/versions":   open,
	"PUT /routes/{name}":            fullOnly,
	"DELETE /routes/{name}":         fullOnly,
	"POST /routes/{name}/rollback":  fullOnly,
	"POST /routes/{name}/test":      fullOnly,
	"POST /routes/{name}/pause":     fullOnly,
	"POST /routes/{name}/resume":    fullOnly,
	"POST /routes/{name}/try-now":   fullOnly,
	"GET /routes/{name}/schedules":  open,
	"POST /routes/{name}/run":       fullOnly,
	"POST /routes/{name}/events":    {body: `{"body": {"id": 1}}`},
	"POST /routes/{name}/unseen":    {body: `{"keys": ["order:1"]}`},

	"POST /routes/{name}/backtest":       fullOnly,
	"POST /routes/{name}/fill-keys":      fullOnly,
	"GET /routes/{name}/key-suggestions": open,

	"GET /events": {queries: []string{
		"limit=1", "limit=1&order=oldest", "status=failed", "key=order:1", "reason=duplicate", "reason=spam", "q=id&limit=1", "q=zeta",
		"search=order:1", "search=1&limit=1", "search=zeta", "route=zeta-orders",
	}},
	"GET /events/{id}":          open,
	"GET /events/{id}/body":     open,
	"POST /events/{id}/replay":  open,
	"POST /events/{id}/rerun":   open,
	"POST /events/{id}/resolve": open,
	"POST /events/{id}/fail":    open,
	"POST /events/{id}/discard": open,
	"POST /events/{id}/erase":   open,
	"POST /events/{id}/dry-run": open,
	"POST /events/{id}/send":    fullOnly,

	"POST /bulk/count":      {body: `{"action": "discard", "filter": {}}`},
	"POST /bulk":            {body: `{"action": "discard", "filter": {}}`},
	"GET /bulk":             open,
	"GET /bulk/{id}":        open,
	"GET /bulk/{id}/events": open,
	"DELETE /bulk/{id}":     open,
	"POST /erasures/count":  wholeServer,
	"POST /erasures":        wholeServer,

	"GET /kv":                       open,
	"GET /kv/{store}":               {queries: []string{"limit=1"}},
	"GET /kv/{store}/{key}":         {queries: []string{"store=dedupe:zeta-orders"}},
	"PUT /kv/{store}/{key}":         {body: `{"value": 1}`, queries: []string{"store=dedupe:zeta-orders"}},
	"DELETE /kv/{store}":            open,
	"DELETE /kv/{store}/{key}":      open,
	"POST /kv/{store}/{key}/expire": {body: `{"ttl": 600}`},
	"POST /kv/{store}/{key}/incr":   open,

	"GET /functions":                 {queries: []string{"route=zeta-orders"}},
	"GET /functions/{route}/{index}": open,
	"GET /report":                    {queries: []string{"format=csv", "format=csv&table=repeated_keys", "format=ndjson", "route=zeta-orders"}},

	"GET /audit":                       wholeServer,
	"GET /nodes":                       wholeServer,
	"GET /tokens":                      wholeServer,
	"POST /tokens":                     wholeServer,
	"DELETE /tokens/{name}":            wholeServer,
	"GET /alert-channels":              wholeServer,
	"PUT /alert-channels/{name}":       wholeServer,
	"DELETE /alert-channels/{name}":    wholeServer,
	"POST /alert-channels/{name}/test": wholeServer,
	"POST /storage/backup":             wholeServer,
	"POST /storage/verify":             wholeServer,
	"POST /storage/compact":            wholeServer,
}

// holdings are what one client has, by which the calls' paths are filled in.
type holdings struct{ route, event, job string }

func (h holdings) fill(call string) string {
	id := h.event
	if strings.Contains(call, " /bulk") {
		id = h.job
	}
	return strings.NewReplacer(
		"{name}", h.route, "{route}", h.route, "{id}", id, "{store}", "dedupe:"+h.route, "{key}", "order:1", "{index}", "0",
	).Replace(call)
}

func (h holdings) unnamed(text string) string {
	return strings.NewReplacer(h.route, "ROUTE", h.event, "EVENT", h.job, "JOB").Replace(text)
}

// busy gives a route events of several kinds, keys, trouble and a finished job.
func (f *fixture) busy(route, token string) holdings {
	h := holdings{route: route, event: f.settle(route, `{"id": 1, "for": "`+route+`"}`, http.StatusUnprocessableEntity, "failed")}
	f.settle(route, `{"id": 2}`, http.StatusOK, "delivered")
	for _, body := range []string{`{"id": 1}`, `{"stop": "spam"}`, `{"boom": true}`, `{"boom": "again"}`} {
		f.receive(route, body)
	}
	h.job = decode[api.Job](f, f.as(token, "POST /bulk", `{"action": "discard", "filter": {"q": "again"}}`)).ID
	eventually(f, func() bool { return get[api.Job](f, "/bulk/"+h.job).State != api.JobRunning })
	return h
}

// ofTheClock matches what differs between two calls with nothing changed.
var ofTheClock = regexp.MustCompile(`"(now|as_of|since|until|start|\w*complete_since|ttl|took_ms|selection)":[^,}]*|\d{4}-\d\d-\d\dT[\d:.]+Z|\b0,|,0\b`)

// everythingRead makes each call that changes nothing, and returns the answers.
func (f *fixture) everythingRead(own holdings) map[string]string {
	answers := map[string]string{}
	for _, token := range []string{acmeOperator, acmeWorkflow} {
		for call, walk := range walks {
			reads := strings.HasPrefix(call, "GET ") || strings.HasSuffix(call, "/count") || strings.HasSuffix(call, "/dry-run")
			if !reads || call == "GET /builtins" { // whose samples are made afresh
				continue
			}
			for _, query := range append([]string{""}, walk.queries...) {
				asked := own.fill(call) + "?" + query
				answers[token+" "+asked] = ofTheClock.ReplaceAllString(f.as(token, asked, walk.body).body, "")
			}
		}
		answers[token+" metrics"] = f.raw("GET", "/metrics", "", "Authorization", "Bearer "+token).body
	}
	return answers
}

func TestALimitedTokenLearnsNothingOfOtherRoutesThroughAnyCall(t *testing.T) {
	t.Parallel()
	walkEveryCall(t, embeddedtest.Open(t))
}

func walkEveryCall(t *testing.T, s *store.Store) {
	f := startOn(t, s, clientsConfig)
	var calls []string
	for path, methods := range get[struct {
		Paths map[string]map[string]json.RawMessage
	}](f, "/openapi.json").Paths {
		for method := range methods {
			if call := strings.ToUpper(method) + " " + path; call != "POST /session" && call != "DELETE /session" {
				calls = append(calls, call)
			}
		}
	}
	require.ElementsMatch(t, calls, slices.Collect(maps.Keys(walks)), "say in walks what a token with routes gets of each call")

	own := f.busy("acme-orders", acmeOperator)
	alone := f.everythingRead(own)
	assert.Contains(t, alone[acmeOperator+" metrics"], `hookonce_events{route="acme-orders",status="failed"} 1`)
	assert.Contains(t, alone[acmeOperator+" GET /overview?"], "acme-orders: 1 event failed")

	f.load(clientsConfig + zetaRoutes)
	other := f.busy("zeta-orders", zetaOperator)
	do[api.Definition](f, "PUT /routes/zeta-stored", `{"route": {"forward": "stdout", "config": {"secret": "unchecked-by-anything"}}}`)
	do[api.Entry](f, "PUT /kv/shared/zeta", `{"value": 1}`)
	do[api.Job](f, "POST /bulk", `{"action": "discard", "filter": {"q": "nothing has this"}}`)
	f.reloadError.Store(new(errors.New("zeta.js does not compile")))
	for asked, answer := range f.everythingRead(own) {
		assert.Equal(t, alone[asked], answer, "another client has changed the answer to %s", asked)
	}
	for _, query := range []string{"ids=", "search="} {
		assert.Empty(t, decode[api.Events](t, f.as(acmeOperator, "GET /events?"+query+other.event, "")).Items, query)
	}

	othersBefore := f.as(zetaOperator, "GET /events", "").body + f.as(zetaOperator, "GET /kv", "").body
	nobody := holdings{"zeta-nothing", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "01ARZ3NDEKTSV4RRFFQ69G5FAW"}
	for _, call := range slices.Sorted(maps.Keys(walks)) {
		walk, admitted := walks[call], false
		for _, token := range []string{acmeOperator, acmeReader, acmeWorkflow} {
			if strings.Contains(call, "{") {
				got, want := f.as(token, other.fill(call), walk.body), f.as(token, nobody.fill(call), walk.body)
				assert.Contains(t, []int{http.StatusForbidden, http.StatusNotFound}, got.StatusCode, call)
				assert.Equal(t, nobody.unnamed(want.body), other.unnamed(got.body), "%s tells what exists", call)
			}
			for _, query := range append([]string{""}, walk.queries...) {
				got := f.as(token, own.fill(call)+"?"+query, walk.body)
				admitted = admitted || got.StatusCode != http.StatusForbidden
				assert.Less(t, got.StatusCode, http.StatusInternalServerError, call)
				if !strings.Contains(query, "zeta") {
					assert.NotContains(t, got.body, "zeta", call)
				}
			}
		}
		assert.Equal(t, !walk.refused, admitted, call)
	}
	eventually(t, func() bool {
		return !slices.ContainsFunc(get[api.List[api.Job]](f, "/bulk").Items, func(job api.Job) bool { return job.State == api.JobRunning })
	})
	assert.Equal(t, othersBefore, f.as(zetaOperator, "GET /events", "").body+f.as(zetaOperator, "GET /kv", "").body)
}

func TestAnOperatorActsOnEventsButBringsNoCodeOrURL(t *testing.T) {
	t.Parallel()
	const operator = "operator-3c1e9a7f"
	f := startOn(t, embeddedtest.Open(t), strings.Replace(defaultConfig, "  tokens:\n", "  tokens:\n    - {name: desk, token: "+operator+", access: operator}\n", 1))
	id := f.settle("orders", `{"id": 1}`, http.StatusUnprocessableEntity, "failed")
	allowed := decode[api.EventDetail](t, f.as(operator, "GET /events/"+id, "")).Allowed
	assert.Contains(t, allowed, "replay")
	assert.NotContains(t, allowed, "send")
	assert.NotEmpty(t, decode[api.DryRunResult](t, f.as(operator, "POST /events/"+id+"/dry-run", "")).Steps)
	for call, body := range map[string]string{
		"POST /events/" + id + "/dry-run":       `{"edits": [{"index": 0, "source": "console.log(1)"}]}`,
		"POST /events/" + id + "/send":          `{"url": "` + f.destination + `"}`,
		"PUT /routes/new":                       `{"route": {"forward": "` + f.destination + `"}}`,
		"PUT /alert-channels/new":               `{"webhook": "` + f.destination + `"}`,
		"POST /tokens":                          `{"name": "more", "access": "full"}`,
		"PUT /kv/counters/a":                    `{"value": 1}`,
		"GET /events/" + id + "?reveal=true":    "",
		"DELETE /kv/dedupe:orders/" + "order:1": "",
	} {
		refused(t, f.as(operator, call, body), http.StatusForbidden, "access")
	}
	assert.Empty(t, decode[api.Entry](t, f.as(operator, "GET /kv/dedupe:orders/order:1", "")).State, "it would confirm a guess at a masked value")
	decode[api.Job](t, f.as(operator, "POST /bulk", `{"action": "replay", "filter": {"status": "failed"}}`))
	f.await(id, "delivered")
	assert.Equal(t, "desk", get[api.EventDetail](f, "/events/"+id).Actions[0].By)
}

func TestOneClientCannotTakeEveryPlaceForAJob(t *testing.T) {
	t.Parallel()
	f := startOn(t, embeddedtest.Open(t), clientsConfig+zetaRoutes)
	start := func(token, route, word string) answer {
		for range 3 {
			f.receive(route, `{"boom": "`+word+`"}`)
		}
		return f.as(token, "POST /bulk", fmt.Sprintf(`{"action": "discard", "rate": 0.001, "filter": {"q": %q}}`, word))
	}
	decode[api.Job](t, start(acmeOperator, "acme-orders", "one"))
	decode[api.Job](t, start(acmeOperator, "acme-orders", "two"))
	refused(t, start(acmeOperator, "acme-orders", "three"), http.StatusConflict, "2 at once")
	assert.EqualValues(t, 3, decode[api.Job](t, start(zetaOperator, "zeta-orders", "one")).Total)
}

func TestAKeyInASharedStoreDoesNotLeadToAnotherRoutesEvent(t *testing.T) {
	t.Parallel()
	source := strings.Replace(clientsConfig, "access: read, routes: [acme-*]", "access: read, routes: [acme-*], stores: [seen]", 1)
	f := startOn(t, embeddedtest.Open(t), source)
	for _, route := range []string{"acme-shared", "zeta-shared"} {
		do[api.Definition](f, "PUT /routes/"+route,
			`{"route": {"functions": ["./a.js"], "forward": "`+f.destination+`"}, "sources": {"./a.js": "const seen = require('kv:seen'); `+
				`if (seen.get('k')) return r.stopForwarding('duplicate'); seen.set('k', 1)"}}`)
	}
	original, copied := f.receive("zeta-shared", "a"), f.receive("acme-shared", "b")
	for _, path := range []string{"/events/" + copied, "/events", "/report", "/kv/seen"} {
		require.Contains(t, f.as(fullToken, "GET "+path, "").body, original, path)
		shown := f.as(acmeReader, "GET "+path, "")
		assert.Equal(t, http.StatusOK, shown.StatusCode)
		assert.NotContains(t, shown.body, original, path)
	}
}
