package js

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

// outline is what a function's code uses. It is read from the syntax tree, so comments and other text do not count.
type outline struct {
	names         map[string]bool          // of variables and properties
	computedCalls []*ast.BracketExpression // of methods whose names are worked out as it runs
	declared      []string                 // the functions that are declared by name
	listsKeys     bool                     // which is slower on a lazy array than building it at once
	shapesObjects bool                     // it may give a parsed object a symbol, a private field or a property that is not ordinary, or lock it
	needsBundler  bool                     // it requires a file, or has syntax that goja lacks
}

// walk visits every node below root once, and goes on below those for which visit returns true.
func walk(root any, visit func(node any) bool) {
	syntaxtree.Walk(root, func(node any) (any, bool) {
		_, isRepeat := node.(*ast.VariableDeclaration) // a function's list of the vars in its body
		return nil, !isRepeat && visit(node)
	})
}

// walkOwn is walk that stays out of inner functions.
func walkOwn(root any, visit func(node any)) {
	walk(root, func(node any) bool {
		visit(node)
		return !isFunction(node)
	})
}

func isFunction(node any) bool {
	switch node.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
		return true
	}
	return false
}

func outlineOf(program *ast.Program) *outline {
	o := &outline{names: map[string]bool{}}
	walk(program.Body, func(node any) bool {
		o.note(node)
		return true
	})
	o.shapesObjects = shapesObjects(program) || o.evaluates()
	return o
}

// shapers do to their first argument what cannot be done to a view.
var shapers = []string{"freeze", "seal", "preventExtensions", "defineProperty", "defineProperties", "setPrototypeOf"}

// shapingNames lead to other ways of doing so.
var shapingNames = []string{"Reflect", "Symbol", "getOwnPropertySymbols", "__defineGetter__", "__defineSetter__"}

func shapesObjects(program *ast.Program) (found bool) {
	harmless := map[any]bool{} // Object.freeze of a literal, and an Object whose member is named on the spot
	walk(program.Body, func(node any) bool {
		owner, name := access(node)
		harmless[owner] = harmless[owner] || name != "" && variableName(owner) == "Object"
		switch node := node.(type) {
		case *ast.CallExpression:
			harmless[node.Callee] = len(node.ArgumentList) > 0 && isLiteral(node.ArgumentList[0])
		case *ast.PropertyKeyed:
			name = stringIn(node.Key)
		case *ast.PrivateIdentifier:
			found = true
		case *ast.BinaryExpression:
			harmless[node.Right] = variableName(node.Right) == "Object" && (node.Operator == token.INSTANCEOF || node.Comparison)
		}
		name = cmp.Or(name, variableName(node))
		found = found || slices.Contains(shapingNames, name) || !harmless[node] && (name == "Object" || slices.Contains(shapers, name))
		return !found
	})
	return found
}

func isLiteral(node ast.Expression) bool {
	switch node.(type) {
	case *ast.ObjectLiteral, *ast.ArrayLiteral:
		return true
	}
	return false
}

func (o *outline) note(node any) {
	if name := variableName(node); name != "" {
		o.names[name] = true
	}
	if owner, name := access(node); name != "" {
		o.names[name] = true
		o.listsKeys = o.listsKeys || variableName(owner) == "Object" && slices.Contains([]string{"keys", "values", "entries"}, name)
	}
	switch node := node.(type) {
	case *ast.PropertyKeyed:
		o.names[stringIn(node.Key)] = true
	case *ast.FunctionDeclaration:
		o.declared = append(o.declared, variableName(node.Function.Name))
	case *ast.ForInStatement:
		o.listsKeys = true
	case *ast.FunctionLiteral:
		o.needsBundler = o.needsBundler || node.Async && node.Generator
	case *ast.CallExpression:
		if computed, ok := unwrapOptional(node.Callee).(*ast.BracketExpression); ok && stringIn(computed.Member) == "" {
			o.computedCalls = append(o.computedCalls, computed)
		}
		o.needsBundler = o.needsBundler || isPath(required(node))
	}
}

// evaluates reports whether the code can make more code from text, which may have any name.
func (o *outline) evaluates() bool { return o.names["eval"] || o.names["Function"] }

// uses reports whether the code may have any of the names.
func (o *outline) uses(names ...string) bool {
	return o.evaluates() || slices.ContainsFunc(names, func(name string) bool { return o.names[name] })
}

// namesPrefix reports whether the code has a name that starts with the prefix.
func (o *outline) namesPrefix(prefix string) bool {
	for name := range o.names {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func unwrapOptional(node any) any {
	if optional, ok := node.(*ast.Optional); ok {
		return optional.Expression
	}
	return node
}

// variableName returns the name of a variable, or "" for any other node.
func variableName(node any) string {
	switch node := unwrapOptional(node).(type) {
	case *ast.Identifier:
		return node.Name.String()
	case *ast.PropertyShort:
		return node.Name.Name.String()
	}
	return ""
}

// access splits a.b or a["b"]. The name is empty for any other node.
func access(node any) (owner ast.Expression, name string) {
	switch node := node.(type) {
	case *ast.DotExpression:
		return node.Left, node.Identifier.Name.String()
	case *ast.BracketExpression:
		return node.Left, stringIn(node.Member)
	}
	return nil, ""
}

// stringIn returns the text of a plain string, or "".
func stringIn(node ast.Expression) string {
	switch node := node.(type) {
	case *ast.StringLiteral:
		return node.Value.String()
	case *ast.TemplateLiteral:
		if node.Tag == nil && len(node.Elements) == 1 {
			return node.Elements[0].Parsed.String()
		}
	}
	return ""
}

// required returns NAME for require("NAME"), or "".
func required(node any) string {
	if call, ok := node.(*ast.CallExpression); ok && variableName(call.Callee) == "require" && len(call.ArgumentList) == 1 {
		return stringIn(call.ArgumentList[0])
	}
	return ""
}

func isPath(module string) bool {
	return strings.HasPrefix(module, ".") || strings.HasPrefix(module, "/")
}

// awaits reports whether the statements wait for a promise outside any inner function.
func awaits(statements []ast.Statement) (found bool) {
	walkOwn(statements, func(node any) {
		switch node := node.(type) {
		case *ast.AwaitExpression:
			found = true
		case *ast.ForOfStatement:
			found = found || node.Await
		}
	})
	return found
}

// statementsOf returns the body of the wrapper around a function's source, unless a stray bracket has closed it early.
func statementsOf(program *ast.Program) ([]ast.Statement, bool) {
	if statement, ok := program.Body[0].(*ast.ExpressionStatement); ok && len(program.Body) == 1 {
		if wrapper, ok := statement.Expression.(*ast.FunctionLiteral); ok {
			return wrapper.Body.List, true
		}
	}
	return nil, false
}

// assigned returns what an expression such as "a = b" writes to, and the value.
func assigned(node any) (target, value ast.Expression) {
	if assignment, ok := node.(*ast.AssignExpression); ok && assignment.Operator == token.ASSIGN {
		return assignment.Left, assignment.Right
	}
	return nil, nil
}
