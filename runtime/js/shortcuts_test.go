package js_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/runtime/js"
)

func TestShortcutsGiveGojasAnswers(t *testing.T) {
	t.Parallel()
	const text = `{"a":{"b":[1,{"c":2}]},"n":1,"2":0,"list":[[1,2,3],[4],"xyz"],"key":"constructor"}`
	for body := range strings.SplitSeq(strings.TrimSpace(`
		const c = { ...o }; c.a.b.push(3); return [c.a === o.a, o, c]
		const c = { ...o }, d = { z: 1, ...c }; o.a.b[1].c = 5; return [d, d.list === c.list]
		const c = { ...o }; c.a = 1; delete c.n; o.list = 2; return [o, c]
		return { m: o.n, ...o, after: o.n++, ...{ last: o.n }, n: undefined }
		return { ...o.missing, ...0, ..."", ...o.list, x: 1, ...o.a, ...new Map([[1, 2]]), y: 2 }
		const n = 1, é = 2; return Object.keys({ n, é, "10": 1, "9": 1, n: 3, "": 4 })
		return [{ f: () => 1 }.f.name, { f: class {} }.f.name, { __proto__: o }.n, { a: 1 }.hasOwnProperty("a"), { "\ud800": 1 }["\ufffd"]]
		const c = Object.freeze({ a: { b: 1 }, ...o.a }); c.x = 1; c.a.b = 2; return [c, Object.isFrozen(c), Object.isFrozen(c.a)]
		return { toJSON: o.a.toString, a: 1 }
		var made = { a: { b: { ...o.a } } }, { a: { b } } = made; return [b, [{ n: 1 }].map(({ n = { m: 1 }, k = { m: 2 } }) => [n, k])]
		return o.list.map(([a, b]) => [a, b, typeof b])
		const all = []; for (const [, b] of [new Set([1, 2, 3]), new Map([[1, 2], [3, 4]]), "😀é", [1, , 3], []]) all.push(b); return all
		const steps = []; function* g() { try { for (;;) yield steps.push(1) } finally { steps.push("end") } } return (([a, b]) => steps)(g())
		return [{ 0: 1, 1: 2 }, o, 1, null, Object.create(null)].map((v) => { try { return (([a, b]) => a)(v) } catch (e) { return e.name } })
		const all = []; for (let [a, b] of o.list) all.push(() => [a, b++]); return [all.map((f) => f()), (([a, b] = [1, 2], c = a) => c)()]
		Array[o.key === "constructor" && "prototype"][1] = "inherited"; return o.list.map(([a, b]) => b)
		return [Number(), Number(-0), Number("1", 2), Number(null), Number([1]), Number(1n), Number(...["2"]), parseFloat(), new Number("1")]
		return [-0, NaN, 1e21, 1.5].map((n) => [Object.is(Number(n), n), Object.is(parseFloat(n), n)])
		globalThis["Num" + "ber"] = () => "replaced"; return Number("1")
		const parseFloat = () => "own"; return parseFloat("1")
	`), "\n") {
		p := newProbe(t, "JSON.stringify(((o) => {"+body+"})(JSON.parse(text)))")
		require.True(t, js.TakesShortcuts(p.ours.Functions[0]), body)
		for range 2 {
			got, _ := p.runOurs(text, "")
			assert.Equal(t, p.runTheirs(t, text, ""), got, body)
		}
	}
}

func TestDecimalsAreReadAsGojaReadsThem(t *testing.T) {
	t.Parallel()
	random, texts := rand.New(rand.NewPCG(6, 7)), make([]string, 3000)
	for i := range texts {
		digits := fmt.Sprint(random.Uint64() >> random.IntN(64))
		at := random.IntN(len(digits) + 1)
		texts[i] = pick(random, []string{"", "", "", "", "0", "-", " "}) + digits[:at] + pick(random, []string{".", ".", ".", "", "..", "x"}) + digits[at:]
	}
	p, text := newProbe(t, `text.split(",").map((t) => [t, Number(t), parseFloat(t)]).join("\n")`), strings.Join(texts, ",")
	got, _ := p.runOurs(text, "")
	assert.Equal(t, p.runTheirs(t, text, ""), got)
}

func TestACloneOfUnreadJSONSharesNothing(t *testing.T) {
	t.Parallel()
	got, _ := newProbe(t, `((o) => {
		const first = structuredClone(o), twice = structuredClone([o, o])
		o.a.b.push(2)
		const second = structuredClone(o)
		first.a.b.push(3), second.c.d = 4
		return JSON.stringify([o, first, second, twice[0] === twice[1]])
	})(r.json)`).runOurs(`{"a":{"b":[1]},"c":{}}`, "")
	assert.Equal(t, `[{"a":{"b":[1,2]},"c":{}},{"a":{"b":[1,3]},"c":{}},{"a":{"b":[1,2]},"c":{"d":4}},true]`, got)
}
