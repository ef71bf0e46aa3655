package search

import (
	"bytes"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Fit is how well something matches a text. A better fit is a higher number.
type Fit uint8

// The fits.
const (
	None Fit = iota
	Part     // inside a longer word or number
	Word     // with no letter or digit joined to it
)

// Text finds what a person typed: in any letter case, and as JSON, XML and forms escape it.
// It is not safe for concurrent use.
type Text struct {
	spellings [][]byte
	folded    []byte
}

// What encoders escape beyond the least that they must.
var (
	goEscapes     = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`)
	dotNetEscapes = strings.NewReplacer("&", `\u0026`, "<", `\u003c`, ">", `\u003e`, "'", `\u0027`, "+", `\u002b`)
	xmlEscapes    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// NewText prepares a search for the text.
func NewText(text string) *Text {
	var spellings []string
	// Bodies are folded for ASCII only, which is fast, so other letters are looked for in each usual case.
	for _, cased := range []string{text, strings.ToLower(text), strings.ToUpper(text), capitalize(text)} {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(cased)
		for _, spelling := range []string{
			cased, quoted, escapeJSON(quoted), strings.ReplaceAll(escapeJSON(quoted), "/", `\/`),
			goEscapes.Replace(quoted), dotNetEscapes.Replace(escapeJSON(quoted)), strings.ReplaceAll(quoted, "/", `\/`),
			xmlEscapes.Replace(cased), strings.ReplaceAll(xmlEscapes.Replace(cased), "'", "&apos;"), html.EscapeString(cased),
			url.QueryEscape(cased), strings.ReplaceAll(url.QueryEscape(cased), "+", "%20"), url.PathEscape(cased),
			url.QueryEscape(url.QueryEscape(cased)), url.QueryEscape(escapeJSON(quoted)),
			windows1252(cased), url.QueryEscape(windows1252(cased)),
		} {
			spellings = append(spellings, string(fold(nil, []byte(spelling))))
		}
	}
	slices.Sort(spellings)
	t := &Text{}
	for _, spelling := range slices.Compact(spellings) {
		t.spellings = append(t.spellings, []byte(spelling))
	}
	return t
}

// Span is where a text was found.
type Span struct{ Start, End int }

// In returns the best fit of the text in data, and the first place that has it.
func (t *Text) In(data []byte) (best Fit, where Span) {
	t.folded = fold(t.folded, data)
	for _, spelling := range t.spellings {
		for from := 0; ; {
			at := bytes.Index(t.folded[from:], spelling)
			if at < 0 {
				break
			}
			span := Span{from + at, from + at + len(spelling)}
			if standsAlone(t.folded, span) {
				return Word, span
			}
			if best == None {
				best, where = Part, span
			}
			from = span.Start + 1
		}
	}
	return best, where
}

func standsAlone(data []byte, span Span) bool {
	before, _ := utf8.DecodeLastRune(data[:span.Start])
	first, _ := utf8.DecodeRune(data[span.Start:])
	last, _ := utf8.DecodeLastRune(data[:span.End])
	after, _ := utf8.DecodeRune(data[span.End:])
	return !joined(last, after) && (!joined(before, first) || endsInSeparator(data[:span.Start]))
}

// joined reports whether two characters belong to one word.
func joined(a, b rune) bool { return inWord(a) && inWord(b) }

// inWord reports whether a character joins its neighbours. Chinese and Japanese put no space between words.
func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// endsInSeparator reports whether data ends in the escape of a character that is not part of a word, as in %23 or \n.
func endsInSeparator(data []byte) bool {
	n := len(data)
	code := ""
	switch {
	case n >= 2 && data[n-2] == '\\':
		return strings.IndexByte("nrt", data[n-1]) >= 0
	case n >= 3 && data[n-3] == '%':
		code = string(data[n-2:])
	case n >= 6 && data[n-6] == '\\' && data[n-5] == 'u':
		code = string(data[n-4:])
	}
	escaped, err := strconv.ParseUint(code, 16, 16)
	return err == nil && !joined(rune(escaped), '0')
}

// fold overwrites dst with src in ASCII lower case. It keeps bytes that are not UTF-8, unlike bytes.ToLower.
func fold(dst, src []byte) []byte {
	dst = append(dst[:0], src...)
	for i, c := range dst {
		if c-'A' <= 'Z'-'A' {
			dst[i] = c + ('a' - 'A')
		}
	}
	return dst
}

func capitalize(text string) string {
	words := strings.Split(strings.ToLower(text), " ")
	for i, word := range words {
		_, size := utf8.DecodeRuneInString(word)
		words[i] = strings.ToUpper(word[:size]) + word[size:]
	}
	return strings.Join(words, " ")
}

// escapeJSON writes what is not ASCII as PHP and Python do by default.
func escapeJSON(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// windows1252 is how older systems write the text, or the text itself if they cannot.
func windows1252(text string) string {
	if encoded, err := charmap.Windows1252.NewEncoder().String(text); err == nil {
		return encoded
	}
	return text
}
