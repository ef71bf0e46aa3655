package wordindex

import (
	"errors"
	"iter"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/wire"
)

// maxBlocksAtOnce is how many blocks of a database are read together, which then share round trips.
const maxBlocksAtOnce = 32

// Wanted is several lists of words. An event is wanted if it has every word of any one list. Put the rarest words first.
type Wanted [][]string

// Stretch is a range of events.
type Stretch struct {
	Filter store.Filter // the look-up's, narrowed to the range
	// Indexed means that only the Candidates can be wanted. They are in the filter's order, and some may not match it.
	Indexed    bool
	Candidates []event.ID

	block *block
}

// Lookup goes through the range of a filter, in its order.
type Lookup struct {
	store  *store.Store
	wanted Wanted
	flags  []event.ID

	stretches []Stretch
	ready     int // how many of them have been looked up
	atOnce    int
}

// Look begins a look-up, which misses no event that was committed before the call.
func Look(s *store.Store, filter store.Filter, wanted Wanted) (*Lookup, error) {
	// A flag goes only after its block has, so flags are read first.
	flags, err := readFlags(s, filter.From)
	var blocks []*block
	if err == nil {
		blocks, err = readBlocks(s, filter.From)
	}
	if errors.Is(err, store.ErrDamaged) {
		blocks = nil
	} else if err != nil {
		return nil, err
	}
	l := &Lookup{store: s, wanted: wanted, flags: flags, atOnce: 1}
	rest := filter
	cut := func(before event.ID, b *block) {
		if !filter.Before.IsZero() && filter.Before.Compare(before) < 0 {
			before = filter.Before
		}
		if stretch := rest; rest.From.Compare(before) < 0 {
			stretch.Before, rest.From = before, before
			l.stretches = append(l.stretches, Stretch{Filter: stretch, block: b})
		}
	}
	for _, b := range blocks {
		if flagsReach(flags, b.before) && !b.unreadable {
			cut(b.from, nil)
			cut(b.before, b)
		}
	}
	if rest.Spans(rest.From) {
		l.stretches = append(l.stretches, Stretch{Filter: rest})
	}
	if !filter.Oldest {
		slices.Reverse(l.stretches)
	}
	return l, nil
}

// Done reports whether every stretch has been returned.
func (l *Lookup) Done() bool { return len(l.stretches) == 0 }

// Next returns the next stretch.
func (l *Lookup) Next() (Stretch, error) {
	if l.ready == 0 {
		var readers errgroup.Group
		for l.ready = 1; l.ready < min(l.atOnce, len(l.stretches)); l.ready++ {
			stretch := &l.stretches[l.ready]
			readers.Go(func() error { return l.narrow(stretch) })
		}
		if err := errors.Join(l.narrow(&l.stretches[0]), readers.Wait()); err != nil {
			return Stretch{}, err
		}
		if l.store.Shared() {
			l.atOnce = min(2*l.atOnce, maxBlocksAtOnce)
		}
	}
	next := l.stretches[0]
	l.stretches[0], l.stretches, l.ready = Stretch{}, l.stretches[1:], l.ready-1
	return next, nil
}

func (l *Lookup) narrow(stretch *Stretch) error {
	b, filter := stretch.block, &stretch.Filter
	if b == nil {
		return nil
	}
	ids, err := l.candidates(b, filter)
	if errors.Is(err, errUnreadable) {
		// Either it has just been replaced, or this gets it replaced. The search does not depend on it.
		_ = l.store.Update(func(tx *store.Tx) error { return tx.Flag(b.from) })
		return nil
	} else if err != nil {
		return err
	}
	ids = slices.DeleteFunc(append(ids, l.flags...), func(id event.ID) bool { return !filter.Spans(id) })
	if slices.SortFunc(ids, event.ID.Compare); !filter.Oldest {
		slices.Reverse(ids)
	}
	stretch.Indexed, stretch.Candidates = true, slices.Compact(ids)
	return nil
}

// candidates starts from the events of the filter's routes, so that which pages it reads says nothing of the others.
func (l *Lookup) candidates(b *block, filter *store.Filter) ([]event.ID, error) {
	visible, err := l.eventsOfRoutes(b, filter)
	if err != nil {
		return nil, err
	}
	var found eventSet
	for _, n := range b.opaque {
		found.add(n)
	}
	found.keep(&visible)
	known := map[string]*eventSet{}
	for _, words := range l.wanted {
		left := visible
		for i := 0; i < len(words) && left != (eventSet{}); i++ {
			if known[words[i]] == nil {
				page, rest := b.placeOf(b.hashOf([]byte(words[i])) >> (32 - b.hashBits))
				data, err := b.readPage(l.store, wordsPage(page))
				if err != nil {
					return nil, err
				}
				known[words[i]] = new(b.eventsWith(data, rest))
			}
			left.keep(known[words[i]])
		}
		found.join(&left)
	}
	return l.idsOf(b, &found)
}

func (l *Lookup) eventsOfRoutes(b *block, filter *store.Filter) (events eventSet, err error) {
	if filter.Route == "" && !filter.Within.Limited() {
		for n := range b.events {
			events.add(n)
		}
		return events, nil
	}
	data, err := b.readPage(l.store, routesPage)
	if err != nil {
		return events, err
	}
	var routes routeTable
	c := wire.Reader(data)
	routes.fields(&c)
	visible := make([]bool, len(routes.names))
	for i, name := range routes.names {
		visible[i] = filter.HasRoute(name)
	}
	for n, route := range routes.numbers {
		if visible[route] {
			events.add(n)
		}
	}
	return events, c.Err()
}

func (l *Lookup) idsOf(b *block, events *eventSet) (ids []event.ID, err error) {
	var data []byte
	page := -1
	for n := range events.all() {
		if n/idsPerPage != page {
			page = n / idsPerPage
			if data, err = b.readPage(l.store, idsPage(page)); err != nil {
				return nil, err
			}
		}
		ids = append(ids, event.ID(data[n%idsPerPage*len(event.ID{}):]))
	}
	return ids, nil
}

// eventSet is some of a block's events, by number.
type eventSet [maxBlockEvents / 64]uint64

func (s *eventSet) add(n int) { s[n/64] |= 1 << (n % 64) }

func (s *eventSet) keep(other *eventSet) {
	for i := range s {
		s[i] &= other[i]
	}
}

func (s *eventSet) join(other *eventSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *eventSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
