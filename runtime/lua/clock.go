package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// maxSeconds is the furthest time from 1970 that os.date takes. It is also JavaScript's.
const maxSeconds = 8.64e12

// dateLayouts are the conversions of C's strftime, in the C locale, that Go's layouts can write.
var dateLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'D': "01/02/06", 'e': "_2",
	'F': time.DateOnly, 'h': "Jan", 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04", 'n': "\n", 'p': "PM", 'P': "pm",
	'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 't': "\t", 'T': time.TimeOnly, 'x': "01/02/06", 'X': time.TimeOnly,
	'y': "06", 'z': "-0700", 'Z': "MST", '%': "%",
}

// dateNumber writes the other conversions, and returns "" for what is none.
func dateNumber(t time.Time, conversion byte) string {
	isoYear, isoWeek := t.ISOWeek()
	sinceSunday, sinceMonday := int(t.Weekday()), int(t.Weekday()+6)%7
	switch conversion {
	case 'C':
		return fmt.Sprintf("%02d", t.Year()/100)
	case 'g':
		return fmt.Sprintf("%02d", isoYear%100)
	case 'G':
		return strconv.Itoa(isoYear)
	case 'k':
		return fmt.Sprintf("%2d", t.Hour())
	case 'l':
		return fmt.Sprintf("%2s", t.Format("3"))
	case 's':
		return strconv.FormatInt(t.Unix(), 10)
	case 'u':
		return strconv.Itoa(sinceMonday + 1)
	case 'U':
		return fmt.Sprintf("%02d", (t.YearDay()+6-sinceSunday)/7)
	case 'V':
		return fmt.Sprintf("%02d", isoWeek)
	case 'w':
		return strconv.Itoa(sinceSunday)
	case 'W':
		return fmt.Sprintf("%02d", (t.YearDay()+6-sinceMonday)/7)
	case 'Y':
		return strconv.Itoa(t.Year())
	}
	return ""
}

func (s *script) osLibrary() *lua.LTable {
	return s.state.SetFuncs(s.state.NewTable(), map[string]lua.LGFunction{
		"date": s.date, "time": s.time,
		"difftime": func(state *lua.LState) int { return push(state, lua.LNumber(s.integer(1)-s.optionalInteger(2, 0))) },
	})
}

func (s *script) date(state *lua.LState) int {
	t := s.host.Now().Local()
	if state.GetTop() > 1 { // Lua would take a missing timestamp for now
		seconds := s.number(2)
		if !(math.Abs(seconds) <= maxSeconds) {
			state.ArgError(2, numberText(seconds)+" is not a time in seconds")
		}
		t = time.Unix(int64(seconds), 0)
	}
	format, universal := strings.CutPrefix(s.optionalText(1, "%c"), "!")
	if universal {
		t = t.In(time.FixedZone("GMT", 0))
	}
	if format == "*t" {
		return push(state, s.dateTable(t))
	}
	out := builder{script: s}
	for {
		plain, rest, _ := strings.Cut(format, "%")
		if rest == "" {
			out.add(format)
			return push(state, out.result())
		}
		text := t.Format(dateLayouts[rest[0]])
		if text == "" {
			text = dateNumber(t, rest[0])
		} else if universal && rest[0] == 'Z' {
			text = s.host.Respell(text, "UTC")
		}
		if text == "" {
			state.ArgError(1, fmt.Sprintf("%%%c stands for no part of a date; %%Y-%%m-%%d %%H:%%M:%%S are the usual ones", rest[0]))
		}
		out.add(plain)
		out.add(text)
		format = rest[1:]
	}
}

func (s *script) dateTable(t time.Time) *lua.LTable {
	table := s.state.CreateTable(0, 9)
	numbers := [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), int(t.Weekday()) + 1, t.YearDay()}
	for i, name := range [...]string{"year", "month", "day", "hour", "min", "sec", "wday", "yday"} {
		table.RawSetString(name, lua.LNumber(numbers[i]))
	}
	table.RawSetString("isdst", lua.LBool(t.IsDST()))
	return table
}

func (s *script) time(state *lua.LState) int {
	if state.Get(1) == lua.LNil {
		return push(state, lua.LNumber(s.host.Now().Unix()))
	}
	const required = -1
	table := state.CheckTable(1)
	field := func(name string, fallback int) int {
		value := state.GetField(table, name)
		if value == lua.LNil && fallback != required {
			return fallback
		}
		n, ok := s.asNumber(value)
		if !ok || !(math.Abs(n) <= math.MaxInt32) {
			s.raise("field '" + name + "' missing in date table, or not a number")
		}
		return int(n)
	}
	t := time.Date(field("year", required), time.Month(field("month", required)), field("day", required),
		field("hour", 12), field("min", 0), field("sec", 0), 0, time.Local)
	// As in C, isdst says which of the zone's two clocks the fields were read from.
	if summer := state.GetField(table, "isdst"); summer != lua.LNil && lua.LVAsBool(summer) != t.IsDST() {
		if t.IsDST() {
			t = t.Add(time.Hour)
		} else {
			t = t.Add(-time.Hour)
		}
	}
	return push(state, lua.LNumber(t.Unix()))
}
