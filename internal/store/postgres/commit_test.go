//go:build unix

package postgres

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
	"github.com/hookonce/hookonce/kv"
)

func TestCommit(t *testing.T) {
	onOneServer(t, map[string]func(*testing.T, postgrestest.Database){
		"one that others overtake is told of":            slowCommitIsTold,
		"one that fails and lands later is told of":      failedCommitThatLandsIsTold,
		"a change with no receipt is told of in the end": everythingIsReadAgainInTheEnd,
		"a conflict or fault spares its neighbours":      neighbours,
		"a key that expires after the read restarts it":  expiryBeforeCommit,
		"a slow node gets its turn at a hot key":         slowNode,
		"a turn that is never taken lapses":              abandonedTurn,
		"a change can need more locks than a server has": manyLocks,
		"a fence waits for a commit that has begun":      fence,
		"commits are synchronous whatever the default":   synchronous,
	}, "synchronous_commit=off", "max_locks_per_transaction=10", "max_connections=100")
}

func neighbours(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	n.put(t, "taken", kv.Entry{Value: []byte("first")})
	existing, err := n.add(nil)
	require.NoError(t, err)
	claim := func(name string, id event.ID) *commit {
		c := newCommit(&store.Change{
			Now:  n.Now(),
			Keys: []kv.Access{{Key: key(name), Written: true, Entry: kv.Entry{Value: []byte("new")}}},
			Events: []store.EventChange{
				{ID: id, Event: &event.Event{ID: id, Route: "orders", Decision: event.Answered}, Payload: &event.Payload{}, Added: true},
			},
		})
		c.done = make(chan error, 1)
		return c
	}

	batch := []*commit{claim("a", n.NewID(n.Now())), claim("taken", n.NewID(n.Now())), claim("b", n.NewID(n.Now()))}
	n.backend.runCommits(batch)
	assert.Equal(t, []error{nil, kv.ErrRestart, nil}, []error{<-batch[0].done, <-batch[1].done, <-batch[2].done})
	var transactions int
	db.Exec("SELECT count(DISTINCT xmin::text) FROM hookonce.keys WHERE value = 'new'", &transactions)
	assert.Equal(t, 1, transactions)

	batch = []*commit{claim("c", existing), claim("d", n.NewID(n.Now()))}
	n.backend.runCommits(batch)
	require.Error(t, <-batch[0].done)
	require.NoError(t, <-batch[1].done)

	for name, want := range map[string]string{"a": "new", "taken": "first", "b": "new", "c": "", "d": "new"} {
		assert.Equal(t, want, n.value(t, name), name)
	}
	counts, err := n.Counts(t.Context())
	require.NoError(t, err)
	assert.Equal(t, event.Counts{event.ClassAnswered: 4}, counts["orders"])
}

func fence(t *testing.T, db postgrestest.Database) {
	writer, fencer := start(t, db.URL()), start(t, db.URL())
	db.Exec(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END'`)
	db.Exec("CREATE TRIGGER stall AFTER INSERT ON hookonce.keys EXECUTE FUNCTION stall()")
	written := make(chan error, 1)
	go func() { written <- writer.increment("a") }()
	for stalled := 0; stalled == 0 && len(written) == 0; {
		db.Exec("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()", &stalled)
	}
	_, err := fencer.backend.Commit(&store.Change{Now: fencer.Now(), Fence: true})
	require.NoError(t, err)
	assert.Equal(t, "1", fencer.value(t, "a"))
	require.NoError(t, <-written)
}

func expiryBeforeCommit(t *testing.T, db postgrestest.Database) {
	backend, err := open(t.Context(), Options{URL: db.URL()}) // nothing sweeps, so the version stays
	require.NoError(t, err)
	defer backend.Close()
	n := node{store.New(backend), backend}
	expired := n.Now().Add(-time.Second)
	n.put(t, "lease", kv.Entry{Expires: expired})
	lease, _, err := n.Entry(key("lease"))
	require.NoError(t, err)
	commitAt := func(now time.Time) error {
		_, err := backend.Commit(&store.Change{Now: now, Keys: []kv.Access{
			{Key: key("lease"), Stored: lease, Found: true}, {Key: key("work"), Written: true},
		}})
		return err
	}
	require.ErrorIs(t, commitAt(expired.Add(-time.Second)), kv.ErrRestart)
	require.NoError(t, commitAt(n.Now()))
}

func slowNode(t *testing.T, db postgrestest.Database) {
	proxy := db.Server.Proxy(t)
	slow, fast := start(t, db.URLAt(proxy.Address())), start(t, db.URL())
	proxy.Delay.Store(int64(30 * time.Millisecond))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var hammer errgroup.Group
	var hammered int
	hammer.Go(func() error {
		for ; ctx.Err() == nil; hammered++ {
			if err := fast.increment("hot"); err != nil {
				return err
			}
		}
		return nil
	})
	const turns = 5
	for range turns {
		require.NoError(t, slow.increment("hot"))
	}
	stop()
	require.NoError(t, hammer.Wait())
	assert.Equal(t, strconv.Itoa(hammered+turns), fast.value(t, "hot"))
}

func abandonedTurn(t *testing.T, db postgrestest.Database) {
	gone, other := start(t, db.URL()), start(t, db.URL())
	require.NoError(t, other.increment("hot"))
	_, err := gone.backend.Commit(&store.Change{Now: gone.Now(), Keys: []kv.Access{{Key: key("hot"), Written: true}}})
	require.ErrorIs(t, err, kv.ErrRestart)
	require.NoError(t, other.increment("hot"))
	assert.Equal(t, "2", other.value(t, "hot"))
}

func manyLocks(t *testing.T, db postgrestest.Database) {
	const keys = 10_000
	n := start(t, db.URL())
	change := &store.Change{Now: n.Now()}
	for i := range keys {
		change.Keys = append(change.Keys, kv.Access{Key: key(fmt.Sprint(i)), Written: true})
	}
	_, err := n.backend.Commit(change)
	require.NoError(t, err)
	stores, err := n.Stores(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []store.KeyCount{{Store: "orders", Keys: keys}}, stores)
}

func synchronous(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	db.Exec("ALTER TABLE hookonce.keys ADD setting text DEFAULT current_setting('synchronous_commit')")
	require.NoError(t, n.increment("a"))
	var setting string
	db.Exec("SELECT setting FROM hookonce.keys", &setting)
	assert.Equal(t, "on", setting)
}
