package lua

import lua "github.com/yuin/gopher-lua"

// loop makes pairs or ipairs.
func (s *script) loop(step lua.LGFunction, start lua.LValue) lua.LGFunction {
	function := s.state.NewFunction(step)
	return func(state *lua.LState) int {
		table := state.CheckTable(1)
		return push(state, function) + push(state, table) + push(state, start)
	}
}

func (s *script) nextItem(state *lua.LState) int {
	table, i := s.table(1), state.CheckInt(2)+1
	item := table.RawGetInt(i)
	if isNil(item) {
		return 0
	}
	return push(state, boxNumber(float64(i))) + push(state, item)
}

func (s *script) nextPair(state *lua.LState) int {
	key, value := s.after(state.CheckTable(1), state.Get(2))
	if isNil(key) {
		return 0
	}
	return push(state, key) + push(state, value)
}

func (s *script) next(state *lua.LState) int {
	if count := s.nextPair(state); count > 0 {
		return count
	}
	return push(state, lua.LNil)
}
