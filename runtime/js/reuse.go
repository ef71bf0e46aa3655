package js

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

// Building an interpreter and the built-ins that a function uses costs more than most functions do. So an interpreter is
// used again after a run that cannot have changed it. Any other run's is thrown away; scripts cannot tell which.
//
// What outlives a run is the global variables, which are ours and are cleared, and the built-in objects: functions, objects
// such as Math, and prototypes. Prototypes are kept out of reach: a function qualifies only if it uses no name that leads to one,
// and a run only if it computes no such name and reads only plain globals. The others are known on sight, so the target of every
// write, by the script or by a built-in, is looked at first. Our own globals keep the same rules, or else end reuse when they
// are used: see library.

// reachingNames lead to a prototype, to the Function constructor, or to the symbols that steer built-ins.
var reachingNames = []string{
	"constructor", "prototype", "__proto__", "getPrototypeOf", "getOwnPropertyDescriptor", "getOwnPropertyDescriptors",
	"getOwnPropertySymbols", "__lookupGetter__", "__lookupSetter__", "__defineGetter__", "__defineSetter__",
}

// writers are the built-ins that change their receiver, their first argument, or whatever their receiver constructs.
var writers = slices.Concat(
	guardEach("Array.prototype", func(s *script, call goja.FunctionCall) { s.noteWrite(call.This) },
		"push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"),
	guardEach("Object", func(s *script, call goja.FunctionCall) { s.noteWrite(call.Argument(0)) },
		"assign", "defineProperty", "defineProperties", "freeze", "seal", "preventExtensions"),
	guardEach("Array", func(s *script, call goja.FunctionCall) { s.noteConstructor(call.This, "Array") }, "from", "of"),
)

// plainGlobals change nothing that outlives a run, except by the names above.
var plainGlobals = []string{
	"undefined", "NaN", "Infinity", "Object", "Array", "String", "Number", "Boolean", "BigInt", "Math", "Date", "RegExp",
	"Map", "Set", "Error", "TypeError", "RangeError", "SyntaxError", "parseInt", "parseFloat", "isNaN", "isFinite",
	"encodeURI", "encodeURIComponent", "decodeURI", "decodeURIComponent", "escape", "unescape", "Promise",
	"Uint8Array", "ArrayBuffer", "DataView",
}

// Globals that no source can spell. Each returns its argument.
const (
	checkKeyName    = "(key)"
	checkTargetName = "(target)"
	checkBaseName   = "(base)"
)

// prepareReuse reports whether the program qualifies. If so, it passes through their checks every computed key, every object
// that is written to, and every class that is extended. If not, it passes only the keys that are written, for refuseHalfName.
func prepareReuse(program *ast.Program) bool {
	survey := surveyOf(program)
	for place, check := range survey.checks {
		if !survey.unfit || survey.written[place] {
			route(place, check)
		}
	}
	return !survey.unfit
}

// checkWrites is prepareReuse for our own code, which may hold prototypes because it hands none out.
func checkWrites(program *ast.Program) {
	for place, check := range surveyOf(program).checks {
		if check == checkTargetName {
			route(place, check)
		}
	}
}

// route passes an expression through a global function.
func route(place *ast.Expression, through string) {
	if optional, ok := (*place).(*ast.Optional); ok { // what comes before the ?. becomes a chain of its own
		optional.Expression = &ast.OptionalChain{Expression: optional.Expression}
		place = &optional.Expression
	}
	*place = callOf(through, *place, *place)
}

// callOf is a call of a global function that stands in the source where a node does.
func callOf(name string, at ast.Node, arguments ...ast.Expression) *ast.CallExpression {
	return &ast.CallExpression{
		Callee:       &ast.Identifier{Name: unistring.String(name), Idx: at.Idx0()},
		ArgumentList: arguments, LeftParenthesis: at.Idx0(), RightParenthesis: at.Idx1() - 1,
	}
}

type survey struct {
	unfit    bool
	borrowed map[ast.Expression]bool // the Array.prototype of Array.prototype.slice.call, which the script never holds
	checks   map[*ast.Expression]string
	written  map[*ast.Expression]bool // keys in brackets
}

func surveyOf(program *ast.Program) *survey {
	s := &survey{borrowed: map[ast.Expression]bool{}, checks: map[*ast.Expression]string{}, written: map[*ast.Expression]bool{}}
	syntaxtree.Walk(program.Body, func(node any) (any, bool) {
		s.unfit = !s.allows(node) || s.unfit
		return nil, true
	})
	return s
}

