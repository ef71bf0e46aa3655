package jsonscan

import (
	"strings"
	"unicode/utf8"
)

// Depth is how deep the value's document nests, and so the most that the value can.
func (v Value) Depth() int { return v.doc.depth }

// Append appends what JavaScript would get by parsing the value and stringifying it, copying the text wherever that is the
// same. It appends nothing, and reports false, if the value holds an object that is not regular.
func (v Value) Append(dst []byte) (out []byte, ok bool) {
	d, first := v.doc, v.token()
	if v.at < d.irregular && d.irregular <= v.at+first.size() { // so that trying again further in takes linear time in all
		return dst, false
	}
	out, s := dst, d.text
	copied, passed := first.start, first.start // how far the text has been appended, and looked at
	for i, t := range d.tape[v.at : v.at+first.size()] {
		if d.spaced {
			out, copied = squeeze(out, s, copied, passed, t.start)
			if passed = t.end; s[t.start]|0x20 == '{' {
				passed = t.start
			}
		}
		if t.extent == simple {
			continue
		}
		switch here := (Value{d, v.at + i}); here.Kind() {
		case Object:
			if !here.IsRegular() {
				d.irregular = here.at + 1
				return dst, false
			}
		case String:
			if !isShortestString(here.Raw()) {
				out, copied = AppendString(append(out, s[copied:t.start]...), here.Text()), t.end
			}
		case Number:
			if !isShortestNumber(here.Raw()) {
				out, copied = here.appendNumber(append(out, s[copied:t.start]...)), t.end
			}
		default:
		}
	}
	if d.spaced {
		out, copied = squeeze(out, s, copied, passed, first.end)
	}
	return append(out, s[copied:first.end]...), true
}

// squeeze leaves out the white space in s[from:to], which lies between tokens. It returns how far s has been appended.
func squeeze(dst []byte, s string, copied, from, to uint32) ([]byte, uint32) {
	for i := from; i < to; i++ {
		if s[i] <= ' ' {
			if copied < i {
				dst = append(dst, s[copied:i]...)
			}
			copied = i + 1
		}
	}
	return dst, copied
}

func (v Value) appendNumber(dst []byte) []byte {
	f, long := v.Float()
	if long != "" {
		return append(dst, long...)
	}
	return AppendNumber(dst, f)
}

// isShortestString reports whether a quoted string is sure to be what AppendString makes of its text.
func isShortestString(raw string) bool {
	for rest := raw; ; rest = rest[2:] {
		at := strings.IndexByte(rest, '\\')
		if at < 0 {
			return utf8.ValidString(raw)
		}
		if rest = rest[at:]; rest[1] == 'u' || rest[1] == '/' {
			return false
		}
	}
}

// isShortestNumber reports whether a number with a sign, a fraction or an exponent is sure to be written as AppendNumber would.
func isShortestNumber(raw string) bool {
	if raw = strings.TrimPrefix(raw, "-"); len(raw) > exactDigits || raw == "0" || strings.HasPrefix(raw, "0.000000") {
		return false
	}
	point := skipDigits(raw, 0)
	return point == len(raw) || raw[point] == '.' && skipDigits(raw, point+1) == len(raw) && raw[len(raw)-1] != '0'
}

// mostCompared is the most names that IsRegular compares with one another.
const mostCompared = 256

// IsRegular reports whether an Object is sure to have in JavaScript just the names of its text, in their order: none is
// repeated, none is invalid UTF-8, and none starts with a digit, as those that JavaScript puts first do.
func (v Value) IsRegular() bool {
	var seen [8]uint64 // a bit for each name's hash
	count, escapes := 0, false
	for name, member := range v.Members() {
		if count++; count > mostCompared || name == "" || name[0]-'0' <= 9 {
			return false
		}
		if t := v.doc.tape[member.at-1]; t.isIntricate() {
			if escapes = escapes || len(name)+len(`""`) != int(t.end-t.start); !utf8.ValidString(name) {
				return false
			}
		}
		ends := uint32(name[0]) | uint32(name[len(name)/2])<<8 | uint32(name[max(len(name)-2, 0)])<<16 | uint32(name[len(name)-1])<<24
		hash := (ends + uint32(len(name))*0x01010101) * 0x9E3779B1 >> 23
		word, bit := &seen[hash>>6], uint64(1)<<(hash&63)
		if *word&bit != 0 && (escapes || v.hasBefore(name, member)) { // which would unescape every name again
			return false
		}
		*word |= bit
	}
	return true
}

func (v Value) hasBefore(name string, member Value) bool {
	for candidate, value := range v.Members() {
		if candidate == name {
			return value != member
		}
	}
	return false
}
