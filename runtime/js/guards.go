package js

import (
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime"
)

// A built-in cannot be interrupted, so one that can build far more than it is given has its result sized up first.
// Methods are wrapped, here; syntax and global functions are rewritten, in sizes.go.

const (
	// smallText is the length up to which no built-in can make a string or list that matters, given small arguments.
	smallText = 1 << 16
	// About what one item takes in memory: of a list, of the matches that replace gathers, and of those from matchAll.
	itemSize, matchSize, matchObjectSize = 64, 160, 700
)

// guard checks a call of a method before it is made.
type guard struct {
	owner, name string
	check       func(s *script, call goja.FunctionCall)
}

func guardEach(owner string, check func(*script, goja.FunctionCall), names ...string) (each []*guard) {
	for _, name := range names {
		each = append(each, &guard{owner, name, check})
	}
	return each
}

var guards = []*guard{
	{"String.prototype", "repeat", func(s *script, call goja.FunctionCall) {
		s.allocateText(float64(lengthOf(call.This)) * call.Argument(0).ToFloat())
	}},
	{"String.prototype", "padStart", (*script).checkPadding},
	{"String.prototype", "padEnd", (*script).checkPadding},
	{"String.prototype", "concat", func(s *script, call goja.FunctionCall) { s.allocateText(float64(totalLength(call))) }},
	{"String.prototype", "normalize", (*script).checkNormalize},
	{"String.prototype", "split", (*script).checkSplit},
	{"String.prototype", "replace", func(s *script, call goja.FunctionCall) { s.checkReplace(call, false) }},
	{"String.prototype", "replaceAll", func(s *script, call goja.FunctionCall) { s.checkReplace(call, true) }},
	{"String.prototype", "match", func(s *script, call goja.FunctionCall) { s.checkMatches(call, matchSize) }},
	{"String.prototype", "matchAll", func(s *script, call goja.FunctionCall) { s.checkMatches(call, matchObjectSize) }},
	{"String.prototype", "search", func(s *script, call goja.FunctionCall) { s.checkMatches(call, 0) }},
	{"Array.prototype", "join", (*script).checkJoin},
	{"Array.prototype", "concat", func(s *script, call goja.FunctionCall) { s.allocateList(totalLength(call)) }},
	{"Array.prototype", "fill", (*script).checkLength},
	{"Array.prototype", "flat", (*script).checkFlat},
	{"Uint8Array.prototype", "join", (*script).checkLength},
	{"Uint8Array.prototype", "entries", (*script).checkLength},
	{"Uint8Array.prototype", "keys", (*script).checkLength},
	{"Uint8Array.prototype", "values", (*script).checkLength},

	// These do what a view cannot see for itself.
	{"Object", "assign", (*script).noteAssignedNames},
	{"Object", "setPrototypeOf", func(s *script, call goja.FunctionCall) { s.notePrototype(call.Argument(0), call.Argument(1)) }},
}

// listBuilders can put one long text in a list many times, and a list that is turned into text is joined.
var listBuilders = []string{"fill", "from", "map", "push"}

// guardsFor picks the guards of the methods that the code names, since each costs time whenever an interpreter is built.
func guardsFor(code *outline, reusable bool) (needed []*guard) {
	hasBytes := code.names["bytes"] || code.names["Uint8Array"] || code.names["Buffer"] || code.names["TextEncoder"]
	for _, g := range guards {
		isNamed := code.names[g.name] || g.name == "join" && code.uses(listBuilders...)
		if isNamed && (g.owner != "Uint8Array.prototype" || hasBytes) {
			needed = append(needed, g)
		}
	}
	for _, g := range writers {
		if reusable && code.names[g.name] {
			needed = append(needed, g)
		}
	}
	return needed
}

// installNamed is for a method whose name is worked out as the code runs.
func (s *script) installNamed(name string) {
	for _, g := range guards {
		if g.name == name {
			s.install(g)
		}
	}
	for _, g := range writers {
		if g.name == name && s.reusable {
			s.install(g)
		}
	}
}

