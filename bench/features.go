//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"
)

// feature is a row: one thing done through one interface.
type feature struct {
	name string
	do   step
}

// scene is a table: features whose cost may grow with the same thing.
type scene struct {
	unit  string
	sizes []int
	// stage gives the file's routes, what is done once the node is up, and the rows.
	stage func(r *rig, size int) (routes string, setUp step, rows []feature)
}

var scenes = []scene{
	{"routes", []int{10, 1000, 10_000}, withRoutes},
	{"events", []int{10_000, 100_000, 1_000_000}, withEvents},
	{"items", []int{100, 1000}, withItems},
}

// clientRoute has a secret and a destination of its own, as each client's has. The destination is the rig's sink.
func clientRoute(r *rig) string {
	return `{"functions": ["dedupe"], "config": {"crm_secret": "s3cr3t-#-Zq8x"}, "forward": "` + r.sinkURL + `webhook/#-7f3a9c1e"}`
}

// withRoutes keeps as many in the store as it may, less room for those that the rows add. Each route has had an event.
func withRoutes(r *rig, size int) (string, step, []feature) {
	stored := min(size, 4900)
	var file strings.Builder
	for i := stored; i < size; i++ {
		fmt.Fprintf(&file, "  c%d: %s\n", i+1, strings.ReplaceAll(clientRoute(r), "#", fmt.Sprint(i+1)))
	}
	fromOne := func() error { r.serial.Store(0); return nil }
	save := r.api("PUT /routes/c#", `{"route": `+clientRoute(r)+`}`)
	setUp := inOrder(fromOne, timesOn(256, stored, save), fromOne, times(size, r.send("c#", `{"id": #}`)))
	return file.String(), setUp, []feature{
		{"API: save a route", save},
		{"API: roll back", r.api("POST /routes/c1/rollback", `{"to": 1}`)},
		{"API: versions", r.api("GET /routes/c1/versions", "")},
		{"API: one route", r.api("GET /routes/c1", "")},
		{"API: list all", r.api("GET /routes", "")},
		{"API: overview of all", r.api("GET /overview", "")},
		{"API: list events", r.api("GET /events", "")},
		{"API: report", r.api("GET /report", "")},
		{"front door: an event", r.send("c1", `{"id": #}`)},
		{"workflow API: publish a route", r.workflow("PUT /routes/w#", `{"route": {"functions": ["dedupe"], "forward": "pull"}}`)},
		{"workflow API: list routes", r.workflow("GET /routes", "")},
		{"CLI: routes apply", r.cli("routes apply given", `routes: {c2: `+clientRoute(r)+`}`)},
		{"CLI: routes rollback", r.cli("routes rollback c1 1", "")},
		{"CLI: routes list", r.cli("routes list", "")},
		{"CLI: routes export", r.cli("routes export", "")},
		{"CLI: status", r.cli("status", "")},
		{"page: overview", r.page("/")},
		{"page: routes", r.page("/routes")},
		{"page: open, edit and save a route", r.page("/routes/c3", `type("Owner", "Ada #")`, `click("Save")`, `saved()`)},
		{"page: versions", r.page("/routes/c1?view=versions")},
		{"page: add a route", r.page("/setup?sender=stripe")},
		{"page: events", r.page("/events")},
		{"page: functions", r.page("/functions")},
		{"page: keys", r.page("/kv")},
		{"page: report", r.page("/report?since=7d")},
		{"page: settings", r.page("/settings")},
	}
}

// withEvents starts from a shop's orders, of which the route r000 has a quarter, once their words are indexed.
func withEvents(r *rig, size int) (string, step, []feature) {
	const draft = `{"functions": ["dedupe"], "config": {"dedupe": {"fields": "invoice"}}, "forward": "stdout"}`
	r.shop = shop{size, time.Now().Add(-time.Minute)}
	wanted := r.shop.order(size / 2)
	var routes string
	for i := range 4 {
		routes += fmt.Sprintf("  r%03d: {functions: [dedupe], forward: stdout}\n", i)
	}
	return routes, r.awaitIndex, []feature{
		{"API: key suggestions", r.api("GET /routes/r000/key-suggestions", "")},
		{"API: backtest a quarter of them", r.api("POST /routes/r000/backtest", `{"route": `+draft+`}`)},
		{"API: count a person's events", r.api("POST /erasures/count", `{"text": "`+wanted.email+`"}`)},
		{"API: report", r.api("GET /report?since=30d", "")},
		{"CLI: routes suggest-key", r.cli("routes suggest-key r000", "")},
		{"CLI: report", r.cli("report --since 30d", "")},
		{"page: overview", r.page("/?period=7d")},
		{"page: events", r.page("/events")},
		{"page: failed events", r.page("/events?status=failed")},
		{"page: find an order", r.page("/events?search="+wanted.invoice, "firstRow()")},
		{"page: keys", r.page("/kv")},
		{"page: functions", r.page("/functions")},
		{"page: key suggestions", r.page("/routes/r000?view=key")},
		{"page: report", r.page("/report?since=30d")},
	}
}

