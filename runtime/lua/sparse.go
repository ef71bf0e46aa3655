package lua

import (
	"cmp"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// sparse holds a lazy table's entries when its keys are numbers, such as IDs, and it did not start as a list. Given
// seen[900000] = true, the interpreter would make a list of that length.
type sparse struct {
	entries []entry // one that was set to nil keeps its place
	places  map[lua.LNumber]int
	longest int // the length that such a list would have
	sorted  bool
}

type entry struct {
	key   lua.LNumber
	value lua.LValue
}

// isIndex reports whether the interpreter keeps a key in a table's list.
func isIndex(key lua.LNumber) bool {
	return key >= 1 && key < lua.LNumber(lua.MaxArrayIndex) && key == lua.LNumber(int(key))
}

// staysSparse counts a use of a table by number, and reports whether it is one to answer without filling it.
func (t *lazyTable) staysSparse(key lua.LNumber) bool {
	if t.source != fromScript || len(t.members) > 0 || math.IsNaN(float64(key)) {
		return false
	}
	if t.uses++; t.sparse == nil {
		return key != 1
	}
	return int(t.uses) <= t.sparse.mostUses()
}

func (p *sparse) mostUses() int { return usesPerMember*(len(p.entries)+2) + p.longest/usesPerMember }

func (p *sparse) get(key lua.LNumber) lua.LValue {
	if p != nil {
		if at, found := p.places[key]; found {
			return p.entries[at].value
		}
	}
	return lua.LNil
}

func (p *sparse) set(key lua.LNumber, value lua.LValue) {
	if at, found := p.places[key]; found {
		p.entries[at].value = value
		return
	}
	if isIndex(key) {
		p.longest = max(p.longest, int(key))
	} else if isNil(value) {
		return
	}
	p.places[key], p.entries, p.sorted = len(p.entries), append(p.entries, entry{key, value}), false
}

// sort gives the interpreter's order: indexes by size, and then the other keys as they were first assigned.
func (p *sparse) sort() {
	rank := func(e entry) int {
		if isIndex(e.key) {
			return int(e.key)
		}
		return math.MaxInt
	}
	slices.SortStableFunc(p.entries, func(a, b entry) int { return cmp.Compare(rank(a), rank(b)) })
	for at, e := range p.entries {
		p.places[e.key] = at
	}
	p.sorted = true
}

// afterNumber is script.after for nil or a key that has been assigned. It gives up on a table that keeps needing to be sorted.
func (t *lazyTable) afterNumber(key lua.LValue) (next, value lua.LValue, known bool) {
	p := t.sparse
	if !p.sorted {
		if t.uses += int32(len(p.entries)); int(t.uses) > p.mostUses() { // as in put
			return nil, nil, false
		}
		p.sort()
	}
	at := -1
	if !isNil(key) {
		n, isNumber := key.(lua.LNumber)
		if at, known = p.places[n]; !known || !isNumber {
			return nil, nil, false
		}
	}
	for _, e := range p.entries[at+1:] {
		if !isNil(e.value) {
			return e.key, e.value, true
		}
	}
	return lua.LNil, lua.LNil, true
}

func (p *sparse) isList() bool {
	return !slices.ContainsFunc(p.entries, func(e entry) bool { return !isIndex(e.key) && !isNil(e.value) })
}

func (s *script) fillSparse(t *lazyTable) {
	t.table = *s.state.CreateTable(t.sparse.longest, 0)
	for _, e := range t.sparse.entries {
		t.table.RawSet(e.key, lua.LTrue) // so that nil keeps its place
		t.table.RawSet(e.key, e.value)
	}
	t.sparse = nil
}
