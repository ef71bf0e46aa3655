package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/units"
	"github.com/hookonce/hookonce/kv"
)

// keyTable is what a run has learnt about the keys it touched. It is guarded by Host.mu.
type keyTable struct {
	states  []keyState
	first   [2]keyState
	index   map[kv.Key]int // built once searching states would be slow
	written int            // bytes

	evidence  evidence // of the running function
	deduped   kv.Key   // the first key that r.dedupe claimed
	created   kv.Key   // the first key made by the last function that made one
	createdIn int      // that function's number
}

type keyState struct {
	key     kv.Key
	existed bool     // it was live before the run
	owner   event.ID // if it existed
	hidden  bool     // an earlier run of this same event left it, so it reads as absent until it is written
	part    bool     // an item of a split batch owns it
	step    int      // the number, from 1, of the last function that touched it
	use     int      // its place in that function's Keys
}

// evidence is the existing key that best explains a stop. A function may also read settings or bump counters, so the
// plainest test for a repeat wins, and the latest among equals.
type evidence struct {
	weight int
	key    kv.Key
	owner  event.ID
}

const (
	byIncr = iota + 1
	byGet
	byHas
	byDedupe
)

func (t *keyTable) witness(state *keyState, weight int) {
	if state.existed && weight >= t.evidence.weight {
		t.evidence = evidence{weight, state.key, state.owner}
	}
}

func (t *keyTable) find(key kv.Key) *keyState {
	const searchable = 16
	if len(t.states) <= searchable {
		if at := slices.IndexFunc(t.states, func(s keyState) bool { return s.key == key }); at >= 0 {
			return &t.states[at]
		}
		return nil
	}
	if t.index == nil {
		t.index = map[kv.Key]int{}
	}
	for at := len(t.index); at < len(t.states); at++ {
		t.index[t.states[at].key] = at
	}
	if at, found := t.index[key]; found {
		return &t.states[at]
	}
	return nil
}

// touch locks a key and returns its state, which is valid until the next touch.
func (h *Host) touch(key kv.Key) (*keyState, error) {
	if run := h.outermost(); run.respells.Load() {
		run.respelt.Store(true)
	}
	state := h.keys.find(key)
	if state == nil {
		var err error
		if state, err = h.firstTouch(key); err != nil {
			return nil, err
		}
	}
	if number := len(h.result.Steps); state.step != number {
		step := h.step()
		state.step, state.use = number, len(step.Keys)
		step.Keys = append(step.Keys, event.KeyUse{Key: state.key, Found: state.existed})
	}
	return state, nil
}

func (h *Host) firstTouch(key kv.Key) (*keyState, error) {
	t := &h.keys
	if len(t.states) == maxKeys {
		return nil, fmt.Errorf("one run may touch at most %d keys", maxKeys)
	}
	key.Name = strings.Clone(key.Name) // it may be a slice of the body, which the store would then keep alive
	var (
		entry kv.Entry
		live  bool
		err   error
	)
	if halted := h.worker.wait(func() { entry, live, err = h.tx.Get(key) }); halted != nil {
		return nil, halted
	}
	if err != nil {
		return nil, err
	}
	if t.states == nil {
		t.states = t.first[:0]
	}
	hidden := live && h.leftByEarlierRun(key, entry.Owner)
	own := hidden || h.batch != nil && entry.Owner == h.in.ID // an item has its key from the split
	t.states = append(t.states, keyState{key: key, existed: live && !own, owner: entry.Owner, hidden: hidden})
	return &t.states[len(t.states)-1], nil
}

// leftByEarlierRun reports whether this is a rerun, and the key is still as the request's own earlier run left it.
func (h *Host) leftByEarlierRun(key kv.Key, owner event.ID) bool {
	run := h.outermost()
	if in := &run.in; !in.Rerun || owner != in.ID && (in.IsItem == nil || !in.IsItem(owner)) {
		return false
	}
	state := run.keys.find(key)
	return state == nil || state.hidden
}

// entry is a touched key's live entry, as the run sees it now.
func (h *Host) entry(state *keyState) (kv.Entry, bool) {
	entry, live, _ := h.tx.Get(state.key) // the key has been read already, so only a void transaction fails
	return entry, live && !state.hidden
}

// write stores an entry under a touched key.
func (h *Host) write(state *keyState, entry kv.Entry) error {
	size := len(state.key.Name) + len(entry.Value)
	if use := h.step().Keys[state.use]; use.Written {
		old, _ := h.entry(state)
		size = len(entry.Value) - len(old.Value)
	}
	if h.keys.written+size > maxWrittenBytes && len(entry.Value) <= kv.MaxValueSize {
		return fmt.Errorf("one run may write at most %s of keys and values", units.FormatSize(maxWrittenBytes))
	}
	if err := h.tx.Put(state.key, entry); err != nil {
		return err
	}
	h.keys.written += size
	h.noteWrite(state)
	return nil
}

func (h *Host) noteWrite(state *keyState) {
	use := &h.step().Keys[state.use]
	use.Written, use.Deleted, state.hidden = true, false, false
	if t := &h.keys; !state.existed && t.createdIn != state.step {
		t.created, t.createdIn = state.key, state.step
	}
}

func (h *Host) remove(state *keyState) (found bool, err error) {
	live, err := h.tx.Delete(state.key)
	use := &h.step().Keys[state.use]
	use.Written, use.Deleted = false, use.Deleted || live && (state.existed || state.hidden)
	if t := &h.keys; t.created == state.key {
		t.created, t.createdIn = kv.Key{}, 0
	}
	return live && !state.hidden, err
}

func (h *Host) discardWrites() { DiscardWrites(h.tx, h.result.Steps) }

// DiscardWrites undoes what a run wrote, and corrects its steps to say so.
func DiscardWrites(tx *kv.Tx, steps []event.Step) {
	tx.DiscardWrites()
	for _, step := range steps {
		for i := range step.Keys {
			step.Keys[i].Written, step.Keys[i].Deleted = false, false
		}
	}
}

// restoreOwners is for a stopped event, which must not take a key from its original by writing to it, nor leave keys to
// items that will never exist.
func (h *Host) restoreOwners() {
	for i := range h.keys.states {
		state := &h.keys.states[i]
		owner := h.in.ID
		if state.existed {
			owner = state.owner
		}
		if entry, live := h.entry(state); live && entry.Owner != owner {
			entry.Owner = owner
			_ = h.tx.Put(state.key, entry) // the same entry was accepted before
		}
	}
}
