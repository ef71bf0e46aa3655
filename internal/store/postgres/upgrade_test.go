package postgres

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

func TestRollingUpgrade(t *testing.T) {
	onOneServer(t, map[string]func(*testing.T, postgrestest.Database){
		"a feature waits for the older nodes, then shuts them out": featureWaits,
		"a node stops committing when the format passes it":        formatPasses,
		"routines are replaced only by newer ones":                 routinesOnlyRise,
		"the history from before the upgrade is counted":           blocksAreFilled,
		"what 0.1.0 commits may have changed anything":             oldestReceiptsTellOfAnything,
		"an upgrade that waits for a backup stops no commit":       upgradeBesideABackup,
		"peeking creates nothing":                                  peeking,
	})
}

func featureWaits(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	beat := func(id, value string, ttl time.Duration) {
		require.NoError(t, n.Update(func(tx *store.Tx) error {
			return tx.KV.Put(kv.Key{Store: system.Nodes, Name: id}, kv.Entry{Value: []byte(value), Expires: tx.KV.Expiry(ttl)})
		}))
	}
	commits := func() (n int) {
		db.Exec("SELECT count(*) FROM pg_proc WHERE proname = 'commit'", &n)
		return n
	}
	use := func() error {
		return n.Update(func(tx *store.Tx) error { return tx.Require(store.Format2, "debounce") })
	}
	db.Exec("CREATE PROCEDURE hookonce.commit(p_batch bigint) LANGUAGE sql AS 'SELECT 1'")
	beat("NEW", `{"name":"web-1","format":2}`, time.Hour)
	beat("OLD", `{"name":"web-2","listen":":8080","version":"0.1.0"}`, time.Hour)

	require.ErrorIs(t, use(), store.ErrUnavailable)
	require.ErrorContains(t, use(), "debounce cannot be used while node web-2 (:8080) runs an older hookonce")
	require.ErrorContains(t, n.Update(func(tx *store.Tx) error { return tx.Require(store.Format2, "delay") }), "delay cannot be used")
	assert.Equal(t, 2, commits())

	beat("OLD", `{}`, -time.Second)
	require.Eventually(t, func() bool { return use() == nil }, patience, 50*time.Millisecond)
	assert.Equal(t, 1, commits(), "a node that was only frozen has nothing left to commit with")
	require.NoError(t, n.increment("a"))
}

func formatPasses(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	require.NoError(t, n.backend.RaiseFormat(store.NewestFormat+1))
	require.ErrorContains(t, n.increment("a"), "upgrade it")
	require.Error(t, n.Ready(t.Context()))
	_, err := Open(t.Context(), Options{URL: db.URL()})
	require.ErrorContains(t, err, "run the newer hookonce")
}

func routinesOnlyRise(t *testing.T, db postgrestest.Database) {
	start(t, db.URL())
	tailAfterStart := func() (tail string) {
		start(t, db.URL())
		db.Exec("SELECT encode(hookonce.tail('a'), 'escape')", &tail)
		return tail
	}
	db.Exec("CREATE OR REPLACE FUNCTION hookonce.tail(name bytea) RETURNS bytea LANGUAGE sql AS 'SELECT name'")
	db.Exec("UPDATE hookonce.installed SET routines = routines + 1")
	assert.Equal(t, "a", tailAfterStart())
	db.Exec("UPDATE hookonce.installed SET routines = routines - 2")
	assert.Empty(t, tailAfterStart())
}

func peeking(t *testing.T, db postgrestest.Database) {
	value, err := Peek(t.Context(), db.URL(), key("a"))
	require.NoError(t, err)
	assert.Nil(t, value)
	var created bool
	db.Exec("SELECT to_regnamespace('hookonce') IS NOT NULL", &created)
	assert.False(t, created)

	start(t, db.URL()).put(t, "a", kv.Entry{Value: []byte("1")})
	value, err = Peek(t.Context(), db.URL(), key("a"))
	require.NoError(t, err)
	assert.Equal(t, "1", string(value))
}

func blocksAreFilled(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	for range 3 {
		_, err := n.add(nil)
		require.NoError(t, err)
	}
	_, err := n.backend.fold()
	require.NoError(t, err)
	db.Exec("DROP FUNCTION hookonce.add_to_blocks CASCADE")
	db.Exec("DROP TABLE hookonce.blocks")
	db.Exec("DELETE FROM hookonce.schema_versions WHERE version_id >= 5")

	n = start(t, db.URL())
	id, err := n.add(nil)
	require.NoError(t, err)
	e, err := n.Event(id)
	require.NoError(t, err)
	for range 2 { // as a tally, and then in its block
		history, err := n.History(t.Context(), store.Steps{Width: 18 << 18, Count: 1}, []string{e.Route})
		require.NoError(t, err)
		assert.EqualValues(t, 4, history.All[0][e.Class()])
		assert.Equal(t, history.All, history.Routes[e.Route])
		_, err = n.backend.fold()
		require.NoError(t, err)
	}
}

func oldestReceiptsTellOfAnything(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	before := n.Stamp("orders")
	db.Exec("INSERT INTO hookonce.receipts (deadline, batch, lost) VALUES (hookonce.now(), 1, '{}')")
	require.NoError(t, n.CatchUp(t.Context()))
	assert.Greater(t, n.Stamp("orders"), before)
}

func upgradeBesideABackup(t *testing.T, db postgrestest.Database) {
	require.NoError(t, start(t, db.URL()).Close())
	db.Exec(`DROP FUNCTION hookonce.add_to_blocks CASCADE; DROP TABLE hookonce.blocks;
		ALTER TABLE hookonce.receipts DROP xid, DROP node, DROP names; DELETE FROM hookonce.schema_versions WHERE version_id >= 4`)
	backup, err := pgx.Connect(t.Context(), db.URL())
	require.NoError(t, err)
	defer backup.Close(t.Context())
	_, err = backup.Exec(t.Context(), "BEGIN; LOCK hookonce.receipts IN ACCESS SHARE MODE")
	require.NoError(t, err)

	opened := make(chan error, 1)
	go func() {
		upgraded, err := Open(t.Context(), Options{URL: db.URL()})
		if err == nil {
			err = upgraded.Close()
		}
		opened <- err
	}()
	require.Eventually(t, func() (waits bool) {
		db.Exec("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = 'hookonce.receipts'::regclass)", &waits)
		return waits
	}, patience, tick)
	db.Exec("SET lock_timeout = '10s'; INSERT INTO hookonce.receipts (deadline, batch, lost) VALUES (0, 1, '{}')")
	require.NoError(t, backup.Close(t.Context()))
	require.NoError(t, <-opened)
}
