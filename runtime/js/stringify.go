package js

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// encoder is JSON.stringify. It differs from the standard's in writing a BigInt as its digits, and in its limits.
type encoder struct {
	*script
	out      []byte
	replacer goja.Callable
	only     []string // the names that an array replacer allows; nil: all
	gap      string
	open     []*goja.Object
	copies   bool // what the script has not read may be written from its text
}

// member is where a value was found: under a name, or else at an index.
type member struct {
	holder *goja.Object
	name   string
	index  int64 // -1 for a name
}

func (s *script) jsonStringify(call goja.FunctionCall) goja.Value {
	if text, ok := s.stringify(call.Argument(0), call.Argument(1), call.Argument(2)); ok {
		return s.vm.ToValue(text)
	}
	return goja.Undefined()
}

// stringify reports false for a value that JSON cannot hold, such as undefined.
func (s *script) stringify(value, replacer, space goja.Value) (text string, ok bool) {
	e, root := encoder{script: s}, member{index: -1}
	if object, ok := replacer.(*goja.Object); ok && isArray(object) {
		e.only = allowedNames(object)
	} else if e.replacer, ok = goja.AssertFunction(replacer); ok {
		root.holder = s.vm.NewObject()
		define(root.holder, "", value)
	}
	const widest = 10
	switch space = unbox(space); {
	case space == nil:
	case goja.IsNumber(space):
		e.gap = strings.Repeat(" ", int(min(max(space.ToInteger(), 0), widest)))
	case goja.IsString(space):
		gap := []rune(space.String())
		e.gap = string(gap[:min(len(gap), widest)])
	}
	e.out, s.spares.output, e.copies = s.spares.output, nil, e.mayCopy()
	if ok = e.write(root, value); cap(e.out) > spareBytes {
		e.checkWritten()
		return runtime.View(e.out), ok
	}
	s.spares.output = e.out[:0]
	return string(e.out), ok
}

// mayCopy reports whether no code of the script's has a say in how parsed values are written.
func (e *encoder) mayCopy() bool {
	if e.replacer != nil || e.only != nil {
		return false
	}
	return e.reusable || e.prototypeOf("Array").Get("toJSON") == nil && e.prototypeOf("BigInt").Get("toJSON") == nil
}

// writeText reports false if the value must be built to be written.
func (e *encoder) writeText(text jsonscan.Value) (ok bool) {
	if !e.copies || text.Kind() >= jsonscan.Array && (e.gap != "" || e.nesting+text.Depth() > jsonscan.MaxDepth) {
		return false
	}
	if size := len(text.Raw()); size > smallText {
		e.allocateText(float64(len(e.out) + size))
	}
	e.out, ok = text.Append(e.out)
	return ok
}

func allowedNames(list *goja.Object) []string {
	names := []string{}
	for i := range min(list.Get("length").ToInteger(), runtime.MaxListLength) {
		if item := unbox(list.GetIdx(i)); (goja.IsString(item) || goja.IsNumber(item)) && !slices.Contains(names, item.String()) {
			names = append(names, item.String())
		}
	}
	return names
}

// unbox turns new Number(1) and its kin into primitives.
func unbox(value goja.Value) goja.Value {
	object, ok := value.(*goja.Object)
	if !ok {
		return value
	}
	switch object.ClassName() {
	case "Number":
		return object.ToNumber()
	case "String":
		return object.ToString()
	default:
		return value
	}
}

func (e *encoder) checkWritten() {
	if e.checkHalted(); len(e.out) > runtime.MaxStringSize {
		e.throw("RangeError", "the JSON is too long")
	}
}

func (e *encoder) write(at member, value goja.Value) bool {
	e.checkWritten()
	if v := viewOf(value); v != nil && !v.opened && e.writeText(v.source.text) {
		return true
	}
	switch value := unbox(e.replace(at, orUndefined(value))).(type) {
	case goja.String:
		e.writeString(value)
	case *goja.Object:
		return e.writeObject(value)
	default:
		switch {
		case goja.IsNumber(value):
			e.out = jsonscan.AppendNumber(e.out, value.ToFloat())
		case goja.IsNull(value) || goja.IsBigInt(value) || value.ExportType() == boolType:
			e.out = append(e.out, value.String()...)
		default:
			return false
		}
	}
	return true
}

