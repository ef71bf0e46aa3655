package lua

import (
	"fmt"
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

const howToWrite = "a function here is plain statements that run from the top, such as r:Dedupe(r.RequestJSON.id)"

// entryPoints are what other products call a function that they run for you.
var entryPoints = []string{"transform", "handler", "handle", "main", "run", "filter"}

// advice is for names that people bring from elsewhere.
var advice = map[string]string{
	"json":         `write local json = require("json") first`,
	"cjson":        `use require("json")`,
	"crypto":       `write local crypto = require("crypto") first`,
	"http":         `write local http = require("http") first`,
	"ngx":          "the request is r, as in r.RequestBody",
	"request":      "the request is r, as in r.RequestBody",
	"redis":        `keys are in require("kv:NAME")`,
	"console":      "use print",
	"io":           "a function reaches no file; use print for output",
	"null":         "use nil",
	"table.unpack": "Lua 5.1 calls it unpack",
	"table.pack":   "write {...}",
	"os.getenv":    "put the variable in the route's config, and read it with cfg:GetValue",
	"os.clock":     "use os.time",
}

// library is an interpreter that is only looked into.
var library = sync.OnceValue(newScript)

// linter finds what would fail, or do nothing, only once requests arrive. It takes no account of scopes: a name that the
// script defines anywhere is known everywhere.
type linter struct {
	*function
	defined map[string]bool // variables, and fields as in "string.trim"
	read    map[string]bool
	targets map[ast.Expr]bool // of assignments and definitions
}

// lint refuses a function that can do nothing, and records warnings for any other.
func (f *function) lint(chunk []ast.Stmt) error {
	l := linter{f, map[string]bool{}, map[string]bool{}, map[ast.Expr]bool{}}
	walk(chunk, l.noteNames)
	if len(chunk) == 0 { // refusing it would keep a function running after its owner had commented it out
		l.warn(0, "this script is empty, so every request passes")
	} else if !acts(chunk) {
		return &runtime.CompileError{File: f.name, Message: "this script does nothing, so every request would pass; " + howToWrite}
	}
	for _, statement := range chunk {
		if name := functionName(statement); slices.Contains(entryPoints, name) && !l.read[name] {
			l.warn(statement.Line(), name+" is never called; "+howToWrite)
		}
	}
	walk(chunk, l.checkName)
	return nil
}

func walk(root any, visit func(node any) (descend bool)) {
	syntaxtree.Walk(root, func(node any) (any, bool) { return nil, visit(node) })
}

// acts reports whether anything but require is called outside a function, or the script plainly means to pass everything.
func acts(chunk []ast.Stmt) (found bool) {
	if exit, ok := chunk[0].(*ast.ReturnStmt); ok && len(exit.Exprs) == 0 {
		return true
	}
	walk(chunk, func(node any) bool {
		switch node := node.(type) {
		case *ast.FuncCallExpr:
			found = found || pathOf(node.Func) != "require"
		case *ast.WhileStmt, *ast.RepeatStmt:
			found = true
		case *ast.AttrGetExpr: // reading a field of what is missing fails
			_, nested := node.Object.(*ast.AttrGetExpr)
			found = found || nested && !returnsValue(chunk)
		case *ast.FunctionExpr:
			return false
		}
		return true
	})
	return found
}

func returnsValue(chunk []ast.Stmt) bool {
	exit, ok := chunk[len(chunk)-1].(*ast.ReturnStmt)
	return ok && len(exit.Exprs) > 0
}

// pathOf writes a variable or a field of one, and returns "" for anything else.
func pathOf(node any) string {
	switch node := node.(type) {
	case *ast.IdentExpr:
		return node.Value
	case *ast.AttrGetExpr:
		owner, isVariable := node.Object.(*ast.IdentExpr)
		if key, isName := node.Key.(*ast.StringExpr); isVariable && isName {
			return owner.Value + "." + key.Value
		}
	}
	return ""
}

func functionName(statement ast.Stmt) string {
	switch statement := statement.(type) {
	case *ast.FuncDefStmt:
		return pathOf(statement.Name.Func)
	case *ast.LocalAssignStmt:
		if len(statement.Exprs) == 1 {
			if _, ok := statement.Exprs[0].(*ast.FunctionExpr); ok {
				return statement.Names[0]
			}
		}
	}
	return ""
}

func (l linter) noteNames(node any) bool {
	var names []string
	var targets []ast.Expr
	switch node := node.(type) {
	case *ast.LocalAssignStmt:
		names = node.Names
	case *ast.GenericForStmt:
		names = node.Names
	case *ast.NumberForStmt:
		names = []string{node.Name}
	case *ast.ParList:
		names = append([]string{"self", "arg"}, node.Names...)
	case *ast.AssignStmt:
		targets = node.Lhs
	case *ast.FuncName:
		targets = []ast.Expr{node.Func}
	case *ast.IdentExpr:
		l.read[node.Value] = l.read[node.Value] || !l.targets[node]
	}
	for _, target := range targets {
		l.targets[target], names = true, append(names, pathOf(target))
	}
	for _, name := range names {
		l.defined[name] = true
	}
	return true
}

func (l linter) checkName(node any) bool {
	switch node := node.(type) {
	case *ast.IdentExpr:
		if name := node.Value; !l.defined[name] && !l.defined["_G."+name] && !isGlobal(name) {
			l.warnOfName(node, name, "it reads as nil")
		}
	case *ast.AttrGetExpr:
		if key, ok := node.Key.(*ast.StringExpr); ok {
			l.checkMember(node, pathOf(node.Object), key.Value)
		}
	case *ast.FuncCallExpr:
		l.checkMember(node, pathOf(node.Receiver), node.Method)
		if len(node.Args) == 1 && pathOf(node.Func) == "require" {
			if name, ok := node.Args[0].(*ast.StringExpr); ok && library().shared.libraries[name.Value] == nil {
				if _, _, err := runtime.Require(name.Value); err != nil {
					l.warn(node.Line(), err.Error())
				}
			}
		}
	}
	return true
}

func holds(meta *lua.LTable, name string) bool { return membersOf(meta).RawGetString(name) != lua.LNil }

func isGlobal(name string) bool {
	shared := &library().shared
	return name == "_G" || holds(shared.globals, name) || name != "json" && shared.libraries[name] != nil
}

func (l linter) checkMember(at ast.Expr, owner, name string) {
	if l.defined[owner] || l.defined[owner+"."+name] {
		return
	}
	api, meta := map[string]*runtime.Module{"r": runtime.Request, "cfg": runtime.Config}[owner], library().shared.libraries[owner]
	if api != nil && api.Member(name) == nil || meta != nil && !holds(meta, name) {
		l.warnOfName(at, owner+"."+name, "check its spelling")
	}
}

func (l linter) warnOfName(at ast.Expr, name, otherwise string) {
	if special := advice[name]; special != "" {
		otherwise = special
	}
	l.warn(at.Line(), fmt.Sprintf("%s does not exist; %s", name, otherwise))
}

// warn reports each fault once.
func (l linter) warn(line int, message string) {
	if !slices.ContainsFunc(l.warnings, func(w *runtime.CompileError) bool { return w.Message == message }) {
		l.warnings = append(l.warnings, &runtime.CompileError{File: l.name, Line: line, Message: message})
	}
}
