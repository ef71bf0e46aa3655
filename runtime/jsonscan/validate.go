// Package jsonscan validates a JSON text once and then reads values from it on demand, without building a tree.
package jsonscan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// Limits on a document.
const (
	MaxDepth  = 256  // arrays and objects inside one another
	MaxDigits = 1000 // of a number's whole part: exact conversion takes quadratic time
)

// ErrTooDeep refuses a value that is nested past MaxDepth.
var ErrTooDeep = fmt.Errorf("the JSON is nested more than %d deep", MaxDepth)

const (
	tokenSize  = 12
	keptTokens = 128 << 10 // the longest tape, of 1.5 MiB, that Reset keeps
)

// Document is a valid JSON text. One that is used again keeps its memory, and its earlier values are void.
type Document struct {
	text      string
	tape      []token // every name and value, in the text's order
	depth     int     // of the deepest value
	spaced    bool    // it has white space between tokens
	irregular int     // one past the place of the object that Append last gave up at
	forgets   bool    // its tape keeps only the containers that are open, so it has no values
}

// token is the place of a name or a value in the text.
type token struct {
	start, end uint32
	// extent is twice the number of tokens that the value takes, plus one if it is intricate: a string with an escape or a byte
	// past ASCII, or a number with a sign, a fraction or an exponent.
	extent uint32
}

const simple, intricate = 2, 3 // extents of one token

func (t token) size() int         { return int(t.extent >> 1) }
func (t token) isIntricate() bool { return t.extent&1 != 0 }

// Reset lets go of the text.
func (d *Document) Reset() {
	if *d = (Document{tape: d.tape[:0]}); cap(d.tape) > keptTokens {
		d.tape = nil
	}
}

// Parse validates text, ignoring a leading byte-order mark, and returns its value. Strings may hold invalid UTF-8.
func (d *Document) Parse(text string) (Value, error) {
	return d.ParseWithin(text, func(int) error { return nil })
}

// ParseWithin is Parse that asks before it makes a tape, which can take six times the bytes of the text.
func (d *Document) ParseWithin(text string, allocate func(size int) error) (Value, error) {
	if len(text) > math.MaxInt32 {
		return Value{}, errors.New("the JSON is larger than 2 GiB")
	}
	d.Reset()
	d.text = strings.TrimPrefix(text, "\uFEFF")
	if cap(d.tape) <= len(text)/16 { // probably too short
		if most := mostTokens(d.text[skipSpace(d.text, 0):]); most > cap(d.tape) {
			if err := allocate(most * tokenSize); err != nil {
				return Value{}, err
			}
			d.tape = make([]token, 0, most)
		}
	}
	if err := d.validateAll(); err != nil {
		return Value{}, err
	}
	return Value{d, 0}, nil
}

// Valid reports whether Parse would take the text. It needs no memory to speak of.
func Valid(text string) bool {
	d := Document{text: strings.TrimPrefix(text, "\uFEFF"), forgets: true}
	return len(text) <= math.MaxInt32 && d.validateAll() == nil
}

func (d *Document) validateAll() error {
	end, err := d.validate(skipSpace(d.text, 0))
	if rest := skipSpace(d.text, end); err == nil && rest < len(d.text) {
		return unexpected(d.text, rest)
	}
	return err
}

// mostTokens bounds the tape of a text: every token but the first is in a container, and follows one of four characters.
func mostTokens(text string) int {
	if text == "" || text[0] != '{' && text[0] != '[' {
		return 1
	}
	return 1 + min(len(text)/2, strings.Count(text, ",")+strings.Count(text, ":")+strings.Count(text, "{")+strings.Count(text, "["))
}

