package jsonscan

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a backslash and one letter stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escaped gives the letter that follows the backslash in a byte's short escape.
var escaped = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// escapedUnit reads a leading \uXXXX, or returns a negative number.
func escapedUnit(s string) rune {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return -1
	}
	return hexDigits[s[2]]<<12 | hexDigits[s[3]]<<8 | hexDigits[s[4]]<<4 | hexDigits[s[5]]
}

// hexDigits is negative for a byte that is not one.
var hexDigits = func() (digits [256]rune) {
	for c := range digits {
		digits[c] = rune(strings.Index("0123456789abcdef", strings.ToLower(string(rune(c)))))
	}
	return digits
}()

// unescape decodes the inside of a valid string. Half a surrogate pair becomes U+FFFD.
func unescape(s string) string {
	at := strings.IndexByte(s, '\\')
	if at < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for ; at >= 0; at = strings.IndexByte(s, '\\') {
		out.WriteString(s[:at])
		if c := unescaped[s[at+1]]; c != 0 {
			out.WriteByte(c)
			s = s[at+2:]
			continue
		}
		char := escapedUnit(s[at:])
		if s = s[at+6:]; utf16.IsSurrogate(char) {
			if char = utf16.DecodeRune(char, escapedUnit(s)); char != utf8.RuneError {
				s = s[6:]
			}
		}
		out.WriteRune(char)
	}
	out.WriteString(s)
	return out.String()
}

// AppendString appends s in quotes, as JSON.stringify does. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	plain := 0
	for i := skipPlain(s, 0); i < len(s); {
		c := s[i]
		if c >= ' ' && c < utf8.RuneSelf && escaped[c] == 0 {
			i = skipPlain(s, i+1)
			continue
		}
		char, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 {
			dst = AppendChar(append(dst, s[plain:i]...), char)
			plain = i + 1
		}
		i += size
	}
	return append(append(dst, s[plain:]...), '"')
}

// AppendChar appends one character of a string, or half a surrogate pair, escaped if it must be.
func AppendChar(dst []byte, char rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case char < utf8.RuneSelf && escaped[char] != 0:
		return append(dst, '\\', escaped[char])
	case char < ' ' || utf16.IsSurrogate(char):
		return append(dst, '\\', 'u', hex[char>>12], hex[char>>8&15], hex[char>>4&15], hex[char&15])
	default:
		return utf8.AppendRune(dst, char)
	}
}

// AppendNumber appends f as JSON.stringify does: NaN and the infinities are null.
func AppendNumber(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case size <= MaxExact && f == math.Trunc(f):
		return strconv.AppendInt(dst, int64(f), 10)
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	default:
		return append(dst, strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e-0", "e-", 1)...)
	}
}
