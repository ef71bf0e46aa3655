package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/browser"
	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/e2e/testenv"
)

func TestWebLongIDsAreExact(t *testing.T) {
	t.Parallel()
	node, destination := startWeb(t)
	for _, id := range []string{"9007199254740992", "9007199254740993", "9007199254740993"} {
		node.Accept("/orders", `{"id":`+id+`}`)
	}
	node.AwaitCount("orders", "delivered", 2)
	assert.ElementsMatch(t, []string{`{"id":9007199254740992}`, `{"id":9007199254740993}`}, destination.Bodies())

	tab := signIn(t, node, harness.Token, "/events?status=delivered")
	tab.See("order:9007199254740992")
	tab.Click("order:9007199254740993")
	tab.SeeIn(".code", `"id": 9007199254740993`)
	tab.See("1 duplicate was stopped")
}

func TestWebADuplicateThatDiffersIsShownAndReplayed(t *testing.T) {
	t.Parallel()
	node, destination := startWeb(t)
	node.Accept("/orders", `{"id":"m7","status":"sent"}`)
	node.Accept("/orders", `{"id":"m7","status":"read"}`)
	node.AwaitCount("orders", "delivered", 1)

	tab := signIn(t, node, harness.Token, "/events?status=rejected")
	tab.SeeIn("tbody", "Body differs from the original")
	tab.Click("order:m7")
	tab.SeeIn("ins", "read")
	assert.Equal(t, `  "status": "sent"`, tab.Text("del"))
	assert.Equal(t, `  "status": "read"`, tab.Text("ins"))
	tab.Click("Replay…")
	tab.SeeIn("dialog", "This was stopped as a duplicate")
	tab.Click("Replay")
	tab.See("Delivered to the destination")
	assert.Equal(t, []string{`{"id":"m7","status":"sent"}`, `{"id":"m7","status":"read"}`}, destination.Bodies())
}

func TestWebNothingIsExposed(t *testing.T) {
	t.Parallel()
	node, destination := startWeb(t)
	for _, path := range []string{"/", "/events", "/static/js/main.js", "/api/v1/events"} {
		response, err := harness.Send("GET", node.URL+path, "")
		require.NoError(t, err)
		assert.Equal(t, 404, response.Status, path)
	}
	response, err := harness.Send("GET", node.AdminURL+"/api/v1/events", "")
	require.NoError(t, err)
	assert.Equal(t, 401, response.Status)

	const markup = `<img class=planted src=x onerror=alert(1)><script>alert(1)</script>`
	destination.Answer(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, markup, http.StatusBadRequest) })
	node.Accept("/orders", markup, "Content-Type: text/html", "X-Note: "+markup)
	node.Post("/orders", `{"crash":"`+markup+`"}`)
	node.Accept("/orders", `{"id":"`+markup+`","say":"`+markup+`"}`)
	node.Accept("/orders", `{"id":"`+markup+`","other":"`+markup+`"}`)
	node.AwaitCount("orders", "failed", 2)

	paths := []string{"/events", "/events?search=" + markup, "/kv", "/functions", "/report"}
	for _, e := range node.Events("") {
		paths = append(paths, "/events/"+e.ID)
	}
	tab := signIn(t, node, harness.Token, "/")
	for _, path := range paths {
		visitPage(tab, path)
		tab.SeeIn("main", markup)
		assert.Zero(t, browser.Eval[int](tab, `document.querySelectorAll(".planted, body script").length`), path)
	}
}

func TestWebCopiesAsCurl(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	node, destination := startWeb(t)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write([]byte(`{"zipped":true}`))
	require.NoError(t, err)
	require.NoError(t, writer.Close())

	tab := signIn(t, node, harness.Token, "/")
	for i, sent := range []struct{ body, header string }{
		{"@it's \"$HOME\" `echo x` $(echo y) \\n ! ü\nline two\n", "X-Note: it's $HOME"},
		{"-\x00\xff%s\\\r\n'\t1", "X-Empty: "},
		{"\ufeff{}", "Content-Type: application/json"},
		{zipped.String(), "Content-Encoding: gzip"},
	} {
		node.Accept("/orders/more?a[0]={b}&c='", sent.body, sent.header, "Authorization: Bearer senders-credential")
		first := destination.Await(2*i + 1)[2*i]
		visitPage(tab, newestEventPath(node))
		tab.SeeIn(".headers", "***")
		assert.NotContains(t, tab.Text("main"), "senders-credential")
		tab.Click("Reveal credentials")
		tab.SeeIn(".headers", "senders-credential")
		tab.Click("Copy as curl")
		tab.SeeIn("dialog pre", "curl")
		output, err := exec.CommandContext(t.Context(), "sh", "-c", tab.Text("dialog pre")).CombinedOutput()
		require.NoError(t, err, "%s", output)

		again := destination.Await(2*i + 2)[2*i+1]
		name, _, _ := strings.Cut(sent.header, ":")
		assert.Equal(t, sent.body, again.Body)
		assert.Equal(t, first.URI, again.URI)
		for _, name := range []string{name, "Authorization", "Content-Type"} {
			assert.Equal(t, first.Header[name], again.Header[name], name)
		}
	}
}

