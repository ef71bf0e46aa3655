//go:build unix

package e2e

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/e2e/testenv"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

var newFormat = flag.String("new-format", "", "write testdata/formats/NAME-*.zip")

// The routes besides those of the built-ins. Nothing in a fixture may expire, and no signature may grow too old.
const fixtureConfig = `
public_url: https://hooks.example.com
storage: {retention: 36500d, max_size: 8MiB}
x-to: &to {url: "${DESTINATION}", retry: {for: 36500d}}
routes:
  orders: {functions: [./filter.js], forward: *to}
  refunds: {functions: [./filter.js], forward: *to}
  invoices: {mode: sync, functions: [./filter.js], forward: *to}
  own-js: {functions: [./keys.js], forward: *to}
  own-lua: {functions: [./keys.lua], forward: *to}
  auto: {functions: [auto], config: {ttl: 36500d}, forward: *to}
  by-body: {functions: [dedupe], config: {ttl: 36500d}, forward: *to}
  by-fields: {functions: [dedupe], config: {ttl: 36500d, dedupe: {fields: [order.id, name]}}, forward: *to}
  by-header: {functions: [dedupe], config: {ttl: 36500d, dedupe: {headers: X-Topic, query: id}}, forward: *to}
  by-rest: {functions: [dedupe], config: {ttl: 36500d, dedupe: {ignore: [sent_at, items.*.attempt]}}, forward: *to}
  hmac: {functions: [hmac, dedupe], config: {ttl: 36500d, secret: s3cret-s3cret, hmac: {header: X-Signature}}, forward: *to}
  token: {functions: [token, dedupe], config: {ttl: 36500d, secret: s3cret-s3cret}, forward: *to}
  rate-limit: {functions: [rate-limit], config: {rate_limit: {limit: 1, per: 36500d, by: "header:X-Api-Key"}}, forward: *to}
  idempotency-key: {mode: sync, functions: [idempotency-key], config: {ttl: 36500d}, forward: *to}
`

var fixtureFiles = map[string]string{
	"filter.js": `
const order = JSON.parse(r.body)
console.log("order", order.id)
if (order.fault) throw new Error("broken")
if (order.challenge) return r.answer(order.challenge)
if (order.forged) { r.setResponseStatus(401); return r.stopForwarding("signature") }
if (order.line) r.orderBy(order.line)
require("kv:totals").incr("orders")
r.setHeader("X-Order", String(order.id))
r.dedupe(order.id, "36500d")`,
	"keys.js": `
const key = {
  "/field": () => r.formData.name,
  "/joined": () => "name:" + r.formData.name,
  "/list": () => ["name", r.formData.name],
  "/hash": () => crypto.sha256(r.body),
  "/match": () => "xml:" + r.body.match(/<name>(.*)<\/name>/)[1],
  "/json": () => "json:" + r.json.id,
}[r.path]()
const seen = require("kv:js")
if (seen.has(key)) return r.stopForwarding()
seen.set(key, {path: r.path})`,
	"keys.lua": `
local key = ({
  ["/field"] = function() return r.RequestFormData.name[1] end,
  ["/joined"] = function() return "name:" .. r.RequestFormData.name[1] end,
  ["/list"] = function() return {"name", r.RequestFormData.name[1]} end,
  ["/hash"] = function() return require("crypto").sha256(r.RequestBody) end,
  ["/match"] = function() return "xml:" .. r.RequestBody:match("<name>(.*)</name>") end,
  ["/json"] = function() return "json:" .. r.RequestJSON.id end,
})[r.RequestPath]()
r:Dedupe(key, "36500d")`,
}

