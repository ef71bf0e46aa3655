package lua_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/lua"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

var scripts = flag.Int("scripts", 60, "how many random scripts to run on lazy and on ordinary tables")

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) name() string {
	if d.IntN(3) == 0 {
		return fmt.Sprint("n", d.IntN(60))
	}
	return d.pick("a", "b", "c", "id", "é", "", "1", "Id")
}

// json writes any valid JSON, in any of its spellings.
func (d dice) json(depth int, space string) string {
	kind := d.IntN(5)
	if depth == 0 || depth < 3 && kind > 2 {
		return d.pick("null", "true", "false", "0", "-0", "7", "1500", "1.50", "-2.5", "1e2", "1E400", "0.0000001", "9007199254740993",
			"820982911946154508.0", `""`, `"x"`, `"null"`, `"é\u00e9\/"`, `"\n\ud83d"`, "\"\xff\"", `"9007199254740993"`, "[]", "{}")
	}
	parts := make([]string, d.IntN([]int{3, 6, 6, 30}[d.IntN(4)]))
	for i := range parts {
		if parts[i] = d.json(depth-1, space); kind != 0 {
			parts[i] = `"` + strings.ReplaceAll(d.name(), "b", d.pick("b", `\u0062`)) + `":` + space + parts[i]
		}
	}
	if inside := space + strings.Join(parts, ","+space); kind != 0 {
		return "{" + inside + "}"
	}
	return "[" + space + strings.Join(parts, ","+space) + "]"
}

// tableUses are statements in which T is a table, K a key, S a name, N a number and V a value.
var tableUses = strings.Split(strings.TrimSpace(`
	say(T[K], T[S], T.a, T.id, #T)
	say(T[K] == T[K], rawequal(T.a, T.a), rawget(T, K))
	local v = T[K] if type(v) == "table" then T = v end
	for _, v in pairs(T) do if type(v) == "table" then T = v break end end
	T[K] = V
	T[S] = V
	T[S] = nil
	T.a, T.id = V, V
	T = {}
	T = {a = V, [S] = V, id = V}
	T = {V, V}
	T = {[N] = V, [N] = V, [N] = V}
	T = {[N] = V, a = V}
	local t = {} t[N] = V t[N] = V t[N] = V t[N] = nil t[N] = V say(t[N], next(t)) T = t
	local t = {[N] = 1, [N] = 2, [N] = 3} t[N] = V for k, v in pairs(t) do say(k, v, t[k]) t[k] = V end say(t[K], next(t, N)) T = t
	local t = {[N] = 1} for i = 1, 200 do t[N] = i end say(json.encode(t), #t, store.has(t))
	T = decode(r.RequestBody)
	T = ordinary(r.RequestHeader)
	T = ordinary(r.RequestQuery)
	for k, v in pairs(T) do say(k, v) end
	for k, v in next, T do say(k, v) end
	local t = T for k in pairs(t) do if k == K or type(t[k]) == "number" then t[k] = nil end say(k) end
	local t = T for k in pairs(t) do t[k] = nil say(k, rawget(t, "a")) end
	local t = T for k in pairs(t) do for l in pairs(t) do say(k, l) break end end
	for i, v in ipairs(T) do say(i, v) end
	say(next(T)) say(next(T, S))
	local t = T for i = 1, 40 do t["n" .. i] = i % 7 > 0 and i or nil end
	local t, n = T, 0 for i = 1, 300 do n = n + (t[S] and 1 or 0) end say(n)
	say(json.encode(T))
	say(json.encode(T))
	say(json.encode({T, {x = T[K]}}))
	table.insert(T, V) say(table.getn(T), table.maxn(T))
	say(table.remove(T), unpack(T, 1, 3))
	say(table.concat(T, ","))
	rawset(T, K, V)
	say(getmetatable(T) == nil)
	setmetatable(T, {__index = {a = "inherited", b = V}})
	local t = setmetatable({}, {__index = T, __newindex = T}) t[S] = V say(t[K], t.a)
	store.set("k", T) T = ordinary(store.get("k"))
	say(store.has(T))
	say(T < T)
	say(T .. "x")`), "\n")

var placeholder = regexp.MustCompile(`\b[TKSNV]\b`)

func (d dice) script() string {
	lines := []string{`local json, store, out = require("json"), require("kv:s"), {}
		local function say(...) for i = 1, select("#", ...) do
			local v = select(i, ...) out[#out + 1] = type(v) == "table" and "table" or json.encode(v) or type(v) end end
		local function decode(text) return ordinary(json.decode(text)) end
		local x, y, z = decode(r.RequestBody), ordinary(r.RequestJSON), {}`}
	for range 25 {
		use := placeholder.ReplaceAllStringFunc(d.pick(tableUses...), func(kind string) string {
			name := `"` + d.name() + `"`
			number := d.pick("1", "2", "0", "70", "300", "1.5", "5e6", "2e6", "-3")
			return map[string]string{
				"T": d.pick("x", "y", "z"), "S": name, "N": number, "K": d.pick(name, name, name, number, number, "true", "nil", "0/0"),
				"V": d.pick("nil", "false", "1", `"v"`, "json.null", "{}", "{b = 2}", "{1}", "x.a", "y.id"),
			}[kind]
		})
		lines = append(lines, "say(pcall(function() "+use+" end))")
	}
	return strings.Join(append(lines, `say(json.encode(x), json.encode(y), json.encode(z)) r:SetResponseBody(table.concat(out, "\n"))`), "\n")
}

