package journal_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/store/embedded/disk"
	"github.com/hookonce/hookonce/internal/store/embedded/disk/disktest"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
)

func beginning() journal.Mark { return journal.Mark{Batch: journal.Start, Next: journal.Start.Offset} }

func create(t testing.TB, fs disk.FS, segmentSize int64) (journal.Options, *journal.Journal) {
	options := journal.Options{FS: fs, Dir: t.TempDir(), SegmentSize: segmentSize, Log: slog.New(slog.DiscardHandler)}
	require.NoError(t, journal.Create(options))
	j, _, err := open(options, beginning())
	require.NoError(t, err)
	return options, j
}

func open(options journal.Options, from journal.Mark) (j *journal.Journal, records []string, err error) {
	j, err = journal.Open(options, from, journal.Position{}, func(record []byte, _ journal.Position) error {
		records = append(records, string(record))
		return nil
	})
	return j, records, err
}

func replay(t testing.TB, options journal.Options, from journal.Mark) []string {
	j, records, err := open(options, from)
	require.NoError(t, err)
	require.NoError(t, j.Close())
	return records
}

func commit(j *journal.Journal, record string) error {
	_, batch, err := j.Append([]byte(record))
	if err != nil {
		return err
	}
	return batch.Wait()
}

// filled returns a closed journal of three segments with three batches each.
func filled(t testing.TB) (journal.Options, []string) {
	options, j := create(t, disktest.New(1), 100)
	var records []string
	for i := range 9 {
		records = append(records, fmt.Sprint("the record ", i))
		require.NoError(t, commit(j, records[i]))
	}
	require.Len(t, j.Segments(), 3)
	require.NoError(t, j.Close())
	return options, records
}

func TestConcurrentRecordsAreReadableAtOnceAndReplayed(t *testing.T) {
	t.Parallel()
	options, j := create(t, disk.OS{}, 64<<10)
	var writers sync.WaitGroup
	want := make([]string, 64)
	for i := range want {
		body := bytes.Repeat([]byte{byte(i)}, []int{0, 1, 5000, 300 << 10}[i%4]) // the largest is borrowed, not copied
		want[i] = fmt.Sprint(i, string(body), "end")
		writers.Go(func() {
			at, batch, err := j.Append([]byte(fmt.Sprint(i)), body, []byte("end"))
			if assert.NoError(t, err) {
				got := make([]byte, len(want[i]))
				assert.NoError(t, j.ReadAt(got, at))
				assert.True(t, want[i] == string(got))
				assert.NoError(t, batch.Wait())
			}
		})
	}
	writers.Wait()
	require.NoError(t, j.Close())
	require.ErrorIs(t, commit(j, "late"), journal.ErrClosed)
	require.ElementsMatch(t, want, replay(t, options, beginning()))
}

func TestReplayStartsAtAMarkInsideOrBetweenBatches(t *testing.T) {
	t.Parallel()
	options, j := create(t, disktest.New(1), 60)
	records := []string{"a", "b", "a record that fills the first segment", "d", "e", "f"}
	var marks []journal.Mark
	for i, record := range records {
		marks = append(marks, j.Tail())
		_, batch, err := j.Append([]byte(record))
		require.NoError(t, err)
		if i%2 == 1 {
			require.NoError(t, batch.Wait())
		}
	}
	require.NoError(t, j.Close())
	for i, mark := range marks {
		require.Equal(t, records[i:], replay(t, options, mark))
	}
}

func TestEveryChangedByteBeforeTheLastBatchIsReported(t *testing.T) {
	t.Parallel()
	options, records := filled(t)
	for segment := uint32(1); segment <= 3; segment++ {
		path := journal.SegmentPath(options.Dir, segment)
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		end := len(whole)
		if segment == 3 {
			end = bytes.Index(whole, []byte(records[7])) + len(records[7])
		}
		for at := range end {
			changed := bytes.Clone(whole)
			changed[at] ^= 0x10
			require.NoError(t, os.WriteFile(path, changed, 0o600))
			_, _, err := open(options, beginning())
			require.ErrorIs(t, err, journal.ErrDamaged, "segment %d, byte %d", segment, at)
			require.ErrorContains(t, err, path)
			after, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, changed, after, "a refusal must change nothing")
		}
		require.NoError(t, os.WriteFile(path, whole, 0o600))
	}
	require.Equal(t, records, replay(t, options, beginning()))
}

func TestAnOlderSegmentCutAtAnyLengthIsReported(t *testing.T) {
	t.Parallel()
	options, _ := filled(t)
	path := journal.SegmentPath(options.Dir, 2)
	info, err := os.Stat(path)
	require.NoError(t, err)
	for size := info.Size() - 1; size >= 0; size-- {
		require.NoError(t, os.Truncate(path, size))
		_, _, err := open(options, beginning())
		require.ErrorIs(t, err, journal.ErrDamaged, "at %d bytes", size)
	}
}

