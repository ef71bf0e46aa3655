package lua

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// A library function is three lookups away from a run's globals, and math.floor is seven and a call. Where a script cannot
// change what such a name means, it is compiled as a variable of an enclosing function, which all runs share.

// compileBound returns a function whose upvalues are to be the globals of the same names.
func compileBound(chunk []ast.Stmt, name string) (*lua.FunctionProto, error) {
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: usesVarargs(chunk)}, Stmts: chunk}
	outer, err := lua.Compile([]ast.Stmt{
		&ast.LocalAssignStmt{Names: fixedGlobals(chunk)},
		&ast.ReturnStmt{Exprs: []ast.Expr{main}},
	}, name)
	if err != nil {
		return nil, err
	}
	passNamesAsValues(outer)
	return outer.FunctionPrototypes[0], nil
}

// usesVarargs looks outside functions. Without "...", a run need not start by building the table arg.
func usesVarargs(chunk []ast.Stmt) (found bool) {
	walk(chunk, func(node any) bool {
		_, isVarargs := node.(*ast.Comma3Expr)
		_, isFunction := node.(*ast.FunctionExpr)
		found = found || isVarargs
		return !isFunction
	})
	return found
}

// fixedGlobals lists the built-in names that a script uses and cannot change. Like the linter, it takes no account of scopes.
func fixedGlobals(chunk []ast.Stmt) []string {
	var (
		used     = map[string]bool{}
		assigned = map[string]bool{}
		held     = map[string]bool{} // the script may get the value itself, or assign to a field of it
		passive  = map[ast.Expr]bool{}
		targets  = map[ast.Expr]bool{}
		anyName  bool // may be given to require
	)
	walk(chunk, func(node any) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				targets[target] = true
			}
		case *ast.FuncName:
			targets[node.Func] = true
		case *ast.AttrGetExpr:
			passive[node.Object] = !targets[node]
		case *ast.FuncCallExpr:
			if pathOf(node.Func) == "require" && len(node.Args) > 0 {
				if name, ok := node.Args[0].(*ast.StringExpr); ok {
					passive[node.Func], held[name.Value] = true, true
				}
			}
		case *ast.IdentExpr:
			name := node.Value
			used[name], assigned[name], held[name] = true, assigned[name] || targets[node], held[name] || !passive[node]
			anyName = anyName || name == "require" && !passive[node]
		}
		return true
	})
	return slices.DeleteFunc(slices.Sorted(maps.Keys(used)), func(name string) bool {
		isHidden, isLibrary := name[0] == '(', library().shared.libraries[name] != nil
		return !isGlobal(name) || assigned[name] || used["_G"] && !isHidden || isLibrary && (held[name] || anyName)
	})
}

// passNamesAsValues replaces the instructions for a.b with those for a[b], which mean the same. The former copy the name
// to the heap whenever they call a metamethod.
func passNamesAsValues(proto *lua.FunctionProto) {
	const operands = 26 // bits
	for i, instruction := range proto.Code {
		switch int(instruction >> operands) {
		case lua.OP_GETTABLEKS:
			proto.Code[i] = uint32(lua.OP_GETTABLE)<<operands | instruction&(1<<operands-1)
		case lua.OP_SETTABLEKS:
			proto.Code[i] = uint32(lua.OP_SETTABLE)<<operands | instruction&(1<<operands-1)
		}
	}
	for _, inner := range proto.FunctionPrototypes {
		passNamesAsValues(inner)
	}
}

// bind makes the function that each run calls.
func (s *script) bind(proto *lua.FunctionProto) *lua.LFunction {
	main := s.state.NewFunctionFromProto(proto)
	for i, name := range proto.DbgUpvalues {
		value := membersOf(s.shared.globals).RawGetString(name)
		if meta := s.shared.libraries[name]; meta != nil {
			value = membersOf(meta)
		}
		main.Upvalues[i] = new(lua.Upvalue)
		main.Upvalues[i].SetValue(value)
	}
	return main
}
