package runtime

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/runtime/jsonscan"
)

// ErrHalted is returned by the host once a run is over. A binding must then end the script in a way it cannot catch.
var ErrHalted = errors.New("the run was ended")

// Script is a running function, as the host sees it. All but Interrupt may run script code, and throw by panicking.
type Script interface {
	// Interrupt makes the script stop soon. It is called from any goroutine.
	Interrupt()
	// Items returns the elements of a List.
	Items(list Value) []Value
	// Field returns a field of a Record, and whether it is there at all.
	Field(record Value, name string) (Value, bool)
	// Names lists the fields of a Record.
	Names(record Value) []string
	// JSON writes a List or a Record.
	JSON(value Value) string
	// MissingWords lists what the language leaves in text that was built from a missing value.
	MissingWords() *MissingWords
}

// Host is one run of a chain: what its functions can see and do. A script calls it from one goroutine.
type Host struct {
	chain  *Chain
	worker *worker
	script Script
	batch  *Host // for an item of a split batch, the batch's host
	in     Input // a copy, which an abandoned script may go on reading
	began  time.Time

	received event.Request
	request  event.Request // with the functions' changes
	body     []byte        // request.Body, with any gzip undone
	revision int           // counts changes to request

	typeChosen bool // a function has set Content-Type

	// mu is held while the script changes anything, so that Run can take the result from under a stuck script.
	// An item uses the mu and closed of its outermost batch.
	mu      sync.Mutex
	closed  bool
	tx      *kv.Tx
	result  Result
	keys    keyTable
	console consoleUse
	replay  replay

	versions []newVersion
	document jsonscan.Document // of parsed; its memory passes to the worker's next run

	notUTF8  *string                    // see lostBytes
	parsed   *parsedBody                // see fieldValues
	sent     *sentValues                // see onlyLooksMissing
	decoded  struct{ text, raw string } // the last body that was read in a charset
	respells atomic.Bool                // the run has met text that has two spellings; see Respell
	respelt  atomic.Bool                // and has gone on to a key, which may hold that text
}

// Attach tells the host which script is running, until it is called with nil.
func (h *Host) Attach(script Script) {
	h.script = script
	h.worker.attach(script)
}

// Halted reports whether the run is over. A binding's own long loops must check it.
func (h *Host) Halted() bool { return h.worker.halt.Load() }

// Revision changes whenever the request does. Until then a binding may keep what a Member's Get returned.
func (h *Host) Revision() int { return h.revision }

// change calls f unless the run is over. f must not run script code.
func (h *Host) change(f func() error) error {
	run := h.outermost()
	run.mu.Lock()
	defer run.mu.Unlock()
	if h.Halted() {
		return ErrHalted
	}
	err := f()
	if h.tx.Err() != nil {
		h.worker.interrupt()
		return ErrHalted
	}
	return err
}

// set is change for something that cannot fail, in the form that a method returns.
func (h *Host) set(f func()) (Value, error) {
	return Value{}, h.change(func() error {
		f()
		return nil
	})
}

// step is the record of the function that is running.
func (h *Host) step() *event.Step { return &h.result.Steps[len(h.result.Steps)-1] }
