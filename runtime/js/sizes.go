package js

import (
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

// checkUseName is a global that no source can spell.
const checkUseName = "(use)"

// use says what is about to be done with a value. A positive one is the bytes in each item of a new buffer.
type use int64

const (
	joined   use = -iota // it is the result of + or of a template, which is built only when it is read
	listed               // its characters or items become a list
	keyed                // they become the members of an object
	copied               // Array.from takes it
	counted              // it is the length of a new array
	escaped              // for a URL
	searched             // by a pattern
)

// argumentUses are by the name of a global function, or of a method with or without its owner.
var argumentUses = map[string]use{
	"Array": counted, "Array.from": copied, "Set": keyed,
	"Object.keys": keyed, "Object.values": keyed, "Object.entries": keyed, "Object.assign": keyed,
	"encodeURI": escaped, "encodeURIComponent": escaped, "escape": escaped,
	".exec": searched, ".test": searched,
	"ArrayBuffer": 1, "Int8Array": 1, "Uint8Array": 1, "Uint8ClampedArray": 1, "Int16Array": 2, "Uint16Array": 2,
	"Float16Array": 2, "Int32Array": 4, "Uint32Array": 4, "Float32Array": 4, "Float64Array": 8, "BigInt64Array": 8,
	"BigUint64Array": 8,
}

// sizer finds the expressions whose values checkUse must see.
type sizer struct {
	uses     map[any]use
	inner    map[any]bool              // parts of a longer sum
	aliases  map[string]ast.Expression // what a variable was declared as
	patterns appetite                  // of the hungriest
}

// prepareSizes rewrites a function's statements, and returns what its patterns may need.
func prepareSizes(statements []ast.Statement) appetite {
	z := sizer{uses: map[any]use{}, inner: map[any]bool{}, aliases: map[string]ast.Expression{}}
	walk(statements, z.noteAlias)
	walk(statements, func(node any) bool {
		z.note(node)
		return true
	})
	walk(statements, func(node any) bool { // only code that can run many times can make a string much longer
		switch node.(type) {
		case *ast.ForStatement, *ast.ForInStatement, *ast.ForOfStatement, *ast.WhileStatement, *ast.DoWhileStatement,
			*ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
			walk(node, z.noteJoin)
			return false
		}
		return true
	})
	syntaxtree.Walk(statements, func(node any) (any, bool) {
		how, found := z.uses[node]
		if !found {
			return nil, true
		}
		delete(z.uses, node)
		value, _ := node.(ast.Expression)
		return callOf(checkUseName, value, value, &ast.NumberLiteral{Value: int64(how), Idx: value.Idx0()}), true
	})
	return z.patterns
}

func (z *sizer) mark(value ast.Expression, how use) {
	switch value.(type) {
	case nil, *ast.SpreadElement, *ast.StringLiteral, *ast.ArrayLiteral:
	default:
		z.uses[value] = how
	}
}

// noteAlias recognises "const escape = encodeURIComponent" and "const { entries } = Object".
func (z *sizer) noteAlias(node any) bool {
	binding, ok := node.(*ast.Binding)
	if !ok {
		return true
	}
	owner, method := access(binding.Initializer)
	z.aliasIfSized(variableName(binding.Target), variableName(binding.Initializer), binding.Initializer)
	z.aliasIfSized(variableName(binding.Target), variableName(owner)+"."+method, binding.Initializer)
	if _, ok := binding.Target.(*ast.ObjectPattern); ok {
		for _, name := range namesIn(binding.Target) {
			member := &ast.DotExpression{Left: binding.Initializer, Identifier: ast.Identifier{Name: unistring.NewFromString(name)}}
			z.aliasIfSized(name, variableName(binding.Initializer)+"."+name, member)
		}
	}
	return true
}

func (z *sizer) aliasIfSized(alias, name string, original ast.Expression) {
	if _, sized := argumentUses[name]; sized && alias != "" {
		z.aliases[alias] = original
	}
}

func (z *sizer) note(node any) {
	switch node := node.(type) {
	case *ast.SpreadElement:
		z.mark(node.Expression, listed)
	case *ast.ObjectLiteral:
		for _, property := range node.Value {
			if spread, ok := property.(*ast.SpreadElement); ok {
				z.inner[spread] = true
			}
		}
	case *ast.ForInStatement:
		z.mark(node.Source, keyed)
	case *ast.Binding:
		if pattern, ok := node.Target.(*ast.ArrayPattern); ok && pattern.Rest != nil {
			z.mark(node.Initializer, listed)
		}
	case *ast.CallExpression:
		z.noteCall(node.Callee, node.ArgumentList)
	case *ast.NewExpression:
		z.noteCall(node.Callee, node.ArgumentList)
	case *ast.RegExpLiteral:
		own := appetiteOf(node.Pattern, node.Flags)
		z.patterns = appetite{z.patterns.unicode || own.unicode, z.patterns.repeatsGroup || own.repeatsGroup}
	}
	if spread, ok := node.(*ast.SpreadElement); ok && z.inner[spread] {
		z.mark(spread.Expression, keyed)
	}
	if variableName(node) == "RegExp" {
		z.patterns.repeatsGroup = true
	}
}

func (z *sizer) noteCall(callee ast.Expression, arguments []ast.Expression) {
	if original := z.aliases[variableName(callee)]; original != nil {
		callee = original
	}
	owner, method := access(unwrapOptional(callee))
	how, found := argumentUses[variableName(callee)]
	if !found {
		how, found = argumentUses[variableName(owner)+"."+method]
	}
	if !found {
		how, found = argumentUses["."+method]
	}
	switch {
	case found && how == keyed:
		for _, argument := range arguments {
			z.mark(argument, how)
		}
	case found && len(arguments) > 0 && (how != counted || len(arguments) == 1):
		z.mark(arguments[0], how)
	case method == "apply" && len(arguments) == 2:
		z.mark(arguments[1], listed)
	case method == "call" && len(arguments) > 0 && isArrayMethod(owner):
		z.mark(arguments[0], listed)
	}
}

// isArrayMethod recognises [].slice and Array.prototype.slice.
func isArrayMethod(node ast.Expression) bool {
	holder, _ := access(node)
	_, isList := holder.(*ast.ArrayLiteral)
	class, _ := access(holder)
	return isList || variableName(class) == "Array"
}

func (z *sizer) noteJoin(node any) bool {
	value, _ := node.(ast.Expression)
	if _, marked := z.uses[node]; !marked && !z.inner[node] && z.unknowns(value) > 1 {
		z.mark(value, joined)
	}
	return true
}

// unknowns counts the terms of a sum that may be strings of any length.
func (z *sizer) unknowns(value ast.Expression) (count int) {
	var terms []ast.Expression
	switch value := value.(type) {
	case *ast.NumberLiteral, *ast.StringLiteral, *ast.UnaryExpression:
	case *ast.BinaryExpression:
		switch value.Operator {
		case token.PLUS:
			terms = append(terms, value.Left, value.Right)
		case token.LOGICAL_OR, token.LOGICAL_AND, token.COALESCE:
			return 1
		}
	case *ast.AssignExpression:
		if value.Operator != token.PLUS {
			return 1
		}
		terms = append(terms, value.Left, value.Right)
	case *ast.TemplateLiteral:
		if terms = value.Expressions; value.Tag != nil {
			return 1
		}
	default:
		return 1
	}
	for _, term := range terms {
		z.inner[term] = true
		count += z.unknowns(term)
	}
	return count
}

// checkUse returns its first argument, unless that is too large for the use that the second names.
func (s *script) checkUse(call goja.FunctionCall) goja.Value {
	value := call.Argument(0)
	how := use(call.Argument(1).ToInteger())
	if text, ok := value.(goja.String); ok && text.Length() <= smallText || how == joined && !ok {
		return value
	}
	length := lengthOf(value)
	if goja.IsNumber(value) && (how == counted || how > 0) {
		length = clamp(value.ToFloat())
	} else if object, ok := value.(*goja.Object); ok && how == copied {
		length = clamp(orUndefined(object.Get("length")).ToFloat())
	}
	switch how {
	case joined:
		s.allocateText(float64(length))
	case listed, copied:
		s.allocateList(length)
	case counted:
		if goja.IsNumber(value) {
			s.allocateList(length)
		}
	case keyed:
		s.limitItems(length)
		s.allocate(length * matchObjectSize / 2)
	case escaped:
		if length > 0 {
			s.allocateText(float64(escapedLength(value.String())))
		}
	case searched:
		s.allocate(s.function.patterns.size(length))
	default:
		s.allocateText(float64(length * int(how)))
	}
	return value
}

func escapedLength(text string) (length int) {
	for _, c := range []byte(text) {
		if length++; c|0x20-'a' > 'z'-'a' && c-'0' > 9 && !strings.ContainsRune("-_.", rune(c)) {
			length += 2
		}
	}
	return length
}
