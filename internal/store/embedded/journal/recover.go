package journal

import (
	"errors"
	"fmt"
	"slices"
)

// Create makes an empty journal in an existing folder.
func Create(options Options) error {
	w := writer{Options: &options}
	_, err := w.createSegment(Start.Segment)
	return err
}

// List returns the segment files of a journal that is not open, oldest first.
func List(options Options) ([]Segment, error) {
	found, err := findSegments(&options)
	if err != nil {
		return nil, err
	}
	return found.list(), nil
}

// HasRecords reports whether the folder holds more than Create leaves.
func HasRecords(options Options) (bool, error) {
	files, err := List(options)
	return slices.ContainsFunc(files, func(s Segment) bool { return s != Segment{Start.Segment, segmentHeaderSize} }), err
}

// Open gives visit every record after from, cuts off a torn last batch and returns the journal ready for appending.
// Damage before the last batch is an error, and changes nothing on disk.
//
// A non-zero keep is the Synced of a journal that failed in this process. Whatever follows it was refused, and is dropped.
func Open(options Options, from Mark, keep Position, visit Visitor) (*Journal, error) {
	j := &Journal{Options: options}
	var err error
	if j.segments, err = findSegments(&j.Options); err != nil {
		return nil, err
	}
	j.writer = writer{Options: &j.Options, segments: j.segments}
	if err := j.recover(from, keep, visit); err != nil {
		j.segments.close()
		return nil, errors.Join(err, j.writer.close())
	}
	j.synced = j.tail
	j.last = &Batch{journal: j, done: make(chan struct{})}
	close(j.last.done)
	return j, nil
}

func (j *Journal) recover(from Mark, keep Position, visit Visitor) error {
	last, spare := lastInUse(j.segments.list(), max(from.Batch.Segment, keep.Segment))
	first := Position{from.Batch.Segment, from.Next}
	var scan Scan
	for at := from.Batch; at.Segment <= last; at = (Position{at.Segment + 1, segmentHeaderSize}) {
		var limit int64
		if at.Segment == keep.Segment {
			limit = int64(keep.Offset)
		}
		var err error
		scan, err = ScanSegment(j.FS, j.Dir, at, limit, func(record []byte, at Position) error {
			if !first.Before(at) {
				return nil
			}
			return visit(record, at)
		})
		if err != nil {
			return err
		}
		if scan.End.Before(first) || at.Segment < last && !scan.Closed || limit > 0 && scan.Rest > 0 {
			return damagedAt(j.Dir, scan.End)
		}
	}
	if scan.Closed && !spare {
		return Missing(j.Dir, last+1)
	}
	if j.Replayed != nil {
		if err := j.Replayed(j.segments.list()); err != nil {
			return err
		}
	}
	if scan.Torn {
		j.Log.Warn("dropped an unfinished write at the end of the journal; it was never acknowledged",
			"file", SegmentPath(j.Dir, last), "offset", scan.End.Offset)
	}
	j.tail = scan.End
	if err := j.writer.resume(scan); err != nil || !spare {
		return err
	}
	return j.segments.remove(last + 1)
}

// lastInUse returns the segment in which the journal ends, which is no earlier than known. An empty one after it is spare:
// the roll that made it may not have finished, so it is done again.
func lastInUse(files []Segment, known uint32) (last uint32, spare bool) {
	if len(files) == 0 || files[len(files)-1].Number <= known {
		return known, false
	}
	newest := files[len(files)-1]
	if newest.Size == segmentHeaderSize {
		return newest.Number - 1, true
	}
	return newest.Number, false
}

func damagedAt(dir string, at Position) error {
	return fmt.Errorf("%s: %w at byte %d", SegmentPath(dir, at.Segment), ErrDamaged, at.Offset)
}

// Missing is the error for a segment file that is needed and gone.
func Missing(dir string, number uint32) error {
	return fmt.Errorf("%w: %s is missing", ErrDamaged, SegmentPath(dir, number))
}