func TestWebShowsAwkwardBodies(t *testing.T) {
	t.Parallel()
	node, _ := startWeb(t)
	tab := signIn(t, node, harness.Token, "/")
	for body, shown := range map[string]string{
		"[" + strings.Repeat(`{"n":12},`, 25<<20/9-1) + "0]":        "JSON · only the first 512 KiB is shown",
		strings.Repeat("😀שלום ", 1<<17):                             "Text · only the first 512 KiB is shown",
		strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000): "Show more",
		"\x89PNG\r\n\x1a\n\x00" + strings.Repeat("\xff", 1<<20):     "89 50 4e 47",
		`{"cut short":`: "Text · 13 B",
		"":              "The body is empty",
	} {
		node.Accept("/plain", body)
		visitPage(tab, newestEventPath(node))
		tab.See(shown)
		assert.Less(t, browser.Eval[int](tab, `document.querySelectorAll("*").length`), 20_000, shown)
	}

	const tricky = `{"a":[],"a":{},"q\"{":["\\",",:]",-1.10e+400,null,[{"é":"\u00e9"}]]}`
	var want bytes.Buffer
	require.NoError(t, json.Indent(&want, []byte(tricky), "", "  "))
	node.Accept("/orders", "\ufeff \r\n"+tricky)
	visitPage(tab, newestEventPath(node))
	assert.Equal(t, want.String(), tab.Text(".code .line"))
}

func TestWebPlaygroundShowsNothingOutOfDate(t *testing.T) {
	t.Parallel()
	node, _ := startWeb(t)
	require.Equal(t, 500, node.Post("/orders", `{"id":7,"crash":"no address"}`).Status)
	tab := signIn(t, node, harness.Token, "/functions")
	tab.SeeIn(".faulty", "throw new Error")
	node.WriteFile("orders.js", "const = 1")
	tab.SeeIn("[role=alert]", "Your last edit is not in use")
	node.WriteFile("orders.js", strings.Repeat("r.dedupe(r.json.id)\n", 20))
	tab.SeeIn(".line-note", "From an earlier version")
	assert.Zero(t, browser.Eval[int](tab, `document.querySelectorAll(".faulty, .notice").length`))

	tab.Click("Playground")
	tab.Fill("Source", "const = 2")
	tab.Click("Dry run")
	tab.See("It would fail")
	tab.Fill("Source", "r.dedupe('draft')")
	assert.Zero(t, browser.Eval[int](tab, `document.querySelectorAll(".faulty, .notice.bad").length`))
	tab.Go("/functions?view=playground")
	tab.See("Unsaved draft")
	assert.Equal(t, "r.dedupe('draft')", browser.Eval[string](tab, `document.querySelector("textarea").value`))
}

func TestWebSearchResultsStayCurrent(t *testing.T) {
	t.Parallel()
	node, _ := startWeb(t)
	node.Call("POST", "/routes/orders/pause", "", nil)
	node.Accept("/orders", `{"id":1042}`)
	tab := signIn(t, node, harness.Token, "/events?search=1042")
	tab.SeeIn(".excerpt", "In the key: order:1042")
	tab.SeeIn("tbody", "Pending")

	node.Call("POST", "/routes/orders/resume", "", nil)
	node.Accept("/plain?order=1042", "{}")
	tab.SeeIn("tbody", "Delivered")
	tab.See("Newer events match")
	tab.Click("Search again")
	tab.SeeIn("tbody", "In the query: order=1042")
}

func TestWebComparisonMarksWhatDiffers(t *testing.T) {
	t.Parallel()
	node := harness.Start(t, harness.Setup{
		Config: "routes:\n  any:\n    functions: [./by-path.js]\n    forward: stdout\n",
		Files:  map[string]string{"by-path.js": "r.dedupe(r.query.n)"},
	})
	tab := signIn(t, node, harness.Token, "/")
	for i, c := range []struct{ body, contentType, line string }{
		{"<order><id>7</id><state>STATE</state></order>", "text/xml", "<state>paid</state>"},
		{"payload=" + url.QueryEscape(`{"id":7,"state":"STATE"}`), "application/x-www-form-urlencoded", `"state": "paid"`},
		{`{"notes":"` + strings.Repeat("x", 600<<10) + `","state":"STATE"}`, "application/json", `x","state":"paid"}`},
		{strings.Repeat("\x00", 2000) + "STATE", "application/pdf", `\x00paid`},
	} {
		for _, state := range []string{"open", "paid"} {
			node.Accept(fmt.Sprint("/any?n=", i), strings.Replace(c.body, "STATE", state, 1), "Content-Type: "+c.contentType)
		}
		visitPage(tab, newestEventPath(node))
		tab.SeeIn("ins", c.line)
		assert.Equal(t, "open", tab.Text("del .changed"))
		assert.Equal(t, "paid", tab.Text("ins .changed"))
	}
}

func TestWebSearchShowsProgressAndStops(t *testing.T) {
	t.Parallel()
	node, _ := startWeb(t)
	node.Accept("/orders", `{"id":1042}`)
	for range 3 { // more than one call reads, and with the words, so that the index cannot spare them
		node.Accept("/plain", "1042 id "+strings.Repeat("x", 22<<20))
	}
	tab := signIn(t, node, harness.Token, "/")
	// The second call is held up until the page cancels it, as it would be among millions of events.
	browser.Eval[bool](tab, `{
		const realFetch = fetch;
		window.fetch = (url, options) => {
			if (!url.includes("cursor=")) return realFetch(url, options);
			window.fetch = realFetch;
			return new Promise((_, reject) => options.signal.addEventListener("abort", () => reject(options.signal.reason)));
		};
		true }`)
	tab.Fill("Find an order or key", `"id":1042`)
	tab.Type("\r")
	tab.See("Searched 3 of about 4 events")
	tab.Click("Stop")
	tab.See("Stopped")
	tab.Click("Go on searching")
	tab.See("1 match in 4 events")
	tab.See("order:1042")
}
