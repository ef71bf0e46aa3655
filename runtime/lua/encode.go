package lua

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

const (
	// keptJSON is the largest buffer that an arena keeps to encode into.
	keptJSON = 512 << 10
	// mostCopied is the longest array or object that is written without a look at the limits. It can grow fivefold, as 1e20 does.
	mostCopied = 512 << 10
)

// encoder writes JSON. An empty table is [] unless it was decoded from {}. An object's nulls come last.
type encoder struct {
	*script
	out   []byte
	depth int
}

func (s *script) jsonEncode(state *lua.LState) int {
	text, err := s.encode(state.Get(1))
	if err != nil {
		return pushFailure(state, err)
	}
	state.Push(lua.LString(text))
	return 1
}

func (s *script) encode(value lua.LValue) (string, error) {
	e := encoder{script: s, out: s.arena.json[:0]}
	err := e.write(value)
	if s.jsonSize += len(e.out); cap(e.out) > keptJSON {
		return runtime.View(e.out), err
	}
	s.arena.json = e.out
	return string(e.out), err
}

func (e *encoder) checkLimits() error {
	if e.host.Halted() {
		return runtime.ErrHalted
	}
	if len(e.out) > runtime.MaxStringSize {
		return errors.New("the JSON is too long")
	}
	return nil
}

func (e *encoder) write(value lua.LValue) error {
	if err := e.checkLimits(); err != nil {
		return err
	}
	switch value := value.(type) {
	case lua.LString:
		if e.isLong(string(value)) {
			e.out = append(e.out, value...)
		} else if err := e.host.AllocateJSON(len(e.out), string(value)); err != nil {
			return err
		} else {
			e.out = jsonscan.AppendString(e.out, string(value))
		}
	case lua.LNumber:
		e.out = jsonscan.AppendNumber(e.out, float64(value))
	case lua.LBool:
		e.out = strconv.AppendBool(e.out, bool(value))
	case *lua.LTable:
		return e.writeTable(value)
	default:
		if !isNil(value) && value != e.shared.null {
			return fmt.Errorf("JSON cannot hold a %s", value.Type())
		}
		e.out = append(e.out, "null"...)
	}
	return nil
}

func (e *encoder) open(bracket byte) error {
	if e.depth == jsonscan.MaxDepth {
		return fmt.Errorf("%w, or a table holds itself", jsonscan.ErrTooDeep)
	}
	e.out, e.depth = append(e.out, bracket), e.depth+1
	return nil
}

func (e *encoder) close(bracket byte) { e.out, e.depth = append(e.out, bracket), e.depth-1 }

// separate writes a comma, unless an array or an object has just been opened.
func (e *encoder) separate() {
	if last := e.out[len(e.out)-1]; last != '[' && last != '{' {
		e.out = append(e.out, ',')
	}
}

func (e *encoder) writeName(name string) {
	e.separate()
	e.out = append(jsonscan.AppendString(e.out, name), ':')
}

func (e *encoder) writeTable(table *lua.LTable) error {
	switch t := lazy(table); {
	case t != nil && (t.unlisted || t.source == fromArray):
		return e.writeText(t.text)
	case e.isList(table):
		return e.writeList(table)
	case t != nil && t.sparse == nil:
		return e.writeMembers(t)
	default:
		return e.writeObject(table)
	}
}

func (e *encoder) writeList(table *lua.LTable) error {
	e.fill(table)
	length := table.MaxN()
	if from := e.origins[table]; from.known == length {
		length = from.length
	}
	if err := e.open('['); err != nil {
		return err
	}
	for i := range length {
		e.separate()
		if err := e.write(table.RawGetInt(i + 1)); err != nil {
			return err
		}
	}
	e.close(']')
	return nil
}

func (e *encoder) writeObject(table *lua.LTable) error {
	if err := e.open('{'); err != nil {
		return err
	}
	for key, value := e.after(table, lua.LNil); !isNil(key); key, value = e.after(table, key) {
		if !lua.LVCanConvToString(key) {
			return fmt.Errorf("a name in JSON cannot be a %s", key.Type())
		}
		e.writeName(key.String())
		if err := e.write(value); err != nil {
			return err
		}
	}
	if from := e.origins[table]; from.hasNulls {
		e.writeNulls(from.text, func(name string) bool { return isNil(table.RawGetString(name)) })
	}
	e.close('}')
	return nil
}

func (e *encoder) writeMembers(t *lazyTable) error {
	err := e.open('{')
	for i := 0; i < len(t.members) && err == nil; i++ {
		switch m := &t.members[i]; {
		case m.value == nil:
			e.writeName(m.name)
			err = e.writeText(m.text)
		case !isNil(m.value):
			e.writeName(m.name)
			err = e.write(m.value)
		}
	}
	if err != nil {
		return err
	}
	if t.hasNulls {
		e.writeNulls(t.text, func(name string) bool {
			at := t.place(name)
			return at < 0 || isNil(t.members[at].value)
		})
	}
	e.close('}')
	return nil
}

// writeNulls puts back those of a decoded object that have not been given a value.
func (e *encoder) writeNulls(object jsonscan.Value, unset func(name string) bool) {
	for name, text := range object.Members() {
		if text.Kind() == jsonscan.Null && unset(name) {
			e.writeName(name)
			e.out = append(e.out, "null"...)
		}
	}
}

// writeText writes what write would, had the value been built.
func (e *encoder) writeText(v jsonscan.Value) error {
	if err := e.checkLimits(); err != nil {
		return err
	}
	raw := v.Raw()
	if size := len(e.out) + len(raw); size > cap(e.out) {
		if err := e.host.Allocate(2 * size); err != nil { // a growing buffer is copied
			return err
		}
		e.out = slices.Grow(e.out, len(raw))
	}
	kind := v.Kind()
	isScalar := kind != jsonscan.Array && kind != jsonscan.Object
	if isScalar || len(raw) <= mostCopied && e.depth+v.Depth() <= jsonscan.MaxDepth && !strings.Contains(raw, "null") {
		if out, ok := v.Append(e.out); ok {
			e.out = out
			return nil
		}
	}
	if kind == jsonscan.Array {
		return e.writeItems(v)
	}
	size := v.Len()
	if err := e.host.Allocate(size * memberSize); err != nil {
		return err
	}
	t, members, slots := lazyTable{text: v}, e.arena.members.used, e.arena.slots.used
	e.readMembers(&t, size)
	err := e.writeMembers(&t)
	e.arena.members.rewind(members)
	e.arena.slots.rewind(slots)
	return err
}

func (e *encoder) writeItems(array jsonscan.Value) error {
	if err := e.open('['); err != nil {
		return err
	}
	for item := range array.Items() {
		e.separate()
		if err := e.writeText(item); err != nil {
			return err
		}
	}
	e.close(']')
	return nil
}