func (s *survey) allows(node any) bool {
	switch node := node.(type) {
	case *ast.WithStatement:
		return false
	case *ast.ClassLiteral:
		if node.SuperClass != nil {
			s.checks[&node.SuperClass] = checkBaseName
		}
	case *ast.AssignExpression:
		return s.allowsWrite(node.Left)
	case *ast.ForIntoExpression:
		return s.allowsWrite(node.Expression)
	case *ast.UnaryExpression:
		writes := node.Operator == token.INCREMENT || node.Operator == token.DECREMENT || node.Operator == token.DELETE
		return !writes || s.allowsWrite(node.Operand)
	case *ast.CallExpression:
		method, how := access(node.Callee)
		if prototype, _ := access(method); how == "call" || how == "apply" {
			_, name := access(prototype)
			s.borrowed[prototype] = name == "prototype"
		}
	case *ast.DotExpression:
		return s.borrowed[node] || !slices.Contains(reachingNames, node.Identifier.Name.String())
	case *ast.BracketExpression:
		s.noteKey(&node.Member)
	case *ast.ObjectPattern:
		for _, property := range node.Properties {
			if keyed, ok := property.(*ast.PropertyKeyed); ok {
				if s.noteKey(&keyed.Key); s.checks[&keyed.Key] != "" && !keyed.Computed {
					return false
				}
			} else if slices.Contains(reachingNames, variableName(property)) {
				return false
			}
		}
	}
	return true
}

func (s *survey) noteKey(key *ast.Expression) {
	switch key := (*key).(type) {
	case *ast.NumberLiteral:
		return
	case *ast.StringLiteral:
		if name := key.Value.String(); !slices.Contains(reachingNames, name) && !strings.Contains(name, "\uFFFD") {
			return
		}
	}
	s.checks[key] = checkKeyName
}

// allowsWrite finds the objects that the target of an assignment, which may be a pattern, writes to.
func (s *survey) allowsWrite(target ast.Expression) bool {
	refuses := func(part ast.Expression) bool { return !s.allowsWrite(part) }
	switch target := target.(type) {
	case nil, *ast.Identifier, *ast.PrivateDotExpression: // only an object that a class has built has private fields
		return true
	case *ast.DotExpression:
		return s.allowsOwner(&target.Left)
	case *ast.BracketExpression:
		s.written[&target.Member] = true
		return s.allowsOwner(&target.Left)
	case *ast.OptionalChain: // of a delete; a check within the chain would keep it from being cut short
		owner, _ := access(target.Expression)
		_, isOptional := owner.(*ast.Optional)
		return isOptional && s.allowsWrite(target.Expression)
	case *ast.AssignExpression: // with its default
		return s.allowsWrite(target.Left)
	case *ast.ArrayPattern:
		return !slices.ContainsFunc(target.Elements, refuses) && s.allowsWrite(target.Rest)
	case *ast.ObjectPattern:
		return s.allowsWrite(target.Rest) && !slices.ContainsFunc(target.Properties, func(property ast.Property) bool {
			keyed, ok := property.(*ast.PropertyKeyed)
			return ok && refuses(keyed.Value)
		})
	default:
		return false
	}
}

func (s *survey) allowsOwner(owner *ast.Expression) bool {
	_, isSuper := (*owner).(*ast.SuperExpression)
	s.checks[owner] = checkTargetName
	return !isSuper
}

// watchedNames are those that checkKey acts on.
var watchedNames = func() map[string]bool {
	names := map[string]bool{}
	for _, name := range reachingNames {
		names[name] = true
	}
	for _, g := range slices.Concat(guards, writers) {
		names[g.name] = true
	}
	for name := range patchesByName {
		names[name] = true
	}
	return names
}()

// checkKey gives up reuse if a key is, or could turn into, a reaching name. It also applies any patch or guard for that name,
// and notes half of a surrogate pair.
func (s *script) checkKey(call goja.FunctionCall) goja.Value {
	switch key := call.Argument(0).(type) {
	case *goja.Object:
		s.reusable = false
	case goja.String:
		if name := key.String(); watchedNames[name] {
			s.reusable = s.reusable && !slices.Contains(reachingNames, name)
			s.apply(patchesByName[name])
			s.installNamed(name)
		} else if strings.Contains(name, "\uFFFD") && !key.SameAs(s.vm.ToValue(name)) {
			s.metHalfName = true
		}
	}
	return call.Argument(0)
}

func (s *script) checkTarget(call goja.FunctionCall) goja.Value {
	s.noteWrite(call.Argument(0))
	return call.Argument(0)
}

// checkBase gives up reuse unless a class extends Error. Any other base could hand it a lasting object to put its fields on.
func (s *script) checkBase(call goja.FunctionCall) goja.Value {
	s.noteConstructor(call.Argument(0), "Error")
	return call.Argument(0)
}

var moduleType = reflect.TypeFor[*module]()

// noteWrite gives up reuse if what is about to be changed may outlive the run.
func (s *script) noteWrite(target goja.Value) {
	if object, ok := target.(*goja.Object); ok {
		if _, callable := goja.AssertFunction(object); callable || object.ExportType() == moduleType || slices.Contains(s.lasting, object) {
			s.reusable = false
		}
	}
}

// noteConstructor gives up reuse if a value is an object other than the standard class, which is known to make new ones.
func (s *script) noteConstructor(value goja.Value, class string) {
	if object, ok := value.(*goja.Object); ok && object != s.builtIn(class) {
		s.reusable = false
	}
}
