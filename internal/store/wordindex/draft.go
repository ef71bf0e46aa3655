package wordindex

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/wire"
)

const (
	// A block ends at this many bytes of bodies or postings, or else at its number of events.
	blockBytes    = 16 << 20
	blockPostings = 768 << 10
	// maxEventPostings bounds memory. An event with more words is opaque.
	maxEventPostings = 256 << 10

	// A word that an event lacks names it by mistake once in two to the power of sparseBits, or less often.
	sparseBits  = 11
	maxHashBits = 30
	// pageBytes is the most that a page of words should take.
	pageBytes = 12 << 10
)

// Words gives each word of an event to add, as often as it likes. add keeps no reference. It may decline an event, which
// every search must then read.
type Words func(e *event.Event, payload *event.Payload, add func(word []byte)) (listed bool)

// draft is a block while its events are being read. Its buffers serve one block after another.
type draft struct {
	block
	ids      []event.ID
	routes   routeTable
	postings []posting
	spare    []posting
	// recent catches most repeats of a word within an event.
	recent [1 << 13]posting
	// squares adds up the square of each event's number of postings.
	squares int64
}

// routeTable says whose each event is.
type routeTable struct {
	names   []string
	numbers []int
}

func (t *routeTable) fields(c *wire.Codec) {
	wire.List(c, &t.names, func(name *string, c *wire.Codec) { c.String(name) })
	wire.List(c, &t.numbers, func(n *int, c *wire.Codec) { wire.Int(c, n) })
}

func (d *draft) begin(from event.ID) {
	if d.postings == nil {
		d.postings = make([]posting, 0, blockPostings+maxEventPostings)
	}
	*d = draft{block: block{from: from, salt: rand.Uint64()}, postings: d.postings[:0], spare: d.spare}
	for i := range d.recent {
		d.recent[i] = maxBlockEvents // which no event has as its number
	}
}

// add takes the next event. Without a payload it is opaque.
func (d *draft) add(e *event.Event, payload *event.Payload, words Words) {
	start, number := len(d.postings), posting(d.events)
	listed := payload != nil && words(e, payload, func(word []byte) {
		hash := d.hashOf(word)
		p, recent := posting(hash)<<32|number, &d.recent[int(hash>>8)%len(d.recent)]
		if *recent != p && len(d.postings)-start < maxEventPostings {
			*recent, d.postings = p, append(d.postings, p)
		}
	})
	if added := int64(len(d.postings) - start); !listed || added == maxEventPostings {
		d.postings, d.opaque = d.postings[:start], append(d.opaque, d.events)
	} else {
		d.squares += added * added
	}
	route := slices.Index(d.routes.names, e.Route)
	if route < 0 {
		route, d.routes.names = len(d.routes.names), append(d.routes.names, e.Route)
	}
	d.ids, d.routes.numbers, d.events = append(d.ids, e.ID), append(d.routes.numbers, route), d.events+1
}

// pages completes the header, and returns the pages by name.
func (d *draft) pages() map[string][]byte {
	// Large events are both likelier to be named by mistake and dearer to read, so they count for more.
	usualWords := d.squares / int64(max(len(d.postings), 1))
	d.hashBits = min(bits.Len64(uint64(usualWords))+sparseBits, maxHashBits)
	postings := d.sorted()
	hashes := countHashes(postings)
	d.gapBits = riceBits(1<<d.hashBits, hashes)
	d.pageBits = min(bits.Len(uint((hashes+len(postings))/pageBytes)), d.hashBits)

	c := wire.Writer(nil)
	d.routes.fields(&c)
	pages := map[string][]byte{routesPage: c.Output()}
	for n := range 1 << d.pageBits {
		end, _ := slices.BinarySearch(postings, posting(n+1)<<(32+d.hashBits-d.pageBits))
		pages[wordsPage(n)], postings = bytes.Clone(d.encodeWords(postings[:end])), postings[end:]
	}
	for n, id := range d.ids {
		name := idsPage(n / idsPerPage)
		pages[name] = append(pages[name], id[:]...)
	}
	return pages
}

// sorted cuts the hashes to hashBits and sorts by them. It is a radix sort, so each hash's events stay in order.
func (d *draft) sorted() []posting {
	const digitBits = 10
	if d.spare == nil {
		d.spare = make([]posting, cap(d.postings))
	}
	from, to := d.postings, d.spare[:len(d.postings)]
	for i, p := range from {
		from[i] = posting(p.hash()>>(32-d.hashBits))<<32 | posting(p.event())
	}
	for shift := 0; shift < d.hashBits; shift += digitBits {
		var places [1 << digitBits]int
		for _, p := range from {
			places[p.hash()>>shift%(1<<digitBits)]++
		}
		next := 0
		for digit, count := range places {
			places[digit], next = next, next+count
		}
		for _, p := range from {
			place := &places[p.hash()>>shift%(1<<digitBits)]
			to[*place] = p
			*place++
		}
		from, to = to, from
	}
	return slices.Compact(from)
}
