package lua

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

var (
	longDigits = regexp.MustCompile(`^-?\d{16,1000}$`)
	quoter     = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)
)

// directive is what follows a % in a format.
type directive struct {
	flags            string
	width, precision int // the precision is -1 if there is none
	verb             byte
}

func (s *script) format(state *lua.LState) int {
	rest := s.text(1)
	out := s.builderFor(2*len(rest) + 16)
	for argument := 2; ; {
		plain, tail, found := strings.Cut(rest, "%")
		if out.add(plain); !found {
			return push(state, out.result())
		}
		if rest, found = strings.CutPrefix(tail, "%"); found {
			out.add("%")
			continue
		}
		var d directive
		if d, rest, found = cutDirective(rest); !found {
			s.raise("invalid format (a % is unfinished, or its width or precision is over 99)")
		}
		out.add(s.formatOne(d, argument))
		argument++
	}
}

// cutDirective reads up to five flags, two digits of width and two of precision, and a verb.
func cutDirective(format string) (d directive, rest string, ok bool) {
	const flags = "-+ #0"
	count := 0
	for count < min(len(format), 5) && strings.IndexByte(flags, format[count]) >= 0 {
		count++
	}
	d.flags, d.precision = format[:count], -1
	if d.width, rest = cutTwoDigits(format[count:]); strings.HasPrefix(rest, ".") {
		d.precision, rest = cutTwoDigits(rest[1:])
	}
	if rest == "" || strings.IndexByte(flags+".123456789", rest[0]) >= 0 {
		return d, "", false
	}
	d.verb = rest[0]
	return d, rest[1:], true
}

func cutTwoDigits(text string) (n int, rest string) {
	for i := 0; i < 2 && text != "" && text[0]-'0' <= 9; i++ {
		n, text = 10*n+int(text[0]-'0'), text[1:]
	}
	return n, text
}

func (s *script) formatOne(d directive, argument int) string {
	switch d.verb {
	case 's':
		text := s.text(argument)
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		return d.pad(text)
	case 'q':
		text := s.text(argument)
		s.allocate(len(text) + 3*strings.Count(text, "\x00"))
		return `"` + quoter.Replace(text) + `"`
	case 'c':
		return d.pad(string([]byte{byte(s.integer(argument))}))
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return s.formatWhole(d, argument)
	case 'e', 'E', 'f', 'g', 'G':
		return s.formatFraction(d, argument)
	}
	s.raise(fmt.Sprintf("invalid option '%%%c' to 'format'", d.verb))
	return ""
}

func (d directive) pad(text string) string {
	if len(text) >= d.width {
		return text
	}
	padding := strings.Repeat(" ", d.width-len(text))
	if strings.Contains(d.flags, "-") {
		return text + padding
	}
	return padding + text
}

// print is for the numbers that Go and C write alike.
func (d directive) print(number any) string {
	format := "%" + d.flags
	if d.width > 0 {
		format += strconv.Itoa(d.width)
	}
	if d.precision >= 0 {
		format += "." + strconv.Itoa(d.precision)
	}
	return fmt.Sprintf(format+string(d.verb), number)
}

// longArgument returns an argument that is the digits of a long ID, or nil.
func (s *script) longArgument(argument int) (long *big.Int) {
	if text, ok := s.state.Get(argument).(lua.LString); ok && longDigits.MatchString(string(text)) {
		long, _ = new(big.Int).SetString(string(text), 10)
	}
	return long
}

func (s *script) formatWhole(d directive, argument int) string {
	signed := d.verb == 'd' || d.verb == 'i'
	if signed || d.verb == 'u' {
		d.verb = 'd'
	}
	if long := s.longArgument(argument); long != nil {
		return d.print(long)
	}
	n := s.number(argument)
	if !(math.Abs(n) < math.MaxInt64) {
		s.state.ArgError(argument, numberText(n)+" cannot be written as a whole number")
	}
	if signed && d.flags == "" && d.precision < 0 {
		return d.pad(strconv.FormatInt(int64(n), 10))
	}
	if signed {
		return d.print(int64(n))
	}
	if d.flags = strings.NewReplacer("+", "", " ", "").Replace(d.flags); int64(n) == 0 {
		d.flags = strings.ReplaceAll(d.flags, "#", "")
	}
	if strings.Contains(d.flags, "#") && d.verb != 'o' && strings.Contains(d.flags, "0") && !strings.Contains(d.flags, "-") && d.precision < 0 {
		d.width -= len("0x") // Go does not count it among the zeros
	}
	return d.print(uint64(int64(n)))
}

func (s *script) formatFraction(d directive, argument int) string {
	if long := s.longArgument(argument); long != nil && d.verb == 'f' {
		return d.print(new(big.Float).SetInt(long))
	}
	n := s.number(argument)
	if math.IsNaN(n) || math.IsInf(n, 0) {
		s.wroteMissing = true
		return d.pad(numberText(n))
	}
	if d.precision < 0 {
		d.precision = 6
		read, _ := strconv.ParseFloat(strconv.FormatFloat(n, d.verb, d.precision, 64), 64)
		if read != n && n == math.Trunc(n) && math.Abs(n) <= jsonscan.MaxExact {
			s.state.ArgError(argument, fmt.Sprintf("%%%c would drop digits of %s; use %%d or %%s", d.verb, numberText(n)))
		}
	}
	if d.verb == 'f' && d.flags == "" {
		return d.pad(strconv.FormatFloat(n, 'f', d.precision, 64))
	}
	return d.print(n)
}