// fixtureRequests are the keys of the generic built-ins and of users' own functions, in their awkward forms.
func fixtureRequests() (requests []storedRequest) {
	const (
		isJSON   = "Content-Type: application/json"
		isForm   = "Content-Type: application/x-www-form-urlencoded"
		isXML    = "Content-Type: text/xml"
		western  = "; charset=windows-1252"
		xmlOrder = "<order><id>7</id><name>Ren\xe9e</name></order>"
	)
	add := func(path, body string, headers ...string) {
		requests = append(requests, storedRequest{path, headers, []byte(body)})
	}
	for _, header := range []string{"X-GitHub-Delivery", "X-Shopify-Webhook-Id", "Linear-Delivery", "I-Twilio-Idempotency-Token", "Svix-Id", "Idempotency-Key"} {
		add("/auto", "{}", header+": 7")
	}
	add("/auto/a?b=c", `{"object":"event","id":"evt_1"}`, isJSON)
	add("/auto", `{"type":"event_callback","event_id":"Ev1"}`, isJSON)
	for _, route := range []string{"/by-body", "/by-rest", "/by-fields"} {
		add(route, `{"order":{"id":820982911946154508},"name":"a:b","sent_at":1,"items":[{"attempt":1,"price":1.50}]}`, isJSON)
		add(route+"/a?b=c", `{"order":{"id":{"n":1}},"name":"`+strings.Repeat("é", 300)+`"}`, isJSON)
		add(route, "{\"order\":{\"id\":2},\"name\":\"Ren\xe9e\"}", isJSON+western)
		add(route, "order.id=3&name=Ren%C3%A9e&name=b&sent_at=1", isForm)
		add(route, "order.id=4&name=Ren%E9e&sent_at=1", isForm+western)
		add(route, "order.id=5&name=Ren\xe9e&sent_at=1", isForm+western)
		add(route, "--b\r\nContent-Disposition: form-data; name=\"order.id\"\r\n\r\n6\r\n--b\r\nContent-Disposition: form-data; name=\"name\"\r\n"+
			"Content-Type: text/plain"+western+"\r\n\r\nRen\xe9e\r\n--b--\r\n", "Content-Type: multipart/form-data; boundary=b")
	}
	add("/by-body", xmlOrder, isXML+western)
	add("/by-rest", xmlOrder, isXML+western)
	add("/by-header?id=7", "{}", "X-Topic: paid")
	add("/rate-limit", "{}", "X-Api-Key: k")
	for _, route := range []string{"/own-js", "/own-lua"} {
		for _, path := range []string{"/field", "/joined", "/list", "/hash"} {
			add(route+path, "name=Ren%C3%A9e"+path, isForm)
			add(route+path, "name=Zo%EB"+path, isForm+western)
			add(route+path, "name=No\xebl"+path, isForm+western)
		}
		add(route+"/match", xmlOrder, isXML+western)
		for _, id := range []string{"7", "1234567890123456", "820982911946154508", "19.99", "1700000000.25", "1700000000.123456"} {
			add(route+"/json", `{"id":`+id+`}`, isJSON)
		}
	}
	return requests
}

// TestWriteFormatFixtures stores a release's fixtures. Give it the release's own binary:
//
//	HOOKONCE_TEST_BINARY=/path/to/hookonce go test ./internal/e2e -run TestWriteFormatFixtures -new-format NAME
func TestWriteFormatFixtures(t *testing.T) {
	if *newFormat == "" {
		t.Skip("only with -new-format")
	}
	t.Run("folder and backup", func(t *testing.T) {
		t.Parallel()
		f, node := fillFixture(t, "")
		backup, folder := t.TempDir(), t.TempDir()
		require.Zero(t, node.Run("backup", filepath.Join(backup, backupInside)).Code)
		f.write(t, "backup", backup)
		f.addLastOrder(node)
		node.Kill() // so that something is only in the journal
		require.NoError(t, os.CopyFS(filepath.Join(folder, folderInside), os.DirFS(dataFolder(node))))
		f.write(t, "folder", folder)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		url, folder := postgrestest.Start(t).Database().URL(), t.TempDir()
		f, node := fillFixture(t, "database: "+url)
		node.Stop()
		dump, err := exec.Command(testenv.Program(t, "pg_dump"), "--inserts", "--no-owner", "--no-privileges", url).Output()
		require.NoError(t, err)
		dump = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAll(dump, nil) // commands that only psql knows
		require.NoError(t, os.WriteFile(filepath.Join(folder, dumpInside), dump, 0o600))
		f.write(t, "postgres", folder)
	})
}

// addSenders adds a route for each built-in that has none yet, and a request for each that hookonce send has signed.
func (f *fixture) addSenders(t *testing.T) {
	routes := []string{"hmac", "token"}
	add := func(route, builtin, settings string) {
		switch builtin {
		case "sendgrid", "discord", "paypal": // only they have the private key
			settings += ", verify: false"
		case "adyen", "airtable": // both hexadecimal and base64
			settings += ", secret: " + strings.Repeat("5ec2e7ab", 8)
		default:
			settings += ", secret: whsec_czNjcmV0LXMzY3JldC1zM2NyZXQtczNjcmV0"
		}
		if builtin == "meta" {
			settings += ", verify_token: another-s3cret"
		}
		f.Config += fmt.Sprintf("  %s: {functions: [%s], config: {ttl: 36500d, tolerance: 0%s}, forward: *to}\n", route, builtin, settings)
		routes = append(routes, route)
	}
	for _, line := range strings.Split(strings.TrimSpace(harness.Run(t, t.TempDir(), nil, "functions", "list").Stdout), "\n")[1:] {
		if name := strings.Fields(line)[0]; !strings.Contains(f.Config, "["+name) {
			add(name, name, "")
		}
	}
	for _, name := range []string{"hubspot", "meta", "microsoft-graph", "sendgrid", "xero"} {
		add("split-"+name, name, ", split: true")
	}
	sender, recorder := f.prepare(t, "")
	for i, route := range routes {
		output := sender.Run("send", route, "--url", recorder.URL)
		require.Len(t, recorder.Received(), i+1, output.Stderr)
		sent := recorder.Received()[i]
		request := storedRequest{Path: sent.URI, Body: []byte(sent.Body)}
		for name := range sent.Header {
			request.Headers = append(request.Headers, name+": "+sent.Header.Get(name))
		}
		f.Requests = append(f.Requests, request)
	}
}