func (s *script) install(g *guard) {
	if slices.Contains(s.guarded, g) {
		return
	}
	s.guarded = append(s.guarded, g)
	class, isShared := strings.CutSuffix(g.owner, ".prototype")
	owner := s.builtIn(class)
	if isShared {
		owner = s.prototypeOf(class)
	}
	method := owner.Get(g.name).ToObject(s.vm)
	original, _ := method.Export().(func(goja.FunctionCall) goja.Value)
	s.defineMethod(owner, g.name, func(call goja.FunctionCall) goja.Value {
		g.check(s, call)
		return original(call)
	})
	for _, name := range [...]string{"name", "length"} {
		rethrow(owner.Get(g.name).ToObject(s.vm).DefineDataProperty(name, method.Get(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
}

// clamp makes a size fit an int. What is not a number is left for the built-in to refuse.
func clamp(size float64) int {
	if !(size > 0) {
		return 0
	}
	return int(min(size, math.MaxInt32))
}

func (s *script) refuseUnless(err error) {
	if err != nil {
		s.throw("RangeError", err.Error())
	}
}

func (s *script) allocate(size int)           { s.refuseUnless(s.host.Allocate(size)) }
func (s *script) allocateText(length float64) { s.refuseUnless(s.host.AllocateText(clamp(length))) }

func (s *script) limitItems(count int) {
	if count > runtime.MaxListLength {
		s.throw("RangeError", runtime.TooManyItems)
	}
}

func (s *script) allocateList(count int) {
	s.limitItems(count)
	s.allocate(count * itemSize)
}

// lengthOf is that of a string, an array or bytes, and 0 for all else.
func lengthOf(value goja.Value) int {
	switch value := value.(type) {
	case goja.String:
		return value.Length()
	case *goja.Object:
		if isArray(value) || value.ExportType() == bytesType {
			return clamp(value.Get("length").ToFloat())
		}
	}
	return 0
}

// totalLength adds up the receiver and those arguments that are, as it is, text or not.
func totalLength(call goja.FunctionCall) int {
	total := lengthOf(call.This)
	for _, argument := range call.Arguments {
		if goja.IsString(argument) == goja.IsString(call.This) {
			total += lengthOf(argument)
		}
	}
	return total
}

func (s *script) checkPadding(call goja.FunctionCall) { s.allocateText(call.Argument(0).ToFloat()) }
func (s *script) checkLength(call goja.FunctionCall)  { s.allocateList(lengthOf(call.This)) }

func (s *script) checkNormalize(call goja.FunctionCall) {
	perCharacter := 16
	if strings.Contains(call.Argument(0).String(), "K") {
		perCharacter = 128 // one character may stand for 18
	}
	s.allocate(perCharacter * lengthOf(call.This))
}

func (s *script) checkJoin(call goja.FunctionCall) {
	var open []*goja.Object
	length := 0
	var add func(list *goja.Object, gap int)
	add = func(list *goja.Object, gap int) {
		count := lengthOf(list)
		s.limitItems(count)
		s.checkHalted()
		s.descend()
		defer s.ascend()
		open, length = append(open, list), length+count*gap
		for i := 0; i < count && length <= runtime.MaxStringSize; i++ {
			switch item := list.GetIdx(int64(i)).(type) {
			case goja.String:
				length += item.Length()
			case *goja.Object:
				if isArray(item) && !slices.Contains(open, item) { // a list within itself is written as nothing
					add(item, 1)
				}
			}
		}
		open = open[:len(open)-1]
	}
	add(call.This.ToObject(s.vm), max(lengthOf(call.Argument(0)), 1))
	s.allocateText(float64(length))
}

func (s *script) checkFlat(call goja.FunctionCall) {
	depth, total := 1, 0
	if !goja.IsUndefined(call.Argument(0)) {
		depth = clamp(call.Argument(0).ToFloat())
	}
	var count func(value goja.Value, depth int)
	count = func(value goja.Value, depth int) {
		array, ok := value.(*goja.Object)
		if !ok || !isArray(array) {
			total++
			return
		}
		length := lengthOf(array)
		if s.limitItems(total + length); depth == 0 {
			total += length
			return
		}
		s.checkHalted()
		s.descend()
		defer s.ascend()
		for i := range length {
			count(array.GetIdx(int64(i)), depth-1)
		}
	}
	count(call.This, depth)
	s.allocateList(total)
}
