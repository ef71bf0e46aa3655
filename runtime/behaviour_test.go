package runtime_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

// both is one function written in each language.
type both struct{ js, lua string }

// each runs a test once for each language, with a fresh chain and no keys.
func (b both) each(t *testing.T, test func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys)) {
	t.Helper()
	for name, source := range map[string]string{"f.js": b.js, "f.lua": b.lua} {
		if source == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chain := runtimetest.Chain(t, name, strings.Split(source, "\n---\n")...)
			chain.Destinations = []string{"crm", "mail"}
			chain.Config = map[string]any{
				"secret": []any{"old", "new"}, "ttl": "2h", "bad": "soon", "shop": 820982911946154508,
				"nested": map[string]any{"list": []any{1, "two", true}},
			}
			test(t, chain, &runtimetest.Keys{})
		})
	}
}

// outcome is a result in short: "pending", "rejected: duplicate" and so on.
func outcome(result runtime.Result) string {
	return strings.TrimSuffix(result.Decision.String()+": "+result.Reason, ": ")
}

func printed(result runtime.Result) string {
	var lines []string
	for _, step := range result.Steps {
		for _, line := range step.Console {
			lines = append(lines, line.Text)
		}
	}
	return strings.Join(lines, "\n")
}

const multipartBody = "--b\r\nContent-Disposition: form-data; name=\"z\"\r\n\r\n1\r\n" +
	"--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\ntwo\r\n" +
	"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"x\"\r\n\r\n\x00\xe9\xff\r\n--b--\r\n"

