package lua

import (
	"fmt"
	"sort"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
)

func (s *script) tableLibrary() *lua.LTable {
	return s.state.SetFuncs(s.state.NewTable(), map[string]lua.LGFunction{
		"concat": s.join, "insert": s.insert, "remove": s.remove, "sort": s.sort, "maxn": s.maxIndex,
		"foreach": s.forEach, "foreachi": s.forEachItem,
		"getn": func(state *lua.LState) int { return push(state, lua.LNumber(s.table(1).Len())) },
	})
}

// itemOf also finds the indexes, such as 0, that the interpreter keeps outside a table's list.
func itemOf(table *lua.LTable, i int) lua.LValue {
	if i < 1 || i > runtime.MaxListLength {
		return table.RawGetH(lua.LNumber(i))
	}
	return table.RawGetInt(i)
}

// noteGap is given a table just written as {a, b} and its number of items, and remembers if the last was nil.
func (s *script) noteGap(state *lua.LState) int {
	if table, length := state.CheckTable(1), state.CheckInt(2); table.RawGetInt(length) == lua.LNil {
		s.origins[table] = origin{gap: length}
	}
	state.SetTop(1)
	return 1
}

func (s *script) join(state *lua.LState) int {
	table, separator := s.table(1), s.optionalText(2, "")
	if gap := s.origins[table].gap; gap > table.Len() && state.Get(4) == lua.LNil {
		s.raise(fmt.Sprintf(`table.concat: item %d is nil and would be left out, so different events could get one key; write value or "" if that is meant`, gap))
	}
	out := builder{script: s}
	for i, last := s.optionalInteger(3, 1), s.optionalInteger(4, table.Len()); i <= last; i++ {
		text, ok := s.asText(itemOf(table, i))
		if !ok {
			s.raise(fmt.Sprintf("invalid value (%s) at index %d in table for 'concat'", itemOf(table, i).Type(), i))
		}
		if out.add(text); i < last {
			out.add(separator)
		}
	}
	return push(state, out.result())
}

func (s *script) insert(state *lua.LState) int {
	table := s.table(1)
	end := table.Len() + 1
	if end > runtime.MaxListLength {
		s.raise(runtime.TooManyItems)
	}
	switch state.GetTop() {
	case 2:
		table.RawSetInt(end, state.Get(2))
	case 3:
		at := s.integer(2)
		for i := end; i > at; i-- {
			s.checkHalted()
			table.RawSetInt(i, itemOf(table, i-1))
		}
		table.RawSetInt(at, state.Get(3))
	default:
		s.raise("wrong number of arguments to 'insert'")
	}
	return 0
}

func (s *script) remove(state *lua.LState) int {
	table := s.table(1)
	length := table.Len()
	at := s.optionalInteger(2, length)
	if at < 1 || at > length {
		return 0
	}
	return push(state, table.Remove(at))
}

func (s *script) sort(state *lua.LState) int {
	table := s.table(1)
	items := make([]lua.LValue, table.Len())
	for i := range items {
		items[i] = table.RawGetInt(i + 1)
	}
	less := state.LessThan
	if state.Get(2) != lua.LNil {
		comparison := state.CheckFunction(2)
		less = func(a, b lua.LValue) bool { return lua.LVAsBool(s.call(comparison, a, b)) }
	}
	sort.Slice(items, func(i, j int) bool {
		s.checkHalted()
		return less(items[i], items[j])
	})
	for i, item := range items {
		table.RawSetInt(i+1, item)
	}
	return 0
}

func (s *script) maxIndex(state *lua.LState) int {
	var largest lua.LNumber
	s.table(1).ForEach(func(key, _ lua.LValue) {
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	})
	return push(state, largest)
}

func (s *script) forEach(state *lua.LState) int {
	table, visit := s.table(1), state.CheckFunction(2)
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		if result := s.call(visit, key, value); result != lua.LNil {
			return push(state, result)
		}
	}
	return 0
}

func (s *script) forEachItem(state *lua.LState) int {
	table, visit := s.table(1), state.CheckFunction(2)
	for i := range table.Len() {
		if result := s.call(visit, lua.LNumber(i+1), table.RawGetInt(i+1)); result != lua.LNil {
			return push(state, result)
		}
	}
	return 0
}

func (s *script) unpack(state *lua.LState) int {
	table := s.table(1)
	first, last := s.optionalInteger(2, 1), s.optionalInteger(3, table.Len())
	if last-first >= maxResults {
		s.raise("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		state.Push(itemOf(table, i))
	}
	return max(last-first+1, 0)
}

func (s *script) rawSet(state *lua.LState) int {
	state.RawSet(s.table(1), state.CheckAny(2), state.CheckAny(3))
	state.SetTop(1)
	return 1
}

// length is the operator # without metamethods.
func (s *script) length(state *lua.LState) int {
	switch value := state.Get(1).(type) {
	case lua.LString:
		return push(state, lua.LNumber(len(value)))
	case *lua.LTable:
		if t := lazy(value); t != nil && (t.source == fromArray || t.sparse != nil) {
			s.fill(value)
		}
		return push(state, boxNumber(float64(value.Len())))
	}
	s.raise("attempt to get length of a " + state.Get(1).Type().String() + " value")
	return 0
}
