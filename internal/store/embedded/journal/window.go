package journal

import (
	"sync"

	"github.com/hookonce/hookonce/internal/store/embedded/disk"
)

// maxWindow bounds the memory of a window, and so the size of one write.
const maxWindow = 4 << 20

// window is the end of the newest segment, in a ring of whole blocks. The file is written from it, and what was just
// written is read back from it, since the kernel may have kept no copy. Only read is for others than the writer.
type window struct {
	ring []byte // byte n of the file is at n % len(ring)
	end  int64  // of what was put in

	mu       sync.RWMutex
	segment  uint32
	from, to int64 // what may be read; the file has everything before to
}

// reset moves the window to the start of a block.
func (w *window) reset(segment uint32, offset int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.segment, w.from, w.to, w.end = segment, offset, offset, offset
}

// put appends data. It writes to the file only when it comes to the end of the ring.
func (w *window) put(file disk.File, data []byte) error {
	size := int64(len(w.ring))
	for len(data) > 0 {
		room := w.ring[w.end%size:]
		n := min(len(data), len(room))
		w.end += int64(n)
		w.mu.Lock()
		w.from = max(w.from, disk.WholeBlocks(w.end)-size)
		w.mu.Unlock()
		if data = data[copy(room, data):]; n == len(room) {
			if err := w.flush(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush writes the blocks that put has changed, with zeros after the end.
func (w *window) flush(file disk.File) error {
	if w.to == w.end {
		return nil
	}
	start := w.to - w.to%disk.BlockSize
	blocks := w.ring[start%int64(len(w.ring)):][:disk.WholeBlocks(w.end)-start]
	clear(blocks[w.end-start:])
	if _, err := file.WriteAt(blocks, start); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.to = w.end
	return nil
}

// read fills dst if the window holds all of it.
func (w *window) read(dst []byte, at Position) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	offset := int64(at.Offset)
	if at.Segment != w.segment || offset < w.from || offset+int64(len(dst)) > w.to {
		return false
	}
	n := copy(dst, w.ring[offset%int64(len(w.ring)):])
	copy(dst[n:], w.ring)
	return true
}
