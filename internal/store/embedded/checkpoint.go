package embedded

import (
	"errors"
	"io"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv/boltkv"
	"github.com/hookonce/hookonce/kv/runs"
)

// checkpoint folds the active layer into bbolt while commits go on into a new one. The caller holds Backend.upkeep.
//
// Keys go first, since replaying a key's write twice is harmless. Events, whose counts depend on what was there before, go
// in one transaction with the journal position.
func (e *engine) checkpoint(now time.Time) error {
	l := e.freeze()
	if l == nil {
		return nil
	}
	if err := l.lastBatch.Wait(); err != nil {
		return err
	}
	if err := l.keys.Fold(e.keyWriter(), e.filter, now); err != nil {
		return err
	}
	err := e.index.update(func(tx *bbolt.Tx) error {
		return errors.Join(foldEvents(tx, l, e.packed(runs.HalfPage)), foldPostings(tx, l.postings), foldHistory(tx, l.history),
			tx.Bucket(metaBucket).Put(totalsKey, l.totals))
	})
	if err != nil {
		return err
	}
	used, keyCounts, err := e.measureIndex()
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.layers = []*layer{e.layers[0]}
	e.folded = foldedState{l.mark, l.indexBytes, used, keyCounts}
	clear(e.skipTo)
	return nil
}

func (e *engine) keyWriter() boltkv.Writer {
	return boltkv.Writer{Update: e.index.update, Runs: e.packed(runs.QuarterPage)}
}

// renewFilter builds the key filter once traffic is heavy enough to repay reading every key, and again when it is worn.
func (e *engine) renewFilter() error {
	e.mu.Lock()
	count, busy := int64(e.layers[0].keys.Len()), e.layers[0].keys.Size() >= e.options.LayerSize/32
	e.mu.Unlock()
	for _, stored := range e.folded.keyCounts {
		count += stored
	}
	if !busy || !e.filter.Worn(count) {
		return nil
	}
	var filter *boltkv.Filter
	err := e.index.view(func(tx *bbolt.Tx) (err error) {
		// One pass in file order warms a cold index far sooner than the scan would, a page at a time.
		if _, err := tx.WriteTo(io.Discard); err != nil {
			return err
		}
		filter, err = boltkv.NewFilter(tx, count)
		return err
	})
	if err == nil {
		e.mu.Lock()
		e.filter = filter
		e.mu.Unlock()
	}
	return err
}

// freeze starts a new active layer and returns the old one, or nil if the checkpoint is up to date.
func (e *engine) freeze() *layer {
	e.mu.Lock()
	defer e.mu.Unlock()
	l := e.layers[0]
	mark := e.journal.Tail()
	if !e.folded.mark.Before(mark) {
		return nil
	}
	l.mark, l.lastBatch = mark, e.journal.Latest()
	l.totals, l.indexBytes = e.totals.encode(mark), e.totals.indexBytes
	e.layers = []*layer{l.successor(), l}
	close(e.frozen)
	e.frozen = make(chan struct{})
	return l
}
