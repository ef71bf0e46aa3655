package js

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/dop251/goja"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrdinaryFunctionsQualifyForReuse(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		"f.js": `let n = 0; const ids = []; for (const { id } of r.json.items) { n++; ids.push([id, r.headers[id]]) }
			r.dedupeBatch(ids)`,
		"writes.js": `const o = r.json; o.a = o.from; o.n++; delete o.b?.c; [o.d, o[o.e]] = [1, 2]; Object.assign(o, { [o.a]: 1 })
			class Refusal extends Error { constructor() { super(); this.code = 1 } }
			if (Object.prototype.hasOwnProperty.call(o, "a")) r.setBody({ ...o, all: Array.from(new Set(o.list)).sort() })`,
		"f.ts": `const event: { id: string } = JSON.parse(r.body); r.dedupe(event.id)`,
	} {
		compiled, err := Compile(name, source, Place{})
		require.NoError(t, err)
		assert.True(t, compiled.(*function).reusable, name)
	}
}

func TestOnlyFunctionsThatShapeObjectsGoWithoutViews(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]bool{
		`const o = r.json; o.a = Object.entries(o); delete o.b; o instanceof Object; Object.freeze({ a: 1 })`: false,

		`Object.freeze(r.json)`:                   true,
		`[r.json].map(Object.seal)`:               true,
		`const { freeze: f } = globalThis.Object`: true,
		`Object[r.json.how](r.json)`:              true,
		`const O = Object; O[r.json.how](r.json)`: true,
		`r.json[Symbol()] = 1`:                    true,
		`class A { #a; static has = #a in r }`:    true,
		`eval(r.body)`:                            true,
	} {
		compiled, err := Compile("f.js", source+"; r.dedupe(1)", Place{})
		require.NoError(t, err)
		assert.Equal(t, want, compiled.(*function).outline.shapesObjects, source)
	}
}

// A built-in that a newer goja adds may change an object that it is given. Check each new name against the lists in
// reuse.go before recording the new digest.
func TestBuiltInsAreThoseThatReuseWasCheckedAgainst(t *testing.T) {
	t.Parallel()
	names, err := goja.New().RunString(`
		const seen = new Set(), names = new Set()
		function walk(object) {
			if (Object(object) !== object || seen.has(object)) return
			seen.add(object)
			walk(Object.getPrototypeOf(object))
			for (const name of Object.getOwnPropertyNames(object)) {
				names.add(name)
				walk(Object.getOwnPropertyDescriptor(object, name).value)
			}
		}
		[` + strings.Join(plainGlobals, ", ") + `,
			new Uint8Array(), [].values(), (function* () {})(), (async () => {})()].forEach(walk);
		[...names].sort().join(" ")`)
	require.NoError(t, err)
	assert.Equal(t, "b16a3f27c22db623", fmt.Sprintf("%.8x", sha256.Sum256([]byte(names.String()))), names.String())
}
