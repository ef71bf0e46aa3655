package js

import (
	"strconv"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

const (
	// hugeSize is the size of text from which an array is not built at once, and hugeCount the number of members from which an
	// object is not a view. They are lazy objects instead, which are slower but take no memory for what is not read.
	hugeSize, hugeCount = 512 << 10, 64 << 10

	// The rest is for functions that cannot have views.

	// lazySize is the size of text from which an object is built on demand. A smaller one is cheaper to build than to defer.
	lazySize = 160
	// lazyArraySize is the same for an array, which is slower to loop over once it has been deferred.
	lazyArraySize = 16 << 10
	// lazyWalks is how many objects may have their keys listed before the script is taken to be walking the document.
	lazyWalks = 3
)

// jsonGlobal is the JSON object: our parse and stringify, and goja's for the rest.
type jsonGlobal struct {
	script *script
	made   cache
}

func (j *jsonGlobal) Get(name string) goja.Value {
	s := j.script
	return j.made.get(name, func() goja.Value {
		switch name {
		case "parse":
			return s.vm.ToValue(s.jsonParse)
		case "stringify":
			return s.vm.ToValue(s.jsonStringify)
		case "rawJSON", "isRawJSON":
			return s.standard.Get("JSON").ToObject(s.vm).Get(name)
		default:
			return nil
		}
	})
}

func (j *jsonGlobal) Set(name string, value goja.Value) bool {
	j.made.put(name, value)
	return true
}

func (j *jsonGlobal) Has(name string) bool { return j.Get(name) != nil }
func (j *jsonGlobal) Delete(string) bool   { return false }
func (j *jsonGlobal) Keys() []string       { return nil }

func (s *script) jsonParse(call goja.FunctionCall) goja.Value {
	reviver, revive := goja.AssertFunction(call.Argument(1))
	text := call.Argument(0).ToString().String()
	if !revive {
		return s.parse(text)
	}
	d := s.newDocument()
	d.walks = lazyWalks
	source := d.root(text)
	value := d.build(source)
	root := s.vm.NewObject()
	define(root, "", value)
	return d.revive(reviver, root, "", &source)
}

// document builds JavaScript values from one JSON text.
type document struct {
	jsonscan.Document
	script  *script
	borrows bool // from the script's spares
	walks   int
	built   int
}

func (s *script) parse(text string) goja.Value {
	d := s.newDocument()
	return d.build(d.root(text))
}

// scan returns the error of a text that is not JSON, and throws any other.
func (d *document) scan(text string) (jsonscan.Value, error) {
	root, invalid, err := d.script.host.ParseJSON(&d.Document, text)
	d.script.refuseUnless(err)
	return root, invalid
}

func (d *document) root(text string) jsonscan.Value {
	root, err := d.scan(text)
	if err != nil {
		d.script.throw("SyntaxError", err.Error())
	}
	return root
}

func (d *document) build(v jsonscan.Value) goja.Value {
	s := d.script
	if d.built++; d.built > runtime.MaxJSONValues {
		s.throw("RangeError", runtime.TooManyValues)
	}
	s.checkHalted()
	switch v.Kind() {
	case jsonscan.String:
		return s.vm.ToValue(v.Text())
	case jsonscan.Number:
		f, long := v.Float()
		if long != "" {
			return s.bigInt(long)
		}
		if f >= 1 && f < 256 && f == float64(int(f)) { // which Go and goja hold without allocating
			return s.vm.ToValue(int(f))
		}
		return s.vm.ToValue(f)
	case jsonscan.Array:
		return d.buildArray(v)
	case jsonscan.Object:
		return d.buildObject(v)
	case jsonscan.Null:
		return goja.Null()
	default:
		return s.vm.ToValue(v.Kind() == jsonscan.True)
	}
}

func (d *document) buildArray(v jsonscan.Value) goja.Value {
	s, size := d.script, len(v.Raw())
	code := s.function.outline
	if (size >= hugeSize || size >= lazyArraySize && code.shapesObjects) && d.walks < lazyWalks && !code.listsKeys {
		return d.lazy(v)
	}
	first := len(s.spares.items)
	for item := range v.Items() {
		value := d.build(item)
		s.spares.items = append(s.spares.items, value)
	}
	array := s.vm.NewArray(s.spares.items[first:]...)
	clear(s.spares.items[first:])
	s.spares.items = s.spares.items[:first]
	return array
}

func (d *document) buildObject(v jsonscan.Value) goja.Value {
	s, size := d.script, len(v.Raw())
	if !s.function.outline.shapesObjects && (size < hugeSize || v.Len() < hugeCount) {
		made := s.newView(d.borrows)
		made.source = source{d, v}
		return made.object
	}
	if size >= lazySize && d.walks < lazyWalks {
		return d.lazy(v)
	}
	object := s.vm.NewObject()
	for name, member := range v.Members() {
		define(object, name, d.build(member))
	}
	return object
}

// descend counts a level of nesting, which ascend gives back. The limit protects Go's stack, which no script error can.
func (s *script) descend() {
	if s.nesting >= jsonscan.MaxDepth {
		s.throw("RangeError", jsonscan.ErrTooDeep.Error())
	}
	s.nesting++
}

func (s *script) ascend() { s.nesting-- }

// revive passes a member through the reviver, innermost first. Its source is the text that it was built from, if any.
func (d *document) revive(reviver goja.Callable, holder *goja.Object, name string, source *jsonscan.Value) goja.Value {
	s := d.script
	value, context := orUndefined(holder.Get(name)), s.vm.NewObject()
	isPrimitive := source != nil && source.Kind() != jsonscan.Object && source.Kind() != jsonscan.Array
	if object, ok := value.(*goja.Object); ok {
		sources := map[string]*jsonscan.Value{}
		if source != nil && !isPrimitive {
			for name, member := range members(*source) {
				sources[name] = &member
			}
		}
		d.reviveMembers(reviver, object, sources)
	} else if isPrimitive && value.SameAs((&document{script: s}).build(*source)) {
		define(context, "source", s.vm.ToValue(source.Raw()))
	}
	value, err := reviver(holder, s.vm.ToValue(name), value, context)
	rethrow(err)
	return value
}

func (d *document) reviveMembers(reviver goja.Callable, object *goja.Object, sources map[string]*jsonscan.Value) {
	s := d.script
	s.noteWrite(object) // a reviver can put a lasting one, such as console, in the walk's way
	s.descend()
	defer s.ascend()
	member := func(name string) {
		s.checkHalted()
		if value := d.revive(reviver, object, name, sources[name]); goja.IsUndefined(value) {
			_ = object.Delete(name) // the standard ignores a refusal
		} else {
			define(object, name, value)
		}
	}
	if isArray(object) {
		for i := range object.Get("length").ToInteger() {
			member(strconv.FormatInt(i, 10))
		}
		return
	}
	for _, name := range object.Keys() {
		member(name)
	}
}

func orUndefined(value goja.Value) goja.Value {
	if value == nil {
		return goja.Undefined()
	}
	return value
}
