package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/internal/e2e/browser"
	"github.com/hookonce/hookonce/internal/e2e/harness"
)

func photographAtBothWidths(tab *browser.Tab, name string) {
	photograph(tab, name, 375)
	photograph(tab, name, 1280)
}

func TestWebSetsUpAClientWhoIsOfferedOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	destination, alerts := harness.NewDestination(t), harness.NewDestination(t)
	answerAllWith(destination, http.StatusUnprocessableEntity)
	node := startWebNode(t, harness.Setup{Config: fmt.Sprintf(
		"routes:\n  acme-orders: {forward: %[1]s}\n  zeta-orders: {forward: %[1]s, alerts: {slack: %[1]s/zeta}}\n", destination.URL)})
	tab := signIn(t, node, harness.Token, "/settings")
	tab.Tolerate("422")
	tab.Click("Add a channel…")
	tab.Fill("Kind", "email")
	photographAtBothWidths(tab, "settings-email")
	tab.Fill("Name", "acme")
	tab.Fill("Kind", "webhook")
	tab.Fill("URL", "example.com/hook")
	tab.Click("Save")
	tab.SeeIn("dialog", "starts with http")
	tab.Fill("URL", alerts.URL+"/hook")
	tab.Click("Save")
	tab.Click("Edit acme")
	tab.Fill("Routes", "acme-*, other")
	tab.Click("Save")
	tab.SeeIn("tbody", "other")
	tab.Click("Test acme")
	tab.See("Sent a test message")
	assert.Equal(t, "/hook", alerts.Await(1)[0].URI)

	tab.Click("Create a token…")
	tab.Fill("Name", "acme")
	tab.Click("Operator")
	tab.Fill("Routes", "acme-*")
	photographAtBothWidths(tab, "settings-token")
	tab.Click("Create")
	tab.See("cannot show it again")
	token := tab.Text("dialog code")
	photographAtBothWidths(tab, "settings-secret")
	tab.Click("Done")
	tab.See("by admin")
	assert.NotContains(t, tab.Text("body"), token)
	photographAtBothWidths(tab, "settings")

	for _, route := range []string{"zeta-orders", "acme-orders"} {
		node.Accept("/"+route, "{}")
		node.AwaitCount(route, "failed", 1)
	}
	tab.Click("Sign out")
	enterToken(tab, token)
	for path, shown := range map[string]string{
		"/": "1 event failed", "/events?status=failed": "Replay", newestEventPath(node): "Discard", "/kv": "Keys", "/report": "acme-orders",
		"/functions": "Functions", "/routes": "acme-orders", "/routes/acme-orders": "acme-orders", "/settings": "1 event failed",
	} {
		visitPage(tab, path)
		tab.SeeIn("main", shown)
		assert.NotContains(t, tab.Text("body"), "zeta", path)
		for _, name := range tab.Controls() {
			assert.NotRegexp(t, `^(Pause|Send|Reveal|Dry run|Playground|Save|Roll|Add|New|Edit|Delete|Clear|Erase a person)`, name, path)
		}
		if path == "/" {
			photographAtBothWidths(tab, "client")
		}
	}
	assert.NotRegexp(t, "Settings|Changes|Nodes", tab.Text(".top nav"))
	assert.Contains(t, tab.Text("footer"), "for acme-*")

	tab.Tolerate("401")
	assert.Equal(t, http.StatusNoContent, node.Admin("DELETE", "/tokens/acme", "").Status)
	tab.Go("/events")
	tab.See("Admin token")
}

func TestWebSettingsKeepLongListsAsLongAsTheyWereMade(t *testing.T) {
	t.Parallel()
	config := "routes:\n"
	tokens := "admin:\n  tokens:\n"
	for i := range 101 {
		config += fmt.Sprintf("  r%03d: {forward: stdout, alerts: {webhook: 'http://127.0.0.1:1/r%03[1]d'}}\n", i)
		tokens += fmt.Sprintf("    - {name: a%03d, token: a-token-that-is-long-enough-%03[1]d, access: read}\n", i)
	}
	node := startWebNode(t, harness.Setup{Config: config + tokens})
	for _, name := range []string{"yann", "zoe"} {
		node.Call("POST", "/tokens", `{"name": "`+name+`", "access": "read"}`, nil)
	}
	tab := signIn(t, node, harness.Token, "/settings")
	tab.See("100 of 104")
	assert.NotContains(t, tab.Text("main"), "zoe")
	tab.Click("Show more tokens")
	tab.Click("Revoke yann")
	tab.Click("Revoke")
	tab.Await(`!document.querySelector("main").innerText.includes("yann")`)
	tab.SeeIn("main", "zoe")
	tab.See("100 of 101")
	tab.Click("Show more channels")
	tab.SeeIn("main", "r100")
	assert.NotContains(t, tab.Text("main"), "Show more")
}
