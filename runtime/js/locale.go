package js

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hookonce/hookonce/runtime/js/intl"
)

// must throws the error of a call to intl.
func (s *script) must(err error) {
	if fault, ok := errors.AsType[*intl.Error](err); ok {
		s.throw(fault.Class, fault.Message)
	} else if err != nil {
		s.throw("Error", err.Error())
	}
}

func (s *script) formatted(text string, err error) goja.Value {
	s.must(err)
	return s.vm.ToValue(text)
}

func (s *script) parts(parts []intl.Part, err error) goja.Value {
	s.must(err)
	items := make([]any, len(parts))
	for i, part := range parts {
		item := s.vm.NewObject()
		define(item, "type", s.vm.ToValue(part.Type))
		define(item, "value", s.vm.ToValue(part.Value))
		items[i] = item
	}
	return s.vm.NewArray(items...)
}

// localeTag reads a locale or a list of them. Node.js has nearly every locale, so it would take the first.
func (s *script) localeTag(locales goja.Value) string {
	if list, ok := locales.(*goja.Object); ok && isArray(list) {
		locales = orUndefined(list.GetIdx(0))
	}
	if goja.IsUndefined(locales) {
		return ""
	}
	if !goja.IsString(locales) || locales.String() == "" {
		s.throw("RangeError", `the locale must be text such as "en-GB", or undefined`)
	}
	return locales.String()
}

func (s *script) localeOptions(options goja.Value) intl.Options {
	return func(name string) intl.Option {
		if goja.IsUndefined(options) {
			return intl.Option{}
		}
		value := orUndefined(options.ToObject(s.vm).Get(name))
		if goja.IsUndefined(value) {
			return intl.Option{}
		}
		return intl.Option{Given: true, Text: value.String(), Number: value.ToFloat(), Truthy: value.ToBoolean()}
	}
}

func (s *script) dateFormat(call goja.FunctionCall, shown intl.Shown) *intl.DateFormat {
	format, err := intl.NewDateFormat(s.localeTag(call.Argument(0)), s.localeOptions(call.Argument(1)), shown)
	s.must(err)
	return format
}

func (s *script) numberFormat(call goja.FunctionCall) *intl.NumberFormat {
	format, err := intl.NewNumberFormat(s.localeTag(call.Argument(0)), s.localeOptions(call.Argument(1)))
	s.must(err)
	return format
}

func (s *script) collator(locales, options goja.Value) *intl.Collator {
	collator, err := intl.NewCollator(s.localeTag(locales), s.localeOptions(options))
	s.must(err)
	return collator
}

// decimalOf writes a value as a number. Text that is a plain decimal keeps all its digits.
func (s *script) decimalOf(value goja.Value) string {
	if goja.IsBigInt(value) {
		return value.String()
	}
	number := value.ToFloat()
	if text := strings.TrimSpace(value.String()); goja.IsString(value) && !math.IsNaN(number) && strings.Trim(text, "+-.0123456789") == "" {
		return cmp.Or(text, "0")
	}
	if number == 0 && math.Signbit(number) {
		return "-0"
	}
	return s.vm.ToValue(number).String()
}

func (s *script) patchNumberLocale() {
	for _, class := range []string{"Number", "BigInt"} {
		prototype := s.prototypeOf(class)
		valueOf := prototype.Get("valueOf")
		s.defineMethod(prototype, "toLocaleString", func(call goja.FunctionCall) goja.Value {
			number := s.call(valueOf, call.This)
			text, err := s.numberFormat(call).Format(s.decimalOf(number))
			if goja.IsUndefined(call.Argument(0)) { // the first release threw when given a locale
				text = s.host.Respell(text, number.String())
			}
			return s.formatted(text, err)
		})
	}
	for _, prototype := range []*goja.Object{s.prototypeOf("Array"), s.prototypeOf("Uint8Array").Prototype()} {
		original := prototype.Get("toLocaleString")
		s.defineMethod(prototype, "toLocaleString", func(call goja.FunctionCall) goja.Value {
			if len(call.Arguments) > 0 {
				s.throw("RangeError", "a list cannot be formatted for a locale; use map to call toLocaleString on each item")
			}
			return s.call(original, call.This)
		})
	}
}

func (s *script) patchTextLocale() {
	prototype := s.prototypeOf("String")
	this := func(call goja.FunctionCall) string {
		if goja.IsString(call.This) {
			return call.This.String()
		}
		return call.This.ToObject(s.vm).String()
	}
	usual := s.collator(goja.Undefined(), goja.Undefined())
	s.defineMethod(prototype, "localeCompare", func(call goja.FunctionCall) goja.Value {
		collator := usual
		if len(call.Arguments) > 1 {
			collator = s.collator(call.Argument(1), call.Argument(2))
		}
		return s.vm.ToValue(collator.Compare(this(call), call.Argument(0).String()))
	})
	for name, upper := range map[string]bool{"toLocaleUpperCase": true, "toLocaleLowerCase": false} {
		s.defineMethod(prototype, name, func(call goja.FunctionCall) goja.Value {
			return s.formatted(intl.ChangeCase(this(call), s.localeTag(call.Argument(0)), upper))
		})
	}
}

func (s *script) patchDateLocale() {
	prototype, timeOf := s.dateReader()
	for _, method := range []struct {
		name, formerLayout string
		shown              intl.Shown
	}{
		{"toLocaleString", "01/02/2006, 15:04:05", intl.DateAndTime},
		{"toLocaleDateString", "01/02/2006", intl.DateAlways},
		{"toLocaleTimeString", "15:04:05", intl.TimeAlways},
	} {
		s.defineMethod(prototype, method.name, func(call goja.FunctionCall) goja.Value {
			at, valid := timeOf(call.This)
			if !valid {
				return s.vm.ToValue(invalidDate)
			}
			format := s.dateFormat(call, method.shown)
			text, err := format.Format(at)
			if former := at.Format(method.formerLayout); err == nil && former != text && tellsApart(method.formerLayout, format, at, text) {
				text = s.host.Respell(text, former)
			}
			return s.formatted(text, err)
		})
	}
}

