package lua

import (
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// keptTables is how many tables an arena has room for at most. With their members that is about 4 MB.
const keptTables = 8192

// arena is the memory for a run's tables. Nothing of a run outlives it, so the next one uses that memory again.
type arena struct {
	tables    slab[lazyTable]
	members   slab[member]
	slots     slab[int32]
	names     [64]lua.LValue // that pairs gave lately
	documents [4]jsonscan.Document
	parsed    int    // how many of them are in use
	json      []byte // to encode into
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

func (a *arena) release() {
	a.tables.reset(keptTables)
	a.members.reset(6 * keptTables)
	a.slots.reset(12 * keptTables)
	for ; a.parsed > 0; a.parsed-- {
		a.documents[a.parsed-1].Reset()
	}
	clear(a.names[:])
	arenas.Put(a)
}

func (a *arena) document() *jsonscan.Document {
	if a.parsed == len(a.documents) {
		return new(jsonscan.Document)
	}
	a.parsed++
	return &a.documents[a.parsed-1]
}

// boxName spares the allocation that makes a string a value, since the objects in a list have the same names.
func (a *arena) boxName(name string) lua.LValue {
	if name == "" {
		return lua.LString("")
	}
	boxed := &a.names[(len(name)+7*int(name[0])+3*int(name[len(name)-1]))%len(a.names)]
	if known, _ := (*boxed).(lua.LString); string(known) != name {
		*boxed = lua.LString(name)
	}
	return *boxed
}

// slab hands out zeroed items. Those that it has no room for come from the heap, so that a run's garbage is collected.
type slab[T any] struct {
	items      []T
	used, peak int // these count what came from the heap too
}

func (s *slab[T]) take(count int) []T {
	if s.used += count; s.used > len(s.items) {
		return make([]T, count)
	}
	return s.items[s.used-count : s.used : s.used]
}

// rewind takes back what was handed out since used had a value.
func (s *slab[T]) rewind(used int) {
	if used < len(s.items) {
		clear(s.items[used:min(s.used, len(s.items))])
	}
	s.used, s.peak = used, max(s.peak, s.used)
}

// reset takes everything back, and makes room for another run of the kind.
func (s *slab[T]) reset(most int) {
	if s.rewind(0); s.peak > len(s.items) && len(s.items) < most {
		s.items = make([]T, min(s.peak+s.peak/2, most))
	}
	s.peak = 0
}
