package js

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// A view is indexed once it has more than indexedMembers and has been searched indexedSearches times.
const indexedMembers, indexedSearches = 48, 8

// view is a JSON object whose members stay text until they are read. It is far cheaper to make and to read than one of goja's own
// objects, but can hold only ordinary properties with names, so only functions that need no others are given views: see
// outline.shapesObjects.
type view struct {
	script *script
	object *goja.Object // what the script holds
	source source
	slots  []slot // in the order of their making; until settled, a name may be repeated, and the last counts

	listed   bool // slots has been read from the text
	settled  bool
	opened   bool // it, or an object inside it, may differ from the text
	searches int
	index    map[string]int // of slots
}

// source is a value's text, and what can build it.
type source struct {
	document *document
	text     jsonscan.Value
}

// slot is a member: as its value, or else as text. One that has neither has been deleted.
type slot struct {
	name  string
	value goja.Value
	source
	shared *goja.Value // what the text of an array or object has been built as, by any of the views that it was spread into
}

// isText reports whether the member has not been built.
func (m *slot) isText() bool {
	if m.value == nil && m.shared != nil {
		m.value = *m.shared
	}
	return m.value == nil && m.document != nil
}

func (m *slot) exists() bool { return m.value != nil || m.document != nil }

var viewType = reflect.TypeFor[*view]()

// viewOf returns nil for any other value.
func viewOf(value goja.Value) *view {
	if object, ok := value.(*goja.Object); ok && object.ExportType() == viewType {
		v, _ := object.Export().(*view)
		return v
	}
	return nil
}

func (v *view) list() {
	if v.listed {
		return
	}
	if v.listed = true; v.slots == nil {
		v.slots = make([]slot, 0, v.source.text.Len())
	}
	for name, text := range v.source.text.Members() {
		v.slots = append(v.slots, slot{name: name, source: source{v.source.document, text}})
	}
}

// settle gives each name one slot, and the spelling that it has in a script.
func (v *view) settle() {
	if v.list(); v.settled {
		return
	}
	if v.settled = true; v.source.text.IsRegular() {
		return
	}
	all := v.slots
	v.slots, v.index = v.slots[:0], make(map[string]int, len(all))
	for _, member := range all {
		member.name = strings.Map(func(char rune) rune { return char }, member.name) // U+FFFD for each byte that is not UTF-8
		if at, repeated := v.index[member.name]; repeated {
			v.slots[at] = member
		} else {
			v.add(member)
		}
	}
	clear(all[len(v.slots):])
}

func (v *view) add(member slot) {
	if v.index != nil {
		v.index[member.name] = len(v.slots)
	}
	v.slots = append(v.slots, member)
}

// find returns nil if there is no such member.
func (v *view) find(name string) *slot {
	v.list()
	if at := v.search(name); at >= 0 && v.slots[at].exists() {
		return &v.slots[at]
	}
	if !v.settled && strings.Contains(name, "\uFFFD") {
		v.settle()
		return v.find(name)
	}
	return nil
}

func (v *view) search(name string) int {
	if v.searches++; v.index == nil && len(v.slots) > indexedMembers && v.searches > indexedSearches {
		v.index = make(map[string]int, len(v.slots))
		for at := range v.slots {
			v.index[v.slots[at].name] = at
		}
	}
	if v.index != nil {
		if at, found := v.index[name]; found {
			return at
		}
		return -1
	}
	at := len(v.slots) - 1
	for at >= 0 && v.slots[at].name != name {
		at--
	}
	return at
}

func (v *view) Get(name string) goja.Value {
	member := v.find(name)
	if member == nil {
		return nil
	}
	if member.isText() {
		if member.value = member.document.build(member.text); member.shared != nil {
			*member.shared = member.value
		}
		_, isObject := member.value.(*goja.Object)
		v.opened = v.opened || isObject
	}
	return member.value
}

func (v *view) Has(name string) bool { return v.find(name) != nil }

func (v *view) Set(name string, value goja.Value) bool {
	v.script.refuseHalfName(name)
	v.put(slot{name: name, value: value})
	return true
}

func (v *view) put(member slot) {
	if old := v.find(member.name); old != nil {
		*old = member
	} else {
		v.add(member)
	}
	v.opened = true
}

