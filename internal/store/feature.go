package store

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// Format numbers what stored data may mean. It rises by one in each release that stores something which the one before
// would misread.
type Format int

// The formats.
const (
	Format1 Format = 1 // 0.1.0
	Format2 Format = 2
	Format3 Format = 3

	// NewestFormat is the one that this version reads, with all before it.
	NewestFormat = Format3
)

// MaxNodes bounds a listing of heartbeats.
const MaxNodes = 1000

// recheckNodesEvery keeps refused transactions from each listing the nodes.
const recheckNodesEvery = time.Second

// ErrOlderNode is wrapped by the refusal of a feature that a running node would misread.
var ErrOlderNode = fmt.Errorf("%w: an upgrade is unfinished", ErrUnavailable)

// Require comes before storing anything that versions before the format would misread; feature names it for people.
// While such a node is running it returns ErrOlderNode. Once it has returned nil, no such node can write or start.
func (tx *Tx) Require(format Format, feature string) error {
	if tx.formats == nil || Format(tx.formats.raised.Load()) >= format { // a dry run stores nothing
		return nil
	}
	return tx.formats.raise(tx.backend, format, feature)
}

// Allows is Require for what a stranger can cause: it reports false rather than end an older version's use of a folder.
// A shared database has shut those out already, by its schema, unless they are still running.
func (tx *Tx) Allows(format Format) bool {
	if folder, ok := tx.backend.(interface{ Format() (Format, error) }); ok {
		found, err := folder.Format()
		return err == nil && found >= format
	}
	return tx.Require(format, "") == nil
}

// OlderNodeRuns reports whether a rolling upgrade from 0.1.0 is unfinished. Once it is finished, the answer costs an atomic load.
func (s *Store) OlderNodeRuns() bool {
	f := &s.formats
	if f.upgraded.Load() {
		return false
	}
	if !f.raising.TryLock() { // requests must not queue behind a slow database
		return f.sawOlder.Load()
	}
	defer f.raising.Unlock()
	_ = f.checkNodes(s.backend, Format2) // the commit reports what is wrong with storage
	return f.sawOlder.Load()
}

// formats is how far this process has raised the format of the data.
type formats struct {
	raising  sync.Mutex
	raised   atomic.Int64
	sawOlder atomic.Bool // at the last look
	upgraded atomic.Bool // no node of 0.1.0 was running at some look, and none can start

	// The last look at the nodes; guarded by raising.
	oldest    heartbeat
	checkedAt time.Time
}

// heartbeat is what the store reads of the JSON object that each running node keeps in system.Nodes.
type heartbeat struct {
	Name   string `json:"name"`
	Listen string `json:"listen"`
	Format Format `json:"format"`
}

// raise spares the older nodes that are known to be running. One that it misses is shut out by RaiseFormat.
func (f *formats) raise(backend Backend, format Format, feature string) error {
	f.raising.Lock()
	defer f.raising.Unlock()
	if Format(f.raised.Load()) >= format {
		return nil
	}
	if err := f.checkNodes(backend, format); err != nil {
		return err
	}
	if f.oldest.Format < format {
		return fmt.Errorf("%w: %w", ErrOlderNode, refusal.New(refusal.Unavailable,
			"%s cannot be used while node %s (%s) runs an older hookonce; upgrade or stop that node",
			feature, f.oldest.Name, f.oldest.Listen))
	}
	if err := backend.RaiseFormat(format); err != nil {
		return err
	}
	f.raised.Store(int64(format))
	return nil
}

// checkNodes is for the holder of f.raising. It trusts a recent look only if that found a node older than the format.
func (f *formats) checkNodes(reader Reader, format Format) error {
	if f.oldest.Format < format && time.Since(f.checkedAt) < recheckNodesEvery {
		return nil
	}
	oldest, err := oldestNode(reader)
	if err == nil {
		f.oldest, f.checkedAt = oldest, time.Now()
		f.sawOlder.Store(oldest.Format < Format2)
		f.upgraded.Store(oldest.Format >= Format2)
	}
	return err
}

// oldestNode returns the running node that reads the fewest formats.
func oldestNode(reader Reader) (heartbeat, error) {
	oldest := heartbeat{Format: NewestFormat}
	if !reader.Shared() {
		return oldest, nil
	}
	beats, err := reader.Entries(kv.Range{Store: system.Nodes, Limit: MaxNodes}, reader.Now())
	for _, beat := range beats {
		node := heartbeat{Format: Format1}    // which announces none
		_ = json.Unmarshal(beat.Value, &node) // one that cannot be read counts as that too
		if node.Format < oldest.Format {
			oldest = node
		}
	}
	return oldest, err
}
