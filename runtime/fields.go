package runtime

import (
	"strconv"
	"strings"

	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// HeaderPrefix starts the name of a field that is a header.
const HeaderPrefix = "header:"

// parsedBody is the body at one revision of the request, as JSON or else as a form.
type parsedBody struct {
	revision int
	root     jsonscan.Value
	isJSON   bool
	form     []Field
}

func (h *Host) parsedBody() (*parsedBody, error) {
	if h.parsed != nil && h.parsed.revision == h.revision {
		return h.parsed, nil
	}
	text, err := h.bodyText()
	if err != nil {
		return nil, err
	}
	h.parsed = nil // the document is about to be replaced
	root, invalid, err := h.ParseJSON(&h.document, text)
	if err != nil {
		return nil, err
	}
	body := &parsedBody{revision: h.revision, root: root, isJSON: invalid == nil}
	if !body.isJSON {
		if body.form, err = h.form(); err != nil {
			return nil, err
		}
	}
	h.parsed = body
	return body, nil
}

// fieldValues returns what the request has at a JSON path, form field or header:NAME. With spread, a list counts as its items.
func (h *Host) fieldValues(name string, spread bool) (values []Value, err error) {
	if header, isHeader := cutHeaderPrefix(name); isHeader {
		for _, line := range h.request.Headers {
			if strings.EqualFold(line.Name, header) {
				values = append(values, TextValue(line.Value))
			}
		}
		return values, nil
	}
	body, err := h.parsedBody()
	if err != nil {
		return nil, err
	}
	for _, field := range body.form {
		if field.Name == name {
			values = append(values, field.Value)
		}
	}
	if body.isJSON {
		visitPath(body.root, name, func(found jsonscan.Value) {
			if !spread || found.Kind() != jsonscan.Array {
				values = appendPresent(values, found)
				return
			}
			for item := range found.Items() {
				values = appendPresent(values, item)
			}
		})
	}
	return values, nil
}

func cutHeaderPrefix(name string) (header string, found bool) {
	if len(name) < len(HeaderPrefix) || !strings.EqualFold(name[:len(HeaderPrefix)], HeaderPrefix) {
		return "", false
	}
	return strings.TrimSpace(name[len(HeaderPrefix):]), true
}

// visitPath follows names and indexes with dots between, where * is any. A name may itself hold dots.
func visitPath(at jsonscan.Value, path string, visit func(jsonscan.Value)) {
	step, rest, more := strings.Cut(path, ".")
	follow := func(child jsonscan.Value) {
		if more {
			visitPath(child, rest, visit)
		} else {
			visit(child)
		}
	}
	switch kind := at.Kind(); {
	case kind == jsonscan.Array && step == "*":
		for item := range at.Items() {
			follow(item)
		}
	case kind == jsonscan.Object && step == "*":
		for _, member := range at.Members() {
			follow(member)
		}
	case kind == jsonscan.Array:
		if index, err := strconv.Atoi(step); err == nil {
			if item, found := at.Item(index); found {
				follow(item)
			}
		}
	case kind == jsonscan.Object:
		if member, found := at.Member(path); found {
			visit(member)
		} else if more {
			if member, found := at.Member(step); found {
				follow(member)
			}
		}
	}
}

// appendPresent leaves out null. A number keeps its digits, and an object or a list stays JSON text.
func appendPresent(values []Value, found jsonscan.Value) []Value {
	switch found.Kind() {
	case jsonscan.Null:
		return values
	case jsonscan.String:
		return append(values, TextValue(found.Text()))
	case jsonscan.True, jsonscan.False:
		return append(values, BoolValue(found.Kind() == jsonscan.True))
	case jsonscan.Number:
		return append(values, Value{Kind: Long, Text: found.Raw()})
	default:
		return append(values, TextValue(found.Raw()))
	}
}

// requestField is r.field.
func (h *Host) requestField(call Call) (Value, error) {
	name, err := call.Args[0].text("the field's name")
	if err != nil {
		return Value{}, err
	}
	values, err := h.fieldValues(name, false)
	if len(values) == 0 {
		return Value{}, err
	}
	text, _ := values[0].scalar()
	return TextValue(text), nil
}
