package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/harness"
)

var allGreedy = flag.Bool("all-greedy", false, "try every greedy function, which takes some minutes")

// greedy is a function, and the text that is repeated to make its body. The first few are always tried.
var greedy = []struct{ file, text, source string }{
	{"lines.js", "\n", `r.body.split("\n")`},
	{"capture.lua", "x", `print(#r.RequestBody:match("x(.*)x"))`},
	{"hoard.lua", "x", `local t = {} while true do t[#t + 1] = r.RequestBody .. #t end`},
	{"hoard.js", "x", `const all = []; for (;;) all.push(r.body.toUpperCase())`},

	{"split-pattern.js", "é,", `r.body.split(/(,)/)`},
	{"characters.js", "é", `[...r.body]`},
	{"from.js", "x", `Array.from(r.body)`},
	{"entries.js", "x", `Object.entries(r.body)`},
	{"bytes.js", "x", `String.fromCharCode.apply(null, r.bytes)`},
	{"match.js", "x", `r.body.match(/./g)`},
	{"match-all.js", "x", `[...r.body.matchAll(/(.)/g)]`},
	{"replace.js", "\n", `r.body.replace(/\n/g, "<br>")`},
	{"replace-all.js", "\n", `r.body.replaceAll("\n", "<br>")`},
	{"replacer.js", "x" + strings.Repeat(" ", 1000), `r.body.replace(/x/g, () => r.body)`},
	{"unicode.js", "é", `/^\p{L}+$/u.test(r.body)`},
	{"backtrack.js", "x", `/^(?:(x)|y)*$/.test(r.body)`},
	{"normalize.js", "ﷺ", `r.body.normalize("NFKD")`},
	{"escape.js", "€", `encodeURIComponent(r.body)`},
	{"lower.js", "É", `r.body.toLowerCase()`},
	{"join.js", "x", `Array(1000).fill(r.body).join()`},
	{"sum.js", "x", `let s = ""; for (let i = 0; i < 1000; i++) s += r.body; r.setBody(s)`},
	{"objects.js", "x", `const all = []; for (;;) all.push({ n: all.length })`},
	{"stringify.js", "\x01", `JSON.stringify(r.body)`},
	{"json.js", "{},", `JSON.parse("[" + r.body + "0]", (_, value) => value)`},
	{"atob.js", "A ", `atob(r.body)`},
	{"buffer.js", "x", `Buffer.from(r.body).toJSON()`},
	{"decoder.js", "\xff", `new TextDecoder().decode(r.bytes)`},
	{"query.js", "a=1&", `require("querystring").parse(r.body, "&", "=", { maxKeys: 0 })`},
	{"query-spaces.js", "+", `require("querystring").parse(r.body)`},
	{"parameters.js", "%", `new URLSearchParams(r.body).toString()`},
	{"hex.js", "x", `Buffer.from(Buffer.from(r.body).toString("hex")).toString("utf16le")`},
	{"clone.js", "{},", `structuredClone(JSON.parse("[" + r.body + "0]"))`},
	{"xml.js", "<a><b/></a>", `r.xml`},
	{"log.js", "x", `console.log(...Array(100).fill(r.body))`},
	{"gsub.lua", "\n", `r.RequestBody:gsub("\n", "<br><br>")`},
	{"gmatch.lua", "x", `local t = {} for c in r.RequestBody:gmatch(".") do t[#t + 1] = {c = c} end`},
	{"concat.lua", "x", `local t = {} for i = 1, 1000 do t[i] = r.RequestBody end table.concat(t)`},
	{"rep.lua", "x", `local t = {} for i = 1, 1000 do t[i] = ("x"):rep(6e7) end`},
	{"format.lua", "\x00", `("%q"):format(r.RequestBody)`},
	{"sparse.lua", "x", `local t = {} for i = 1, 1e6 do t[i] = {[1e6] = true} end print(#t)`},
	{"json.lua", "{},", `require("json").decode("[" .. r.RequestBody .. "0]")`},
	{"walk.lua", "[" + strings.Repeat("{},", 999) + "{}],", `for _, row in ipairs(require("json").decode("[" .. r.RequestBody .. "[]]")) do local n = #row end`},
	{"members.lua", `"":0,`, `local json = require("json") json.encode(json.decode("{" .. r.RequestBody .. '"":0}'))`},
	{"restate.lua", "1e20,", `local json = require("json") json.encode(json.decode("[" .. r.RequestBody .. "0]"))`},
	{"encode.lua", "\x01", `require("json").encode(r.RequestBody)`},
}

func TestGreedyFunctionsStayWithinAGibibyte(t *testing.T) {
	t.Parallel()
	cases, sizes := greedy[:4], []int{4 << 20} // eight of this size are let in together
	if *allGreedy {
		cases, sizes = greedy, append(sizes, 24<<20)
	}
	for _, c := range cases {
		for _, size := range sizes {
			t.Run(fmt.Sprintf("%s on %d MiB", c.file, size>>20), func(t *testing.T) {
				sendEightAtOnce(t, c.file, c.source, strings.Repeat(c.text, size/len(c.text)))
			})
		}
	}
}

func sendEightAtOnce(t *testing.T, file, source, body string) {
	node := harness.Start(t, harness.Setup{
		Files: map[string]string{file: source + "\nr.stopForwarding()"},
		Config: fmt.Sprintf(`
limits: {function_timeout: 50s}
routes:
  greedy: {functions: [./%s], forward: stdout}
  other: {functions: [dedupe], forward: stdout}`, file),
	})
	encoding := "Content-Encoding: identity"
	if !strings.Contains(source, "r.bytes") { // which is the body as it was sent
		body, encoding = gzipOf(t, body), "Content-Encoding: gzip"
	}
	var senders sync.WaitGroup
	var ran atomic.Int32
	for range 8 {
		senders.Go(func() {
			// The front door may turn a large body away for now, even before it has all been sent.
			for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
				response, err := harness.Send(http.MethodPost, node.URL+"/greedy", body, encoding)
				if err == nil && response.Status != http.StatusServiceUnavailable || !node.Running() {
					break
				}
			}
			ran.Add(1)
		})
	}
	harness.Eventually(t, "the greedy requests", func() bool {
		node.Accept("/other", "{}")
		return ran.Load() == 8
	})
	senders.Wait()

	events := node.Events("route=greedy")
	require.Len(t, events, 8)
	for _, e := range events {
		assert.Regexp(t, `^filter$|would be longer than|out of memory|too long|too many|two million|more than \d+`, e.Reason)
	}
	peak := peakMiB(t, node)
	t.Logf("%d MiB at most; the last ended with: %s", peak, events[0].Reason)
	assert.Less(t, peak, 1024)
}

// peakMiB is the most memory that the node has held. The race detector's own is left out.
func peakMiB(t *testing.T, node *harness.Node) int {
	if os.Getenv("HOOKONCE_TEST_RACE") != "" {
		return numberAfter(t, "\ngo_memstats_heap_sys_bytes", scrape(t, node)) >> 20
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", node.PID()))
	require.NoError(t, err)
	return numberAfter(t, "VmHWM:", string(status)) >> 10
}

func numberAfter(t *testing.T, label, text string) int {
	found := regexp.MustCompile(label + `\s+(\S+)`).FindStringSubmatch(text)
	require.NotNil(t, found, label)
	number, err := strconv.ParseFloat(found[1], 64)
	require.NoError(t, err)
	return int(number)
}
