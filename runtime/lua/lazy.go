package lua

import (
	"hash/maphash"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// The interpreter's tables take two maps to hold a name, which costs more than most functions' whole work. So a table starts
// empty, with a metatable that answers for it from a list of members or from JSON text. Whatever that cannot answer, and
// whatever looks at the table directly, fills it first. From then on it is an ordinary table.

const (
	// fewMembers are searched one by one.
	fewMembers = 12
	// fewReads are answered from an object's text, without listing its members.
	fewReads = 6
	// usesPerMember is about when filling a table would have paid, since a filled one is quicker to use.
	usesPerMember = 8
)

// source is where a table came from.
type source uint8

const (
	fromScript source = iota
	fromHost
	fromHeaders // whose names are also found in other letter case
	fromObject
	fromArray
)

type lazyTable struct {
	table    lua.LTable
	meta     lua.LTable // a copy of the shared one, with this struct in the place of its own metatable
	text     jsonscan.Value
	members  []member // in order of first assignment; one that was set to nil keeps its place
	slots    []int32  // a hash table of places in members, counted from 1, once there are more than a few
	sparse   *sparse  // in place of members
	uses     int32
	cursor   int32 // the place of the member that next gave last
	source   source
	unlisted bool // members has yet to be read from text
	hasNulls bool // in text; they are not members
}

type member struct {
	name  string
	value lua.LValue // Go's nil until it is built from text
	text  jsonscan.Value
}

// String and Type make it a value, so that its metatable can lead back to it. No script gets hold of either.
func (*lazyTable) String() string       { return "table" }
func (*lazyTable) Type() lua.LValueType { return lua.LTUserData }

func (s *script) newLazy(from source, size int) *lazyTable {
	if s.host.IsHeavy() {
		s.arena.close()
	}
	t := &s.arena.tables.take(1)[0]
	t.meta, t.source = *s.shared.lazy, from
	t.table.Metatable, t.meta.Metatable = &t.meta, t
	if size > 0 {
		t.members = s.arena.members.take(size)[:0]
	}
	return t
}

// lazy returns nil for a table that is filled.
func lazy(table *lua.LTable) (t *lazyTable) {
	if meta, ok := table.Metatable.(*lua.LTable); ok {
		t, _ = meta.Metatable.(*lazyTable)
	}
	return t
}

var nameSeed = maphash.MakeSeed()

// slot returns the one that has the name, or else the empty one where it belongs.
func (t *lazyTable) slot(name string) *int32 {
	for i := maphash.String(nameSeed, name); ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; *slot == 0 || t.members[*slot-1].name == name {
			return slot
		}
	}
}

// place returns where a name is among the members, or -1.
func (t *lazyTable) place(name string) int {
	if t.slots != nil {
		return int(*t.slot(name)) - 1
	}
	for i := range t.members {
		if t.members[i].name == name {
			return i
		}
	}
	return -1
}

// put assigns a member.
func (s *script) put(t *lazyTable, m member) {
	if len(t.members) == cap(t.members) {
		t.members, t.slots = append(s.arena.members.take(max(2*len(t.members), 4))[:0], t.members...), nil
	}
	if t.slots == nil && cap(t.members) > fewMembers {
		t.slots = s.arena.slots.take(2 << bits.Len(uint(cap(t.members)-1)))
		for i := range t.members {
			*t.slot(t.members[i].name) = int32(i + 1) // memory runs out long before 2^31 members
		}
	}
	var at int
	if t.slots == nil {
		at = t.place(m.name)
	} else if slot := t.slot(m.name); *slot == 0 && !isNil(m.value) {
		at, *slot = -1, int32(len(t.members)+1) // as above
	} else {
		at = int(*slot) - 1
	}
	if at >= 0 {
		t.members[at] = m
	} else if !isNil(m.value) {
		t.members = append(t.members, m)
	}
}

// isNil is quicker than comparing two interfaces.
func isNil(value lua.LValue) bool {
	_, is := value.(*lua.LNilType)
	return is
}

// list reads an object's names, if that has not been done.
func (s *script) list(t *lazyTable) {
	if t.unlisted {
		if t.uses <= 1 {
			s.noteOpened(t.text)
		}
		size := t.text.Len()
		s.count(size)
		s.readMembers(t, size)
	}
}

func (s *script) readMembers(t *lazyTable, size int) {
	t.unlisted, t.members = false, s.arena.members.take(size)[:0]
	for name, text := range t.text.Members() {
		m := member{name: name, text: text}
		if text.Kind() == jsonscan.Null {
			m.value, t.hasNulls = lua.LNil, true
		}
		s.put(t, m)
	}
}

func (s *script) valueOf(m *member) lua.LValue {
	if m.value == nil {
		m.value = s.build(m.text)
	}
	return m.value
}

// fill makes a table an ordinary one, if it is not.
func (s *script) fill(table *lua.LTable) {
	switch t := lazy(table); {
	case t == nil:
	case t.source == fromArray:
		s.fillArray(t)
	case t.sparse != nil:
		s.fillSparse(t)
	default:
		s.fillObject(t)
	}
}