func TestAnyMissingSegmentIsReported(t *testing.T) {
	t.Parallel()
	for segment := uint32(1); segment <= 3; segment++ {
		options, _ := filled(t)
		require.NoError(t, os.Remove(journal.SegmentPath(options.Dir, segment)))
		_, _, err := open(options, beginning())
		require.ErrorIs(t, err, journal.ErrDamaged)
		require.ErrorContains(t, err, journal.SegmentPath(options.Dir, segment)+" is missing")
	}
}

func TestATornTailIsCutOffEvenIfItHoldsACopyOfABatch(t *testing.T) {
	t.Parallel()
	options, j := create(t, disk.OS{}, 4<<10)
	require.NoError(t, commit(j, "kept"))
	path, tail := journal.SegmentPath(options.Dir, 1), j.Synced().Offset
	copied, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, commit(j, string(copied[:tail])+"the end"))
	end := j.Synced().Offset
	require.NoError(t, j.Close())
	require.NoError(t, os.Truncate(path, int64(end-1)))

	j, records, err := open(options, beginning())
	require.NoError(t, err)
	require.Equal(t, []string{"kept"}, records)
	require.NoError(t, commit(j, "next"))
	require.NoError(t, j.Close())
	require.Equal(t, []string{"kept", "next"}, replay(t, options, beginning()))
}

func TestNothingIsAcceptedAfterAFailure(t *testing.T) {
	t.Parallel()
	for skip, failing := range []string{"write", "sync"} {
		d := disktest.New(1)
		options, j := create(t, d, 4<<10)
		require.NoError(t, commit(j, "kept"))
		d.Fail(skip, 1)
		require.ErrorContains(t, commit(j, "refused"), failing)
		require.Error(t, commit(j, "also refused, though the disk works again"))
		require.Error(t, j.Latest().Wait())
		require.Error(t, j.Close())

		reopened, err := journal.Open(options, beginning(), j.Synced(), func([]byte, journal.Position) error { return nil })
		require.NoError(t, err)
		require.NoError(t, reopened.Close())
		require.NoError(t, d.Cut())
		require.Equal(t, []string{"kept"}, replay(t, options, beginning()))
	}
}

func TestSalvageReadsPastDamage(t *testing.T) {
	t.Parallel()
	options, records := filled(t)
	data, err := os.ReadFile(journal.SegmentPath(options.Dir, 1))
	require.NoError(t, err)
	data[bytes.Index(data, []byte(records[1]))]++
	var got []string
	gaps, err := journal.Salvage(data, 1, func(record []byte, _ journal.Position) error {
		got = append(got, string(record))
		return nil
	})
	require.NoError(t, err)
	require.Equal(t, 1, gaps)
	require.Equal(t, []string{records[0], records[2]}, got)
}

// FuzzSegment gives a segment any bytes. Whatever Open accepts must take a record and give the same ones back.
func FuzzSegment(f *testing.F) {
	options, _ := filled(f)
	for _, segment := range []uint32{1, 3} {
		data, err := os.ReadFile(journal.SegmentPath(options.Dir, segment))
		require.NoError(f, err)
		f.Add(data)
		f.Add(data[:len(data)-20])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = journal.Salvage(data, 1, func([]byte, journal.Position) error { return nil })
		options := journal.Options{FS: disktest.New(1), Dir: t.TempDir(), SegmentSize: 1 << 10, Log: options.Log}
		require.NoError(t, os.WriteFile(journal.SegmentPath(options.Dir, 1), data, 0o600))
		j, records, err := open(options, beginning())
		if err != nil {
			return
		}
		require.NoError(t, commit(j, "more"))
		require.NoError(t, j.Close())
		require.Equal(t, append(records, "more"), replay(t, options, beginning()))
	})
}

func TestRecordsReadTheSameFromMemoryAndFromTheFile(t *testing.T) {
	t.Parallel()
	options, j := create(t, disk.OS{}, 6<<20) // more than is kept in memory
	random := rand.NewChaCha8([32]byte{})
	var places []journal.Position
	var records []string
	for j.Tail().Batch.Segment < 2 {
		record := make([]byte, 1+random.Uint64()%(1<<(8+random.Uint64()%12)))
		_, _ = random.Read(record)
		at, _, err := j.Append(record)
		require.NoError(t, err)
		places, records = append(places, at), append(records, string(record))
		for _, i := range []int{len(places) - 1, int(random.Uint64() % uint64(len(places)))} {
			got := make([]byte, len(records[i]))
			require.NoError(t, j.ReadAt(got, places[i]))
			require.True(t, records[i] == string(got), "record %d of %d", i, len(places))
		}
	}
	require.NoError(t, j.Close())
	require.True(t, slices.Equal(records, replay(t, options, beginning())))
}
