package lua

import (
	"cmp"
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
)

// keptModules is how many modules and stores an interpreter keeps between runs.
const keptModules = 64

func (s *script) require(state *lua.LState) int {
	name := state.CheckString(1)
	if library := s.library(name); library != lua.LNil {
		state.Push(library)
		return 1
	}
	module := s.modules[name]
	if module == nil {
		name = strings.Clone(name)
		api, store, err := runtime.Require(name)
		if err != nil {
			s.raise(err.Error())
		}
		if module = s.newModule(api, store); len(s.modules) < keptModules {
			s.modules[name] = module
		}
	}
	state.Push(module)
	return 1
}

// newModule binds one object of the host API as a value that scripts cannot change, so that runs can share it.
func (s *script) newModule(api *runtime.Module, store string) lua.LValue {
	state := s.state
	module, methods := state.NewUserData(), state.CreateTable(0, 8)
	for name, member := range api.Members() {
		if member.Call != nil {
			methods.RawSetString(name, state.NewFunction(s.method(module, api, member, store)))
		}
	}
	methods.Metatable = s.sealed(state.NewFunction(func(state *lua.LState) int {
		state.Push(s.field(api.Member(lua.LVAsString(state.Get(2)))))
		return 1
	}))
	meta := s.sealed(methods)
	meta.RawSetString("__newindex", state.NewFunction(func(state *lua.LState) int {
		s.raise(api.Name + "." + state.Get(2).String() + " cannot be assigned; use its methods")
		return 0
	}))
	module.Metatable = meta
	return module
}

func (s *script) field(member *runtime.Member) lua.LValue {
	if member == nil {
		return lua.LNil
	}
	if revision := s.host.Revision(); revision != s.revision {
		s.revision = revision
		clear(s.fields)
	}
	if value := s.fields[member.Name]; value != nil {
		return value
	}
	got, err := member.Get(s.host)
	if err != nil {
		s.raise(err.Error())
	}
	value := s.value(got)
	s.fields[member.Name] = value
	return value
}

// method may be called with a colon or a dot.
func (s *script) method(module lua.LValue, api *runtime.Module, member *runtime.Member, store string) lua.LGFunction {
	return func(state *lua.LState) int {
		call, first := runtime.Call{Store: store}, 1
		if state.Get(1) == module {
			first++
		}
		for i := range min(state.GetTop()-first+1, len(call.Args)) {
			call.Args[i] = s.export(state.Get(first + i))
		}
		value, err := member.Call(s.host, call)
		if errors.Is(err, runtime.ErrNoAnswer) {
			return pushFailure(state, err)
		}
		if err != nil {
			s.raise(api.Name + "." + cmp.Or(member.LuaName, member.Name) + ": " + err.Error())
		}
		state.Push(s.value(value))
		return 1
	}
}

// pushFailure returns nil and a message, as Lua's libraries do for a failure that a script may expect.
func pushFailure(state *lua.LState, err error) int {
	state.Push(lua.LNil)
	state.Push(lua.LString(err.Error()))
	return 2
}

// indexHeaders finds a header that was asked for in another spelling.
func (s *script) indexHeaders(state *lua.LState) int {
	return push(state, s.inAnyCase(state.CheckTable(1), lua.LVAsString(state.Get(2))))
}

func (s *script) inAnyCase(table *lua.LTable, wanted string) lua.LValue {
	name, value := s.after(table, lua.LNil)
	for !isNil(name) && !strings.EqualFold(lua.LVAsString(name), wanted) {
		name, value = s.after(table, name)
	}
	return value
}