// validate returns the end of the value that starts at i. It is one loop with jumps because every request passes here.
func (d *Document) validate(i int) (int, error) {
	var (
		s, tape = d.text, d.tape
		open    uint32 // the innermost container's place on the tape; until it ends, its extent holds that of the one around it
		closer  byte   // what ends it
		depth   int
		start   int
		extent  uint32
		err     error
	)
value:
	if uint(i) >= uint(len(s)) {
		return 0, unexpected(s, i)
	}
	start, extent = i, simple
	switch c := s[i]; {
	case c == '"':
		if i = skipPlain(s, i+1); uint(i) < uint(len(s)) && s[i] == '"' {
			i++
		} else if i, extent, err = scanString(s, i); err != nil {
			return 0, err
		}
	case c-'1' < 9:
		if i = skipDigits(s, i+1); i-start > MaxDigits || i < len(s) && (s[i] == '.' || s[i]|0x20 == 'e') {
			if i, extent, err = scanNumber(s, start); err != nil {
				return 0, err
			}
		}
	case c|0x20 == '{':
		if depth++; depth > d.depth {
			if d.depth = depth; depth > MaxDepth {
				return 0, ErrTooDeep
			}
		}
		tape = append(tape, token{start: uint32(i), extent: open})
		open, closer = uint32(len(tape)-1), c+2
		if i++; uint(i) < uint(len(s)) && s[i] <= ' ' {
			i, d.spaced = skipSpace(s, i), true
		}
		if uint(i) < uint(len(s)) && s[i] == closer {
			goto next
		}
		if c == '{' {
			goto name
		}
		goto value
	case c == 'f' && strings.HasPrefix(s[i:], "false"):
		i += len("false")
	case c == 't' && strings.HasPrefix(s[i:], "true"), c == 'n' && strings.HasPrefix(s[i:], "null"):
		i += len("true")
	case isSpace(c):
		i, d.spaced = skipSpace(s, i+1), true
		goto value
	default:
		if i, extent, err = scanNumber(s, i); err != nil {
			return 0, err
		}
	}
	tape = append(tape, token{uint32(start), uint32(i), extent})
next:
	for depth > 0 {
		if uint(i) >= uint(len(s)) {
			return 0, unexpected(s, i)
		}
		switch c := s[i]; {
		case c == ',':
			if d.forgets {
				tape = tape[:open+1]
			}
			if i++; closer == '}' {
				goto name
			}
			goto value
		case c == closer:
			i++
			ended := &tape[open]
			open, ended.end, ended.extent = ended.extent, uint32(i), (uint32(len(tape))-open)<<1
			closer = s[tape[open].start] + 2
			depth--
		case isSpace(c):
			i, d.spaced = skipSpace(s, i+1), true
		default:
			return 0, unexpected(s, i)
		}
	}
	d.tape = tape
	return i, nil
name:
	if uint(i) >= uint(len(s)) || s[i] != '"' {
		if i, d.spaced = skipSpace(s, i), true; i >= len(s) || s[i] != '"' {
			return 0, unexpected(s, i)
		}
	}
	start, extent = i, simple
	if i = skipPlain(s, i+1); uint(i) < uint(len(s)) && s[i] == '"' {
		i++
	} else if i, extent, err = scanString(s, i); err != nil {
		return 0, err
	}
	tape = append(tape, token{uint32(start), uint32(i), extent})
	if uint(i) >= uint(len(s)) || s[i] != ':' {
		if i, d.spaced = skipSpace(s, i), true; i >= len(s) || s[i] != ':' {
			return 0, unexpected(s, i)
		}
	}
	i++
	goto value
}

func unexpected(s string, i int) error {
	if i >= len(s) {
		return errors.New("unexpected end of JSON input")
	}
	return fmt.Errorf("unexpected %+q in JSON at position %d", s[i:i+1], i)
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(s string, i int) int {
	for uint(i) < uint(len(s)) && isSpace(s[i]) {
		i++
	}
	return i
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// skipPlain goes to the next quote, backslash, control character or byte past ASCII, testing eight bytes at once: the lowest hit
// is exact. It may stop short within eight bytes of the end.
func skipPlain(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
		if hits := (((w ^ ones*2) - ones*0x21) | ((w ^ ones*'\\') - ones)) & highs; hits != 0 {
			return i + bits.TrailingZeros64(hits)>>3
		}
	}
	return i
}

// skipText is skipPlain that also passes bytes past ASCII.
func skipText(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
		if hits := (((w ^ ones*2) - ones*0x21) | ((w ^ ones*'\\') - ones)) &^ w & highs; hits != 0 {
			return i + bits.TrailingZeros64(hits)>>3
		}
	}
	return i
}

// scanString takes a position in a string that is plain so far, and returns the one after the closing quote.
func scanString(s string, i int) (end int, extent uint32, err error) {
	for extent = simple; i < len(s); i = skipText(s, i) {
		switch c := s[i]; {
		case c == '"':
			return i + 1, extent, nil
		case c < ' ':
			return 0, 0, unexpected(s, i)
		case c >= 0x80:
			i, extent = i+1, intricate
		case c != '\\':
			i++
		case i+1 < len(s) && unescaped[s[i+1]] != 0:
			i, extent = i+2, intricate
		case escapedUnit(s[i:]) >= 0:
			i, extent = i+len(`\u0000`), intricate
		default:
			return 0, 0, unexpected(s, i+1)
		}
	}
	return 0, 0, unexpected(s, i)
}

func scanNumber(s string, i int) (end int, extent uint32, err error) {
	if extent = intricate; s[i] == '-' {
		i++
	} else if s[i] == '0' && (i+1 == len(s) || s[i+1] != '.' && s[i+1]|0x20 != 'e') {
		return i + 1, simple, nil
	}
	end = skipDigits(s, i)
	switch {
	case end == i:
		return 0, 0, unexpected(s, i)
	case s[i] == '0':
		end = i + 1
	case end-i > MaxDigits:
		return 0, 0, fmt.Errorf("the number at position %d of the JSON has more than %d digits", i, MaxDigits)
	}
	if end < len(s) && s[end] == '.' {
		i = end + 1
		if end = skipDigits(s, i); end == i {
			return 0, 0, unexpected(s, i)
		}
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if i = end + 1; i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		if end = skipDigits(s, i); end == i {
			return 0, 0, unexpected(s, i)
		}
	}
	return end, extent, nil
}

func skipDigits(s string, i int) int {
	for uint(i) < uint(len(s)) && s[i]-'0' <= 9 {
		i++
	}
	return i
}
