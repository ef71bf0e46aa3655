package js_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/testenv"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/js"
	"github.com/hookonce/hookonce/runtime/jsonscan"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

// longInteger finds the one thing that our JSON reads differently from goja's.
var longInteger = regexp.MustCompile(`\d{16}`)

var spaces = regexp.MustCompile(`\s+`)

// probe is an expression of text and steps, run with our JSON and with goja's.
type probe struct {
	ours   *runtime.Chain
	theirs *goja.Program
}

func newProbe(tb testing.TB, expression string) probe {
	tb.Helper()
	return probe{
		runtimetest.Chain(tb, "probe.js", `const text = r.body, steps = r.rawQuery; r.setResponseBody(String(`+expression+`))`),
		goja.MustCompile("probe.js", expression, false),
	}
}

func (p probe) runOurs(text, steps string) (string, bool) {
	in := runtimetest.Post(text)
	in.Request.Query = steps
	result := new(runtimetest.Keys).Run(p.ours, in)
	return string(result.Reply.Body) + result.Reason, result.Decision != event.Error
}

func (p probe) runTheirs(tb testing.TB, text, steps string) string {
	tb.Helper()
	vm := goja.New()
	require.NoError(tb, vm.Set("text", text))
	require.NoError(tb, vm.Set("steps", steps))
	value, err := vm.RunProgram(p.theirs)
	require.NoError(tb, err)
	return value.String()
}

const reserialise = `JSON.stringify(JSON.parse(text))`

// agree checks a text against encoding/json for validity, and against goja for its value.
func agree(t *testing.T, p probe, text string) (valid bool) {
	t.Helper()
	got, valid := p.runOurs(text, "")
	require.Equal(t, valid, jsonscan.Valid(text))
	text = strings.TrimPrefix(text, "\uFEFF")
	if !valid {
		require.Contains(t, got, "SyntaxError")
	}
	if strings.Count(text, "[")+strings.Count(text, "{") <= jsonscan.MaxDepth && len(text) <= jsonscan.MaxDigits {
		require.Equal(t, json.Valid([]byte(text)), valid, got)
	}
	if valid && !longInteger.MatchString(text) && utf8.ValidString(text) {
		require.Equal(t, p.runTheirs(t, text, ""), got)
	}
	return valid
}

func TestConformance(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(testenv.Shared(t, "testdata/json-conformance.json"))
	require.NoError(t, err)
	var cases []struct {
		Name  string
		Valid bool
		Text  []byte `json:"base64"`
	}
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases)
	p := newProbe(t, reserialise)
	for _, c := range cases {
		assert.Equal(t, c.Valid, agree(t, p, string(c.Text)), c.Name)
	}
}

func FuzzParse(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 20 {
		f.Add(randomJSON(random, 1+i%2))
	}
	p := newProbe(f, reserialise)
	f.Fuzz(func(t *testing.T, text string) { agree(t, p, text) })
}

