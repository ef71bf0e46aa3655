package runtime_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

const passes, isRepeat = "pending", "rejected: duplicate"

func TestAKeyInItsFormerSpellingStopsItsRepeatAlone(t *testing.T) {
	t.Parallel()
	both{
		`require("kv:n").incr("runs"); r.dedupe(crypto.sha256("lead:" + r.formData.name))`,
		`require("kv:n").incr("runs"); r:Dedupe(require("crypto").sha256("lead:" .. r.formData.name))`,
	}.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
		run := func(body, charset string) runtime.Result {
			return keys.Run(chain, runtimetest.Post(body, "Content-Type", isForm+charset))
		}
		former := run("name=Ren%E9", "") // read as the first release read every form
		repeat := run("name=Ren%E9", western)
		assert.Equal(t, "rejected: duplicate", outcome(repeat))
		assert.Equal(t, former.Key, repeat.Key)
		assert.Len(t, keys.All(), 2, "the repeat claims nothing")

		assert.Equal(t, "pending", outcome(run("name=Ren%E8", western)))
		assert.Equal(t, "rejected: duplicate", outcome(run("name=Ren%C3%A8", "")), "one name in two charsets")
		assert.Len(t, keys.All(), 4, "one more key, and when the route took up this spelling")
	})
}

func TestAKeyWithADateAsItWasFormerlyWrittenStopsItsRepeat(t *testing.T) {
	t.Parallel()
	keys, former := &runtimetest.Keys{}, time.UnixMilli(1_700_000_000_000).Format("Mon Jan 02 2006 15:04:05 GMT-0700 (MST)")
	require.Equal(t, "pending", outcome(keys.Run(runtimetest.Chain(t, "f.js", `r.dedupe(r.body)`), runtimetest.Post(former))))
	chain := runtimetest.Chain(t, "f.js", `r.dedupe(String(new Date(r.json)))`)
	assert.Equal(t, "rejected: duplicate", outcome(keys.Run(chain, runtimetest.Post("1700000000000"))))
	assert.Equal(t, "pending", outcome(keys.Run(chain, runtimetest.Post("1700000001000"))))
}

// asFirstRelease claims a key that the first release would have built.
func asFirstRelease(t *testing.T, keys *runtimetest.Keys, key string) string {
	t.Helper()
	return outcome(keys.Run(runtimetest.Chain(t, "f.js", `r.dedupe(r.body)`), runtimetest.Post(key)))
}

func TestAFormerKeyCountsWhereItToldEventsApart(t *testing.T) {
	t.Parallel()
	const at = "new Date(2026, 0, 2, 15, 4, 5)"
	for _, c := range []struct{ key, former, want string }{
		{at + `.toLocaleDateString()`, "01/02/2026", isRepeat},
		{at + `.toLocaleDateString("de-DE", {month: "long"})`, "01/02/2026", isRepeat},
		{at + `.toLocaleString("en-CA", {timeZone: "Asia/Tokyo"})`, "01/02/2026, 15:04:05", isRepeat},
		{at + `.toLocaleTimeString()`, "15:04:05", isRepeat},
		{`(1234.5).toLocaleString()`, "1234.5", isRepeat},
		{at + `.toLocaleDateString("en-CA", {timeZone: "Pacific/Marquesas"})`, "01/02/2026", passes},
		{at + `.toLocaleDateString("en-GB", {hour: "2-digit"})`, "01/02/2026", passes},
		{at + `.toLocaleTimeString("en-GB", {weekday: "long"})`, "15:04:05", passes},
	} {
		keys := &runtimetest.Keys{}
		require.Equal(t, passes, asFirstRelease(t, keys, c.former))
		assert.Equal(t, c.want, outcome(keys.Run(runtimetest.Chain(t, "f.js", "r.dedupe("+c.key+")"), runtimetest.Post(""))), c.key)
	}
}

const britishDay = `r.dedupe(new Date(r.body + "T12:00").toLocaleDateString("en-GB"))`

func TestANewKeyIsNotTakenForAnotherEventsFormerOne(t *testing.T) {
	t.Parallel()
	keys := &runtimetest.Keys{}
	for i, day := range []string{"2026-03-20", "2026-02-01", "2026-01-02"} {
		in := runtimetest.Post(day)
		in.ReceivedAt = in.ReceivedAt.Add(time.Duration(i) * time.Hour)
		in.ID = new(event.IDs).Next(in.ReceivedAt)
		assert.Equal(t, passes, outcome(keys.Run(runtimetest.Chain(t, "f.js", britishDay), in)), day)
	}
}

func TestBesideAnOlderNodeKeysAreSpeltAsItSpellsThem(t *testing.T) {
	t.Parallel()
	chain, keys := runtimetest.Chain(t, "f.js", britishDay), &runtimetest.Keys{}
	send := func(day string, beside bool) string {
		in := runtimetest.Post(day)
		in.BesideOlderNode = beside
		return outcome(keys.Run(chain, in))
	}
	require.Equal(t, passes, send("2026-03-20", true))
	assert.Equal(t, isRepeat, asFirstRelease(t, keys, "03/20/2026"))
	assert.Equal(t, isRepeat, send("2026-03-20", false))
	require.Equal(t, passes, send("2026-03-21", false))
	assert.Equal(t, isRepeat, send("2026-03-21", true), "at a node that has yet to notice")
}

func TestAFormerKeyCountsAfterACallOut(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprint(w, 1234)
	})
	keys := &runtimetest.Keys{}
	require.Equal(t, passes, asFirstRelease(t, keys, "1234"))
	chain := runtimetest.Chain(t, "f.js", `r.dedupe(Number(http.request("POST", r.body).body).toLocaleString())`)
	assert.Equal(t, isRepeat, outcome(keys.Run(chain, runtimetest.Post(url))))
	assert.EqualValues(t, 1, calls.Load())

	chain = runtimetest.Chain(t, "f.js", `http.request("POST", r.body, {body: (1234).toLocaleString()}); r.dedupe("new")`)
	assert.Equal(t, passes, outcome(keys.Run(chain, runtimetest.Post(url))))
	assert.EqualValues(t, 2, calls.Load(), "the second run sends nothing")
}

func TestABranchThatOnlyTheFormerSpellingTakesStopsNothing(t *testing.T) {
	t.Parallel()
	for _, closed := range []string{`s.incr("closed")`, `require("kv:other").set("closed", 1, "1d")`} {
		chain, keys := runtimetest.Chain(t, "f.js", `const s = require("kv:s")
			if (new Date(2026, 0, r.json).toLocaleDateString("en-US", {weekday: "long"}) === "Monday") return s.set(r.id, 1)
			r.stopForwarding("closed"); `+closed), &runtimetest.Keys{}
		require.Equal(t, "rejected: closed", outcome(keys.Run(chain, runtimetest.Post("4"))))
		assert.Equal(t, passes, outcome(keys.Run(chain, runtimetest.Post("5"))), closed)
	}
}

func TestTextThatFollowsTheLastKeyNeedsNoSecondRun(t *testing.T) {
	t.Parallel()
	for source, keysKept := range map[string]int{
		`r:Dedupe("k") print(("É"):lower())`: 1,
		`print(("É"):lower()) r:Dedupe("k")`: 2, // a second run starts by noting when the route took up this spelling
	} {
		keys := &runtimetest.Keys{}
		require.Equal(t, passes, outcome(keys.Run(runtimetest.Chain(t, "f.lua", source), runtimetest.Post(""))))
		assert.Len(t, keys.All(), keysKept, source)
	}
}
