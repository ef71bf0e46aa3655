package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/e2e/browser"
	"github.com/hookonce/hookonce/internal/e2e/harness"
)

const paymentsSecret = "whsec_the-first-secret"

// startWithStoredRoute starts a node whose route payments is in the store, and whose route filed is in the file.
func startWithStoredRoute(t *testing.T) (*harness.Node, *harness.Destination) {
	t.Helper()
	workflow := harness.NewDestination(t)
	node := startWebNode(t, harness.Setup{Config: "admin:\n  tokens: [{name: reader, token: " + webReadToken + ", access: read}]\n" +
		"routes: {filed: {functions: [token], config: {secret: the-secret-in-the-file}, forward: stdout}}"})
	node.Call("PUT", "/routes/payments", fmt.Sprintf(`{
		"route": {
			"functions": ["stripe", "./rule.js"], "x-note": "kept", "forward": "%s/hook",
			"config": {"secret": %q, "account": 12345678901234567890, "limits": {"eu": [1, "2"]}}
		},
		"sources": {"./rule.js": "r.setHeader('X-Account', cfg.get('account'))\n"}
	}`, workflow.URL, paymentsSecret), nil)
	return node, workflow
}

func definitionOf(node *harness.Node, name string) (definition api.Definition) {
	node.Call("GET", "/routes/"+name+"/definition?reveal=true", "", &definition)
	return definition
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// saveRoute presses Save and waits for the version.
func saveRoute(tab *browser.Tab, version int) {
	tab.Click("Save")
	tab.See(fmt.Sprintf("as version %d.", version))
}

func TestWebEditsARoute(t *testing.T) {
	t.Parallel()
	node, workflow := startWithStoredRoute(t)
	tab := signIn(t, node, harness.Token, "/routes/payments")
	tab.Tolerate(`status of (404|422)`)

	// Mistakes show where they are, even in a closed fold, and change nothing.
	tab.Click("More settings of the destination")
	tab.Fill("Timeout", "soon")
	tab.Click("More settings of the destination")
	tab.Click("Save")
	tab.SeeIn(`[data-field$=".timeout"] .fault`, "30s")
	tab.Fill("Timeout", "45s")
	tab.Fill("Source of ./rule.js", "const a = 1\nconst = 2")
	tab.Click("Save")
	tab.SeeIn("[data-source] .fault", "Line 2")
	tab.SeeIn(".gutter .faulty", "2")
	photographAsItIs(tab, "mistake")
	assert.Equal(t, 1, definitionOf(node, "payments").Version)

	// Leaving loses nothing, and closing the tab or signing out asks first.
	tab.Fill("Source of ./rule.js", "r.setHeader('X-Account', 'no. ' + cfg.get('account'))")
	tab.Click("Routes")
	tab.SeeIn("tbody", "Unsaved changes")
	assert.False(t, browser.Eval[bool](tab, `dispatchEvent(new Event("beforeunload", {cancelable: true}))`))
	tab.Click("Sign out")
	tab.See("Signing out discards your edits to payments")
	tab.Click("Cancel")
	tab.Click("payments")
	tab.See("Unsaved changes")
	browser.Eval[bool](tab, `Event.prototype.preventDefault = () => {}, true`)
	tab.Go("/routes/payments") // as if the person had agreed to reload
	tab.Fill("Secret", "whsec_the-second-secret")
	tab.Click("Go on accepting the earlier one too")
	tab.Click("Add a destination")
	tab.Click("Save")
	tab.SeeIn(`[data-field="route.forward[1].url"] .fault`, "stdout")
	photographAsItIs(tab, "destinations")
	browser.Eval[bool](tab, `document.querySelector("[name='route.forward[1].url']").focus(), true`)
	tab.Type("stdout")
	saveRoute(tab, 2)
	assert.True(t, browser.Eval[bool](tab, `dispatchEvent(new Event("beforeunload", {cancelable: true}))`))
	assert.JSONEq(t, `{
		"functions": ["stripe", "./rule.js"], "x-note": "kept",
		"forward": [{"name": "default", "url": "`+workflow.URL+`/hook", "timeout": "45s"}, {"name": "destination-2", "url": "stdout"}],
		"config": {"secret": ["***", "***"], "account": "12345678901234567890", "limits": {"eu": [1, "2"]}}
	}`, asJSON(t, definitionOf(node, "payments").Route))
	assert.Equal(t, 200, postAsStripe(node, "/payments", paymentsSecret, "evt_1"))
	assert.Equal(t, 200, postAsStripe(node, "/payments", "whsec_the-second-secret", "evt_2"))
	assert.Equal(t, "no. 12345678901234567890", workflow.Await(2)[0].Header.Get("X-Account"))

	// The playground saves too.
	tab.Click("Try it out")
	tab.Fill("Source", "\n\nconst = 3")
	tab.Click("Save")
	tab.SeeIn(".gutter .faulty", "3")
	tab.Fill("Source", "r.stopForwarding('closed')")
	tab.Click("The route's settings")
	tab.See("You have unsaved edits to its rule.js")
	tab.Click("rule.js")
	tab.Click("Save")
	tab.See("2 events that were accepted would now be dropped by a filter")
	tab.Click("Save the change")
	tab.See("as version 3.")
	postAsStripe(node, "/payments", paymentsSecret, "evt_3")
	assert.Equal(t, "closed", node.Events("")[0].Reason)

	tab.Click("The route's settings")
	tab.Click("Versions")
	tab.SeeIn(".version[open] ins", "r.stopForwarding('closed')")
	tab.SeeIn(".version", "config.secret")
	tab.Click("Version 2")
	tab.Click("Go back to version 2…")
	tab.Click("Go back to version 2")
	tab.See("dropped by a filter would now be delivered")
	tab.Click("Save the change")
	tab.See("Went back to version 2")
	postAsStripe(node, "/payments", paymentsSecret, "evt_4")
	workflow.Await(3)

	visitPage(tab, "/routes/payments")
	tab.Click("Delete the route…")
	tab.Click("Delete the route")
	tab.See("This route was deleted")
	assert.Equal(t, 404, postAsStripe(node, "/payments", paymentsSecret, "evt_5"))
	tab.Click("Bring back version 4…")
	tab.Click("Bring back version 4")
	tab.Click("Save the change")
	tab.See("as version 6")
	assert.Equal(t, 200, postAsStripe(node, "/payments", paymentsSecret, "evt_5"))
}

func TestWebKeepsTheWorkOfBothEditors(t *testing.T) {
	t.Parallel()
	node, workflow := startWithStoredRoute(t)
	tab := signIn(t, node, harness.Token, "/routes/payments")
	tab.Tolerate(`status of 409`)
	tab.Fill("Owner", "Accounts")
	tab.Fill("Quiet after", "2h")
	tab.Fill("URL", workflow.URL+"/mine")
	tab.Fill("Secret", "whsec_mine")

	theirs := definitionOf(node, "payments")
	theirs.Route["quiet_after"], theirs.Sources["./rule.js"] = "9h", "// theirs"
	theirs.Route["forward"] = map[string]any{"url": theirs.Route["forward"], "concurrency": 2}
	theirs.Route["config"].(map[string]any)["secret"] = "whsec_theirs"
	node.Call("PUT", "/routes/payments", asJSON(t, theirs), nil)

	tab.Click("Save")
	tab.See("admin saved version 2 meanwhile")
	tab.SeeIn("dialog ins", "// theirs")
	tab.See("You both changed quiet_after, config.secret.")
	photographAsItIs(tab, "conflict")
	tab.Click("Add my edits to theirs")
	tab.See("on top of version 2")
	assert.Equal(t, 2, definitionOf(node, "payments").Version)
	saveRoute(tab, 3)
	saved := definitionOf(node, "payments")
	assert.Equal(t, "// theirs", saved.Sources["./rule.js"])
	assert.Equal(t, []any{"Accounts", "2h"}, []any{saved.Route["owner"], saved.Route["quiet_after"]})
	assert.JSONEq(t, `{"url": "`+workflow.URL+`/mine", "concurrency": 2}`, asJSON(t, saved.Route["forward"]))

	// A file's route has no form, and no route has one for a read token.
	noForm := func(path, shows string) {
		visitPage(tab, path)
		tab.See(shows)
		assert.Empty(t, tab.Text("main input, main textarea, .save-bar"), path)
		assert.NotRegexp(t, "the-secret-in-the-file|"+paymentsSecret+"|/mine|Go back|Send a test", tab.Text("main"), path)
	}
	noForm("/routes/filed", "This route comes from the configuration file")
	tab.Click("Sign out")
	enterToken(tab, webReadToken)
	noForm("/routes/payments", "owner: Accounts")
	noForm("/routes/payments?view=versions", "Changed config.secret, forward")
	noForm("/routes/payments?view=setup", "Waiting for Stripe")
}

// Whatever the API describes has a field that writes to the right place, so a new built-in or key needs no page.
func TestWebHasAFieldForEveryDescribedKey(t *testing.T) {
	t.Parallel()
	node, _ := startWithStoredRoute(t)
	tab := signIn(t, node, harness.Token, "/routes/payments")
	saveConditionsGroupsAndLists(t, node, tab)
	fillEveryField(t, node, tab)
}

func saveConditionsGroupsAndLists(t *testing.T, node *harness.Node, tab *browser.Tab) {
	tab.Click("Remove ./rule.js")
	tab.Click("Remove it")
	tab.Fill("Add a built-in", "debounce")
	tab.Fill("Fields", "data.object.id")
	tab.Click("Add to Fields")
	tab.Type("type")
	tab.Click("More settings of the destination")
	tab.Fill("When: name", "type")
	tab.Fill("When: value", "invoice.*")
	tab.Click("Add to When: value")
	tab.Type("charge.refunded")
	tab.Fill("Concurrency", "3")
	tab.Click("OAuth 2")
	tab.Fill("Token URL", node.URL+"/token")
	tab.Fill("Client ID", "12345")
	tab.Fill("Client secret", "the-client's-secret")
	tab.Click("Rules")
	tab.Click("Add to Rules")
	tab.Fill("Status", "302")
	tab.Fill("Outcome", "delivered")
	tab.Fill("URL", node.URL+"/filed")
	tab.Fill("Retention", "30d")
	tab.Click("Schedule")
	tab.Click("Write one")
	tab.Click("Add it")
	tab.Fill("Source of ./poll.js", "console.log('polled')")
	tab.Fill("Cron", "0 3 1 1 *")
	tab.Click("Alerts")
	tab.Fill("Webhook", node.URL+"/alerts")
	photographAsItIs(tab, "groups")
	saveRoute(tab, 2)
	want := fmt.Sprintf(`{
		"functions": ["stripe", "debounce"], "x-note": "kept", "retention": "30d", "alerts": {"webhook": "%[1]s/alerts"},
		"schedule": {"function": "./poll.js", "cron": "0 3 1 1 *"},
		"config": {
			"secret": "***", "account": "12345678901234567890", "limits": {"eu": [1, "2"]},
			"debounce": {"fields": ["data.object.id", "type"], "wait": "30s"}
		},
		"forward": {
			"url": "%[1]s/filed", "concurrency": 3, "when": {"type": ["invoice.*", "charge.refunded"]},
			"oauth2": {"token_url": "%[1]s/token", "client_id": "12345", "client_secret": "***"},
			"rules": [{"status": ["302"], "outcome": "delivered"}]
		}
	}`, node.URL)
	assert.JSONEq(t, want, asJSON(t, definitionOf(node, "payments").Route))

	// Emptied fields take their keys with them.
	tab.Click("Remove Client secret")
	for _, label := range []string{"Token URL", "Client ID", "Concurrency", "When: name", "Webhook", "Retention", "Cron"} {
		tab.Fill(label, "")
	}
	tab.Click("Remove number 1 of Rules")
	tab.Click("Remove ./poll.js")
	tab.Click("Remove it")
	tab.Await(`!document.querySelector("dialog[open]")`)
	tab.Click("Remove debounce")
	tab.Fill("URL", "pull")
	saveRoute(tab, 3)
	assert.JSONEq(t, `{
		"functions": ["stripe"], "x-note": "kept", "forward": {"url": "pull"},
		"config": {"secret": "***", "account": "12345678901234567890", "limits": {"eu": [1, "2"]}}
	}`, asJSON(t, definitionOf(node, "payments").Route))
}

func fillEveryField(t *testing.T, node *harness.Node, tab *browser.Tab) {
	var described api.Builtins
	node.Call("GET", "/builtins", "", &described)
	want := map[string]bool{}
	collect := func(under string, settings []api.Setting) {
		for _, setting := range settings {
			if field := under + setting.Name; setting.Type != "group" && !strings.Contains(" route.functions route.config route.forward ", " "+field+" ") {
				want[field] = true
			}
		}
	}
	collect("route.", described.RouteKeys)
	collect("route.forward.", described.DestinationKeys)
	for _, builtin := range described.Items {
		collect("route.config.", builtin.Settings)
	}
	written := browser.Eval[[]string](tab, `(() => {
		const all = (selector) => [...document.querySelectorAll(selector)];
		const fire = (control) => ["input", "change"].forEach((type) => control.dispatchEvent(new Event(type, {bubbles: true})));
		for (let option; (option = all(".adder optgroup option")[0]); ) {
			option.selected = true;
			fire(all(".adder")[0]);
		}
		const adders = () => all(".fold > .pad > button").filter((button) => button.textContent.startsWith("Add to"));
		for (let i = 0; i < adders().length; i++) adders()[i].click();
		for (const row of all(".setting")) {
			for (const control of row.querySelectorAll("input, select")) {
				if (control.type === "checkbox") control.checked = !control.checked;
				else if (control.options) control.selectedIndex = control.options.length - 1;
				else control.value = "7";
				fire(control);
			}
		}
		const fields = (field, value) => [field, ...(typeof value !== "object" ? [] :
			Object.entries(value).flatMap(([key, item]) => fields(Array.isArray(value) ? field : field + "." + key, item)))];
		return fields("route", JSON.parse(sessionStorage["route-draft/payments"]).content.route);
	})()`)
	require.Greater(t, len(want), 50)
	for field := range want {
		assert.Contains(t, written, field)
	}
	assert.Contains(t, written, "route.x-note")
}

func TestWebDrawsFewOfManyRoutes(t *testing.T) {
	t.Parallel()
	node := startWebNode(t, harness.Setup{})
	for i := range 110 {
		name := fmt.Sprintf("client-%04d", i)
		node.Call("PUT", "/routes/"+name, `{"route": {"functions": ["dedupe"], "forward": "stdout"}}`, nil)
		node.Accept("/"+name, "{}")
	}
	node.Call("POST", "/routes/client-0059/pause", "", nil)
	tab := signIn(t, node, harness.Token, "/")
	tab.SeeIn(".route:first-child", "client-0059") // it needs attention
	assert.Len(t, strings.Split(tab.Text(".route h3"), "\n"), 25)
	tab.SeeIn(".stats", "110")
	tab.Fill("Find a route", "nt-0042")
	tab.SeeIn(".route:only-child h3", "client-0042")
	visitPage(tab, "/routes")
	tab.Click("Show more")
	tab.SeeIn("tbody", "client-0059")
	visitPage(tab, "/report")
	tab.Click("Show all 110 routes")
	tab.SeeIn(".totals", "client-0059")

	visitPage(tab, "/functions?route=client-0105")
	tab.SeeIn(".side", "101 of 110")
	assert.Equal(t, "client-0105", tab.Text(".side-title:first-child"))
	photographAsItIs(tab, "many-functions")
	node.Call("PUT", "/routes/zeta", `{"route": {"functions": ["./bad.js"], "forward": "stdout"}, "sources": {"./bad.js": "throw 1"}}`, nil)
	node.Post("/zeta", "{}")
	visitPage(tab, "/functions")
	tab.SeeIn(".side-title:first-child", "1 error") // though it is last by name
	visitPage(tab, "/kv")
	tab.Fill("Find a store", "T-0109")
	tab.Click("dedupe:client-0109")
	tab.SeeIn(".side [aria-current]", "dedupe:client-0109")
	photographAsItIs(tab, "many-stores")
}
