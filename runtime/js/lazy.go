package js

import (
	"iter"
	"strconv"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// lazyReads is how many times an object's text is searched before building all its members is the cheaper way.
const lazyReads = 16

// lazyObject is a JSON object or array that has not been built. The script holds a proxy of an empty target, whose prototype is
// for now this reader: so reads find their member in the text. Anything else that the script does meets a trap, which
// fills the target, gives it its proper prototype and removes all the traps. From then on the proxy only forwards.
type lazyObject struct {
	document *document
	text     jsonscan.Value
	target   *goja.Object
	proxy    goja.Proxy
	traps    goja.ProxyTrapConfig
	given    cache // so that a member is the same object each time
	reads    int
}

func (d *document) lazy(text jsonscan.Value) goja.Value {
	vm := d.script.vm
	o := &lazyObject{document: d, text: text, traps: goja.ProxyTrapConfig{
		GetPrototypeOf:           getPrototypeTrap,
		SetPrototypeOf:           setPrototypeTrap,
		PreventExtensions:        preventExtensionsTrap,
		GetOwnPropertyDescriptor: describeTrap,
		DefineProperty:           defineTrap,
		DefinePropertySym:        defineSymbolTrap,
		DeleteProperty:           deleteTrap,
		OwnKeys:                  ownKeysTrap,
	}}
	if reader := vm.NewDynamicObject(o); text.Kind() == jsonscan.Object {
		o.target = vm.CreateObject(reader)
	} else {
		length := 0
		for range text.Items() {
			length++
		}
		o.target = vm.NewArray()
		rethrow(o.target.Set("length", length)) // all holes, which take no memory
		rethrow(reader.SetPrototype(o.target.Prototype()))
		rethrow(o.target.SetPrototype(reader))
	}
	o.proxy = vm.NewProxy(o.target, &o.traps)
	return vm.ToValue(o.proxy)
}

func (o *lazyObject) Get(name string) goja.Value {
	value := o.given.get(name, func() goja.Value {
		o.reads++
		if member, found := o.member(name); found {
			return o.document.build(member)
		}
		return nil
	})
	if o.reads == lazyReads {
		o.fill()
	}
	return value
}

func (o *lazyObject) member(name string) (jsonscan.Value, bool) {
	if o.text.Kind() == jsonscan.Object {
		return o.text.Member(name)
	}
	if index, err := strconv.Atoi(name); err == nil && strconv.Itoa(index) == name {
		return o.text.Item(index)
	}
	return jsonscan.Value{}, false
}

// members names an array's items by their indexes.
func members(v jsonscan.Value) iter.Seq2[string, jsonscan.Value] {
	if v.Kind() == jsonscan.Object {
		return v.Members()
	}
	return func(yield func(string, jsonscan.Value) bool) {
		index := 0
		for item := range v.Items() {
			if !yield(strconv.Itoa(index), item) {
				return
			}
			index++
		}
	}
}

func (o *lazyObject) Has(name string) bool { return o.Get(name) != nil }

// The script never holds the reader itself, so it cannot call these.
func (o *lazyObject) Set(string, goja.Value) bool { return false }
func (o *lazyObject) Delete(string) bool          { return false }
func (o *lazyObject) Keys() []string              { return nil }

func (o *lazyObject) fill() {
	filled := false
	o.traps = goja.ProxyTrapConfig{}
	rethrow(o.target.SetPrototype(o.target.Prototype().Prototype()))
	defer func() {
		if !filled { // a limit was passed, and a script that catches it must not go on with half an object
			o.proxy.Revoke()
		}
	}()
	for name, member := range members(o.text) {
		value := o.given.find(name)
		if value == nil {
			value = o.document.build(member)
		}
		define(o.target, name, value)
	}
	filled = true
}

func readerOf(target *goja.Object) *lazyObject {
	o, _ := target.Prototype().Export().(*lazyObject)
	return o
}

func getPrototypeTrap(target *goja.Object) *goja.Object { return target.Prototype().Prototype() }

func setPrototypeTrap(target, prototype *goja.Object) bool {
	o := readerOf(target)
	s := o.document.script
	s.refuseCycle(s.vm.ToValue(o.proxy), prototype)
	o.fill()
	return target.SetPrototype(prototype) == nil
}

func preventExtensionsTrap(target *goja.Object) bool {
	o := readerOf(target)
	o.fill()
	s := o.document.script
	prevent, _ := goja.AssertFunction(s.standard.Get("Reflect").ToObject(s.vm).Get("preventExtensions"))
	_, err := prevent(nil, target)
	rethrow(err)
	return true
}

func describeTrap(target *goja.Object, name string) goja.PropertyDescriptor {
	o := readerOf(target)
	_, isMember := o.member(name)
	isLength := name == "length" && o.text.Kind() == jsonscan.Array
	if o.fill(); !isMember && !isLength {
		return goja.PropertyDescriptor{}
	}
	return goja.PropertyDescriptor{
		Value: target.Get(name), Writable: goja.FLAG_TRUE, Configurable: goja.ToFlag(isMember), Enumerable: goja.ToFlag(isMember),
	}
}

func defineTrap(target *goja.Object, name string, d goja.PropertyDescriptor) bool {
	readerOf(target).fill()
	if d.Getter != nil || d.Setter != nil {
		return target.DefineAccessorProperty(name, d.Getter, d.Setter, d.Configurable, d.Enumerable) == nil
	}
	return target.DefineDataProperty(name, d.Value, d.Writable, d.Configurable, d.Enumerable) == nil
}

func defineSymbolTrap(target *goja.Object, name *goja.Symbol, d goja.PropertyDescriptor) bool {
	readerOf(target).fill()
	if d.Getter != nil || d.Setter != nil {
		return target.DefineAccessorPropertySymbol(name, d.Getter, d.Setter, d.Configurable, d.Enumerable) == nil
	}
	return target.DefineDataPropertySymbol(name, d.Value, d.Writable, d.Configurable, d.Enumerable) == nil
}

func deleteTrap(target *goja.Object, name string) bool {
	readerOf(target).fill()
	return target.Delete(name) == nil
}

func ownKeysTrap(target *goja.Object) *goja.Object {
	o := readerOf(target)
	o.document.walks++
	o.fill()
	names := target.GetOwnPropertyNames()
	items := make([]any, len(names))
	for i, name := range names {
		items[i] = name
	}
	return o.document.script.vm.NewArray(items...)
}
