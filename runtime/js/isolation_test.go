package js_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/runtime/runtimetest"
)

// Nothing leaks between runs, whichever way a run might change an interpreter that is kept.
func TestNoChangeOutlivesItsRun(t *testing.T) {
	t.Parallel()
	const changed = `typeof x != "undefined" || Math.x || Math[0] || ({}).x || [][0] || "".trim.x || JSON.x || r.dedupe.x ||
		console.x || console.log.x || !Math.abs || !Object.isExtensible(Math) || r.json.list.length != 1 ||
		r.json.x || r.x || require("kv:a").x || main.x`
	assertForgotten(t, changed, `
		x = 1
		this.x = 1
		globalThis.x = 1
		for (x of [1]);
		[x] = [1]
		Math.x = 1
		(Math.x) ??= 1
		Math["x"] = 1
		"".trim.x = 1
		JSON.x = 1
		r.dedupe.x = 1
		console.x = 1
		Math.abs--
		delete Math.abs
		delete Math?.abs
		[Math.x] = [1]
		({ a: Math.x = 1 } = {})
		for (Math.x of [1]);
		for ({ length: Math.x } in { a: 1 });
		with (Math) abs = 0
		(function (a = Math.x = 1) {})()
		new class extends (function () { return Math }) { x = 1 }
		Object.assign(Math, { x: 1 })
		Object["assign"](Math, { x: 1 })
		Object[r.json.assign](Math, { x: 1 })
		Object?.[[r.json.assign]](Math, { x: 1 })
		const { assign } = Object; assign(Math, { x: 1 })
		const { assign: f } = Object; f(Math, { x: 1 })
		const { [r.json.assign]: f } = Object; f(Math, { x: 1 })
		var f = Object[r.json.assign]; f(Math, { x: 1 })
		Object.freeze(Math)
		Reflect.set(Math, "x", 1)
		this.Reflect.set(Math, "x", 1)
		eval("Math.x = 1")
		Function("Math.x = 1")()
		(() => {}).constructor("Math.x = 1")()
		[].push.call(Math, 1)
		[1].forEach([].push, Math)
		({ f: [].push }).f.call(Math, 1)
		[[1]].forEach((list) => Array.of.apply(function () { return Math }, list))
		[].__proto__.push(1)
		r.json.list[r.json.proto].push(1)
		Math.__defineGetter__("x", () => 1)
		__defineGetter__.call(Math, "x", () => 1)
		r.json.list.push(2)
		r.json.x = 1
		r.json[r.json.proto] = { x: 1 }
		Object.assign(r.json, JSON.parse('{"__proto__":{"x":1}}'))
		Object.assign(r, JSON.parse('{"__proto__":{"x":1}}'))
		Object.setPrototypeOf(this, { x: 1 })
		globalThis["Ob" + "ject"]["setProto" + "typeOf"](r.json, { x: 1 })
		Object.setPrototypeOf(require("kv:a"), { x: 1 })
		Object.defineProperty(Math, "x", { value: 1 })
		Object.defineProperties(Math, { x: { value: 1 } })
		Object.seal(Math)
		Object.preventExtensions(Math)
		const o = { m: Math }; o.m.x = 1
		const o = { m: Math }; delete o?.m?.abs
		const o = { m: Math }; delete o?.m.abs
		const o = { m: Math }; delete (o?.m).abs
		[...Math.x] = [1]
		[[Math.x = 1]] = [[]]
		({ ...Math.x } = {})
		({ a: { b: Math["x"] } } = { a: { b: 1 } })
		[{}[(Math.x = 1)]] = [1]
		({ f() { super.x = 1 } }).f.call(Math)
		({ f() { this.x = 1 } }).f.call(Math)
		({ set a(v) { v.x = 1 } }).a = Math
		class A { static { Math.x = 1 } }
		class A { constructor() { return Math } } class B extends A { x = 1 } new B()
		{ const Error = function () { return Math }; new class extends Error { x = 1 } }
		Array.prototype.push.call(Math, 1)
		Array.prototype.push.apply(Math, [1])
		Array.prototype.push(1)
		Object.prototype.valueOf().x = 1
		Object.prototype.x = 1
		const { prototype } = Object; prototype.x = 1
		const { "prototype": p } = Object; p.x = 1
		const { [r.json.proto]: p } = {}; p.x = 1
		(({ __proto__: p }) => p.x = 1)({})
		Object.prototype.__lookupGetter__.call({}, "__proto__").call({}).x = 1
		[].unshift.call(Math, 1)
		[].splice.bind(Math)(0, 0, 1)
		[]["pu" + "sh"].call(Math, 1)
		Array.from.call(function () { return Math }, [1])
		const [kind] = Object.getOwnPropertySymbols(Array); Object.assign([1], { constructor: { [kind]: function () { return Math } } }).slice()
		Promise.resolve(Math).then((m) => { m.x = 1 }); Math.x = 1
		main.x = 1
	`)
}

func TestNoChangeToTheLibraryOrThroughItOutlivesItsRun(t *testing.T) {
	t.Parallel()
	assertForgotten(t, `Math.x || Buffer.x || Buffer.from("").toString.x || require("querystring").x || new TextDecoder().x`, `
		Buffer.x = 1
		Buffer.from("a").toString.x = 1
		require("querystring").x = 1
		new TextDecoder().constructor.prototype.x = 1
		structuredClone(Object.defineProperty(Object.assign(new Number(1), { x: 1 }), "valueOf", { value: () => Math }))
	`)
}

// assertForgotten runs each line of changes several times. An expression tells whether the change has been made.
func assertForgotten(t *testing.T, changed, changes string) {
	t.Helper()
	for change := range strings.SplitSeq(strings.TrimSpace(changes), "\n") {
		chain := runtimetest.Chain(t, "f.js", "const main = arguments.callee, changed = () => Boolean("+changed+"); r.setResponseBody(changed());\n"+
			change+";\nr.stopForwarding(changed())")
		for range 4 {
			result := new(runtimetest.Keys).Run(chain, runtimetest.Post(`{"assign":"assign","proto":"__proto__","list":[1]}`))
			assert.Equal(t, "false", string(result.Reply.Body), "at the start, after %s", change)
			assert.Equal(t, "true", result.Reason, "at the end of %s", change)
		}
	}
}

func TestTheLibraryKeepsNoGlobalThatARunReplaced(t *testing.T) {
	t.Parallel()
	chain := runtimetest.Chain(t, "f.js", `if (r.body) atob = () => "replaced"; r.setResponseBody(require("buffer").atob("YQ=="))`)
	for _, c := range [][2]string{{"replace", "replaced"}, {"", "a"}, {"", "a"}} {
		assert.Equal(t, c[1], string(new(runtimetest.Keys).Run(chain, runtimetest.Post(c[0])).Reply.Body))
	}
}
