package lua

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

const (
	spaces = " \t\n\v\f\r"
	// exactFrom is where IDs and Unix times begin. Lua's 14 digits would write different ones alike.
	exactFrom = 1e9
)

var smallNumbers = func() (numbers [1024]lua.LValue) {
	for i := range numbers {
		numbers[i] = lua.LNumber(i)
	}
	return numbers
}()

// boxNumber spares the allocation that makes a number a value, for counts and indexes.
func boxNumber(n float64) lua.LValue {
	if i := int(n); i > 0 && i < len(smallNumbers) && float64(i) == n {
		return smallNumbers[i]
	}
	return lua.LNumber(n)
}

// numberText writes a number as Lua does, except that a large one keeps every digit.
func numberText(n float64) string {
	switch size := math.Abs(n); {
	case math.IsNaN(n):
		return "nan"
	case math.IsInf(n, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(n)), "+")
	case size <= jsonscan.MaxExact && (size >= exactFrom || n == math.Trunc(n)):
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	text := strconv.FormatFloat(n, 'g', 14, 64)
	if math.Abs(n) >= exactFrom {
		if read, _ := strconv.ParseFloat(text, 64); read != n {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return text
}

// asText converts a string or a number, for text that may become a key.
func (s *script) asText(value lua.LValue) (text string, ok bool) {
	switch value := value.(type) {
	case lua.LString:
		return string(value), true
	case lua.LNumber:
		n := float64(value)
		if n == math.Trunc(n) && math.Abs(n) <= jsonscan.MaxExact && (n != 0 || !math.Signbit(n)) {
			return strconv.FormatInt(int64(n), 10), true
		}
		if math.IsNaN(n) || math.IsInf(n, 0) {
			s.wroteMissing = true
			return numberText(n), true
		}
		return s.host.Respell(numberText(n), value.String()), true
	}
	return "", false
}

// parseNumber reads text as C's strtod does. long reports a whole number that has lost digits.
func parseNumber(text string) (n float64, long, ok bool) {
	if n, ok := jsonscan.Decimal(text); ok {
		return n, false, true
	}
	text = strings.Trim(text, spaces)
	digits := strings.TrimLeft(text, "+-")
	whole := !strings.ContainsAny(digits, ".eE")
	if len(digits) > 2 && strings.EqualFold(digits[:2], "0x") {
		if whole = !strings.ContainsAny(digits, ".pP"); !strings.ContainsAny(digits, "pP") {
			text += "p0"
		}
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.Contains(text, "_") {
		return 0, false, false
	}
	return n, whole && math.Abs(n) > jsonscan.MaxExact && digits[0] <= '9', true
}

func (s *script) raiseLong(text string) {
	s.raise(fmt.Sprintf("%.40s has more digits than a number holds, so different IDs would become one; keep it as text", text))
}

// asNumber converts a number or a string.
func (s *script) asNumber(value lua.LValue) (n float64, ok bool) {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value), true
	case lua.LString:
		n, long, ok := parseNumber(string(value))
		if long {
			s.raiseLong(string(value))
		}
		return n, ok
	}
	return 0, false
}

func (s *script) toNumber(state *lua.LState) int {
	n, ok := 0.0, false
	if base := s.optionalInteger(2, 10); base == 10 {
		n, ok = s.asNumber(state.CheckAny(1))
	} else if base < 2 || base > 36 {
		state.ArgError(2, "base out of range")
	} else {
		n, ok = s.parseInBase(strings.Trim(s.text(1), spaces), base)
	}
	if !ok {
		return push(state, lua.LNil)
	}
	return push(state, boxNumber(n))
}

func (s *script) parseInBase(text string, base int) (n float64, ok bool) {
	if base == 16 && len(text) > 2 && strings.EqualFold(text[:2], "0x") {
		text = text[2:]
	}
	whole, err := strconv.ParseInt(text, base, 64)
	if errors.Is(err, strconv.ErrRange) || whole > jsonscan.MaxExact {
		s.raiseLong(text)
	}
	if whole < 0 {
		s.state.ArgError(1, "only base 10 has negative numbers")
	}
	return float64(whole), err == nil
}

func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) } // the conversion forbids a fused multiply

