package runtime

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/units"
	"github.com/hookonce/hookonce/kv"
)

// Run runs the functions in tx. If tx.Err() is set afterwards the result is void: restart the transaction, or give up.
// Once Run has returned, no function can touch in, tx or the result.
func (c *Chain) Run(in *Input, tx *kv.Tx) Result {
	result, respelt := c.run(in, tx)
	if respelt && (result.Decision == event.Pending || result.Parts != nil) && len(tx.Accesses()) > 0 && in.Delivery == nil && in.Scheduled == nil {
		if repeat, found := c.repeatInOtherSpelling(*in, tx, result.Steps); found {
			return repeat
		}
	}
	return result
}

func (c *Chain) run(in *Input, tx *kv.Tx) (result Result, respelt bool) {
	if len(c.Functions) == 0 {
		return Result{Decision: event.Pending, Reply: event.Reply{Status: http.StatusOK}}, false
	}
	w, err := c.workers.acquire(c.Timeout)
	if err != nil {
		result = Result{Steps: []event.Step{{Function: c.Functions[0].Name()}}}
		result.fail(&Failure{Message: err.Error()})
		return result, false
	}
	defer c.workers.release(w)
	if in.Scheduled != nil {
		defer in.Scheduled.interruptAtEnd(w)()
	}
	h := &w.host
	h.begin(c, w, in, tx)
	w.run()

	h.mu.Lock()
	defer h.mu.Unlock()
	if w.phase.Load() == abandoned && h.result.Decision != event.Error {
		h.result.fail(h.timedOut(nil))
	}
	h.closed, in.history = true, h.in.history
	h.finish()
	return h.result, h.respelt.Load()
}

func (h *Host) begin(c *Chain, w *worker, in *Input, tx *kv.Tx) {
	h.chain, h.worker, h.in, h.tx, h.began = c, w, *in, tx, tx.Now()
	h.received, h.request, h.body = *in.Request, *in.Request, in.Decoded
	if h.in.Request = &h.received; h.body == nil {
		h.body = h.request.Body
	}
	h.result.Decision, h.result.Reply.Status = event.Pending, http.StatusOK
	h.result.Steps = make([]event.Step, 1, len(c.Functions))
	h.step().Function = c.Functions[0].Name()
}

func (h *Host) runFunctions(functions []Function) {
	for i, function := range functions {
		if rest := functions[i+1:]; !h.endStep(h.runFunction(function), rest) {
			h.runOnItems(rest)
			return
		}
	}
}

func (h *Host) runFunction(function Function) (failure *Failure) {
	defer func() {
		h.Attach(nil)
		if cause := recover(); cause != nil {
			failure = &Failure{Message: fmt.Sprint("the interpreter failed: ", cause)}
		}
	}()
	return function.Run(h)
}

// endStep records how a function ended, and opens the next one's step if it is to run.
func (h *Host) endStep(failure *Failure, rest []Function) (more bool) {
	run := h.outermost()
	run.mu.Lock()
	defer run.mu.Unlock()
	switch {
	case run.closed:
	case h.tx.Err() != nil:
		h.result.fail(&Failure{Message: h.tx.Err().Error()})
	case h.Halted():
		h.result.fail(h.timedOut(failure))
	case failure != nil:
		h.result.fail(failure)
	case h.result.Parts != nil && h.wait().Rule == event.Debounce:
		h.result.fail(&Failure{Message: errDebouncedBatch.Error()})
	case h.result.Decision != event.Pending:
		h.step().Stopped = true
	case len(rest) > 0:
		h.result.Steps = append(h.result.Steps, event.Step{Function: rest[0].Name()})
		h.keys.evidence = evidence{}
		return true
	}
	return false
}

// timedOut words a time-out or a want of memory, at the place where the script was interrupted if that is known.
func (h *Host) timedOut(at *Failure) *Failure {
	if at = cmp.Or(at, &Failure{}); h.worker.outOfMemory.Load() {
		at.Message = errNoMemory.Error()
		return at
	}
	at.Message = fmt.Sprintf("timed out after %s; look for an endless loop, or raise limits.function_timeout",
		units.FormatDuration(cmp.Or(h.chain.Timeout, DefaultTimeout)))
	return at
}

// fail replaces whatever was decided with an error in the last step.
func (r *Result) fail(failure *Failure) {
	step := &r.Steps[len(r.Steps)-1]
	step.Error, step.Line = truncate(failure.Message, maxErrorSize), failure.Line
	if failure.Helper != "" {
		step.Error += " (in " + failure.Helper + ")"
	}
	place := step.Function
	if step.Line > 0 {
		place += ":" + strconv.Itoa(step.Line)
	}
	*r = Result{
		Decision: event.Error,
		Reason:   place + ": " + step.Error,
		Warned:   r.Warned,
		Verified: r.Verified,
		Reply:    event.Reply{Status: http.StatusInternalServerError},
		Steps:    r.Steps,
	}
}

// finish settles the writes and completes the result.
func (h *Host) finish() {
	result := &h.result
	if result.refuses() {
		h.discardWrites()
	} else {
		if result.stopped() {
			h.restoreOwners()
		} else {
			h.storeVersions()
		}
		if result.Key == (kv.Key{}) && result.Parts == nil {
			result.Key = cmp.Or(h.keys.deduped, h.keys.created)
		}
	}
	if result.Decision == event.Error {
		step := h.step()
		if at := slices.IndexFunc(h.chain.Functions, func(f Function) bool { return f.Name() == step.Function }); at >= 0 {
			step.Revision = Revision(h.chain.Functions[at])
		}
	}
	if h.revision > 0 && result.Decision != event.Error {
		result.Changed = new(h.request)
	}
}

// truncate returns valid UTF-8 of about limit bytes at most, which never shares the memory of a large body.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(strings.ToValidUTF8(text, "\uFFFD"))
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return strings.ToValidUTF8(text[:limit], "\uFFFD") + "…"
}
