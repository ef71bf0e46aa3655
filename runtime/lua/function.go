// Package lua runs Lua 5.1 functions on gopher-lua. Interpreters are reused, because one takes long to build; a run gets
// globals of its own, and can reach nothing shared that it could change.
package lua

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"

	"github.com/hookonce/hookonce/runtime"
)

// limitArrays keeps seen[60000000] = true from filling an array of that length.
var limitArrays = sync.OnceFunc(func() { lua.MaxArrayIndex = runtime.MaxListLength + 1 })

type function struct {
	name, source string
	proto        *lua.FunctionProto
	place        *regexp.Regexp // of "name:line: " in an error
	warnings     []*runtime.CompileError
	scripts      sync.Pool
}

// Compile compiles a source that has LF line ends and no byte-order mark.
func Compile(name, source string) (runtime.Function, error) {
	f, err := compilePlainly(name, source)
	if err != nil {
		return nil, err
	}
	// The quicker form takes more registers, so a function with nearly too many variables may have to stay as it is.
	if chunk, err := f.parse(); err == nil {
		rewrite(chunk, true)
		if proto, err := compileBound(chunk, name); err == nil {
			f.proto = proto
		}
	}
	return f, nil
}

func (f *function) parse() ([]ast.Stmt, error) {
	source := f.source
	if strings.HasPrefix(source, "#!") {
		source = "--" + source
	}
	return parse.Parse(strings.NewReader(source), f.name)
}

func compilePlainly(name, source string) (*function, error) {
	limitArrays()
	f := &function{name: name, source: source, place: regexp.MustCompile(regexp.QuoteMeta(name) + `:(\d+): ?`)}
	f.scripts.New = func() any {
		s := newScript()
		s.main = s.bind(f.proto)
		return s
	}
	chunk, err := f.parse()
	if err != nil {
		return nil, f.compileError(err)
	}
	idle := f.lint(chunk)
	rewrite(chunk, false)
	if f.proto, err = lua.Compile(chunk, name); err != nil {
		return nil, f.compileError(err)
	}
	if idle != nil {
		return nil, idle
	}
	return f, nil
}

func (f *function) compileError(err error) error {
	fault := &runtime.CompileError{File: f.name, Message: err.Error()}
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		fault.Line, fault.Message = syntax.Pos.Line, fmt.Sprintf("%s near %.40q", syntax.Message, syntax.Token)
		if len(syntax.Token) == 1 && syntax.Token[0] >= utf8.RuneSelf {
			fault.Message = "only strings and comments may hold characters beyond ASCII; look for a curly quote or a no-break space"
		}
		if syntax.Pos.Line == parse.EOF {
			fault.Line = strings.Count(strings.TrimRight(f.source, "\n"), "\n") + 1
			fault.Message = "unexpected end of the function; an end, a bracket or a quote is missing"
		}
	} else if compile, ok := errors.AsType[*lua.CompileError](err); ok {
		fault.Line, fault.Message = compile.Line, compile.Message
	}
	return fault
}

func (f *function) Name() string    { return f.name }
func (f *function) Source() string  { return f.source }
func (f *function) Files() []string { return nil }

func (f *function) Warnings() []*runtime.CompileError { return f.warnings }

func (f *function) Run(h *runtime.Host) *runtime.Failure {
	s, _ := f.scripts.Get().(*script)
	h.Attach(s)
	err := s.run(h)
	h.Attach(nil)
	if err != nil {
		return f.failure(s, err)
	}
	if !h.Halted() { // only an interpreter that ended cleanly is used again
		s.reset()
		f.scripts.Put(s)
	}
	return nil
}

func (f *function) failure(s *script, err error) *runtime.Failure {
	message, trace := err.Error(), ""
	if raised, ok := errors.AsType[*lua.ApiError](err); ok {
		message, trace = s.describeRaised(raised.Object), raised.StackTrace
	}
	failure := &runtime.Failure{Message: message}
	place := f.place.FindStringSubmatch(message)
	if place != nil && strings.HasPrefix(message, place[0]) {
		failure.Message = message[len(place[0]):]
	} else {
		place = f.place.FindStringSubmatch(trace)
	}
	if place != nil {
		failure.Line, _ = strconv.Atoi(place[1]) // zero, for not known, if the script made it up
	}
	if strings.HasSuffix(failure.Message, "stack overflow") {
		failure.Message = runtime.TooDeep
	}
	return failure
}
