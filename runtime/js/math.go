package js

import (
	"math"
	"math/big"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/hookonce/hookonce/runtime/syntaxtree"
)

// Go's powers and logarithms can be off by several in the last place, so that 1.05 ** 10 differs from Node's, and log10(1000)
// falls short of 3. These work with more bits and round once.

// powerName is a global that no source can spell.
const powerName = "(power)"

// maxPowerBits bounds a power of BigInts, which cannot be interrupted.
const maxPowerBits = 1e6

var operatorPower = compileOnce("(base, exponent) => base ** exponent")

// routePowers turns each ** below root into a call of the global powerName.
func routePowers(root any) {
	syntaxtree.Walk(root, func(node any) (any, bool) {
		switch node := node.(type) {
		case *ast.VariableDeclaration: // a repeat of the function's vars
			return nil, false
		case *ast.AssignExpression:
			if node.Operator == token.EXPONENT && variableName(node.Left) != "" {
				node.Operator, node.Right = token.ASSIGN, &ast.BinaryExpression{Operator: token.EXPONENT, Left: node.Left, Right: node.Right}
			}
		case *ast.BinaryExpression:
			if node.Operator == token.EXPONENT {
				operands := []ast.Expression{node.Left, node.Right}
				routePowers(operands)
				return callOf(powerName, node, operands...), false
			}
		}
		return nil, true
	})
}

// power builds the function that stands in for **.
func (s *script) power() goja.Value {
	raise := s.refined(s.operator(operatorPower), exactPower)
	return s.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		if goja.IsBigInt(call.Argument(0)) && goja.IsBigInt(call.Argument(1)) {
			base, _ := call.Argument(0).Export().(*big.Int)
			exponent, _ := call.Argument(1).Export().(*big.Int)
			if times, _ := exponent.Float64(); times > 0 && float64(base.BitLen()-1)*times > maxPowerBits {
				s.throw("RangeError", "the BigInt would be longer than a million bits; take the remainder at each step instead")
			}
		}
		return raise(call)
	})
}

func (s *script) patchMath() {
	object := s.builtIn("Math")
	s.defineMethod(object, "pow", s.refined(object.Get("pow"), exactPower))
	for name, base := range map[string]float64{"log10": 10, "log2": 2} {
		s.defineMethod(object, name, s.refined(object.Get(name), func(x, _ float64) *big.Float {
			logarithm := exactLog(x)
			return logarithm.Quo(logarithm, exactLog(base))
		}))
	}
}

// refined leaves special values, BigInt and errors to goja's function, and works any ordinary result out again.
func (s *script) refined(rough goja.Value, exact func(x, y float64) *big.Float) func(goja.FunctionCall) goja.Value {
	return func(call goja.FunctionCall) goja.Value {
		result := s.call(rough, nil, call.Arguments...)
		if !goja.IsNumber(result) {
			return result
		}
		x, y, estimate := call.Argument(0).ToFloat(), call.Argument(1).ToFloat(), result.ToFloat()
		if estimate == 0 || math.IsNaN(estimate) || math.IsInf(estimate, 0) || x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
			return result
		}
		better, _ := exact(math.Abs(x), y).Float64()
		return s.vm.ToValue(math.Copysign(better, estimate))
	}
}

func wide(x float64) *big.Float { return new(big.Float).SetPrec(128).SetFloat64(x) }

func exactPower(x, y float64) *big.Float {
	if rough := math.Pow(x, y); y == 2 || x == math.Trunc(x) && y == math.Trunc(y) && y >= 0 && rough < 1<<53 {
		return big.NewFloat(rough) // the usual powers, which Go does not round twice
	}
	if y != math.Trunc(y) || math.Abs(y) > 1<<20 {
		logarithm := exactLog(x)
		return exactExp(logarithm.Mul(logarithm, wide(y)))
	}
	result, square := wide(1), wide(x)
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	if y < 0 {
		result.Quo(wide(1), result)
	}
	return result
}

// exactLog improves Go's logarithm by one step of Newton's method.
func exactLog(x float64) *big.Float {
	guess := wide(math.Log(x))
	step := wide(x)
	step.Quo(step, exactExp(guess)).Sub(step, wide(1))
	return guess.Add(guess, step)
}

// exactExp sums the series for a small fraction of x, and squares the result back up.
func exactExp(x *big.Float) *big.Float {
	const halvings, terms = 20, 10
	small, sum := new(big.Float).SetMantExp(x, -halvings), wide(1)
	for n := terms; n > 0; n-- {
		sum.Mul(sum, small).Quo(sum, wide(float64(n))).Add(sum, wide(1))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}
