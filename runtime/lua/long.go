package lua

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// leastLongDigits is how many an integer past jsonscan.MaxExact has.
const leastLongDigits = 16

// long returns an integer that no Lua number holds as a string of its digits. The string is remembered by its address,
// which assignment preserves, so that it is written back as a number while equal text from elsewhere stays text.
func (s *script) long(digits string) lua.LValue {
	s.longs[unsafe.StringData(digits)] = len(digits) // the address is only compared
	return lua.LString(digits)
}

func (s *script) isLong(text string) bool {
	if len(text) >= leastLongDigits && text[len(text)-1]-'0' <= 9 {
		for _, opened := range s.arena.opened {
			s.noteLongs(opened)
		}
		s.arena.opened = s.arena.opened[:0]
	}
	return text != "" && s.longs[unsafe.StringData(text)] == len(text) // the address is only compared
}

// noteOpened is called when an object is first used, or an array is decoded. A long integer in it is one even if the script
// cuts it from the text with a pattern and never reads it from the table. Stored keys may hold it written that way.
func (s *script) noteOpened(v jsonscan.Value) {
	if a := s.arena; a.parsed < len(a.documents) { // any later document must be left to the collector
		a.opened = append(a.opened, v)
	}
}

func (s *script) noteLongs(v jsonscan.Value) {
	for item := range v.Items() {
		if kind := item.Kind(); kind == jsonscan.Array {
			s.noteLongs(item)
		} else if kind == jsonscan.Number && len(item.Raw()) >= leastLongDigits {
			s.build(item)
		}
	}
}
