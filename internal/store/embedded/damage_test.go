package embedded_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/kv"
)

// usedFolder returns a closed store of several segments, and what it holds.
func usedFolder(t *testing.T, events int) (*folder, state) {
	f := openFolder(t, embedded.Options{SegmentSize: 16 << 10, Manual: true})
	for i := range events {
		f.add(fmt.Sprintf("key-%04d.", i), fmt.Sprintf("body-%04d.", i)+strings.Repeat("x", 500))
	}
	before := f.state()
	require.NoError(t, f.Close())
	return f, before
}

func editIndex(f *folder, edit func(tx *bbolt.Tx) error) {
	db, err := bbolt.Open(f.indexPath(), 0o600, nil)
	require.NoError(f.t, err)
	require.NoError(f.t, db.Update(edit))
	require.NoError(f.t, db.Close())
}

func salvage(f *folder) (embedded.Salvaged, state) {
	into := embedded.Options{Dir: quickDir(f.t), Manual: true}
	saved, err := embedded.Salvage(f.t.Context(), f.options, into, func(*store.Store) error { return nil }, noProgress)
	require.NoError(f.t, err)
	copied := openFolder(f.t, into)
	defer copied.Close()
	return saved, copied.state()
}

func TestFilesArePrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	f := openFolder(t, embedded.Options{Dir: filepath.Join(t.TempDir(), "data"), Manual: true})
	f.add("key", "body")
	_, err := f.Compact(t.Context(), noProgress)
	require.NoError(t, err)
	require.NoError(t, filepath.Walk(f.options.Dir, func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return nil
	}))
}

func TestASecondOpenIsRefused(t *testing.T) {
	t.Parallel()
	f := openFolder(t, embedded.Options{})
	_, err := embedded.Open(f.options)
	require.ErrorIs(t, err, embedded.ErrInUse)
	require.ErrorContains(t, err, f.options.Dir)
	f.add("the first one", "goes on")
}

func TestAFolderKeepsItsFormatUntilAFeatureNeedsANewerOne(t *testing.T) {
	t.Parallel()
	f, _ := usedFolder(t, 1)
	editIndex(f, func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("1")) })
	formatAfterRequiring := func(format store.Format) (found string) {
		backend, err := embedded.Open(f.options)
		require.NoError(t, err)
		require.NoError(t, store.New(backend).Update(func(tx *store.Tx) error { return tx.Require(format, "debounce") }))
		require.NoError(t, backend.Close())
		editIndex(f, func(tx *bbolt.Tx) error {
			found = string(tx.Bucket([]byte("meta")).Get([]byte("format")))
			return nil
		})
		return found
	}
	require.Equal(t, "1", formatAfterRequiring(store.Format1))
	require.Equal(t, "2", formatAfterRequiring(store.Format2))
}

func TestAnEarlierFormatGetsNoRunsAndKeepsEverythingOnceRaised(t *testing.T) {
	t.Parallel()
	f, _ := usedFolder(t, 0)
	editIndex(f, func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("2")) })
	valuesAfterAdding := func(format store.Format, first int) (events, keys int) {
		f.open()
		require.NoError(t, f.RaiseFormat(format))
		for i := first; i < 100; i += 2 {
			f.add(fmt.Sprintf("key-%04d", i), "body")
		}
		want := f.state()
		require.NoError(t, f.Close())
		f.open()
		require.Equal(t, want, f.state())
		findings, err := f.Verify(t.Context(), noProgress)
		require.NoError(t, err)
		require.Empty(t, findings.Problems)
		require.NoError(t, f.Close())
		editIndex(f, func(tx *bbolt.Tx) error {
			events, keys = tx.Bucket([]byte("events")).Stats().KeyN, tx.Bucket([]byte("keys")).Bucket([]byte(keyStore)).Stats().KeyN
			return nil
		})
		return events, keys
	}
	events, keys := valuesAfterAdding(store.Format2, 0)
	require.Equal(t, []int{50, 50}, []int{events, keys})
	events, keys = valuesAfterAdding(store.Format3, 1)
	require.Less(t, events, 60, "the new events share values")
	require.Less(t, keys, 10, "the old keys are packed with the new ones between them")
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	f, _ := usedFolder(t, 1)
	editIndex(f, func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("99")) })
	_, err := embedded.Open(f.options)
	require.ErrorContains(t, err, "a newer hookonce wrote it")
	_, err = embedded.Salvage(t.Context(), f.options, embedded.Options{Dir: t.TempDir()}, nil, noProgress)
	require.ErrorContains(t, err, "a newer hookonce wrote it")
}

