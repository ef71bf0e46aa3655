package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hookonce/hookonce/internal/store/embedded/disk"
)

const (
	// maxReaders bounds the segment files that are kept open for reading.
	maxReaders = 64
	// prefetchSize is read around a record. Searches go from new to old, and the kernel reads ahead only the other way.
	prefetchSize = 128 << 10
)

// Segment describes one segment file.
type Segment struct {
	Number uint32
	Size   int64
}

// segments knows which files exist, and reads from them.
type segments struct {
	*Options
	size atomic.Int64

	sizesMu sync.Mutex
	sizes   map[uint32]int64

	readersMu sync.RWMutex // held for reading while a file is in use
	readers   map[uint32]disk.File

	prefetched [64]atomic.Uint64 // the latest stretches, each as its segment and number
}

func findSegments(options *Options) (*segments, error) {
	s := &segments{Options: options, sizes: map[uint32]int64{}, readers: map[uint32]disk.File{}}
	entries, err := s.FS.ReadDir(s.Dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if number, ok := segmentNumber(entry.Name()); ok {
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			s.resize(number, info.Size())
		}
	}
	return s, nil
}

func (s *segments) resize(number uint32, size int64) {
	s.sizesMu.Lock()
	defer s.sizesMu.Unlock()
	s.size.Add(size - s.sizes[number])
	s.sizes[number] = size
}

func (s *segments) list() []Segment {
	s.sizesMu.Lock()
	defer s.sizesMu.Unlock()
	list := make([]Segment, 0, len(s.sizes))
	for number, size := range s.sizes {
		list = append(list, Segment{number, size})
	}
	slices.SortFunc(list, func(a, b Segment) int { return cmp.Compare(a.Number, b.Number) })
	return list
}

func (s *segments) readAt(dst []byte, at Position) error {
	for {
		s.readersMu.RLock()
		file := s.readers[at.Segment]
		if file != nil {
			s.prefetch(file, at)
			_, err := file.ReadAt(dst, int64(at.Offset))
			s.readersMu.RUnlock()
			if errors.Is(err, io.EOF) {
				return fmt.Errorf("%s: %w: it ends early", SegmentPath(s.Dir, at.Segment), ErrDamaged)
			}
			return err
		}
		s.readersMu.RUnlock()
		if err := s.openReader(at.Segment); err != nil {
			return err
		}
	}
}

func (s *segments) prefetch(file disk.File, at Position) {
	number := uint64(at.Offset / prefetchSize)
	stretch, known := uint64(at.Segment)<<32|number, &s.prefetched[number%uint64(len(s.prefetched))]
	if known.Load() != stretch {
		known.Store(stretch)
		disk.Prefetch(file, int64(number)*prefetchSize, prefetchSize)
	}
}

func (s *segments) openReader(number uint32) error {
	s.readersMu.Lock()
	defer s.readersMu.Unlock()
	switch {
	case s.readers == nil:
		return ErrClosed
	case s.readers[number] != nil:
		return nil
	}
	for other := range s.readers {
		if len(s.readers) >= maxReaders {
			s.closeReader(other)
		}
	}
	file, err := s.FS.OpenFile(SegmentPath(s.Dir, number), os.O_RDONLY)
	if err == nil {
		s.readers[number] = file
	}
	return err
}

func (s *segments) closeReader(number uint32) {
	if file := s.readers[number]; file != nil {
		_ = file.Close() // nothing was written through it
		delete(s.readers, number)
	}
}

func (s *segments) remove(number uint32) error {
	s.readersMu.Lock()
	s.closeReader(number)
	err := s.FS.Remove(SegmentPath(s.Dir, number))
	s.readersMu.Unlock()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.sizesMu.Lock()
	s.size.Add(-s.sizes[number])
	delete(s.sizes, number)
	s.sizesMu.Unlock()
	return s.FS.SyncDir(s.Dir)
}

func (s *segments) close() {
	s.readersMu.Lock()
	defer s.readersMu.Unlock()
	for number := range s.readers {
		s.closeReader(number)
	}
	s.readers = nil
}
