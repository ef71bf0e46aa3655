package js

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime"
)

// The library is the part of Node.js that is written in JavaScript here. Each file is one function, which takes the Go helpers
// that it names and returns its exports. It is compiled, and run, only when a script first needs it.
//
//go:embed library/*.js
var libraryFiles embed.FS

// libraryName is the library's file name in a stack trace.
const libraryName = "<built-in>"

func compileOnce(source string) func() *goja.Program {
	return sync.OnceValue(func() *goja.Program { return goja.MustCompile(libraryName, source, true) })
}

var libraryPrograms = func() map[string]func() *goja.Program {
	programs := map[string]func() *goja.Program{}
	files, _ := fs.Glob(libraryFiles, "library/*.js") // the pattern is sound
	for _, file := range files {
		programs[strings.TrimSuffix(path.Base(file), ".js")] = sync.OnceValue(func() *goja.Program {
			source, _ := libraryFiles.ReadFile(file) // it was just listed
			tree, err := goja.Parse(libraryName, string(source))
			rethrow(err)
			checkWrites(tree)
			program, err := goja.CompileAST(tree, true)
			rethrow(err)
			return program
		})
	}
	return programs
}()

// lastingFiles keep nothing of a run, in a variable or on their classes, and hand out no prototype. Any other file ends reuse.
var lastingFiles = []string{
	"buffer", "buffer-numbers", "querystring", "structured-clone", "text-decoder", "text-encoder", "url", "url-search-params",
}

// library returns a file's exports.
func (s *script) library(file string) *goja.Object {
	return s.libraries.get(file, func() goja.Value {
		// Loading runs none of the script's code, but would keep hold of a global that the script has replaced.
		reusable := s.reusable && slices.Contains(lastingFiles, file) && !s.globals.replacesAny()
		if file == "querystring" { // it replaces in text of any length
			s.installNamed("replaceAll")
		}
		if reusable {
			for _, g := range writers {
				s.install(g)
			}
		}
		s.reusable = false
		exports := s.call(s.operator(libraryPrograms[file]), nil, s.vm.NewDynamicObject(helpers{s})).ToObject(s.vm)
		s.reusable, s.lasting = reusable, append(s.lasting, exports)
		return exports
	}).ToObject(s.vm)
}

// exported builds the export of a library file that has the name asked for.
func exported(file string) builder {
	return func(s *script, name string) goja.Value { return s.library(file).Get(name) }
}

// operator returns the function that one of our own programs is.
func (s *script) operator(compile func() *goja.Program) goja.Value {
	program := compile()
	if s.operators[program] == nil {
		function, err := s.vm.RunProgram(program)
		rethrow(err)
		s.operators[program] = function
	}
	return s.operators[program]
}

// call calls a script's function, and passes on what it throws.
func (s *script) call(function, this goja.Value, arguments ...goja.Value) goja.Value {
	callable, ok := goja.AssertFunction(function)
	if !ok {
		s.throw("TypeError", "a built-in function has been replaced by something that cannot be called")
	}
	value, err := callable(orUndefined(this), arguments...)
	rethrow(err)
	return value
}

// helpers is what a library file is given. No script holds it.
type helpers struct{ script *script }

func (h helpers) Get(name string) goja.Value {
	s := h.script
	switch name {
	case "maxBytes":
		return s.vm.ToValue(runtime.MaxStringSize)
	case "maxItems":
		return s.vm.ToValue(runtime.MaxListLength)
	case "mayUse":
		return s.vm.ToValue(func(call goja.FunctionCall) goja.Value {
			code := s.function.outline
			return s.vm.ToValue(len(code.computedCalls) > 0 || code.evaluates() || code.namesPrefix(call.Argument(0).String()))
		})
	case "load":
		return s.vm.ToValue(func(call goja.FunctionCall) goja.Value { return s.library(call.Argument(0).String()) })
	default:
		return s.vm.ToValue(map[string]func(goja.FunctionCall) goja.Value{
			"encode": s.encodeText, "decode": s.decodeBytes, "isEncoding": s.isEncoding, "isUTF8": s.isUTF8,
			"find": s.findBytes, "compare": s.compareBytes, "reserve": s.reserve, "cloneUnopened": s.cloneUnopened,
			"parseForm": s.parseForm, "escapeForm": s.escapeForm, "parseURL": s.parseURL, "changeURL": s.changeURL,
			"send": s.send, "createHash": s.createHash, "createHmac": s.createHmac, "timingSafeEqual": s.timingSafeEqual,
		}[name])
	}
}

func (helpers) Has(string) bool             { return true }
func (helpers) Set(string, goja.Value) bool { return false }
func (helpers) Delete(string) bool          { return false }
func (helpers) Keys() []string              { return nil }
