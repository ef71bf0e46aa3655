package lua

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
)

// shared holds the metatables that outlive a run. Each is sealed, so a script cannot get at it or at what it leads to.
type shared struct {
	globals   *lua.LTable
	strings   *lua.LTable
	lazy      *lua.LTable
	headers   *lua.LTable
	libraries map[string]*lua.LTable // by name; a run gets an empty table with this metatable
	null      lua.LValue
}

// sealed makes a metatable that getmetatable does not reveal and setmetatable does not replace.
func (s *script) sealed(index lua.LValue) *lua.LTable {
	meta := s.state.CreateTable(0, 3)
	meta.RawSetString("__index", index)
	meta.RawSetString("__metatable", lua.LFalse)
	return meta
}

// membersOf returns the table that a sealed metatable leads to.
func membersOf(meta *lua.LTable) *lua.LTable {
	members, _ := meta.RawGetString("__index").(*lua.LTable)
	return members
}

// standard opens a standard library and returns a new table with the named members alone. None reaches a file or the
// process.
func (s *script) standard(open lua.LGFunction, names string) *lua.LTable {
	s.state.Push(s.state.NewFunction(open))
	s.state.Call(0, 1)
	whole, kept := s.state.CheckTable(-1), s.state.NewTable()
	s.state.Pop(1)
	for name := range strings.FieldsSeq(names) {
		kept.RawSetString(name, whole.RawGetString(name))
	}
	return kept
}

// before makes a library function do something first.
func before(library *lua.LTable, name string, first func(*lua.LState)) {
	function, _ := library.RawGetString(name).(*lua.LFunction)
	original := function.GFunction
	function.GFunction = func(state *lua.LState) int {
		first(state)
		return original(state)
	}
}

func (s *script) openLibraries() {
	state := s.state
	base := s.baseLibrary()
	text := s.stringLibrary()
	json := state.SetFuncs(state.NewTable(), map[string]lua.LGFunction{"decode": s.jsonDecode, "encode": s.jsonEncode})
	s.shared.null = state.NewUserData()
	json.RawSetString("null", s.shared.null)

	s.shared.libraries = map[string]*lua.LTable{
		lua.StringLibName: s.sealed(text),
		lua.TabLibName:    s.sealed(s.tableLibrary()),
		lua.MathLibName:   s.sealed(s.mathLibrary()),
		lua.OsLibName:     s.sealed(s.osLibrary()),
		"json":            s.sealed(json),
	}
	s.shared.strings = s.sealed(text)
	for event := range operators {
		s.shared.strings.RawSetString(event, state.NewFunction(s.operator(event)))
	}
	state.SetMetatable(lua.LString(""), s.shared.strings)
	s.shared.globals = s.sealed(base)
	s.shared.headers = s.sealed(state.NewFunction(s.indexHeaders))
	s.shared.lazy = s.sealed(state.NewFunction(s.indexLazy))
	s.shared.lazy.RawSetString("__newindex", state.NewFunction(s.assignLazy))
	s.shared.lazy.RawSetString("__len", state.NewFunction(s.length))
}

// fillArguments goes before a function of the interpreter's own that looks into its first arguments.
func (s *script) fillArguments(count int) func(*lua.LState) {
	return func(state *lua.LState) {
		for i := range count {
			if table, ok := state.Get(i + 1).(*lua.LTable); ok {
				s.fill(table)
			}
		}
	}
}

var typeNames = func() (names [lua.LTChannel + 1]lua.LValue) {
	for t := range names {
		names[t] = lua.LString(lua.LValueType(t).String())
	}
	return names
}()

func typeOf(state *lua.LState) int { return push(state, typeNames[state.CheckAny(1).Type()]) }

func (s *script) baseLibrary() *lua.LTable {
	state := s.state
	base := s.standard(lua.OpenBase, "_VERSION getmetatable rawequal rawget select setmetatable")
	before(base, "getmetatable", s.fillArguments(1))
	before(base, "rawget", s.fillArguments(1))
	before(base, "setmetatable", s.fillArguments(2))
	// The interpreter would also set the metatable of all numbers or functions, which would outlive the run.
	before(base, "setmetatable", func(state *lua.LState) { state.CheckTable(1) })
	before(base, "select", func(state *lua.LState) {
		if state.Get(1) != lua.LString("#") {
			state.Replace(1, lua.LNumber(s.integer(1)))
		}
	})
	state.SetFuncs(base, map[string]lua.LGFunction{
		"assert": s.assert, "error": s.error, "pcall": s.pcall, "xpcall": s.xpcall,
		"require": s.require, "tonumber": s.toNumber, "tostring": s.toString, "unpack": s.unpack, "rawset": s.rawSet,
		concatenateName: s.concatenate, moduloName: s.operator("__mod"), powerName: s.operator("__pow"),
		noteGapName: s.noteGap, boundName: s.loopBound, lengthName: s.length, recordName: s.newRecord,
		"type": typeOf, "next": s.next, "pairs": s.loop(s.nextPair, lua.LNil), "ipairs": s.loop(s.nextItem, lua.LNumber(0)),
	})
	base.RawSetString("print", state.NewClosure(s.print, lua.LString(runtime.LevelLog)))
	base.RawSetString("warn", state.NewClosure(s.print, lua.LString(runtime.LevelWarn)))
	base.RawSetString("r", s.newModule(runtime.Request, ""))
	base.RawSetString("cfg", s.newModule(runtime.Config, ""))
	base.Metatable = s.sealed(state.NewFunction(func(state *lua.LState) int {
		switch name := lua.LVAsString(state.Get(2)); name {
		case "_G":
			state.Push(s.globals)
		case "json": // only require gives it
			state.Push(lua.LNil)
		default:
			state.Push(s.library(name))
		}
		return 1
	}))
	return base
}

// library returns the run's own table for a library, which it may add to, or nil.
func (s *script) library(name string) lua.LValue {
	if made := s.made[name]; made != nil {
		return made
	}
	meta := s.shared.libraries[name]
	if meta == nil {
		return lua.LNil
	}
	table := s.state.CreateTable(0, 0)
	table.Metatable, s.made[name] = meta, table
	if name == lua.StringLibName {
		s.shared.strings.RawSetString("__index", table)
	}
	return table
}