// fillFixture leaves a node with every status, a sync answer, an ordered line, a running job, each built-in's keys
// and what formats 2 and 3 add.
func fillFixture(t *testing.T, storage string) (*fixture, *harness.Node) {
	f := &fixture{Config: fixtureConfig + format2Routes + format3Routes, Files: maps.Clone(fixtureFiles), Requests: fixtureRequests()}
	maps.Copy(f.Files, format2Files)
	f.addSenders(t)
	node, destination := f.prepare(t, storage)
	node.Start()
	for _, request := range f.Requests {
		require.Equal(t, http.StatusOK, request.send(node).Status, request.Path)
	}
	harness.Eventually(t, "the deliveries", func() bool { return len(node.Events("status=pending")) == 0 })
	require.Empty(t, node.Events("reason=duplicate"))

	destination.Answer(answerWith(http.StatusCreated, "invoice 7"))
	f.post(node, "/invoices?code=7", `{"id":"invoice"}`, "Sid: caller")
	f.post(node, "/idempotency-key", `{"total":7}`, "Idempotency-Key: k7", "Authorization: Bearer caller")
	for _, step := range []struct {
		route, id, status string
		answer            int
	}{
		{"orders", "delivered", "delivered", 200}, {"orders", "unknown", "unknown", 500},
		{"orders", "wanted elsewhere", "failed", 400}, {"orders", "discarded", "failed", 400},
		{"refunds", "wanted", "failed", 400}, {"refunds", "other", "failed", 400},
		{"refunds", "wanted but unknown", "unknown", 500}, {"refunds", "wanted too", "failed", 400},
	} {
		destination.Answer(answerWith(step.answer, "an answer"))
		count := node.Counts(step.route)[step.status]
		if body := `{"id":"` + step.id + `"}`; step.status == "failed" {
			node.Accept("/"+step.route, body)
		} else {
			f.post(node, "/"+step.route, body)
		}
		node.AwaitCount(step.route, step.status, count+1)
	}
	f.JobsNext = node.Events("route=refunds")[0].ID
	destination.Answer(nil)
	node.Call(http.MethodPost, "/events/"+node.Events("key=discarded")[0].ID+"/discard", `{"note":"a test order"}`, nil)
	node.Call(http.MethodPost, "/routes/orders/pause", "", nil)
	for _, body := range []string{`{"fault":true}`, `{"challenge":"c"}`, `{"forged":true}`, `{"id":"delivered"}`} {
		node.Post("/orders", body)
	}
	f.post(node, "/orders", `{"id":"first","line":"a"}`)
	f.addFormat3(t, node) // it also restarts the node
	f.post(node, "/orders", `{"id":"second","line":"a","compressed":"`+strings.Repeat("é", 2000)+`"}`)

	f.addFormat2(t, node)

	// A job takes its first event at once, whenever it starts or resumes. At this rate the second is decades away, and the
	// list of its events is kept as long as any can be.
	var job jobProgress
	node.Call(http.MethodPost, "/bulk", `{"action":"replay","rate":1e-9,"filter":{"route":"refunds","status":"failed","q":"wanted"}}`, &job)
	node.AwaitCount("refunds", "delivered", 1)
	require.Equal(t, jobProgress{job.ID, "running", 2, 1, 0}, progressOf(node, job.ID))
	f.Job, f.Events, f.Keys = job.ID, storedEvents(node), storedKeys(node)
	return f, node
}

func (f *fixture) post(node *harness.Node, path, body string, headers ...string) {
	f.Requests = append(f.Requests, storedRequest{path, headers, []byte(body)})
	node.Post(path, body, headers...)
}

// addLastOrder stores one more event, after whatever checkpoint the backup made.
func (f *fixture) addLastOrder(node *harness.Node) {
	node.Accept("/orders", `{"id":"first"}`)
	f.Events, f.Keys = storedEvents(node), storedKeys(node)
}

func (f *fixture) write(t *testing.T, kind, folder string) {
	contents, err := json.MarshalIndent(f, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, contentsFile), contents, 0o600))
	file, err := os.OpenFile(filepath.Join(formatsFolder, *newFormat+"-"+kind+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(os.DirFS(folder)))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}
