package js

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"

	"github.com/hookonce/hookonce/runtime/jsonscan"
	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

// Some things that scripts do for each item of a list are slow in goja. They are rewritten to take a shortcut where that is sure
// to give the same answer, and goja's own way otherwise.

// Globals that no source can spell.
const (
	objectName = "(object)"
	numberName = "(number)"
	pairName   = "(pair)"
)

var (
	operatorSpread = compileOnce("(first, second) => ({ ...first, ...second })")
	operatorPair   = compileOnce("([first, second]) => [first, second]")
)

// takeShortcuts rewrites a function that qualifies for reuse and may have views.
func takeShortcuts(statements []ast.Statement, own ownNames) {
	shaped := map[ast.Expression]bool{}
	var visit func(node any) (any, bool)
	visit = func(node any) (any, bool) {
		switch node := node.(type) {
		case *ast.VariableDeclaration: // a repeat of the function's vars
			return nil, false
		case *ast.CallExpression:
			if _, method := access(node.Callee); slices.Contains(shapers, method) || slices.Contains(shapers, variableName(node.Callee)) {
				shaped[node.ArgumentList[0]] = true // a literal, or the function could have no views
			}
			if callee, ok := node.Callee.(*ast.Identifier); ok && slices.Contains(numberReaders, callee.Name) && !own[callee.Name.String()] {
				node.ArgumentList = slices.Insert(node.ArgumentList, 0, ast.Expression(stringAt(callee, callee.Name)))
				callee.Name = numberName
			}
		case *ast.ObjectLiteral:
			if !shaped[node] && len(node.Value) > 0 && !slices.ContainsFunc(node.Value, needsOrdinaryObject) {
				syntaxtree.Walk(node.Value, visit)
				return objectCalls(node), false
			}
		case *ast.ParameterList:
			for _, parameter := range node.List {
				indexPair(&parameter.Target)
			}
		case *ast.ForDeclaration:
			indexPair(&node.Target)
		}
		return nil, true
	}
	syntaxtree.Walk(statements, visit)
}

func stringAt(at ast.Node, text unistring.String) *ast.StringLiteral {
	return &ast.StringLiteral{Idx: at.Idx0(), Value: text}
}

func needsOrdinaryObject(property ast.Property) bool {
	name := variableName(property)
	if keyed, ok := property.(*ast.PropertyKeyed); ok {
		// A function would take its name from the key.
		if name = stringIn(keyed.Key); name == "" || keyed.Computed || keyed.Kind != ast.PropertyKindValue || isFunction(keyed.Value) {
			return true
		}
	}
	return name == "__proto__" || strings.Contains(name, "\uFFFD")
}

// objectCalls turns {a, ...b, c: 1} into (object)((object)(null, "a", a, b), "c", 1), so that b is read before what follows it.
func objectCalls(literal *ast.ObjectLiteral) ast.Expression {
	call := callOf(objectName, literal, &ast.NullLiteral{Idx: literal.Idx0()})
	for i, property := range literal.Value {
		switch property := property.(type) {
		case *ast.PropertyShort:
			call.ArgumentList = append(call.ArgumentList, stringAt(property, property.Name.Name), &property.Name)
		case *ast.PropertyKeyed:
			call.ArgumentList = append(call.ArgumentList, property.Key, property.Value)
		case *ast.SpreadElement:
			if call.ArgumentList = append(call.ArgumentList, property.Expression); i < len(literal.Value)-1 {
				call = callOf(objectName, literal, call)
			}
		}
	}
	return call
}

// object makes an object literal as a view. It takes the object so far, names and values in turn, and perhaps one to spread.
func (s *script) object(call goja.FunctionCall) goja.Value {
	object, rest := call.Argument(0), call.Arguments[1:]
	into := viewOf(object)
	if goja.IsNull(object) {
		into = &view{script: s, listed: true, settled: true, opened: true, slots: make([]slot, 0, len(rest)/2)}
		into.object = s.vm.NewDynamicObject(into)
		object = into.object
	}
	for ; len(rest) > 1; rest = rest[2:] {
		if into != nil {
			into.Set(rest[0].String(), rest[1])
		} else {
			define(object.ToObject(s.vm), rest[0].String(), rest[1])
		}
	}
	if len(rest) == 0 {
		return object
	}
	if from := viewOf(rest[0]); from != nil && into != nil {
		into.spread(from)
	} else if rest[0].ToBoolean() { // nothing else has members
		return s.call(s.operator(operatorSpread), nil, object, rest[0])
	}
	return object
}

// numberReaders agree on what a plain decimal is.
var numberReaders = []unistring.String{"Number", "parseFloat"}

// number takes the name of one of numberReaders, and its arguments.
func (s *script) number(call goja.FunctionCall) goja.Value {
	name, value := call.Argument(0).String(), call.Argument(1)
	if _, replaced := s.globals.assigned[name]; !replaced {
		if text, ok := value.(goja.String); ok {
			if f, ok := jsonscan.Decimal(text.String()); ok {
				return s.vm.ToValue(f)
			}
		} else if goja.IsNumber(value) && value.ToBoolean() {
			return value
		}
	}
	return s.call(s.vm.Get(name), nil, call.Arguments[1:]...)
}

// indexPair turns the pattern [a, b] into {[(pair)]: {0: a, 1: b}}, which needs no iterator.
func indexPair(target *ast.BindingTarget) {
	list, ok := (*target).(*ast.ArrayPattern)
	if !ok || list.Rest != nil || len(list.Elements) != 2 {
		return
	}
	indexes := &ast.ObjectPattern{LeftBrace: list.LeftBracket, RightBrace: list.RightBracket}
	for i, element := range list.Elements {
		if variableName(element) != "" {
			indexes.Properties = append(indexes.Properties, &ast.PropertyKeyed{
				Key: &ast.NumberLiteral{Idx: list.LeftBracket, Value: int64(i)}, Kind: ast.PropertyKindValue, Value: element,
			})
		} else if element != nil {
			return
		}
	}
	*target = &ast.ObjectPattern{LeftBrace: list.LeftBracket, RightBrace: list.RightBracket, Properties: []ast.Property{&ast.PropertyKeyed{
		Key: &ast.Identifier{Name: pairName, Idx: list.LeftBracket}, Kind: ast.PropertyKindValue, Value: indexes, Computed: true,
	}}}
}

// pair builds the symbol under which every value has an array of its first two items. An array is its own.
func (s *script) pair() goja.Value {
	symbol := goja.NewSymbol(pairName)
	rethrow(s.prototypeOf("Object").DefineAccessorPropertySymbol(symbol, s.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		if list, ok := call.This.(*goja.Object); ok && s.reusable && list.ClassName() == "Array" {
			return list
		}
		return s.call(s.operator(operatorPair), nil, call.This)
	}), nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return symbol
}