// spread copies another view's members without building them.
func (v *view) spread(from *view) {
	from.settle()
	add := v.put
	if len(v.slots) == 0 {
		add = v.add
	}
	v.slots = slices.Grow(v.slots, len(from.slots)+1)
	for i := range from.slots {
		member := &from.slots[i]
		if member.isText() && member.shared == nil && member.text.Kind() >= jsonscan.Array {
			member.shared, from.opened = new(goja.Value), true
		}
		if member.exists() {
			add(*member)
		}
	}
}

// cloneUnopened is structuredClone for a view that is just what its text says. It returns undefined for anything else.
func (s *script) cloneUnopened(call goja.FunctionCall) goja.Value {
	if v := viewOf(call.Argument(0)); v != nil && !v.opened {
		return v.source.document.build(v.source.text)
	}
	return goja.Undefined()
}

func (v *view) Delete(name string) bool {
	v.settle()
	if member := v.find(name); member != nil {
		*member, v.opened = slot{name: member.name}, true
	}
	return true
}

// Keys has those that could be an array's indexes first, in rising order, as every object does.
func (v *view) Keys() []string {
	v.settle()
	names := make([]string, 0, len(v.slots))
	for i := range v.slots {
		if v.slots[i].exists() {
			names = append(names, v.slots[i].name)
		}
	}
	if v.hasIndexes() {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(indexIn(a), indexIn(b)) })
	}
	return names
}

func (v *view) hasIndexes() bool {
	for i := range v.slots {
		if indexIn(v.slots[i].name) != noIndex {
			return true
		}
	}
	return false
}

const noIndex = math.MaxUint32

// indexIn returns the index of an array that a name spells, or noIndex.
func indexIn(name string) uint64 {
	if name == "" || name[0]-'0' > 9 || name[0] == '0' && len(name) > 1 {
		return noIndex
	}
	if index, err := strconv.ParseUint(name, 10, 32); err == nil {
		return index
	}
	return noIndex
}

// goja hands us a name as UTF-8, in which every half of a surrogate pair is U+FFFD, so different names would become one. A name can
// have such a half only through a key in brackets or Object.assign. Those note it, so that the write can be refused.

const halfName = "a property's name has half of a surrogate pair, as a cut-off emoji does; use toWellFormed() on it"

func (s *script) refuseHalfName(name string) {
	if s.metHalfName && strings.Contains(name, "\uFFFD") {
		s.throw("TypeError", halfName)
	}
}

// noteAssignedNames looks at what Object.assign is about to copy into a view. A name with a half is not found under its UTF-8.
func (s *script) noteAssignedNames(call goja.FunctionCall) {
	if viewOf(call.Argument(0)) == nil {
		return
	}
	for _, from := range call.Arguments[1:] {
		if object, ok := from.(*goja.Object); ok && viewOf(object) == nil {
			s.metHalfName = s.metHalfName || slices.ContainsFunc(object.Keys(), func(name string) bool {
				return strings.Contains(name, "\uFFFD") && object.Get(name) == nil
			})
		}
	}
}

// watchPrototypes sees any prototype being changed through __proto__, which Object.assign can do without the name in the source.
func (s *script) watchPrototypes() {
	const name = "__proto__"
	prototype := s.vm.NewObject().Prototype()
	accessor := func(finder string) goja.Value { return s.call(prototype.Get(finder), prototype, s.vm.ToValue(name)) }
	get, set := accessor("__lookupGetter__"), accessor("__lookupSetter__")
	rethrow(prototype.DefineAccessorProperty(name, get, s.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		s.notePrototype(call.This, call.Argument(0))
		return s.call(set, call.This, call.Arguments...)
	}), goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// notePrototype is called before an object is given another prototype. It gives up reuse, as a spare view would keep that.
func (s *script) notePrototype(object, prototype goja.Value) {
	if v := viewOf(object); v != nil {
		v.opened = true
	}
	s.reusable = false
	s.refuseCycle(object, prototype)
}

// refuseCycle throws as goja does for its own objects. For ours it would not, and the next look-up would overflow Go's stack.
func (s *script) refuseCycle(object, prototype goja.Value) {
	for ancestor, _ := prototype.(*goja.Object); ancestor != nil; ancestor = ancestor.Prototype() {
		if s.checkHalted(); ancestor == object {
			s.throw("TypeError", "Cyclic __proto__ value")
		}
	}
}