var (
	names   = strings.Split(`a b c id \u0061 0 1 10 -1 01 4294967296 __proto__ toJSON constructor length é \ud83d\ude00 `, " ")
	scalars = []string{
		`null`, `true`, `false`, `0`, `-0`, `1.0`, `-12`, `1e21`, `1E-7`, `0.000001`, `1e400`, `9007199254740991`, `1.5e300`,
		`""`, `"plain"`, `"\u00e9\/<\n\"\\"`, `"\ud800 \udc00\ud800"`, `"😀\u2028\u0000"`, `"]}{[,:"`,
		`"` + strings.Repeat("long ", 60) + `"`,
	}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func randomJSON(random *rand.Rand, depth int) string {
	space := func() string { return pick(random, []string{"", "", " ", "\r\n\t"}) }
	if depth == 0 || depth < 3 && random.IntN(3) == 0 {
		return space() + pick(random, scalars) + space()
	}
	items, array := make([]string, random.IntN(7)), random.IntN(3) == 0
	for i := range items {
		if items[i] = randomJSON(random, depth-1); !array {
			items[i] = space() + `"` + pick(random, names) + `"` + space() + ":" + items[i]
		}
	}
	if array {
		padding := strings.Repeat(" ", (16<<10)*random.IntN(depth)/2) // enough, at times, to make it lazy
		return space() + "[" + strings.Join(items, ",") + padding + "]" + space()
	}
	return space() + "{" + strings.Join(items, ",") + space() + "}" + space()
}

// exercise applies steps, each an operation and a name, to a parsed value, and records all that they observe.
const exercise = `(() => {
	"use strict"
	const root = JSON.parse(text), seen = [], own = (o, k) => Object.hasOwn(o, k) ? o[k] : undefined
	let o = root
	const enter = (v) => { if (v && typeof v === "object") o = v }
	const operations = [
		(k) => enter(own(o, k)), (k) => enter(own(o, k)), (k) => enter(own(o, k)), (k) => enter(own(o, k)), () => enter(root),
		(k) => typeof o[k], (k) => o[k] === o[k], (k) => k in o, (k) => Object.hasOwn(o, k), (k) => Object.is(o[k], -0),
		() => [..."abc0123456789uvwxyz"].map((k) => typeof o[k]),
		(k) => { o[k] = "set" }, (k) => delete o[k], (k) => { o[k] = [own(o, "a")] }, (k) => { o[k] = own(root, "b") },
		(k) => { const v = o[k]; delete o[k]; o[k] = v }, (k) => { o[k] = undefined }, (k) => { o[k] = o }, (k) => { o.a ??= k; o.n++ },
		(k) => { o.toJSON = () => k }, (k) => { o.b = { toJSON() { delete o[k]; o.c = 1; o[k] = 2; return Object.hasOwn(o, "a") } } },
		() => ({ ...o }), (k) => ({ c: 1, ...o, a: k, ...own(o, k), 1: 0 }), (k) => enter({ b: o, ...o, [k]: 1 }), () => enter({ a: o, 0: 1, a: 2 }),
		() => Object.assign({}, o), () => Object.assign(o, own(root, "a")), () => ({ ...null, ...1, ..."ab", ...[o], ...{ get a() { return 1 } } }),
		() => { const { a, ...rest } = o; return [a, rest] }, (k) => { const { [k]: v, 0: w, ...rest } = o; enter(rest); return [v, w] },
		() => [Object.isFrozen(o), Object.isSealed(o), Object.isExtensible(o), Object.getOwnPropertyNames(o)],
		() => [o instanceof Object, Array.isArray(o), String(o)], () => Object.prototype.toString.call(o),
		(k) => { const child = Object.create(o); child[k] = 1; return [Object.getOwnPropertyNames(child), o[k]] },
		(k) => new Map([[o[k], 1]]).get(o[k]), (k) => o.propertyIsEnumerable(k),
		() => JSON.stringify(o, null, 2), (k) => JSON.stringify(o, [k, "a", 0, "a"], "\t-"),
		(k) => JSON.stringify(o, function (name, v) { return name === k ? undefined : typeof v === "number" ? typeof this : v }),
		(k) => JSON.parse(text, function (name, v) { seen.push(name)
			return name === k ? undefined : v === null ? Object.getOwnPropertyNames(this) : v }),
		() => [new Date(0), new Number(1), new String("s"), new Boolean(false), NaN, undefined, () => 1, "\ud800x",
			{ toJSON: (name) => name }, JSON.rawJSON("1.0"), new Proxy([1], {}), new Uint8Array(1), new Map(), [,], { u: undefined }],
		() => [o.length, [].concat(o), Array.from(o)], () => o.push(1), () => o.pop(), () => o.reverse(), () => o.splice(1, 1),
		() => o.map((v) => typeof v), () => [...o], () => o.flat(), () => { o.length = 1 }, () => o.sort(() => 0).indexOf(null),
		() => { const loop = [o]; loop.push(loop); return loop },
		MORE
	]
	for (const [operation, name] of JSON.parse(steps)) {
		try { seen.push(JSON.stringify(operations[operation % operations.length](name))) } catch (e) { seen.push(e.name) }
	}
	try { seen.push(JSON.stringify(root)) } catch (e) { seen.push(e.name) }
	return seen.join("\n")
})()`

// listing leaves objects as views.
const listing = `
	() => Object.keys(o), () => Object.entries(o), () => Object.values(o), (k) => Object.entries(o).map(([n, v]) => [n + k, v]),
	(k) => { const all = []; for (const name in o) { all.push(name); delete o[k] } return all }`

// shaping makes them lazy objects. It lists keys in ways that leave arrays lazy too.
const shaping = `
	() => { const { keys, entries } = Object; return [keys(o), entries(o)] },
	() => { o[Symbol.for("s")] = 1; return [Reflect.ownKeys(o).length, Symbol()] }, (k) => Object.getOwnPropertyDescriptor(o, k),
	(k) => Object.defineProperty(o, k, { value: 1, enumerable: false }), (k) => Object.defineProperty(o, k, { enumerable: false }),
	(k) => Object.defineProperty(o, k, { get() { return k + Array.isArray(this) }, enumerable: true })[k],
	() => Object.defineProperty(o, Symbol.for("s"), { get: () => 1 })[Symbol.for("s")],
	() => Object.freeze(o), () => Object.seal(o), () => Object.preventExtensions(o), (k) => Reflect.set(o, k, 2),
	() => Object.getPrototypeOf(o) === Object.prototype, () => Object.setPrototypeOf(o, { a: "inherited" }).a`

var exercises = flag.Int("exercises", 300, "how many random texts and steps to run with our JSON and with goja's")

func TestScriptsCannotTellOurJSONFromGojas(t *testing.T) {
	t.Parallel()
	for _, more := range []string{listing, shaping} {
		p, random := newProbe(t, strings.Replace(exercise, "MORE", more, 1)), rand.New(rand.NewPCG(2, uint64(len(more))))
		require.Equal(t, more == listing, js.TakesShortcuts(p.ours.Functions[0]))
		for range *exercises {
			text, steps := randomJSON(random, 3), make([]string, 1+random.IntN(12))
			for i := range steps {
				steps[i] = fmt.Sprintf(`[%d,"%s"]`, random.IntN(1000), pick(random, names))
			}
			if more == listing && random.IntN(2) == 0 {
				text = spaces.ReplaceAllString(text, "")
			}
			list := "[" + strings.Join(steps, ",") + "]"
			got, _ := p.runOurs(text, list)
			require.Equal(t, p.runTheirs(t, text, list), got, "steps %s on %s", list, strings.Join(strings.Fields(text), " "))
		}
	}
}

// Text is copied only where it is what stringify would write.
func TestUnreadTextIsWrittenAsGojaWritesIt(t *testing.T) {
	t.Parallel()
	p, random := newProbe(t, reserialise), rand.New(rand.NewPCG(4, 5))
	digits := func(most int) (text string) {
		for range 1 + random.IntN(most) {
			text += pick(random, []string{"0", "0", "0", "1", "5", "9", "7"})
		}
		return text
	}
	pieces := strings.Fields(`a plain-words é 😀 \n \" \\ \\u \/ / \u0041 \u001f \u001F \u000a \ud83d \ude00 \b ! # [ ] ~` + " \x7f \xe9 \xdc")
	text := func() (text string) {
		for range random.IntN(5) {
			text += pick(random, pieces)
		}
		return `"` + text + `"`
	}
	for range *exercises {
		members := make([]string, random.IntN(1<<random.IntN(10)))
		for i := range members {
			number := pick(random, []string{"", "-"}) + pick(random, []string{"0", "1", "3" + digits(13)}) +
				pick(random, []string{"", "." + digits(3), "." + digits(14), ".00000" + digits(3)}) + pick(random, []string{"", "", "", "e2", "E-3"})
			name := pick(random, []string{text(), fmt.Sprintf(`"k%d"`, i), fmt.Sprintf(`"k%d"`, i), fmt.Sprintf(`"k%d"`, random.IntN(1000))})
			members[i] = name + pick(random, []string{":", ":", " : "}) + pick(random, []string{number, text(), "[" + number + "," + text() + "]"})
		}
		object := "{" + strings.Join(members, ",") + "}"
		got, _ := p.runOurs(object, "")
		require.Equal(t, p.runTheirs(t, object, ""), got, object)
	}
}

func TestToJSONOnAPrototypeAppliesToUnreadText(t *testing.T) {
	t.Parallel()
	for class, want := range map[string]string{"BigInt": `{"a":["own"]}`, "Array": `{"a":"own"}`, "Object": `"own"`} {
		got, _ := newProbe(t, `(`+class+`.prototype.toJSON = () => "own", `+reserialise+`)`).runOurs(`{"a":[9007199254740993]}`, "")
		assert.Equal(t, want, got)
	}
}

func TestAHugeArrayIsBuiltOnlyAsFarAsItIsRead(t *testing.T) {
	t.Parallel()
	p := newProbe(t, `[r.json.id, r.json.length, r.json[1], r.json.every(Boolean)]`)
	got, _ := p.runOurs("[0,7"+strings.Repeat(",0", runtime.MaxJSONValues)+"]", "")
	assert.Equal(t, ",2097154,7,false", got)
}

func TestLongIntegersAndLimits(t *testing.T) {
	t.Parallel()
	wrapped, _ := newProbe(t, `JSON.stringify([JSON.parse(text)])`).runOurs(strings.Repeat(`{"a":`, 256)+"1"+strings.Repeat("}", 256), "")
	assert.Contains(t, wrapped, "nested more than 256 deep")
	p := newProbe(t, `typeof JSON.parse(text) + " " + `+reserialise)
	deepest := strings.Repeat("[", 256) + strings.Repeat("]", 256)
	for text, want := range map[string]string{
		"9007199254740991":        "number 9007199254740991",
		"9007199254740992":        "bigint 9007199254740992",
		"-820982911946154508":     "bigint -820982911946154508",
		"9007199254740993.0":      "bigint 9007199254740993",
		"9007199254740993.5":      "number 9007199254740994",
		"9007199254740993.0e0":    "number 9007199254740992",
		deepest:                   "object " + deepest,
		"[" + deepest + "]":       "nested more than 256 deep",
		strings.Repeat("9", 1001): "more than 1000 digits",
	} {
		got, _ := p.runOurs(text, "")
		assert.Contains(t, got, want)
	}
}

// BenchmarkJSON compares whole runs that use our JSON with bare interpreters that use goja's, which do less.
func BenchmarkJSON(b *testing.B) {
	payload, err := os.ReadFile(testenv.Shared(b, "testdata/github/pull_request-opened.json"))
	require.NoError(b, err)
	texts := [][2]string{
		{"small", `{"id":"evt_1","type":"invoice.paid","data":{"amount":100,"lines":[{"id":1},{"id":2}]}}`},
		{"github", string(payload)},
		{"numbers", "[" + strings.Repeat("1234.5,", 4000) + "1]"},
	}
	for _, work := range [][2]string{
		{"field", `JSON.parse(text).id`},
		{"walk", `(function walk(v) {
			let n = 1; if (typeof v == "object") for (const k in v) n += walk(v[k]); return n })(JSON.parse(text))`},
		{"reserialise", reserialise},
		{"revive", `typeof JSON.parse(text, (_, v) => v)`},
	} {
		p := newProbe(b, work[1])
		for _, text := range texts {
			b.Run(work[0]+"/"+text[0]+"/ours", func(b *testing.B) {
				for b.Loop() {
					p.runOurs(text[1], "")
				}
			})
			b.Run(work[0]+"/"+text[0]+"/goja", func(b *testing.B) {
				for b.Loop() {
					p.runTheirs(b, text[1], "")
				}
			})
		}
	}
}
