package runtime

import (
	"errors"
	"fmt"
	goruntime "runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/units"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// Go cannot tell whose memory is whose, so runs are held to a ceiling on the whole heap, in two ways. A built-in that is
// about to build something large asks first, since it cannot be stopped once it has begun. And when a collection finds
// the heap above the ceiling, the runs during which it grew most are ended.

const (
	// functionMemory is what the ceiling allows besides request bodies.
	functionMemory = 256 << 20
	// smallAllocation is the size below which a built-in need not ask.
	smallAllocation = 1 << 20
	// largeAllocation is the size above which it asks every time, since the run may be keeping what it has built.
	largeAllocation = 8 << 20
	// leastBlamed is how much the heap must have grown during a run for that run to be ended.
	leastBlamed = 16 << 20
)

var (
	errNoMemory = errors.New("out of memory: the functions that are running need more than there is; " +
		"build fewer or smaller strings and lists, or raise limits.bytes_in_flight")
	errTooLong = fmt.Errorf("the string or buffer would be longer than %s", units.FormatSize(MaxStringSize))
)

// heap is one for the process, as Go's is.
var heap = heapWatch{runs: map[*worker]*heapUse{}}

// LimitMemory sets the ceiling, given how much the process may hold of request bodies. Without it there is none.
func LimitMemory(bodies int64) {
	heap.mu.Lock()
	defer heap.mu.Unlock()
	heap.ceiling = functionMemory + bodies
}

type heapWatch struct {
	mu      sync.Mutex
	ceiling int64
	runs    map[*worker]*heapUse // those that are slow, or have asked for memory
	judged  uint64               // the last collection that was looked at
}

type heapUse struct {
	floor   int64 // the least that has been live during the run
	claimed int64 // for its built-ins, until it ends or waits
}

// liveHeap is what the last collection found in use, and that collection's number.
func liveHeap() (live int64, collection uint64) {
	samples := [...]metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(samples[:])
	return int64(samples[0].Value.Uint64()), samples[1].Value.Uint64()
}

func (m *heapWatch) useOf(w *worker, live int64) *heapUse {
	if m.runs[w] == nil {
		m.runs[w] = &heapUse{floor: live}
		w.watched.Store(true)
	}
	return m.runs[w]
}

// watch is called at each tick that a run spends executing.
func (m *heapWatch) watch(w *worker) {
	m.mu.Lock()
	defer m.mu.Unlock()
	live, collection := liveHeap()
	if m.useOf(w, live); collection == m.judged || m.ceiling == 0 {
		return
	}
	m.judged = collection
	var most int64
	for _, use := range m.runs {
		use.floor = min(use.floor, live)
		most = max(most, live-use.floor)
	}
	if live <= m.ceiling || most < leastBlamed {
		return
	}
	for run, use := range m.runs {
		if live-use.floor > most/2 && run.phase.Load() == executing {
			run.outOfMemory.Store(true)
			run.interrupt()
		}
		use.floor = live
	}
}

func (m *heapWatch) forget(w *worker) {
	if w.watched.Load() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.runs, w)
		w.watched.Store(false)
	}
}

func (m *heapWatch) unclaim(w *worker) {
	if w.claimed = 0; w.watched.Load() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if use := m.runs[w]; use != nil {
			use.claimed = 0
		}
	}
}

// claim reports whether there is room, and if not whether another run's end may make some.
func (m *heapWatch) claim(w *worker, size int64) (granted, worthWaiting bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ceiling == 0 || w.halt.Load() {
		return true, false
	}
	var others int64
	for run, use := range m.runs {
		if run != w {
			others += use.claimed
		}
	}
	live, _ := liveHeap()
	if live+others+size > m.ceiling {
		return false, others > 0 && size < m.ceiling
	}
	m.useOf(w, live).claimed = size
	return true, false
}

// IsHeavy reports whether the run has been slow or has asked for much memory, so that what it keeps alive may count against it.
func (h *Host) IsHeavy() bool { return h.worker.watched.Load() }

// Allocate is called by a built-in before it builds something of about size bytes. It may wait for other runs to end.
func (h *Host) Allocate(size int) error {
	w := h.worker
	if w == nil || size < smallAllocation || size <= min(w.claimed, largeAllocation) {
		return nil
	}
	size += size / 8 // so that a growing string asks seldom
	granted, _ := heap.claim(w, int64(size))
	if !granted {
		if err := w.wait(func() { granted = heap.await(w, int64(size)) }); err != nil {
			return err
		}
	}
	if h.Halted() {
		return ErrHalted
	}
	if !granted {
		return errNoMemory
	}
	w.claimed = size
	return nil
}

func (m *heapWatch) await(w *worker, size int64) bool {
	const poll = 10 * time.Millisecond
	for collected, waited := false, time.Duration(0); waited < maxQueueWait; {
		granted, worthWaiting := m.claim(w, size)
		switch {
		case granted || collected && !worthWaiting:
			return granted
		case worthWaiting:
			time.Sleep(poll)
			collected, waited = false, waited+poll
		default:
			goruntime.GC() // what the last collection found may have been dropped since
			collected = true
		}
	}
	return false
}

// ParseJSON parses text into a document, once there is room for that. It returns apart the error of a text that is not JSON.
func (h *Host) ParseJSON(into *jsonscan.Document, text string) (root jsonscan.Value, invalid, err error) {
	root, invalid = into.ParseWithin(text, func(size int) error {
		err = h.Allocate(size)
		return err
	})
	return root, invalid, err
}

// AllocateText is Allocate for a string, which has a limit of its own.
func (h *Host) AllocateText(length int) error {
	if length > MaxStringSize {
		return errTooLong
	}
	return h.Allocate(2 * length) // JavaScript's characters take two bytes, and a growing string is copied
}

// AllocateJSON is AllocateText for adding text, with its escapes, to JSON that has the length so far.
func (h *Host) AllocateJSON(soFar int, text string) error {
	if len(text) < smallAllocation/8 {
		return nil
	}
	length := soFar + len(text)
	if len(text) < smallAllocation/2 { // counting its escapes would take longer than writing them, and they add little
		return h.AllocateText(length)
	}
	for _, c := range bytesOf(text) {
		switch {
		case c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t':
			length++
		case c < ' ':
			length += len("u0000")
		}
	}
	return h.AllocateText(length)
}
