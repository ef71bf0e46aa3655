package pattern

import "strings"

// pulseEvery is about how many bytes are looked at between two calls of Matcher.Pulse.
const pulseEvery = 1 << 16

// Matcher looks for a Pattern in one text.
type Matcher struct {
	*Pattern
	Text string
	// Pulse is called now and then during a long search, which it may end by panicking.
	Pulse func()

	Start, End int // of the last match
	captures   [maxCaptures][2]int
	work       int
}

// Capture returns where a capture of the last match, counted from 0, starts and ends.
func (m *Matcher) Capture(i int) (start, end int) { return m.captures[i][0], m.captures[i][1] }

// Find looks for the first match that starts at from or, unless the pattern is anchored, after it.
func (m *Matcher) Find(from int) bool {
	if m.Anchored {
		m.Start = from
		return from <= len(m.Text) && m.match(m.items, from)
	}
	for from <= len(m.Text) {
		if m.prefix == "" {
			m.Start = m.first.search(m.Text, from)
		} else if at := strings.Index(m.Text[from:], m.prefix); at >= 0 {
			m.Start = from + at
		} else {
			return false
		}
		if m.match(m.items, m.Start) {
			return true
		}
		if from = m.Start + 1; m.leading != nil {
			from = max(from, m.leading.span(m.Text, m.Start))
		}
	}
	return false
}

func (m *Matcher) spend(work int) {
	if m.work += work; m.work > pulseEvery {
		m.work = 0
		m.Pulse()
	}
}

func (m *Matcher) fits(it *item, at int) bool { return at < len(m.Text) && it.set.has(m.Text[at]) }

// match calls itself only for an item that has a choice, so its depth is bounded by the pattern.
func (m *Matcher) match(items []item, at int) bool {
	m.spend(len(items))
	for i := range items {
		switch it, rest := &items[i], items[i+1:]; it.kind {
		case optional:
			if m.fits(it, at) && m.match(rest, at+1) {
				return true
			}
		case longest:
			end := it.set.span(m.Text, at)
			for m.spend(end - at); end > at; end-- {
				if m.mayGoOn(it, end) && m.match(rest, end) {
					return true
				}
			}
		case shortest:
			start := at
			for ; m.fits(it, at); at++ {
				if it.next.has(m.Text[at]) && m.match(rest, at) {
					return true
				}
			}
			m.spend(at - start)
		default:
			if at = m.step(it, at); at < 0 {
				return false
			}
		}
	}
	m.End = at
	return true
}

// mayGoOn is a quick test that spares most calls of match.
func (m *Matcher) mayGoOn(it *item, at int) bool { return at == len(m.Text) || it.next.has(m.Text[at]) }

// step returns where an item that has no choice ends, or -1.
func (m *Matcher) step(it *item, at int) int {
	switch it.kind {
	case one:
		if m.fits(it, at) {
			return at + 1
		}
	case opening, position:
		m.captures[it.a] = [2]int{at, at}
		return at
	case closing:
		m.captures[it.a][1] = at
		return at
	case repeated:
		start, end := m.Capture(int(it.a))
		if m.spend(end - start); strings.HasPrefix(m.Text[at:], m.Text[start:end]) {
			return at + end - start
		}
	case balanced:
		return m.balance(it, at)
	case frontier:
		if !it.set.has(m.byteAt(at-1)) && it.set.has(m.byteAt(at)) {
			return at
		}
	case atEnd:
		if at == len(m.Text) {
			return at
		}
	}
	return -1
}

// byteAt is zero outside the text.
func (m *Matcher) byteAt(at int) byte {
	if at < 0 || at == len(m.Text) {
		return 0
	}
	return m.Text[at]
}

func (m *Matcher) balance(it *item, at int) int {
	if at == len(m.Text) || m.Text[at] != it.a {
		return -1
	}
	for i, depth := at+1, 1; i < len(m.Text); i++ {
		switch m.spend(1); m.Text[i] {
		case it.b:
			if depth--; depth == 0 {
				return i + 1
			}
		case it.a:
			depth++
		}
	}
	return -1
}
