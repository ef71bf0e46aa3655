package runtime_test

import (
	"cmp"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

func TestNoBuiltInMultipliesItsInputPastTheLimits(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("\n", runtime.MaxListLength+10)
	for _, greedy := range []both{
		{js: `r.body.split("\n")`},
		{js: `r.body?.split("")`},
		{js: `r.body.split(/\n/)`},
		{js: `r.body.match(/\n/g)`},
		{js: `[...r.body]`},
		{js: `[...r.bytes]`},
		{js: `({ ...r.body })`},
		{js: `const [first, ...rest] = r.body`},
		{js: `for (const i in r.body);`},
		{js: `Array.from(r.body)`},
		{js: `Object.entries(r.bytes)`},
		{js: `r.bytes.join()`},
		{js: `r.body["spl" + "it"]("")`},
		{js: `const { entries } = Object; entries(r.bytes)`},
		{js: `const list = Array.from; list(r.body)`},
		{js: `const Bytes = Uint8Array; new Bytes(2e9)`},
		{js: `String(Array(100).fill([r.body]))`},
		{js: `let a = [r.body]; for (let i = 0; i < 8; i++) a = [a, a]; a.join()`},
		{js: `7n ** 10000000000n`},
		{js: `[].slice.call(r.bytes)`},
		{js: `String.fromCharCode.apply(null, r.bytes)`},
		{js: `"x".repeat(100).replace(/x/g, () => r.body)`},
		{js: `"x".repeat(20000).replace(/x/g, "$'")`},
		{js: `"".concat(...Array(100).fill(r.body))`},
		{js: `let a = [1]; for (;;) a = a.concat(a)`},
		{js: `let a = [1]; for (;;) a = [...a, ...a]`},
		{js: `Array(2000).fill(Array(2000).fill(0)).flat()`},
		{js: `const a = []; a.length = 1e9; a.fill(0)`},
		{js: `encodeURIComponent(r.body.repeat(25))`},
		{js: "let s = r.body; for (;;) s = `${s}${s}`"},
		{js: `Array(100).fill(r.body).reduce((a, b) => a + b)`},
		{`let s = ""; for (;;) s += r.body`, `local s = r.RequestBody while true do s = s .. s end`},
		{`r.body.replaceAll("\n", "x".repeat(100))`, `r.RequestBody:gsub("\n", ("x"):rep(100))`},
		{`Array(100).fill(r.body).join("")`, `local t = {} for i = 1, 100 do t[i] = r.RequestBody end table.concat(t)`},
		{`JSON.stringify("\x01".repeat(12e6))`, `assert(require("json").encode(("\1"):rep(12e6)))`},
		{lua: `local t = {} for i = 1, 100 do t[i] = r.RequestBody end print(("%s"):rep(100):format(unpack(t)))`},
	} {
		t.Run(cmp.Or(greedy.js, greedy.lua), func(t *testing.T) {
			if greedy.js != "" {
				greedy.js += "; r.stopForwarding()"
			}
			greedy.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
				assert.Regexp(t, `^error: f\.\w+:1: .*would be longer than`, outcome(keys.Run(chain, runtimetest.Post(body))))
			})
		})
	}
}

// The ceiling is the whole process's, so this runs before the parallel tests.
func TestReadingJSONCountsAgainstTheCeiling(t *testing.T) {
	runtime.LimitMemory(-216 << 20)
	t.Cleanup(func() { runtime.LimitMemory(1 << 40) })
	digits := strings.Repeat("0,", 4<<20)
	json, csv := runtimetest.Post(`{"id":"a","list":[`+digits+`0]}`), runtimetest.Post(digits)
	for source, name := range map[string]string{
		`r.stopForwarding(r.json?.id ?? "none")`:               "f.js",
		`r.stopForwarding(r.field("id") ?? "none")`:            "f.js",
		`r:StopForwarding((r.RequestJSON or {}).id or "none")`: "f.lua",
	} {
		chain := runtimetest.Chain(t, name, source)
		assert.Contains(t, new(runtimetest.Keys).Run(chain, json).Reason, "out of memory", source)
		assert.Equal(t, "none", new(runtimetest.Keys).Run(chain, csv).Reason, source)
	}
}

func TestCollectingABodyTakesNoMemoryForItsValues(t *testing.T) {
	request := runtimetest.Post("[" + strings.Repeat(`0,{"a":[1]},`, 100_000) + "0]").Request
	var before, after goruntime.MemStats
	goruntime.ReadMemStats(&before)
	item := runtime.CollectedItem(request)
	goruntime.ReadMemStats(&after)
	assert.Len(t, item, len(request.Body))
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(request.Body)))
}
