// Package journal is an append-only, checksummed log in numbered segment files, with group commit.
//
// Records gather in a batch while the previous batch is being synced. A batch is atomic: after a crash it is there whole or
// not at all. After a failed write or sync nothing more is accepted, and the journal must be opened again.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"

	"github.com/hookonce/hookonce/internal/store/embedded/disk"
)

const (
	// maxBatch keeps offsets within 32 bits. Callers bound the bytes in flight far below it.
	maxBatch = 1 << 30
	// borrowFrom is the size from which a part is written from the caller's memory instead of being copied.
	borrowFrom = 256 << 10
	// maxSpare is the largest batch buffer that is kept for reuse.
	maxSpare = 8 << 20
)

var (
	// ErrClosed follows Close.
	ErrClosed = errors.New("the journal is closed")
	// ErrBacklog means that the disk is too far behind to take the record. The journal stays usable.
	ErrBacklog = errors.New("too much is waiting to be written")
)

// Options configure a journal.
type Options struct {
	FS          disk.FS
	Dir         string
	SegmentSize int64 // a segment ends with the batch that takes it past this
	Log         *slog.Logger
	// Replayed, if set, is called when Open has read the records and changed nothing yet. Its error is Open's.
	Replayed func(files []Segment) error
	// Written, if set, is called when a batch has been synced to a segment. Its error fails the batch.
	Written func(segment uint32) error
}

// Visitor is given each record, which is valid only during the call, and the position of its first byte.
type Visitor func(record []byte, at Position) error

// Journal is safe for concurrent use.
type Journal struct {
	Options
	segments *segments
	writer   writer // used only by whoever set flushing, apart from reading its window

	mu       sync.Mutex
	open     *Batch // still taking records
	last     *Batch // the latest to be closed
	tail     Position
	synced   Position
	rolling  bool
	flushing bool
	company  bool     // the last batch had several records
	spares   [][]byte // the buffers of batches that are done
	err      error
	flusher  sync.WaitGroup
}

// Batch is a group of records that become durable together.
type Batch struct {
	journal  *Journal
	start    Position
	records  int
	buf      []byte // from the batch header on, less the borrowed parts
	borrowed []borrowedPart
	done     chan struct{}
	err      error
}

type borrowedPart struct {
	at   int // where in buf it belongs
	data []byte
}

// Append adds one record, made of the parts, and returns the position of its first byte. The record is written once
// somebody calls Wait or Start on the batch. Parts of 256 KiB or more must not change until then.
func (j *Journal) Append(parts ...[]byte) (Position, *Batch, error) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return Position{}, nil, j.err
	}
	if size > maxBatch || j.open != nil && int(j.tail.Offset-j.open.start.Offset)+size > maxBatch {
		return Position{}, nil, ErrBacklog
	}
	b := j.openBatch()
	b.records++
	before := len(b.buf)
	b.buf = binary.AppendUvarint(b.buf, uint64(size))
	at := j.tail.Plus(len(b.buf) - before)
	for _, part := range parts {
		if len(part) >= borrowFrom {
			b.borrowed = append(b.borrowed, borrowedPart{len(b.buf), part})
		} else {
			b.buf = append(b.buf, part...)
		}
	}
	j.tail = at.Plus(size)
	return at, b, nil
}

func (j *Journal) openBatch() *Batch {
	if j.open == nil {
		if j.rolling || int64(j.tail.Offset) >= j.SegmentSize {
			j.tail, j.rolling = Position{j.tail.Segment + 1, segmentHeaderSize}, false
		}
		j.open = &Batch{journal: j, start: j.tail, done: make(chan struct{})}
		if last := len(j.spares) - 1; last >= 0 {
			j.open.buf, j.spares = j.spares[last], j.spares[:last]
		}
		j.open.buf = append(j.open.buf, make([]byte, batchHeaderSize)...)
		j.tail = j.tail.Plus(batchHeaderSize)
	}
	return j.open
}

// Latest returns the batch that holds the newest record. Once it is durable, so is everything before it.
func (j *Journal) Latest() *Batch {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.open != nil {
		return j.open
	}
	return j.last
}

// Tail returns the place from which Open finds every record that is appended after this call, and no earlier one.
func (j *Journal) Tail() Mark {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.open == nil {
		return Mark{Batch: j.tail, Next: j.tail.Offset}
	}
	return Mark{Batch: j.open.start, Next: j.tail.Offset}
}

// Mark is a place between two records.
type Mark struct {
	Batch Position // the batch that it falls in, or before
	Next  uint32   // the offset at which later records begin
}

// Before reports whether m comes earlier than other.
func (m Mark) Before(other Mark) bool {
	return Position{m.Batch.Segment, m.Next}.Before(Position{other.Batch.Segment, other.Next})
}