var printing = []struct {
	name, body, contentType string
	both
	want string
}{
	{name: "request fields", body: "hello", want: "hello PUT /a%2Fb z=1&a=x+y&a=2&flag&p=100% x y 100% 10.0.0.1 orders 26 1700000000000",
		both: both{
			`console.log(r.body, r.method, r.path, r.rawQuery, r.query.a, r.query.p, r.ip, r.route, r.id.length, r.receivedAt)`,
			`print(r.RequestBody, r.RequestMethod, r.RequestPath, r.RequestRawQuery, r.RequestQuery.a, r.RequestQuery.p,
			r.RequestIP, r.Route, #r.RequestID, r.ReceivedAt)`,
		}},
	{name: "header case", want: `d1 d1 d1 {"X-Github-Delivery":"d1","Content-Type":""}`, both: both{
		`const h = r.headers; console.log(h["X-GitHub-Delivery"], h["X-Github-Delivery"], h["x-github-delivery"], h)`,
		`local h = r.RequestHeader; print(h["X-GitHub-Delivery"], h["X-Github-Delivery"], h["x-github-delivery"], h)`,
	}},
	{name: "header values", contentType: "t=17,v1=ab,v1=cd", want: `["ab","cd"] []`, both: both{
		`console.log(r.headerValues("content-type", "v1="), r.headerValues("absent"))`,
		`print(r:HeaderValues("content-type", "v1="), r:HeaderValues("absent"))`,
	}},
	{name: "not UTF-8", body: "n=\xe9", want: "bj3p true", both: both{
		`console.log(crypto.base64_encode(r.body), crypto.sha256(r.body) === crypto.sha256(r.bytes))`,
		`local c = require("crypto"); print(c.base64_encode(r.RequestBody), c.sha256(r.RequestBody) == c.sha256("n=\233"))`,
	}},
	{name: "multipart", body: multipartBody, contentType: "Multipart/Form-Data; boundary=b", want: "1 two AOn/", both: both{
		`console.log(r.formData.z, r.formData.a, crypto.base64_encode(r.formData.file))`,
		`local f = r.RequestFormData; print(f.z[1], f.a[1], require("crypto").base64_encode(f.file[1]))`,
	}},
	{name: "form", body: "a=1&b=%C3%A9+%zz&a=2", contentType: "application/x-www-form-urlencoded; charset=UTF-8",
		want: `{"a":["1","2"],"b":["é %zz"]} 1`, both: both{
			`console.log(r.RequestFormData, r.formData.a)`, `print(r.RequestFormData, r.formData.a)`,
		}},
	{name: "hashes", want: "900150983cd24fb0d6963f7d28e17f72 a9993e36 ba7816bf ddaf35a1 " +
		"5bdcc146 7/zfauXrL6LSdBbV8YTfnCWafHk= hi?>",
		both: both{
			`const c = require("crypto"), q = "what do ya want for nothing?"
		console.log(c.md5("abc"), ...[c.sha1("abc"), c.sha256(["a", "bc"]), c.sha512("abc"), c.hmac("sha256", q, "Jefe")]
			.map(h => h.slice(0, 8)), c.hmac("SHA-1", q, "Jefe", "base64"), c.base64_decode("aGk_Pg"))`,
			`local c, q = require("crypto"), "what do ya want for nothing?"
		print(c.md5("abc"), c.sha1("abc"):sub(1, 8), c.sha256({"a", "bc"}):sub(1, 8), c.sha512("abc"):sub(1, 8),
			c.hmac("sha256", q, "Jefe"):sub(1, 8), c.hmac("SHA-1", q, "Jefe", "base64"), c.base64_decode("aGk_Pg"))`,
		}},
	{name: "equal", want: "true false false", both: both{
		`console.log(crypto.equal("new", cfg.get("secret")), crypto.equal("x", "y"), crypto.equal(undefined, [undefined, ""]))`,
		`local c = require("crypto"); print(c.equal("new", cfg:GetValue("secret")), c.equal("x", "y"), c.equal(nil, {""}))`,
	}},
	{name: "config", want: `{"list":[1,"two",true]} 820982911946154508 7200 90`, both: both{
		`cfg.get("nested").list.pop()
		console.log(cfg.get("nested"), cfg.get("shop"), cfg.seconds("ttl", 1), cfg.seconds("none", "1m30s"))`,
		`table.remove(cfg:GetValue("nested").list)
		print(cfg:GetValue("nested"), cfg:GetValue("shop"), cfg:GetSeconds("ttl", 1), cfg:GetSeconds("none", "1m30s"))`,
	}},
	{name: "store", want: `{"a":[1,"x"]} 60 ["k:1","k:2"] ["k:1"] true false false 5 3 120`, both: both{
		`const s = require("kv:s"); s.set("k:2", {a: [1, "x"]}, "1m"); s.set(["k", 1], 1); s.set("other", 1)
		console.log(s.get("k:2"), s.ttl("k:2"), s.list("k:"), s.list("", 1), s.delete("k:2"), s.delete("k:2"), s.has("k:2"),
			s.incr("n", {by: 5, ttl: 120}), s.incr("n", -2, 999), s.ttl("n"))`,
		`local s = require("kv:s"); s.set("k:2", {a = {1, "x"}}, "1m"); s:set({"k", 1}, 1); s.set("other", 1)
		print(s.get("k:2"), s.ttl("k:2"), s.list("k:"), s.list("", 1), s.delete("k:2"), s.delete("k:2"), s.has("k:2"),
			s.incr("n", {by = 5, ttl = 120}), s.incr("n", -2, 999), s.ttl("n"))`,
	}},
	{
		name: "long IDs both ways", body: "\uFEFF" + `{"id":9007199254740993,"text":"9007199254740993","e":{},"l":[1,null],"n":null}`,
		want: `o:9007199254740993 {"id":9007199254740993,"text":"9007199254740993","e":{},"l":[1,null],"n":null} [9007199254740993]`,
		both: both{
			`const e = JSON.parse(r.body), s = require("kv:s"); s.set("k", e.id)
			console.log("o:" + e.id, JSON.stringify(e), [s.get("k")])`,
			`local json, s = require("json"), require("kv:s"); local e = json.decode(r.RequestBody); s.set("k", e.id)
			print("o:" .. e.id, json.encode(e), {s.get("k")})`,
		},
	},
	{name: "a body that is not JSON", body: "{", want: "true unexpected end of JSON input", both: both{
		`try { JSON.parse(r.body) } catch (e) { console.log(r.json === undefined && e instanceof SyntaxError, e.message) }`,
		`local _, err = require("json").decode(r.RequestBody); print(r.RequestJSON == nil, err)`,
	}},
	{name: "later functions see changes", body: "{}", want: `{"n":1} 1 POST /x%20y a=1 v {}`, both: both{
		`r.body; r.setBody({n: 1}); r.SetRequestMethod("post"); r.setPath("x y"); r.setRawQuery("?a=1"); r.setHeader("N", "v")
---
		console.log(r.body, r.json.n, r.method, r.path, r.rawQuery, r.headers.n, r.rawBody)`,
		`r:SetRequestBody({n = 1}); r:SetRequestMethod("post"); r:SetRequestPath("x y"); r:SetRequestRawQuery("?a=1")
		r:SetRequestHeader("N", "v")
---
		print(r.RequestBody, r.RequestJSON.n, r.RequestMethod, r.RequestPath, r.RequestRawQuery, r.RequestHeader.n, r.RequestRawBody)`,
	}},
	{name: "a function sees its own changes", body: "a", want: "a\nb", both: both{
		`console.log(r.body); r.setBody("b"); console.log(r.body)`,
		`print(r.RequestBody); r:SetRequestBody("b"); print(r.RequestBody)`,
	}},
	{name: "the clock is the transaction's", want: "2023", both: both{
		`console.log(new Date().getUTCFullYear())`, `print(os.date("!%Y", os.time()))`,
	}},
	{name: "web classes", want: "a=1&b=x+y*%7E&c=%C3%A9 [\"1\",\"2\"] 2 é é 6Q== 195,169 true", both: both{js: `
		const p = new URLSearchParams("?b=x+y*~&a=1&a=2"), all = p.getAll("a"); p.set("a", 1); p.append("c", "é"); p.sort()
		const bytes = new TextEncoder().encode("é")
		console.log(String(p), all, [...new URLSearchParams({x: 1, y: 2})].length, new TextDecoder().decode(bytes), atob("6Q=="),
			btoa("é"), bytes.join(), /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(crypto.randomUUID()))`,
	}},
	{name: "guarded built-ins still work", want: "abab 007 [0,0] true true true [1,2] 3 true", both: both{js: `
		class Mine extends Array {}
		console.log("ab".repeat(2), "7".padStart(3, "0"), Array(2).fill(0), [] instanceof Array, [].constructor === Array,
			new Mine(1).map(x => x) instanceof Mine, Array.from(new Set([1, 2])), new Uint8Array(3).length,
			r.bytes instanceof Uint8Array)`,
	}},
	{name: "Lua's tables hide their laziness", body: `{"a":{"x":1},"b":{"x":2},"c":{"x":3},"d":{"x":4},"e":{"x":5}}`,
		want: `x 2 nil {"x":4,"y":1} x ABC! ["9007199254740993"] [null]`, both: both{lua: `
		local json = require("json"); local p = json.decode(r.RequestBody); p.d.y = 1
		local name; for k in pairs(p.e) do name = k end
		function string.shout(s) return s:upper() .. "!" end
		print(next(p.a), rawget(p.b, "x"), getmetatable(p.c), p.d, name, ("abc"):shout(),
			{tostring(json.decode("9007199254740993"))}, {json.null})`,
		}},
	{name: "Lua reaches no file or process", want: "nil nil nil nil nil nil nil nil nil nil", both: both{
		lua: `print(io, os.exit, os.getenv, load, loadstring, dofile, debug, getfenv, package, string.__index)`,
	}},
}

