package journal

import (
	"errors"
	"os"
	"sync"

	"github.com/hookonce/hookonce/internal/store/embedded/disk"
)

const (
	// Syncing a write that grows the file also commits the file system's own journal, which doubles the time of a small
	// batch. So small batches lay zeros ahead of themselves. Large ones do not: it would double the bytes written.
	smallBatch = 64 << 10
	zerosAhead = 512 << 10
)

var zeros = sync.OnceValue(func() []byte { return disk.NewBlocks(zerosAhead) })

// writer appends batches to the newest segment.
type writer struct {
	*Options
	segments *segments
	window   window
	file     disk.File
	number   uint32
	salt     uint32
	length   int64 // of the file
	usual    int64 // a moving average of the batches' size
}

func (w *writer) write(b *Batch, end Position) error {
	var crc uint32
	from := batchHeaderSize
	for _, part := range b.borrowed {
		crc = Checksum(Checksum(crc, b.buf[from:part.at]), part.data)
		from = part.at
	}
	size := end.Offset - b.start.Offset
	putBatchHeader(b.buf, size-batchHeaderSize, Checksum(crc, b.buf[from:]), b.start.Offset, w.salt)

	from = 0
	for _, part := range b.borrowed {
		if err := w.window.put(w.file, b.buf[from:part.at]); err != nil {
			return err
		}
		if err := w.window.put(w.file, part.data); err != nil {
			return err
		}
		from = part.at
	}
	if err := w.append(b.buf[from:]); err != nil {
		return err
	}
	w.usual += (int64(size) - w.usual) / 8
	if written := disk.WholeBlocks(w.window.end); written > w.length {
		w.length = written
		if ahead := min(zerosAhead, disk.WholeBlocks(w.SegmentSize)-written); w.usual <= smallBatch && ahead > 0 {
			// The zeros are only for speed: on a full disk the batch may still fit without them.
			n, _ := w.file.WriteAt(zeros()[:ahead], written)
			w.length += int64(n)
		}
		w.segments.resize(w.number, w.length)
	}
	return w.file.Sync()
}

func (w *writer) append(data []byte) error {
	if err := w.window.put(w.file, data); err != nil {
		return err
	}
	return w.window.flush(w.file)
}

// roll makes the next segment and then closes the current one.
func (w *writer) roll(number uint32) error {
	salt, err := w.createSegment(number)
	if err != nil {
		return err
	}
	var closing [batchHeaderSize]byte
	putBatchHeader(closing[:], 0, 0, uint32(w.window.end), w.salt)
	if err := w.append(closing[:]); err != nil {
		return err
	}
	if err := errors.Join(w.cut(), w.close()); err != nil {
		return err
	}
	return w.use(Position{number, segmentHeaderSize}, segmentHeaderSize, salt)
}

// createSegment gives a segment its name only once its header is durable.
func (w *writer) createSegment(number uint32) (salt uint32, err error) {
	path := SegmentPath(w.Dir, number)
	header, salt := newSegmentHeader(number)
	fresh, err := w.FS.OpenFile(path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return 0, err
	}
	_, err = fresh.WriteAt(header, 0)
	if err = errors.Join(err, fresh.Sync(), fresh.Close()); err != nil {
		return 0, err
	}
	if err := w.FS.Rename(path+".new", path); err != nil {
		return 0, err
	}
	return salt, w.FS.SyncDir(w.Dir)
}

// use makes a segment the one being written, from end. Its next write begins with the block that holds the offset again.
func (w *writer) use(end Position, again, salt uint32) (err error) {
	start := again - again%disk.BlockSize
	kept := make([]byte, end.Offset-start)
	if err := w.segments.readAt(kept, Position{end.Segment, start}); err != nil {
		return err
	}
	w.number, w.salt, w.length = end.Segment, salt, int64(end.Offset)
	w.segments.resize(w.number, w.length)
	if w.file, err = w.FS.OpenBlocks(SegmentPath(w.Dir, end.Segment)); err != nil {
		return err
	}
	w.window.reset(end.Segment, int64(start))
	return w.window.put(w.file, kept)
}

// resume cuts a segment off after its last whole batch, and makes sure that what is left is durable: a process that was
// killed may have left it unsynced. That batch is written again, because after a failed sync the kernel may go on serving
// pages that never reached the disk, and a second sync alone would not write them.
func (w *writer) resume(scan Scan) error {
	w.window.ring = disk.NewBlocks(min(disk.WholeBlocks(w.SegmentSize), maxWindow))
	if err := w.use(scan.End, scan.lastBatch, scan.salt); err != nil {
		return err
	}
	if err := w.window.flush(w.file); err != nil {
		return err
	}
	if err := w.cut(); err != nil {
		return err
	}
	return w.FS.SyncDir(w.Dir)
}

// cut ends the file after the last batch.
func (w *writer) cut() error {
	w.length = w.window.end
	w.segments.resize(w.number, w.length)
	if err := w.file.Truncate(w.length); err != nil {
		return err
	}
	return w.file.Sync()
}

func (w *writer) close() error {
	if w.file == nil {
		return nil
	}
	file := w.file
	w.file = nil
	return file.Close()
}
