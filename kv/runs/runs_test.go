package runs_test

import (
	"bytes"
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

	"github.com/hookonce/hookonce/kv/runs"
)

func update(t *testing.T) func(func(runs.Table)) {
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bbolt.Options{NoSync: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return func(use func(runs.Table)) {
		require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("table"))
			use(runs.Table{Bucket: bucket})
			return err
		}))
	}
}

// keyOf gives keys in the order of their numbers. Some are the start of the next.
func keyOf(n int) []byte {
	return append(binary.BigEndian.AppendUint16(nil, uint16(n/3)), make([]byte, n%3*(1+n/3%40))...)
}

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
				editor := table.Edit([]runs.Size{runs.Unpacked, 100, runs.HalfPage}[random.IntN(3)])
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
	for _, step := range []struct {
		size   runs.Size
		stored int
	}{{runs.Unpacked, 1000}, {runs.HalfPage, 19}, {runs.Unpacked, 1000}} {
		inTx(func(table runs.Table) {
			editor := table.Edit(step.size)
			for n := range 1000 {
				editor.Take(keyOf(n))
				editor.Put(keyOf(n), []byte("ten bytes."))
			}
			require.NoError(t, editor.Close())
		})
		inTx(func(table runs.Table) { require.Equal(t, step.stored, table.Bucket.Stats().KeyN) })
	}
}

func TestARunWithAChangedCountIsNotRead(t *testing.T) {
	t.Parallel()
	update(t)(func(table runs.Table) {
		editor := table.Edit(runs.HalfPage)
		for n := range 5 {
			editor.Take(keyOf(n))
			editor.Put(keyOf(n), []byte("value"))
		}
		require.NoError(t, editor.Close())
		key, value := table.Bucket.Cursor().First()
		for bit := range 16 {
			changed := slices.Clone(value)
			changed[2+bit/8] ^= 1 << (bit % 8)
			require.Panics(t, func() { listed(runs.Unpack(key, changed)) })
		}
	})
}

func TestRunsStayWellFilledWhenKeysComeOneAtATime(t *testing.T) {
	t.Parallel()
	const keys = 2000
	inTx := update(t)
	for batch := range slices.Chunk(rand.New(rand.NewPCG(1, 0)).Perm(keys), 100) {
		inTx(func(table runs.Table) {
			for _, n := range batch {
				editor := table.Edit(runs.QuarterPage)
				editor.Take(keyOf(3 * n))
				editor.Put(keyOf(3*n), make([]byte, 44)) // about twenty fit
				require.NoError(t, editor.Close())
			}
		})
	}
	inTx(func(table runs.Table) {
		require.Len(t, listed(table.From(nil)), keys)
		require.Less(t, table.Bucket.Stats().KeyN, keys/10)
	})
}

func TestPagesStayWellFilledWhenKeysComeBetweenOnesThatStandAlone(t *testing.T) {
	t.Parallel()
	const keys = 3000
	inTx := update(t)
	add := func(size runs.Size, numbers []int) {
		inTx(func(table runs.Table) {
			editor := table.Edit(size)
			for _, n := range slices.Sorted(slices.Values(numbers)) {
				editor.Take(keyOf(3 * n))
				editor.Put(keyOf(3*n), make([]byte, 44))
			}
			require.NoError(t, editor.Close())
		})
	}
	order := rand.New(rand.NewPCG(1, 0)).Perm(keys)
	add(runs.Unpacked, order[:keys/3])
	for batch := range slices.Chunk(order[keys/3:], 10) {
		add(runs.QuarterPage, batch)
	}
	inTx(func(table runs.Table) {
		stats := table.Bucket.Stats()
		require.Greater(t, 100*stats.LeafInuse/stats.LeafAlloc, 45)
	})
}

func TestARunThatIsOutOfOrderIsNotRewritten(t *testing.T) {
	t.Parallel()
	update(t)(func(table runs.Table) {
		editor := table.Edit(runs.HalfPage)
		for _, key := range []string{"key a", "key c", "key e"} {
			editor.Take([]byte(key))
			editor.Put([]byte(key), nil)
		}
		require.NoError(t, editor.Close())
		key, value := table.Bucket.Cursor().First()
		require.NoError(t, table.Bucket.Put(key, bytes.Replace(value, []byte("key c"), []byte("zey c"), 1)))
		require.Panics(t, func() { table.Edit(runs.HalfPage).Take([]byte("key b")) })
	})
}
