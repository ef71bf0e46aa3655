package lua

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
)

// letterCase changes the 26 letters from first and, as in Lua, no others. Older keys were made with formerly.
type letterCase struct {
	first    byte
	formerly func(string) string
	changes  func() []bool // by character, up to the last that has a case: whether formerly changes it
}

var (
	lowerCase = letterCase{'A', strings.ToLower, changedBy(unicode.ToLower)}
	upperCase = letterCase{'a', strings.ToUpper, changedBy(unicode.ToUpper)}
)

func changedBy(change func(rune) rune) func() []bool {
	return sync.OnceValue(func() []bool {
		changes := make([]bool, unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi+1)
		for _, letters := range unicode.CaseRanges {
			for char := rune(letters.Lo); char <= rune(letters.Hi); char++ { // no character is past 21 bits
				changes[char] = change(char) != char
			}
		}
		return changes
	})
}

func (s *script) changeCase(to letterCase) lua.LGFunction {
	return func(state *lua.LState) int {
		text := s.text(1)
		out := s.copyOf(text)
		if ascii := to.change(out); !ascii && to.formerlyDiffers(text) && s.host.SpellsFormerly() {
			return push(state, lua.LString(to.formerly(text)))
		}
		return push(state, lua.LString(runtime.View(out)))
	}
}

// change works in place, on eight bytes at a time.
func (c letterCase) change(text []byte) (ascii bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		fromFirst := word&^highs + ones*uint64(0x80-c.first) // has a byte's high bit set from the first letter on
		pastLast := word&^highs + ones*uint64(0x80-c.first-26)
		binary.LittleEndian.PutUint64(text, word^(fromFirst&^pastLast&^word&highs)>>2)
		all |= word
	}
	for i, b := range text {
		if all |= uint64(b); b-c.first < 26 {
			text[i] ^= 'a' - 'A'
		}
	}
	return all&highs == 0
}

func (c letterCase) formerlyDiffers(text string) bool {
	changes := c.changes()
	for i, char := range text {
		if char >= utf8.RuneSelf && int(char) < len(changes) && changes[char] ||
			char == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) { // which replaced invalid bytes
			return true
		}
	}
	return false
}