const (
	leaveLazy = `local function ordinary(v) return v end `
	fillAll   = `local function ordinary(v) if type(v) == "table" then getmetatable(v) for _, m in pairs(v) do ordinary(m) end end return v end `
)

func TestLazyTablesAnswerAsOrdinaryOnesDo(t *testing.T) {
	t.Parallel()
	for seed := range *scripts {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 3))}
		source := d.script()
		quick := runtimetest.Chain(t, "f.lua", leaveLazy+source)
		function, err := lua.CompilePlainly("f.lua", fillAll+source)
		require.NoError(t, err)
		plain := &runtime.Chain{Route: quick.Route, Timeout: quick.Timeout, Functions: []runtime.Function{function}}
		for range 4 { // later runs take over the memory of earlier ones
			body := d.json(3, d.pick("", "", "\n "))
			run := func(chain *runtime.Chain) []string {
				in := runtimetest.Post(body, "ID", "header", "A", "1", "a", "2")
				in.Request.Query = "a=1&b=2"
				result := new(runtimetest.Keys).Run(chain, in)
				require.Empty(t, result.Reason)
				return strings.Split(string(result.Reply.Body), "\n")
			}
			require.Equal(t, run(plain), run(quick), "seed %d\n%s\n%s", seed, body, source)
		}
	}
}

func TestAScriptMayChangeTheLibraryForOneRun(t *testing.T) {
	t.Parallel()
	for _, change := range []string{
		`math.floor = mine`,
		`function math.floor() return "mine" end`,
		`local m = math m.floor = mine`,
		`rawset(math, "floor", mine)`,
		`require("math").floor = mine`,
		`require("ma" .. "th").floor = mine`,
		`local get = require get("math").floor = mine`,
		`math = {floor = mine}`,
		`_G.math = {floor = mine}`,
		`_G["to" .. "string"] = mine`,
		`tostring = mine`,
		`function tostring() return "mine" end`,
		`local other other, tostring = 1, mine`,
	} {
		chain := runtimetest.Chain(t, "f.lua", `local function mine() return "mine" end
			local before = tostring(math.floor(1.5)); `+change+`; r:SetResponseBody(before .. " " .. tostring(math.floor(1.5)))`)
		for range 2 {
			assert.Equal(t, "1 mine", string(new(runtimetest.Keys).Run(chain, runtimetest.Post("")).Reply.Body), change)
		}
	}
}

func TestAScriptWithNearlyTooManyVariablesRuns(t *testing.T) {
	t.Parallel()
	source := strings.Repeat("local v = 1 ", 190) + "r:SetResponseBody({" + strings.Repeat("a = v, ", 20) + "b = 2})"
	result := new(runtimetest.Keys).Run(runtimetest.Chain(t, "f.lua", source), runtimetest.Post(""))
	assert.JSONEq(t, `{"a":1,"b":2}`, string(result.Reply.Body))
}

func TestAskingForAnIDAfterEachNewOneTakesLinearTime(t *testing.T) {
	t.Parallel()
	source := `local seen = {} for i = 1, 80000 do seen[5e9 + i] = true assert(next(seen) == 5e9 + 1) end r:SetResponseBody("done")`
	assert.Equal(t, "done", string(new(runtimetest.Keys).Run(runtimetest.Chain(t, "f.lua", source), runtimetest.Post("")).Reply.Body))
}

// The ceiling is the whole process's, so this runs before the parallel tests.
func TestWhatAScriptHasDroppedTakesNoMemory(t *testing.T) {
	runtime.LimitMemory(-200 << 20)
	t.Cleanup(func() { runtime.LimitMemory(1 << 40) })
	for _, step := range []string{`local t = {text = text .. i}`, `kept[i] = text:gsub("^x.*", "y")`} {
		chain := runtimetest.Chain(t, "f.lua", `local text, kept = ("x"):rep(6e5), {}
			for i = 1, 200 do `+step+` end
			r:SetResponseBody(tostring(#("x"):rep(5e6)))`)
		for range 2 { // the second run has room for its tables
			assert.Empty(t, new(runtimetest.Keys).Run(chain, runtimetest.Post("")).Reason, step)
		}
	}
}

func TestALongIDCutFromTheTextIsANumberOnceItsObjectIsUsed(t *testing.T) {
	t.Parallel()
	const id = "820982911946154508"
	for use, want := range map[string]string{"d.n": `"` + id + `"`, "d.order.n": id, "next(d.order)": id} {
		chain := runtimetest.Chain(t, "f.lua", `local id, d = r.RequestBody:match("%d+"), require("json").decode(r.RequestBody)
			local used = `+use+` r:SetResponseBody({id})`)
		result := new(runtimetest.Keys).Run(chain, runtimetest.Post(`{"order":{"n":true,"ids":[`+id+`]},"n":1}`))
		assert.Equal(t, "["+want+"]", string(result.Reply.Body), use)
	}
}

func TestEncodingBuildsNothingThatWasNotRead(t *testing.T) {
	t.Parallel()
	list := "[" + strings.Repeat("0,", runtime.MaxListLength) + "1]"
	chain := runtimetest.Chain(t, "f.lua", `local d = r.RequestJSON d.id = 2 r:SetResponseBody(d)`)
	result := new(runtimetest.Keys).Run(chain, runtimetest.Post(`{"id": 1.0, "all": {"none": null, "list": `+list+`}}`))
	require.Empty(t, result.Reason)
	assert.Equal(t, `{"id":2,"all":{"list":LIST,"none":null}}`, strings.Replace(string(result.Reply.Body), list, "LIST", 1))
}