func TestWhatFunctionsSee(t *testing.T) {
	t.Parallel()
	for _, c := range printing {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
				in := runtimetest.Post(c.body, "X-Github-Delivery", "d1", "x-github-delivery", "d2", "Content-Type", c.contentType)
				in.Request.Method, in.Request.Path, in.Request.Query = "PUT", "/a%2Fb", "z=1&a=x+y&a=2&flag&p=100%"
				in.IP, in.ReceivedAt = "10.0.0.1", time.UnixMilli(1_700_000_000_000)
				result := keys.Run(chain, in)
				require.Equal(t, "pending", outcome(result))
				assert.Equal(t, c.want, printed(result))
				assert.Equal(t, c.body, string(in.Request.Body))
			})
		})
	}
}

// failing holds calls that must throw. Each is run on line 2, after a write that must not be kept.
var failing = []struct {
	want string
	both
	body string
}{
	{want: "boom", both: both{`throw new Error("boom")`, `error("boom")`}},
	{want: `{"code":7}`, both: both{`throw {code: 7}`, `error({code = 7})`}},
	{want: "late", both: both{js: `(async () => { await 1; throw new Error("late") })()`}},
	{want: `"x:undefined" was built from a missing`, both: both{js: `s.has("x:" + JSON.parse("{}").id)`}},
	{want: `"x:nil" was built from a missing`, both: both{lua: `s.has("x:" .. tostring(nil))`}},
	{want: "built from a missing", both: both{`s.get("x:" + {})`, `s.get("x:" .. tostring({}))`}},
	{want: "built from a missing", both: both{`s.incr(["x", undefined])`, `s.incr({"x", nil})`}},
	{want: "built from a missing", both: both{`s.has(new Date("soon").toDateString() + "/7")`, `s.has(tostring(nil) .. "-7")`}},
	{want: "built from a missing", both: both{`s.has(new Date("soon").getFullYear() + "-7")`, `s.has(0 / 0 .. "-7")`}},
	{want: "built from a missing", both: both{`s.has("x:" + Math.max(...[]))`, `s.has(("%.2f-7"):format(1 / 0))`}},
	{want: "built from a missing", both: both{`s.has("x:" + Promise.resolve())`, `s.has(tostring(require("json").null))`}},
	{want: "built from a missing", both: both{`s.has("x:" + r.body.trim)`, `s.has(tostring(r.RequestBody.lower))`}},
	{want: "built from a missing", both: both{`s.set(NaN, 1)`, `s.set(0/0, 1)`}},
	{want: "must be text, not", both: both{`crypto.sha256(undefined)`, `require("crypto").sha256(nil)`}},
	{want: "must be text, not", both: both{`crypto.sha256({a: 1})`, `require("crypto").sha256({a = 1})`}},
	{want: "something that JSON can hold", both: both{`s.set("k")`, `s.set("k")`}},
	{want: "reserved", both: both{`require("kv:$state")`, `require("kv:$state")`}},
	{want: "no module", both: both{`require("fs")`, `require("io")`}},
	{want: "not a duration", both: both{`s.set("k", 1, "soon")`, `s.set("k", 1, "soon")`}},
	{want: "not -1", both: both{`r.dedupe("k", -1)`, `r:Dedupe("k", -1)`}},
	{want: "route's config, bad", both: both{`cfg.seconds("bad", 1)`, `cfg:GetSeconds("bad", 1)`}},
	{want: "not a whole number", both: both{`s.incr("early")`, `s.incr("early")`}},
	{want: "hash it first", both: both{`s.has("k".repeat(5000))`, `s.has(("k"):rep(5000))`}},
	{want: "the limit is 1048576", both: both{`s.set("k", "v".repeat(2e6))`, `s.set("k", ("v"):rep(2e6))`}},
	{want: "at most 20000 keys", both: both{`for (let i = 0; ; i++) s.has(i)`, `for i = 1, 1e9 do s.has(i) end`}},
	{want: "at most 16MiB", both: both{
		`const v = "v".repeat(1e6); for (let i = 0; ; i++) s.set(i, v)`,
		`local v = ("v"):rep(1e6); for i = 1, 99 do s.set(i, v) end`,
	}},
	{want: "at most 100 times", both: both{`for (;;) s.list()`, `while true do s.list() end`}},
	{want: "line break", both: both{`r.setHeader("A", "1\r\nB: 2")`, `r:SetRequestHeader("A", "1\r\nB: 2")`}},
	{want: "line break", both: both{`r.setResponseHeader("A", "1\n")`, `r:SetResponseHeader("A", "1\n")`}},
	{want: "valid header name", both: both{`r.setHeader("A: b", "1")`, `r:SetRequestHeader("A: b", "1")`}},
	{want: "line break", both: both{`r.setRawQuery("a\nb")`, `r:SetRequestRawQuery("a\nb")`}},
	{want: `".." segment`, both: both{`r.setPath("/a/%2E./b")`, `r:SetRequestPath("../b")`}},
	{want: "not a method", both: both{`r.setMethod("GET /")`, `r:SetRequestMethod("")`}},
	{want: "200 to 599", both: both{`r.setResponseStatus(101)`, `r:SetResponseStatusCode(600)`}},
	{want: "it has: crm, mail", both: both{`r.forwardTo(["crm", "sms"])`, `r:ForwardTo("sms")`}},
	{want: "is empty", both: both{`r.forwardTo([])`, `r:ForwardTo({})`}},
	{want: "only a reconcile", both: both{`r.markDelivered()`, `r:MarkNotDelivered()`}},
	{want: "cannot be assigned", both: both{`r.body = "x"`, `r.RequestBody = "x"`}},
	{want: "cut short", body: multipartBody[:90], both: both{`r.formData`, `print(r.RequestFormData)`}},
	{want: "endless recursion", both: both{`function f() { return 1 + f() } f()`, `local function f() return 1 + f() end f()`}},
	{want: "nested more than 256", body: strings.Repeat("[", 2<<20), both: both{
		`JSON.parse(r.body)`, `assert(require("json").decode(r.RequestBody))`,
	}},
	{want: "nested more than 256", both: both{
		`let a = []; for (let i = 0; i < 1e4; i++) a = [a]; JSON.stringify(a)`, `local a = {}; a.a = a; s.set("k", a)`,
	}},
	{want: "two million values", body: "[" + strings.Repeat("["+strings.Repeat("null,", 999)+"0],", 2100) + "0]", both: both{
		`r.json.map(Array.isArray)`, `for _, row in ipairs(r.RequestJSON) do print(#row) end`,
	}},
	{want: "longer than", both: both{`"x".repeat(1e10)`, `string.rep("x", 1e10)`}},
	{want: "longer than", both: both{`"x".padEnd(1e10)`, `local x = "x"; while true do x = x .. x end`}},
	{want: "longer than", both: both{js: `Array.from({length: 1e9})`}},
	{want: "longer than", both: both{js: `new Array(1e9).fill(0)`}},
	{want: "longer than", both: both{js: `new Float64Array(1e9)`}},
}

