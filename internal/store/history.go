package store

import (
	"time"

	"github.com/hookonce/hookonce/internal/event"
)

// SlotWidth is the period by which counts are kept.
const SlotWidth = 10 * time.Minute

// SlotOf numbers the slot that holds a time.
func SlotOf(t time.Time) int64 { return max(t.UnixMilli(), 0) / SlotWidth.Milliseconds() }

// Steps is a run of equal periods, in slots.
type Steps struct {
	First, Width int64
	Count        int
}

// End is the first slot after them.
func (s Steps) End() int64 { return s.First + s.Width*int64(s.Count) }

// History counts the events that were received in each of some steps, by their present class.
type History struct {
	All    []event.Counts            // of every route together
	Routes map[string][]event.Counts // of each that was asked for
}

// NewHistory returns one in which every count is zero.
func NewHistory(steps Steps, routes []string) *History {
	h := &History{All: make([]event.Counts, steps.Count), Routes: make(map[string][]event.Counts, len(routes))}
	for _, route := range routes {
		h.Routes[route] = make([]event.Counts, steps.Count)
	}
	return h
}
