package lua

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/lua/pattern"
)

// An interpreter keeps this many compiled patterns, of up to this length.
const (
	keptPatterns      = 64
	keptPatternLength = 256
)

func (s *script) pattern(source string) *pattern.Pattern {
	compiled := s.patterns[source]
	if compiled == nil {
		var err error
		if compiled, err = pattern.Compile(source); err != nil {
			s.raise(err.Error())
		}
		if len(s.patterns) < keptPatterns && len(source) <= keptPatternLength {
			s.patterns[strings.Clone(source)] = compiled
		}
	}
	return compiled
}

// matcher is small enough to be inlined, which keeps its result off the heap.
func (s *script) matcher(text, source string) *pattern.Matcher {
	return &pattern.Matcher{Pattern: s.pattern(source), Text: text, Pulse: s.pulse}
}

// capture counts from 0. A pattern without captures has the whole match as its first.
func (s *script) capture(m *pattern.Matcher, i int) lua.LValue {
	if i == 0 && m.Captures() == 0 {
		return lua.LString(m.Text[m.Start:m.End])
	}
	if i >= m.Captures() {
		s.raise("invalid capture index")
	}
	start, end := m.Capture(i)
	if m.IsPosition(i) {
		return lua.LNumber(start + 1)
	}
	return lua.LString(m.Text[start:end])
}

func (s *script) pushCaptures(m *pattern.Matcher, atLeast int) int {
	count := max(m.Captures(), atLeast)
	for i := range count {
		s.state.Push(s.capture(m, i))
	}
	return count
}

// searchArguments reads those of find and match. from counts from 0.
func (s *script) searchArguments() (text, source string, from int) {
	text, source = s.text(1), s.text(2)
	return text, source, min(max(fromStart(s.optionalInteger(3, 1), len(text))-1, 0), len(text))
}

func (s *script) find(state *lua.LState) int {
	text, source, from := s.searchArguments()
	if state.ToBool(4) || !strings.ContainsAny(source, "^$*+?.([%-") {
		at := strings.Index(text[from:], source)
		if at < 0 {
			return push(state, lua.LNil)
		}
		return push(state, lua.LNumber(from+at+1)) + push(state, lua.LNumber(from+at+len(source)))
	}
	m := s.matcher(text, source)
	if !m.Find(from) {
		return push(state, lua.LNil)
	}
	return push(state, lua.LNumber(m.Start+1)) + push(state, lua.LNumber(m.End)) + s.pushCaptures(m, 0)
}

func (s *script) match(state *lua.LState) int {
	text, source, from := s.searchArguments()
	if m := s.matcher(text, source); m.Find(from) {
		return s.pushCaptures(m, 1)
	}
	return push(state, lua.LNil)
}

// after is where the search for the next match starts.
func after(m *pattern.Matcher) int { return max(m.End, m.Start+1) }

func (s *script) gmatch(state *lua.LState) int {
	source := s.text(2)
	if strings.HasPrefix(source, "^") { // no anchor here
		source = "%" + source
	}
	m, from := s.matcher(s.text(1), source), 0
	return push(state, state.NewFunction(func(*lua.LState) int {
		if !m.Find(from) {
			return 0
		}
		from = after(m)
		return s.pushCaptures(m, 1)
	}))
}

func (s *script) gsub(state *lua.LState) int {
	m, with := s.matcher(s.text(1), s.text(2)), state.Get(3)
	template, isTemplate := s.asText(with)
	if !isTemplate && with.Type() != lua.LTTable && with.Type() != lua.LTFunction {
		state.ArgError(3, "string/function/table expected")
	}
	most := s.optionalInteger(4, len(m.Text)+1)
	if m.Anchored {
		most = min(most, 1)
	}
	out, count, copied := s.builderFor(len(m.Text)), 0, 0
	for from := 0; count < most && m.Find(from); from = after(m) {
		out.add(m.Text[copied:m.Start])
		if count, copied = count+1, m.End; isTemplate {
			s.expand(&out, m, template)
		} else {
			out.add(s.replacement(m, with))
		}
	}
	out.add(m.Text[copied:])
	return push(state, out.result()) + push(state, boxNumber(float64(count)))
}

func (s *script) expand(out *builder, m *pattern.Matcher, template string) {
	for {
		plain, rest, found := strings.Cut(template, "%")
		switch out.add(plain); {
		case !found:
			return
		case rest == "":
			s.raise("the replacement ends with %; write %% for a percent sign")
		case rest[0] == '0':
			out.add(m.Text[m.Start:m.End])
		case rest[0] >= '1' && rest[0] <= '9':
			text, _ := s.asText(s.capture(m, int(rest[0]-'1')))
			out.add(text)
		default:
			out.add(rest[:1])
		}
		template = rest[1:]
	}
}

// replacement asks a table or a function.
func (s *script) replacement(m *pattern.Matcher, with lua.LValue) string {
	var value lua.LValue
	if with.Type() == lua.LTTable {
		value = s.state.GetTable(with, s.capture(m, 0))
	} else {
		s.state.Push(with)
		s.state.Call(s.pushCaptures(m, 1), 1)
		value = s.state.Get(-1)
		s.state.Pop(1)
	}
	if lua.LVIsFalse(value) {
		return m.Text[m.Start:m.End]
	}
	text, ok := s.asText(value)
	if !ok {
		s.raise("invalid replacement value (a " + value.Type().String() + ")")
	}
	return text
}
