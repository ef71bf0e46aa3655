// Package js runs JavaScript and TypeScript functions on goja. Each run has an interpreter that is as good as new.
package js

import (
	"errors"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"github.com/hookonce/hookonce/runtime"
)

// A function's statements are wrapped so that they may return. The opening shares their first line.
const (
	opening      = "(function(){"
	asyncOpening = "(async function(){"
	closing      = "\n})"
)

// noSourceMaps keeps the parser from reading a file that a comment names.
var noSourceMaps = []parser.Option{parser.WithDisableSourceMaps}

type function struct {
	name, source string
	linked       string // with its helpers, if it was bundled
	files        []string
	program      *goja.Program
	guards       []*guard
	patterns     appetite
	outline      *outline
	patches      []*patch
	warnings     []*runtime.CompileError
	bundled      bool
	async        bool // its run ends when the promise that it returns is settled
	reusable     bool
	scripts      sync.Pool // that no run has changed
}

// Compile compiles JavaScript, or TypeScript if the name ends in .ts. The source has LF line ends and no byte-order
// mark.
func Compile(name, source string, place Place) (runtime.Function, error) {
	limitMatches()
	f := &function{name: name, source: source}
	if strings.HasPrefix(source, "#!") {
		source = "//" + source[2:]
	}
	tree, err := f.parse(source, place)
	if err != nil {
		return nil, err
	}
	statements, whole := statementsOf(tree)
	if !whole {
		return nil, &runtime.CompileError{File: name, Message: "a } closes a bracket that was not opened"}
	}
	idle := f.lint(tree, statements)
	f.patches = patchesFor(f.outline)
	routePowers(statements)
	own := ownNamesOf(tree)
	f.patterns = prepareSizes(statements)
	f.reusable = prepareReuse(tree)
	f.guards = guardsFor(f.outline, f.reusable)
	if f.reusable && !f.outline.shapesObjects {
		takeShortcuts(statements, own)
	} else if !f.reusable {
		for _, method := range f.outline.computedCalls {
			route(&method.Member, checkKeyName)
		}
	}
	if f.program, err = goja.CompileAST(tree, false); err != nil {
		return nil, f.compileError(err)
	}
	if idle != nil {
		return nil, idle
	}
	return f, nil
}

// parse reads the source as it is if goja can run that, and otherwise bundles it.
func (f *function) parse(source string, place Place) (tree *ast.Program, err error) {
	var scriptErr error
	if !isTypeScript(f.name) {
		if tree, scriptErr = f.parseScript(source); scriptErr == nil {
			if f.outline = outlineOf(tree); !f.outline.needsBundler {
				return tree, nil
			}
		}
	}
	bundled, err := bundle(f.name, source, place)
	if err != nil {
		if scriptErr != nil && !strings.Contains(scriptErr.Error(), "reserved word") { // as import and export are
			return nil, f.compileError(scriptErr)
		}
		return nil, err
	}
	f.bundled, f.files, f.async, f.linked = true, bundled.files, bundled.async, bundled.code
	if tree, err = goja.Parse(f.name, bundled.code); err != nil { // it ends with its own map, inline
		return nil, f.compileError(err)
	}
	f.outline = outlineOf(tree)
	return tree, nil
}

// parseScript wraps the source in an async function only if it awaits at the top level.
func (f *function) parseScript(source string) (tree *ast.Program, err error) {
	var asyncErr error
	if strings.Contains(source, "await") {
		if tree, asyncErr = goja.Parse(f.name, asyncOpening+source+closing, noSourceMaps...); asyncErr == nil {
			if statements, _ := statementsOf(tree); awaits(statements) {
				f.async = true
				return tree, nil
			}
		}
	}
	if tree, err = goja.Parse(f.name, opening+source+closing, noSourceMaps...); err != nil && asyncErr != nil {
		err = asyncErr
	}
	return tree, err
}

func (f *function) compileError(err error) error {
	fault := &runtime.CompileError{File: f.name, Message: err.Error()}
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && syntax.File != nil {
		fault.Line, fault.Message = syntax.File.Position(syntax.Offset).Line, syntax.Message
	}
	if last := strings.Count(strings.TrimRight(f.source, "\n"), "\n") + 1; fault.Line > last && !f.bundled {
		fault.Line, fault.Message = last, "Unexpected end of the function; a bracket or quote is not closed"
	}
	return fault
}

func (f *function) Name() string    { return f.name }
func (f *function) Source() string  { return f.source }
func (f *function) Linked() string  { return f.linked }
func (f *function) Files() []string { return f.files }

func (f *function) Warnings() []*runtime.CompileError { return f.warnings }

func (f *function) Run(h *runtime.Host) *runtime.Failure {
	s, used := f.scripts.Get().(*script)
	if !used {
		s = newScript(f)
	}
	h.Attach(s)
	if err := s.run(h); err != nil {
		return s.failure(err)
	}
	if h.Attach(nil); s.reusable && !h.Halted() {
		s.reset()
		f.scripts.Put(s)
	}
	return nil
}
