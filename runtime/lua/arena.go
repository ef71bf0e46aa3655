package lua

import (
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

const (
	// keptTables is how many tables an arena has room for at most. With their members that is about 5 MB.
	keptTables = 8192
	// mostSmallRuns in a row may use an arena that is far too large for them. Otherwise a few large requests would in time
	// make every arena large, and there is one for each run that is waiting.
	mostSmallRuns = 8
	// smallArena is a size, in bytes, that is never too large.
	smallArena = 64 << 10
	// About how many bytes these take, a member with its slots.
	tableSize, memberSize = 256, 64
)

// arena is the memory for a run's tables. Nothing of a run outlives it, so the next one uses that memory again.
type arena struct {
	tables    slab[lazyTable]
	members   slab[member]
	slots     slab[int32]
	names     [64]lua.LValue // that pairs gave lately
	documents [4]jsonscan.Document
	parsed    int              // how many of them are in use
	opened    []jsonscan.Value // whose long integers have yet to be noted
	json      []byte           // to encode into
	largest   int              // about how many bytes the largest run needed
	smallRuns int
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

// close leaves the rest of a run's tables to the heap, since one in the arena keeps its values even when nothing refers to it.
func (a *arena) close() { a.tables.closed, a.members.closed = true, true }

// fits notes a run that decoded and encoded so many bytes, and reports whether the arena is worth keeping.
func (a *arena) fits(jsonSize int) bool {
	needed := jsonSize + tableSize*a.tables.used + memberSize*a.members.used
	a.largest = max(a.largest, needed)
	if a.smallRuns++; a.largest <= max(4*needed, smallArena) {
		a.smallRuns = 0
	}
	return a.smallRuns <= mostSmallRuns
}

func (a *arena) release(jsonSize int) {
	if !a.fits(jsonSize) {
		return
	}
	a.tables.reset(keptTables)
	a.members.reset(6 * keptTables)
	a.slots.reset(12 * keptTables)
	for ; a.parsed > 0; a.parsed-- {
		a.documents[a.parsed-1].Reset()
	}
	clear(a.names[:])
	a.opened = a.opened[:0]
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
	closed     bool
}

func (s *slab[T]) take(count int) []T {
	if s.used += count; s.used > len(s.items) || s.closed {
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
	s.peak, s.closed = 0, false
}