// tellsApart reports whether the moments that a layout writes as it does this one all have the same text in the format.
// The server's day, for one, does not tell apart the days in Tokyo.
func tellsApart(layout string, format *intl.DateFormat, at time.Time, text string) bool {
	year, month, day := at.Date()
	second, written := at.Truncate(time.Second), at.Format(layout)
	return !slices.ContainsFunc([]time.Time{
		time.Date(year, month, day, 0, 0, 0, 0, time.Local), time.Date(year, month, day, 23, 59, 59, 0, time.Local),
		second, second.Add(time.Second - time.Millisecond),
		at.Add(-time.Hour), at.Add(time.Hour), at.AddDate(0, 0, 1), at.AddDate(0, 6, 0),
	}, func(other time.Time) bool {
		if other.Format(layout) != written {
			return false
		}
		otherText, _ := format.Format(other) // one that cannot be written differs
		return otherText != text
	})
}

// intl is the Intl object. Its classes work with or without new, and always make a new object, so reuse goes on.
func (s *script) intl() goja.Value {
	object := s.vm.NewObject()
	for name, fill := range map[string]func(*goja.Object, goja.FunctionCall){
		"DateTimeFormat": s.fillDateTimeFormat, "NumberFormat": s.fillNumberFormat, "Collator": s.fillCollator,
	} {
		var class *goja.Object
		class = s.vm.ToValue(func(call goja.ConstructorCall) *goja.Object {
			instance := s.vm.CreateObject(class.Get("prototype").ToObject(s.vm))
			fill(instance, goja.FunctionCall{Arguments: call.Arguments})
			return instance
		}).ToObject(s.vm)
		rethrow(object.DefineDataProperty(name, class, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	for _, name := range []string{"DisplayNames", "DurationFormat", "ListFormat", "Locale", "PluralRules", "RelativeTimeFormat", "Segmenter"} {
		rethrow(object.DefineDataProperty(name, s.vm.ToValue(func(goja.ConstructorCall) *goja.Object {
			s.throw("TypeError", "Intl."+name+" is not available; use DateTimeFormat, NumberFormat or Collator, or write the text yourself")
			return nil
		}), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return object
}

func (s *script) fillDateTimeFormat(instance *goja.Object, call goja.FunctionCall) {
	format := s.dateFormat(call, intl.DateByDefault)
	moment := func(value goja.Value) time.Time {
		if goja.IsUndefined(value) {
			return s.host.Now()
		}
		milliseconds := value.ToFloat()
		if !(math.Abs(milliseconds) <= maxTime) {
			s.throw("RangeError", "Invalid time value")
		}
		return time.UnixMilli(int64(milliseconds))
	}
	s.defineMethod(instance, "format", func(call goja.FunctionCall) goja.Value {
		return s.formatted(format.Format(moment(call.Argument(0))))
	})
	s.defineMethod(instance, "formatToParts", func(call goja.FunctionCall) goja.Value {
		return s.parts(format.Parts(moment(call.Argument(0))))
	})
	s.defineResolved(instance, format.Tag, func() goja.Value { return s.formatted(format.Zone()) })
}

func (s *script) fillNumberFormat(instance *goja.Object, call goja.FunctionCall) {
	format := s.numberFormat(call)
	s.defineMethod(instance, "format", func(call goja.FunctionCall) goja.Value {
		return s.formatted(format.Format(s.decimalOf(call.Argument(0))))
	})
	s.defineMethod(instance, "formatToParts", func(call goja.FunctionCall) goja.Value {
		return s.parts(format.Parts(s.decimalOf(call.Argument(0))))
	})
	s.defineResolved(instance, format.Tag, goja.Undefined)
}

func (s *script) fillCollator(instance *goja.Object, call goja.FunctionCall) {
	collator := s.collator(call.Argument(0), call.Argument(1))
	s.defineMethod(instance, "compare", func(call goja.FunctionCall) goja.Value {
		return s.vm.ToValue(collator.Compare(call.Argument(0).String(), call.Argument(1).String()))
	})
	s.defineResolved(instance, collator.Tag, goja.Undefined)
}

func (s *script) defineResolved(instance *goja.Object, tag string, zone func() goja.Value) {
	s.defineMethod(instance, "resolvedOptions", func(goja.FunctionCall) goja.Value {
		return s.vm.NewDynamicObject(&resolvedOptions{s, tag, zone})
	})
}

// resolvedOptions has the two fields that people ask for, and throws rather than pass for lacking the rest.
type resolvedOptions struct {
	script *script
	tag    string
	zone   func() goja.Value
}

func (o *resolvedOptions) Get(name string) goja.Value {
	switch name {
	case "locale":
		return o.script.vm.ToValue(o.tag)
	case "timeZone":
		return o.zone()
	}
	o.script.throw("TypeError", "resolvedOptions has only locale and timeZone; use one of those")
	return nil
}

func (o *resolvedOptions) Has(name string) bool        { return o.Get(name) != nil }
func (o *resolvedOptions) Set(string, goja.Value) bool { return false }
func (o *resolvedOptions) Delete(string) bool          { return false }

func (o *resolvedOptions) Keys() []string {
	o.Get("")
	return nil
}
