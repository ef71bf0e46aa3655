package lua

import (
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

// Globals that no source can spell.
const (
	concatenateName = "(..)"
	moduloName      = "(%)"
	powerName       = "(^)"
	boundName       = "(for)"
	lengthName      = "(#)"
	noteGapName     = "(list)"
	recordName      = "(record)"
)

// maxRecordFields keeps the call that stands for a constructor well within a function's 200 registers.
const maxRecordFields = 48

// rewriter replaces the syntax that the interpreter would run differently from Lua, or without a limit.
type rewriter struct {
	names   map[string]bool // the script's strings and the fields that it names
	records bool            // constructors with only constant keys are to make lazy tables
}

func rewrite(chunk []ast.Stmt, records bool) {
	r := rewriter{map[string]bool{}, records}
	walk(chunk, func(node any) bool {
		if name, ok := node.(*ast.StringExpr); ok {
			r.names[name.Value] = true
		}
		return true
	})
	syntaxtree.Walk(chunk, r.visit)
	walk(chunk, func(node any) bool {
		// Given p = (f(p)), where p is the last parameter, the interpreter overwrites p before it reads it. One variable
		// takes one value without the brackets too.
		if assignment, ok := node.(*ast.AssignStmt); ok {
			if call, ok := assignment.Rhs[0].(*ast.FuncCallExpr); ok {
				call.AdjustRet = false
			}
		}
		return true
	})
}

func (r rewriter) visit(node any) (replacement any, descend bool) {
	switch node := node.(type) {
	case *ast.NumberExpr:
		if digits := strings.TrimLeft(node.Value, "0"); digits != "" && digits[0] >= '1' && digits[0] <= '9' {
			node.Value = digits // not octal
		}
	case *ast.StringConcatOpExpr:
		operands := []ast.Expr{node.Lhs, node.Rhs}
		for link, ok := node.Rhs.(*ast.StringConcatOpExpr); ok; link, ok = link.Rhs.(*ast.StringConcatOpExpr) {
			operands = append(operands[:len(operands)-1], link.Lhs, link.Rhs)
		}
		return r.asCall(node, concatenateName, operands...)
	case *ast.ArithmeticOpExpr:
		if name := map[string]string{"%": moduloName, "^": powerName}[node.Operator]; name != "" {
			return r.asCall(node, name, node.Lhs, node.Rhs)
		}
	case *ast.UnaryLenOpExpr:
		if r.names["__len"] { // which Lua 5.1 ignores
			return r.asCall(node, lengthName, node.Expr)
		}
	case *ast.NumberForStmt:
		for _, bound := range []*ast.Expr{&node.Init, &node.Limit, &node.Step} {
			switch (*bound).(type) {
			case nil, *ast.NumberExpr, *ast.UnaryLenOpExpr:
			default: // it may be a string
				*bound = hiddenCall(*bound, boundName, *bound)
			}
		}
	case *ast.TableExpr:
		if arguments, ok := keysAndValues(node); ok && r.records {
			return r.asCall(node, recordName, arguments...)
		}
		return r.table(node), true
	case *ast.AssignStmt:
		if len(node.Lhs) > 1 || len(node.Rhs) > 1 {
			block := assignTogether(node)
			syntaxtree.Walk(block.Stmts, r.visit)
			return block, false
		}
	}
	return nil, true
}

// asCall is visit's result for an operator that becomes a call.
func (r rewriter) asCall(operator ast.Expr, name string, operands ...ast.Expr) (replacement any, descend bool) {
	syntaxtree.Walk(operands, r.visit)
	return hiddenCall(operator, name, operands...), false
}

// placed gives a new node the lines of an old one.
func placed[T ast.PositionHolder](node T, at ast.PositionHolder) T {
	node.SetLine(at.Line())
	node.SetLastLine(at.LastLine())
	return node
}

// single keeps only the first value of a call or of "...".
func single(value ast.Expr) ast.Expr {
	switch value := value.(type) {
	case *ast.FuncCallExpr:
		value.AdjustRet = true
	case *ast.Comma3Expr:
		value.AdjustRet = true
	}
	return value
}

func hiddenCall(at ast.Expr, name string, arguments ...ast.Expr) ast.Expr {
	if len(arguments) > 0 {
		single(arguments[len(arguments)-1])
	}
	return placed(&ast.FuncCallExpr{Func: placed(&ast.IdentExpr{Value: name}, at), Args: arguments, AdjustRet: true}, at)
}

// keysAndValues returns those of a constructor in turn, if it has only a few fields and all have constant keys.
func keysAndValues(table *ast.TableExpr) (arguments []ast.Expr, ok bool) {
	for _, field := range table.Fields {
		switch field.Key.(type) {
		case *ast.StringExpr, *ast.NumberExpr:
			arguments = append(arguments, field.Key, field.Value)
		default:
			return nil, false
		}
	}
	return arguments, len(table.Fields) <= maxRecordFields
}

// table mends constructors that mix items and named fields, and has those noted that may end in nil.
func (r rewriter) table(table *ast.TableExpr) (replacement any) {
	var named, items []*ast.Field
	for i, field := range table.Fields {
		if field.Key != nil || i < len(table.Fields)-1 {
			single(field.Value)
		}
		if field.Key != nil {
			named = append(named, field)
		} else {
			items = append(items, field)
		}
	}
	if len(items) >= lua.FieldsPerFlush { // a named field after a full batch of items would overwrite the first
		table.Fields = slices.Concat(named, items)
	}
	if !r.names["concat"] || len(items) < 2 {
		return nil
	}
	switch last := items[len(items)-1].Value.(type) {
	case ast.ConstExpr, *ast.Comma3Expr:
		return nil
	case *ast.FuncCallExpr:
		if pathOf(last.Func) == "unpack" { // which may rightly give nothing
			return nil
		}
	}
	return hiddenCall(table, noteGapName, table, placed(&ast.NumberExpr{Value: strconv.Itoa(len(items))}, table))
}

// assignTogether reads everything that a, b = b, a needs before it assigns anything, which the interpreter does not.
func assignTogether(assignment *ast.AssignStmt) *ast.DoBlockStmt {
	targets, values := placed(&ast.LocalAssignStmt{}, assignment), placed(&ast.LocalAssignStmt{Exprs: assignment.Rhs}, assignment)
	declare := func(in *ast.LocalAssignStmt) ast.Expr {
		name := "(" + strconv.Itoa(len(targets.Names)+len(values.Names)) + ")"
		in.Names = append(in.Names, name)
		return placed(&ast.IdentExpr{Value: name}, assignment)
	}
	var steps []ast.Stmt
	for _, target := range assignment.Lhs {
		if member, ok := target.(*ast.AttrGetExpr); ok {
			targets.Exprs = append(targets.Exprs, single(member.Object), single(member.Key))
			member.Object, member.Key = declare(targets), declare(targets)
		}
		steps = append(steps, placed(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{declare(values)}}, assignment))
	}
	if steps = append(steps, values); len(targets.Names) > 0 {
		steps = append(steps, targets)
	}
	slices.Reverse(steps) // Lua assigns from the right
	return placed(&ast.DoBlockStmt{Stmts: steps}, assignment)
}
