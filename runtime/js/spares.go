package js

// How much an interpreter keeps between runs.
const (
	spareDocuments = 4
	spareViews     = 8 << 10
	spareSlots     = 32 << 10
	spareBytes     = 1 << 20 // of a buffer
)

// spares lends a run the memory that earlier runs used for JSON. That is safe because nothing of a run can be reached from an
// interpreter that is used again. What is lent stays in memory until the run ends, so only its first few documents borrow.
type spares struct {
	documents stock[document]
	views     stock[view]
	slots     int    // that the views which are not lent have room for
	items     []any  // of the arrays that are being built
	output    []byte // for stringify
}

type stock[T any] struct {
	all  []*T
	lent int
}

// take returns a new one, which is not kept, once the limit has been lent.
func (s *stock[T]) take(limit int) (one *T, kept bool) {
	if s.lent >= limit {
		return new(T), false
	}
	if s.lent == len(s.all) {
		s.all = append(s.all, new(T))
	}
	s.lent++
	return s.all[s.lent-1], true
}

func (s *script) newDocument() *document {
	d, kept := s.spares.documents.take(spareDocuments)
	d.script, d.borrows, d.walks, d.built = s, kept, 0, 0
	return d
}

func (s *script) newView(borrows bool) *view {
	limit := 0
	if borrows {
		limit = spareViews
	}
	v, _ := s.spares.views.take(limit)
	if s.spares.slots -= cap(v.slots); v.object == nil {
		v.script, v.object = s, s.vm.NewDynamicObject(v)
	}
	return v
}

// reclaim takes everything back, emptied.
func (s *spares) reclaim() {
	for _, d := range s.documents.all[:s.documents.lent] {
		d.Reset()
	}
	for _, v := range s.views.all[:s.views.lent] {
		if clear(v.slots); s.slots+cap(v.slots) > spareSlots {
			v.slots = nil
		}
		s.slots += cap(v.slots)
		*v = view{script: v.script, object: v.object, slots: v.slots[:0]}
	}
	if clear(s.items); cap(s.items) > spareSlots {
		s.items = nil
	}
	s.documents.lent, s.views.lent, s.items = 0, 0, s.items[:0]
}
