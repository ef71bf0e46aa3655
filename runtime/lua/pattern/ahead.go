package pattern

import "slices"

// lookAhead works out where matching need not be tried.
func (p *Pattern) lookAhead() {
	p.first = set{}.inverse()
	for i := len(p.items) - 1; i >= 0; i-- {
		it := &p.items[i]
		switch it.next = p.first; it.kind {
		case one, frontier:
			p.first = it.set
		case optional, longest, shortest:
			p.first = p.first.with(it.set)
		case balanced:
			p.first = between(it.a, it.a)
		case repeated:
			p.first = set{}.inverse()
		case atEnd:
			p.first = set{}
		case opening, closing, position:
		}
	}
	items := slices.DeleteFunc(slices.Clone(p.items), func(it item) bool {
		return it.kind == opening || it.kind == closing || it.kind == position
	})
	p.prefix = prefixOf(items)
	if len(items) > 1 && items[0].kind == one && items[0].set == items[1].set { // as for +
		items = items[1:]
	}
	refersBack := slices.ContainsFunc(items, func(it item) bool { return it.kind == repeated })
	if len(items) > 0 && (items[0].kind == longest || items[0].kind == shortest) && !refersBack {
		p.leading = new(items[0].set)
	}
}

func prefixOf(items []item) string {
	var prefix []byte
	for _, it := range items {
		c, isOne := it.set.only()
		if it.kind != one || !isOne {
			break
		}
		prefix = append(prefix, c)
	}
	return string(prefix)
}
