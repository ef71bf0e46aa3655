package embedded

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/kv/boltkv"
)

// engine is the open files and the memory that was built from them. After a failure it is thrown away whole.
type engine struct {
	options *Options
	index   *index
	journal *journal.Journal
	nudge   chan<- struct{} // asks for maintenance
	opened  time.Time
	format  store.Format // guarded by Backend.upkeep
	// replaced is set before a successor is opened.
	replaced atomic.Bool

	mu     sync.Mutex
	layers []*layer // the one taking commits, and then the one being folded, if any
	totals *totals
	folded foldedState
	filter *boltkv.Filter            // nil until traffic is heavy
	skipTo map[*queueTotals]listItem // layers replace every stored item of the queue before this
	room   room
	err    error
	// compacting lets the active layer grow further, since no checkpoint can run.
	compacting bool
	frozen     chan struct{} // closed, and replaced, whenever the active layer is
}

// foldedState describes the index as the last checkpoint or sweep left it.
type foldedState struct {
	mark       journal.Mark
	indexBytes int64 // totals.indexBytes at mark
	usedBytes  int64
	keyCounts  map[string]int64
}

// openEngine opens the files and replays the journal. keep is as for journal.Open.
func openEngine(options *Options, nudge chan<- struct{}, damage *damage, keep journal.Position) (*engine, error) {
	e := &engine{
		options: options,
		nudge:   nudge,
		layers:  []*layer{newLayer()},
		skipTo:  map[*queueTotals]listItem{},
		frozen:  make(chan struct{}),
	}
	// The index may have been given its name by a process that was killed before it could make that durable.
	err := options.FS.SyncDir(options.Dir)
	if err != nil {
		return nil, err
	}
	e.index = &index{options: options, damage: damage}
	if err := e.index.open(); err != nil {
		return nil, err
	}
	if err := e.load(keep); err != nil {
		return nil, errors.Join(err, e.close())
	}
	e.opened = time.Now()
	return e, nil
}

func (e *engine) load(keep journal.Position) error {
	err := guard(func() error { return e.index.db.View(checkFormat) })
	if err != nil {
		return err
	}
	err = e.index.view(func(tx *bbolt.Tx) (err error) {
		e.format = formatOf(tx)
		e.totals, e.folded.mark, err = storedTotals(tx)
		return err
	})
	if err != nil {
		return err
	}
	e.sizeRoutes()
	e.folded.indexBytes = e.totals.indexBytes
	if e.folded.usedBytes, e.folded.keyCounts, err = e.measureIndex(); err != nil {
		return err
	}
	options := e.options.journalOptions()
	options.Replayed, options.Written = e.reconcileSegments, e.checkWritten
	e.journal, err = journal.Open(options, e.folded.mark, keep, func(data []byte, at journal.Position) error {
		return e.apply(data, len(data), at)
	})
	// An interrupted checkpoint may have folded some of the replayed keys, which count twice until the next one.
	e.layers[0].started = time.Time{}
	return err
}

func (e *engine) measureIndex() (used int64, keyCounts map[string]int64, err error) {
	if used, err = e.index.usedBytes(); err != nil {
		return 0, nil, err
	}
	err = e.index.view(func(tx *bbolt.Tx) (err error) {
		keyCounts, err = boltkv.Counts(tx)
		return err
	})
	return used, keyCounts, err
}

// reconcileSegments forgets segments that were deleted after the checkpoint, and reports one that is gone but needed.
func (e *engine) reconcileSegments(files []journal.Segment) error {
	for number, segment := range e.totals.segments {
		if slices.ContainsFunc(files, func(file journal.Segment) bool { return file.Number == number }) {
			continue
		}
		if segment.live > 0 {
			return journal.Missing(e.options.path(journalName), number)
		}
		delete(e.totals.segments, number)
	}
	return nil
}

// fail stops commits for good. The first cause is kept.
func (e *engine) fail(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lockedFail(cause)
}

func (e *engine) lockedFail(cause error) {
	if e.err == nil {
		e.err = cause
	}
	e.askForMaintenance()
}

func (e *engine) failure() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err == nil {
		e.err = e.journal.Err()
	}
	return e.err
}

func (e *engine) askForMaintenance() {
	select {
	case e.nudge <- struct{}{}:
	default:
	}
}

// close may be called again.
func (e *engine) close() error {
	var journalErr error
	if e.journal != nil {
		journalErr = e.journal.Close()
	}
	return errors.Join(journalErr, e.index.close())
}