func (s *script) fillArray(t *lazyTable) {
	length := t.text.Len()
	if length > runtime.MaxListLength {
		s.raise(runtime.TooManyItems)
	}
	s.count(length)
	t.table = *s.state.CreateTable(length, 0)
	i := 0
	for item := range t.text.Items() {
		i++
		t.table.RawSetInt(i, s.build(item))
	}
	if known := t.table.MaxN(); known < length {
		s.origins[&t.table] = origin{length: length, known: known}
	}
}

func (s *script) fillObject(t *lazyTable) {
	if s.list(t); len(t.members) == 0 {
		t.table = *s.state.CreateTable(4, 0) // most likely a list, whose first item would make room for 32
	} else {
		t.table = *s.state.CreateTable(0, len(t.members))
	}
	for i := range t.members {
		m := &t.members[i]
		if isNil(m.value) {
			t.table.RawSetString(m.name, lua.LTrue) // to keep its place
		}
		t.table.RawSetString(m.name, s.valueOf(m))
	}
	if t.source == fromHeaders {
		t.table.Metatable = s.shared.headers
	}
	if t.source != fromScript {
		s.origins[&t.table] = origin{isObject: true, text: t.text, hasNulls: t.hasNulls}
	}
	t.members, t.slots = nil, nil
}

// staysLazy counts a use of a table by name, and reports whether it is one to answer from the members.
func (t *lazyTable) staysLazy() bool {
	t.uses++
	return t.source != fromArray && t.sparse == nil && int(t.uses) <= usesPerMember*(len(t.members)+2)
}

func (s *script) indexLazy(state *lua.LState) int {
	table, key := state.CheckTable(1), state.Get(2)
	switch t := lazy(table); key := key.(type) {
	case lua.LString:
		if t.staysLazy() {
			return push(state, s.get(t, string(key)))
		}
	case lua.LNumber:
		if t.staysSparse(key) {
			return push(state, t.sparse.get(key))
		}
	}
	s.fill(table)
	return push(state, state.GetTable(table, key))
}

func (s *script) get(t *lazyTable, name string) lua.LValue {
	if t.unlisted && t.uses <= fewReads {
		if t.uses == 1 {
			s.noteOpened(t.text)
		}
		text, found := t.text.Member(name)
		if !found {
			return lua.LNil
		}
		if kind := text.Kind(); kind != jsonscan.Object && kind != jsonscan.Array { // a table must be the same one each time
			return s.build(text)
		}
	}
	s.list(t)
	if at := t.place(name); at >= 0 && !isNil(t.members[at].value) {
		return s.valueOf(&t.members[at])
	}
	if t.source == fromHeaders {
		return s.inAnyCase(&t.table, name)
	}
	return lua.LNil
}

func (s *script) assignLazy(state *lua.LState) int {
	s.assign(state.CheckTable(1), state.Get(2), state.Get(3))
	return 0
}

func (s *script) assign(table *lua.LTable, key, value lua.LValue) {
	t := lazy(table)
	if name, isName := key.(lua.LString); isName && t != nil && t.staysLazy() {
		s.list(t)
		s.put(t, member{name: string(name), value: value})
	} else if n, isNumber := key.(lua.LNumber); isNumber && t != nil && t.staysSparse(n) {
		if t.sparse == nil {
			t.sparse = &sparse{places: map[lua.LNumber]int{}}
		}
		t.sparse.set(n, value)
	} else {
		s.fill(table)
		s.state.RawSet(table, key, value)
	}
}

// newRecord is a constructor whose fields all have keys. It is given keys and values in turn.
func (s *script) newRecord(state *lua.LState) int {
	count := state.GetTop()
	t := s.newLazy(fromScript, count/2)
	for i := 1; i < count; i += 2 {
		s.assign(&t.table, state.Get(i), state.Get(i+1))
	}
	return push(state, &t.table)
}

// after returns the key that follows one, and its value. Both are nil at the end.
func (s *script) after(table *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	if t := lazy(table); t != nil && t.sparse != nil {
		if next, value, known := t.afterNumber(key); known {
			return next, value
		}
	} else if t != nil && t.source != fromArray {
		s.list(t)
		if at := t.placeOfKey(key); at >= 0 || isNil(key) {
			for at++; at < len(t.members); at++ {
				if m := &t.members[at]; !isNil(m.value) {
					t.cursor = int32(at) // as in put
					return s.arena.boxName(m.name), s.valueOf(m)
				}
			}
			return lua.LNil, lua.LNil
		}
	}
	s.fill(table)
	return table.Next(key)
}

func (t *lazyTable) placeOfKey(key lua.LValue) int {
	name, isName := key.(lua.LString)
	switch {
	case !isName || len(t.members) == 0:
		return -1
	case t.members[t.cursor].name == string(name):
		return int(t.cursor)
	default:
		return t.place(string(name))
	}
}
