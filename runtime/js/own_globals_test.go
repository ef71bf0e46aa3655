package js

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These outlive a run, so none may write to an object that it is given or called on, or keep anything of a request, without
// calling noteWrite as a reviver does. Check a new name for that before adding it here. The host API cannot: it only reads.
func TestOwnGlobalsAreThoseThatReuseWasCheckedAgainst(t *testing.T) {
	t.Parallel()
	compiled, err := Compile("f.js", "return", Place{})
	require.NoError(t, err)
	f, _ := compiled.(*function)
	lasting := map[string][]string{}
	note := func(name string, build builder) {
		s := newScript(f)
		if value := build(s, name); s.reusable {
			lasting[name] = nil
			if object := value.ToObject(s.vm); hostGlobals[name] == nil && name != "webcrypto" {
				lasting[name] = slices.DeleteFunc(slices.Sorted(slices.Values(object.GetOwnPropertyNames())), func(member string) bool {
					return member == "length" || member == "name" || member == "prototype"
				})
			}
		}
	}
	for name, build := range ownGlobals {
		note(name, build)
	}
	for _, name := range nodeCryptoNames {
		note(name, (*script).nodeCrypto)
	}
	assert.Equal(t, []string{
		"(base)", "(key)", "(number)", "(object)", "(pair)", "(power)", "(target)", "(use)", "Buffer", "Date", "Intl", "JSON", "TextDecoder",
		"TextEncoder", "URL", "URLSearchParams", "atob", "btoa", "cfg", "console", "createHash", "createHmac", "crypto", "getRandomValues",
		"global", "globalThis", "hash", "http", "r", "randomBytes", "randomInt", "require", "structuredClone", "timingSafeEqual", "webcrypto",
	}, slices.Sorted(maps.Keys(lasting)))
	maps.DeleteFunc(lasting, func(_ string, members []string) bool { return len(members) == 0 })
	assert.Equal(t, map[string][]string{
		"Date":    {"UTC", "now", "parse"},
		"Buffer":  {"alloc", "allocUnsafe", "byteLength", "compare", "concat", "from", "isBuffer", "isEncoding"},
		"URL":     {"canParse", "parse"},
		"console": {"assert", "debug", "dir", "error", "info", "log", "table", "trace", "warn"},
		"Intl": {"Collator", "DateTimeFormat", "DisplayNames", "DurationFormat", "ListFormat", "Locale", "NumberFormat", "PluralRules",
			"RelativeTimeFormat", "Segmenter"},
	}, lasting)
}

func TestAFunctionGetsOnlyThePatchesThatItUses(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]int{
		"// toLocaleString, Math.pow\nr.dedupe(['localeCompare', Date.now(), Math.round(1.5)])": 0,
		"r.dedupe(r.json.total.toLocaleString())":                                               2,
		"r.dedupe(Math[r.json.method](2))":                                                      0,
		"const { pow } = Math; r.dedupe(r.json.a['localeCompare'](pow(2, 3)))":                  2,
	} {
		compiled, err := Compile("f.js", source, Place{})
		require.NoError(t, err)
		f, _ := compiled.(*function)
		assert.Len(t, f.patches, want, source)
		assert.True(t, f.reusable, source)
	}
}
