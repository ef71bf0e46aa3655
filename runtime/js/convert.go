package js

import (
	"math/big"
	"reflect"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/runtime"
)

// What goja would export values as. Asking is cheap; exporting is not.
var (
	boolType   = reflect.TypeFor[bool]()
	bytesType  = reflect.TypeFor[[]byte]()
	bufferType = reflect.TypeFor[goja.ArrayBuffer]()
	bigType    = reflect.TypeFor[*big.Int]()
	proxyType  = reflect.TypeFor[goja.Proxy]()
)

// export passes a script's value to the host.
func (s *script) export(value goja.Value) runtime.Value {
	switch value := value.(type) {
	case nil:
		return runtime.Value{}
	case goja.String:
		return runtime.TextValue(value.String())
	case *goja.Object:
		return exportObject(value)
	}
	switch {
	case goja.IsNumber(value):
		return runtime.NumberValue(value.ToFloat())
	case goja.IsUndefined(value):
		return runtime.Value{}
	case goja.IsNull(value):
		return runtime.Value{Kind: runtime.Null}
	case goja.IsBigInt(value):
		return runtime.Value{Kind: runtime.Long, Text: value.String()}
	case value.ExportType() == boolType:
		return runtime.BoolValue(value.ToBoolean())
	default:
		return runtime.Value{Kind: runtime.Other}
	}
}

func exportObject(object *goja.Object) runtime.Value {
	if isArray(object) {
		return runtime.Value{Kind: runtime.List, Ref: object}
	}
	if data, ok := bytesIn(object); ok {
		return runtime.Value{Kind: runtime.Bytes, Text: runtime.View(data)}
	}
	if _, callable := goja.AssertFunction(object); callable {
		return runtime.Value{Kind: runtime.Other}
	}
	return runtime.Value{Kind: runtime.Record, Ref: object}
}

// bytesIn returns the memory of a Uint8Array or an ArrayBuffer.
func bytesIn(object *goja.Object) (data []byte, ok bool) {
	switch object.ExportType() {
	case bytesType:
		data, ok = object.Export().([]byte)
	case bufferType:
		var buffer goja.ArrayBuffer
		buffer, ok = object.Export().(goja.ArrayBuffer)
		data = buffer.Bytes()
	}
	return data, ok
}

func isArray(object *goja.Object) bool {
	for object.ExportType() == proxyType {
		proxy, _ := object.Export().(goja.Proxy)
		if object = proxy.Target(); object == nil {
			return false
		}
	}
	return object.ClassName() == "Array"
}

func objectIn(v runtime.Value) *goja.Object {
	object, _ := v.Ref.(*goja.Object)
	return object
}

func (s *script) Items(list runtime.Value) []runtime.Value {
	array := objectIn(list)
	length := array.Get("length").ToInteger()
	if length > runtime.MaxListLength {
		s.throw("RangeError", "the list is too long")
	}
	items := make([]runtime.Value, length)
	for i := range items {
		items[i] = s.export(array.GetIdx(int64(i)))
	}
	return items
}

func (s *script) Field(record runtime.Value, name string) (runtime.Value, bool) {
	value := objectIn(record).Get(name)
	return s.export(value), value != nil
}

func (s *script) Names(record runtime.Value) []string { return objectIn(record).Keys() }

func (s *script) JSON(value runtime.Value) string {
	if text, ok := s.stringify(objectIn(value), nil, nil); ok {
		return text
	}
	return "null"
}

// result passes the host's value to the script, or throws its error.
func (s *script) result(v runtime.Value, err error) goja.Value {
	if err != nil {
		s.throw("Error", err.Error())
	}
	return s.value(v)
}

func (s *script) value(v runtime.Value) goja.Value {
	switch v.Kind {
	case runtime.Null:
		return goja.Null()
	case runtime.Bool:
		return s.vm.ToValue(v.Number != 0)
	case runtime.Number:
		return s.vm.ToValue(v.Number)
	case runtime.Long:
		return s.bigInt(v.Text)
	case runtime.Text:
		return s.vm.ToValue(v.Text)
	case runtime.Bytes:
		return s.uint8Array(v.Text)
	case runtime.JSON:
		return s.parse(v.Text)
	case runtime.MaybeJSON:
		d := s.newDocument()
		if root, err := d.scan(v.Text); err == nil {
			return d.build(root)
		}
		return goja.Undefined()
	case runtime.Headers:
		lines, _ := v.Ref.(event.Headers)
		return s.vm.NewDynamicObject(&headers{s, lines})
	case runtime.List:
		list, _ := v.Ref.([]runtime.Value)
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = s.value(item)
		}
		return s.vm.NewArray(items...)
	case runtime.Record:
		fields, _ := v.Ref.([]runtime.Field)
		object := s.vm.NewObject()
		for _, field := range fields {
			define(object, field.Name, s.value(field.Value))
		}
		return object
	default:
		return goja.Undefined()
	}
}

func (s *script) bigInt(digits string) goja.Value {
	n, _ := new(big.Int).SetString(digits, 10)
	return s.vm.ToValue(n)
}

// uint8Array copies data, because a script can write to the array.
func (s *script) uint8Array(data string) goja.Value {
	array, err := s.vm.New(s.standard.Get("Uint8Array"), s.vm.ToValue(s.vm.NewArrayBuffer([]byte(data))))
	rethrow(err)
	return array
}

// define adds an ordinary property, even one named __proto__. It does nothing to an object that refuses it.
func define(object *goja.Object, name string, value goja.Value) {
	_ = object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
}
