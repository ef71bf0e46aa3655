// Package pattern matches Lua 5.1 patterns. A match needs memory for the pattern alone, however long the text is.
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on a pattern. That on captures is Lua's own.
const (
	maxCaptures = 32
	maxLength   = 64 << 10
)

type kind uint8

const (
	one      kind = iota // a byte of the set
	optional             // ?
	longest              // *, and what follows the first byte of a +
	shortest             // -
	opening              // of the capture a
	closing
	position // ()
	repeated // %1
	balanced // %b, from a to b
	frontier // %f
	atEnd    // $
)

type item struct {
	kind kind
	a, b byte
	set  set
	next set // the bytes with which the rest of the pattern may go on
}

// Pattern is a compiled pattern. It never changes.
type Pattern struct {
	Anchored  bool // it starts with ^
	items     []item
	positions []bool // for each capture, whether it is ()
	first     set    // the bytes with which a match may start
	prefix    string // with which every match starts
	leading   *set   // of a repeat at the start: if no match starts at a run of these bytes, none starts inside it
}

// Captures is how many the pattern has.
func (p *Pattern) Captures() int { return len(p.positions) }

// IsPosition reports whether a capture, counted from 0, is a place rather than text.
func (p *Pattern) IsPosition(capture int) bool { return p.positions[capture] }

var repeats = map[byte]kind{'?': optional, '*': longest, '+': longest, '-': shortest}

type parser struct {
	Pattern
	rest string
	open []byte // captures
}

// Compile reads a pattern.
func Compile(source string) (*Pattern, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("the pattern is longer than %d bytes; to look for plain text, use find(text, 1, true)", maxLength)
	}
	var p parser
	for p.rest, p.Anchored = strings.CutPrefix(source, "^"); p.rest != ""; {
		if err := p.next(); err != nil {
			return nil, err
		}
	}
	if len(p.open) > 0 {
		return nil, errors.New("unfinished capture")
	}
	p.lookAhead()
	return &p.Pattern, nil
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) add(it item) { p.items = append(p.items, it) }

func (p *parser) next() error {
	switch {
	case p.take("("):
		if len(p.positions) == maxCaptures {
			return errors.New("too many captures")
		}
		capture, empty := byte(len(p.positions)), p.take(")")
		if p.positions = append(p.positions, empty); empty {
			p.add(item{kind: position, a: capture})
		} else {
			p.add(item{kind: opening, a: capture})
			p.open = append(p.open, capture)
		}
	case p.take(")"):
		last := len(p.open) - 1
		if last < 0 {
			return errors.New("invalid pattern capture")
		}
		p.add(item{kind: closing, a: p.open[last]})
		p.open = p.open[:last]
	case p.rest == "$":
		p.rest = ""
		p.add(item{kind: atEnd})
	case p.take("%b"):
		if len(p.rest) < 2 {
			return errors.New("unbalanced pattern")
		}
		p.add(item{kind: balanced, a: p.rest[0], b: p.rest[1]})
		p.rest = p.rest[2:]
	case p.take("%f"):
		if !strings.HasPrefix(p.rest, "[") {
			return errors.New("missing '[' after '%f' in pattern")
		}
		members, err := p.class()
		p.add(item{kind: frontier, set: members})
		return err
	case len(p.rest) > 1 && p.rest[0] == '%' && classes['d'].has(p.rest[1]):
		capture := p.rest[1] - '1'
		if int(capture) >= len(p.positions) || slices.Contains(p.open, capture) || p.positions[capture] {
			return errors.New("invalid capture index")
		}
		p.add(item{kind: repeated, a: capture})
		p.rest = p.rest[2:]
	default:
		return p.bytes()
	}
	return nil
}

// bytes reads a class and how often it may come.
func (p *parser) bytes() error {
	members, err := p.class()
	it := item{kind: one, set: members}
	if p.rest != "" && repeats[p.rest[0]] != one {
		if p.rest[0] == '+' {
			p.add(it)
		}
		it.kind, p.rest = repeats[p.rest[0]], p.rest[1:]
	}
	p.add(it)
	return err
}

func (p *parser) class() (members set, err error) {
	switch {
	case p.take("."):
		return set{}.inverse(), nil
	case p.take("["):
		return p.brackets()
	case p.rest == "%":
		return set{}, errors.New("malformed pattern (ends with '%')")
	case p.take("%"):
		members = escaped(p.rest[0])
	default:
		members = between(p.rest[0], p.rest[0])
	}
	p.rest = p.rest[1:]
	return members, nil
}

// brackets reads what follows a [. A ] that comes first is a member.
func (p *parser) brackets() (members set, err error) {
	negated, end := p.take("^"), 0
	for ; end < len(p.rest) && (end == 0 || p.rest[end] != ']'); end++ {
		if p.rest[end] == '%' {
			end++
		}
	}
	if end >= len(p.rest) {
		return set{}, errors.New("malformed pattern (missing ']')")
	}
	for i := 0; i < end; i++ {
		switch c := p.rest[i]; {
		case c == '%':
			i++
			members = members.with(escaped(p.rest[i]))
		case i+2 < end && p.rest[i+1] == '-':
			i += 2
			members = members.with(between(c, p.rest[i]))
		default:
			members = members.with(between(c, c))
		}
	}
	if p.rest = p.rest[end+1:]; negated {
		return members.inverse(), nil
	}
	return members, nil
}
