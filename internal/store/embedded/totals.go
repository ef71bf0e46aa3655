package embedded

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv/boltkv"
)

// listOverhead is about what an event takes in the index beyond its row.
const listOverhead = 150

// totals are the running counts of everything stored. Each checkpoint saves them whole.
type totals struct {
	routes     map[string]*routeTotals
	segments   map[uint32]*segmentTotals
	indexBytes int64 // an estimate of the events' share of the index
	leftovers  leftovers
}

type routeTotals struct {
	name   string
	number uint32 // tells routes apart in memory
	counts event.Counts
	queues []*queueTotals
	bytes  int64 // what its events take in the journal and the index
}

type queueTotals struct {
	destination string
	length      int64
}

type segmentTotals struct {
	number  uint32
	live    int64 // the footprints of the events whose payloads it holds
	dropped bool  // it holds payloads that no event refers to
	scrub   bool  // it holds a payload that a person erased

	stuckAt time.Time // when it could not be emptied; not saved
}

// release notes that one of the segment's payloads is no longer needed, and perhaps must not stay.
func (s *segmentTotals) release(scrub bool) { s.dropped, s.scrub = true, s.scrub || scrub }

func newTotals() *totals {
	return &totals{routes: map[string]*routeTotals{}, segments: map[uint32]*segmentTotals{}}
}

func (t *totals) route(name string) *routeTotals {
	route := t.routes[name]
	if route == nil {
		route = &routeTotals{name: strings.Clone(name), number: uint32(len(t.routes))}
		t.routes[route.name] = route
	}
	return route
}

func (r *routeTotals) findQueue(destination string) *queueTotals {
	for _, queue := range r.queues {
		if queue.destination == destination {
			return queue
		}
	}
	return nil
}

func (r *routeTotals) queue(destination string) *queueTotals {
	queue := r.findQueue(destination)
	if queue == nil {
		queue = &queueTotals{destination: strings.Clone(destination)}
		r.queues = append(r.queues, queue)
	}
	return queue
}

func (t *totals) segment(number uint32) *segmentTotals {
	segment := t.segments[number]
	if segment == nil {
		segment = &segmentTotals{number: number}
		t.segments[number] = segment
	}
	return segment
}

func (t *totals) livePayloadBytes() (live int64) {
	for _, segment := range t.segments {
		live += segment.live
	}
	return live
}

type savedTotals struct {
	mark       journal.Mark
	routes     []*routeTotals
	segments   []*segmentTotals
	indexBytes int64
	leftovers  leftovers
}

// encode saves the totals with the journal position that they are true at.
func (t *totals) encode(mark journal.Mark) []byte {
	saved := savedTotals{
		mark, slices.Collect(maps.Values(t.routes)), slices.Collect(maps.Values(t.segments)), t.indexBytes, t.leftovers,
	}
	saved.routes = slices.DeleteFunc(saved.routes, func(r *routeTotals) bool { return r.counts == event.Counts{} })
	c := wire.Writer(nil)
	saved.fields(&c)
	return boltkv.AppendSealed(nil, totalsKey, c.Output())
}

func storedTotals(tx *bbolt.Tx) (t *totals, mark journal.Mark, err error) {
	data, err := boltkv.Unseal(totalsKey, tx.Bucket(metaBucket).Get(totalsKey))
	if err == nil {
		t, mark, err = decodeTotals(bytes.Clone(data))
	}
	if err != nil {
		return nil, mark, fmt.Errorf("%w: its totals: %w", errIndexDamaged, err)
	}
	return t, mark, nil
}

// decodeTotals keeps data.
func decodeTotals(data []byte) (*totals, journal.Mark, error) {
	var saved savedTotals
	c := wire.Reader(data)
	saved.fields(&c)
	if saved.mark.Batch.Before(journal.Start) {
		c.Fail()
	}
	t := newTotals()
	t.indexBytes, t.leftovers = saved.indexBytes, saved.leftovers
	for i, route := range saved.routes {
		route.number = uint32(i)
		t.routes[route.name] = route
	}
	for _, segment := range saved.segments {
		t.segments[segment.number] = segment
	}
	return t, saved.mark, c.Err()
}

func (s *savedTotals) fields(c *wire.Codec) {
	wire.Int(c, &s.mark.Batch.Segment)
	wire.Int(c, &s.mark.Batch.Offset)
	wire.Int(c, &s.mark.Next)
	wire.Int(c, &s.indexBytes)
	pointerList(c, &s.routes, func(route *routeTotals, c *wire.Codec) {
		c.String(&route.name)
		wire.Nested(c, &route.counts, countFields)
		pointerList(c, &route.queues, func(queue *queueTotals, c *wire.Codec) {
			c.String(&queue.destination)
			wire.Int(c, &queue.length)
		})
		wire.Int(c, &route.bytes)
	})
	pointerList(c, &s.segments, func(segment *segmentTotals, c *wire.Codec) {
		wire.Int(c, &segment.number)
		wire.Int(c, &segment.live)
		c.Flags(&segment.dropped, &segment.scrub)
	})
	s.leftovers.fields(c)
}

func pointerList[T any](c *wire.Codec, items *[]*T, fields func(*T, *wire.Codec)) {
	wire.List(c, items, func(item **T, c *wire.Codec) {
		if *item == nil {
			*item = new(T)
		}
		fields(*item, c)
	})
}

func countFields(counts *event.Counts, c *wire.Codec) {
	for class := range counts {
		wire.Int(c, &counts[class])
	}
}
