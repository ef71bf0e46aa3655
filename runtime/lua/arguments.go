package lua

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// These read the running library function's arguments, converting between strings and numbers as Lua does.

func (s *script) text(n int) string {
	text, ok := s.asText(s.state.Get(n))
	if !ok {
		s.state.TypeError(n, lua.LTString)
	}
	return text
}

func (s *script) optionalText(n int, fallback string) string {
	if isNil(s.state.Get(n)) {
		return fallback
	}
	return s.text(n)
}

func (s *script) number(n int) float64 {
	number, ok := s.asNumber(s.state.Get(n))
	if !ok {
		s.state.TypeError(n, lua.LTNumber)
	}
	return number
}

func (s *script) integer(n int) int {
	number := s.number(n)
	if math.IsNaN(number) {
		s.state.ArgError(n, "number expected, got nan")
	}
	return int(min(max(number, -jsonscan.MaxExact), jsonscan.MaxExact))
}

func (s *script) optionalInteger(n, fallback int) int {
	if isNil(s.state.Get(n)) {
		return fallback
	}
	return s.integer(n)
}

// table fills it first.
func (s *script) table(n int) *lua.LTable {
	table := s.state.CheckTable(n)
	s.fill(table)
	return table
}

// push returns one value from a library function.
func push(state *lua.LState, value lua.LValue) int {
	state.Push(value)
	return 1
}

// call calls a function for its first result.
func (s *script) call(function lua.LValue, arguments ...lua.LValue) lua.LValue {
	s.state.Push(function)
	for _, argument := range arguments {
		s.state.Push(argument)
	}
	s.state.Call(len(arguments), 1)
	defer s.state.Pop(1)
	return s.state.Get(-1)
}
