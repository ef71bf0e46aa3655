package lua

import (
	"reflect"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/runtime"
)

// export passes a script's value to the host.
func (s *script) export(value lua.LValue) runtime.Value {
	switch value := value.(type) {
	case *lua.LNilType:
		return runtime.Value{}
	case lua.LBool:
		return runtime.BoolValue(bool(value))
	case lua.LNumber:
		return runtime.NumberValue(float64(value))
	case lua.LString:
		if s.isLong(string(value)) {
			return runtime.Value{Kind: runtime.Long, Text: string(value)}
		}
		return runtime.TextValue(string(value))
	case *lua.LTable:
		if s.isList(value) {
			return runtime.Value{Kind: runtime.List, Ref: value}
		}
		return runtime.Value{Kind: runtime.Record, Ref: value}
	}
	if value == s.shared.null {
		return runtime.Value{Kind: runtime.Null}
	}
	return runtime.Value{Kind: runtime.Other}
}

// isList reports whether a table has only the keys 1, 2 and so on, holes allowed. One that came as an object stays one.
func (s *script) isList(table *lua.LTable) bool {
	if t := lazy(table); t != nil && t.sparse != nil {
		return t.sparse.isList()
	} else if t != nil {
		isSet := func(m member) bool { return !isNil(m.value) }
		return t.source == fromArray || t.source == fromScript && !slices.ContainsFunc(t.members, isSet)
	}
	if s.origins[table].isObject {
		return false
	}
	last := lua.LNil
	if length := table.MaxN(); length > 0 {
		last = lua.LNumber(length)
	}
	other, _ := table.Next(last)
	return other == lua.LNil
}

func tableIn(v runtime.Value) *lua.LTable {
	table, _ := v.Ref.(*lua.LTable)
	return table
}

// listField is where the interpreter keeps a table's list. Only its length is read, which no method gives with trailing nils.
var listField, _ = reflect.TypeFor[lua.LTable]().FieldByName("array")

// Items counts trailing nils, which Lua's own length does not: {"order", event.id} must not pass for {"order"}.
func (s *script) Items(list runtime.Value) []runtime.Value {
	table := tableIn(list)
	s.fill(table)
	items := make([]runtime.Value, reflect.ValueOf(table).Elem().FieldByIndex(listField.Index).Len())
	for i := range items {
		items[i] = s.export(table.RawGetInt(i + 1))
	}
	return items
}

func (s *script) Field(record runtime.Value, name string) (runtime.Value, bool) {
	value := s.state.GetField(tableIn(record), name)
	return s.export(value), value != lua.LNil
}

func (s *script) Names(record runtime.Value) []string {
	table := tableIn(record)
	var names []string
	for key, _ := s.after(table, lua.LNil); key != lua.LNil; key, _ = s.after(table, key) {
		names = append(names, key.String())
	}
	return names
}

func (s *script) JSON(value runtime.Value) string {
	text, err := s.encode(tableIn(value))
	if err != nil {
		s.raise(err.Error())
	}
	return text
}

// value passes the host's value to the script.
func (s *script) value(v runtime.Value) lua.LValue {
	switch v.Kind {
	case runtime.Bool:
		return lua.LBool(v.Number != 0)
	case runtime.Number:
		return lua.LNumber(v.Number)
	case runtime.Long:
		return s.long(v.Text)
	case runtime.Text, runtime.Bytes:
		return lua.LString(v.Text)
	case runtime.JSON, runtime.MaybeJSON:
		value, err := s.decode(v.Text)
		if err != nil && v.Kind == runtime.JSON {
			s.raise(err.Error())
		}
		return value
	case runtime.Headers:
		lines, _ := v.Ref.(event.Headers)
		t := s.newLazy(fromHeaders, len(lines))
		for _, name := range runtime.HeaderNames(lines) {
			s.put(t, member{name: name, value: lua.LString(lines.Get(name))})
		}
		return &t.table
	case runtime.List:
		items, _ := v.Ref.([]runtime.Value)
		table := s.state.CreateTable(len(items), 0)
		for i, item := range items {
			table.RawSetInt(i+1, s.value(item))
		}
		return table
	case runtime.Record:
		fields, _ := v.Ref.([]runtime.Field)
		t := s.newLazy(fromHost, len(fields))
		for _, field := range fields {
			s.put(t, member{name: field.Name, value: s.value(field.Value)})
		}
		return &t.table
	default:
		return lua.LNil
	}
}