// Synced is the end of what is durable.
func (j *Journal) Synced() Position {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.synced
}

// Err returns the failure that stopped the journal, if any.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// Roll ends the current segment, and returns once a later one exists.
func (j *Journal) Roll() error {
	j.mu.Lock()
	current := j.tail.Segment
	j.rolling = true
	j.mu.Unlock()
	for {
		at, batch, err := j.Append()
		if err == nil {
			err = batch.Wait()
		}
		if err != nil || at.Segment > current {
			return err
		}
	}
}

// Wait returns nil once the batch, and every batch before it, is durable.
//
// When the disk is idle the caller does the writing itself, which spares a lone request two thread wake-ups.
func (b *Batch) Wait() error {
	j := b.journal
	if j.claim(b) && j.flush() {
		go j.flushAll()
	}
	<-b.done
	return b.err
}

// Start has the batch written without waiting for it.
func (b *Batch) Start() {
	if b.journal.claim(b) {
		go b.journal.flushAll()
	}
}

func (j *Journal) claim(b *Batch) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.flushing || j.open != b {
		return false
	}
	j.flushing = true
	j.flusher.Add(1)
	return true
}

func (j *Journal) flushAll() {
	for more := true; more; {
		more = j.flush()
	}
}

// gather lets the requests that are ready to run join the open batch, since a sync costs as much CPU as several of them.
// It releases j.mu meanwhile, and waits for nothing that is not already runnable.
func (j *Journal) gather() {
	const maxTurns = 4
	for turns, seen := 0, 0; turns < maxTurns && j.open.records > seen && (j.company || j.open.records > 1); turns++ {
		seen = j.open.records
		j.mu.Unlock()
		runtime.Gosched()
		j.mu.Lock()
	}
}

// flush writes the open batch. It reports whether another is waiting, in which case the caller still has the claim.
func (j *Journal) flush() (more bool) {
	j.mu.Lock()
	j.gather()
	b, end := j.open, j.tail
	j.open, j.last, j.company = nil, b, b.records > 1
	b.err = j.err
	j.mu.Unlock()

	if b.err == nil {
		if err := j.write(b, end); err != nil {
			b.err = fmt.Errorf("writing the journal: %w", err)
		}
	}

	j.mu.Lock()
	if b.err == nil {
		j.synced = end
	} else {
		j.err = b.err
	}
	if cap(b.buf) <= maxSpare {
		j.spares = append(j.spares, b.buf[:0])
	}
	b.buf, b.borrowed = nil, nil
	more = j.open != nil
	if j.flushing = more; !more {
		j.flusher.Done()
	}
	j.mu.Unlock()
	close(b.done)
	return more
}

func (j *Journal) write(b *Batch, end Position) error {
	if b.start.Segment != j.writer.number {
		if err := j.writer.roll(b.start.Segment); err != nil {
			return err
		}
		j.mu.Lock()
		j.synced = b.start
		j.mu.Unlock()
	}
	if err := j.writer.write(b, end); err != nil || j.Written == nil {
		return err
	}
	return j.Written(b.start.Segment)
}

// ReadAt fills dst with part of a record, waiting for the record to be written if need be.
func (j *Journal) ReadAt(dst []byte, at Position) error {
	if !at.Before(j.Synced()) {
		if err := j.Latest().Wait(); err != nil {
			return err
		}
	}
	if j.writer.window.read(dst, at) {
		return nil
	}
	return j.segments.readAt(dst, at)
}

// Segments lists the segment files, oldest first.
func (j *Journal) Segments() []Segment { return j.segments.list() }

// Durable is Segments as far as they are synced. Bytes within these sizes never change.
func (j *Journal) Durable() []Segment {
	end := j.Synced()
	files := slices.DeleteFunc(j.Segments(), func(file Segment) bool { return file.Number >= end.Segment })
	return append(files, Segment{end.Segment, int64(end.Offset)})
}

// Size is the total size of the segment files.
func (j *Journal) Size() int64 { return j.segments.size.Load() }

// Remove deletes a segment that is older than the one being written.
func (j *Journal) Remove(number uint32) error { return j.segments.remove(number) }

// Close writes what is waiting and closes the files. It returns the failure that stopped the journal, if any.
func (j *Journal) Close() error {
	_ = j.Latest().Wait() // a failure is in j.err
	j.mu.Lock()
	failure, waiting := j.err, j.open
	if failure == nil {
		j.err = ErrClosed
	}
	j.mu.Unlock()
	if waiting != nil {
		_ = waiting.Wait() // tells its waiters that it is too late
	}
	j.flusher.Wait()
	j.segments.close()
	return errors.Join(failure, j.writer.close())
}
