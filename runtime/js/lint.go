package js

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"github.com/hookonce/hookonce/runtime"
)

// entryPoints are what other products call a function that they run for you.
var entryPoints = []string{"transform", "handler", "handle", "main", "run", "filter"}

// linter finds what would fail, or do nothing, only once requests arrive.
type linter struct {
	*function
	file *file.File
	own  ownNames
}

// lint refuses a function that can do nothing, and records warnings for any other.
func (f *function) lint(program *ast.Program, statements []ast.Statement) error {
	l := linter{f, program.File, ownNamesOf(program)}
	effect := effectOf(statements, l.own)
	if effect.isNone() && f.isBlank() {
		f.warnings = append(f.warnings, &runtime.CompileError{File: f.name, Message: "this script is empty, so every request passes"})
		return nil
	}
	if effect.isNone() {
		return &runtime.CompileError{File: f.name, Message: "this script does nothing, so every request would pass; " + howToWrite}
	}
	for _, name := range entryPoints {
		if definition := effect.uncalled[name]; isFunction(definition) {
			l.warn(definition, name+" is never called; "+howToWrite)
		}
	}
	walkOwn(statements, l.checkReturn)
	walk(statements, l.checkName)
	slices.SortStableFunc(f.warnings, func(a, b *runtime.CompileError) int { return cmp.Compare(a.Line, b.Line) })
	return nil
}

// isBlank reports whether the source is only comments and bare values, such as "use strict". That is allowed: refusing it
// would keep a function running after its owner had commented it out.
func (f *function) isBlank() bool {
	tree, err := goja.Parse(f.name, f.source, noSourceMaps...)
	return err == nil && !slices.ContainsFunc(tree.Body, func(statement ast.Statement) bool {
		if bare, ok := statement.(*ast.ExpressionStatement); ok {
			switch bare.Expression.(type) {
			case *ast.StringLiteral, *ast.NumberLiteral:
				return false
			}
		}
		return true
	})
}

// warn reports each fault once, and only in the function's own source: a library may test for its surroundings.
func (l linter) warn(node ast.Node, message string) {
	at := l.file.Position(int(node.Idx0()) - l.file.Base())
	known := slices.ContainsFunc(l.warnings, func(w *runtime.CompileError) bool { return w.Message == message })
	if !known && (!l.bundled || path.Base(at.Filename) == entryName) {
		l.warnings = append(l.warnings, &runtime.CompileError{File: l.name, Line: at.Line, Message: message})
	}
}

func (l linter) checkReturn(node any) {
	if exit, ok := node.(*ast.ReturnStatement); ok {
		switch exit.Argument.(type) {
		case *ast.ObjectLiteral, *ast.ArrayLiteral:
			l.warn(exit, "what a function returns is ignored; change the event with r.setBody, or stop it with r.stopForwarding")
		}
	}
}

func (l linter) checkName(visited any) bool {
	node, _ := visited.(ast.Node)
	if name := variableName(node); l.own.lacks(name) {
		l.warn(node, notDefined(name))
	}
	if name := required(node); name != "" && !l.own["require"] {
		if _, err := findModule(name); err != nil {
			l.warn(node, err.Error())
		}
	}
	if owner, name := access(node); name != "" && !l.own[variableName(owner)] {
		if api := hostGlobals[variableName(owner)]; api != nil && !hasMember(api, name) && !isInherited(name) {
			l.warn(node, fmt.Sprintf("%s.%s does not exist; %s", api.Name, name, memberAdvice(api, name)))
		}
	}
	return true
}

func isInherited(name string) bool { return name == "hasOwnProperty" || name == "toString" }
