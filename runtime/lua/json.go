package lua

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// origin is what a filled table cannot say of itself, so that encoding it again loses nothing.
type origin struct {
	isObject      bool
	hasNulls      bool           // among the members in text, which are nil in the table
	text          jsonscan.Value // of an object
	length, known int            // an array's length, with and without its trailing nulls
	gap           int            // the length with which a list was written, if it ended in nil
}

func (s *script) jsonDecode(state *lua.LState) int {
	value, err := s.decode(s.text(1))
	if err != nil {
		return pushFailure(state, err)
	}
	state.Push(value)
	return 1
}

func (s *script) decode(text string) (lua.LValue, error) {
	root, invalid, err := s.host.ParseJSON(s.arena.document(), text)
	if err != nil {
		s.raise(err.Error())
	}
	if invalid != nil {
		return lua.LNil, invalid
	}
	s.jsonSize += len(text)
	if s.count(1); root.Kind() == jsonscan.Array {
		s.noteOpened(root)
	}
	return s.build(root), nil
}

// count is called before values are built that a table will keep.
func (s *script) count(values int) {
	if s.built += values; s.built > runtime.MaxJSONValues {
		s.raise(runtime.TooManyValues)
	}
	s.checkHalted()
}

// build leaves what is inside an array or an object as text.
func (s *script) build(v jsonscan.Value) lua.LValue {
	switch kind := v.Kind(); kind {
	case jsonscan.String:
		return lua.LString(v.Text())
	case jsonscan.Number:
		f, long := v.Float()
		if long != "" {
			return s.long(long)
		}
		return boxNumber(f)
	case jsonscan.Array:
		t := s.newLazy(fromArray, 0)
		t.text = v
		return &t.table
	case jsonscan.Object:
		t := s.newLazy(fromObject, 0)
		t.text, t.unlisted = v, true
		return &t.table
	case jsonscan.Null:
		return lua.LNil
	default:
		return lua.LBool(kind == jsonscan.True)
	}
}
