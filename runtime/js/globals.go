package js

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime"
)

// keptModules is about how many modules and stores an interpreter keeps, once required.
const keptModules = 16

// globals is the global object. It builds ours at their first use, and leaves the rest to goja's, which does the same.
type globals struct {
	script   *script
	made     map[string]goja.Value
	assigned map[string]goja.Value
}

func (g *globals) Get(name string) goja.Value {
	if value, ok := g.assigned[name]; ok {
		return value
	}
	if value, ok := g.made[name]; ok {
		return value
	}
	s := g.script
	value := s.global(name)
	if value == nil {
		if name == "Math" { // the only way to goja's randomness
			s.vm.SetRandSource(func() float64 { return s.host.Random() })
		}
		if value = s.standard.Get(name); !slices.Contains(plainGlobals, name) {
			s.reusable = s.reusable && value == nil
			return value
		}
	}
	if object, ok := value.(*goja.Object); ok {
		s.lasting = append(s.lasting, object)
	}
	g.made[strings.Clone(name)] = value // it may be a slice of the body
	return value
}

func (g *globals) Set(name string, value goja.Value) bool {
	if name == "undefined" || name == "NaN" || name == "Infinity" {
		return false
	}
	if g.assigned == nil {
		g.assigned = map[string]goja.Value{}
	}
	g.assigned[name] = value
	return true
}

// replacesAny reports whether the run has assigned to a global that was there before.
func (g *globals) replacesAny() bool {
	for name := range g.assigned {
		if name == "atob" || name == "btoa" || slices.Contains(standardGlobals(), name) {
			return true
		}
	}
	return false
}

func (g *globals) Has(name string) bool { return g.Get(name) != nil }
func (g *globals) Keys() []string       { return slices.Sorted(maps.Keys(g.assigned)) }

func (g *globals) Delete(name string) bool {
	delete(g.assigned, name)
	return true
}

// hostGlobals are the objects of the host API that need no require.
var hostGlobals = map[string]*runtime.Module{
	"r": runtime.Request, "cfg": runtime.Config, "crypto": runtime.Crypto, "http": runtime.HTTP,
}

// global builds one of our globals, or returns nil.
func (s *script) global(name string) goja.Value {
	if build := ownGlobals[name]; build != nil {
		return build(s, name)
	}
	return nil
}

type builder func(s *script, name string) goja.Value

// native builds a function that is written in Go.
func native(f func(*script, goja.FunctionCall) goja.Value) builder {
	return func(s *script, _ string) goja.Value {
		return s.vm.ToValue(func(call goja.FunctionCall) goja.Value { return f(s, call) })
	}
}

// ownGlobals builds each of our globals.
var ownGlobals = func() map[string]builder {
	plain := func(build func(*script) goja.Value) builder {
		return func(s *script, _ string) goja.Value { return build(s) }
	}
	host := func(s *script, name string) goja.Value { return s.module(hostGlobals[name], "") }
	self := plain(func(s *script) goja.Value { return s.vm.GlobalObject() })
	return map[string]builder{
		"r": host, "cfg": host, "crypto": host, "http": host,
		"globalThis": self, "global": self,

		"require":       plain(func(s *script) goja.Value { return s.vm.ToValue(s.require) }),
		"JSON":          plain(func(s *script) goja.Value { return s.vm.NewDynamicObject(&s.json) }),
		"console":       plain((*script).console),
		"Date":          plain((*script).date),
		"Intl":          plain((*script).intl),
		"atob":          native((*script).atob),
		"btoa":          native((*script).btoa),
		checkKeyName:    native((*script).checkKey),
		checkTargetName: native((*script).checkTarget),
		checkBaseName:   native((*script).checkBase),
		checkUseName:    native((*script).checkUse),
		objectName:      native((*script).object),
		numberName:      native((*script).number),
		pairName:        plain((*script).pair),
		powerName:       plain((*script).power),

		"Buffer":          exported("buffer"),
		"TextEncoder":     exported("text-encoder"),
		"TextDecoder":     exported("text-decoder"),
		"URL":             exported("url"),
		"URLSearchParams": exported("url-search-params"),
		"structuredClone": exported("structured-clone"),
		"fetch":           exported("fetch"),
		"Headers":         exported("fetch"),
		"AbortSignal":     exported("fetch"),
	}
}()

// findModule returns what builds the value of require(name).
func findModule(name string) (builder, error) {
	switch bare := strings.TrimPrefix(name, "node:"); bare {
	case "buffer", "querystring", "url":
		return func(s *script, _ string) goja.Value { return s.library(bare) }, nil
	case runtime.Crypto.Name:
		name = bare
	}
	api, store, err := runtime.Require(name)
	switch {
	case api != nil:
		return func(s *script, _ string) goja.Value { return s.module(api, store) }, err
	case isPath(name):
		return nil, errors.New("a local file must be required by a plain string, so that it can be found when the function loads")
	default:
		return nil, noModule(name)
	}
}

func (s *script) require(call goja.FunctionCall) goja.Value {
	name := call.Argument(0).String()
	if module := s.required.find(name); module != nil {
		return module
	}
	name = strings.Clone(name) // it may be a slice of the body
	build, err := findModule(name)
	if err != nil {
		s.throw("Error", err.Error())
	}
	module := build(s, name)
	if len(s.required.rest) < keptModules {
		s.required.put(name, module)
	}
	return module
}
