package jsonscan

import (
	"iter"
	"strconv"
	"strings"
)

// MaxExact is the largest integer that a float64 tells apart from its neighbours.
const MaxExact = 1<<53 - 1

// Kind is the type of a JSON value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	False
	True
	Number
	String
	Array
	Object
)

// Value is a place in a Document.
type Value struct {
	doc *Document
	at  int // on the tape
}

func (v Value) token() token { return v.doc.tape[v.at] }

// Raw is the value's own text.
func (v Value) Raw() string {
	t := v.token()
	return v.doc.text[t.start:t.end]
}

var kinds = func() (kinds [256]Kind) {
	for _, c := range "-0123456789" {
		kinds[c] = Number
	}
	kinds['"'], kinds['{'], kinds['['], kinds['t'], kinds['f'] = String, Object, Array, True, False
	return kinds
}()

// Kind is the value's type.
func (v Value) Kind() Kind { return kinds[v.doc.text[v.token().start]] }

// Text decodes a String. Without escapes, the result shares the document's memory.
func (v Value) Text() string { return v.doc.textOf(v.token()) }

func (d *Document) textOf(t token) string {
	if t.isIntricate() {
		return unescape(d.text[t.start+1 : t.end-1])
	}
	return d.text[t.start+1 : t.end-1]
}

// exactDigits is how many decimal digits a float64 always keeps.
const exactDigits = 15

// Decimal reads a short number that has only digits and perhaps a point after the first.
func Decimal(text string) (f float64, ok bool) {
	if len(text) == 0 || len(text) > exactDigits {
		return 0, false
	}
	var digits, scale int64
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			digits, scale = digits*10+int64(c-'0'), scale*10
		case c == '.' && scale == 0 && i > 0:
			scale = 1
		default:
			return 0, false
		}
	}
	return float64(digits) / float64(max(scale, 1)), true // both are exact, so it is rounded once
}

// Float converts a Number. For an integer past MaxExact, even one that ends in ".0", use the digits in long instead.
func (v Value) Float() (f float64, long string) {
	raw := v.Raw()
	if f, ok := Decimal(raw); ok {
		return f, ""
	}
	f, _ = strconv.ParseFloat(raw, 64) // out of range gives an infinity, as in JavaScript
	if -MaxExact <= f && f <= MaxExact {
		return f, ""
	}
	if whole, fraction, _ := strings.Cut(raw, "."); strings.Trim(fraction, "0") == "" && !strings.ContainsAny(whole, "eE") {
		return f, whole
	}
	return f, ""
}

// Len counts the elements of an Array, or the members of an Object.
func (v Value) Len() (count int) {
	for range v.Items() {
		count++
	}
	if v.Kind() == Object {
		return count / 2
	}
	return count
}

// Items yields the elements of an Array.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		tape := v.doc.tape
		for at, end := v.at+1, v.at+tape[v.at].size(); at < end; at += tape[at].size() {
			if !yield(Value{v.doc, at}) {
				return
			}
		}
	}
}

// Item returns one element of an Array.
func (v Value) Item(index int) (item Value, found bool) {
	for item := range v.Items() {
		if index--; index < 0 {
			return item, index == -1
		}
	}
	return Value{}, false
}

// Members yields the names and values of an Object in the text's order, repeated names included.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		tape := v.doc.tape
		for at, end := v.at+1, v.at+tape[v.at].size(); at < end; at += 1 + tape[at+1].size() {
			if !yield(v.doc.textOf(tape[at]), Value{v.doc, at + 1}) {
				return
			}
		}
	}
}

// Member returns the last member of an Object that has the name, as JavaScript does.
func (v Value) Member(name string) (member Value, found bool) {
	for candidate, value := range v.Members() {
		if candidate == name {
			member, found = value, true
		}
	}
	return member, found
}