func TestFailuresAreLocatedAndWriteNothing(t *testing.T) {
	t.Parallel()
	after := func(first, source string) string {
		if source == "" {
			return ""
		}
		return first + "\n" + source
	}
	for _, c := range failing {
		t.Run(cmp.Or(c.js, c.lua), func(t *testing.T) {
			t.Parallel()
			both{
				after(`const s = require("kv:s"); s.set("early", "x"); r.setResponseBody("secret"); r.setBody(r.body);`, c.js),
				after(`local s = require("kv:s"); s.set("early", "x"); r:SetResponseBody("secret")`, c.lua),
			}.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
				result := keys.Run(chain, runtimetest.Post(c.body, "Content-Type", "multipart/form-data; boundary=b"))
				require.Equal(t, event.Error, result.Decision)
				assert.Contains(t, result.Reason, c.want)
				assert.True(t, strings.HasPrefix(result.Reason, chain.Functions[0].Name()+":2: "), result.Reason)
				assert.Equal(t, event.Reply{Status: 500}, result.Reply)
				assert.Nil(t, result.Changed)
				assert.False(t, result.Steps[0].Keys[0].Written)
				assert.Empty(t, keys.All())
			})
		})
	}
}

func TestKeyGuard(t *testing.T) {
	t.Parallel()
	both{`r.dedupe(r.body)`, `r:Dedupe(r.RequestBody)`}.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
		for key, missing := range map[string]bool{
			"": true, "a:": true, "undefined": true, "a_undefined_b": true, "a[object Object]": true, "null": true,
			"a-NaN": true, "a:null:b": true, "nullable:null": true, "null:paid": true, "day:Invalid Date": true, "Invalid Date-7": true,
			"0": false, "annull": false, "undefinedness": false, "a-null-b": false, "a:nullable": false, "xNaN": false,
			strings.Repeat("k", 9000) + "1": false, strings.Repeat("k", 9000) + "2": false,
		} {
			first, second := keys.Run(chain, runtimetest.Post(key)), keys.Run(chain, runtimetest.Post(key))
			assert.Equal(t, "pending", outcome(first), "%.20q", key)
			assert.Equal(t, missing, second.Warned, "%.20q", key)
			assert.Equal(t, missing, second.Decision == event.Pending, "%.20q", key)
		}
	})
}

