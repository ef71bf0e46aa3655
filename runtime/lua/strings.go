package lua

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
)

// maxResults is how many values one call may return, as in Lua.
const maxResults = 8000

func (s *script) stringLibrary() *lua.LTable {
	return s.state.SetFuncs(s.state.NewTable(), map[string]lua.LGFunction{
		"byte": s.byteCodes, "char": s.char, "format": s.format, "rep": s.repeat, "reverse": s.reverse,
		"find": s.find, "match": s.match, "gmatch": s.gmatch, "gfind": s.gmatch, "gsub": s.gsub,
		"lower": s.changeCase(lowerCase), "upper": s.changeCase(upperCase),
		"len": func(state *lua.LState) int { return push(state, lua.LNumber(len(s.text(1)))) },
		"sub": func(state *lua.LState) int {
			return push(state, lua.LString(slice(s.text(1), s.integer(2), s.optionalInteger(3, -1))))
		},
	})
}

// allocate is called before a string of the size is built.
func (s *script) allocate(size int) {
	if err := s.host.AllocateText(size); err != nil {
		s.raise(err.Error())
	}
}

// builder is a string that keeps to the limits as it grows.
type builder struct {
	script *script
	out    []byte
}

// builderFor starts with room for about the size. Past a mebibyte it leaves that to add, which keeps to the limits.
func (s *script) builderFor(size int) builder {
	return builder{s, make([]byte, 0, min(size, 1<<20))}
}

func (b *builder) add(text string) {
	if size := len(b.out) + len(text); size > cap(b.out) || size > runtime.MaxStringSize {
		b.script.allocate(size)
	}
	b.out = append(b.out, text...)
}

// result copies a string that is far shorter than expected, which would otherwise keep all the room.
func (b *builder) result() lua.LString {
	if cap(b.out) > 2*len(b.out)+64 {
		return lua.LString(b.out)
	}
	return lua.LString(runtime.View(b.out))
}

// fromStart turns a place that counts from the end into one that counts from 1.
func fromStart(place, length int) int {
	if place < 0 {
		return max(place+length+1, 0)
	}
	return place
}

func slice(text string, first, last int) string {
	first, last = max(fromStart(first, len(text)), 1), min(fromStart(last, len(text)), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func (s *script) byteCodes(state *lua.LState) int {
	first := s.optionalInteger(2, 1)
	text := slice(s.text(1), first, s.optionalInteger(3, first))
	if len(text) > maxResults {
		s.raise("string slice too long")
	}
	for _, c := range []byte(text) {
		state.Push(lua.LNumber(c))
	}
	return len(text)
}

func (s *script) char(state *lua.LState) int {
	out := make([]byte, state.GetTop())
	for i := range out {
		code := s.integer(i + 1)
		if out[i] = byte(code); int(out[i]) != code {
			state.ArgError(i+1, "invalid value")
		}
	}
	return push(state, lua.LString(out))
}

func (s *script) repeat(state *lua.LState) int {
	text, count := s.text(1), min(max(s.integer(2), 0), runtime.MaxStringSize+1)
	s.allocate(len(text) * count)
	return push(state, lua.LString(strings.Repeat(text, count)))
}

func (s *script) copyOf(text string) []byte {
	if err := s.host.Allocate(len(text)); err != nil {
		s.raise(err.Error())
	}
	return []byte(text)
}

func (s *script) reverse(state *lua.LState) int {
	out := s.copyOf(s.text(1))
	slices.Reverse(out)
	return push(state, lua.LString(runtime.View(out)))
}

// concatenate is the operator .. on a whole chain. The interpreter's has no limit, and writes numbers as Go does.
func (s *script) concatenate(state *lua.LState) int {
	var few [8]string
	for top := state.GetTop(); top > 1; top = state.GetTop() {
		texts, size := few[:0], 0 // from the right
		for i := top; i > 0; i-- {
			text, ok := s.asText(state.Get(i))
			if !ok {
				break
			}
			texts, size = append(texts, text), size+len(text)
		}
		var joined lua.LValue
		if len(texts) > 1 {
			s.allocate(size)
			slices.Reverse(texts)
			joined = lua.LString(strings.Join(texts, ""))
		} else {
			joined = s.callMetamethod("__concat", state.Get(top-1), state.Get(top), "concatenate", state.Get(top-len(texts)))
		}
		state.Pop(max(len(texts), 2))
		state.Push(joined)
	}
	return 1
}

func (s *script) toString(state *lua.LState) int {
	value := state.CheckAny(1)
	text, ok := s.asText(value)
	if !ok {
		s.wroteMissing = s.wroteMissing || value == lua.LNil
		return push(state, state.ToStringMeta(value))
	}
	if s.isLong(text) {
		text = strings.Clone(text)
	}
	return push(state, lua.LString(text))
}