// withItems does each thing to so many items: in one call where the interface takes a list, and else in a call for each.
func withItems(r *rig, size int) (string, step, []feature) {
	routes := strings.ReplaceAll(`  plain: {functions: [dedupe], forward: SINK}
  delay: {functions: [delay], config: {delay: {for: 1h}}, forward: SINK}
  debounce: {functions: [debounce], config: {debounce: {fields: customer, wait: 1h}}, forward: SINK}
  collect: {functions: [collect], config: {collect: {fields: customer, wait: 1h, items: SIZE}}, forward: SINK}
  latest: {functions: [latest], config: {latest: {fields: customer, version: id}}, forward: SINK}
  batch: {functions: [ASSETS/split.js], forward: SINK}
  polled: {functions: [dedupe], config: {count: SIZE}, schedule: {every: 24h, function: ASSETS/poll.js}, forward: SINK}
  w: {functions: [dedupe], forward: {url: pull, concurrency: 256}}
`, "SINK", "'"+r.sinkURL+"'")
	routes = strings.NewReplacer("SIZE", fmt.Sprint(size), "ASSETS", r.functions).Replace(routes)
	const update = `{"id": #, "customer": "c_1"}`
	items := listOf(size, func(i int) string { return fmt.Sprintf(`{"id": "#-%d", "email": "person-#@example.com"}`, i) })
	keys := `{"keys": ` + listOf(size, func(i int) string { return fmt.Sprintf(`"key-%d"`, i) }) + `}`
	token := r.api("POST /tokens", `{"name": "client-#", "access": "operator", "routes": ["client-#-*"]}`)
	channel := r.api("PUT /alert-channels/client-#", `{"webhook": "`+r.sinkURL+`alerts/#-7f3a9c1e", "routes": ["client-#-*"]}`)
	erase := func() error {
		if err := inOrder(r.send("batch", items), r.awaitDelivery("batch"))(); err != nil {
			return err
		}
		return r.runCommand(fmt.Sprintf("events erase-person -y person-%d@example.com", r.serial.Load()))
	}
	// The store takes 1,000 tokens and 500 channels, and the rows add some.
	return routes, inOrder(timesOn(1, size*9/10, token), timesOn(1, size*4/10, channel)), []feature{
		{"CLI: send a batch, then erase-person", erase},
		{"front door: dedupe, each", times(size, r.send("plain", update))},
		{"front door: delay, each", times(size, r.send("delay", update))},
		{"front door: debounce, each", times(size, r.send("debounce", update))},
		{"front door: collect, each", times(size, r.send("collect", update))},
		{"front door: latest, each", times(size, r.send("latest", update))},
		{"front door: a batch", r.send("batch", items)},
		{"CLI: routes run, which emits them", r.cli("routes run polled", "")},
		{"API: hand in, each", times(size, r.api("POST /routes/plain/events", `{"body": `+update+`}`))},
		{"API: unseen", r.api("POST /routes/plain/unseen", keys)},
		{"CLI: events hand-in, one", r.cli("events hand-in plain given", update)},
		{"CLI: events unseen", r.cli("events unseen plain"+strings.Repeat(" key-#", size), "")},
		{"workflow API: hand in each, pull, confirm", inOrder(times(size, r.workflow("POST /routes/w/events", `{"body": `+update+`}`)), r.pull("w", size))},
		{"workflow API: begin a guard, each", times(size, r.workflow("POST /guards/steps/mail-#/begin", "{}"))},
		{"workflow API: finish a guard, each", times(size, r.workflow("POST /guards/steps/mail-#/done", `{"result": #}`))},
		{"workflow API: set a key, each", times(size, r.workflow("PUT /kv/notes/note-#", `{"value": #}`))},
		{"workflow API: list keys", r.workflow(fmt.Sprint("GET /kv/notes?limit=", size), "")},
		{"API: create a token", token},
		{"API: list tokens", r.api("GET /tokens", "")},
		{"CLI: tokens list", r.cli("tokens list", "")},
		{"API: save an alert channel", channel},
		{"API: list alert channels", r.api("GET /alert-channels", "")},
		{"CLI: alerts list", r.cli("alerts list", "")},
		{"page: settings", r.page("/settings")},
		{"page: changes", r.page("/changes")},
	}
}
