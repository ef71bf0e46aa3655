package js

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime"
)

var missingWords = runtime.MissingWords{
	Anywhere: []string{"undefined", "NaN", "Invalid Date", "[object ", "[native code]"},
	Alone:    []string{"null"},
	Unsent:   []string{"Infinity"},
}

// BuiltFromMissing reports whether a key looks as if JavaScript built it from a missing value.
func BuiltFromMissing(key string) bool { return missingWords.In(key) }

// script is an interpreter for one function, and the run that is using it.
type script struct {
	vm       *goja.Runtime
	host     *runtime.Host
	function *function
	main     goja.Callable
	reusable bool
	rejected []*goja.Promise // that nothing handles

	standard  *goja.Object // goja's own global object
	globals   globals
	json      jsonGlobal
	required  cache
	libraries cache
	operators map[*goja.Program]goja.Value
	patched   []*patch
	guarded   []*guard
	lasting   []*goja.Object // the globals that it has been given
	spares    spares
	fields    cache // of r
	revision  int   // of the request, when those fields were read
	nesting   int   // of JSON values being written or revived, however the calls are reached

	metHalfName bool // see refuseHalfName
}

func newScript(f *function) *script {
	s := &script{vm: goja.New(), function: f, reusable: f.reusable, operators: map[*goja.Program]goja.Value{}}
	s.standard, s.globals, s.json.script = s.vm.GlobalObject(), globals{script: s, made: map[string]goja.Value{}}, s
	s.vm.SetGlobalObject(s.vm.NewDynamicObject(&s.globals))
	s.lasting = append(s.lasting, s.vm.GlobalObject())
	s.vm.SetMaxCallStackSize(runtime.MaxCallDepth)
	s.vm.SetParserOptions(noSourceMaps...)
	s.vm.SetPromiseRejectionTracker(s.trackRejection)
	return s
}

func (s *script) run(h *runtime.Host) error {
	s.host, s.revision = h, h.Revision()
	if s.main == nil {
		if err := s.load(); err != nil {
			return err
		}
	}
	var arguments []goja.Value
	if s.function.bundled {
		arguments = append(arguments, s.vm.NewObject()) // module, for whatever it exports
	}
	returned, err := s.main(nil, arguments...)
	switch {
	case err != nil:
		return err
	case len(s.rejected) > 0:
		return s.vm.Try(func() { panic(s.rejected[0].Result()) })
	case s.function.async && isPending(returned):
		return s.vm.Try(func() { s.throw("Error", "the function awaits a promise that nothing will ever resolve") })
	default:
		return nil
	}
}

func isPending(value goja.Value) bool {
	promise, ok := value.Export().(*goja.Promise)
	return ok && promise.State() == goja.PromiseStatePending
}

func (s *script) load() error {
	s.apply(s.function.patches)
	s.watchPrototypes()
	for _, guard := range s.function.guards {
		s.install(guard)
	}
	main, err := s.vm.RunProgram(s.function.program)
	s.main, _ = goja.AssertFunction(main)
	return err
}

// reset forgets the run.
func (s *script) reset() {
	s.host, s.fields, s.globals.assigned, s.metHalfName = nil, cache{}, nil, false
	s.spares.reclaim()
}

func (s *script) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		s.rejected = append(s.rejected, promise)
	} else if at := slices.Index(s.rejected, promise); at >= 0 {
		s.rejected = slices.Delete(s.rejected, at, at+1)
	}
}

func (s *script) Interrupt()                          { s.vm.Interrupt(runtime.ErrHalted) }
func (s *script) MissingWords() *runtime.MissingWords { return &missingWords }

// checkHalted ends the script, past any catch or finally, if its run is over.
func (s *script) checkHalted() {
	if s.host.Halted() {
		panic(&goja.InterruptedError{})
	}
}

// throw raises an error of a standard class.
func (s *script) throw(class, message string) { panic(s.newError(class, message)) }

func (s *script) newError(class, message string) *goja.Object {
	s.checkHalted()
	thrown, err := s.vm.New(s.standard.Get(class), s.vm.ToValue(message))
	rethrow(err)
	return thrown
}

// rethrow passes on an exception that goja returned as an error.
func rethrow(err error) {
	if err != nil {
		panic(err)
	}
}

func (s *script) failure(err error) *runtime.Failure {
	failure := &runtime.Failure{}
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		failure.Message = withAdvice(s.describeThrown(thrown.Value()), s.function.outline)
	} else {
		failure.Message = runtime.TooDeep
	}
	// The message of a pattern's time-out goes on to quote the whole input.
	if strings.Contains(failure.Message, "match timeout after") {
		failure.Message = "a regular expression took too long; simplify the pattern"
	} else if strings.Contains(failure.Message, "maximum backtracking stack") {
		failure.Message = "the text is too long for a regular expression that repeats a group; repeat a class instead, as in [^x]*"
	}
	if traced, ok := err.(interface{ Stack() []goja.StackFrame }); ok {
		s.locate(failure, traced.Stack())
	}
	return failure
}

func (s *script) describeThrown(thrown goja.Value) (text string) {
	defer func() {
		if recover() != nil { // its toString is script code too
			text = "an exception that cannot be shown"
		}
	}()
	text = s.describe(thrown)
	if object, ok := thrown.(*goja.Object); ok && object.ClassName() == "Error" {
		if cause, ok := object.Get("cause").(*goja.Object); ok { // as of a failed fetch
			text += " (" + s.describe(cause) + ")"
		}
	}
	return text
}

// locate finds the innermost line of the function's own source, and of a helper if the failure arose in one.
func (s *script) locate(failure *runtime.Failure, stack []goja.StackFrame) {
	for i := range stack {
		if stack[i].SrcName() != s.function.name {
			continue
		}
		at := stack[i].Position()
		if at.Filename == s.function.name && s.function.bundled {
			continue // the bundler's own code
		}
		if !s.function.bundled || path.Base(at.Filename) == entryName {
			failure.Line = min(at.Line, strings.Count(s.function.source, "\n")+1)
			return
		}
		if failure.Helper == "" {
			failure.Helper = fmt.Sprintf("%s:%d", path.Base(at.Filename), at.Line)
		}
	}
}
