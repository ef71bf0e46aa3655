package pattern

import "math/bits"

// set has a bit for each byte.
type set [4]uint64

func (s *set) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

func (s set) inverse() set { return set{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s set) with(t set) set { return set{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]} }

// only returns the byte of a set that has just one.
func (s set) only() (c byte, ok bool) {
	for i, word := range s {
		if word != 0 {
			c = byte(64*i + bits.TrailingZeros64(word)) // under 256
			return c, s == between(c, c)
		}
	}
	return 0, false
}

// span returns where the run of the set's bytes ends that starts at from.
func (s *set) span(text string, from int) int {
	for from < len(text) && s.has(text[from]) {
		from++
	}
	return from
}

// search returns where the next of the set's bytes is, or the text's length.
func (s *set) search(text string, from int) int {
	for from < len(text) && !s.has(text[from]) {
		from++
	}
	return from
}

func between(first, last byte) (s set) {
	for c := int(first); c <= int(last); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
	return s
}

// ranges takes the first and last byte of each range in turn.
func ranges(ends string) *set {
	var s set
	for i := 0; i < len(ends); i += 2 {
		s = s.with(between(ends[i], ends[i+1]))
	}
	return &s
}

// classes are those of the C locale.
var classes = map[byte]*set{
	'a': ranges("azAZ"), 'c': ranges("\x00\x1f\x7f\x7f"), 'd': ranges("09"), 'l': ranges("az"), 'p': ranges("!/:@[`{~"),
	's': ranges("\t\r  "), 'u': ranges("AZ"), 'w': ranges("azAZ09"), 'x': ranges("09afAF"), 'z': ranges("\x00\x00"),
}

// escaped is what a byte stands for after a %.
func escaped(c byte) set {
	if class := classes[c]; class != nil {
		return *class
	}
	if class := classes[c+'a'-'A']; class != nil {
		return class.inverse()
	}
	return between(c, c)
}
