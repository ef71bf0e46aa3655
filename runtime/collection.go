package runtime

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// CollectedItem is a request's body as it stands in the array of a collected event. JSON keeps its bytes, a form becomes an
// object, other text a string, and what is not text {"base64": "..."}. The result must not be changed.
func CollectedItem(request *event.Request) []byte {
	h := readerOf(request)
	text, _ := h.bodyText() // a Host without a run has no limit to pass
	if jsonscan.Valid(text) {
		return bytesOf(strings.TrimPrefix(text, "\uFEFF"))
	}
	if form, err := h.form(); err == nil && len(form) > 0 { // a broken form counts as text
		return appendForm(nil, form)
	}
	return appendTextOrBytes(nil, text)
}

// readerOf returns a Host that can only read a request.
func readerOf(request *event.Request) *Host {
	h := &Host{request: *request, body: request.Body}
	if decoded, err := request.DecodedBody(MaxStringSize, nil); err == nil {
		h.body = decoded
	}
	return h
}

// appendForm gives a repeated field a list.
func appendForm(dst []byte, form []Field) []byte {
	var names []string
	values := map[string][]string{}
	for _, field := range form {
		if values[field.Name] == nil {
			names = append(names, field.Name)
		}
		values[field.Name] = append(values[field.Name], View(appendTextOrBytes(nil, field.Value.Text)))
	}
	separator := byte('{')
	for _, name := range names {
		value := strings.Join(values[name], ",")
		if len(values[name]) > 1 {
			value = "[" + value + "]"
		}
		dst = append(append(jsonscan.AppendString(append(dst, separator), name), ':'), value...)
		separator = ','
	}
	return append(dst, '}')
}

func appendTextOrBytes(dst []byte, text string) []byte {
	if utf8.ValidString(text) {
		return jsonscan.AppendString(dst, text)
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, `{"base64":"`...), bytesOf(text)), `"}`...)
}

// Collection builds the request of a collected event. Of its members' headers and query it keeps what they all share.
type Collection struct{ request event.Request }

// Add takes the next member's request.
func (c *Collection) Add(member *event.Request) {
	r := &c.request
	if r.Body == nil {
		*r = event.Request{Method: member.Method, Path: member.Path, Query: member.Query, Headers: slices.Clone(member.Headers)}
		r.Body = append([]byte{'['}, CollectedItem(member)...)
		return
	}
	r.Headers = slices.DeleteFunc(r.Headers, func(line event.Header) bool {
		return !slices.ContainsFunc(member.Headers, func(other event.Header) bool {
			return other.Value == line.Value && strings.EqualFold(other.Name, line.Name)
		})
	})
	if r.Query != member.Query {
		pairs := map[string]bool{}
		for pair := range strings.SplitSeq(member.Query, "&") {
			pairs[pair] = true
		}
		r.Query = strings.Join(slices.DeleteFunc(strings.Split(r.Query, "&"), func(pair string) bool { return !pairs[pair] }), "&")
	}
	r.Body = append(append(r.Body, ','), CollectedItem(member)...)
}

// Request ends a collection that has a member. No header is left that names a member or describes its body.
func (c *Collection) Request() event.Request {
	r := c.request
	r.Headers = slices.DeleteFunc(r.Headers, func(line event.Header) bool {
		name := strings.ToLower(line.Name)
		return strings.HasPrefix(name, "content-") || strings.HasSuffix(name, "digest") ||
			slices.ContainsFunc(requestIDHeaders, func(other string) bool { return strings.EqualFold(other, name) })
	}).With("Content-Type", jsonType)
	r.Body = append(r.Body, ']')
	return r
}