// replace applies the value's toJSON and then the replacer.
func (e *encoder) replace(at member, value goja.Value) goja.Value {
	var toJSON goja.Callable
	if _, ok := value.(*goja.Object); ok || goja.IsBigInt(value) {
		toJSON, _ = goja.AssertFunction(value.ToObject(e.vm).Get("toJSON"))
	}
	if toJSON == nil && e.replacer == nil {
		return value
	}
	if at.index >= 0 {
		at.name = strconv.FormatInt(at.index, 10)
	}
	var err error
	if toJSON != nil {
		value, err = toJSON(value, e.vm.ToValue(at.name))
		rethrow(err)
		e.copies = e.mayCopy()
	}
	if e.replacer != nil {
		value, err = e.replacer(at.holder, e.vm.ToValue(at.name), value)
		rethrow(err)
	}
	return value
}

func (e *encoder) writeString(value goja.String) {
	text := value.String()
	e.refuseUnless(e.host.AllocateJSON(len(e.out), text))
	if !strings.Contains(text, "\uFFFD") {
		e.out = jsonscan.AppendString(e.out, text)
		return
	}
	// It may stand for half a surrogate pair, which is written as an escape.
	e.out = append(e.out, '"')
	for i, length := 0, value.Length(); i < length; i++ {
		char := rune(value.CharAt(i))
		if i+1 < length {
			if pair := utf16.DecodeRune(char, rune(value.CharAt(i+1))); pair != utf8.RuneError {
				char, i = pair, i+1
			}
		}
		e.out = jsonscan.AppendChar(e.out, char)
	}
	e.out = append(e.out, '"')
}

func (e *encoder) writeObject(object *goja.Object) bool {
	if exported := object.ExportType(); exported == boolType || exported == bigType {
		return e.writePrimitive(e.vm.ToValue(object.Export()))
	}
	if object.ClassName() == "RawJSON" {
		return e.writePrimitive(object.Get("rawJSON"))
	}
	if _, callable := goja.AssertFunction(object); callable {
		return false
	}
	if slices.Contains(e.open, object) {
		e.throw("TypeError", "Converting circular structure to JSON")
	}
	e.descend()
	defer e.ascend()
	e.open = append(e.open, object)
	start, closer := len(e.out), byte('}')
	if isArray(object) {
		e.writeItems(object)
		closer = ']'
	} else {
		e.writeMembers(object)
	}
	if e.open = e.open[:len(e.open)-1]; len(e.out) > start+1 {
		e.newLine()
	}
	e.out = append(e.out, closer)
	return true
}

func (e *encoder) writePrimitive(value goja.Value) bool {
	e.out = append(e.out, value.String()...)
	return true
}

func (e *encoder) writeItems(array *goja.Object) {
	e.out = append(e.out, '[')
	for i := range array.Get("length").ToInteger() {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		if e.newLine(); !e.write(member{holder: array, index: i}, array.GetIdx(i)) {
			e.out = append(e.out, "null"...)
		}
	}
}

func (e *encoder) writeMembers(object *goja.Object) {
	e.out = append(e.out, '{')
	first, names := len(e.out), e.only
	if v := viewOf(object); v != nil && names == nil {
		if v.settle(); !v.hasIndexes() {
			e.writeSlots(v)
			return
		}
	}
	if names == nil {
		names = object.Keys()
	}
	for _, name := range names {
		start, value := e.writeName(name, first), object.Get(name)
		if value == nil && e.only == nil && strings.Contains(name, "\uFFFD") {
			e.throw("TypeError", halfName)
		}
		if !e.write(member{object, name, -1}, value) {
			e.out = e.out[:start]
		}
	}
}

func (e *encoder) writeSlots(v *view) {
	first := len(e.out)
	// A toJSON may change the view on the way. What counts is the names that it had at the start, and their values by then.
	var deleted []int
	for i := range v.slots {
		if !v.slots[i].exists() {
			deleted = append(deleted, i)
		}
	}
	for i := range len(v.slots) {
		if len(deleted) > 0 && deleted[0] == i {
			deleted = deleted[1:]
			continue
		}
		m := v.slots[i]
		start := e.writeName(m.name, first)
		if m.isText() && e.writeText(m.text) {
			continue
		}
		if m.value == nil {
			m.value = v.object.Get(m.name)
		}
		if !e.write(member{v.object, m.name, -1}, m.value) {
			e.out = e.out[:start]
		}
	}
}

// writeName begins a member of the object whose first one begins at first, and returns where this one does.
func (e *encoder) writeName(name string, first int) (start int) {
	if start = len(e.out); start > first {
		e.out = append(e.out, ',')
	}
	e.newLine()
	if e.out = append(jsonscan.AppendString(e.out, name), ':'); e.gap != "" {
		e.out = append(e.out, ' ')
	}
	return start
}

func (e *encoder) newLine() {
	if e.gap == "" {
		return
	}
	e.out = append(e.out, '\n')
	for range e.open {
		e.out = append(e.out, e.gap...)
	}
}