func TestDamagedFoldersAreRefusedUnchangedAndCanBeSalvaged(t *testing.T) {
	t.Parallel()
	const events = 100
	newest := func(f *folder) string { return f.segments()[len(f.segments())-1] }
	for name, c := range map[string]struct {
		damage     func(f *folder) error
		cause      string
		lostBodies bool
	}{
		"no index":           {func(f *folder) error { return os.Remove(f.indexPath()) }, "index.db is missing", false},
		"empty index":        {func(f *folder) error { return os.Truncate(f.indexPath(), 0) }, "index.db is empty", false},
		"index of 100 bytes": {func(f *folder) error { return os.Truncate(f.indexPath(), 100) }, "index is damaged", false},
		"index cut short":    {func(f *folder) error { return os.Truncate(f.indexPath(), 20<<10) }, "index is damaged", false},
		"index overwritten": {func(f *folder) error {
			return os.WriteFile(f.indexPath(), bytes.Repeat([]byte("junk"), 1<<15), 0o600)
		}, "index is damaged", false},
		"no journal":        {func(f *folder) error { return os.RemoveAll(filepath.Dir(newest(f))) }, ".log is missing", true},
		"no oldest segment": {func(f *folder) error { return os.Remove(f.segments()[0]) }, "0000000001.log is missing", true},
		"no newest segment": {func(f *folder) error { return os.Remove(newest(f)) }, ".log is missing", true},
		"newest cut short":  {func(f *folder) error { return os.Truncate(newest(f), 200) }, "ends early", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, before := usedFolder(t, events)
			require.NoError(t, c.damage(f))
			files := filesIn(t, f.options.Dir)
			for range 2 {
				_, err := embedded.Open(f.options)
				require.ErrorContains(t, err, c.cause)
				require.ErrorContains(t, err, "hookonce verify --salvage")
			}
			saved, got := salvage(f)
			require.True(t, maps.EqualFunc(files, filesIn(t, f.options.Dir), bytes.Equal), "the damaged folder was changed")
			require.Equal(t, before.keys, got.keys)
			require.Len(t, got.events, events)
			require.Equal(t, c.lostBodies, saved.LostPayloads > 0)
			require.Len(t, got.ids(func(e eventState) bool { return e.body == "" }), int(saved.LostPayloads))
		})
	}
}

func TestVerifyNamesWhatIsDamaged(t *testing.T) {
	t.Parallel()
	inIndex := func(edit func(tx *bbolt.Tx) error) func(*folder) { return func(f *folder) { editIndex(f, edit) } }
	deleteFirst := func(bucket *bbolt.Bucket) error {
		key, _ := bucket.Cursor().First()
		return bucket.Delete(key)
	}
	firstInner := func(bucket *bbolt.Bucket) *bbolt.Bucket {
		name, _ := bucket.Cursor().First()
		return bucket.Bucket(name)
	}
	for want, damage := range map[string]func(f *folder){
		"the payload of event":      func(f *folder) { flip(f.t, f.segments()[0], "body-0003.") },
		"0000000001.log: the journ": func(f *folder) { flip(f.t, f.segments()[0], "key-0003.") },
		"fails its checksum":        func(f *folder) { flip(f.t, f.indexPath(), "key-0003.") },
		"a list of the route":       inIndex(func(tx *bbolt.Tx) error { return deleteFirst(firstInner(tx.Bucket([]byte("lists")))) }),
		"keys and should have":      inIndex(func(tx *bbolt.Tx) error { return deleteFirst(firstInner(tx.Bucket([]byte("keys")))) }),
		"a count of the route":      inIndex(func(tx *bbolt.Tx) error { return deleteFirst(tx.Bucket([]byte("events"))) }),
		"the history of counts":     inIndex(func(tx *bbolt.Tx) error { return deleteFirst(tx.Bucket([]byte("history"))) }),
		"the list of payloads":      inIndex(func(tx *bbolt.Tx) error { return deleteFirst(tx.Bucket([]byte("postings"))) }),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f, _ := usedFolder(t, 60)
			damage(f)
			f.options.Manual = false
			f.open()
			findings, err := f.Verify(t.Context(), noProgress)
			require.NoError(t, err)
			require.Contains(t, strings.Join(findings.Problems, "\n"), want)
		})
	}
}

