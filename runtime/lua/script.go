package lua

import (
	"context"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/lua/pattern"
)

var (
	missingWords = runtime.MissingWords{
		Anywhere: []string{"undefined", "[object Object]", "Invalid Date", "table: 0x", "function: 0x", "userdata: 0x"},
		Alone:    []string{"nil", "null", "NaN"},
	}
	// Once a run has itself written one of these words, which real text may also hold, it counts anywhere.
	writtenMissingWords = runtime.MissingWords{
		Anywhere: slices.Concat(missingWords.Anywhere, []string{"nil", "nan", "inf"}),
		Alone:    missingWords.Alone,
	}
)

// script is an interpreter with its libraries, and the run that is using it.
type script struct {
	state    *lua.LState   // the stack that is running
	stacks   []*lua.LState // for pcall, by depth
	depth    int
	cancel   context.CancelFunc
	pulse    func() // checkHalted
	shared   shared
	main     *lua.LFunction
	modules  map[string]lua.LValue // by the name that require takes
	patterns map[string]*pattern.Pattern

	host     *runtime.Host
	arena    *arena
	globals  *lua.LTable
	made     map[string]lua.LValue // this run's own libraries
	fields   map[string]lua.LValue // of r
	revision int                   // of the request, when those fields were read
	built    int                   // JSON values
	jsonSize int                   // bytes decoded and encoded
	origins  map[*lua.LTable]origin
	longs    map[*byte]int // where the strings start that stand for long integers, and their lengths

	wroteMissing bool // nil, nan or inf has been turned into text
}

var options = lua.Options{
	SkipOpenLibs:        true,
	CallStackSize:       runtime.MaxCallDepth,
	MinimizeStackMemory: true,
	RegistrySize:        256,
	RegistryGrowStep:    4096,
	RegistryMaxSize:     256 * runtime.MaxCallDepth,
}

func newScript() *script {
	s := &script{
		state:    lua.NewState(options),
		modules:  map[string]lua.LValue{},
		patterns: map[string]*pattern.Pattern{},
		made:     map[string]lua.LValue{},
		fields:   map[string]lua.LValue{},
		origins:  map[*lua.LTable]origin{},
		longs:    map[*byte]int{},
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.state.SetContext(ctx)
	s.pulse = s.checkHalted
	s.openLibraries()
	return s
}

func (s *script) run(h *runtime.Host) error {
	s.host, s.revision, s.built, s.jsonSize, s.wroteMissing = h, h.Revision(), 0, 0, false
	s.arena, _ = arenas.Get().(*arena)
	s.globals = s.state.CreateTable(0, 1) // with no size, the first global would make room for 32
	s.globals.Metatable, s.main.Env = s.shared.globals, s.globals
	s.state.Push(s.main)
	return s.state.PCall(0, 0, nil)
}

// reset forgets the run.
func (s *script) reset() {
	if s.made[lua.StringLibName] != nil {
		s.shared.strings.RawSetString("__index", membersOf(s.shared.libraries[lua.StringLibName]))
	}
	s.arena.release(s.jsonSize)
	s.host, s.arena, s.globals, s.main.Env = nil, nil, nil, nil
	s.made, s.fields, s.origins, s.longs = emptied(s.made), emptied(s.fields), emptied(s.origins), emptied(s.longs)
}

// emptied drops a map that has grown, since clearing takes as long as it ever was large.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > 64 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// Interrupt makes every further instruction raise an error, so that pcall cannot carry on.
func (s *script) Interrupt() { s.cancel() }

func (s *script) MissingWords() *runtime.MissingWords {
	if s.wroteMissing {
		return &writtenMissingWords
	}
	return &missingWords
}

func (s *script) checkHalted() {
	if s.host.Halted() {
		s.raise(runtime.ErrHalted.Error())
	}
}

func (s *script) print(state *lua.LState) int {
	words := make([]string, state.GetTop())
	for i := range words {
		value := state.Get(i + 1)
		if words[i] = s.describe(value); words[i] == "" {
			words[i] = state.ToStringMeta(value).String()
		}
		words[i] = runtime.Loggable(words[i])
	}
	level := lua.LVAsString(state.Get(lua.UpvalueIndex(1)))
	if err := s.host.Log(level, strings.Join(words, " ")); err != nil {
		s.raise(err.Error())
	}
	return 0
}

// describe writes a number, or a plain table as JSON, and returns "" for anything else.
func (s *script) describe(value lua.LValue) string {
	if n, ok := value.(lua.LNumber); ok {
		return numberText(float64(n))
	}
	if table, ok := value.(*lua.LTable); ok && s.state.GetMetaField(table, "__tostring") == lua.LNil {
		if text, err := s.encode(table); err == nil {
			return text
		}
	}
	return ""
}

func (s *script) describeRaised(value lua.LValue) string {
	if text := s.describe(value); text != "" {
		return text
	}
	return value.String()
}
