package js

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/units"
	"github.com/hookonce/hookonce/runtime"
)

// maxURLSize is far above what any server takes. The parser is slow on much longer text.
const maxURLSize = 64 << 10

var (
	// formEscapes turns Go's escaping of a query into the browsers'.
	formEscapes = strings.NewReplacer("~", "%7E", "%2A", "*")
	noSpaces    = strings.NewReplacer(" ", "", "\t", "", "\n", "", "\f", "", "\r", "")

	urlParser = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')))
)

func (s *script) atob(call goja.FunctionCall) goja.Value {
	text := noSpaces.Replace(call.Argument(0).String())
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(text, "=") {
		encoding = base64.StdEncoding
	}
	data, err := encoding.DecodeString(text)
	if err != nil {
		s.throwNamed("InvalidCharacterError", `atob: the text is not base64; for base64url use Buffer.from(text, "base64url")`)
	}
	return latin1Text.decode(s, data)
}

func (s *script) btoa(call goja.FunctionCall) goja.Value {
	text := textOf(call.Argument(0))
	for i := range text.Length() {
		if text.CharAt(i) > 0xff {
			s.throwNamed("InvalidCharacterError", "btoa: the text has a character past Latin-1; use crypto.base64_encode")
		}
	}
	return textEncodings["base64"].decode(s, lowBytes(text))
}

// throwNamed raises an Error under the name that Node's DOMException would have.
func (s *script) throwNamed(name, message string) {
	thrown := s.newError("Error", message)
	rethrow(thrown.DefineDataProperty("name", s.vm.ToValue(name), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	panic(thrown)
}

func (s *script) namedText(name, value string) goja.Value { return s.vm.NewArray(name, value) }

// parseForm returns [name, value] pairs.
func (s *script) parseForm(call goja.FunctionCall) goja.Value {
	fields, err := runtime.ParseForm(call.Argument(0).String())
	if err != nil {
		s.throw("Error", err.Error())
	}
	pairs := make([]any, len(fields))
	for i, field := range fields {
		pairs[i] = s.namedText(field.Name, field.Value.Text)
	}
	return s.vm.NewArray(pairs...)
}

func (s *script) escapeForm(call goja.FunctionCall) goja.Value {
	return s.vm.ToValue(formEscapes.Replace(url.QueryEscape(call.Argument(0).String())))
}

func (s *script) urlText(value goja.Value) string {
	text := value.String()
	if len(text) > maxURLSize {
		s.throw("RangeError", "a URL may be at most "+units.FormatSize(maxURLSize))
	}
	return text
}

// parseURL takes a URL and perhaps its base, and returns its parts, or null.
func (s *script) parseURL(call goja.FunctionCall) goja.Value {
	if base := call.Argument(1); !goja.IsUndefined(base) {
		return s.urlParts(urlParser.ParseRef(s.urlText(base), s.urlText(call.Argument(0))))
	}
	return s.urlParts(urlParser.Parse(s.urlText(call.Argument(0))))
}

// changeURL takes a URL, the name of a part and its new value, and returns all the parts.
func (s *script) changeURL(call goja.FunctionCall) goja.Value {
	u, err := urlParser.Parse(s.urlText(call.Argument(0)))
	if err == nil {
		map[string]func(string){
			"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword, "host": u.SetHost,
			"hostname": u.SetHostname, "port": u.SetPort, "pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
		}[call.Argument(1).String()](s.urlText(call.Argument(2)))
	}
	return s.urlParts(u, err)
}

func (s *script) urlParts(u *whatwg.Url, err error) goja.Value {
	if err != nil {
		return goja.Null()
	}
	return s.vm.ToValue(map[string]string{
		"href": u.Href(false), "protocol": u.Protocol(), "username": u.Username(), "password": u.Password(), "host": u.Host(),
		"hostname": u.Hostname(), "port": u.Port(), "pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
	})
}

// send is http.request for fetch. It gives every header as a pair, and returns a call that got no answer as {failure}.
func (s *script) send(call goja.FunctionCall) goja.Value {
	answer, err := runtime.HTTP.Member("request").Call(s.host, s.hostCall(call, ""))
	result := s.vm.NewObject()
	if errors.Is(err, runtime.ErrNoAnswer) {
		define(result, "failure", s.vm.ToValue(err.Error()))
		define(result, "timedOut", s.vm.ToValue(errors.Is(err, runtime.ErrCallTimedOut)))
		return result
	} else if err != nil {
		s.throw("TypeError", "fetch: "+err.Error())
	}
	fields, _ := answer.Ref.([]runtime.Field)
	for _, field := range fields {
		value := s.value(field.Value)
		if lines, ok := field.Value.Ref.(event.Headers); ok {
			pairs := make([]any, len(lines))
			for i, line := range lines {
				pairs[i] = s.namedText(line.Name, line.Value)
			}
			value = s.vm.NewArray(pairs...)
		}
		define(result, field.Name, value)
	}
	return result
}