func TestNothingCarriesOver(t *testing.T) {
	t.Parallel()
	both{
		`console.log(typeof leaked, ({}).leaked, JSON.leaked, "".leaked, globalThis.other, typeof JSON.parse)
		leaked = Object.prototype.leaked = JSON.leaked = String.prototype.leaked = globalThis.other = 1; JSON.parse = 1`,
		`local json = require("json")
		print(leaked, string.leaked, ("").leaked, json.leaked, _G.other, type(json.decode), type(pairs), getmetatable(1))
		leaked, string.leaked, json.leaked, _G.other, json.decode, pairs = 1, 1, 1, 1, 1, 1
		pcall(setmetatable, 1, {}); pcall(function() getmetatable("").__index.leaked = 1 end)
		pcall(function() getmetatable(_G).__index.leaked = 1 end); pcall(function() require("kv:s").has = 1 end)
		require("kv:s").has("k")`,
	}.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
		for range 5 {
			result := keys.Run(chain, runtimetest.Post(""))
			require.Equal(t, "pending", outcome(result))
			assert.Regexp(t, `^((undefined|nil) ){5}function( function nil)?$`, printed(result))
		}
	})
}

func TestConsoleIsBounded(t *testing.T) {
	t.Parallel()
	both{
		`for (let i = 0; i < 1000; i++) console.log(r.body); console.warn("late"); throw r.body`,
		`for i = 1, 1000 do print(r.RequestBody) end; warn("late"); error(r.RequestBody)`,
	}.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
		for _, body := range []string{"x", strings.Repeat("é", 5000)} {
			result := keys.Run(chain, runtimetest.Post(body))
			assert.LessOrEqual(t, len(result.Steps[0].Console), 101)
			assert.Less(t, len(printed(result)), 20_000)
			assert.True(t, strings.HasSuffix(printed(result), "further lines were dropped"))
			assert.Less(t, len(result.Reason), 600)
			assert.True(t, result.Warned)
		}
	})
}
