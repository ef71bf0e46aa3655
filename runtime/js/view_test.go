package js_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

func TestNamesWithHalfASurrogatePairNeverBecomeOne(t *testing.T) {
	t.Parallel()
	const refused = "half of a surrogate pair"
	for _, start := range []string{``, `[].constructor;`} { // with reuse, and without
		for write, want := range map[string]string{
			`o[a] = 1; o[b] = 2`:                      refused,
			`o["\ud83d"] ??= 1`:                       refused,
			`[o[a], o[b]] = [1, 2]`:                   refused,
			`o = {}; o[a] = 1; o[b] = 2`:              "2 names",
			`o = { n: 1, ...{ [a]: 1, [b]: 2 } }`:     "3 names",
			`o[a.toWellFormed()] = o["é\ufffd"] = 1`:  "3 names",
			`Object.assign(o, { ["\ufffd"]: 1 }, "")`: "2 names",
		} {
			got, _ := newProbe(t, `((o, [a, b]) => { `+start+write+`; return Object.keys(o).length + " names" })(
				r.json, r.json.names.map((name) => name[0]))`).runOurs(`{"names":["😀","🤖"]}`, "")
			assert.Contains(t, got, want, start+write)
		}
	}
	p := newProbe(t, `Object.keys(Object.assign({ n: 1 }, { [text[0]]: 1 }))`)
	for _, c := range [][2]string{{"😀", refused}, {"\uFFFD", "n,\uFFFD"}} {
		got, _ := p.runOurs(c[0], "")
		assert.Contains(t, got, c[1])
	}
}

func TestWhatAViewCannotDoIsAnError(t *testing.T) {
	t.Parallel()
	for expression, want := range map[string]string{
		`r.json()`:                      "f.js:2: TypeError: an object is not a function; leave out the ()",
		`[null].map(([a, b]) => a + b)`: "f.js:2: TypeError",
		`globalThis["Ob" + "ject"]["free" + "ze"](r.json)`: "f.js:2: TypeError",
		`r.json.__proto__ = r.json`:                        "Cyclic",
		`Object.setPrototypeOf(r.headers, r.headers).x`:    "Cyclic",
	} {
		chain := runtimetest.Chain(t, "f.js", "r.setResponseStatus(202);\n"+expression)
		assert.Contains(t, new(runtimetest.Keys).Run(chain, runtimetest.Post(`{}`)).Reason, want)
	}
}

func TestUnreadTextCountsByItsLengthAndNotByItsValues(t *testing.T) {
	t.Parallel()
	p := newProbe(t, `JSON.stringify(r.json).length - text.length`)
	got, _ := p.runOurs(`{"a":[`+strings.Repeat("0,", runtime.MaxJSONValues)+`0]}`, "")
	assert.Equal(t, "0", got)
	got, _ = p.runOurs(`{"a":"`+strings.Repeat("x", runtime.MaxStringSize-100)+`","b":[`+strings.Repeat("1e20,", 9)+`0]}`, "")
	assert.Contains(t, got, "the JSON is too long")
}