func TestDamagedBytesAreNeverServed(t *testing.T) {
	t.Parallel()
	f, before := usedFolder(t, 60)
	flip(t, f.segments()[0], "body-0003.")
	owner := before.keys["key-0004."].owner
	flip(t, f.indexPath(), string(owner[:])+"\x011")
	f.open()
	_, err := f.Payload(before.keys["key-0003."].owner)
	require.ErrorContains(t, err, "is lost")
	_, _, err = f.Entry(kv.Key{Store: keyStore, Name: "key-0004."})
	require.ErrorContains(t, err, "hookonce verify")
}

// The journal has been compacted, so the keys are in the index alone.
func TestAnyBadIndexPageIsNoticedOrHarmlessAndCostsOnlyItself(t *testing.T) {
	t.Parallel()
	const events = 400
	f, before := usedFolder(t, events)
	f.open()
	_, err := f.Compact(t.Context(), noProgress)
	require.NoError(t, err)
	require.NoError(t, f.Close())
	whole, err := os.ReadFile(f.indexPath())
	require.NoError(t, err)
	f.options.Visit = true
	random, pageSize, noticed, nearlyWhole := rand.NewChaCha8([32]byte{}), os.Getpagesize(), 0, 0
	for page := 2; page < len(whole)/pageSize; page += 3 {
		spoil(t, f.indexPath(), func(content []byte) {
			copy(content, whole)
			_, _ = random.Read(content[page*pageSize+page%2*16 : (page+1)*pageSize]) // with or without its header
		})
		if b, err := embedded.Open(f.options); err == nil {
			findings, err := b.Verify(t.Context(), noProgress)
			require.NoError(t, err)
			if findings.Faults == 0 {
				got, err := readState(b)
				require.NoError(t, err)
				require.Equal(t, before, got, "page %d", page)
			}
			require.NoError(t, b.Close())
			if findings.Faults == 0 {
				continue
			}
		}
		noticed++
		_, got := salvage(f)
		require.Equal(t, before.events, got.events, "page %d", page)
		if len(got.keys) > events*3/4 {
			nearlyWhole++
		}
	}
	require.Greater(t, noticed, 5)
	require.GreaterOrEqual(t, nearlyWhole, noticed-3, "only a page that leads to all the keys may lose them")
}

func TestSalvageReadsPastDamageInTheJournal(t *testing.T) {
	t.Parallel()
	f := openFolder(t, embedded.Options{Manual: true, SegmentSize: 16 << 10})
	var ids []event.ID
	for i := range 5 {
		ids = append(ids, f.add(fmt.Sprint(i), fmt.Sprintf("body-%d.", i)))
	}
	f.change(closeAs(event.Delivered), ids[0])
	want := f.state()
	crashed := &folder{t: t, options: embedded.Options{Dir: quickDir(t)}}
	require.NoError(t, os.CopyFS(crashed.options.Dir, os.DirFS(f.options.Dir)))
	flip(t, crashed.segments()[0], "body-2.")

	_, err := embedded.Open(crashed.options)
	require.ErrorContains(t, err, "0000000001.log: the journal is damaged at byte")
	saved, got := salvage(crashed)
	delete(want.events, ids[2])
	delete(want.keys, "2") // so the sender's retry is accepted
	require.Equal(t, want, got)
	require.Equal(t, embedded.Salvaged{Events: 4, Keys: 4, JournalGaps: 1}, saved)
}
