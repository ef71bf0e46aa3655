package runs_test

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/store/embedded/runs"
)

func update(t *testing.T) func(func(runs.Table)) {
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bbolt.Options{NoSync: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return func(use func(runs.Table)) {
		require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("table"))
			use(runs.Table{Bucket: bucket, Width: 2})
			return err
		}))
	}
}

func keyOf(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }

func listed(entries iter.Seq2[[]byte, []byte]) []string {
	all := []string{}
	for key, value := range entries {
		all = append(all, string(key)+string(value))
	}
	return all
}

func TestATableAgreesWithAMap(t *testing.T) {
	t.Parallel()
	const keys = 600
	for seed := range uint64(6) {
		random, inTx, want := rand.New(rand.NewPCG(seed, 0)), update(t), map[int]string{}
		for range 30 {
			inTx(func(table runs.Table) {
				editor := table.Edit([]int{0, 100, runs.PackedSize}[random.IntN(3)])
				gap, puts := 1+random.IntN(3)*random.IntN(40), random.IntN(5)
				for n := random.IntN(keys); n < keys && random.IntN(300) > 0; n += 1 + random.IntN(gap) {
					require.Equal(t, want[n], string(editor.Take(keyOf(n))))
					if delete(want, n); random.IntN(4) < puts {
						want[n] = strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(3)*random.IntN(90))
						if random.IntN(2000) == 0 {
							want[n] = strings.Repeat("large", 14_000)
						}
						editor.Put(keyOf(n), []byte(want[n]))
					}
				}
				require.NoError(t, editor.Close())
			})
			inTx(func(table runs.Table) {
				order, all := slices.Sorted(maps.Keys(want)), []string{}
				for _, n := range order {
					all = append(all, string(keyOf(n))+want[n])
				}
				n := random.IntN(keys + 10)
				at, _ := slices.BinarySearch(order, n)
				require.Equal(t, want[n], string(table.Get(keyOf(n))))
				require.Equal(t, all, listed(table.From(nil)))
				require.Equal(t, all[at:], listed(table.From(keyOf(n))))
				slices.Reverse(all)
				require.Equal(t, all, listed(table.Below(nil)))
				require.Equal(t, all[len(all)-at:], listed(table.Below(keyOf(n))))
			})
		}
	}
}

func TestEntriesThatStoodAloneArePackedWhenChangedInOrder(t *testing.T) {
	t.Parallel()
	inTx := update(t)
	for _, step := range []struct{ maxSize, stored int }{{0, 1000}, {runs.PackedSize, 8}, {0, 1000}} {
		inTx(func(table runs.Table) {
			editor := table.Edit(step.maxSize)
			for n := range 1000 {
				editor.Take(keyOf(n))
				editor.Put(keyOf(n), []byte("ten bytes."))
			}
			require.NoError(t, editor.Close())
		})
		inTx(func(table runs.Table) { require.Equal(t, step.stored, table.Bucket.Stats().KeyN) })
	}
}

func TestAChangedByteNeverShortensARunSilently(t *testing.T) {
	t.Parallel()
	update(t)(func(table runs.Table) {
		editor := table.Edit(runs.PackedSize)
		for n := range 5 {
			editor.Take(keyOf(n))
			editor.Put(keyOf(n), []byte("value"))
		}
		require.NoError(t, editor.Close())
		key, value := table.Bucket.Cursor().First()
		for bit := range 16 {
			changed := slices.Clone(value)
			changed[bit/8] ^= 1 << (bit % 8)
			require.Panics(t, func() { listed(runs.Unpack(key, changed, table.Width)) })
		}
	})
}