// power is exact for powers of ten, as C's is.
func power(a, b float64) float64 {
	if a == 10 && b == math.Trunc(b) && math.Abs(b) < 400 {
		n, _ := strconv.ParseFloat("1e"+strconv.Itoa(int(b)), 64) // out of range is infinite
		return n
	}
	return math.Pow(a, b)
}

// operators are arithmetic by the name of its metamethod. They serve strings, which the interpreter would read as Go
// does ("010" is 8), and the two operators whose results differ from C's.
var operators = map[string]func(a, b float64) float64{
	"__add": func(a, b float64) float64 { return a + b },
	"__sub": func(a, b float64) float64 { return a - b },
	"__mul": func(a, b float64) float64 { return a * b },
	"__div": func(a, b float64) float64 { return a / b },
	"__unm": func(a, _ float64) float64 { return -a },
	"__mod": modulo,
	"__pow": power,
}

func (s *script) operator(event string) lua.LGFunction {
	apply := operators[event]
	return func(state *lua.LState) int {
		var operands [2]float64
		for i := range min(state.GetTop(), 2) {
			var ok bool
			operand := state.Get(i + 1)
			if text, isText := operand.(lua.LString); isText && event == "__div" {
				operands[i], _, ok = parseNumber(string(text)) // nanoseconds may be scaled down
			} else {
				operands[i], ok = s.asNumber(operand)
			}
			if !ok {
				return push(state, s.callMetamethod(event, state.Get(1), state.Get(2), "perform arithmetic on", operand))
			}
		}
		return push(state, lua.LNumber(apply(operands[0], operands[1])))
	}
}

// callMetamethod lets a table do an operation that is not possible on the culprit.
func (s *script) callMetamethod(event string, a, b lua.LValue, action string, culprit lua.LValue) lua.LValue {
	for _, operand := range []lua.LValue{a, b} {
		if method := s.state.GetMetaField(operand, event); method != lua.LNil && operand.Type() == lua.LTTable {
			return s.call(method, a, b)
		}
	}
	s.raise("attempt to " + action + " a " + culprit.Type().String() + " value")
	return nil
}

func (s *script) loopBound(state *lua.LState) int {
	n, ok := s.asNumber(state.Get(1))
	if !ok {
		s.raise("the start, limit and step of a for loop must be numbers")
	}
	return push(state, lua.LNumber(n))
}

func (s *script) wholeAndFraction(state *lua.LState) int {
	whole, fraction := math.Modf(s.number(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return push(state, lua.LNumber(whole)) + push(state, lua.LNumber(fraction))
}

func log10(n float64) float64 {
	logarithm := math.Log10(n)
	if whole := math.Round(logarithm); power(10, whole) == n {
		return whole // Go's is just under 3 for 1000
	}
	return logarithm
}

func (s *script) mathLibrary() *lua.LTable {
	const names = `abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp ldexp log max min rad sin sinh sqrt
		tan tanh`
	library := s.standard(lua.OpenMath, names)
	for name := range strings.FieldsSeq(names) {
		before(library, name, func(state *lua.LState) {
			for i := 1; i <= state.GetTop(); i++ {
				if state.Get(i).Type() == lua.LTString {
					state.Replace(i, lua.LNumber(s.number(i)))
				}
			}
		})
	}
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	library.RawSetString("mod", library.RawGetString("fmod"))
	return s.state.SetFuncs(library, map[string]lua.LGFunction{
		"log10":      func(state *lua.LState) int { return push(state, lua.LNumber(log10(s.number(1)))) },
		"pow":        func(state *lua.LState) int { return push(state, lua.LNumber(power(s.number(1), s.number(2)))) },
		"modf":       s.wholeAndFraction,
		"random":     s.random,
		"randomseed": func(*lua.LState) int { return 0 },
	})
}

func (s *script) random(state *lua.LState) int {
	number := s.host.Random()
	if count := state.GetTop(); count > 0 {
		low, high := 1.0, math.Trunc(s.number(count))
		if count > 1 {
			low = math.Trunc(s.number(1))
		}
		if low > high {
			state.ArgError(count, "interval is empty")
		}
		number = low + math.Floor(number*(high-low+1))
	}
	return push(state, lua.LNumber(number))
}
